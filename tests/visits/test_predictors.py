import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from orangecontrib.clickstream.base.errors import ClickstreamError
from orangecontrib.clickstream.cli import cli
from orangecontrib.clickstream.simulation.portal import Portal, simulate_visits
from orangecontrib.clickstream.visits import PREDICTORS, Visits, compare_predictors, read_visits
from orangecontrib.clickstream.visits.paths import Paths

ALL = list(PREDICTORS)
PORTALS = {
    "steady": Portal(1000, 60_000, seed=11),
    "drifting": Portal(1000, 60_000, seed=12, drift=0.7),
    "few visits and newcomers": Portal(20_000, 60_000, seed=13, newcomers=0.3),
}


def test_the_simulated_portal_has_the_shape_of_the_challenge():
    train, test = simulate_visits().split()
    frame = train.to_frame()
    assert (len(train), len(test), frame.visitor.nunique(), len(train.categories)) == (379_485, 166_299, 4882, 20)
    assert (frame.length == "short").mean() == pytest.approx(0.73, abs=0.015)
    assert frame["category 1"].value_counts(normalize=True).max() == pytest.approx(0.44, abs=0.02)
    assert 7 <= frame.visitor.value_counts().min() < frame.visitor.value_counts().max() < 600
    third = frame.dropna(subset="category 3")
    assert (third["category 3"] == third["category 1"]).mean() > 0.5


@pytest.mark.parametrize("after_first_page", [False, True])
@pytest.mark.parametrize("portal", PORTALS)
def test_default_is_level_on_length_and_ahead_on_paths(portal, after_first_page):
    comparison = compare_predictors(
        *simulate_visits(PORTALS[portal]).split(), predictors=ALL, after_first_page=after_first_page
    )
    scores = comparison.to_frame().set_index("predictor")
    lead = scores.loc["default"] - scores.drop("default").max()
    # One standard error of an accuracy on this many visits is 0.0027.
    assert lead.length > -0.0027
    assert min(lead.categories, lead.ranges) > 0.01
    assert scores.auc.min() > 0.6


def sequences(paths):
    visit = np.repeat(np.arange(len(paths)), [len(path) for path in paths])
    codes, names = pd.factorize(np.array(list("".join(paths))))
    return Visits.of(names.tolist(), Paths.of_steps(visit, codes), {})


def test_every_predictor_learns_a_fixed_route_without_visitor_ids():
    visits = sequences(["aabbbbd", "ca" + "c" * 4, "b"] * 100)
    comparison = compare_predictors(visits, predictors=ALL, after_first_page=True)
    assert {(s.length, s.categories, s.ranges) for s in comparison.scores.values()} == {(1.0, *comparison.maxima)}


@pytest.mark.parametrize("after_first_page", [False, True])
@pytest.mark.parametrize("train", [["a"], ["ab", "b"], [chr(100 + i) + "a" for i in range(60)]])
def test_few_many_and_unseen_categories(train, after_first_page):
    comparison = compare_predictors(
        sequences(train), sequences(["a", "Za"]), predictors=ALL, after_first_page=after_first_page
    )
    assert np.isfinite(comparison.to_frame().drop(columns="predictor")).all().all()
    if after_first_page:
        assert {tuple(comparison.predictions(name)["predicted category 1"]) for name in ALL} == {("a", "Z")}


@pytest.mark.parametrize("after_first_page", [False, True])
def test_no_prediction_changes_when_later_events_change(after_first_page):
    rng = np.random.default_rng(0)

    def page_views(size, start, end, visitors, sections):
        visitor = rng.integers(visitors, size=size)
        section = np.where(rng.random(size) < 0.6, visitor % sections, rng.integers(sections, size=size))
        times = pd.to_datetime(rng.integers(start, end, size), unit="s")
        return pd.DataFrame({"cookie": visitor, "time": times, "url": [f"/s{s}/x" for s in section]})

    day = 86_400
    events = page_views(12_000, 20_000 * day, 20_004 * day, 60, 4)
    cut, change = (pd.Timestamp(days * day, unit="s") for days in (20_003, 20_003.5))
    other = pd.concat([events[events.time < change], page_views(9000, 20_003.5 * day, 20_005 * day, 90, 7)])

    def predictions(frame):
        train, test = read_visits(frame).split_at(cut.tz_localize("UTC"))
        comparison = compare_predictors(train, test, predictors=ALL, after_first_page=after_first_page)
        earlier = test.facts.start < change.tz_localize("UTC")
        return pd.concat(comparison.predictions(name)[earlier] for name in ALL).astype(str)

    before, after = predictions(events), predictions(other)
    points = ["category points", "range points"]
    pd.testing.assert_frame_equal(before.drop(columns=points), after.drop(columns=points))
    # Visits under way at the change did go on differently.
    assert not before[points].equals(after[points])


def test_a_visit_under_way_at_the_split_is_not_learned_from():
    times = ["2024-03-04 09:00", "2024-03-04 09:50", "2024-03-04 10:10", "2024-03-04 10:00"]
    visits = read_visits(pd.DataFrame({"cookie": list("abbc"), "time": times, "url": "/a"}))
    train, test = visits.split(later=0.3)
    assert (train.facts.visitor.tolist(), test.facts.visitor.tolist()) == (["a"], ["c"])


def test_too_little_to_split():
    with pytest.raises(ClickstreamError, match="0 visits to learn from"):
        compare_predictors(sequences(["ab"]))


def test_the_command(tmp_path):
    files = json.loads(CliRunner().invoke(cli, ["simulate", str(tmp_path), "--visits", "4000", "--json"]).stdout)
    arguments = ["visits", files["train"], "--test", files["test"], "--users", files["users"]]
    printed = json.loads(CliRunner().invoke(cli, [*arguments, "--json"]).stdout)
    expected = compare_predictors(*simulate_visits(Portal(51, 4000)).split()).scores
    assert list(printed) == ["default", "naive-bayes", "markov", "per-visitor"]
    for name, scores in expected.items():
        assert printed[name] == pytest.approx({key: getattr(scores, key) for key in ("length", "categories", "ranges")})

    table = CliRunner().invoke(cli, [*arguments, "--predictors", "all", "--out", str(tmp_path / "out.csv")])
    assert "per-visitor-ar" in table.stdout
    assert pd.read_csv(tmp_path / "out.csv")["category points"].mean() == pytest.approx(expected["default"].categories)
    refused = CliRunner().invoke(cli, [*arguments, "--predictors", "marcov"])
    assert refused.exit_code == 1
    assert "did you mean 'markov'" in refused.stderr
