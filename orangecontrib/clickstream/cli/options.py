"""What the sets of options share."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def with_options(command: Command, options: Sequence[Callable[[Any], Any]]) -> Command:
    """They show in `--help` in this order."""
    for option in reversed(options):
        command = option(command)
    return command


def none_if_empty(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> tuple[str, ...] | None:
    """A callback for what can be repeated, so that not giving it leaves a recipe's value alone."""
    return values or None
