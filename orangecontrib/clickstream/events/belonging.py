"""A folder holds more than its events: error logs, notes, copies, and our own outputs. Those are passed over here."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from ..base.addresses import without_addresses
from ..base.errors import listing
from .formats.blocks import Empty, Unreadable
from .formats.streams import on_disk
from .store import Parsed

_MOST_NAMED_FILES = 5
_PREDICTED = {"segment", "rate", "rule"}
_COUNTED = {"positives", "trials"}
_COPY_MARKS = re.compile(r"(?i)(\.(gz|bz2|xz|zst|bak|orig))+$| \(\d+\)|[ _-]+copy")
_SURELY_A_COPY = 100
"""Two logs of at least so many lines that start alike and are as long are one, whatever their names."""


def belonging_together(
    results: Mapping[Path, Parsed | Unreadable], named: set[Path], wanted: Collection[str] = ()
) -> tuple[list[Parsed], list[str]]:
    """Choose the files that are like the largest with the `wanted` columns, each once, and give notes on the rest.

    A file that the user has named is passed over only if it is empty or a copy.
    """
    complaints = {path: result for path, result in results.items() if isinstance(result, Unreadable)}
    parsed = {path: result for path, result in results.items() if isinstance(result, Parsed)}
    if not parsed:
        raise max(complaints.values(), key=lambda complaint: not isinstance(complaint, Empty))
    reasons = _copies(parsed)
    for path, file in parsed.items():
        may_be_ours = file.columns.keys() >= _PREDICTED or file.columns.keys() >= _COUNTED
        if may_be_ours and path not in named and any(_is_made_from(file, source) for source in parsed.values()):
            reasons[path] = "It is an output of ours, made from the other files."
    parsed = {path: file for path, file in parsed.items() if path not in reasons}
    main = max(parsed.values(), key=lambda file: (file.access_log, len(file.columns.keys() & set(wanted)), file.rows))
    for path, file in parsed.items():
        if not _are_alike(file, main):
            complaints[path] = Unreadable(
                f"{path}: Its columns ({listing(file.columns, 4)}) are not those of {main.name}."
            )
    for path, complaint in complaints.items():
        if path in named and not isinstance(complaint, Empty):
            raise Unreadable(f"{path}{without_addresses(str(complaint).removeprefix(str(path)))}")
    said = [*(f"{path}: {reason}" for path, reason in reasons.items()), *map(str, complaints.values())]
    notes = [f"Passed over {without_addresses(text)}" for text in said]
    if len(notes) > _MOST_NAMED_FILES:
        notes[_MOST_NAMED_FILES:] = [f"Passed over {len(notes) - _MOST_NAMED_FILES:,} more files."]
    return [file for path, file in parsed.items() if path not in complaints], notes


def _copies(parsed: Mapping[Path, Parsed]) -> dict[Path, str]:
    """Find the files that start like another and are named like it, as its archive is. The longest is the original."""
    originals: dict[int, list[Path]] = {}
    copies = {}

    def is_copy(path: Path, other: Path) -> bool:
        if parsed[path].access_log and parsed[path].lines == parsed[other].lines >= _SURELY_A_COPY:
            return True
        # Two months' small tables may be equal by chance, each in its own folder.
        beside = on_disk(path).parent == on_disk(other).parent and path.parts[-2:] != other.parts[-2:]
        return (beside or parsed[path].access_log) and _COPY_MARKS.sub("", path.name) == _COPY_MARKS.sub("", other.name)

    for path in sorted(parsed, key=lambda path: (-parsed[path].lines, len(str(path)))):
        alike = originals.setdefault(parsed[path].start, [])
        if original := next((other for other in alike if is_copy(path, other)), None):
            copies[path] = f"It is a copy of {original.name}."
        else:
            alike.append(path)
    return copies


def _is_made_from(output: Parsed, source: Parsed) -> bool:
    """Tell whether a table is what `predict` or `count` writes for this source."""
    ours, theirs = output.columns.keys(), source.columns.keys()
    if ours >= _PREDICTED:
        return not theirs >= _PREDICTED and bool(ours & theirs)
    return (
        ours >= _COUNTED
        and not theirs & {*_COUNTED, "rule"}
        and ours - _COUNTED <= theirs
        and source.rows > output.rows
    )


def _are_alike(one: Parsed, other: Parsed) -> bool:
    """Tell whether both are access logs, or both are tables that share most of the narrower one's columns."""
    if one.access_log or other.access_log:
        return one.access_log and other.access_log
    shared = one.columns.keys() & other.columns.keys()
    labels = [
        {name for name, found in file.columns.items() if max(found.point, found.comma) < found.values}
        for file in (one, other)
    ]
    if all(labels) and not shared & (labels[0] | labels[1]):
        return False  # They break the same figures down in two ways, as Search Console's tables do.
    return len(shared) > min(len(one.columns), len(other.columns)) / 2
