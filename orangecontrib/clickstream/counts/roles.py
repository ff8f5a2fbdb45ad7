"""What each column of the input is for."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from ..base.errors import ClickstreamError, require_choice

TargetKind = Literal["binary", "nominal", "numeric"]


@dataclass(frozen=True)
class Roles:
    """Either `target` (with `weight`, if rows are merged) or `positives` with `trials` gives the outcome."""

    target: str | None = None
    positive: str | None = None
    target_kind: TargetKind | None = None
    """Decided by the target's values unless given."""
    weight: str | None = None
    positives: str | None = None
    trials: str | None = None
    time: str | None = None
    visitor: str | None = None
    by: tuple[str, ...] | None = None
    """The attributes. By default every column without another role, less ids and give-aways."""
    ignore: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if (self.positives is None) != (self.trials is None):
            raise ClickstreamError("Positives and trials go together: name both columns.")
        if self.positives is not None and (self.target is not None or self.weight is not None):
            raise ClickstreamError("Give either a target (with a weight), or positives and trials, not both.")
        if self.target_kind is not None:
            require_choice("kind of target", self.target_kind, ("binary", "nominal", "numeric"))

    @property
    def has_outcome(self) -> bool:
        return self.target is not None or self.positives is not None

    @property
    def outcome_columns(self) -> list[str]:
        return [name for name in (self.target, self.weight, self.positives, self.trials) if name is not None]

    def attributes(self, columns: Collection[str]) -> list[str]:
        """The attributes among these columns, after checking that every named column is there."""
        taken = self.outcome_columns + [name for name in (self.time, self.visitor) if name is not None]
        for name in (*taken, *(self.by or ()), *self.ignore, *self.nominal):
            require_choice("column", name, columns)
        for name in self.outcome_columns:
            if name in (self.by or ()):
                raise ClickstreamError(f"Column {name!r} gives the outcome, so it cannot also be an attribute.")
        chosen = self.by if self.by is not None else [name for name in columns if name not in taken]
        return [name for name in dict.fromkeys(chosen) if name not in self.ignore]
