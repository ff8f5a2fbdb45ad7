"""A target with several values, each of which gets rules of its own on its rate."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ...base.errors import ClickstreamError, listing
from ...options import Roles
from ..amounts import Columns
from ..arrays import MISSING, Floats
from ..coding import label, recoded
from ..nouns import Nouns, trial_noun
from ..positives import are_yes_or_no
from ..profile import ColumnProfile
from .base import Outcome
from .rate import RateTarget, labels_of

MOST_TARGET_VALUES = 50


@dataclass(frozen=True)
class NominalTarget(RateTarget):
    """This target's cells each hold one of its `values`. `Counts.per_value` makes a rate target of each."""

    kind = "nominal"

    @classmethod
    def suits(cls, roles: Roles, column: ColumnProfile | None) -> bool:
        if column is None or roles.positive is not None:
            return False
        values = labels_of(column)
        return len(values) > 2 and not are_yes_or_no(values)

    @classmethod
    def of(cls, roles: Roles, column: ColumnProfile | None) -> tuple[Self, list[str]]:
        assert column is not None
        values = labels_of(column)
        if len(values) > MOST_TARGET_VALUES:
            raise ClickstreamError(
                f"Target {column.name!r} has {len(values):,} values, and the most is {MOST_TARGET_VALUES}; "
                f"say which one is the positive. It has {listing(values)}."
            )
        return cls(column.name, values=tuple(values)), []

    def find_nouns(self, preparation: Mapping[str, Any]) -> Nouns:
        trials = trial_noun(preparation)
        return Nouns(trials, f"{trials} with that {self.name}", trials, f"the share of each value of {self.name}")

    def read(self, columns: Columns, roles: Roles, column: ColumnProfile | None, trials: Floats) -> Outcome:
        assert column is not None
        position = {value: code for code, value in enumerate(self.values)}
        codes = recoded(column.codes, np.array([position.get(label(value), MISSING) for value in column.values]))
        return Outcome(np.zeros(len(trials)), codes=codes, known=codes != MISSING)

    def figures(self, trials: Floats, outcome: Outcome) -> Mapping[str, Any]:
        return {self.name: pd.Categorical.from_codes(outcome.codes, list(self.values)), "trials": trials}

    def why_constant(self, rate: float) -> str:
        return f"Target {self.name!r} is constant"
