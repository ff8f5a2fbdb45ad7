"""The whole answer of an inspection: which attributes matter, with a picture of the strongest."""

from ..analysis.breakdown import CANNOT_TELL, DIFFERS
from ..analysis.inspection import CONTEXTUAL, Inspection
from ..base.text import capitalised, joined
from ..options import InspectionSettings
from ..rules import Conjunction
from .inspection import attribute_listing, split_heading
from .landings import landing_sentences
from .origin import Origin
from .rule_answer import rate_bars
from .rules import where
from .sections import Answer, Section

MOST_DRAWN_ATTRIBUTES, MOST_DRAWN_VALUES, MOST_REVERSALS = 4, 10, 5
_READING = (
    "An attribute is primary if the outcome depends on it in all the data, contextual if it does so only within some "
    "subgroup, and otherwise irrelevant. Where the data are too few to show either, the table says so.",
    "The corrected p allows for the number of attributes. Each attribute is taken by itself, so two that go together "
    "can show the same difference twice.",
)


def inspection_notes(inspection: Inspection) -> list[str]:
    """List what was left out, what the unit is, and where a context reverses an effect."""
    return [*inspection.notes, *(reversal.text for reversal in inspection.reversals[:MOST_REVERSALS])]


def attribute_answer(inspection: Inspection, settings: InspectionSettings, within: Conjunction = ()) -> Answer:
    """Say by which attributes the rate differs. `within` is the context that was inspected, which the title names."""
    breakdown = inspection.breakdown()
    target, overall = breakdown.counts.target, breakdown.whole["rate"]
    named = {
        verdict: [name for name, split in breakdown.splits.items() if split.verdict == verdict]
        for verdict in (DIFFERS, CANNOT_TELL)
    }
    contextual = [name for name, finding in inspection.findings.items() if finding.kind == CONTEXTUAL]
    lead = [f"{capitalised(target.nouns.rate)} is {target.format(overall)}."]
    counts = inspection.tables.counts
    if not within:
        lead += landing_sentences(target, counts.audit.get("began_at_goal", 0), counts.totals[1])
    if named[DIFFERS]:
        lead.append(
            f"It clearly differs by {joined(named[DIFFERS])}{', the strongest first' * (len(named[DIFFERS]) > 1)}."
        )
    else:
        lead.append("It does not clearly differ by any attribute taken alone.")
    if contextual:
        lead.append(f"Only within some subgroup does it differ by {joined(contextual)}.")
    if unsure := [name for name in named[CANNOT_TELL] if name not in contextual]:
        lead.append(f"The data cannot tell whether it differs by {joined(unsure)}.")
    charts = [
        rate_bars(
            breakdown.values(name, MOST_DRAWN_VALUES).rename(columns={"value": "rule"}),
            target,
            overall,
            split_heading(breakdown, name),
        )
        for name in (named[DIFFERS] or list(breakdown.splits))[:MOST_DRAWN_ATTRIBUTES]
    ]
    return Answer(
        f"What {inspection.tables.counts.target.nouns.rate} depends on{f', {where(within)}' if within else ''}",
        lead,
        [
            Section("The strongest attributes", (), None, charts),
            Section("All attributes", (), attribute_listing(inspection.to_frame())),
        ],
        Origin.of_counts(inspection.tables.counts, settings),
        inspection_notes(inspection),
        reading=_READING,
    )
