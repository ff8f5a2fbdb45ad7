"""The command's flags, made from the declared options."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from ..options import INPUT_GROUPS, Option, OptionGroup
from ..options.signatures import describe, options_of
from ..options.topics import READING
from .help import Flag

Command = TypeVar("Command", bound=Callable[..., Any])


def flags_of(*groups: type[OptionGroup]) -> Callable[[Command], Command]:
    """Give a command a flag for each option of these groups. One that is not given arrives as None."""

    def decorate(command: Command) -> Command:
        for option in reversed(options_of(groups)):
            if option.flags != ():
                command = _flag(option)(command)
        return command

    return decorate


def input_flags(command: Command) -> Command:
    """Give a command the argument `inputs`, `--recipe`, and the options of `count`."""
    command = flags_of(*INPUT_GROUPS)(command)
    help = "Take the inputs and these options from a TOML file. Those that are given here override it."
    command = click.option("--recipe", cls=Flag, topic=READING, metavar="FILE", help=help)(command)
    return click.argument("inputs", metavar="INPUT...", nargs=-1, callback=_none_if_empty)(command)


def report_flags(command: Command) -> Command:
    """Give a command `--report` and `--title`."""
    command = click.option("--title", metavar="TEXT", help="Give that page a title of your own.")(command)
    help = "Also write the answer here, as one HTML page with pictures."
    return click.option("--report", metavar="FILE", help=help)(command)


def _flag(option: Option) -> Callable[[Command], Command]:
    flag, help = option.name.replace("_", "-"), describe(option)
    details: dict[str, Any]
    if option.kind is bool and option.default:
        flag, details = f"{flag}/--no-{flag}", {}
    elif option.kind is bool:
        details = {"is_flag": True}
    elif option.repeated:
        help, details = f"{help} It can be given several times.", {"multiple": True, "callback": _none_if_empty}
    else:
        details = {"type": option.kind if option.kind in (int, float) else str}
    metavar = option.metavar or ("NAME" if option.choices else "N")
    return click.option(
        *(option.flags or [f"--{flag}"]),
        option.name,
        cls=Flag,
        topic=option.topic,
        default=None,
        metavar=metavar,
        help=help,
        **details,
    )


def _none_if_empty(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> Any:
    """Turn an empty list into None, so that it leaves a recipe's value alone."""
    return values or None
