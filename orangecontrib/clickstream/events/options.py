"""Settings from the loose values that a command, a recipe, a rule file or a script gives."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from ..base.errors import ClickstreamError

Settings = TypeVar("Settings")
_UNITS = {"s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600, "hour": 3600}
_UNITS |= {"d": 86_400, "day": 86_400, "w": 604_800, "week": 604_800}


def from_options(kind: type[Settings], options: Mapping[str, Any], never_split: Collection[str] = ()) -> Settings:
    """A dataclass from the options that are its fields. Text for a list is split at commas, unless `never_split`."""
    types = {own.name: str(own.type).removeprefix("<class '") for own in fields(kind)}  # type: ignore[arg-type]
    given = {name: value for name, value in options.items() if name in types and value is not None}
    return kind(**{name: _as_type(name, value, types[name], name not in never_split) for name, value in given.items()})


def to_options(settings: Any) -> dict[str, Any]:
    """What differs from the defaults, as plain lists, texts and numbers."""
    defaults = type(settings)()
    values = {own.name: getattr(settings, own.name) for own in fields(settings)}
    changed = {name: value for name, value in values.items() if value != getattr(defaults, name)}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in changed.items()}


def parse_duration(text: str) -> int:
    """Seconds, from `2h`, `1h30m`, `90 minutes` or a bare number of seconds."""
    parts = re.findall(r"(\d+(?:\.\d+)?)\s*([a-z]*)\s*|(.)", text.strip().lower())
    units = [
        _UNITS.get(unit or "s") or _UNITS.get(unit.removesuffix("s") if unit != "ms" else "") for _, unit, _ in parts
    ]
    if not parts or None in units or any(stray for _, _, stray in parts):
        raise ClickstreamError(f"Cannot read the duration {text!r}; write it like 90s, 30m, 2h or 1d.")
    return round(sum(float(amount) * (unit or 0) for (amount, _, _), unit in zip(parts, units, strict=True)))


def checked_regex(pattern: str) -> str:
    """A user's regular expression, if it keeps to what every engine runs."""
    try:
        pc.match_substring_regex(pa.array([""]), pattern)
        return re.compile(pattern).pattern
    except (re.error, pa.ArrowInvalid) as error:
        reason = str(error).removeprefix("Invalid regular expression: ")
        raise ClickstreamError(f"Cannot use the regular expression '{pattern}': {reason}.") from None


def _as_type(name: str, value: Any, annotation: str, split: bool) -> Any:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if annotation.startswith("tuple"):
        if isinstance(value, str):
            value = [item.strip() for item in value.split(",") if item.strip()] if split else [value]
        if isinstance(value, Collection) and all(isinstance(item, str | os.PathLike | int | float) for item in value):
            return tuple(map(str, value))
        expected = "a list of texts"
    elif annotation.startswith(("str", "typing.Optional[typing.Literal")):
        if hasattr(value, "total_seconds"):
            return f"{value.total_seconds():.0f}s"
        if isinstance(value, str | int | float) or hasattr(value, "dtype"):
            return str(value)
        expected = "a text"
    else:
        kinds = {"bool": (bool, "true or false"), "floa": (int | float, "a number")}
        kind, expected = kinds.get(annotation[:4], (Mapping, "a table"))
        if isinstance(value, kind):  # type: ignore[arg-type]
            return value
    raise ClickstreamError(f"The option {name!r} must be {expected}, not a {type(value).__name__}.")
