"""An answer as plain text, for the command and for `print`. Users' text in it cannot steer a terminal."""

import textwrap
from collections.abc import Callable, Collection, Iterable, Sequence

from ..base.text import printable
from .sections import Answer
from .tables import Listing

WIDEST_LEADING_COLUMN = 60
"""A wider column goes last on its line, so that one long rule does not push all figures off the screen."""
LONGEST_RULER = 160


def answer_lines(answer: Answer, width: int | None = None, stress: Callable[[str], str] = str) -> list[str]:
    """Lay out an answer but for its notes. Sentences wrap at `width`, if any, and titles pass through `stress`."""
    lines = [stress(printable(answer.title))]
    for sentence in (*(f"Warning: {warning}" for warning in answer.warnings), *answer.lead):
        lines += _wrapped(sentence, width)
    for section in answer.told:
        lines += ["", stress(printable(section.title))]
        lines += bullets(section.sentences, width)
        if section.listing is not None and section.has_rows:
            lines += [*([""] if section.sentences else []), *listing_lines(section.listing)]
    return lines


def answer_text(answer: Answer, most_rows: int) -> str:
    """Write a whole answer, with its notes, and with its tables cut to so many rows."""
    notes = ["", "Notes", *bullets(answer.notes)] if answer.notes else []
    return "\n".join([*answer_lines(answer.shortened(most_rows)), *notes])


def bullets(sentences: Iterable[str], width: int | None = None) -> list[str]:
    return [line for sentence in sentences for line in _wrapped(f"- {sentence}", width, "  ")]


def listing_lines(listing: Listing) -> list[str]:
    """Lay a listing out in columns, with numbers aligned right."""
    frame = listing.frame
    texts = [each for each in listing.shown if not listing.is_numeric(each)]
    wide = [each for each in texts if frame[each.key].astype(str).str.len().max() > WIDEST_LEADING_COLUMN]
    columns = [each for each in listing.shown if each not in wide] + wide
    header, *rows = listing._replace(columns=columns).texts()
    return table_lines(header, rows, left=[at for at, each in enumerate(columns) if each in texts])


def table_lines(header: Sequence[str], rows: Iterable[Sequence[str]], left: Collection[int] = (0,)) -> list[str]:
    """Lay out columns of text under a ruler. Those in `left` align left."""
    from rich.cells import cell_len

    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(cell_len(line[column]) for line in lines) for column in range(len(header))]

    def padded(cell: str, column: int) -> str:
        gap = " " * (widths[column] - cell_len(cell))
        return cell + gap if column in left else gap + cell

    texts = ["  ".join(padded(cell, column) for column, cell in enumerate(line)).rstrip() for line in lines]
    return [texts[0], "─" * min(sum(widths) + 2 * (len(widths) - 1), LONGEST_RULER), *texts[1:]]


def _wrapped(sentence: str, width: int | None, indent: str = "") -> list[str]:
    if width is None:
        return [printable(sentence)]
    unbroken = printable(sentence).replace(" %", "\0%")
    lines = textwrap.wrap(unbroken, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]
