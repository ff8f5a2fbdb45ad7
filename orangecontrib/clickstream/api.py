"""The public functions. Each takes counts, a data frame or inputs to read, and the command's options."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from .base.errors import ClickstreamError
from .base.files import PathLike
from .base.progress import SILENT, Progress
from .counts import Counts, Roles, count_frame
from .subgroups import RuleModel, Settings, find_rules
from .subgroups.parsing import parse_context
from .subgroups.settings import names

if TYPE_CHECKING:
    from .analysis.banners import Banner
    from .analysis.evaluation import Evaluation, Learner
    from .analysis.monitoring import Monitoring
    from .analysis.placement import Placement

Data: TypeAlias = Counts | pd.DataFrame | PathLike | Sequence[PathLike] | None
"""None only beside a `recipe` that names the inputs."""
Options = TypeVar("Options")
_ROLES = {field.name for field in fields(Roles)}
_LISTS = ("by", "ignore", "nominal")


def discover(data: Data = None, *, progress: Progress = SILENT, **options: Any) -> RuleModel:
    """Find the subgroups with an unusual rate. The options are those of `count` and of `Settings`."""
    settings = _taken(Settings, options)
    counts, rest = _counts(data, options, progress)
    return find_rules(counts, settings, rest)


def inspect_attributes(
    data: Data = None, *, within: str | Mapping[str, Any] | None = None, progress: Progress = SILENT, **options: Any
) -> pd.DataFrame:
    """Each attribute's χ² test and kind, in the whole data or `within` a context such as `{"photo": 0}`.

    The frame's `attrs["notes"]` says what was left out, and where a context reverses an effect.
    """
    from .analysis.inspection import InspectionSettings, inspect_counts

    settings = _taken(InspectionSettings, options)
    if isinstance(options.get("context"), Mapping) or "=" in str(options.get("context")):
        within = options.pop("context")  # Otherwise it lists the context attributes that `count` is to add.
    counts, rest = _counts(data, options, progress)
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
    from .analysis.evaluation import evaluate_learners
    from .analysis.schemes import Scheme

    methods = names(options.pop("method", None)) or (Settings.method,)
    seed = options.get("seed")
    plan = _taken(Scheme, options, kind=scheme or ("folds" if test is None else "test"))
    if test is not None and plan.kind != "test":
        raise ClickstreamError(f"A test set does not go with the scheme {plan.kind!r}.")
    settings = _taken(Settings, options, method=methods[0], seed=seed or 0)
    learners = learners or {method: replace(settings, method=method) for method in methods}
    counts, rest = _counts(data, options, progress)
    held = None if test is None else _counts_like(counts.preparation, counts.names, test, {}, rest.part(0, 0))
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
    from .analysis.banners import banners_from_frame
    from .analysis.placement import place_banners
    from .events import read_table

    if not isinstance(banners, pd.DataFrame | list | tuple):
        banners = read_table(banners)  # type: ignore[arg-type]
    if isinstance(banners, pd.DataFrame):
        banners = banners_from_frame(banners)
    counts = counts_for(rules, traffic, progress=progress.part(0, 0.7), **options)
    return place_banners(rules, counts, banners, views, progress.part(0.7, 1))  # type: ignore[arg-type]


def monitor(rules: RuleModel, data: Data, *, progress: Progress = SILENT, **options: Any) -> Monitoring:
    """Check rules against newer data, by `period` (day, week or month)."""
    from .analysis.monitoring import MonitorSettings, monitor_rules

    settings = _taken(MonitorSettings, options)
    counts = counts_for(rules, data, progress=progress.part(0, 0.8), **options)
    return monitor_rules(rules, counts, settings, progress.part(0.8, 1))


def counts_for(rules: RuleModel, data: Data, *, progress: Progress = SILENT, **options: Any) -> Counts:
    """Newer data, prepared and counted as the rules' own were."""
    bounds: dict[str, set[float]] = {}
    for condition in (condition for rule in rules for condition in rule.conditions):
        bounds.setdefault(condition.attribute, set()).update({condition.low, condition.high} - {None})  # type: ignore
    return _counts_like(rules.preparation, list(rules.attributes), data, options, progress, bounds)


