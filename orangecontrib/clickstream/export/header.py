"""The comment at the top of generated code."""

import json

from ..base.text import amount, plural, significant
from ..context.derivations import derivations
from ..rules import RuleModel
from ..rules.chooser import Chooser


def quoted(text: object) -> str:
    """Write users' text as a JSON literal in ASCII, so that it can end no comment, string or script element."""
    return json.dumps(text, allow_nan=False).replace("<", "\\u003c").replace("\x7f", "\\u007f")


def header(model: RuleModel, marker: str, usage: str) -> str:
    """Say what the code does and which attributes it expects, in comment lines that start with `marker`."""
    outcome = quoted(model.target.name)
    outcome += "" if model.target.positive is None else f" = {quoted(model.target.positive)}"
    overall = "" if model.target.values else f" Overall rate: {significant(model.baselines[0].rate, 4)}."
    lines = [
        usage,
        f"{plural(len(model), 'rule')} on {outcome}, learned by the method '{model.settings.method}' from "
        f"{_training_data(model)}.{overall}",
    ]
    return _comment(model, marker, lines)


def chooser_header(chooser: Chooser, marker: str, usage: list[str]) -> str:
    """Say the same of a policy or a plan."""
    return _comment(chooser, marker, [*usage, "The first line that a row meets decides."])


def _training_data(model: RuleModel) -> str:
    """Name what a model was learned from, without the user's text: `12,000 trials from 2024-03-04 to 2024-03-10`."""
    whole, period = model.baselines[0], " from {} to {}".format(*model.period) if model.period else ""
    if not model.target.has_own_scale:
        return f"sums of {amount(whole.positives)} over {amount(whole.trials)}{period}"
    return f"{amount(whole.trials)} trials{period}"


def _comment(model: RuleModel | Chooser, marker: str, purpose: list[str]) -> str:
    needs = "Every row needs these attributes (a null meets no condition but 'is missing'):"
    lines = ["Written by Orange3-Clickstream.", *purpose, "", needs]
    for name, derivation in derivations(model.preparation, model.used_attributes).items():
        kind = "number" if model.attributes[name] == "numeric" else "text"
        lines.append(f"  {quoted(name)} ({kind}): {quoted(derivation)[1:-1]}.".replace("..", "."))
    if not model.used_attributes:
        lines.append("  none")
    return "".join(f"{marker} {line}".rstrip() + "\n" for line in lines)
