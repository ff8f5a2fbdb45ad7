"""The evidence on which an analysis rests when it has no model of its own."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..base.progress import SILENT, Progress
from ..counts import Counts
from ..discovery import find_rules
from ..discovery.stats.evidence import Evidence
from ..discovery.stats.units import MANY_UNITS, Unit
from ..rules import Covers


def evidence_by_value(
    counts: Counts, clustered: bool = True, progress: Progress = SILENT
) -> dict[str | None, Evidence]:
    """Find the units of some counts as the default discovery does, for each of `Counts.per_value`."""
    return {value: _evidence(own, clustered, progress) for value, own in counts.per_value().items()}


def across_own_rows(evidence: Evidence) -> Evidence:
    """Make units of a report's rows wherever they are things in themselves, for tests of one attribute at a time.

    Rows whose differences the attributes explain are no units to a joint model. But to a test of one attribute, the
    others are noise: a coin tossed for each row falls unevenly on them. Rows are things, and not merely the
    combinations of values, if some have the same values and day.
    """
    rows = evidence.counts.input_rows
    if rows is None or len(rows.cell) < MANY_UNITS or any(unit.side is rows for unit in evidence.units):
        return evidence
    keys = pd.DataFrame({"cell": rows.cell, "day": rows.labels[rows.group].view(np.int64)})
    return replace(evidence, units=(*evidence.units, Unit("rows", rows))) if keys.duplicated().any() else evidence


def _evidence(counts: Counts, clustered: bool, progress: Progress) -> Evidence:
    if not counts.family.can_vary(counts.rate):
        return Evidence(counts, counts)
    evidence = Evidence.of(counts, clustered)
    if not evidence.correlation:
        return evidence
    # Rows may only seem to differ, because of interactions. What the rules explain is no spread.
    covers, rules = Covers(counts), find_rules(counts, progress=progress, bare=True).rules
    return Evidence.of(counts, subgroups=[covers.cells(rule.conditions) for rule in rules]) if rules else evidence
