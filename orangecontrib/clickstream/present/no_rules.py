"""What is said when no rule was found: the reason, the nearest misses, and what to try next."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..rules import RuleModel
from .rules import more_data_text, near_miss_listing, near_miss_sentence
from .tables import Listing

_ONLY_CHANCE = "No subgroup differs from the rest by more than chance would explain."
_LIMITS = {
    "min_bias": "the smallest difference",
    "min_effect": "the smallest relative difference",
    "min_coverage": "the smallest size",
    "direction": "the one direction",
    "require": "the required attributes",
    "conditions": "the kinds of condition",
}
"""The settings that can keep a real rule out, each as a sentence names it."""
LIST_LEADS = "Until then, you can list the ten largest differences as leads, though they may be chance."
_LEADS = {"method": "top", "top": 10, "depth": 1}


class NextStep(NamedTuple):
    """A next step is advice, with the change of settings that tries it."""

    text: str
    button: str
    """A few words that offer the change. Empty if no setting would help."""
    options: Mapping[str, Any]
    """Changes to discovery's `Settings`, where None restores the default: `replace(settings, **options)`."""


class NoRules(NamedTuple):
    """This says why a model has no rules."""

    reason: str
    near_misses: tuple[str, ...]
    """A sentence for each, the nearest first."""
    listing: Listing
    """The same as a table."""
    next_step: NextStep


def no_rules(model: RuleModel) -> NoRules:
    """Explain a model that has no rules."""
    near_misses = tuple(near_miss_sentence(model, miss) for miss in model.near_misses)
    return NoRules(model.why_none or _ONLY_CHANCE, near_misses, near_miss_listing(model), _next_step(model))


def other_notes(model: RuleModel) -> list[str]:
    """List a model's notes but for its reason to have no rules, which is shown first and by itself."""
    return [note for note in model.notes if note != model.why_none]


def _next_step(model: RuleModel) -> NextStep:
    if limits := [name for name in _LIMITS if model.changed.get(name) and not _is_loosest(model, name)]:
        named = " and ".join(_LIMITS[name] for name in limits)
        return NextStep(f"Try again without {named} that you set.", "Try without my limits", dict.fromkeys(limits))
    if not model.is_joint:
        if model.changed.get("min_coverage") == 1 and model.changed.get("min_bias") == 0:
            return NextStep("Add attributes that tell the rows apart.", "", {})
        text = "Allow smaller subgroups and smaller differences."
        return NextStep(text, "Allow smaller rules", {"min_coverage": 1, "min_bias": 0})
    needed = [miss.more_data for miss in model.near_misses if miss.more_data is not None]
    data = "Add more data or other attributes."
    if needed:
        more = "a longer period" if model.period else "more rows"
        data = f"Use {more}: {more_data_text(min(needed))} could settle one of the near misses."
    text = f"{data} {LIST_LEADS}"
    unfit = [name for name in ("permutations", "measure") if name in model.changed]
    return NextStep(text, "Show the largest differences", _LEADS | dict.fromkeys(unfit))


def _is_loosest(model: RuleModel, name: str) -> bool:
    return name == "min_coverage" and model.changed[name] == 1
