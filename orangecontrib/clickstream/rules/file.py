"""The rule file: a model as versioned JSON. Loading one only ever reads data."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any

from ..base.errors import ClickstreamError
from ..base.files import PathLike
from ..counts.targets import TARGETS, NominalTarget
from ..options import INPUT_GROUPS
from ..options.discovery import KINDS, Settings
from ..options.reading import NO_COLUMN
from .conditions import Condition, Conjunction
from .history import CommonValue, Day, History, RatioEvents
from .model import NearMiss, RuleModel, Step
from .rule import Baseline, Rule
from .segments import Segment

FORMAT = "clickstream-rules"
VERSION = 3
"""Version 1 lacks units, metrics, words, ratios, goals by visit, seen values, history, expected rates and intervals,
the rest, the segments, and the names of the sources. Version 2 lacks the history of a ratio.
"""
FIGURES = ("trials", "positives", "squares", "quality", "log10_p_raw", "log10_p")


def read_rule_file(path: PathLike) -> RuleModel:
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise ClickstreamError(f"Cannot read {path}: {error.strerror}.") from error
    return from_json(content, str(path))


def to_json(model: RuleModel) -> str:
    """Write a model as JSON, with a line for each rule so that two files can be compared."""
    head = {
        "format": FORMAT,
        "version": VERSION,
        "target": model.target.record(),
        "baselines": [asdict(baseline) for baseline in model.baselines],
        "settings": asdict(model.settings),
        "attributes": dict(model.attributes),
        "preparation": dict(model.preparation),
        "spellings": dict(model.spellings),
        "seen": dict(model.seen),
        "period": model.period,
        "steps": model.steps,
        "candidates": model.candidates,
        "exhaustive": model.exhaustive,
        "notes": model.notes,
        "why_none": model.why_none,
        "sources": model.sources,
        "changed": dict(model.changed),
        "began_at_goal": model.began_at_goal,
        "rest": [_rule_record(rule) for rule in model.rest],
        "segments": [_segment_record(each) for each in model.segments],
        "constant": model.constant,
        "units": model.units,
        "metrics": model.metrics,
        "history": model.history and model.history._asdict(),
        "withheld": [_near_miss_record(each) for each in model.near_misses if each.is_withheld],
        "near_misses": [_near_miss_record(each) for each in model.near_misses if not each.is_withheld],
    }
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    lines = [f" {encode(key)}: {encode(value)},\n" for key, value in head.items()]
    rules = ",\n".join(f"  {encode(_rule_record(rule))}" for rule in model.rules)
    return "{\n" + "".join(lines) + f' "rules": [\n{rules}\n ]\n}}\n'


def from_json(content: str | bytes, name: str = "The rule file") -> RuleModel:
    """Read a model from the text of its file. `name` is what errors call the file."""
    try:
        document = json.loads(content, parse_constant=_number)
    except (ValueError, RecursionError) as error:
        raise ClickstreamError(f"{name} is not a rule file, or is damaged: it is not JSON ({error}).") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ClickstreamError(f"{name} is not a rule file.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ClickstreamError(
            f"{name} has format version {version}, and this release reads up to {VERSION}; upgrade Orange3-Clickstream."
        )
    try:
        _check(version in range(1, VERSION + 1), "its version is unknown")
        return _Reader(document).model()
    except KeyError as error:
        raise ClickstreamError(f"{name} is damaged: {error} is missing.") from error
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise ClickstreamError(f"{name} is damaged: {str(error).rstrip('.')}.") from error


def _rule_record(rule: Rule) -> dict[str, Any]:
    record = {"conditions": _conjunction_record(rule.conditions), "direction": rule.direction}
    optional = {
        "value": rule.value,
        "effect": rule.effect,
        "wordings": [_conjunction_record(each) for each in rule.wordings] or None,
        "user_made": rule.user_made or None,
        "expected": rule.expected,
        "interval": rule.interval and _finite_or_null(rule.interval),
        "metrics": _finite_or_null(rule.metrics) or None,
    }
    return record | {name: getattr(rule, name) for name in FIGURES} | _given(optional)


def _segment_record(segment: Segment) -> dict[str, Any]:
    return _rule_record(segment.counted) | {"without": [_conjunction_record(each) for each in segment.without]}


def _near_miss_record(miss: NearMiss) -> dict[str, Any]:
    return _rule_record(miss.rule) | {"reason": miss.reason} | _given({"more_data": miss.more_data})


def _finite_or_null(numbers: Sequence[float]) -> list[float | None]:
    return [number if math.isfinite(number) else None for number in numbers]


def _conjunction_record(conditions: Conjunction) -> list[dict[str, Any]]:
    return [
        {"attribute": c.attribute, "kind": c.kind} | _given({"values": c.values or None, "low": c.low, "high": c.high})
        for c in conditions
    ]


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


class _Reader:
    """A reader checks the type of everything, for the exports write these values into programs."""

    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        self.attributes = {_text(name): kind for name, kind in document["attributes"].items()}
        _check(
            {*self.attributes.values()} <= {"nominal", "ordered", "numeric", "words"}, "an attribute's kind is unknown"
        )
        self.metrics = tuple(map(_text, _list(document.get("metrics", []))))
        target = document["target"]
        values = tuple(map(_text, _list(target["values"])))
        _check(target["kind"] in TARGETS, "the target's kind is unknown")
        self.target = TARGETS[target["kind"]](_text(target["name"]), _optional(_text, target["positive"]), values)
        _check(bool(values) == isinstance(self.target, NominalTarget), "the target's values do not fit its kind")

    def model(self) -> RuleModel:
        document = self.document
        baselines = tuple(map(self._baseline, _list(document["baselines"])))
        values = tuple(baseline.value for baseline in baselines)
        _check(
            values == self.target.values if self.target.values else len(values) == 1, "baselines do not fit the target"
        )
        return RuleModel(
            rules=tuple(map(self._rule, _list(document["rules"]))),
            target=self.target,
            baselines=baselines,
            settings=Settings.from_options(document["settings"]),
            attributes=self.attributes,
            steps=tuple(Step(_text(name), int(rules)) for name, rules in document["steps"]),
            candidates=tuple(map(_number, document["candidates"])),
            exhaustive=bool(document["exhaustive"]),
            notes=tuple(map(_text, _list(document["notes"]))),
            near_misses=(
                *(self._near_miss(each, is_withheld=True) for each in document["withheld"]),
                *(self._near_miss(each, is_withheld=False) for each in document.get("near_misses", ())),
            ),
            units=tuple(map(_text, _list(document.get("units", [])))),
            metrics=self.metrics,
            preparation=self._preparation(),
            spellings={name: _text(spelling) for name, spelling in document["spellings"].items()},
            seen={name: tuple(map(int, _list(each))) for name, each in document.get("seen", {}).items()},
            period=_optional(_period, document["period"]),
            rest=tuple(self._rule(each, is_rest=True) for each in document.get("rest", ())),
            segments=tuple(map(self._segment, _list(document.get("segments", [])))),
            constant=tuple(map(_text, _list(document.get("constant", [])))),
            why_none=_text(document.get("why_none", "")),
            sources=tuple(map(_text, _list(document.get("sources", [])))),
            changed=Settings.from_options(document.get("changed", document["settings"])).to_options(),
            began_at_goal=int(_number(document.get("began_at_goal", 0))),
            history=_optional(self._history, document.get("history")),
        )

    def _preparation(self) -> dict[str, Any]:
        """Give the preparation. In version 1, a goal was a pattern on the path, and its trials were page views."""
        preparation: dict[str, Any] = _checked_options(self.document["preparation"])
        if self.document["version"] == 1 and preparation.get("goal"):
            return preparation | {"per": "view", "event": NO_COLUMN, "visit": NO_COLUMN}
        return preparation

    def _history(self, record: dict[str, Any]) -> History:
        days = tuple(Day(_period([day, day])[0], *map(_number, sums)) for day, *sums in _list(record["days"]))
        values = {
            name: tuple(CommonValue(_text(label), *map(_number, sums)) for label, *sums in _list(own))
            for name, own in record["values"].items()
        }
        missing = {name: _number(share) for name, share in record["missing"].items()}
        common = [value for own in values.values() for value in own]
        for each in (*days, *common):
            self._check_counts(each[1], each[2])
        _check(all(value.swing >= 0 for value in common), "a swing is negative")
        _check(all(0 <= share <= 1 for share in missing.values()), "a share is impossible")
        return History(days, missing, values, _optional(_ratio_events, record.get("ratio")))

    def _baseline(self, record: dict[str, Any]) -> Baseline:
        baseline = Baseline(
            trials=_number(record["trials"]),
            positives=_number(record["positives"]),
            squares=_number(record["squares"]),
            value=_optional(_text, record["value"]),
            min_bias=_number(record["min_bias"]),
            intercept=_optional(_number, record["intercept"]),
        )
        self._check_counts(baseline.trials, baseline.positives)
        _check(baseline.trials > 0, "there are no trials")
        return baseline

    def _segment(self, record: dict[str, Any]) -> Segment:
        counted = self._rule(record, is_rest=not record["conditions"])
        return Segment(counted, tuple(map(self._conjunction, _list(record["without"]))))

    def _near_miss(self, record: dict[str, Any], is_withheld: bool) -> NearMiss:
        more_data = _optional(_number, record.get("more_data"))
        return NearMiss(self._rule(record), _text(record["reason"]), more_data, is_withheld)

    def _rule(self, record: dict[str, Any], is_rest: bool = False) -> Rule:
        rule = Rule(
            () if is_rest else self._conjunction(record["conditions"]),
            record["direction"],
            **{name: _number(record[name]) for name in FIGURES},
            value=_optional(_text, record.get("value")),
            effect=_optional(_number, record.get("effect")),
            wordings=tuple(map(self._conjunction, record.get("wordings", ()))),
            user_made=bool(record.get("user_made")),
            expected=_optional(_number, record.get("expected")),
            interval=_optional(_numbers, record.get("interval")),
            metrics=_numbers(record.get("metrics", [])),
        )
        _check(rule.interval is None or len(rule.interval) == 2, "an interval does not have two ends")
        _check(len(rule.metrics) in (0, len(self.metrics)), "a rule's metrics do not fit the model's")
        _check(rule.direction in ("high", "low"), "a rule's direction is unknown")
        _check(not self.target.values or rule.value in self.target.values, "a rule is about an unknown value")
        self._check_counts(rule.trials, rule.positives)
        return rule

    def _check_counts(self, trials: float, positives: float) -> None:
        possible = not self.target.is_share or -1e-9 * trials <= positives <= trials * (1 + 1e-9)
        _check(
            (trials > 0 or (trials == 0 and not self.target.has_own_scale)) and possible, "some counts are impossible"
        )

    def _conjunction(self, records: list[dict[str, Any]]) -> Conjunction:
        _check(bool(_list(records)), "a rule has no conditions")
        return tuple(map(self._condition, records))

    def _condition(self, record: dict[str, Any]) -> Condition:
        name, kind = record["attribute"], record["kind"]
        _check(name in self.attributes, f"a rule tests the unknown attribute {name!r}")
        kinds = ("word", "missing") if self.attributes[name] == "words" else KINDS
        _check(kind in kinds, f"{kind!r} is no kind of condition")
        numeric = self.attributes[name] == "numeric"
        values = tuple(_number(value) if numeric else _text(value) for value in _list(record.get("values", [])))
        low, high = (_optional(_number, record.get(bound)) for bound in ("low", "high"))
        has_bounds = kind == "interval" and numeric
        if has_bounds or kind == "missing":
            values_fit = not values
        else:
            values_fit = len(values) == 1 if kind in ("equal", "not", "word") else len(values) > 0
        bounds_fit = has_bounds or (low is None and high is None)
        _check(values_fit and bounds_fit, f"a condition on {name!r} is incomplete")
        return Condition(name, kind, values, low, high)


def _ratio_events(record: Any) -> RatioEvents:
    are_denominator, dispersion = _list(record)
    _check(isinstance(are_denominator, bool) and _number(dispersion) > 0, "a ratio's history is impossible")
    return RatioEvents(are_denominator, float(dispersion))


def _checked_options(stored: Any) -> dict[str, Any]:
    """Check each option on its own. Whether they go together shows only with those that the user adds."""
    _check(isinstance(stored, dict), "the preparation is not an object")
    options = {option.name: option for group in INPUT_GROUPS for option in group.declared()}
    checked = {name: value for name, value in stored.items() if value is not None}
    for name in checked.keys() & options.keys():
        value, kind = checked[name], options[name].kind
        options[name].parse(value)
        if kind is Mapping:
            fits = all(map(_is_table, value.values())) if name == "tables" else _is_table(value)
        else:
            fits = kind not in (str, tuple) or isinstance(value, str | list)
        _check(fits, f"the option {name!r} cannot be {value!r:.40}")
    for name in _list(checked.get("withheld", [])):
        _text(name)
    return checked


def _is_table(columns: Any) -> bool:
    """Tell whether a value is an object of lists, in which nothing else is nested."""
    return isinstance(columns, dict) and all(
        isinstance(column, list) and not any(isinstance(cell, list | dict) for cell in column)
        for column in columns.values()
    )


def _check(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _text(value: Any) -> str:
    _check(isinstance(value, str), f"{value!r:.40} stands where text belongs")
    return value


def _number(value: Any) -> float:
    if type(value) not in (int, float) or not math.isfinite(value):
        raise ValueError(f"{value!r:.40} stands where a number belongs")
    return float(value)


def _numbers(values: Any) -> tuple[float, ...]:
    return tuple(math.nan if value is None else _number(value) for value in _list(values))


def _list(value: Any) -> list:
    if not isinstance(value, list):
        raise ValueError(f"{value!r:.40} stands where a list belongs")
    return value


def _period(value: Any) -> tuple[str, str]:
    first, last = (date.fromisoformat(_text(day)).isoformat() for day in _list(value))
    return first, last


def _optional(read: Any, value: Any) -> Any:
    return None if value is None else read(value)
