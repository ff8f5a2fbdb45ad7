"""These summaries say in a sentence what a model holds, and how a scorecard's rules combine."""

from collections.abc import Sequence

from ..base.text import plural
from ..rules import Rule, RuleModel
from .no_rules import no_rules
from .rules import overall_sentence, unit_sentence
from .tables import rate_text


def describe_model(model: RuleModel) -> str:
    """Say how many rules were found, in what data, and across which units."""
    search = "" if model.exhaustive else " from a beam search, which is not exhaustive"
    return f"{plural(len(model), 'rule')}{search}. {overall_sentence(model)} {unit_sentence(model)}".rstrip()


def why_no_rules(model: RuleModel) -> str:
    """Say in a few paragraphs why a model is empty: the reason, the nearest miss, and the next step."""
    why = no_rules(model)
    nearest = [f"The nearest miss: {sentence}" for sentence in why.near_misses[:1]]
    return "\n\n".join([f"No rules. {why.reason}", *nearest, why.next_step.text])


def weightiest_rules(scorecard: RuleModel, most: int) -> list[Rule]:
    """List the rules that move the most trials furthest, in the order of their effects."""
    weightiest = sorted(scorecard, key=lambda rule: rule.trials * abs(rule.effect or 0), reverse=True)[:most]
    return sorted(weightiest, key=lambda rule: rule.effect or 0)


def describe_combination(scorecard: RuleModel, rules: Sequence[Rule]) -> str:
    """Work a scorecard out for a row that meets these rules and no others.

    If they are about several values of the target, the last rule's value is taken.
    """
    target, to_rate = scorecard.target, scorecard.family.inverse_link
    value = rules[-1].value if rules else scorecard.baselines[0].value
    start = scorecard.baseline(value).intercept or 0.0
    text = f"{rate_text(target)(to_rate(start))} where no rule applies"
    if effects := [rule.effect or 0.0 for rule in rules if rule.value == value]:
        terms = " ".join(map(target.format_effect, effects))
        text += f"; with the selected rules ({terms}), {rate_text(target)(to_rate(start + sum(effects)))}"
    return f"{value}: {text}." if value else f"{text}."
