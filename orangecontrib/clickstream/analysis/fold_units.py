"""Which unit the folds of an evaluation keep whole, so that no model is tested on a unit that it has learned."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..base.text import percent
from ..counts import Counts, Strata, sums_by
from ..discovery.stats.evidence import Evidence
from ..discovery.stats.units import Contrast, Unit, UnitSums, spread_of_rate
from .evidence import evidence_by_value

FEWEST_GROUPS = 2.5
"""Days or visitors are held out if they are worth so many of equal size: one full day and two slivers are not."""
LEAST_KNOWN = 0.9
"""They must also be known for this share of the trials, since the others can be in no fold."""
UNITS_A_FOLD = 3
"""A fold is scored by how it ranks its own trials, so an effect between units shows only where it holds several."""
FEWEST_FOLDS = 3


def unit_to_hold_out(counts: Counts, evidence: Iterable[Evidence] | None = None) -> Unit | None:
    """Choose among the units that `Evidence` finds. With none, the trials are independent and may be dealt singly."""
    for own in evidence or evidence_by_value(counts).values():
        if unit := _leading_unit(own, counts):
            return unit
    if counts.sampled or not counts.target.has_own_scale:  # Their trials are no observations, but their cells are.
        cells = np.arange(len(counts), dtype=np.int32)
        return Unit("rows", Strata(cells, cells, cells, counts.trials, counts.positives))
    return None


def folds_across(unit: Unit | None, asked: int) -> int:
    """Give the number of folds: as many as were asked for, unless the units are too few to fill them."""
    if unit is None:
        return asked
    groups = len(np.unique(unit.side.group))
    return min(asked, groups, max(groups // UNITS_A_FOLD, FEWEST_FOLDS))


def describe_folds(counts: Counts, unit: Unit | None, asked: int) -> list[str]:
    """Say what the folds hold out, and what that costs."""
    if unit is None:
        return [f"The {counts.target.nouns.trials} are taken as independent, and dealt to the folds one by one."]
    notes = [f"The folds hold out whole {unit.name}{', in runs that follow each other' if unit.is_time else ''}."]
    if (folds := folds_across(unit, asked)) < asked:
        notes.append(f"The {unit.name} are too few for {asked} folds, so there are {folds}.")
    if (unknown := 1 - _known_share(counts, unit)) > 1e-9:
        notes.append(f"{percent(unknown, 2)} of the data belong to none of the {unit.name}, and are left out.")
    return notes


def _leading_unit(evidence: Evidence, counts: Counts) -> Unit | None:
    """Take clusters first; then days or visitors, whichever has the greater design effect; and rows last.

    Folds cannot keep two units whole if those cross, but each of the others holds whole rows.
    """
    crossing, rows = {}, None
    # For a nominal target, the evidence is of one value, but the side table to split is that of all.
    for tested, unit in zip(evidence.units, replace(evidence, real=counts).real_units, strict=True):
        if unit.attribute or unit.side is counts.clusters:
            return unit
        if unit.side is counts.input_rows:
            rows = unit
        elif _can_be_split(counts, unit):
            cells = np.ones(len(counts))
            sums = UnitSums.of(
                tested.side, evidence.counts.family, Contrast.by_cell(cells, cells * evidence.counts.rate)
            )
            crossing[unit] = spread_of_rate(tested, sums).effect
    return max(crossing, key=lambda unit: crossing[unit], default=rows)


def _can_be_split(counts: Counts, unit: Unit) -> bool:
    """Tell whether a unit is mostly known, and has enough groups by Kish's (1965) count, (Σ n)² / Σ n²."""
    sizes = sums_by(unit.side.group, unit.side.trials)
    return _known_share(counts, unit) >= LEAST_KNOWN and sizes.sum() ** 2 >= FEWEST_GROUPS * np.sum(sizes**2)


def _known_share(counts: Counts, unit: Unit) -> float:
    return float(unit.side.trials.sum() / counts.totals[0])
