"""The public functions. Each takes counts, a data frame or inputs to read, and the command's options."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from ..base.errors import ClickstreamError
from ..base.files import PathLike
from ..base.progress import SILENT, Progress
from ..subgroups import RuleModel, Settings, find_rules
from ..subgroups.parsing import parse_context
from ..subgroups.settings import names
from .inputs import Data, counts_for, counts_like, counts_of

if TYPE_CHECKING:
    from ..analysis.banners import Banner
    from ..analysis.evaluation import Evaluation, Learner
    from ..analysis.monitoring import Monitoring
    from ..analysis.placement import Placement

Options = TypeVar("Options")


def discover(data: Data = None, *, progress: Progress = SILENT, **options: Any) -> RuleModel:
    """Find the subgroups with an unusual rate. The options are those of `count` and of `Settings`."""
    settings = _taken(Settings, options)
    counts, rest = counts_of(data, options, progress)
    return find_rules(counts, settings, rest)


def inspect_attributes(
    data: Data = None, *, within: str | Mapping[str, Any] | None = None, progress: Progress = SILENT, **options: Any
) -> pd.DataFrame:
    """Each attribute's χ² test and kind, in the whole data or `within` a context such as `{"photo": 0}`.

    The frame's `attrs["notes"]` says what was left out, and where a context reverses an effect.
    """
    from ..analysis.inspection import InspectionSettings, inspect_counts

    settings = _taken(InspectionSettings, options)
    if isinstance(options.get("context"), Mapping) or "=" in str(options.get("context")):
        within = options.pop("context")  # Otherwise it lists the context attributes that `count` is to add.
    counts, rest = counts_of(data, options, progress)
    inspection = inspect_counts(counts, settings, parse_context(counts, within), rest)
    frame = inspection.to_frame()
    frame.attrs["notes"] = [*counts.notes, *(reversal.text for reversal in inspection.reversals[:5])]
    return frame


def evaluate(
    data: Data = None,
    *,
    scheme: str | None = None,
    test: Data = None,
    learners: Mapping[str, Learner] | None = None,
    progress: Progress = SILENT,
    **options: Any,
) -> Evaluation:
    """Measure rules on data that they were not learned from: by default in 3 × 10 folds, or on a `test` set.

    `method` may list several; or give `learners` by name, each a `Settings` or a function from counts to a predictor.
    """
    from ..analysis.evaluation import evaluate_learners
    from ..analysis.schemes import Scheme

    methods = names(options.pop("method", None)) or (Settings.method,)
    seed = options.get("seed")
    plan = _taken(Scheme, options, kind=scheme or ("folds" if test is None else "test"))
    if test is not None and plan.kind != "test":
        raise ClickstreamError(f"A test set does not go with the scheme {plan.kind!r}.")
    settings = _taken(Settings, options, method=methods[0], seed=seed or 0)
    learners = learners or {method: replace(settings, method=method) for method in methods}
    counts, rest = counts_of(data, options, progress)
    held = None if test is None else counts_like(counts.preparation, counts.names, test, {}, rest.part(0, 0), {})
    return evaluate_learners(counts, learners, plan, held, rest)


def place(
    rules: RuleModel,
    traffic: Data,
    banners: Sequence[Banner] | pd.DataFrame | PathLike,
    *,
    views: float | None = None,
    progress: Progress = SILENT,
    **options: Any,
) -> Placement:
    """Allocate segments to banners for the most revenue, and measure the gain over placing them blindly."""
    from ..analysis.banners import Banner, banners_from_frame
    from ..analysis.placement import place_banners
    from ..events import read_table

    if not isinstance(banners, pd.DataFrame | list | tuple):
        banners = read_table(banners)  # type: ignore[arg-type]
    if isinstance(banners, pd.DataFrame):
        banners = banners_from_frame(banners)
    banners = [Banner(*each) if isinstance(each, tuple | list) else each for each in banners]  # type: ignore
    counts = counts_for(rules, traffic, progress=progress.part(0, 0.7), **options)
    return place_banners(rules, counts, banners, views, progress.part(0.7, 1))


def monitor(rules: RuleModel, data: Data, *, progress: Progress = SILENT, **options: Any) -> Monitoring:
    """Check rules against newer data, by `period` (day, week or month)."""
    from ..analysis.monitoring import MonitorSettings, monitor_rules

    settings = _taken(MonitorSettings, options)
    counts = counts_for(rules, data, progress=progress.part(0, 0.8), **options)
    return monitor_rules(rules, counts, settings, progress.part(0.8, 1))


def _taken(kind: type[Options], options: dict[str, Any], /, **fixed: Any) -> Options:
    """Settings from the options that are theirs, which are removed."""
    own = {field.name: options.pop(field.name) for field in fields(kind) if field.name in options}  # type: ignore[arg-type]
    return kind(**{name: value for name, value in own.items() if value is not None} | fixed)
