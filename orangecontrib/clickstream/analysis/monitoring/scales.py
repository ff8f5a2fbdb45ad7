"""What counts as traffic, and what as events, for a saved model. Newer data are read in the same way."""

from ...counts import Counts
from ...discovery.stats.exposure import EventScale
from ...rules import RuleModel


def scale_of(model: RuleModel, counts: Counts) -> EventScale:
    """Choose the scale for newer counts. A ratio keeps that of its training data, which an outage cannot turn."""
    if model.target.has_own_scale:
        return EventScale.of(counts, model.baselines[0].rate)
    return traffic_scale(model)


def traffic_scale(model: RuleModel) -> EventScale:
    """Give a scale whose exposure is the model's traffic: its trials, or the denser side of a ratio."""
    if model.target.has_own_scale:
        return EventScale()
    whole, ratio = model.baselines[0], model.history and model.history.ratio
    return EventScale(is_turned=ratio.are_denominator if ratio else whole.trials < whole.positives, is_ratio=True)


def learned_traffic(model: RuleModel) -> float:
    whole = model.baselines[0]
    return float(traffic_scale(model).exposure(whole.trials, whole.positives))


def learned_dispersion(model: RuleModel, scale: EventScale) -> float:
    """Give the φ of the training data's events."""
    if model.history is not None and model.history.ratio is not None:
        return model.history.ratio.dispersion
    return scale.dispersion(model.family, model.baselines[0].rate)
