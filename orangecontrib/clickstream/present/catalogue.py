"""A model's rules, with the user's own, to filter, look up and explain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..analysis.contingency import TINY
from ..analysis.explorer import Comparison, Explorer
from ..analysis.offers import offers_of
from ..base.text import p_value
from ..counts import Counts, Floats, Target
from ..discovery.select.verdict import Verdict
from ..rules import Conjunction, Rule, RuleModel, wording
from ..rules.metrics import metric_names, with_metrics
from .chance import Chance, funnel, own_chance
from .rules import near_miss_listing, sentence, with_gains
from .tables import Column, Listing, rate_column, relative_text, signed, trials_column

USER_MADE = "✎ "
Positions = NDArray[np.intp]
"""Places among a catalogue's rules."""
_P_TIP = (
    "How often chance alone would make this one condition look so telling. Unlike a rule's corrected p, it does not "
    "allow for the many subgroups that were tried"
)
_P = Column("log10_p", "p alone", p_value, _P_TIP, width=72)


class Focus(NamedTuple):
    """A focus is a rule to look at, in the model or not. With no conditions it stands for all the data."""

    conditions: Conjunction = ()
    value: str | None = None
    """The value of a nominal target that the rule is about."""

    @property
    def key(self) -> tuple[frozenset, str | None]:
        return frozenset(self.conditions), self.value


class Filter(NamedTuple):
    """A filter narrows the rules on show. Each word of the `text` must occur in a rule."""

    text: str = ""
    attribute: str | None = None
    direction: str | None = None
    longest: int | None = None
    coverage: float | None = None


@dataclass(frozen=True)
class Explanation:
    """An explanation is all that is said of one rule. In its listings, `conditions` is where a row leads."""

    rule: Rule
    is_listed: bool
    sentence: str
    verdict: Verdict
    parents: Sequence[Comparison] = ()
    refinements: Sequence[Comparison] = ()
    days: pd.DataFrame | None = None
    is_near_miss: bool = False

    def parent_listing(self, target: Target) -> Listing:
        """List what each condition adds: relatively, or for a mean as a difference."""
        frame = _comparison_frame(self.parents, [each.parent for each in self.parents])
        key, write = ("ratio", relative_text) if target.effect_noun == "factor" else ("difference", signed)
        columns = [
            Column("condition", "Condition", stretch=True),
            rate_column(target, "parent_rate", "Without it", f"The {target.noun} without this condition"),
            Column(key, "With it", write, f"The {target.noun} with the condition, against that without it", width=90),
        ]
        return Listing(frame, [*columns, _P])

    def refinement_listing(self, target: Target) -> Listing:
        frame = _comparison_frame(self.refinements, [each.child for each in self.refinements])
        size = trials_column(target) if target.has_own_scale else replace(trials_column(target), width=88)
        return Listing(frame, [Column("condition", "Refine with", stretch=True), rate_column(target), size, _P])

    def wording_listing(self) -> Listing:
        frame = pd.DataFrame([(wording(each), each) for each in self.rule.wordings], columns=["text", "conditions"])
        return Listing(frame, [Column("text", "The same rows", stretch=True)])


