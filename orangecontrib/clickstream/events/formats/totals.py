"""Reports have rows of totals, which would double every count if they were read as data.

A row is one if it lacks an attribute that other rows have, and its figures are their sums; or if its label says so.
"""

import re
from dataclasses import replace
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...counts import MISSING, Floats
from ...counts.merging import group_rows
from ..coded import Coded
from ._values import read_numbers
from .blocks import Block
from .evidence import MISSING_NUMBER, MISSING_TEXT
from .headers import FIGURE
from .sums import NEARLY, Groups, Rows, outsize_rows, summing_end, summing_groups, summing_rows

_WORDS = (
    "(?:grand |sub-? ?|sous-)?(?:totals?|totaal|total[eit]|totais)(?: general| g[eé]ral| général)?|gesamt(?:ergebnis)?|"
    "(?:gesamt|zwischen)?summe|sum|suma|łącznie|razem|celkem|spolu|toplam|összesen|yhteensä|i alt|"
    "итого|всего|усього|σύνολο|合計|総計|小計|总计|合计|總計|총계|합계"
)
_SAYS_TOTAL = rf"(?i)^(?:{_WORDS})\s*(?:[:：]|$|[-–(] ?\pL[\pL ]*\)?$)"
_MENTIONS_TOTAL = rf"(?i)^(?:{_WORDS})(?:$|[ :：(–-])| (?:{_WORDS})$"
_COLON = "[:：]"
GLANCE_ROWS = 500
"""A block of ten times as many rows is searched only if these first ones, its last and its sparse ones show cause."""
_LAST_ROWS = 20
_ROUNDING = 0.01
_FAR_MORE = 1.5
"""A subtotal has two rows or more, so subtotals are on average more than so many times the other rows."""
_MOST_COLUMNS = 60
"""Further columns are not looked at, since the work grows with the square of their number."""


def without_totals(block: Block, cut: bool) -> Block:
    """Drop the rows of totals from a block, which may be `cut` out of a longer file.

    Rows that look like totals, but whose sums these rows do not show, become its `suspects`.
    """
    block = _without_wide_totals(block)
    if not len(block.lines):
        return block
    if len(block.lines) > 10 * GLANCE_ROWS and not any(map(np.any, _Rows(_glance(block)).judged(True))):
        return block
    totals, suspects = _Rows(block).judged(cut)
    block = replace(block, suspects=block.lines[suspects].tolist(), totals=block.totals + int(totals.sum()))
    if not totals.any():
        return block
    block = block.rows(~totals)
    # A label may have had a nameless column to itself.
    columns = {n: c for n, c in block.columns.items() if len(c.values) or not re.fullmatch(r"column \d+", n)}
    return replace(block, columns=columns)


def may_be_total(cells: list[str]) -> bool:
    """Tell whether a row has a blank cell, or a label that mentions a total."""
    labels = Coded.of(pa.array(cells))
    return bool(labels.among(("", *MISSING_NUMBER)).any() or labels.matching(_MENTIONS_TOTAL).any())


def files_to_search(block: Block, files: Groups) -> Groups:
    """List the files, of several in one block, that show any cause to look for totals. `files` numbers each row's.

    A row gives cause by its label, or by a figure that equals the rest of its file's. So do the rows that lack an
    attribute, if they are the fewer and yet hold as much as the others, or far more each.
    """
    if not len(files):
        return files
    rows = _Rows(block)
    is_cause = rows.mentions_total() | rows.has_parent()
    for own in rows.figures.T:
        whole, may_be_sum = np.bincount(files, own), own >= 2
        is_cause |= may_be_sum & np.isclose(2 * own, whole[files], rtol=_ROUNDING, atol=0)
        for lacking in filter(np.any, rows.lacking):
            few, others = np.bincount(files, lacking), np.bincount(files, ~lacking)
            theirs, rest = np.bincount(files, own * (lacking & may_be_sum)), np.bincount(files, own * ~lacking)
            are_large = (theirs >= NEARLY * rest) | (theirs * others >= _FAR_MORE * rest * few)
            is_cause |= (are_large & (theirs > 0) & (few <= others))[files]
    return np.unique(files[is_cause])


def has_rare_blanks(block: Block) -> bool:
    """Tell whether just a few rows lack something. In a file that opens without subtotals, only they can be totals."""
    blanks = (np.count_nonzero(column.codes == MISSING) for column in block.columns.values() if column.has_missing)
    return any(rows <= _LAST_ROWS for rows in blanks)


