"""The inspector's findings as tables and in words."""

import numpy as np
import pandas as pd

from ..analysis.breakdown import ALIKE, CANNOT_TELL, CLEAR_RESIDUAL, DIFFERS, Breakdown
from ..analysis.contingency import SMALL_EXPECTED, Contingency
from ..analysis.inspection import CONTEXTUAL, IRRELEVANT, PRIMARY, Inspection
from ..base.text import amount, capitalised, p_clause, p_value, significant
from ..counts import Target
from ..rules import Conjunction, wording
from .landings import landing_sentences
from .rules import totals_text, where
from .tables import Column, Listing, column_title, interval_column, rate_column, relative_text, trials_column

KIND_COLOURS = {PRIMARY: "green", CONTEXTUAL: "purple", IRRELEVANT: "default"}
KIND_SIGNS = {PRIMARY: "● primary", CONTEXTUAL: "◐ contextual", IRRELEVANT: "○ irrelevant"}
ALONE = (
    "Each value is taken alone here. A rule must also add to the other rules and allow for every subgroup tried, so a "
    "value can be marked here and still be no rule."
)
VERDICTS = {
    DIFFERS: "the {noun} clearly differs",
    ALIKE: "little or no difference",
    CANNOT_TELL: "cannot tell, as the differences could be chance",
}


def breakdown_listing(breakdown: Breakdown, attribute: str, most: int) -> Listing:
    """List an attribute's values in a breakdown. The column `bar` is blank, for a view to draw in."""
    target = breakdown.counts.target
    frame = breakdown.values(attribute, most).assign(bar="")
    whole = breakdown.whole["rate"]
    frame["difference"] = (frame["rate"] / whole).where(frame["rate"] > 0) if whole > 0 else np.nan
    frame["value"] = _without_name(frame["value"], breakdown.splits[attribute].table)
    columns = [
        Column("value", "Attribute and value"),
        rate_column(target),
        Column(
            "bar", tip=f"Each line is a 95 % interval. The dashed line is the {target.noun} of all values together."
        ),
        Column(
            "difference", "Against overall", relative_text, "Against all values together; in grey if it may be chance"
        ),
        interval_column(target),
        trials_column(target),
        Column("positives", _positives_title(target), amount, capitalised(target.nouns.positives)),
        *(Column(key, column_title(name), amount) for name, key in breakdown.metric_keys.items()),
    ]
    return Listing(frame, columns)


def split_heading(breakdown: Breakdown, attribute: str) -> str:
    verdict = VERDICTS[breakdown.splits[attribute].verdict]
    return f"{attribute}: {verdict.format(noun=breakdown.counts.target.noun)}"


def breakdown_sentence(breakdown: Breakdown) -> str:
    """Say what the rate is in all that is broken down, and what to do next."""
    target, whole = breakdown.counts.target, breakdown.whole
    totals = totals_text(target, whole["trials"], whole["positives"])
    text = f"{capitalised(target.nouns.rate)} is {target.format(whole['rate'])}: {totals}."
    if not breakdown.within:
        began = breakdown.counts.audit.get("began_at_goal", 0)
        text = " ".join([text, *landing_sentences(target, began, whole["positives"])])
    if not breakdown.splits:
        return f"{text} No attribute splits this part any further."
    return f"{text} The strongest attribute comes first. Click a value to look inside it. {ALONE}"


def trail_steps(within: Conjunction) -> list[str]:
    """Name the steps from all the data to a part of it."""
    return ["All the data", *(where((condition,)).removeprefix("where ") for condition in within)]


