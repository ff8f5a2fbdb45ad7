"""Scoring raw input, whose attributes must first be derived as they were for the rules."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from .model import RuleModel
from .settings import names


def preparation_for_newer(model: RuleModel) -> dict[str, Any]:
    """What was text when the rules were learned is text now, however much like numbers the newer values look."""
    text = [name for name, kind in model.attributes.items() if kind == "nominal"]
    return {**model.preparation, "nominal": list(names([*names(model.preparation.get("nominal")), *text]))}


def scored_rows(model: RuleModel, inputs: Any, **options: Any) -> tuple[tuple[str, ...], Iterator[pd.DataFrame]]:
    """Notes for the user, and every input row in order, some at a time, with its prediction added."""
    from ..pipeline import stream_rows

    notes, batches = stream_rows(preparation_for_newer(model), inputs, model.used_attributes, **options)

    def scored(rows: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
        predicted = model.predict(attributes)
        # An input column such as `rate` is kept, under another name.
        rows = rows.rename(columns={name: f"{name} (input)" for name in predicted.columns})
        return rows.assign(**{name: predicted[name].array for name in predicted.columns})

    return notes, (scored(*batch) for batch in batches)
