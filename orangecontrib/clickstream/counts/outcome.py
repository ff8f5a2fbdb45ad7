"""Reading what each row counts for: its trials, and its positives or target value."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..base.errors import ClickstreamError, listing
from ..base.text import exact
from .coding import code_nominal, code_numeric, is_numeric, label, without_unused
from .roles import Roles
from .table import MISSING, Codes, Floats, Target

YES = frozenset({"1", "1.0", "true", "yes", "t", "y"})
NO = frozenset({"0", "0.0", "false", "no", "f", "n"})
MOST_TARGET_VALUES = 50


@dataclass(frozen=True, eq=False)
class Outcome:
    target: Target
    trials: Floats
    positives: Floats
    known: NDArray[np.bool_] | None = None
    """Which rows have a target, if there is a target column."""
    squares: Floats | None = None
    codes: Codes | None = None
    """What keeps the cells of a nominal or numeric target apart."""
    notes: tuple[str, ...] = ()


def positive_value(name: str, values: Collection[str], asked: str | None = None) -> list[str]:
    """Which of a target's values count as positive: every spelling of the one asked for, or else of yes."""
    plain = {value: value.strip().casefold() for value in values}
    yes_or_no = set(plain.values()) <= YES | NO
    if asked is None and not yes_or_no:
        raise ClickstreamError(
            f"Say which value of {name!r} is the positive one, as in {name}={next(iter(values))}; "
            f"it has {listing(values)}."
        )
    wanted = "yes" if asked is None else asked.strip().casefold()
    if yes_or_no and wanted in YES | NO:
        return [value for value in values if (plain[value] in YES) == (wanted in YES)]
    return [asked] if asked in plain else [value for value in values if plain[value] == wanted]


def read_outcome(frame: pd.DataFrame, roles: Roles) -> Outcome:
    if roles.positives is not None and roles.trials is not None:
        return _from_counts(frame, roles.positives, roles.trials)
    trials = np.ones(len(frame)) if roles.weight is None else _weights(frame, roles.weight)
    if roles.target is None:
        return Outcome(Target(""), trials, np.zeros(len(frame)))
    column = frame[roles.target]
    kind = roles.target_kind
    if kind is None and roles.positive is None and is_numeric(column) and roles.target not in roles.nominal:
        kind = "numeric" if column.nunique() > 2 else None
    if kind == "numeric":
        return _from_numbers(frame, roles.target, trials)
    attribute, codes = code_nominal(roles.target, column)
    in_use, occurs = without_unused(codes, len(attribute.values))
    labels = [str(value) for value in attribute.values]
    values = [value for value, present in zip(labels, occurs, strict=True) if present]
    if kind is None and roles.positive is None and len({value.strip().casefold() for value in values} - YES - NO):
        kind = "nominal" if len(values) > 2 else None
    if kind == "nominal":
        if len(values) > MOST_TARGET_VALUES:
            raise ClickstreamError(
                f"Target {roles.target!r} has {len(values):,} values, and the most is {MOST_TARGET_VALUES}; "
                f"say which one is the positive. It has {listing(values)}."
            )
        codes = in_use.astype(np.intp)
        target = Target(roles.target, "nominal", values=tuple(values))
        return Outcome(target, trials, np.zeros(len(frame)), codes != MISSING, codes=codes)
    asked = None if roles.positive is None else label(roles.positive)
    positive = positive_value(roles.target, values, asked)
    hit = np.array([*(value in positive for value in labels), False])
    notes = () if positive else (f"No row has {roles.target} = {asked or 'yes'}; it has {listing(values)}.",)
    target = Target(roles.target, "binary", positive[0] if positive else asked)
    return Outcome(target, trials, trials * hit[codes], codes != MISSING, notes=notes)


def _from_counts(frame: pd.DataFrame, positives_name: str, trials_name: str) -> Outcome:
    trials, positives = _weights(frame, trials_name), _weights(frame, positives_name)
    if (excess := positives > trials).any():
        row = int(excess.argmax())
        raise ClickstreamError(
            f"Row {row + 1} has more positives than trials: "
            f"{positives_name} is {exact(positives[row])} and {trials_name} is {exact(trials[row])}."
        )
    return Outcome(Target(positives_name), trials, positives)


def _from_numbers(frame: pd.DataFrame, name: str, trials: Floats) -> Outcome:
    numbers = _numbers(frame, name)
    if (infinite := np.isinf(numbers)).any():
        raise ClickstreamError(f"Row {infinite.argmax() + 1}: target {name!r} is infinite.")
    _, codes = code_numeric(name, pd.Series(numbers), trials)
    numbers = np.nan_to_num(numbers)
    return Outcome(Target(name, "numeric"), trials, trials * numbers, codes != MISSING, trials * numbers**2, codes)


def _numbers(frame: pd.DataFrame, name: str) -> Floats:
    column = frame[name]
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return np.ascontiguousarray(column.to_numpy(), float)
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if not is_numeric(column) and (unreadable := np.isnan(numbers) & column.notna().to_numpy()).any():
        row = int(unreadable.argmax())
        raise ClickstreamError(f"Row {row + 1}: {name!r} is {str(column.iloc[row])!r}, which is not a number.")
    return np.ascontiguousarray(numbers)


def _weights(frame: pd.DataFrame, name: str) -> Floats:
    weights = _numbers(frame, name)
    if not 0 <= weights.min(initial=0) <= weights.max(initial=0) < np.inf:
        row = int((np.isfinite(weights) & (weights >= 0)).argmin())
        found = "missing" if np.isnan(weights[row]) else exact(weights[row])
        raise ClickstreamError(f"Row {row + 1}: {name!r} is {found}, but a count must be finite and not negative.")
    return weights
