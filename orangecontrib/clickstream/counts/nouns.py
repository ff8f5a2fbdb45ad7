"""The data's own words for what is counted, which people read in place of "trials" and "positives".

They follow from the target and the preparation. Counts and rule files of every version hold both, so no noun is stored.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..base.text import amount

_SINGULARS = {"requests": "request", "rows": "row"}
_COUNTED = (
    *("click", "conversion", "impression", "install", "lead", "order", "purchase", "result", "sale", "session"),
    *("signup", "transaction", "user", "view", "visit", "visitor"),
)
"""A column whose name ends in one of these counts such things, whether it is written in the singular or the plural."""
_AMOUNTS = ("cost", "revenue", "spend", "spent", "value")
_WRITTEN_OUT = {"impr.": "impressions", "impr": "impressions", "conv.": "conversions", "spent": "spend"}
_MEANS_YES = (None, "1", "true", "yes")
_CLICK_NAMES = ("click", "clicked", "is_click")
_PLAIN_PATTERN = re.compile(r"(?:\\[^\w]|[^\\^$*+?()\[\]{}|])+")


@dataclass(frozen=True)
class Nouns:
    """Nouns say what is counted. Each is written as it would stand inside a sentence."""

    trials: str = "rows"
    """In the plural: `visits`, `page views`, or a report's `impressions`. For a ratio, its denominator."""
    positives: str = "positives"
    """`clicks`, `visits that reach /checkout`, or a report's `orders`. For a mean or a ratio, what is summed."""
    gains: str = "positives"
    """The same in a word or two, for a heading: `clicks`, `visits`."""
    rate: str = "the rate"
    """`the click rate`, `the share of visits that reach /checkout`, `the mean of revenue`, `cost per conversion`."""

    def of_trials(self, number: float) -> str:
        """Write a number of trials: `1 visit`, `1,200 impressions`."""
        return _counted(number, self.trials)

    def of_gains(self, number: float) -> str:
        """Write a number of positives: `1 click`, `96 conversions`."""
        return _counted(number, self.gains)


def rate_nouns(name: str, positive: str | None, preparation: Mapping[str, Any]) -> Nouns:
    """Find the words for the rate of a yes-or-no outcome."""
    trials, goal = trial_noun(preparation), preparation.get("goal")
    if goal and name == "goal":
        verb = "lead to" if preparation.get("per") == "view" else "reach"
        if earlier := preparation.get("goal_after"):
            verb = f"go on from {step_name(earlier[-1])} to"
        positives = f"{trials} that {verb} {step_name(goal)}"
        return Nouns(trials, positives, trials, f"the share of {positives}")
    means_yes = (positive and positive.lower()) in _MEANS_YES
    if means_yes and name.lower() in _CLICK_NAMES:
        return Nouns(trials, "clicks", "clicks", "the click rate")
    if preparation.get("positives") == name:
        noun = column_noun(name)
        return Nouns(trials, noun, noun, f"the rate of {noun}")
    positives = f"{trials} with {name}" if means_yes else f"{trials} with {name} = {positive}"
    return Nouns(trials, positives, trials, f"the share of {positives}")


def trial_noun(preparation: Mapping[str, Any]) -> str:
    """Say what the trials are, in the plural."""
    if preparation.get("trials"):
        return column_noun(str(preparation["trials"]))
    if preparation.get("goal"):
        return "page views" if preparation.get("per") == "view" else "visits"
    if weight := preparation.get("weight") or preparation.get("sampling_weight"):
        return column_noun(str(weight)) if str(weight).lower().endswith("s") else "weighted rows"
    if preparation.get("keep_assets"):
        return "requests"
    is_of_pages = "section" in preparation.get("context", ()) or preparation.get("key") or preparation.get("fold")
    return "page views" if is_of_pages else "rows"


def column_noun(name: str) -> str:
    """Write a column's name as a noun: `Approved_Conversion` is `approved conversions`.

    A name that does not end in a word known here stays as it is, since it may be in another language.
    """
    if name.lower() in _WRITTEN_OUT:
        return _WRITTEN_OUT[name.lower()]
    words = [word.lower() if word.istitle() and word.isalpha() else word for word in name.replace("_", " ").split()]
    if not words or words[-1].removesuffix("s") not in (*_COUNTED, *_AMOUNTS):
        return name
    is_count = words[-1] in _COUNTED and not {"per", "/", *_AMOUNTS} & set(words)
    return " ".join(words) + "s" * is_count


def singular(noun: str) -> str:
    """Give a noun in the singular, if that is known."""
    is_known = noun.rpartition(" ")[2].removesuffix("s") in _COUNTED
    return noun.removesuffix("s") if is_known else _SINGULARS.get(noun, noun)


def step_name(step: str) -> str:
    """Write a goal or a step as its page or event, if the pattern is no more than that: `^/cart` is `/cart`."""
    plain = step.removeprefix("^").removesuffix("$")
    return re.sub(r"\\(.)", r"\1", plain) if _PLAIN_PATTERN.fullmatch(plain) else step


def _counted(number: float, noun: str) -> str:
    if noun.rpartition(" ")[2] in _AMOUNTS:
        return f"{amount(number)} in {noun}"
    return f"{amount(number)} {singular(noun) if number == 1 else noun}"
