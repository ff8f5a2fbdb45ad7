"""How learners do on data that they did not learn from."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..base.errors import Cancelled, ClickstreamError
from ..base.progress import SILENT, Progress
from ..base.threads import available_threads, thread_map
from ..counts import Counts, Family, Floats, Strata, Target
from ..counts.merging import each_value, summed_strata
from ..discovery import find_rules
from ..discovery.finder import require_variation
from ..discovery.stats.evidence import Evidence
from ..discovery.stats.units import Unit
from ..options import Settings
from ..rules import Covers, RuleModel
from . import scores
from .confirmation import MOST_RULES_LISTED, confirm_rules, no_rules
from .evidence import evidence_by_value
from .schemes import Scheme, Split

Predictor = Callable[[Counts], Floats]
"""A predictor gives each cell's rate."""
Learner = Settings | Callable[[Counts], Predictor]
"""A learner is the settings of a discovery, or any function from training counts to a predictor."""

GAIN_POINTS = np.linspace(0, 1, 201)


class Fold(NamedTuple):
    """A fold holds what one learner did on one split."""

    labels: dict[str, Any]
    """The split's `run`, `train` and `test`."""
    figures: dict[str, float]
    totals: Floats
    """See `scores.segment_totals`."""
    ranked: Floats
    """See `scores.ranking`."""
    rules: list[str]
    judged: pd.DataFrame | None = None
    """See `confirm_rules`. Only one split has it."""
    by_unit: Unit | None = None
    """In the first run, the held-out counts by unit. Its cells are the rows of `ranked`."""


class _Units(NamedTuple):
    """These are the units of all the data, across which held-out parts are judged."""

    evidence: dict[str | None, Evidence]
    """For each value of the target."""
    held_out: Unit | None

    def of(self, test: Counts, value: str | None) -> Evidence:
        return self.evidence[value].like(test)


@dataclass(frozen=True, eq=False)
class Result:
    """A result holds one learner's folds, and sums them up."""

    parts: list[Fold]
    judged: pd.DataFrame
    """The rules of the split on which single rules are judged."""
    repeats: int
    """How many times each trial was tested."""
    target: Target
    family: Family

    @cached_property
    def folds(self) -> pd.DataFrame:
        """Give a row for each fold: `run`, `train`, `test`, and the figures."""
        return pd.DataFrame([part.labels | part.figures for part in self.parts])

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Give each figure's `mean` and `stdev` over the folds. Weighted bias is first summed over each run's folds."""
        columns = {name: self.folds[name] for name in self.parts[0].figures}
        columns["weighted_bias"] = self.folds.groupby("run")["weighted_bias"].sum()
        rows = {name: (values.mean(), values.std() if values.count() != 1 else 0.0) for name, values in columns.items()}
        return pd.DataFrame.from_dict(rows, orient="index", columns=["mean", "stdev"]).rename_axis("figure")

    @property
    def confusion(self) -> pd.DataFrame:
        """Give each segment's negatives and positives, or else its trials and sum, averaged over the runs."""
        trials, positives = np.sum([part.totals for part in self.parts], axis=0).T / self.repeats
        first = {"negatives": trials - positives} if self.family.is_binomial else {"trials": trials}
        return pd.DataFrame(first | {self.target.sum_noun: positives}, pd.Index(scores.SEGMENT_ROWS, name="segment"))

    def matrix(self, figure: str = "weighted_bias") -> pd.DataFrame:
        """Lay a figure out by what was trained on and tested on, as for the scheme `months`."""
        combine = "sum" if figure == "weighted_bias" else "mean"
        return self.folds.groupby(["train", "test"])[figure].agg(combine).unstack()

    @property
    def gain(self) -> pd.DataFrame:
        """Give the share of the positives (`gain`) in the share of the trials that is ranked highest (`coverage`)."""
        curves = []
        for part in self.parts:
            trials, positives = np.vstack([[0, 0], np.cumsum(part.ranked[:, 1:], axis=0)]).T
            curves.append(np.interp(GAIN_POINTS * trials[-1], trials, positives))
        pooled = np.sum(curves, axis=0)
        return pd.DataFrame({"coverage": GAIN_POINTS, "gain": pooled / (pooled[-1] or 1)})

    @property
    def calibration(self) -> pd.DataFrame:
        """Set the `predicted` against the observed `rate`, with its interval."""
        bins = scores.calibration(scores.ranking(*np.vstack([part.ranked for part in self.parts]).T))
        # Pooled over the repeats, the bins hold each trial that many times.
        divisors = self.repeats * self._widenings(bins.pop("lowest"), bins["rate"])
        low, high = self.family.interval(bins["trials"] / divisors, bins["positives"] / divisors)
        return pd.DataFrame(bins).assign(rate_low=low, rate_high=high)

    @cached_property
    def rules(self) -> pd.DataFrame:
        """List the rules of one split: in how many `folds` each recurs, its rate there and held out, and a verdict."""
        frame = self.judged.copy()
        found = Counter(rule for part in self.parts for rule in part.rules)
        frame.insert(2, "folds", [found[rule] for rule in frame["rule"]])
        return frame

    def _widenings(self, lowest: Floats, rates: Floats) -> Floats:
        """Measure how each bin of the calibration varies across the units of the first run's folds."""
        parts = [(part.ranked[:, 0], part.by_unit) for part in self.parts if part.by_unit]
        if not parts or not len(rates):
            return np.ones(len(rates))
        unit = parts[0][1]
        columns = [
            (scores.bins_of(predicted, lowest)[own.side.cell], own.side.group, own.side.trials, own.side.positives)
            for predicted, own in parts
        ]
        cell, group, trials, positives = map(np.concatenate, zip(*columns, strict=True))
        side = summed_strata(Strata(unit.side.labels, cell, group, trials, positives))
        return scores.widenings(replace(unit, side=side), self.family, rates)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """An evaluation holds each learner's result. Its own `summary`, `rules` and the like are the first one's."""

    results: dict[str, Result]
    scheme: Scheme
    unit: str = "trials"
    """What was kept whole when data were held out, such as `days` or `rows`."""
    held_out: str = ""
    """The same in words, with anything that it cost."""
    notes: tuple[str, ...] = ()
    """What was left out of the data, and why."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "results":
            raise AttributeError(name)
        return getattr(next(iter(self.results.values())), name)

    def stacked(self, table: str) -> pd.DataFrame:
        """Stack every learner's `summary`, `folds` or `rules`, with a first column that names the learner."""
        frames = {name: getattr(result, table) for name, result in self.results.items()}
        frames = {name: frame for name, frame in frames.items() if len(frame)} or frames
        stacked = pd.concat(frames, names=["learner"])
        return stacked.reset_index([name for name in stacked.index.names if name]).reset_index(drop=True)

    def side_by_side(self) -> pd.DataFrame:
        """Give every learner's summary, with columns (learner, mean or stdev)."""
        return pd.concat({name: result.summary for name, result in self.results.items()}, axis=1)


