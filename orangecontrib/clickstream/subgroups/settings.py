"""The settings of discovery, shared by the widget, the command and Python."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from ..base.errors import ClickstreamError, require_choice
from .conditions import KINDS
from .measures import MEASURES, SYNONYMS

METHODS = ("significant", "thesis", "top", "scorecard")
DIRECTIONS = ("both", "high", "low")
PREDICTIONS = ("longest", "smallest", "voting", "best")
SEARCHES = ("exhaustive", "beam")
GREATEST_DEPTH = 32


@dataclass(frozen=True)
class Settings:
    """`None` leaves a setting to the method and the data. A model's own settings show what was chosen."""

    method: str = "significant"
    depth: int | None = None
    """The most conditions in a rule, besides those on required attributes."""
    min_coverage: float | None = None
    """The fewest trials in a rule; below 1, a share of all trials."""
    min_bias: float | None = None
    """The least difference between a rule's rate and the overall rate."""
    top: int | None = None
    """The most rules."""
    measure: str = "wracc"
    precision_cost: float = 1.0
    direction: str = "both"
    chi2_filter: bool = True
    """Drop rules that do not differ from their parents."""
    covering: bool = True
    bias_check: bool = True
    """While covering, drop rules whose uncovered rows lack the least bias."""
    prediction: str | None = None
    alpha: float = 0.05
    conditions: tuple[str, ...] | None = None
    bins: int | None = None
    """How many bins of like size a numeric attribute is cut into."""
    require: tuple[str, ...] = ()
    """Attributes that every rule must use."""
    search: str = "exhaustive"
    beam_width: int = 50
    permutations: int = 0
    """How many Westfall-Young permutations calibrate the correction; with none, the layered bound is used."""
    clustered: bool = True
    """Where time or visitor is known, a rule must hold across days and visitors."""
    seed: int = 0
    threads: int | None = None

    def __post_init__(self) -> None:
        measure = str(self.measure).lower().replace("-", "_").replace(" ", "_")
        self._set("measure", SYNONYMS.get(measure, measure))
        self._set("require", names(self.require))
        for name, choices in (
            ("method", METHODS), ("measure", MEASURES), ("direction", DIRECTIONS), ("search", SEARCHES)
        ):  # fmt: skip
            require_choice(name, getattr(self, name), choices)
        if self.prediction is not None:
            require_choice("prediction mode", self.prediction, PREDICTIONS)
        if self.conditions is not None:
            self._set("conditions", names(self.conditions))
            for kind in self.conditions or [""]:
                require_choice("kind of condition", kind, KINDS)
        self._check_number("depth", Integral, 1, GREATEST_DEPTH)
        self._check_number("bins", Integral, 2, 256)
        self._check_number("alpha", Real, 0, 1)
        if not self.alpha:
            raise ClickstreamError("alpha must be more than 0.")
        for name in ("chi2_filter", "covering", "bias_check", "clustered"):
            if getattr(self, name) not in (True, False):
                raise ClickstreamError(f"{name} must be True or False, not {getattr(self, name)!r}.")
            self._set(name, bool(getattr(self, name)))
        for name in ("top", "beam_width", "threads"):
            self._check_number(name, Integral, 1)
        for name in ("min_coverage", "min_bias", "precision_cost"):
            self._check_number(name, Real, 0)
        for name in ("permutations", "seed"):
            self._check_number(name, Integral, 0)
        if self.permutations and (self.permutations + 1) * self.alpha < 1:
            needed = math.ceil(1 / self.alpha) - 1
            raise ClickstreamError(f"At alpha {self.alpha}, no rule can pass with fewer than {needed} permutations.")
        if self.permutations and self.method != "significant":
            raise ClickstreamError("Permutations calibrate the method 'significant' only.")

    def for_data(self, trials: float, typical_bias: float) -> "Settings":
        """With everything but the depth decided, and the coverage in trials."""
        plain = ("equal", "interval", "missing")
        cautious = {"min_coverage": max(20.0, float(round(0.0003 * trials))), "prediction": "smallest"}
        defaults = {
            "significant": cautious | {"min_bias": typical_bias, "conditions": plain},
            "thesis": {"min_coverage": 2000.0, "min_bias": 0.003, "prediction": "longest", "conditions": ("equal",)},
            "top": {"min_coverage": 0.0, "min_bias": 0.0, "prediction": "best", "conditions": ("equal",), "top": 100},
            "scorecard": cautious | {"min_bias": 0.0, "conditions": (*plain, "set"), "top": 60},
        }[self.method]
        chosen = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        if self.min_coverage is not None and self.min_coverage < 1:
            chosen["min_coverage"] = self.min_coverage * trials
        return self.with_checked(**chosen)

    def with_checked(self, **changes: Any) -> "Settings":
        """For values that are known to be good: `replace` would check them all again."""
        changed = object.__new__(Settings)
        vars(changed).update(vars(self), **changes)
        return changed

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _check_number(self, name: str, kind: type, least: float, most: float = math.inf) -> None:
        value = getattr(self, name)
        if value is None and getattr(Settings, name) is None:
            return
        if not isinstance(value, kind) or not least <= value <= most or math.isinf(value):  # type: ignore
            span = f"from {least} to {most}" if most < math.inf else f"of at least {least}"
            raise ClickstreamError(f"{name} must be a {'whole ' * (kind is Integral)}number {span}, not {value!r}.")
        self._set(name, int(value) if kind is Integral else float(value))  # type: ignore


def names(value: object) -> tuple[str, ...]:
    """A list option, given as a sequence or as comma-separated text."""
    parts = [part.strip() for part in value.split(",")] if isinstance(value, str) else () if value is None else value
    return tuple(dict.fromkeys(str(part) for part in parts if part != ""))  # type: ignore[attr-defined]
