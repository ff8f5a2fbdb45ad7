"""The viewer's rules as sentences, with what meets no rule as one more row."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...base.text import capitalised
from ...discovery.select.verdict import Verdict
from ...present.budget import budget_sentences
from ...present.catalogue import USER_MADE
from ...present.rules import METHOD_SENTENCES, REST, overall_sentence, rate_sentence, rest_frame, rule_listing, where
from ...present.tables import Column, Listing, against
from ...rules import Rule, RuleModel
from ..common.rule_table import with_marks

REST_VERDICT = Verdict(
    "This is all that meets no rule. It needs no rule of its own, because it follows from the others."
)
_BESIDE_A_SENTENCE = ("expected", "relative", "factor", "effect", "coverage", "log10_p")
"""A sentence makes these columns needless, or they are for experts."""


class Findings:
    """The rows of `frame` are a model's rules, and after them its rests: one, or one for each value of the target."""

    def __init__(self, model: RuleModel, frame: pd.DataFrame) -> None:
        self.model = model
        self.rests = [rest._replace(conditions=next(iter(rest.wordings), ())) for rest in model.rest]
        if self.rests:
            frame = pd.concat([frame, rest_frame(model).astype({"rule": frame["rule"].dtype})], ignore_index=True)
        self.frame = with_marks(frame, model).assign(position=np.arange(len(frame)))

    def row(self, position: int) -> Rule:
        rules = self.model.rules
        return rules[position] if position < len(rules) else self.rests[position - len(rules)]

    def listing(self) -> Listing:
        """List the rows as sentences, beside the figures that one would sort by."""
        figures = rule_listing(self.model, self.frame, narrow=True).without(*_BESIDE_A_SENTENCE)
        sentence = Column(
            "rule", "Finding", lambda _, at: self.sentence(at), stretch=True, width=300, also=("position",)
        )
        columns = [sentence if each.key == "rule" else each for each in figures.columns]
        columns.sort(key=lambda each: each.title.endswith("(mean)"))  # Sums, such as cost, are the more wanted.
        return figures._replace(
            columns=[replace(each, width=90) if each.key == "rate_low" else each for each in columns]
        )

    def sentence(self, position: int) -> str:
        rule = self.row(position)
        if position < len(self.model):
            return USER_MADE * rule.user_made + rate_sentence(self.model, rule)
        target, overall = self.model.target, self.model.baseline(rule.value).rate
        text = f"{self.subject(position)} has {target.format(rule.rate)}"
        if overall > 0 and rule.rate > 0:
            return f"{text}, which is {against(rule.rate / overall, f'the {target.format(overall)} overall')}."
        return f"{text}."

    def subject(self, position: int) -> str:
        """Give the start of a row's sentence, which says where it applies."""
        rule = self.row(position)
        if position < len(self.model):
            return USER_MADE * rule.user_made + capitalised(where(rule.conditions))
        return f"{REST} ({where(rule.conditions)})" if rule.conditions else REST

    def headline(self) -> str:
        """Say what the rules stand against, and which row has the highest rate and which the lowest."""
        model, rates = self.model, self.frame["rate"].dropna()
        text = overall_sentence(model)
        if not model.is_joint:
            return f"{text} {METHOD_SENTENCES[model.settings.method]}"
        if budget := budget_sentences(model):
            return " ".join([text, *budget])
        if model.target.values or len(rates) < 2:
            return text
        highest, lowest = (self._place(at) for at in (rates.idxmax(), rates.idxmin()))
        return f"{text} In the table, it is highest {highest} and lowest {lowest}."

    def _place(self, position: int) -> str:
        rule = self.row(position)
        place = where(rule.conditions) if rule.conditions else "where no rule applies"
        return f"{place} ({self.model.target.format(rule.rate)})"
