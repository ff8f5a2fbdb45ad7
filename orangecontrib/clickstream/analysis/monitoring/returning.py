"""A visit is `returning` if the input holds an earlier one. One night's log thus takes nearly everyone for new."""

from dataclasses import replace

import numpy as np

from ...counts import Counts, Floats
from ...counts.attribute import Attribute
from ...events.event_tables import RETURNING
from ...rules import RuleModel

LEAST_SHARE_SEEN = 0.75
"""Newer data can tell who returns if they have this much of the share of such visits that the training data had."""
NOTE = (
    f"The newer data know too few earlier visits to tell who is {RETURNING!r}. Its rules are not followed, and as many "
    "visitors are taken to return as when the rules were learned."
)


def hides_returning(model: RuleModel, counts: Counts) -> bool:
    """Tell whether far fewer of these visits are known to be returning than in the training data."""
    if not model.preparation.get("goal") or RETURNING not in counts.names:
        return False
    at = counts.index(RETURNING)
    yes, margin = counts.attributes[at].codes.get("yes"), counts.margins[at][1:, 0]
    return bool((0 if yes is None else margin[yes]) < LEAST_SHARE_SEEN * _learned_share(model) * margin.sum())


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
