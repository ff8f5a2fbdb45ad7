"""Counts: one cell for each combination of values, with its trials and positives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..base.errors import require_choice
from ..base.text import exact
from ..base.threads import thread_map, worth_threads
from ._cells import are_whole, totals
from .roles import TargetKind

Floats = NDArray[np.float64]
Codes = NDArray[np.signedinteger[Any]]
MISSING = -1
VISITOR_BUCKETS = 64


@dataclass(frozen=True, eq=False)
class Attribute:
    """A coded column. Code `i` stands for `values[i]`, and `MISSING` for no value."""

    name: str
    kind: Literal["nominal", "ordered", "numeric"]
    values: tuple[str, ...] | Floats
    """Labels, or ascending numbers."""
    pre_binned: bool = False
    """Whether each number is the lower edge of a fine bin rather than an exact value."""

    @cached_property
    def codes(self) -> dict[str, int]:
        """The code of each label. A number answers to its shortest text."""
        return {value if isinstance(value, str) else exact(value): code for code, value in enumerate(self.values)}

    @cached_property
    def numbers(self) -> Floats:
        """The values as numbers, with NaN for a label that is none."""
        if self.kind == "numeric":
            return np.asarray(self.values, dtype=float)
        return np.array([_number(str(value)) for value in self.values], dtype=float)

    def decode(self, codes: Codes) -> Floats | pd.Categorical:
        if self.kind == "numeric":
            return np.append(self.values, np.nan)[codes]
        return pd.Categorical.from_codes(codes, list(self.values), ordered=self.kind == "ordered")


@dataclass(frozen=True)
class Target:
    name: str
    kind: TargetKind = "binary"
    positive: str | None = None
    """The value that counts as a positive; none if the input had a column of positives."""
    values: tuple[str, ...] = ()
    """The values of a nominal target."""


@dataclass(frozen=True, eq=False)
class Strata:
    """The same counts split by day or by visitor bucket: a row for each (cell, group), sorted by both."""

    labels: NDArray[Any]
    """The groups in ascending order: `datetime64[D]` for days, integers for buckets."""
    cell: NDArray[np.int32]
    group: NDArray[np.int32]
    """An index into `labels`. Rows with no time or visitor are in no group, and are absent."""
    trials: Floats
    positives: Floats


class Margins(NamedTuple):
    """Remembered with the arrays that they sum, so that they outlive a change of notes but not one of cells."""

    codes: tuple[Codes, ...]
    trials: Floats
    positives: Floats
    sums: list[Floats]

    def are_of(self, counts: "Counts") -> bool:
        return self.codes is counts.codes and self.trials is counts.trials and self.positives is counts.positives


@dataclass(frozen=True, eq=False)
class Counts:
    """With a nominal or numeric target, a combination has a cell for each value (or fine bin) of the target."""

    attributes: tuple[Attribute, ...]
    codes: tuple[Codes, ...]
    """For each attribute, a code per cell."""
    trials: Floats
    positives: Floats
    """For a numeric target, its sum. For a nominal one, zeros: see `for_value`."""
    target: Target
    squares: Floats | None = None
    """A numeric target's sum of squares."""
    outcomes: Codes | None = None
    """Per cell, the code of a nominal target's value or of a numeric target's fine bin."""
    days: Strata | None = None
    visitors: Strata | None = None
    rows: int = 0
    """How many rows were merged into these cells."""
    notes: tuple[str, ...] = ()
    """What the user should know: columns left out and why, rows without a target."""
    audit: Mapping[str, Any] = field(default_factory=dict)
    """What became of each line of the input, if it was read from files or a database."""
    preparation: Mapping[str, Any] = field(default_factory=dict)
    """How the attributes were derived from raw input, as JSON values. It travels with every model."""
    known_margins: Margins | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.trials)

    @property
    def names(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]

    @cached_property
    def totals(self) -> tuple[float, float]:
        """Of the trials and of the positives."""
        return float(self.trials.sum()), float(self.positives.sum())

    @property
    def rate(self) -> float:
        return self.totals[1] / self.totals[0] if self.totals[0] else float("nan")

    @cached_property
    def is_whole(self) -> bool:
        """Whether no cell has a fraction of a trial or of a positive."""
        return are_whole(self.trials) and are_whole(self.positives)

    @property
    def margins(self) -> list[Floats]:
        """For each attribute, trials and positives by code: shaped (values + 1, 2), with missing first."""
        if (known := self.known_margins) is not None and known.are_of(self):
            return known.sums
        sizes = [len(attribute.values) for attribute in self.attributes]
        step = 12 if len(self) > 50_000 else len(sizes) + 1
        parts = [slice(at, at + step) for at in range(0, len(sizes), step)]
        each_part = thread_map(
            lambda part: totals(self.codes[part], sizes[part], self.trials, self.positives),
            parts,
            worth_threads(len(self) * len(sizes)),
        )
        sums = [margin for margins in each_part for margin in margins]
        object.__setattr__(self, "known_margins", Margins(self.codes, self.trials, self.positives, sums))
        return sums

    def index(self, name: str) -> int:
        require_choice("attribute", name, self.names)
        return self.names.index(name)

    def with_notes(self, *notes: str) -> "Counts":
        return replace(self, notes=(*self.notes, *notes)) if notes else self

    def select(self, names: Sequence[str]) -> "Counts":
        """Only these attributes. Cells are not merged again: see `merged`."""
        chosen = [self.index(name) for name in names]
        return replace(
            self, attributes=tuple(self.attributes[i] for i in chosen), codes=tuple(self.codes[i] for i in chosen)
        )

    def for_value(self, value: str) -> "Counts":
        """A nominal target's counts with one of its values as the positive."""
        require_choice(f"value of {self.target.name!r} called", value, self.target.values)
        hit = np.asarray(self.outcomes == self.target.values.index(value))
        days, visitors = (
            strata and replace(strata, positives=strata.trials * hit[strata.cell])
            for strata in (self.days, self.visitors)
        )
        target = Target(self.target.name, "binary", value)
        return replace(self, positives=self.trials * hit, target=target, outcomes=None, days=days, visitors=visitors)

    def attribute_frame(self) -> pd.DataFrame:
        """The attributes' values, a row per cell."""
        columns = {a.name: a.decode(codes) for a, codes in zip(self.attributes, self.codes, strict=True)}
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self)))

    def to_frame(self) -> pd.DataFrame:
        """The attributes, then `trials` and `positives` (or a nominal target; or a numeric one's `sum`, `squares`)."""
        frame = self.attribute_frame()
        figures: dict[str, Any] = {"trials": _whole(self.trials)}
        if self.target.kind == "nominal":
            figures = {self.target.name: pd.Categorical.from_codes(self.outcomes, list(self.target.values)), **figures}
        elif self.squares is not None:
            figures |= {"sum": self.positives, "squares": self.squares}
        else:
            figures["positives"] = _whole(self.positives)
        frame = frame.rename(columns={name: f"{name} (attribute)" for name in figures})
        return frame.assign(**figures)


def _whole(weights: Floats) -> NDArray[Any]:
    return weights.astype(np.int64) if are_whole(weights) else weights


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return float("nan")


def sums_by(groups: NDArray[np.integer[Any]], weights: NDArray[Any], count: int = 0) -> Floats:
    """The weights summed for each group from 0, of which there are at least `count`."""
    return np.bincount(groups, weights, count).astype(float, copy=False)
