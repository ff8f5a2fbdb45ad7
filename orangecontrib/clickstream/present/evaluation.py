"""An evaluation's figures as tables."""

import math
from functools import partial

import pandas as pd

from ..analysis.confirmation import CONFIRMED
from ..analysis.evaluation import Evaluation, Result
from ..base.text import capitalised, joined, percent, plural, significant
from ..counts import Target
from .charts import Bar, Bars
from .origin import Origin
from .sections import Answer, Section
from .tables import ARROW, RULE, Column, Listing, interval_column, rate_column, whole_text

FIGURES = {
    "rate": "Overall rate",
    "rate_high": "Rate of the high segment",
    "rate_low": "Rate of the low segment",
    "rate_default": "Rate of the default segment",
    "coverage_high": "Share of the high segment",
    "coverage_low": "Share of the low segment",
    "coverage_default": "Share of the default segment",
    "weighted_bias": "{Gains} gained",
    "rules": "Number of rules",
    "mean_length": "Conditions in a rule",
    "weighted_length": "Conditions, weighted by size",
    "redundancy": "Rules that apply at once",
    "precision_high": "Precision, high",
    "recall_high": "Recall, high",
    "f1_high": "F, high",
    "f05_high": "F0.5, high",
    "precision_low": "Precision, low",
    "recall_low": "Recall, low",
    "f1_low": "F, low",
    "f05_low": "F0.5, low",
    "auc": "AUC",
    "log_loss": "Log loss",
    "calibration_error": "Calibration error",
    "rmse": "Root mean squared error",
}
"""Each figure's name for people, in the order in which they are shown."""
HEADLINES = {
    "auc": "AUC",
    "rmse": "RMSE",
    "log_loss": "Log loss",
    "weighted_bias": "{Gains} gained",
    "rate_high": "▲ Rate",
    "coverage_high": "▲ Share",
    "rate_low": "▼ Rate",
    "coverage_low": "▼ Share",
    "rules": "Rules",
}
"""The figures by which learners are compared at a glance, with short names."""
MOST_RULES_SHOWN = 20
_READING = (
    "Rules are learned from one part of the data and measured on the part that was held out, several times over. The "
    "high segment is what the rules mark as above the overall figure, and the low segment what they mark as below it.",
    "One split holds out only a small part, so a real rule may go unconfirmed there. A rule that is found in most "
    "folds is stable. AUC is 0.5 for a guess and 1 for a perfect ranking.",
)
_SHARES = ("coverage", "precision", "recall", "f1", "f05")
_IN_THE_TARGETS_UNIT = ("rate", "calibration")


def figure_text(target: Target, name: str, mean: float, stdev: float = 0) -> str:
    """Write a figure with its spread, both to the mean's last digit: `1.01 ± 0.04 %`."""
    if not math.isfinite(mean):
        return "–"
    is_share = name.startswith(_SHARES) or (target.is_share and name.startswith(_IN_THE_TARGETS_UNIT))
    scale, unit = (100, " %") if is_share else (1, "")
    text = significant(mean * scale, 4 if name in ("auc", "log_loss") else 3)
    decimals = len(text.partition(".")[2])
    spread = f" ± {stdev * scale:,.{decimals}f}" if stdev > 0 else ""
    return text + spread + unit


def _titles(titles: dict[str, str], target: Target) -> dict[str, str]:
    """Put the target's own nouns in: `ratio` in place of `rate`, and what is gained."""
    noun, gains = target.noun, capitalised(target.nouns.gains)
    return {
        key: title.replace("Rate", noun.capitalize()).replace(" rate", f" {noun}").format(Gains=gains)
        for key, title in titles.items()
    }


def evaluation_answer(evaluation: Evaluation, origin: Origin) -> Answer:
    """Lay out the whole answer: how each learner's rules held up, and then all the figures."""
    target, sections = evaluation.target, []
    for name, result in evaluation.results.items():
        rules = held_out_listing(result)._replace(frame=result.rules.head(MOST_RULES_SHOWN))
        title = f"{name}: {plural(len(result.rules), 'rule')} of one split, as found and as held out"
        sections.append(Section(title, (), rules))
        sections.append(
            Section(
                f"{name}: the held-out data, by segment", (), confusion_listing(result), [_segment_bars(name, result)]
            )
        )
        if evaluation.scheme.scheme == "months":
            sections.append(Section(f"{name}: {target.nouns.gains} gained, month by month", (), month_listing(result)))
    return Answer(
        f"How well rules on {target.nouns.rate} hold on new data",
        [_held_up_sentence(name, result) for name, result in evaluation.results.items()],
        [*sections, Section("All figures, as means over the folds", (), figure_listing(evaluation))],
        origin,
        list(filter(None, [*evaluation.notes, evaluation.held_out])),
        reading=_READING,
    )


