"""Where money goes furthest: the segments that the rules make together, ranked by what they cost."""

import pandas as pd

from ..base.text import amount, capitalised, percent
from ..counts.names import named_like_cost
from ..rules import RuleModel
from ..rules.segments import Segment
from .rules import where
from .sections import Section
from .tables import Column, Listing, rate_column, ratio_sides, trials_column

LEAST_NAMED_SHARE = 0.03
"""A segment with less of the spend is listed but not named in the lead, since its figure may be a fluke."""
_CAUTION = "Move the budget in steps, since more spending may not buy at the same price."
_NO_OVERLAP = "Rules may overlap, but these segments do not: each row of the data is in exactly one. The best is first."


def budget_sentences(model: RuleModel) -> list[str]:
    """Say where money goes furthest and least far, if just one side of a ratio is a cost."""
    named = [each for each in _ranked(model) if _share_of_spend(model, each) >= LEAST_NAMED_SHARE]
    if len(named) < 2:
        return []
    best, worst, show = named[0], named[-1], model.target.format
    text = (
        f"The budget goes furthest {_place(best)} ({show(best.counted.rate)}), and least far {_place(worst)} "
        f"({show(worst.counted.rate)})."
    )
    return [" ".join(filter(None, [text, _unproven(model, best, worst), _CAUTION]))]


def budget_listing(model: RuleModel) -> Listing:
    """List the segments, the best first. There are none unless the ratio is about a cost."""
    target = model.target
    rows = [
        (capitalised(_place(each)), own.rate, own.positives, own.trials, _share_of_spend(model, each))
        for each in _ranked(model)
        for own in [each.counted]
    ]
    columns = [
        Column("segment", "Segment", tip=_NO_OVERLAP, stretch=True),
        rate_column(target, tip=capitalised(target.nouns.rate)),
        Column("positives", capitalised(target.nouns.gains), amount),
        trials_column(target),
        Column("share", "Share of spend so far", percent),
    ]
    return Listing(pd.DataFrame(rows, columns=[column.key for column in columns]), columns)


def budget_sections(model: RuleModel) -> list[Section]:
    listing = budget_listing(model)
    return [Section("Where the budget goes", [_NO_OVERLAP], listing)] if len(listing.frame) > 1 else []


def _is_price(model: RuleModel) -> bool:
    """Tell whether the cost is the numerator, so that a lower ratio is the better."""
    return named_like_cost(model.target.nouns.positives)


def _ranked(model: RuleModel) -> list[Segment]:
    sides = ratio_sides(model.target)
    if not sides or named_like_cost(sides[0]) == named_like_cost(sides[1]):
        return []
    return sorted(model.segments, key=lambda each: each.counted.rate, reverse=not _is_price(model))


def _share_of_spend(model: RuleModel, segment: Segment) -> float:
    own, whole = segment.counted, model.baselines[0]
    return own.positives / whole.positives if _is_price(model) else own.trials / whole.trials


def _place(segment: Segment) -> str:
    if not segment.counted.conditions:
        return "where no rule applies"
    exceptions = " or ".join(map(where, segment.without))
    return where(segment.counted.conditions) + (f", except {exceptions}" if exceptions else "")


def _unproven(model: RuleModel, best: Segment, worst: Segment) -> str:
    """Name the nearest miss that lies beyond the best segment or the worst, if there is one."""
    low, high = sorted((best.counted.rate, worst.counted.rate))
    rule = next((miss.rule for miss in model.near_misses if miss.rule.rate < low or miss.rule.rate > high), None)
    if rule is None:
        return ""
    how = "cheaper" if (rule.rate < low) == _is_price(model) else "dearer"
    return f"It looks {how} still {where(rule.conditions)} ({model.target.format(rule.rate)}), but that is unproven."
