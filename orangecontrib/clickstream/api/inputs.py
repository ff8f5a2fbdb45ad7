"""From whatever a caller has, counts, a data frame or files, to counts."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..base.errors import ClickstreamError
from ..base.files import PathLike
from ..base.progress import SILENT, Progress
from ..counts import Counts, Roles, count_frame
from ..counts.coding import label
from ..subgroups import RuleModel
from ..subgroups.applying import preparation_for_newer
from ..subgroups.settings import names

Data: TypeAlias = Counts | pd.DataFrame | PathLike | Sequence[PathLike] | None
"""None only beside a `recipe` that names the inputs."""
_ROLES = {field.name for field in fields(Roles)}
_LISTS = ("by", "ignore", "nominal")


def counts_of(data: Data, options: Mapping[str, Any], progress: Progress) -> tuple[Counts, Progress]:
    """With the progress that is left."""
    options = _given(options)
    if isinstance(data, Counts):
        return _narrowed(data, options), progress
    if isinstance(data, pd.DataFrame) and (roles := _plain_roles(data, options)):
        return _counted(data, roles), progress
    from ..pipeline import count

    return count(data, progress=progress.part(0, 0.8), **options), progress.part(0.8, 1)


def counts_for(rules: RuleModel, data: Data, *, progress: Progress = SILENT, **options: Any) -> Counts:
    """Newer data, prepared and counted as the rules' own were."""
    bounds: dict[str, list[float]] = {}
    for condition in rules.conditions:
        bounds.setdefault(condition.attribute, []).extend(b for b in (condition.low, condition.high) if b is not None)
    return counts_like(preparation_for_newer(rules), list(rules.attributes), data, options, progress, bounds)


def counts_like(
    preparation: Mapping[str, Any],
    attributes: list[str],
    data: Data,
    options: Mapping[str, Any],
    progress: Progress,
    bounds: Mapping[str, list[float]],
) -> Counts:
    """`bounds` are those of some rules, which no fine bin of a frame's numbers may straddle."""
    options = _given(options)
    if isinstance(data, Counts):
        return _narrowed(data, options)
    from ..pipeline import count_like
    from ..pipeline.recipe import overridden

    if isinstance(data, pd.DataFrame) and {*attributes} <= (columns := {*map(str, data.columns)}):
        absent = [role for role in ("time", "visitor") if not {*names(preparation.get(role))} <= columns]
        usable = {name: value for name, value in preparation.items() if name not in absent}
        usable["nominal"] = [name for name in usable.get("nominal", ()) if name in columns]
        if roles := _plain_roles(data, overridden(usable, options) | {"by": attributes}):
            counts = _counted(data, roles)
            binned = [each for each in counts.attributes if each.pre_binned and bounds.get(each.name)]
            edges = {each.name: np.union1d(each.numbers, bounds[each.name]) for each in binned}
            return _counted(data, roles, edges) if edges else counts
    return count_like(preparation, data, attributes, progress=progress, **options)


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    arrays = np.ndarray | pd.Index | pd.Series
    return {name: list(v) if isinstance(v, arrays) else v for name, v in options.items() if v is not None}


def _plain_roles(frame: pd.DataFrame, options: Mapping[str, Any]) -> Roles | None:
    """The roles, if they are all that is asked: such a frame needs no query engine."""
    columns = {str(name) for name in frame.columns}
    named = [options[name] for name in ("target", "time", "visitor") if name in options]
    composite = [name for name in named if isinstance(name, list | tuple) or {*"=,"} & {*str(name)}]
    if not options.keys() <= _ROLES or any(str(name) not in columns for name in composite):
        return None
    roles: dict[str, Any] = {name: label(value) for name, value in options.items() if name not in _LISTS}
    for name in set(_LISTS) & options.keys():
        value = options[name]
        roles[name] = (value,) if isinstance(value, str) and value in columns else names(value)
    return Roles(**roles)


def _counted(frame: pd.DataFrame, roles: Roles, edges: Mapping[str, np.ndarray] | None = None) -> Counts:
    """As in a file, the only column of times is the time unless it has another role."""
    times = [str(name) for name, column in frame.items() if column.dtype.kind == "M"]
    taken = (*roles.outcome_columns, roles.visitor, *(roles.by or ()), *roles.ignore, *roles.nominal)
    if roles.time is None and len(free := [name for name in times if name not in taken]) == 1:
        roles = replace(roles, time=free[0])
    counts = count_frame(frame, roles, edges=edges)
    remembered = vars(roles) | {"positive": counts.target.positive, "by": None, "ignore": ()}
    preparation = {
        name: list(v) if isinstance(v, tuple) else v for name, v in remembered.items() if v not in (None, ())
    }
    return replace(counts, preparation=preparation)


def _narrowed(counts: Counts, options: Mapping[str, Any]) -> Counts:
    if other := [name for name in options if name not in ("by", "ignore")]:
        raise ClickstreamError(f"Counts are already counted, so {other[0]!r} is no option for them.")
    roles = Roles(by=names(options["by"]) if "by" in options else None, ignore=names(options.get("ignore")))
    return counts.select(roles.attributes(counts.names)) if options else counts
