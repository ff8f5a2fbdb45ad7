"""Is each attribute primary, contextual or irrelevant? (Kliger 2012, definitions 8 to 10.)

The rate depends on a *primary* attribute in the whole data, and on a *contextual* one only within some context.
"""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..base.errors import ClickstreamError
from ..base.progress import SILENT, Progress
from ..base.text import plural
from ..counts import Counts, taken
from ..discovery.finder import require_outcome
from ..options import InspectionSettings
from ..rules import Conjunction, Covers, wording
from .breakdown import Breakdown, shows_likeness
from .contexts import Context, ContextSearch
from .contingency import SMALL_EXPECTED, Contingency
from .corrections import holm
from .evidence import across_own_rows, evidence_by_value
from .reversals import Reversal, find_reversals
from .tables import Tables

PRIMARY, CONTEXTUAL, IRRELEVANT = KINDS = ("primary", "contextual", "irrelevant")


class Finding(NamedTuple):
    """A finding is what the inspector says of one attribute."""

    kind: str
    table: Contingency
    log10_p_corrected: float
    """By Holm's method across the attributes, from the test that decides."""
    context: Context | None
    """Where a contextual attribute matters."""
    note: str


@dataclass(frozen=True, eq=False)
class Inspection:
    """An inspection holds a finding for each attribute, and what else the search for contexts came upon."""

    tables: Tables
    alpha: float
    findings: dict[str, Finding] = field(default_factory=dict)
    """By attribute: primary ones first, and the strongest first within each kind."""
    within: dict[tuple[str, str], Context] = field(default_factory=dict)
    """For (attribute, other attribute), the value of the other within which the attribute matters most."""
    reversals: list[Reversal] = field(default_factory=list)

    @property
    def units(self) -> tuple[str, ...]:
        """Name what the tests go across. With none, each trial is a unit."""
        return tuple(dict.fromkeys(name for layer in self.tables.layers for name in layer.unit_names))

    @property
    def notes(self) -> list[str]:
        """Say what was left out of the data, and what was taken as the unit."""
        across = [f"The tests and intervals go across {' and '.join(self.units)}."] if self.units else []
        doubts = dict.fromkeys(note for layer in self.tables.layers for note in layer.notes)
        return [*self.tables.counts.notes, *across, *doubts]

    def breakdown(self, within: Conjunction = (), value: str | None = None) -> Breakdown:
        """Give every attribute's values with their rates, in all the data or `within` some conditions."""
        return Breakdown(self.tables, self.alpha, within, value)

    def is_significant(self, log10_p: float) -> bool:
        return log10_p <= math.log10(self.alpha)

    def contexts_of(self, attribute: str) -> list[Context]:
        """List the contexts that the search picked for an attribute. One that makes it contextual comes first."""
        contexts = [context for (own, _), context in self.within.items() if own == attribute]
        contexts.sort(key=lambda context: context.log10_p)
        deciding = self.findings[attribute].context
        return [deciding, *contexts] if deciding else contexts

    def best_context(self, attribute: str) -> Conjunction:
        """Give a context that reverses a primary attribute, or else the first of `contexts_of`."""
        reversing = [each.context for each in self.reversals if each.value.attribute == attribute]
        if reversing and self.findings[attribute].kind == PRIMARY:
            return (reversing[0],)
        contexts = self.contexts_of(attribute)
        return contexts[0].conditions if contexts else ()

    def reversal_to_tell(self, attribute: str) -> Reversal | None:
        """Give the attribute's own reversal, or else a full paradox elsewhere, which should not go unseen."""
        own = [each for each in self.reversals if each.value.attribute == attribute]
        paradoxes = [each for each in own or self.reversals if each.everywhere]
        return next(iter(paradoxes or own), None)

    def attributes_of_kinds(self, kinds: Collection[str]) -> set[str]:
        """Give the attributes of these kinds, and those that their contexts need."""
        findings = {name: finding for name, finding in self.findings.items() if finding.kind in kinds}
        contexts = [finding.context for finding in findings.values() if finding.context]
        return {*findings, *(condition.attribute for context in contexts for condition in context.conditions)}

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each attribute. `chi2`, `dof` and `p` are Pearson's test across the units, uncorrected.

        `can_tell` is false for an irrelevant attribute if the data are too few to show that its values are alike.
        """
        rows = []
        for name, (kind, table, corrected, context, note) in self.findings.items():
            inner = self.tables.table(name, context.conditions) if context else None
            rows.append(
                {
                    "attribute": name,
                    "chi2": table.chi2,
                    "dof": table.dof,
                    "p": 10**table.log10_p,
                    "kind": kind,
                    "context": wording(context.conditions) if context else "",
                    "p_corrected": 10**corrected,
                    "effect_size": table.effect_size,
                    "log10_p": table.log10_p,
                    "log10_p_corrected": corrected,
                    "context_chi2": inner.chi2 if inner else 0.0,
                    "context_dof": inner.dof if inner else 0,
                    "context_p": 10**context.log10_p if context else 1.0,
                    "context_log10_p": context.log10_p if context else 0.0,
                    "note": note,
                    "can_tell": kind != IRRELEVANT or shows_likeness(table),
                }
            )
        return pd.DataFrame(rows)


def inspect_counts(
    counts: Counts, settings: InspectionSettings | None = None, context: Conjunction = (), progress: Progress = SILENT
) -> Inspection:
    """Test each attribute in the whole data, and search contexts for those that fail. A `context` narrows the data."""
    settings = settings or InspectionSettings()
    tables = tables_to_inspect(_narrowed(counts, context), settings, progress.part(0, 0.3))
    return inspect_tables(tables, settings, progress.part(0.3, 1))


def tables_to_inspect(counts: Counts, settings: InspectionSettings, progress: Progress = SILENT) -> Tables:
    """Find the units of some counts, which is all that a `Breakdown` needs."""
    _require_something(counts)
    evidence = evidence_by_value(counts, settings.clustered, progress)
    if settings.clustered:
        evidence = {value: across_own_rows(each) for value, each in evidence.items()}
    return Tables(counts, settings.bins, evidence)


def inspect_tables(source: Tables, settings: InspectionSettings, progress: Progress = SILENT) -> Inspection:
    """Do the tests and the search for contexts."""
    inspection, counts = Inspection(source, settings.alpha), source.counts
    tables = [inspection.tables.table(name) for name in counts.names]
    testable = np.array([table.dof > 0 for table in tables])
    corrected = holm(np.array([table.safe_log10_p for table in tables]), testable.sum())
    undecided = testable & (corrected > math.log10(settings.alpha))

    best: dict[str, Context] = {}
    searches = len(counts.target.values) or 1
    for search in _searches(inspection.tables, settings, undecided, progress):
        _keep_clearest(best, search.best_contexts(undecided, searches))
        _keep_clearest(inspection.within, search.best_pairs(searches))
        inspection.reversals.extend(find_reversals(search, settings.alpha / searches))

    findings = []
    for table, log10_p in zip(tables, corrected.tolist(), strict=True):
        found, note = best.get(table.attribute), _note(table)
        if inspection.is_significant(log10_p):
            findings.append(Finding(PRIMARY, table, log10_p, None, note))
        elif found and inspection.is_significant(found.log10_p):
            findings.append(Finding(CONTEXTUAL, table, log10_p, found, note))
        else:
            findings.append(Finding(IRRELEVANT, table, log10_p, None, note))
    inspection.findings.update((finding.table.attribute, finding) for finding in sorted(findings, key=_rank))
    return inspection


def _narrowed(counts: Counts, context: Conjunction) -> Counts:
    """Keep the cells within a context, without the attributes that it fixes. Refuse to go on with nothing."""
    if context:
        fixed = {condition.attribute for condition in context if condition.kind == "equal"}
        free = [name for name in counts.names if name not in fixed]
        counts = taken(counts, Covers(counts).cells(context)).select(free)
        _require_something(counts, context)
    return counts


def _require_something(counts: Counts, context: Conjunction = ()) -> None:
    require_outcome(counts)
    if not len(counts) or not counts.attributes:
        where = f" within {wording(context)}" if context else ""
        raise ClickstreamError(f"There are no {'attributes' if len(counts) else 'rows'} to inspect{where}.")


def _searches(
    tables: Tables, settings: InspectionSettings, undecided: NDArray[np.bool_], progress: Progress
) -> Iterator[ContextSearch]:
    """Search once for each value of the target. With no attribute undecided, contexts of one condition will do."""
    if settings.depth == 0 or len(tables.counts.names) < 2:
        return
    depth = settings.depth if undecided.any() else 1
    for done, evidence in enumerate(tables.layers):
        step = progress.part(done / len(tables.layers), (done + 1) / len(tables.layers), "Searching contexts")
        yield ContextSearch(tables, evidence, replace(settings, depth=depth), step)


def _keep_clearest(kept: dict, found: Iterable[tuple[object, Context]]) -> None:
    for key, context in found:
        if key not in kept or context.log10_p < kept[key].log10_p:
            kept[key] = context


def _rank(finding: Finding) -> tuple[int, float]:
    return KINDS.index(finding.kind), finding.context.log10_p if finding.context else finding.table.safe_log10_p


def _note(table: Contingency) -> str:
    if len(table.conditions) < 2:
        return f"Not testable: it has {'one value' if table.conditions else 'no values'}."
    if not table.dof:
        return "Not testable: the target does not vary."
    if table.conditions[0].kind == "word":
        return f"Tested by the most telling of {plural(table.tried, 'word')}: {table.conditions[0].text}."
    return f"Some expected counts are under {SMALL_EXPECTED}, so an exact test decides." if table.sparse else ""
