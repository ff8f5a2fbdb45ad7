"""The options that say what a table's columns are for. What they leave open, `counts.plan` decides."""

from dataclasses import dataclass

from ..base.errors import ClickstreamError
from .declaration import OptionGroup, option
from .topics import ATTRIBUTES, OUTCOME

TARGET_KINDS = ("binary", "nominal", "numeric", "ratio")


@dataclass(frozen=True)
class Roles(OptionGroup):
    """The outcome and the attributes."""

    TOPIC = OUTCOME

    target: str | None = option(
        None,
        "Explain this column. Add the value that counts as yes if that is not plain, as in status=404.",
        "COL[=VALUE]",
    )
    positive: str | None = option(None, "This value of the target counts as yes.", "VALUE")
    target_kind: str | None = option(
        None, "The target is of this kind. Give it if the values do not tell.", choices=TARGET_KINDS
    )
    weight: str | None = option(None, "This column says how many visits or views each row stands for.", "COL")
    positives: str | None = option(
        None,
        "This column of a report counts the outcome, such as Clicks. Name the column that it is out of too.",
        "COL",
    )
    trials: str | None = option(
        None, "This column of a report counts the chances of the outcome, such as Impressions.", "COL"
    )
    ratio: str | None = option(None, "Explain the ratio of two columns' sums, such as Cost/Conversions.", "COL/COL")
    sampling_weight: str | None = option(
        None,
        "In a sample, this column says how many visits or views each row represents, though it is one observation.",
        "COL",
    )
    unit: str | None = option(
        None,
        "Rows come in groups by this column, such as the campaign, and a rule must hold across the groups.",
        "COL",
        topic=ATTRIBUTES,
    )
    words: tuple[str, ...] = option(
        (),
        "Rules may test the single words of these text columns, such as a query or a title.",
        "COLS",
        topic=ATTRIBUTES,
    )
    by: tuple[str, ...] | None = option(
        None,
        "Rules may use these attributes. The default is a table's other columns, or a log's context.",
        "COLS",
        topic=ATTRIBUTES,
    )
    ignore: tuple[str, ...] = option((), "Rules may not use these columns.", "COLS", topic=ATTRIBUTES)
    nominal: tuple[str, ...] = option(
        (), "The numbers in these columns are codes, and not amounts.", "COLS", topic=ATTRIBUTES
    )

    def check(self) -> None:
        if (self.positives is None) != (self.trials is None):
            raise ClickstreamError("Positives and trials go together: name both columns.")
        if self.ratio is not None and (self.target is not None or self.weight is not None):
            raise ClickstreamError("Give either a target (with a weight) or a ratio, not both.")
        if self.sampling_weight is not None and (self.target is None or self.weight is not None):
            raise ClickstreamError("A sampling weight goes with a target, and takes the place of a weight.")
        if self.positives is not None and (self.target is not None or self.weight is not None):
            raise ClickstreamError("Give either a target (with a weight), or positives and trials, not both.")

    @property
    def has_outcome(self) -> bool:
        return self.target is not None or self.positives is not None or self.ratio is not None

    @property
    def outcome_columns(self) -> list[str]:
        named = self.target, self.weight, self.sampling_weight, self.positives, self.trials
        return [name for name in named if name is not None]

    @property
    def named_columns(self) -> tuple[str, ...]:
        """List what may be the names of columns. A target may hold its value, and a ratio holds two."""
        parts = [*(self.target or "").split("=")[:1], *(self.ratio or "").split("/"), self.unit or ""]
        return tuple(filter(None, [*self.outcome_columns, *map(str.strip, parts), *(self.by or ()), *self.words]))

    @property
    def trials_column(self) -> str | None:
        """Name the column that says how many trials a row stands for, if there is one."""
        return self.trials or self.weight or self.sampling_weight
