"""Comparing periods, and what `compare` and `monitor` give: results that print well and write their own reports."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..analysis.change.comparison import Comparison, compare_counts, compare_periods
from ..analysis.change.periods import is_period
from ..analysis.monitoring import Monitoring
from ..base.errors import ClickstreamError
from ..base.files import PathLike
from ..base.progress import SILENT, Progress
from ..options import INPUT_GROUPS, CompareSettings
from ..options.declaration import without
from ..options.signatures import takes_options
from ..pipeline.replay import Replay
from ..present.change import change_answer
from ..present.monitoring import monitor_answer
from ..present.origin import Origin
from ..present.sections import Answer
from .inputs import Data, counts_like, counts_of, is_counted, reading_share
from .shown import Shown


@dataclass(frozen=True, eq=False, repr=False)
class Change(Shown, Comparison):
    """This is what `compare` finds: the rates `before` and `after`, and the `causes` of the change between them.

    `to_frame()` gives a row for each cause and for the rest, with contributions that add up to the change.
    """

    settings: CompareSettings | None = None
    """The settings that it was made with."""
    sources: tuple[str, ...] = ()
    """The names of the files, if two inputs were compared."""

    def answer(self) -> Answer:
        return change_answer(self, self.settings, self.sources)


@dataclass(frozen=True, eq=False, repr=False)
class Monitored(Shown, Monitoring):
    """This is what `monitor` finds: whether there is `drift`, and the `alarms` that say where.

    `to_frame()` gives a row for each alarm, `summary()` one for each rule, and `periods` one for each period.
    """

    origin: Origin = field(default_factory=Origin)
    """What was counted, and with which settings."""

    def answer(self) -> Answer:
        return monitor_answer(self, self.origin)


@takes_options(*INPUT_GROUPS, CompareSettings)
def compare(
    data: Data = None,
    *,
    before: Any = None,
    after: Any = None,
    recipe: PathLike | None = None,
    progress: Progress = SILENT,
    **options: Any,
) -> Change:
    """Say why a rate, mean or ratio changed: between two periods of `data`, or between the inputs `before` and `after`.

    A period is written `2024-03-04..2024-03-10`. By default the last full week is compared with the week before.

    >>> print(compare(frame, after="2024-03-11..2024-03-17", positives="orders", trials="visits"))
    >>> compare(before="february.csv", after="march.csv", target="bought").to_frame()
    """
    reading = without(options, CompareSettings)
    if data is not None or all(each is None or is_period(each) for each in (before, after)):
        if not all(each is None or isinstance(each, str) or is_period(each) for each in (before, after)):
            raise ClickstreamError("Give either one input and two periods, or two inputs as before and after.")
        settings, read = CompareSettings.from_options(options | {"before": before, "after": after}), reading_share(data)
        counts = counts_of(data, recipe, reading, progress.part(0, read))
        return Change.of(compare_periods(counts, settings, progress.part(read, 1)), settings=settings)
    if before is None or after is None:
        raise ClickstreamError("To compare two inputs, give both before and after.")
    settings, read = CompareSettings.from_options(options), reading_share(after)
    first, second = progress.part(0, read / 2), progress.part(read / 2, read)
    earlier = counts_of(before, recipe, reading, first)
    if is_counted(after):
        later = counts_of(after, None, reading if is_counted(before) else {}, second)
    else:  # The later input is counted as the earlier one was, whatever it would seem to be by itself.
        later = counts_like(Replay(earlier.preparation, earlier.names, reading, recipe), after, second)
    comparison = compare_counts(earlier, later, settings, progress.part(read, 1))
    return Change.of(comparison, settings=settings, sources=(*earlier.sources, *later.sources))
