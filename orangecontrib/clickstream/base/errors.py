"""The errors that users are meant to read."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


class ClickstreamError(ValueError):
    """The input or a setting is bad. The message is one line that names the cause, and is shown as it is."""


class NoTrials(ClickstreamError):
    """The input is empty, or leaves nothing to count. To the monitor that is an outage, and no mistake of the user."""

    days: tuple[str, ...] = ()
    """The days that the input covers, if they are known."""


class Cancelled(Exception):
    """The user stopped the work."""


def listing(values: Iterable[object], most: int = 8) -> str:
    """Quote the first few values, for a message."""
    quoted = [repr(str(value)) for value in values]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def require_choice(what: str, value: object, choices: Collection[str]) -> None:
    """Refuse a column, option or value that is not among the choices, suggesting the nearest."""
    if value in choices:
        return
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(str(value).lower(), by_lower_case, n=1)
    lead = f"did you mean {by_lower_case[nearest[0]]!r}? There are" if nearest else "there are"
    raise ClickstreamError(f"There is no {what} {value!r}; {lead} {listing(choices, 16)}.")
