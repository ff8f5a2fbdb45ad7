"""How an option is declared. The command's flags, recipes, stored settings, signatures and reference come from this.

A group of options is a frozen dataclass whose fields are made by `option`:

    @dataclass(frozen=True)
    class MonitorSettings(OptionGroup):
        period: str = option("day", "The periods have this length.", choices=("day", "week"))
"""

import math
import os
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cache
from numbers import Real
from types import NoneType, UnionType
from typing import Any, ClassVar, Self, get_args, get_origin

from ..base.errors import ClickstreamError, require_choice
from ..base.text import exact

_SEPARATOR = re.compile(r",(?!\d*})")
"""A comma parts a list's items, except within a pattern's `{1,3}`."""


@dataclass(frozen=True)
class Option:
    """All that is known of one option."""

    default: Any
    help: str
    metavar: str | None = None
    """What stands for the value in `--help`, such as `COL`."""
    choices: Collection[str] = ()
    """The values that a text, or each item of a list, may take. Empty if any will do."""
    least: float = -math.inf
    most: float = math.inf
    repeated: bool = False
    """Whether a list's items may hold commas, so that its flag is given once for each item."""
    flags: tuple[str, ...] | None = None
    """The command's flags, where they are not just the name with hyphens. Empty if it has none."""
    topic: str = ""
    """The heading in `--help`, one of `topics`. By default it is the group's; a command's own options have none."""
    name: str = ""
    kind: type = str
    """One of `str`, `int`, `float`, `bool`, `tuple` (of texts) and `Mapping`. It and `name` are the field's."""

    def parse(self, value: Any) -> Any:
        """Bring a value, as a script, a recipe or the command gives it, to the option's kind, and check it."""
        if self.kind is tuple:
            return self._parse_list(value)
        if self.kind is str:
            return self._parse_text(value)
        if self.kind is bool:
            if value not in (True, False):
                raise self._refusal("true or false", value)
            return bool(value)
        if self.kind is Mapping:
            if not isinstance(value, Mapping):
                raise self._refusal("a table", value)
            return value
        return self._parse_number(value)

    def _parse_text(self, value: Any) -> str:
        if hasattr(value, "total_seconds"):
            return f"{value.total_seconds():.0f}s"
        if hasattr(value, "isoformat"):
            return str(value.isoformat())
        if hasattr(value, "item") and not isinstance(value, Collection):
            value = value.item()  # One of NumPy's scalars.
        if not isinstance(value, str | int | float | os.PathLike):
            raise self._refusal("a text", value)
        text = exact(value) if isinstance(value, float) else str(value)
        if self.choices:
            require_choice(self.name.replace("_", " "), text, self.choices)
        return text

    def _parse_list(self, value: Any) -> tuple[str, ...]:
        if isinstance(value, str) and not self.repeated:
            value = [item.strip() for item in _SEPARATOR.split(value) if item.strip()]
        elif isinstance(value, Mapping):
            raise self._refusal("a list of texts", value)
        elif isinstance(value, str) or not isinstance(value, Iterable):
            value = [value]
        return tuple(self._parse_text(item) for item in value)

    def _parse_number(self, value: Any) -> float:
        is_number = isinstance(value, Real) and (self.kind is float or value % 1 == 0)
        if is_number and self.least <= value <= self.most and math.isfinite(value):
            return self.kind(value)
        wanted = "a whole number" if self.kind is int else "a number"
        if self.most < math.inf:
            wanted += f" from {self.least:,} to {self.most:,}"
        elif self.least > -math.inf:
            wanted += f" of at least {self.least:,}"
        raise self._refusal(wanted, value)

    def _refusal(self, wanted: str, value: Any) -> ClickstreamError:
        return ClickstreamError(f"The option {self.name!r} must be {wanted}, not {value!r:.60}.")


def option(default: Any, help: str, metavar: str | None = None, **details: Any) -> Any:
    """Declare a field of an `OptionGroup`. The `details` are further fields of `Option`."""
    metadata = {"option": Option(default, help, metavar, **details)}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class OptionGroup:
    """Options that belong together. Values are parsed and checked on construction; `None` stands for the default."""

    TOPIC: ClassVar[str] = ""

    def __post_init__(self) -> None:
        for declared in self.declared():
            value = getattr(self, declared.name)
            if value is not declared.default:
                object.__setattr__(self, declared.name, declared.default if value is None else declared.parse(value))
        self.check()

    def check(self) -> None:
        """Refuse values that are each valid, but do not go together."""

    @classmethod
    @cache
    def declared(cls) -> tuple[Option, ...]:
        """List the group's options."""
        options = ((own, own.metadata["option"]) for own in fields(cls))
        return tuple(
            replace(each, name=own.name, kind=_kind_of(own.type), topic=each.topic or cls.TOPIC)
            for own, each in options
        )

    @classmethod
    def names(cls) -> list[str]:
        """List the names of the group's options."""
        return [declared.name for declared in cls.declared()]

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Make the group from those of the options that are its own, and ignore the others."""
        return cls(**{name: options[name] for name in cls.names() if name in options})

    @classmethod
    def from_stored(cls, options: Mapping[str, Any]) -> Self:
        """Make the group from what a workflow has stored. An option that is unknown, or no longer valid, is dropped."""
        valid = cls()
        for name in cls.names():
            if name in options:
                with suppress(ClickstreamError):
                    valid = replace(valid, **{name: options[name]})
        with suppress(ClickstreamError):
            return cls.from_options(options)  # Some options are valid only together.
        return valid

    def to_options(self) -> dict[str, Any]:
        """Give what differs from the defaults as plain lists, texts and numbers, fit for JSON and TOML."""
        options = {}
        for declared in self.declared():
            value = getattr(self, declared.name)
            if value != declared.default:
                options[declared.name] = list(value) if isinstance(value, tuple) else value
        return options


def refuse_unknown(options: Iterable[str], groups: Iterable[type[OptionGroup]], others: Iterable[str] = ()) -> None:
    """Refuse an option that is in none of the groups, nor among the `others`, and suggest the nearest that is."""
    known = [*others, *(name for group in groups for name in group.names())]
    for name in options:
        require_choice("option", name, known)


def without(options: Mapping[str, Any], *groups: type[OptionGroup]) -> dict[str, Any]:
    """Leave out the options that belong to these groups."""
    taken = {name for group in groups for name in group.names()}
    return {name: value for name, value in options.items() if name not in taken}


def _kind_of(annotation: Any) -> type:
    """Reduce an annotation to its class: `tuple[str, ...] | None` is a `tuple`."""
    if isinstance(annotation, UnionType):
        (annotation,) = set(get_args(annotation)) - {NoneType}
    return get_origin(annotation) or annotation