def attribute_listing(frame: pd.DataFrame, narrow: bool = False) -> Listing:
    """List the attributes of an inspection's `to_frame`. A `narrow` listing leaves Pearson's test and the notes out."""
    effect_tip = "Cramér's V; for a numeric target, the correlation ratio"
    attribute = Column("attribute", "Attribute", stretch=True, width=80)
    kind = Column("kind", "Kind", _kind_text, colour=KIND_COLOURS.get, also=("can_tell",))
    effect = Column("effect_size", "Effect" if narrow else "Effect size", lambda size: significant(size, 2), effect_tip)
    p_tip = "In all the data, corrected across the attributes"
    corrected = Column("log10_p_corrected", "Corrected p", p_value, p_tip)
    if narrow:
        context_tip = "Where an attribute that is not primary matters"
        context = Column("context", "Context", tip=context_tip, stretch=True, width=70)
        return Listing(frame, [attribute, kind, effect, corrected, context])
    pearson = [
        Column("chi2", "χ²", "{:,.1f}".format),
        Column("dof", "dof"),
        Column("log10_p", "Uncorrected p", p_value),
    ]
    remark = Column("note", format=_remark, also=("context", "context_log10_p"))
    return Listing(frame, [attribute, kind, *pearson, corrected, effect, remark])


def value_listing(table: Contingency, value: str | None) -> Listing:
    """List an attribute's values. With a nominal target, the rate is that of its `value`."""
    frame = table.to_frame(value)
    frame["value"] = _without_name(frame["value"], table)
    residual_tip = f"Observed less expected, in standard errors; beyond ±{CLEAR_RESIDUAL} is unusual"
    columns = [
        Column("value", "Value", stretch=True, width=60),
        trials_column(table.target),
        rate_column(table.target),
        Column("positives", "Seen", amount, f"The observed {table.target.nouns.positives}"),
        Column("expected", "Expected", amount, f"What the overall {table.target.noun} here would give"),
        Column("residual", "Resid.", lambda residual: significant(residual, 2), residual_tip, _residual_colour),
    ]
    return Listing(frame, columns)


def table_title(attribute: str, context: Conjunction) -> str:
    return f"{attribute}, within {wording(context)}" if context else f"{attribute}, in all the data"


def chi2_sentence(table: Contingency) -> str:
    """State a table's test, and on a second line the p-value to trust if that is another."""
    if not table.dof:
        return "Nothing to test: the attribute or the target does not vary."
    text = f"χ² = {significant(table.chi2, 4)}, df = {table.dof}, {p_clause(table.log10_p)}"
    if table.units:
        text += f", across {' and '.join(table.units)}"
    if table.tried > 1:
        text += f"\nIt is the most telling of {table.tried} words, so trust {p_clause(table.safe_log10_p)}"
    elif table.sparse:
        text += f"\nSome expected counts are under {SMALL_EXPECTED}, so trust {p_clause(table.safe_log10_p)}"
    return text


def correction_sentence(inspection: Inspection, attribute: str, context: Conjunction) -> str:
    """Say how the test of an attribute, in a context or in all the data, is corrected."""
    if not context:
        return f"Corrected across the attributes, {p_clause(inspection.findings[attribute].log10_p_corrected)}."
    for found in inspection.contexts_of(attribute):
        if found.conditions == context:
            doubt = "" if inspection.is_significant(found.log10_p) else ": perhaps chance"
            return f"By the search's own test, corrected, {p_clause(found.log10_p)}{doubt}."
    return "Picked by hand, and tested as it stands."


def _positives_title(target: Target) -> str:
    """Head the positives briefly. Where they are some of the trials, as visits that reach a goal are, say just that."""
    nouns = target.nouns
    return "With the outcome" if nouns.gains == nouns.trials else capitalised(nouns.gains)


def _without_name(labels: pd.Series, table: Contingency) -> pd.Series:
    """Take the attribute's name out of the labels of bins, where it would crowd their bounds out."""
    if all(condition.values for condition in table.conditions):
        return labels
    return labels.str.removeprefix(f"{table.attribute} ").str.replace(f" ≤ {table.attribute} < ", " to < ")


def _kind_text(kind: str, can_tell: bool) -> str:
    return KIND_SIGNS[kind] if can_tell else f"? {CANNOT_TELL}"


def _remark(note: str, context: str, log10_p: float) -> str:
    return f"Matters within {context} (corrected p {p_value(log10_p)})." if context else note


def _residual_colour(residual: float) -> str | None:
    if abs(residual) < CLEAR_RESIDUAL:
        return None
    return "high" if residual > 0 else "low"
