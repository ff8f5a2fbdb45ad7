"""Which of a simulated site's true effects some rules have found."""

from collections.abc import Sequence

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


def recovery(effects: Sequence[Effect], model: RuleModel, counts: Counts) -> pd.DataFrame:
    """Give each effect's `outcome`, and the rule that it was `found_as`.

    Wording does not matter, only the page views: a low rule for workdays finds a rise at weekends.
    """
    covers = Covers(counts)
    # A low rule says that the views outside it click more.
    favoured = [covers.cells(rule.conditions) == (rule.direction == "high") for rule in model]
    rows = []
    for effect in effects:
        if effect.factor == 1 or not effect.when:
            rows.append((NO_EFFECT if effect.factor == 1 else EVERYWHERE, ""))
            continue
        cells = covers.cells([Condition(attribute, "equal", (value,)) for attribute, value in effect.when])
        likeness = [_correlation(cells == (effect.factor > 1), each, counts) for each in favoured]
        if (best := max(likeness, default=0.0)) < SIMILAR:
            rows.append((MISSED, ""))
        else:
            rows.append((FOUND if best >= SAME else PARTLY, model.rules[likeness.index(best)].text))
    return pd.DataFrame(rows, columns=["outcome", "found_as"])


def _correlation(first: np.ndarray, second: np.ndarray, counts: Counts) -> float:
    """Correlate two sets of cells over their trials. It is 0 if either has all of the trials or none."""
    one, other, both = (np.average(cells, weights=counts.trials) for cells in (first, second, first & second))
    spread = np.sqrt(one * (1 - one) * other * (1 - other))
    return float((both - one * other) / spread) if spread > 0 else 0.0
