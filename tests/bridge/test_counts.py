import pickle

import numpy as np
import pandas as pd
import pytest
from Orange.data import Domain, Table
from Orange.preprocess import Discretize, Randomize

from orangecontrib.clickstream import count
from orangecontrib.clickstream.base.errors import ClickstreamError
from orangecontrib.clickstream.bridge.counts import counts_from_table, counts_table, is_fold, weighted_table
from orangecontrib.clickstream.bridge.frames import frame_from_table, table_from_frame, with_metas

FORMS = pytest.mark.parametrize("form", [counts_table, weighted_table])


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "device": rng.choice(["desktop", "tablet", None], 2000),
            "rate": pd.Categorical(rng.choice(["low", "high"], 2000), ["low", "high"], ordered=True),
            "age": rng.integers(20, 26, 2000),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 9, 2000), "D"),
            "click": rng.random(2000) < 0.3,
            "plan": rng.choice(["a", "b", "c"], 2000),
            "revenue": rng.integers(0, 5, 2000) * 2.5,
        }
    )


def counted(rows, target="click"):
    return count(rows, target=target, time="day", by=("device", "rate", "age"))


def assert_same(found, expected, days=True):
    frames = [counts.to_frame().astype(object).map(str) for counts in (found, expected)]
    assert sorted(map(tuple, frames[0].to_numpy())) == sorted(map(tuple, frames[1].to_numpy()))
    assert [a.kind for a in found.attributes] == [a.kind for a in expected.attributes]
    if days:
        by_day = [np.bincount(counts.days.group, counts.days.trials) for counts in (found, expected)]
        np.testing.assert_array_equal(*by_day)


@FORMS
@pytest.mark.parametrize("target", ["click", "plan", "revenue"])
def test_a_filter_on_the_table_equals_a_filter_on_the_raw_rows(rows, form, target):
    table = form(counted(rows, target))
    assert_same(counts_from_table(table), counted(rows, target))
    young = counts_from_table(table[table.get_column("age") < 23])
    assert_same(young, counted(rows[rows.age < 23], target))
    assert young.target == counted(rows, target).target


@FORMS
def test_dropped_and_derived_columns_keep_the_days(rows, form):
    table = form(counted(rows))
    fewer = table.transform(Domain([table.domain["device"]], table.domain.class_vars, table.domain.metas))
    assert_same(counts_from_table(fewer), count(rows, target="click", time="day", by=("device",)))
    assert counts_from_table(Discretize()(table)).days.trials.sum() == len(rows)


@FORMS
def test_shuffled_features_are_not_taken_for_the_original(rows, form):
    shuffled = Randomize(Randomize.RandomizeAttributes, rand_seed=1)(form(counted(rows)))
    assert len(counts_from_table(shuffled)) != len(counted(rows))


def test_counts_survive_a_file(rows, tmp_path):
    table = counts_table(counted(rows))
    assert table.domain.class_var is None
    table.save(str(tmp_path / "counts.tab"))
    assert b"orangecontrib" not in (tmp_path / "counts.tab.metadata").read_bytes()
    found = counts_from_table(Table(str(tmp_path / "counts.tab")))
    assert (found.trials.sum(), found.positives.sum(), len(found)) == (len(rows), rows.click.sum(), len(table))
    unpickled = counts_from_table(pickle.loads(pickle.dumps(table)))
    assert_same(unpickled, counted(rows), days=False)
    assert "days or other units are no longer known" in unpickled.notes[0]


def test_a_fold_is_told_from_a_filter(rows):
    table = weighted_table(counted(rows))
    assert is_fold(table[np.random.default_rng(0).random(len(table)) < 0.9])
    assert not is_fold(table) and not is_fold(table[table.get_column("age") < 23])
    assert not is_fold(Table("titanic")[::3])


def test_plain_tables():
    titanic = Table("titanic")
    assert counts_from_table(titanic).positives.sum() == 711
    assert counts_from_table(titanic, "no").positives.sum() == 1490
    assert counts_from_table(Table("iris")).target.kind == "nominal"
    assert counts_from_table(Table("iris"), "Iris-setosa").positives.sum() == 50
    assert counts_from_table(Table("housing")).target.kind == "numeric"
    with pytest.raises(ClickstreamError, match="no target"):
        counts_from_table(titanic.transform(Domain(titanic.domain.attributes)))


def test_frames_go_there_and_back(rows):
    back = frame_from_table(table_from_frame(rows, target="plan"))
    for name in ("rate", "age", "day", "revenue"):
        assert back[name].tolist() == rows[name].tolist()
    assert back.device.isna().tolist() == rows.device.isna().tolist()
    assert back.rate.cat.ordered


def test_added_metas_keep_weights_and_clash_with_nothing(rows):
    table = weighted_table(counted(rows))
    wider = with_metas(table, pd.DataFrame({"rate": 0.5, "rule": "x"}, index=range(len(table))))
    assert [meta.name for meta in wider.domain.metas] == ["rate (1)", "rule"]
    assert_same(counts_from_table(wider), counted(rows))
