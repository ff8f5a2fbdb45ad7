import pickle

import numpy as np
import pandas as pd
import pytest
from Orange.base import Model
from Orange.data import DiscreteVariable, Domain, Table
from Orange.evaluation import AUC, CrossValidation
from Orange.preprocess import Discretize
from Orange.preprocess.discretize import EntropyMDL

from orangecontrib.clickstream.base.errors import ClickstreamError
from orangecontrib.clickstream.bridge.counts import counts_from_table, counts_table, weighted_table
from orangecontrib.clickstream.bridge.decision_table import discretizer
from orangecontrib.clickstream.bridge.frames import table_from_frame
from orangecontrib.clickstream.bridge.learner import SubgroupLearner
from orangecontrib.clickstream.bridge.model import SubgroupModel
from orangecontrib.clickstream.options import Settings
from orangecontrib.clickstream.rules import Condition, Rule


@pytest.fixture(scope="module")
def titanic():
    return Table("titanic")


def test_rows_weighted_rows_and_counts_give_the_same_rules(titanic):
    counts = counts_from_table(titanic)
    models = [SubgroupLearner()(table) for table in (titanic, weighted_table(counts), counts_table(counts))]
    assert models[0].rules.rules == models[1].rules.rules == models[2].rules.rules
    for rates in (models[0](titanic, Model.Probs)[:, 1], models[1](titanic, Model.Probs)[:, 1], models[2](titanic)):
        assert rates[titanic.get_column("sex") == 0].mean() == pytest.approx(344 / 470, abs=0.01)


@pytest.mark.parametrize(
    "name, positive", [("titanic", None), ("iris", None), ("iris", "Iris-setosa"), ("housing", None)]
)
def test_a_pickle_predicts_the_same_and_holds_no_data(name, positive):
    data = Table(name)
    model = SubgroupLearner(Settings(depth=2), positive)(data)
    loaded = pickle.loads(pickle.dumps(model))
    assert loaded.source is None and loaded.original_data is None and model.source.table is data
    assert np.isfinite(loaded(data)).all() and len(np.unique(loaded(data))) > 1
    np.testing.assert_array_equal(loaded(data), model(data))
    np.testing.assert_array_equal(loaded(data.X), model(data))
    if data.domain.has_discrete_class:
        np.testing.assert_allclose(loaded(data, Model.Probs).sum(axis=1), 1)


def test_stock_cross_validation_works_on_rows_and_is_refused_on_merged_rows(titanic):
    assert AUC(CrossValidation(k=3)(titanic, [SubgroupLearner()]))[0] > 0.68
    merged = weighted_table(counts_from_table(titanic))
    assert "Evaluate Rules" in str(CrossValidation(k=3)(merged, [SubgroupLearner()]).failed[0])
    assert len(SubgroupLearner()(merged[merged.get_column("age") == 0]).rules)


def test_an_absent_column_is_named(titanic):
    model = SubgroupLearner()(titanic)
    with pytest.raises(ClickstreamError, match="'sex'"):
        model(titanic.transform(Domain(titanic.domain.attributes[:2])))


def test_an_unseen_value_is_not_missing(titanic):
    learned = SubgroupLearner(Settings("top"))(titanic).rules
    rules = learned.with_rules([Rule((Condition("sex", "missing"),), "high", 10, 9)])
    other = Table.from_numpy(Domain([DiscreteVariable("sex", ["unknown"])]), np.array([[0], [np.nan]]))
    annotated = SubgroupModel(rules, like=titanic.domain).annotated(other)
    assert [str(row["segment"]) for row in annotated] == ["default", "high"]


def test_derived_attributes_are_derived_again():
    iris = Table("iris")
    binned = Discretize()(iris)
    model = SubgroupLearner(positive="Iris-virginica")(binned)
    assert len(model.rules)
    np.testing.assert_array_equal(model(iris, Model.Probs), model(binned, Model.Probs))
    assert model.rules.predict(model.counts_of(iris))["segment"].eq("high").any()


def test_other_data_are_binned_at_the_rules_own_bounds():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"price": rng.random(40_000)})
    rows["sold"] = rng.random(40_000) < np.where(rows.price < 0.3, 0.5, 0.1)
    model = SubgroupLearner()(table_from_frame(rows[:20_000], target="sold"))
    counts = model.counts_of(table_from_frame(rows[20_000:], target="sold"))
    by_cell, by_row = (model.rules.predict(data)["segment"] != "default" for data in (counts, rows[20_000:]))
    assert counts.attributes[0].pre_binned and counts.trials[by_cell].sum() == by_row.sum() > 0


@pytest.mark.parametrize("weighted", [False, True])
def test_entropy_bins_are_oranges_own_and_keep_the_metas(weighted):
    data = Table("heart_disease")
    data = data.transform(Domain(data.domain.attributes[1:], data.domain.class_var, data.domain.attributes[:1]))
    if weighted:
        with data.unlocked():
            data.set_weights(np.arange(len(data)) % 3 + 0.5)
    ours, theirs = discretizer("entropy")(data), Discretize(EntropyMDL())(data)
    assert [(v.name, v.values) for v in ours.domain.attributes] == [
        (v.name, v.values) for v in theirs.domain.attributes
    ]
    for part in ("X", "Y", "metas", "W", "ids"):
        np.testing.assert_array_equal(getattr(ours, part), getattr(theirs, part))
