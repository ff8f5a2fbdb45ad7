"""`funnel`, and its result as scripts and notebooks get it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..analysis.funnel import FunnelResult, find_funnel
from ..base.errors import ClickstreamError, require_choice
from ..base.files import PathLike
from ..base.progress import SILENT, Progress
from ..counts import Counts
from ..counts.dataframes import as_pandas, is_frame
from ..options import INPUT_GROUPS, FunnelSettings, Settings
from ..options.declaration import without
from ..options.signatures import takes_options
from ..pipeline import Recipe
from ..pipeline.funnel import cut_inputs, step_options
from ..present import funnel as words
from ..present.origin import Origin
from ..present.sections import Answer
from .inputs import Data
from .rules import Rules
from .shown import Shown

_OTHER_OUTCOMES = (
    "goal",
    "goal_after",
    "count_landings",
    "goal_value",
    "per",
    "target",
    "positive",
    "target_kind",
    "ratio",
    "clicks",
)


@dataclass(frozen=True, eq=False, repr=False)
class Funnel(Shown, FunnelResult):
    """This is what `funnel` finds: the visits at each of the `steps`, and who drops out on the way.

    `to_frame()` gives a row for each rule of each step.
    """

    origin: Origin = field(default_factory=Origin)
    """What was counted, and with which settings."""

    def answer(self) -> Answer:
        return words.funnel_answer(self, self.origin)

    def rules(self, step: str, side: str | None = None) -> Rules:
        """Give the rules of the visits that reach this step from the one before, to save, export or monitor.

        >>> funnel(events, steps=["cart", "payment", "purchase"]).rules("purchase").save("payment.json")
        """
        if not self.is_searched:
            raise ClickstreamError("No rules were looked for: leave out `no_rules`.")
        if self.sides or side is not None:
            require_choice("side", side, self.sides)
        by_step = {
            stage.name: (stage, model)
            for stage, model in zip(self.stages, self.models, strict=True)
            if stage.side == side and stage.before is not None
        }
        require_choice("later step", step, by_step)
        stage, model = by_step[step]
        if model is None:
            raise ClickstreamError(f"{words.stage_sentence(stage)} {words.why_no_rules(stage, model)}")
        return Rules.of(model)


@takes_options(FunnelSettings, *INPUT_GROUPS, Settings)
def funnel(data: Data = None, *, recipe: PathLike | None = None, progress: Progress = SILENT, **options: Any) -> Funnel:
    """Count the visits that reach each of the `steps`, and find who passes each unusually often or seldom.

    `data` are a log or a table of events. A step that begins with `/` or `^` is a pattern for the path. In a table
    with a column of events, any other step is an event's name.

    >>> found = funnel(events, steps=["add_to_cart", "payment_details", "purchase"])
    >>> found.steps, found.to_frame()
    """
    if isinstance(data, Counts):
        raise ClickstreamError("A funnel follows each visit's events, and counts no longer have them: give the events.")
    if other := next((name for name in _OTHER_OUTCOMES if options.get(name) is not None), None):
        raise ClickstreamError(f"A funnel's outcomes are its steps, so {other!r} is no option for it.")
    own, settings = FunnelSettings.from_options(options), Settings.from_options(options)
    frame = as_pandas(data) if is_frame(data) else None
    plan = Recipe.of(data, recipe, without(options, FunnelSettings, Settings) | step_options(own.steps))
    cut = cut_inputs(plan, frame, progress.part(0, 0.8))
    found = find_funnel(cut, own, settings, progress.part(0.8, 1))
    return Funnel.of(found, origin=words.funnel_origin(found, own, settings))
