from itertools import product

import numpy as np
import pytest

from orangecontrib.clickstream.visits import path_score
from orangecontrib.clickstream.visits._kernels import BLOCKS, best_triples, path_outcomes
from orangecontrib.clickstream.visits.paths import Paths
from orangecontrib.clickstream.visits.scores import Prediction, maxima, score


def naive_score(real, predicted):
    def worths(path):
        found = {}
        for place, category in enumerate(path):
            found.setdefault((category, min(path[:place].count(category), 2)), max(5 - place, 1))
        return found

    theirs = worths(real)
    return sum(min(worth, theirs.get(item, 0)) for item, worth in worths(predicted).items())


def test_the_worked_example():
    assert path_score([12, 7, 14, 12, 8, 12, 13, 12], [7, 12, 7]) == 8
    assert path_score([12, 7, 14, 12], [12, 7, 14]) == 12
    assert path_score(["a"], []) == path_score([], ["a"]) == 0


def test_a_right_range_adds_a_point_to_a_matched_item():
    real = [("a", 1), ("b", 3), ("a", 4)]
    assert path_score(real, [("a", "1"), ("b", "2-3"), ("a", "4+")]) == 15
    assert path_score(real, [("b", 2), ("a", 4), ("c", 1)]) == 4 + 1 + 4


def test_random_paths_score_as_the_definition_says():
    rng = np.random.default_rng(0)
    for _ in range(500):
        real, predicted = (rng.integers(4, size=rng.integers(1, size)).tolist() for size in (10, 6))
        assert path_score(real, predicted) == naive_score(real, predicted)


def test_accuracy_confusion_auc_and_maxima():
    real = Paths.of_steps([0, 1, 2, 2, 3, 3, 3, 3], [0, 1, 0, 1, 1, 0, 1, 2], [1, 5, 1, 1, 1, 1, 1, 1])
    same = np.tile(np.int32([0, 1, 0]), (4, 1))
    scores = score(real, Prediction(np.array([0.1, 0.6, 0.6, 0.9]), same, np.zeros_like(same)))
    assert (scores.length, scores.confusion, scores.auc) == (0.75, ((1, 1), (0, 2)), 0.875)
    assert (scores.categories, scores.ranges) == ((5 + 4 + 9 + 8) / 4, (6 + 4 + 11 + 10) / 4)
    assert maxima(real) == (31 / 4, 38 / 4)


@pytest.mark.parametrize("seed", range(20))
def test_the_chosen_triple_has_the_most_expected_points(seed):
    rng = np.random.default_rng(seed)
    classes, first = int(rng.integers(2, 7)), -(seed % 2)
    visit = np.sort(rng.integers(12, size=40))
    category = np.where(np.diff(visit, prepend=-1) * (first == 0), 0, rng.integers(classes, size=40))
    paths = Paths.of_steps(visit, category)
    lists = [part.tolist() for part in np.split(paths.category, paths.offsets[1:-1])]
    columns, values = path_outcomes(paths.offsets, paths.category, classes)
    expected = np.bincount(columns, values, BLOCKS * classes).astype(np.float32)[None]
    (chosen,) = best_triples(expected, np.zeros((1, 1), np.int32), np.int32([first])).tolist()

    def points(triple):
        return sum(naive_score(path, list(triple)) for path in lists)

    assert points(chosen) == max(points(t) for t in product(range(classes), repeat=3) if t[0] != t[1] != t[2])
