"""What the monitor says of newer data that have no trials at all, which is the worst of outages."""

import math
from collections.abc import Sequence

import pandas as pd

from ...discovery.stats.swings import Days
from ...options import MonitorSettings
from ...rules import RuleModel
from .health import Traffic
from .periods import labels_of
from .result import COLLAPSE, UNSURE, WHOLE, Monitoring
from .subgroups import MIX_COLUMNS, MOST_RULES
from .watch import ALPHA_SHARES, NEW_COLUMNS, RULE_COLUMNS, SITE_COLUMNS


def standstill(model: RuleModel, days: Days, settings: MonitorSettings, notes: Sequence[str]) -> Monitoring:
    """Report on some days without trials, as one period. There is an alarm unless they usually have very few."""
    period, learned = str(labels_of(days, settings.period)[0]) if len(days) else WHOLE, model.baselines[0]
    nothing = {"period": period, "trials": 0.0, "positives": 0.0, "status": UNSURE, "log10_p": 0.0}
    rules = [
        {
            **nothing,
            "rule": rule.text,
            "direction": rule.direction,
            "learned_rate": rule.rate,
            "learned_lift": rule.rate / learned.rate if learned.rate else math.nan,
            "learned_coverage": rule.trials / learned.trials,
        }
        for rule in model.rules[:MOST_RULES]
    ]
    return Monitoring(
        pd.DataFrame([{**nothing, "learned_rate": learned.rate}], columns=SITE_COLUMNS),
        pd.DataFrame(rules, columns=RULE_COLUMNS),
        pd.DataFrame(columns=NEW_COLUMNS),
        pd.DataFrame(columns=MIX_COLUMNS),
        tuple(Traffic(model).standstill(days, period, settings.alpha * ALPHA_SHARES[COLLAPSE])),
        tuple(notes),
        model.target,
        days=(str(days[0]), str(days[-1])) if len(days) else None,
    )
