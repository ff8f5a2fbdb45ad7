"""Giving a function that takes `**options` the real signature and documentation of those options."""

import functools
import inspect
import os
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, cast

from .declaration import Option, OptionGroup, refuse_unknown

Function = TypeVar("Function", bound=Callable[..., Any])
Text = str | float | os.PathLike[str]
"""A name or a value. A number stands for its text."""
Texts = Text | Iterable[Text]
"""A list, or one text with commas."""
_ANNOTATIONS = {str: "Text", tuple: "Texts", Mapping: "Mapping[str, Any]", int: "int", float: "float", bool: "bool"}


def options_of(groups: Iterable[type[OptionGroup]]) -> list[Option]:
    """List the options of these groups. One that several groups share comes once."""
    return list({declared.name: declared for group in groups for declared in group.declared()}.values())


def describe(option: Option) -> str:
    """Give an option's help, with its choices and its default."""
    sentences = [option.help]
    if option.choices:
        sentences.append(f"The choices are {', '.join(map(repr, option.choices))}.")
    if option.default and option.kind is not bool:
        default = ",".join(option.default) if option.kind is tuple else option.default
        sentences.append(f"The default is {default}.")
    if option.default is True:
        sentences.append("This is on by default.")
    return " ".join(sentences)


def takes_options(*groups: type[OptionGroup]) -> Callable[[Function], Function]:
    """Let a function's `**options` be those of these groups: in `help`, in a notebook's completion, and when called."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = {name: each for name, each in signature.parameters.items() if each.kind is not each.VAR_KEYWORD}
        options = [option for option in options_of(groups) if option.name not in own]

        @functools.wraps(function)
        def checked(*arguments: Any, **given: Any) -> Any:
            refuse_unknown(given, groups, others=own)
            return function(*arguments, **given)

        checked.__signature__ = signature.replace(parameters=[*own.values(), *map(_parameter, options)])  # type: ignore[attr-defined]
        lines = [_wrapped(f"{each.name}: {describe(each)}") for each in options]
        checked.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Options", "-------", *lines])
        return cast(Function, checked)

    return decorate


@functools.cache  # Most functions share most options, and every command waits for this.
def _wrapped(line: str) -> str:
    return textwrap.fill(line, 100, subsequent_indent="    ")


def _parameter(option: Option) -> inspect.Parameter:
    annotation = f"{_ANNOTATIONS[option.kind]} | None"
    return inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=annotation)