def _taken(kind: type[Options], options: dict[str, Any], /, **fixed: Any) -> Options:
    """Settings from the options that are theirs, which are removed."""
    own = {field.name: options.pop(field.name, None) for field in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: value for name, value in own.items() if value is not None} | fixed)


def _counts(data: Data, options: Mapping[str, Any], progress: Progress) -> tuple[Counts, Progress]:
    """With the progress that is left."""
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(data, Counts):
        return _narrowed(data, options), progress
    if isinstance(data, pd.DataFrame) and (roles := _plain_roles(data, options)):
        return _counted(data, roles), progress
    from .pipeline import count

    return count(data, progress=progress.part(0, 0.8), **options), progress.part(0.8, 1)


def _counts_like(
    preparation: Mapping[str, Any],
    attributes: list[str],
    data: Data,
    options: Mapping[str, Any],
    progress: Progress,
    bounds: Mapping[str, set[float]] | None = None,
) -> Counts:
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(data, Counts):
        return _narrowed(data, options)
    from .pipeline import count_like
    from .pipeline.recipe import overridden

    if isinstance(data, pd.DataFrame) and {*attributes} <= {*data.columns}:
        usable = {
            name: value for name, value in preparation.items() if name not in ("time", "visitor") or _has(data, value)
        }
        if roles := _plain_roles(data, overridden(usable, options) | {"by": attributes}):
            counts = _counted(data, roles)
            # A fine bin must not straddle a rule's bound.
            binned = [a for a in counts.attributes if a.pre_binned and (bounds or {}).get(a.name)]
            edges = {a.name: np.union1d(a.numbers, list((bounds or {})[a.name])) for a in binned}
            return count_frame(data, roles, edges=edges) if edges else counts
    return count_like(preparation, data, attributes, progress=progress, **options)


def _has(frame: pd.DataFrame, columns: object) -> bool:
    return all(name in frame.columns for name in ([columns] if isinstance(columns, str) else names(columns)))


def _plain_roles(frame: pd.DataFrame, options: Mapping[str, Any]) -> Roles | None:
    """The roles, if they are all that is asked: such a frame needs no query engine."""
    columns = {str(name) for name in frame.columns}
    named = [options.get(name) for name in ("target", "time", "visitor") if name in options]
    if not options.keys() <= _ROLES or any(
        isinstance(name, list | tuple) or ("=" in str(name) and str(name) not in columns) for name in named
    ):
        return None

    def listed(value: object) -> tuple[str, ...]:
        return (value,) if isinstance(value, str) and value in columns else names(value)

    text = {name: value if name == "positive" else str(value) for name, value in options.items() if name not in _LISTS}
    return Roles(**text, **{name: listed(options[name]) for name in _LISTS if name in options})  # type: ignore[arg-type]


def _counted(frame: pd.DataFrame, roles: Roles) -> Counts:
    counts = count_frame(frame, roles)
    remembered = {
        name: value for name, value in asdict(roles).items() if value and name not in ("by", "ignore", "positive")
    }
    remembered |= {"positive": counts.target.positive} if counts.target.positive is not None else {}
    return replace(counts, preparation={name: list(v) if isinstance(v, tuple) else v for name, v in remembered.items()})


def _narrowed(counts: Counts, options: Mapping[str, Any]) -> Counts:
    if other := [name for name in options if name not in ("by", "ignore")]:
        raise ClickstreamError(f"Counts are already counted, so {other[0]!r} is no option for them.")
    roles = Roles(by=names(options["by"]) if "by" in options else None, ignore=names(options.get("ignore")))
    return counts.select(roles.attributes(counts.names)) if options else counts