class Catalogue:
    """A catalogue lists a model's rules and the user's own. With counts it can explain these, and any other."""

    def __init__(self, learned: RuleModel, counts: Counts | None, own_rules: Sequence[Focus]) -> None:
        self._learned, self._counts = learned, counts
        self._explorers: dict[tuple[str, str | None], Explorer] = {}
        self.offers = offers_of(counts) if counts is not None and len(counts) else {}
        known = filter(self.can_explain, own_rules)
        counted = [self._explorer("loading", focus.value).rule(focus.conditions) for focus in known]
        added = [rule for rule in counted if rule.user_made and (rule.trials or rule.positives)]
        if counts is not None and metric_names(counts) == learned.metrics:
            added = with_metrics(added, counts)
        kinds = {each.attribute: self.offers[each.attribute].kind for rule in added for each in rule.conditions}
        self.rules = replace(learned, rules=(*learned, *added), attributes={**kinds, **learned.attributes})
        self.frame = with_gains(self.rules.to_frame()).astype({"rule": "string[pyarrow]"})  # Filters much faster.
        is_own = np.array([rule.user_made for rule in self.rules], bool)
        self.frame.loc[is_own, "rule"] = USER_MADE + self.frame.loc[is_own, "rule"]
        self.near_misses = near_miss_listing(learned)
        self._rules_by_attribute: dict[str, list[int]] = {}
        for position, rule in enumerate(self.rules):
            for condition in rule.conditions:
                self._rules_by_attribute.setdefault(condition.attribute, []).append(position)

    @property
    def attributes(self) -> list[str]:
        """List the attributes that some rule tests."""
        return [name for name in self.rules.attributes if name in self._rules_by_attribute]

    def passing(self, wanted: Filter) -> NDArray[np.bool_]:
        """Tell of each rule whether it passes a filter."""
        frame = self.frame
        passes = (frame["length"] <= (wanted.longest or np.inf)) & (frame["coverage"] >= (wanted.coverage or 0))
        if wanted.attribute:
            passes &= frame.index.isin(self._rules_by_attribute.get(wanted.attribute, []))
        if wanted.direction:
            passes &= frame["direction"] == wanted.direction
        for word in wanted.text.split():
            passes &= frame["rule"].str.contains(word, case=False, regex=False)
        return passes.to_numpy(bool)

    def can_explain(self, focus: Focus) -> bool:
        known = focus.value in (baseline.value for baseline in self._learned.baselines)
        return bool(self.offers) and known and all(each.attribute in self.offers for each in focus.conditions)

    def focus(self, position: int) -> Focus:
        return Focus(self.rules.rules[position].conditions, self.rules.rules[position].value)

    def identities(self, positions: Positions) -> list[tuple[str, str | None]]:
        """Give each rule's text and target value, by which it can be found in another model."""
        texts = self.frame["rule"].take(positions).tolist()
        return [(text, self.rules.rules[at].value) for text, at in zip(texts, positions.tolist(), strict=True)]

    def positions(self, identities: Sequence[tuple[str, str | None]]) -> Positions:
        """Find those of the rules with these `identities` that are here."""
        wanted = set(map(tuple, identities))
        alike = np.flatnonzero(self.frame["rule"].isin([text for text, _ in wanted]))
        return alike[[identity in wanted for identity in self.identities(alike)]]

    def position(self, focus: Focus) -> int | None:
        """Find a rule's place, in any order of its conditions. Texts narrow the search, since there may be many."""
        alike = self.frame["length"].to_numpy() == len(focus.conditions)
        for condition in focus.conditions:
            alike[alike] = self.frame["rule"][alike].str.contains(condition.text, regex=False).to_numpy(bool)
        return next((at for at in np.flatnonzero(alike).tolist() if self.focus(at).key == focus.key), None)

    def explain(self, focus: Focus) -> Explanation | None:
        """Say all that can be said of a rule. Without counts, that is little of a listed one and nothing of others."""
        position = self.position(focus)
        listed = None if position is None else self.rules.rules[position]
        if not self.can_explain(focus):
            verdict = Verdict("Connect the data to see its parents, refinements and days.", in_model=True)
            return Explanation(listed, True, sentence(self.rules, listed), verdict) if listed else None
        explorer = self._explorer("explaining", focus.value)
        rule = explorer.rule(focus.conditions)
        if listed is not None:  # On the model's own data, the figures are the table's to the last digit.
            rule = listed if np.allclose(rule.sums, listed.sums) else rule._replace(wordings=listed.wordings)
        return Explanation(
            rule,
            listed is not None,
            sentence(self.rules, rule, explorer.whole),
            explorer.explainer.verdict(focus.conditions) if focus.conditions else Verdict(""),
            explorer.parents(focus.conditions),
            explorer.refinements(focus.conditions) if rule.trials else (),
            explorer.over_time(focus.conditions),
            any(Focus(miss.rule.conditions, miss.rule.value).key == focus.key for miss in self.rules.near_misses),
        )

    def overlap(self, positions: Positions) -> Floats:
        """Give the share of each rule's trials that each other rule covers."""
        explorer = self._explorer("overlap", self.rules.baselines[0].value)
        shared = explorer.overlap([self.rules.rules[at].conditions for at in positions])
        return shared / np.maximum(shared.diagonal(), TINY)[:, None]

    @cached_property
    def chance(self) -> Chance | None:
        """Give the rates that chance allows: for each rule of a joint model, and otherwise as one funnel."""
        if not len(self.rules):
            return None
        return own_chance(self.rules, self.frame) if self.rules.is_joint else funnel(self.rules, self.frame)

    def _explorer(self, job: str, value: str | None) -> Explorer:
        """Keep an explorer for each job, since one caches as it goes and jobs may run on different threads."""
        assert self._counts is not None
        if (job, value) not in self._explorers:
            self._explorers[job, value] = Explorer(self._learned, self._counts, value)
        return self._explorers[job, value]


def _comparison_frame(comparisons: Sequence[Comparison], leading_to: Sequence[Rule]) -> pd.DataFrame:
    rows = [
        (each.condition.text, each.parent.rate, each.child.rate, each.child.trials, each.log10_p, rule.conditions)
        for each, rule in zip(comparisons, leading_to, strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["condition", "parent_rate", "rate", "trials", "log10_p", "conditions"])
    return frame.assign(ratio=frame["rate"] / frame["parent_rate"], difference=frame["rate"] - frame["parent_rate"])
