"""Visit prediction on simulated portals: speed against Orange's Naive Bayes, memory, and scores against the truth.

python -m benchmarks.visits [speed] [scores] [tables]
"""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

from benchmarks.peers import timed
from orangecontrib.clickstream.simulation.portal import Portal, SimulatedVisits, simulate_visits
from orangecontrib.clickstream.visits import PREDICTORS, Visits, compare_predictors
from orangecontrib.clickstream.visits._kernels import BLOCKS, best_triples, path_outcomes
from orangecontrib.clickstream.visits.paths import RANGES, range_of
from orangecontrib.clickstream.visits.scores import Prediction, Scores, score
from orangecontrib.clickstream.visits.table import CATEGORY_COLUMNS, HOUR, VISITOR

PORTALS = {
    "the challenge's shape": Portal(seed=101),
    "drifting tastes": Portal(seed=102, drift=0.6),
    "few visits a visitor": Portal(visitors=120_000, seed=103, newcomers=0.3),
    "visitors much alike": Portal(seed=104, loyalty=0.05),
}
SAMPLED_VISITS, REPLAYS = 10_000, 1000


def speed() -> pd.DataFrame:
    """Both sides start from data in memory. Naive Bayes gets only the visitor, and its answers are not scored."""
    from Orange.classification import NaiveBayesLearner

    from orangecontrib.clickstream.bridge.frames import table_from_frame

    train, test = simulate_visits().split()
    frames = train.to_frame(), test.to_frame()
    places = []
    for place in CATEGORY_COLUMNS:
        parts = (frame[[VISITOR]].assign(y=frame[place].cat.add_categories("none").fillna("none")) for frame in frames)
        learned, asked = (table_from_frame(part, target="y") for part in parts)
        places.append((learned, type(asked).from_numpy(learned.domain, asked.X, asked.Y)))
    theirs, _ = timed(lambda: [NaiveBayesLearner()(learned)(asked) for learned, asked in places])
    ours, _ = timed(lambda: compare_predictors(train, test, predictors=["default"]))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        megabytes = fresh.submit(_peak_megabytes).result()
    return pd.DataFrame(
        [{"default (s)": ours, "Naive Bayes (s)": theirs, "ratio": theirs / ours, "peak MB": megabytes}]
    )


def _peak_megabytes() -> float:
    """Of a whole process that simulates the visits and runs all the predictors."""
    compare_predictors(*simulate_visits().split(), predictors=list(PREDICTORS))
    try:
        # Linux hands the parent's peak on to a child through getrusage, but not through this file.
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024
    except OSError:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def scores() -> pd.DataFrame:
    """At the start of a visit. The truth is scored on a sample, and reported as its lead over `default` there."""
    rows = []
    for name, portal in PORTALS.items():
        simulated = simulate_visits(portal)
        train, test = simulated.split()
        table = compare_predictors(train, test, predictors=list(PREDICTORS)).to_frame()
        sample = np.sort(np.random.default_rng(0).choice(len(test), SAMPLED_VISITS, replace=False))
        ours = compare_predictors(train, test.take(sample), predictors=["default"]).scores["default"]
        truth = _true_scores(simulated, test.take(sample), len(train) + sample)
        lead = {key: getattr(truth, key) - getattr(ours, key) for key in table.columns[1:]}
        rows += [{"portal": name, **row} for row in [*table.to_dict("records"), {"predictor": "truth's lead", **lead}]]
    return pd.DataFrame(rows)


def _true_scores(simulated: SimulatedVisits, visits: Visits, rows: np.ndarray) -> Scores:
    """Each visit is played many times from its true habits, and given the answer that does best on those."""
    habits, rng = simulated.habits, np.random.default_rng(1)
    persona, hour, classes = simulated.persona[rows], visits.facts[HOUR].to_numpy(), len(visits.categories)
    codes = pd.Index(visits.categories).get_indexer(simulated.categories)
    expected = np.zeros((len(rows), BLOCKS * classes), np.float32)
    ranges = np.zeros((len(rows), classes, len(RANGES)))
    for _ in range(REPLAYS):
        paths = habits.walk(persona, hour, rng).recoded(codes)
        visit = np.repeat(np.arange(len(rows)), paths.lengths)
        columns, values = path_outcomes(paths.offsets, paths.category, classes)
        np.add.at(expected, (visit, columns), values / REPLAYS)
        np.add.at(ranges, (visit, paths.category, range_of(paths.views)), 1)
    each = np.arange(len(rows), dtype=np.int32)
    triples = best_triples(expected, each[None], np.full(len(rows), -1, np.int32))
    likeliest = ranges[each[:, None], triples].argmax(axis=2).astype(np.int32)
    return score(visits.paths, Prediction(habits.chance_of_long(persona, hour), triples, likeliest))


def tables() -> pd.DataFrame:
    """Task 1 by Decision Table and DTNB, with the visitor as one nominal feature among eleven."""
    from orangecontrib.clickstream.bridge.decision_table import DecisionTableLearner, DTNBLearner
    from orangecontrib.clickstream.bridge.visits import visits_table

    table = visits_table(simulate_visits().visits, visitor_is_feature=True)
    train, test = table[: Portal.visits], table[Portal.visits :]
    rows = []
    for learner in (DecisionTableLearner(), DTNBLearner()):
        start = time.perf_counter()
        model = learner(train)
        accuracy, seconds = (model(test) == test.Y).mean(), time.perf_counter() - start
        rows.append((learner.name, seconds, accuracy, ", ".join(model.in_table + model.in_naive_bayes)))
    return pd.DataFrame(rows, columns=["learner", "seconds", "accuracy", "features"])


def run(parts: list[str] | None = None) -> None:
    for part in (speed, scores, tables):
        if not parts or part.__name__ in parts:
            print(part().round(4).to_string(index=False), end="\n\n", flush=True)


if __name__ == "__main__":
    run(sys.argv[1:])
