"""A model's rules on the terminal."""

from ..present.rules import (
    metric_columns,
    near_miss_sentence,
    overall_sentence,
    rate_sentence,
    rule_listing,
    search_sentence,
    unit_sentence,
)
from ..present.tables import RULE, Listing
from ..rules import RuleModel
from .output import note, print_json, print_lines, print_listing


def print_model(model: RuleModel, as_json: bool, near_misses: bool = False) -> None:
    """Print the rules, and note how they were found. Near misses follow if they are asked for, or no rule holds."""
    note(*model.notes)
    if not as_json:
        _print_text(model, near_misses)
    elif near_misses:
        print_json({"rules": model.to_frame(), "near_misses": model.near_miss_frame(), "units": model.units})
    else:
        print_json(model.to_frame())
        note(*(() if model.rules else _near_miss_lines(model)))


def _print_text(model: RuleModel, near_misses: bool) -> None:
    frame = model.to_frame()
    metrics = metric_columns(model, frame)
    hidden = [*(str(column.key) for column in metrics)]
    print_listing(rule_listing(model, frame).without(*hidden))
    lines = [f"{overall_sentence(model)} {unit_sentence(model)}".rstrip()]
    if model.is_joint and model.rules:
        lines.append(rate_sentence(model, model.rules[0], model.baseline(model.rules[0].value)))
    print_lines(*lines)
    if metrics:
        print_listing(Listing(frame, [RULE, *metrics]), "The report's metrics, over each rule's rows:")
    if near_misses or not model.rules:
        print_lines(*(_near_miss_lines(model) or ["No other rule came near."] * near_misses))
    note(search_sentence(model))


def _near_miss_lines(model: RuleModel) -> list[str]:
    lines = [f"- {near_miss_sentence(model, miss)}" for miss in model.near_misses]
    return ["", "Near misses:", *lines] if lines else []
