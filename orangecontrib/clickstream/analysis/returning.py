"""Unless a column counts a visitor's visits, one is `returning` if the input holds an earlier one.

The longer the data run, the more visitors are known to return, and the fewer regulars pass for new. The attribute's
shares and rates thus drift on a site that does not change, and no period can be compared with another by it.
"""

from dataclasses import replace

import numpy as np

from ..counts import Counts, Floats, merged
from ..counts.attribute import Attribute
from ..events.event_tables import RETURNING
from ..rules import RuleModel

NOTE = (
    f"Left out {RETURNING!r}: who is known to return depends on how far back the data go. "
    "A column such as ga_session_number would tell."
)


def is_inferred(*prepared: Counts | RuleModel) -> bool:
    """Tell whether any of these knows who returns only from its own input."""
    return any(each.preparation.get("learned_returning") for each in prepared)


def left_out(counts: Counts) -> Counts:
    """Merge the counts of new and returning visitors, and say so."""
    if RETURNING not in counts.names:
        return counts
    return merged(counts.select([name for name in counts.names if name != RETURNING])).with_notes(NOTE)


def without_returning(model: RuleModel) -> RuleModel:
    """Keep the rules that do not ask who is returning."""
    return model.with_rules(rule for rule in model if all(each.attribute != RETURNING for each in rule.conditions))


def rates_at_learned_share(model: RuleModel, counts: Counts) -> Floats:
    """Predict for counts that lack the attribute, as if each cell had the learned share of returning visits."""
    attributes, share = (*counts.attributes, Attribute(RETURNING, "nominal", ("no", "yes"))), _learned_share(model)
    codes = [(*counts.codes, np.full(len(counts), code, np.int8)) for code in (0, 1)]
    new, returning = (model.predictions(replace(counts, attributes=attributes, codes=own))[0].rate for own in codes)
    return (1 - share) * new + share * returning


def _learned_share(model: RuleModel) -> float:
    values = model.history.values.get(RETURNING, ()) if model.history else ()
    return sum(value.trials for value in values if value.label == "yes") / model.baselines[0].trials
