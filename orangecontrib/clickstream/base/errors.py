"""The errors that users are meant to read."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


class ClickstreamError(ValueError):
    """Bad input or settings. The message is one line that names the cause; interfaces show it as it is."""


class Cancelled(Exception):
    """The user stopped the work."""


def listing(values: Iterable[object], most: int = 8) -> str:
    """The first few values, quoted, for a message."""
    quoted = [repr(str(value)) for value in values]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def require_choice(what: str, value: object, choices: Collection[str]) -> None:
    """Refuse a column, option or value that is not among the choices, suggesting the nearest."""
    if value in choices:
        return
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(str(value).lower(), by_lower_case, n=1)
    hint = f"did you mean {by_lower_case[nearest[0]]!r}? " if nearest else ""
    raise ClickstreamError(
        f"There is no {what} {value!r}; {hint}{'T' if hint else 't'}here are {listing(choices, 16)}."
    )