def _without_wide_totals(block: Block) -> Block:
    """Count a line as a total, not as a reject, if it did not fit for a last cell that says so, as GA4 writes it."""
    if not block.rejects:
        return block
    last_cells = pa.array([re.split("[,;\t|]", reject.text)[-1].strip('" ') for reject in block.rejects])
    says = Coded(np.arange(len(last_cells)), last_cells).matching(_SAYS_TOTAL)
    rejects, totals = list(compress(block.rejects, ~says)), int(says.sum())
    return replace(block, rejects=rejects, rejected=block.rejected - totals, totals=totals)


def _glance(block: Block) -> Block:
    """Take a block's first and last rows, and those that are blank where hardly any is."""
    chosen = np.zeros(len(block.lines), bool)
    for column in list(block.columns.values())[:_MOST_COLUMNS]:
        if column.has_missing and np.count_nonzero(blank := column.codes == MISSING) <= len(chosen) // GLANCE_ROWS:
            chosen |= blank
    chosen[:GLANCE_ROWS] = chosen[-_LAST_ROWS:] = True
    rows = np.flatnonzero(chosen)
    return Block({name: Coded.of(column.at(rows).decoded()) for name, column in block.columns.items()}, rows)


class _Rows:
    """It sorts a block's columns into figures and texts, and knows which rows lack each attribute."""

    def __init__(self, block: Block) -> None:
        self.size = len(block.lines)
        self.columns = list(block.columns.values())[:_MOST_COLUMNS]
        filled = [column.per_row(~column.among(MISSING_NUMBER), False) for column in self.columns]
        numbers = [_numbers(column, has) for column, has in zip(self.columns, filled, strict=True)]
        self.texts = [column for column, found in zip(self.columns, numbers, strict=True) if found is None]
        known = [found for found in numbers if found is not None]
        self.figures = np.nan_to_num(np.reshape(known, (len(known), self.size)).T, posinf=0, neginf=0)
        self.filled_cells = np.sum([column.codes != MISSING for column in block.columns.values()], axis=0)
        self.is_wide = len(block.columns) > 2
        # Numbers, such as an id or an hour, are attributes too if they come first, or before two figures.
        self.lacking = [
            ~_holding_a_value(column)
            for i, column in enumerate(self.columns)
            if numbers[i] is None or i == 0 or sum(later is not None for later in numbers[i + 1 :]) >= 2
        ]

    def mentions_total(self) -> Rows:
        return self._matching(_MENTIONS_TOTAL)

    def has_parent(self) -> Rows:
        """Mark the rows whose label has two halves, of which the first may have a row of its own."""
        return self.columns[0].per_row(self.columns[0].matching(" - "), False)

    def judged(self, cut: bool) -> tuple[Rows, Rows]:
        """Mark the totals, and the rows that only look like totals."""
        mentions = self.mentions_total()
        totals = self._labelled() if mentions.any() else np.zeros(self.size, bool)
        suspects = np.zeros(self.size, bool)
        # The finest attribute comes last in a report, and its subtotals must be out of the way first.
        for candidates in [mentions, *reversed(self.lacking)] if self.figures.size else []:
            labelled, others = candidates is mentions, ~candidates & ~totals
            if 0 < (candidates := candidates & ~totals).sum() <= others.sum():
                totals |= summing_rows(self.figures, candidates, others, self._alike(candidates), labelled, cut)
                suspects[~totals] |= outsize_rows(self.figures[~totals], candidates[~totals])
        if len(self.texts) == 1 and not (cut or totals.any()):  # The label has taken the only attribute's place.
            totals, closing = summing_end(self.figures), self._closing(self._matching(_COLON))
            if self.figures.size and closing.any():
                totals |= summing_groups(self.figures, closing, ~closing, np.zeros(self.size, np.intp))
        if self.figures.size and self.has_parent().any():
            parents, proven = self._parents(totals)
            totals, suspects = totals | proven, suspects | (parents & proven.any())
        if totals.any():
            totals |= self._labelled_like(totals)
            totals |= self._closing(totals) & np.logical_or.accumulate(totals & self._closing(totals))
        return totals, suspects & ~totals

    def _labelled(self) -> Rows:
        """Mark the rows whose label suffices.

        `Total: Search` does, but not as a query among others. A bare `Total` may be a brand, unless it stands at an
        end and lacks what all other rows have.
        """
        says, with_colon = self._matching(_SAYS_TOTAL), self._matching(_SAYS_TOTAL, _COLON)
        at_an_end = self._closing(says) | np.logical_and.accumulate(says)
        lacks = np.any([np.zeros(self.size, bool), *(each for each in self.lacking if not each[~says].any())], axis=0)
        leads = self._matching(_SAYS_TOTAL, r"^\P{Ll}", columns=[*self.columns[:1], *self.texts[:1]])
        if says.all():
            return with_colon
        is_brand = (says & ~with_colon & ~at_an_end & ~lacks).any()
        is_a_report = bool(self.figures.size) and 2 * with_colon.sum() <= self.size
        return (with_colon & (at_an_end | lacks | (leads & is_a_report))) | (says & lacks & at_an_end & (not is_brand))

    def _parents(self, totals: Rows) -> tuple[Rows, Rows]:
        """Mark the rows whose label lacks its second half, as Matomo's `Ad` beside `Ad - Image`, and those that sum."""
        labels = self.columns[0]
        stems = labels.with_values(pc.replace_substring_regex(labels.values, " - .*", "")).codes.astype(np.intp)
        children = self.has_parent() & ~totals
        parents = ~children & ~totals & np.isin(stems, stems[children])
        return parents, summing_groups(self.figures, parents, children, stems)

    def _labelled_like(self, totals: Rows) -> Rows:
        """Mark the closing rows whose label starts as a total's does, up to the colon, in whatever language."""
        found = np.zeros(self.size, bool)
        for column in self.texts:
            labels = column.at(np.flatnonzero(totals)[-_LAST_ROWS:]).decoded().drop_null().to_pylist()
            if starts := {start[0] for label in labels if (start := re.match(rf"[^\W\d_]+ ?{_COLON}", label))}:
                found |= self._matching(f"^(?:{'|'.join(starts)})", columns=[column])
        return found & self._closing(found | totals)

    def _closing(self, rows: Rows) -> Rows:
        """Mark the unbroken run of such rows, and of remarks in one cell, at the very end."""
        is_remark = (self.filled_cells == 1) & self.is_wide
        return np.logical_and.accumulate((rows | is_remark)[::-1])[::-1]

    def _matching(self, *patterns: str, columns: list[Coded] | None = None) -> Rows:
        """Mark the rows with a cell in which all of the patterns are found."""
        columns = columns or [*self.columns[:1], *self.texts]
        # All columns are searched at once, since compiling a pattern takes longer than a search.
        together = Coded(columns[0].codes, pa.concat_arrays([column.values for column in columns]))
        marks = np.all([together.matching(pattern) for pattern in patterns], axis=0)
        by_column = np.split(marks, np.cumsum([len(column.values) for column in columns]))
        return np.any([column.per_row(own, False) for column, own in zip(columns, by_column, strict=False)], axis=0)

    def _alike(self, candidates: Rows) -> Groups:
        """Group the rows by the texts that most candidates have."""
        keys = [column for column in self.texts if (column.codes[candidates] != MISSING).mean() > 0.5]
        keys = [column for column in keys if not column.per_row(column.among(MISSING_NUMBER), False)[candidates].all()]
        if not keys:
            return np.zeros(self.size, np.intp)
        return group_rows([column.codes for column in keys], [len(column.values) for column in keys], self.size)[0]


def _numbers(column: Coded, filled: Rows) -> Floats | None:
    """Read a column if most of its cells are numbers. `1.100` is taken for thousands: sums hold either way."""
    readings = read_numbers(*column.buffers())
    best = max(readings, key=lambda numbers: (np.isfinite(numbers).sum(), np.abs(numbers[np.isfinite(numbers)]).sum()))
    numbers = column.per_row(best, np.nan)
    return numbers if 2 * np.isfinite(numbers).sum() > filled.sum() else None


def _holding_a_value(column: Coded) -> Rows:
    """Mark the rows that have an attribute. A word among dates or numbers, such as `All`, is none."""
    filled = column.per_row(~column.among((*MISSING_TEXT, "-", "–", "—")), False)
    figures = column.per_row(column.matching(f"^(?:{FIGURE.pattern})$"), False)
    return figures if 2 * figures.sum() > filled.sum() else filled
