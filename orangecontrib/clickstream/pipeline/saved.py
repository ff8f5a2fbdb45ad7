"""Saved counts as input: they are added together, with any raw input that is named beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..base.addresses import without_addresses
from ..base.errors import ClickstreamError, NoTrials, listing
from ..base.progress import Progress
from ..base.text import plural
from ..counts import Counts, merged
from ..counts.adding import add_counts
from ..counts.file import SUFFIX, load_counts
from ..counts.folds import within_groups
from ..counts.plan import candidates, settle_roles
from ..events import DROPPED
from ..events.audit import NAMED_FILES
from ..events.paths import find_files
from ..options import Roles
from .replay import Replay

_FOR_COUNTS = ("by", "ignore", "since", "until")


def holds_saved_counts(name: str) -> bool:
    """Tell whether an input is a file of saved counts, a pattern for such files, or a folder that has some."""
    if "://" in name or name.endswith(SUFFIX):
        return "://" not in name
    try:
        return Path(name).expanduser().is_dir() and any(Path(name).expanduser().glob(f"*{SUFFIX}"))
    except OSError:  # A query can be too long for a file's name.
        return False


def count_saved(inputs: Sequence[str], options: Mapping[str, Any], progress: Progress) -> Counts:
    """Add up the saved counts among the inputs, and the other inputs once they are counted alike."""
    raw = [name for name in inputs if not holds_saved_counts(name)]
    files = find_files([name for name in inputs if name not in raw])
    if others := [file for file in files if file.suffix != SUFFIX]:
        raise ClickstreamError(
            f"{others[0]} lies among saved counts, which may hold it already. Name the counts as *{SUFFIX}."
        )
    parts = []
    for done, file in enumerate(files):
        progress.part(0, 0.3, "Reading saved counts")(done / len(files))
        parts.append(load_counts(file))
    given = {name: value for name, value in options.items() if value is not None}
    own = {name: given.pop(name) for name in _FOR_COUNTS if name in given}
    if raw:
        recipe = given.pop("recipe", None)
        parts.append(Replay(parts[0].preparation, parts[0].names, given, recipe).count(raw, progress.part(0.3, 1)))
    elif changed := [name for name, value in given.items() if value != parts[0].preparation.get(name)]:
        raise ClickstreamError(f"Saved counts are already counted, so {changed[0]!r} is no option for them.")
    notes = _overlaps(parts, [*map(str, files), *raw[:1]])
    counts = _within_days(add_counts(parts), own.pop("since", None), own.pop("until", None))
    if own:
        counts = merged(counts.select(candidates(settle_roles(Roles(**own), counts.names), counts.names)))
    added = parts[-1].audit.get("input", {}) if raw else {}
    names = [*added.get("names", ()), *(without_addresses(file.name) for file in files)]
    read = {"files": len(files) + added.get("files", 0), "formats": [], "names": names[:NAMED_FILES]}
    audit = {"lines": counts.rows, "kept": counts.rows, **dict.fromkeys(DROPPED, 0), "input": read}
    return replace(counts, audit=audit).with_notes(*notes)


def _overlaps(parts: Sequence[Counts], names: Sequence[str]) -> list[str]:
    """Refuse a day that is given twice with the very same figures. Note any other that several parts share."""
    seen: dict[tuple[str, float, float], str] = {}
    for part, name in zip(parts, names, strict=True):
        if (side := part.days) is None:
            continue
        trials, positives = (np.bincount(side.group, each, len(side.labels)) for each in (side.trials, side.positives))
        days = [(str(side.labels[at]), trials[at], positives[at]) for at in np.flatnonzero(trials)]
        # Two servers' days may agree by chance, but not if they are large.
        if twice := [day for day in days if day in seen and day[1] >= 100]:
            raise ClickstreamError(f"{seen[twice[0]]} and {name} hold the same counts of {twice[0][0]}; leave one out.")
        seen |= dict.fromkeys(days, name)
    dates, times = np.unique([day for day, _, _ in seen], return_counts=True)
    shared = dates[times > 1]
    return (
        [f"Added up {plural(len(shared), 'day')} that several inputs hold: {listing(shared, 3)}."]
        if len(shared)
        else []
    )


def _within_days(counts: Counts, since: Any, until: Any) -> Counts:
    if since is None and until is None:
        return counts
    if counts.days is None:
        raise ClickstreamError("These saved counts have no days, so since and until cannot be applied.")
    days = counts.days.labels
    try:
        first, last = np.datetime64(str(since or days[0]), "D"), np.datetime64(str(until or days[-1]), "D")
        if any(end and len(str(end)) != len("2024-03-04") for end in (since, until)):
            raise ValueError
    except ValueError:
        raise ClickstreamError("Saved counts are kept by day, so write since and until as 2024-03-04.") from None
    wanted = (days >= first) & (days <= last)
    if not wanted.any():
        raise NoTrials(f"The saved counts run from {days[0]} to {days[-1]}, so none are left.")
    return within_groups(counts, counts.days, wanted)