def _held_up_sentence(name: str, result: Result) -> str:
    rows, overall = _segments(result)
    target, whole = result.target, rows["trials"].sum()
    segments = [
        f"{target.format(row.rate)} in the {row.segment} segment ({percent(row.trials / whole, 2)} of all)"
        for row in rows.itertuples()
        if row.trials and row.segment != "default"
    ]
    if not segments:
        return f"{name!r} marks nothing as high or low."
    text = f"On data that {name!r} had not seen, the {target.noun} is {joined(segments)}"
    text += f", against {target.format(overall)} overall."
    if result.rules.empty:
        return text
    confirmed = int((result.rules["verdict"] == CONFIRMED).sum())
    return f"{text} In one split, the held-out part confirms {confirmed} of {plural(len(result.rules), 'rule')}."


def _segments(result: Result) -> tuple[pd.DataFrame, float]:
    """Give the held-out segments, pooled over the folds, and their overall rate."""
    rows = confusion_listing(result).frame
    return rows, rows[result.target.sum_noun].sum() / rows["trials"].sum()


def _segment_bars(name: str, result: Result) -> Bars:
    target, (rows, overall) = result.target, _segments(result)
    bars = [Bar(row.segment, overall, row.rate, target.format(row.rate), row.segment) for row in rows.itertuples()]
    title = f"{name}: {target.nouns.rate} in held-out data"
    return Bars(title, bars, target.is_share, reference=(overall, f"overall {target.format(overall)}"))


def headline_listing(evaluation: Evaluation) -> Listing:
    """List the learners, with the means of the `HEADLINES`."""
    means = pd.DataFrame({name: result.summary["mean"] for name, result in evaluation.results.items()})
    write = partial(figure_text, evaluation.target)
    titles, tips = _titles(HEADLINES, evaluation.target), _titles(FIGURES, evaluation.target)
    columns = [Column(key, title, partial(write, key), tips[key]) for key, title in titles.items()]
    return Listing(means.T.reset_index(names="learner"), [Column("learner", "Learner", stretch=True), *columns])


def figure_listing(evaluation: Evaluation) -> Listing:
    """List all figures, with a column for each learner."""
    texts = [
        {name: figure_text(result.target, name, mean, stdev) for name, mean, stdev in result.summary.itertuples()}
        for result in evaluation.results.values()
    ]
    titles = _titles(FIGURES, evaluation.target)
    frame = pd.DataFrame(texts, columns=list(FIGURES)).T.dropna(how="all").rename(index=titles)
    learners = [Column(at, name, stretch=True, width=150) for at, name in enumerate(evaluation.results)]
    return Listing(frame.reset_index(names="figure"), [Column("figure", "Mean ± standard deviation"), *learners])


def confusion_listing(result: Result) -> Listing:
    """List the held-out trials of one run by the segment that they were put in."""
    matrix = result.confusion
    trials = matrix["trials"] if "trials" in matrix else matrix.sum(axis=1)
    nouns, positives = result.target.nouns, result.target.sum_noun
    titles = {"trials": nouns.trials, positives: nouns.positives}
    counts = [Column(key, capitalised(title), whole_text) for key, title in titles.items()]
    return Listing(
        matrix.assign(trials=trials, rate=matrix[positives] / trials).reset_index(),
        [Column("segment", "Predicted segment", colour=str), *counts, rate_column(result.target)],
    )


def held_out_listing(result: Result) -> Listing:
    """List the rules of one split, as they were found and as they held up."""
    target = result.target
    columns = [
        ARROW,
        RULE,
        Column("folds", "Folds", tip="In how many folds the same rule was found"),
        Column("trials", capitalised(target.nouns.trials), whole_text, "In a training fold"),
        rate_column(target, "rate", "Found at", f"Its {target.noun} where it was learned"),
        rate_column(target, "held_out_rate", "Held out", f"Its {target.noun} in data that it was not learned from"),
        Column("held_out_trials", f"Held-out {target.nouns.trials}", whole_text),
        interval_column(target, "held_out_rate"),
        Column("verdict", "Verdict", tip="By its held-out test across the units, corrected for the number of rules"),
    ]
    return Listing(result.rules, columns)


def month_listing(result: Result, figure: str = "weighted_bias") -> Listing:
    """List one figure by the month learned from and the month tested on. It is empty if the learner lacks it."""
    matrix = result.matrix(figure) if figure in result.folds else pd.DataFrame()
    tested = [Column(month, f"Tested on {month}", partial(figure_text, result.target, figure)) for month in matrix]
    return Listing(matrix.reset_index(), [Column("train", "Learned from"), *tested])
