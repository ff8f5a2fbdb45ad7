"""Counts: one cell for each combination of values, with its trials and positives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..base.errors import require_choice
from ..base.text import plural
from ..base.threads import thread_map, worth_threads
from ._cells import are_whole, totals
from .arrays import Codes, Floats
from .attribute import Attribute
from .metrics import Metric
from .targets import Family, Outcome, RateTarget, Target

# One thread sums the margins of so many attributes in one pass over the cells.
_ATTRIBUTES_A_PASS = 12


@dataclass(frozen=True, eq=False)
class Strata:
    """Strata are a *side table* of counts: the same trials and positives, with a row for each cell and group.

    A group is a day, a bucket of visitors, a value of a named unit or an input row. Trials in one group tend to be
    alike, so tests ask whether a difference holds across groups. Every table but that by input row is sorted by cell.
    """

    labels: NDArray[Any]
    """For each group: its day, the number of its bucket or unit, or for an input row its day (NaT if unknown)."""
    cell: NDArray[np.int32]
    group: NDArray[np.int32]
    """An index into `labels`. Rows with no time or visitor are in no group, and are absent."""
    trials: Floats
    positives: Floats
    name: str = ""
    """For a named unit, its column."""

    @cached_property
    def largest_first(self) -> NDArray[np.intp]:
        """Order the rows by their trials, and those of one size by their cells."""
        return np.lexsort((self.cell, -self.trials))

    def where(self, rows: NDArray[np.bool_]) -> "Strata":
        """Keep only these rows."""
        places = np.flatnonzero(rows)
        cell, group = self.cell.take(places), self.group.take(places)
        trials, positives = self.trials.take(places), self.positives.take(places)
        return Strata(self.labels, cell, group, trials, positives, self.name)


class _Margins(NamedTuple):
    """Margins are kept with the arrays that they sum, so that they outlive a change of notes but not one of cells."""

    codes: tuple[Codes, ...]
    trials: Floats
    positives: Floats
    sums: list[Floats]

    def are_of(self, counts: "Counts") -> bool:
        return self.codes is counts.codes and self.trials is counts.trials and self.positives is counts.positives


@dataclass(frozen=True, eq=False)
class Counts:
    """Counts are what is left of raw rows once those with the same attribute values are merged into one *cell*.

    A *trial* is one chance of the outcome, such as a page view, and a *positive* is a trial that had it, such as a
    click. With a nominal or numeric target, a combination has a cell for each value, or fine bin, of the target.
    """

    attributes: tuple[Attribute, ...]
    codes: tuple[Codes, ...]
    """For each attribute, a code per cell."""
    trials: Floats
    positives: Floats
    """For a numeric target, its sum. For a nominal one, zeros: see `per_value`."""
    target: Target
    squares: Floats | None = None
    """A numeric target's sum of squares."""
    outcomes: Codes | None = None
    """Per cell, the code of a nominal target's value or of a numeric target's fine bin."""
    days: Strata | None = None
    visitors: Strata | None = None
    clusters: Strata | None = None
    """The counts by the unit that the user has named."""
    input_rows: Strata | None = None
    """The rows before they were merged, if each may be a unit: those of a report, a ratio or a weighted sample."""
    sampled: bool = False
    """Whether the trials are sums of sampling weights, and so say nothing of how many were observed."""
    metrics: tuple[Metric, ...] = ()
    """A report's other figures, by cell."""
    offsets: Floats | None = None
    """What is known to be added to each cell's rate, on the link scale. Rules then say where the rest departs from it.

    Only the joint methods heed them, and merging cells would lose them: give them to the finished cells.
    """
    rows: int = 0
    """How many rows were merged into these cells."""
    notes: tuple[str, ...] = ()
    """What the user should know: columns left out and why, rows without a target."""
    audit: Mapping[str, Any] = field(default_factory=dict)
    """What became of each line of the input."""
    preparation: Mapping[str, Any] = field(default_factory=dict)
    """The options that derived the attributes from raw input, as JSON values. They travel with every model."""
    known_margins: _Margins | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "target", self.target.named(self.preparation))

    def __len__(self) -> int:
        return len(self.trials)

    @property
    def constant_names(self) -> tuple[str, ...]:
        """Name the attributes that have the same value in every cell."""
        return tuple(name for name, codes in zip(self.names, self.codes, strict=True) if (codes == codes[:1]).all())

    @property
    def sources(self) -> tuple[str, ...]:
        """Name the first few of the files that were read, without their folders, and say how many more there were."""
        read = self.audit.get("input", {})
        names = read.get("names", ())
        more = read.get("files", 0) - len(names)
        return (*names, plural(more, "more file")) if names and more > 0 else tuple(names)

    @property
    def period(self) -> tuple[str, str] | None:
        """Give the first and the last day, if the rows had times."""
        if self.days is None or not len(self.days.group):
            return None
        return str(self.days.labels[self.days.group.min()]), str(self.days.labels[self.days.group.max()])

    @property
    def names(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]

    @cached_property
    def totals(self) -> tuple[float, float]:
        """Sum the trials, and the positives."""
        return float(self.trials.sum()), float(self.positives.sum())

    @cached_property
    def total_squares(self) -> float:
        return 0.0 if self.squares is None else float(self.squares.sum())

    @property
    def rate(self) -> float:
        """Divide all the positives by all the trials. For a numeric target, this is its mean."""
        trials, positives = self.totals
        return positives / trials if trials else float("nan")

    @cached_property
    def family(self) -> Family:
        """Give the distribution that tests assume of the target, such as the binomial for a rate."""
        return self.target.family(*self.totals, self.total_squares)

    @cached_property
    def is_whole(self) -> bool:
        """Tell whether no cell has a fraction of a trial or of a positive."""
        return are_whole(self.trials) and are_whole(self.positives)

    @property
    def margins(self) -> list[Floats]:
        """Sum each attribute's trials and positives by code. Each is shaped (values + 1, 2), with missing first."""
        if self.known_margins is not None and self.known_margins.are_of(self):
            return self.known_margins.sums
        sizes = [len(attribute.values) for attribute in self.attributes]

        def sum_from(first: int) -> list[Floats]:
            part = slice(first, first + _ATTRIBUTES_A_PASS)
            return totals(self.codes[part], sizes[part], self.trials, self.positives)

        parts = thread_map(sum_from, range(0, len(sizes), _ATTRIBUTES_A_PASS), worth_threads(len(self) * len(sizes)))
        sums = [margin for part in parts for margin in part]
        object.__setattr__(self, "known_margins", _Margins(self.codes, self.trials, self.positives, sums))
        return sums

    def index(self, name: str) -> int:
        """Find an attribute's place, or refuse its name with a suggestion."""
        require_choice("attribute", name, self.names)
        return self.names.index(name)

    def with_notes(self, *notes: str) -> "Counts":
        return replace(self, notes=(*self.notes, *notes)) if notes else self

    def with_sides(self, change: Callable[[Strata], Strata | None]) -> "Counts":
        """Change each side table that there is."""
        sides = {name: getattr(self, name) for name in ("days", "visitors", "clusters", "input_rows")}
        changed: dict[str, Any] = {name: side and change(side) for name, side in sides.items()}
        return replace(self, **changed)

    def with_metrics(self, change: Callable[[Floats], Floats]) -> "Counts":
        """Change each metric's arrays as the cells have changed."""
        metrics = [
            Metric(name, change(sums), None if weights is None else change(weights))
            for name, sums, weights in self.metrics
        ]
        return replace(self, metrics=tuple(metrics)) if metrics else self

    def select(self, names: Sequence[str]) -> "Counts":
        """Keep only these attributes. Cells that become alike stay apart until they are `merged`."""
        chosen = [self.index(name) for name in names]
        return replace(
            self, attributes=tuple(self.attributes[i] for i in chosen), codes=tuple(self.codes[i] for i in chosen)
        )

    def per_value(self) -> dict[str | None, "Counts"]:
        """Give the counts for each value of a nominal target. Any other counts come as they are, under `None`."""
        return {value: self.for_value(value) for value in self.target.values} or {None: self}

    def for_value(self, value: str) -> "Counts":
        """Take one value of a nominal target as the positive."""
        require_choice(f"value of {self.target.name!r} called", value, self.target.values)
        has_value = np.asarray(self.outcomes == self.target.values.index(value))

        def recounted(side: Strata) -> Strata:
            return replace(side, positives=np.where(has_value[side.cell], side.trials, 0.0))

        target, positives = RateTarget(self.target.name, value), np.where(has_value, self.trials, 0.0)
        return replace(self, positives=positives, target=target, outcomes=None).with_sides(recounted)

    def attribute_frame(self) -> pd.DataFrame:
        """Give the attributes' values, a row per cell."""
        columns = {each.name: each.decode(codes) for each, codes in zip(self.attributes, self.codes, strict=True)}
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self)))

    def figures(self) -> Mapping[str, Any]:
        """Give `trials` and `positives` by cell, or the columns that the kind of target has in their place."""
        return self.target.figures(self.trials, Outcome(self.positives, self.squares, self.outcomes))

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each cell: its attributes, and then its `figures`."""
        figures = dict(self.figures())
        for name in figures.keys() & {"trials", "positives"}:
            if are_whole(figures[name]):
                figures[name] = figures[name].astype(np.int64)
        frame = self.attribute_frame().rename(columns={name: f"{name} (attribute)" for name in figures})
        return frame.assign(**figures)