def evaluate_learners(
    counts: Counts,
    learners: Mapping[str, Learner],
    scheme: Scheme | None = None,
    test: Counts | None = None,
    progress: Progress = SILENT,
) -> Evaluation:
    """Test every learner on the same splits. A nominal target is evaluated for each of its values in turn."""
    scheme = scheme or Scheme()
    require_variation(counts)
    if test is not None and (not len(test) or test.target.kind != counts.target.kind):
        raise ClickstreamError("The test set must have trials, and the same kind of target as the training set.")
    evidence = evidence_by_value(counts, scheme.scheme != "trials", Progress(cancelled=progress.cancelled))
    unit = scheme.unit(counts, evidence.values())
    units = _Units(evidence, unit)
    parts = _test_splits(*scheme.splits(counts, unit, test), learners, units, progress)
    tested = sum(next(iter(part.values())).totals[:, 0].sum() for part in parts)
    repeats = max(round(tested / (counts if test is None else test).trials.sum()), 1)
    judged = parts[0]
    if split := scheme.rule_split(counts, unit):
        with_rules = {name: learner for name, learner in learners.items() if isinstance(learner, Settings)}
        judged = _test_split(split, with_rules, units, Progress(cancelled=progress.cancelled))
    results = {}
    for name in parts[0]:
        found = judged[name].judged if name in judged else None
        rules = no_rules() if found is None else found
        results[name] = Result([part[name] for part in parts], rules, repeats, counts.target, counts.family)
    held_out = " ".join(scheme.describe(counts, unit))
    notes = (*counts.notes, *(f"Test set: {note}" for note in (() if test is None else test.notes)))
    return Evaluation(results, scheme, unit.name if unit else "trials", held_out, notes)


