"""Counts in which one attribute says which arm was shown."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...base.errors import ClickstreamError, listing, require_choice
from ...counts import Attribute, Counts, Floats, merged, sums_by, taken
from ...counts.coding import narrowest
from ...counts.merging import group_rows, representatives
from ...discovery.stats.evidence import Cells, Evidence

MOST_ARMS = 200
USUAL_DIFFERENCE = 0.3
"""Before any data, an arm's rate is expected within about this share of the overall one."""
WEIGHT = "\0weight"
"""The cells' weights are kept as an attribute of this name, so that they outlast merging and folds."""
_TREATMENTS = ("treatment", "variant", "variation", "arm", "banner", "creative", "group", "version", "segment")
_CONTROL = re.compile(r"(?i)(control|ctrl|baseline|original|default|hold ?out|placebo|none|no|off|old)(\b|_).*")


@dataclass(frozen=True, eq=False)
class Arms:
    """Arms are counts whose first attribute is the arm. A cell's weight makes its arm stand for all the traffic."""

    counts: Counts
    control: int = 0

    @classmethod
    def of(cls, counts: Counts, treatment: str, control: str | None = None) -> Self:
        """Take the values of one attribute for the arms. Cells that lack it are left out."""
        at = counts.index(treatment)
        attribute, codes = counts.attributes[at], counts.codes[at]
        present = np.unique(codes[codes >= 0])
        labels = list(attribute.codes)
        names = tuple(labels[code] for code in present)
        if len(names) < 2:
            found = f"only one variant, {names[0]!r}" if names else "no variant at all"
            raise ClickstreamError(f"Column {treatment!r} has {found}, and an experiment needs two or more.")
        if len(names) > MOST_ARMS:
            raise ClickstreamError(
                f"Column {treatment!r} has {len(names):,} values, such as {listing(names[:3])}, "
                f"and the most variants are {MOST_ARMS}."
            )
        others = counts.select([name for name in counts.names if name != treatment])
        attributes = (Attribute(treatment, "nominal", names), *others.attributes)
        arm_codes = narrowest(np.searchsorted(present, codes), len(names))
        counts = taken(replace(counts, attributes=attributes, codes=(arm_codes, *others.codes)), codes >= 0)
        arms = cls(counts)
        if control is None:
            control = next((name for name in names if _CONTROL.fullmatch(name)), names[0])
        return replace(arms, control=arms.index(control, "variant to take for the control, called"))

    @property
    def treatment(self) -> str:
        return self.counts.names[0]

    @property
    def names(self) -> list[str]:
        return list(self.counts.attributes[0].codes)

    @property
    def challengers(self) -> list[int]:
        """List the arms other than the control."""
        return [arm for arm in range(len(self.names)) if arm != self.control]

    @property
    def circumstances(self) -> list[str]:
        """List the attributes that subgroups may be made of."""
        return [name for name in self.counts.names[1:] if name != WEIGHT]

    @cached_property
    def codes(self) -> NDArray[np.intp]:
        """Give each cell's arm."""
        return self.counts.codes[0].astype(np.intp)

    @property
    def is_weighted(self) -> bool:
        return WEIGHT in self.counts.names

    @cached_property
    def weights(self) -> Floats:
        if not self.is_weighted:
            return np.ones(len(self.counts))
        at = self.counts.index(WEIGHT)
        return self.counts.attributes[at].numbers[self.counts.codes[at]]

    @cached_property
    def trials(self) -> Floats:
        """Give each arm's real trials."""
        return self.sums(self.counts.trials)

    @cached_property
    def rates(self) -> Floats:
        """Give each arm's weighted rate, Σ w positives / Σ w trials (Hájek 1971)."""
        trials = self.sums(self.weights * self.counts.trials)
        positives = self.sums(self.weights * self.counts.positives)
        return np.divide(positives, trials, out=np.zeros_like(trials), where=trials > 0)

    @cached_property
    def likely_rates(self) -> Floats:
        """Give the rates to act on: their posterior means, lest an arm of a few lucky trials seem the best."""
        counts, family = self.counts, self.counts.family
        if not family.can_vary(counts.rate):
            return self.rates
        prior_trials = family.variance(counts.rate) / (USUAL_DIFFERENCE * family.typical_size(counts.rate)) ** 2
        effective = self.trials**2 / np.maximum(self.sums(self.weights**2 * counts.trials), 1e-300)
        return np.asarray((effective * self.rates + prior_trials * counts.rate) / (effective + prior_trials))

    @cached_property
    def combinations(self) -> NDArray[np.intp]:
        """Number the cells by their circumstances, in the order of the values, alike in all arms."""
        own = self.counts.select(self.circumstances)
        if not own.attributes:
            return np.zeros(len(own), np.intp)
        return group_rows(own.codes, [len(each.values) for each in own.attributes], len(own), ranked=True)[0]

    def sums(self, of_cells: Floats) -> Floats:
        """Sum something by arm."""
        return sums_by(self.codes, of_cells, len(self.names))

    def index(self, name: str, what: str = "arm") -> int:
        """Find an arm's number. `1.0` is the arm `1`, and `True` the arm `true`."""
        alike = [arm for arm in self.names if _plain(arm) == _plain(name)]
        name = alike[0] if len(alike) == 1 else name
        require_choice(what, name, self.names)
        return self.names.index(name)

    def by_arm(self, numbers: Mapping[str, float], what: str) -> Floats:
        """Put numbers that are given by name in the arms' order. An arm that is not named gets 0."""
        ordered = np.zeros(len(self.names))
        for name, number in numbers.items():
            ordered[self.index(name, f"variant for the {what}, called")] = number
        return ordered

    def on(self, counts: Counts) -> Self:
        """Take the same arms in other cells, such as a fold's."""
        return replace(self, counts=counts)

    def without(self, names: Sequence[str]) -> Self:
        """Leave out some attributes."""
        kept = [name for name in self.counts.names if name not in names]
        return self.on(merged(self.counts.select(kept))) if names else self

    def weighted(self, weights: Floats) -> Self:
        """Give the cells weights, scaled to average 1 in each arm. Cells whose weight is 0 are left out."""
        counts, weights = taken(self.counts, weights > 0), weights[weights > 0]
        kept = self.on(counts)
        weights = weights * (kept.trials / np.maximum(kept.sums(weights * counts.trials), 1e-300))[kept.codes]
        if np.allclose(weights, 1):
            return kept
        values, codes = np.unique(weights, return_inverse=True)
        attributes = (*counts.attributes, Attribute(WEIGHT, "numeric", values))
        return self.on(replace(counts, attributes=attributes, codes=(*counts.codes, narrowest(codes, len(values)))))

    @cached_property
    def has_twin_rows(self) -> bool:
        """Tell whether some rows share their cell and day. Rows are then things, and not just combinations."""
        rows = self.counts.input_rows
        if rows is None:
            return False
        keys = pd.DataFrame({"cell": rows.cell, "day": rows.labels[rows.group].view(np.int64)})
        return bool(keys.duplicated().any())

    def with_rows_paired(self) -> Self:
        """Make one unit of a report's rows that differ in their arm alone: what moves one of them moves them all."""
        rows = self.counts.input_rows
        if rows is None or self.has_twin_rows:
            return self
        days = rows.labels[rows.group]
        day_codes = pd.factorize(days.view(np.int64))[0]
        pairs, distinct = pd.factorize(self.combinations[rows.cell] * len(days) + day_codes)
        paired = replace(rows, group=pairs.astype(np.int32), labels=days[representatives(pairs, len(distinct))])
        return self.on(replace(self.counts, input_rows=paired))

    def evidence(self, subgroups: Sequence[Cells] = ()) -> Evidence:
        """Find the units. Rows may differ by their arm, and by these subgroups, without being units for that."""
        counts = self.counts.select([self.treatment, *self.circumstances])
        by_arm = [self.codes == arm for arm in self.challengers] if counts.input_rows else []
        evidence = Evidence.of(counts, subgroups=[*by_arm, *subgroups])
        return replace(evidence, units=tuple(unit for unit in evidence.units if unit.attribute != self.treatment))


def likeliest_treatment(columns: Sequence[str]) -> str | None:
    """Suggest the column of the arms, by its name."""
    by_words = {re.sub(r"[\W_]+(id|name)$", "", name.lower()): name for name in reversed(columns)}
    return next(
        (name for word in _TREATMENTS for own, name in by_words.items() if re.split(r"[\W_]", own)[-1] == word), None
    )


def _plain(name: str) -> str:
    return name.strip().casefold().removesuffix(".0")
