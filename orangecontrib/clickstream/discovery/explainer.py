"""Why a rule is, or is not, in a model."""

from functools import cached_property

from ..base.errors import ClickstreamError
from ..counts import Counts
from ..rules import Conjunction, RuleModel
from .finder import require_variation
from .methods import METHODS
from .methods.base import Judge
from .select.verdict import Verdict


class Explainer:
    """An explainer asks the model's own method, on the given counts, which of its steps drops a rule."""

    def __init__(self, model: RuleModel, counts: Counts, runs: int = 1) -> None:
        """For a nominal target, take the model and the counts of one value, and say how many values there are."""
        self.model = model
        self.counts = counts
        self.runs = runs

    @cached_property
    def judge(self) -> Judge:
        """Give the method's judge, which also works out any rule's figures. Constant counts have none."""
        require_variation(self.counts)
        return METHODS[self.model.settings.method].judge(self.counts, self.model, self.runs)

    def verdict(self, conditions: Conjunction) -> Verdict:
        asked = frozenset(conditions)
        if self.model.has_learned(conditions):
            return Verdict("This rule is in the model.", in_model=True)
        for rule in self.model.rules:
            if rule.wordings and asked in map(frozenset, rule.wordings):
                return Verdict(f"It is another wording of {rule.text}.", rule.conditions, in_model=True)
        try:
            return self.judge.explain(conditions)
        except ClickstreamError as error:
            return Verdict(f"It is not in the model, and these data cannot tell why. {error}")