def _test_splits(
    total: int, splits: Iterator[Split], learners: Mapping[str, Learner], units: _Units, progress: Progress
) -> list[dict[str, Fold]]:
    """Test splits side by side. Each is made only when a thread is free for it, since it is as large as the data."""
    discoveries = {name: learner for name, learner in learners.items() if isinstance(learner, Settings)}
    threads = 1  # Other people's learners may not be safe on threads.
    if len(discoveries) == len(learners):
        threads = min(total, *(settings.threads or available_threads() for settings in discoveries.values()))
    if threads > 1:  # Whole folds share out better than each search does.
        learners = {name: replace(settings, threads=1) for name, settings in discoveries.items()}
    folds: dict[int, dict[str, Fold]] = {}
    numbered, lock, failed = enumerate(splits), threading.Lock(), threading.Event()
    until_failed = Progress(cancelled=lambda: failed.is_set() or progress.cancelled())

    def work(_: int) -> None:
        while not failed.is_set():
            with lock:
                progress.part(0, 1, "Evaluating")(len(folds) / total)
                at, split = next(numbered, (0, None))
            if split is None:
                return
            try:
                folds[at] = _test_split(split, learners, units, until_failed)
            except Exception as error:
                if isinstance(error, Cancelled) and failed.is_set():
                    return  # The thread that failed first tells why.
                failed.set()
                raise

    thread_map(work, range(threads), threads, on_error=lambda error: failed.set())
    return [folds[at] for at in sorted(folds) if folds[at]]


def _test_split(split: Split, learners: Mapping[str, Learner], units: _Units, progress: Progress) -> dict[str, Fold]:
    """Train and test each learner, for each value of the target. A split with nothing to test on gives nothing."""
    if not len(split.test):
        return {}
    folds = {}
    for name, learner in learners.items():
        for value, train in each_value(split.train):
            try:
                fitted = _learned(learner, train, progress)
            except ClickstreamError as error:
                raise ClickstreamError(f"Learning from {split.train_name}: {error}") from error
            folds[name if value is None else f"{name}: {value}"] = _test(fitted, train.rate, split, value, units)
    return folds


def _learned(learner: Learner, train: Counts, progress: Progress) -> RuleModel | Predictor:
    return find_rules(train, learner, progress, bare=True) if isinstance(learner, Settings) else learner(train)


def _test(fitted: RuleModel | Predictor, overall: float, split: Split, value: str | None, units: _Units) -> Fold:
    """Score a model on held-out counts. For a predictor, high and low are above and below the `overall` rate."""
    test, judged = split.test if value is None else split.test.for_value(value), None
    if isinstance(fitted, RuleModel):
        segment, rates, deciding = fitted.predictions(test)[0]
        covered = deciding >= 0
        if not fitted.is_joint:
            covered |= segment != 0
        rule_figures = _rule_figures(fitted, test, float(test.trials[covered].sum()))
        rules = [rule.text for rule in fitted.rules[:MOST_RULES_LISTED]]
        if split.judges_rules:
            judged = confirm_rules(fitted, units.of(test, value))
    else:
        rates = np.asarray(fitted(test), dtype=float)
        segment, rule_figures, rules = np.sign(rates - overall).astype(np.int8), {}, []
    totals = scores.segment_totals(segment, test.trials, test.positives)
    ranked = scores.ranking(rates, test.trials, test.positives)
    figures = scores.segment_figures(totals) | rule_figures
    if test.family.is_binomial:
        figures |= scores.retrieval_figures(totals)
    figures |= scores.rate_figures(ranked, test, overall)
    by_unit = None
    if split.run == 0 and units.held_out:
        by_unit = _by_prediction(units.of(test, value), units.held_out.name, rates, ranked[:, 0])
    labels = {"run": split.run, "train": split.train_name, "test": split.test_name}
    return Fold(labels, figures, totals, ranked, rules, judged, by_unit)


def _by_prediction(evidence: Evidence, name: str, rates: Floats, descending: Floats) -> Unit | None:
    """Sum the named unit's side table by the place of each cell's predicted rate among the `descending` ones."""
    places = np.searchsorted(-descending, -rates).astype(np.int32)
    for unit in evidence.real_units:
        if unit.name == name:
            return replace(unit, side=summed_strata(replace(unit.side, cell=places[unit.side.cell])))
    return None


def _rule_figures(model: RuleModel, test: Counts, covered: float) -> dict[str, float]:
    """Measure how many, how long and how redundant the rules are."""
    held_out = Covers(test).sums([rule.conditions for rule in model.rules])
    lengths, trials = np.array([len(rule.conditions) for rule in model.rules]), held_out[:, 0]
    return {
        "rules": float(len(lengths)),
        "mean_length": float(lengths.mean()) if len(lengths) else np.nan,
        "weighted_length": float(lengths @ trials / trials.sum()) if trials.any() else np.nan,
        "redundancy": float(trials.sum() / covered) if covered else np.nan,
    }
