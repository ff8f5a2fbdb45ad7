"""Which of a simulation's true effects some rules have found."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..counts import Counts
from ..rules import Condition, Covers, RuleModel
from .effects import Effect

FOUND, PARTLY, MISSED = "found", "partly found", "missed"
EVERYWHERE = "not a subgroup"
"""An effect on every page view leaves no subgroup unusual, so there is no rule to find."""
NO_EFFECT = "no effect"
SAME, SIMILAR = 0.9, 0.5
"""A rule finds an effect, or a part of it, if their page views correlate by so much."""


class Mark(NamedTuple):
    outcome: str
    found_as: str = ""


def recovery(effects: Sequence[Effect], model: RuleModel | None, counts: Counts | None) -> pd.DataFrame:
    """Give each effect's `outcome`, and the rule that it was `found_as`. Without a model, none is found."""
    return pd.DataFrame([mark(effect, model, counts) for effect in effects], columns=list(Mark._fields))


def mark(effect: Effect, model: RuleModel | None, counts: Counts | None) -> Mark:
    """Look for an effect among rules. Wording does not matter: a low rule for workdays finds a rise at weekends."""
    if effect.factor == 1 or not effect.when:
        return Mark(NO_EFFECT if effect.factor == 1 else EVERYWHERE)
    if not model or counts is None or not set(dict(effect.when)) <= set(counts.names):
        return Mark(MISSED)
    covers = Covers(counts)
    cells = covers.cells([Condition(attribute, "equal", (value,)) for attribute, value in effect.when])
    # Each side of the comparison marks where the rate is the higher, which for a low rule is outside it.
    likeness = [
        _correlation(cells == (effect.factor > 1), covers.cells(rule.conditions) == (rule.direction == "high"), counts)
        for rule in model
    ]
    if (best := max(likeness)) < SIMILAR:
        return Mark(MISSED)
    return Mark(FOUND if best >= SAME else PARTLY, model.rules[likeness.index(best)].text)


def _correlation(first: np.ndarray, second: np.ndarray, counts: Counts) -> float:
    """Correlate two sets of cells over their trials. It is 0 if either has all of the trials or none."""
    one, other, both = (np.average(cells, weights=counts.trials) for cells in (first, second, first & second))
    spread = np.sqrt(one * (1 - one) * other * (1 - other))
    return float((both - one * other) / spread) if spread > 0 else 0.0
