"""Where the budget goes: segments without overlap, in words that a manager can read."""

import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream import count, discover
from orangecontrib.clickstream.counts.nouns import column_noun
from orangecontrib.clickstream.export.report import to_html
from orangecontrib.clickstream.present.budget import budget_listing, budget_sentences
from orangecontrib.clickstream.rules import Condition, Rule
from orangecontrib.clickstream.rules.file import from_json, to_json
from orangecontrib.clickstream.rules.segments import segments_of


@pytest.fixture(scope="module")
def ads():
    """Simulate ads whose conversions are cheaper among the young, and among men."""
    rng, size = np.random.default_rng(0), 600
    frame = pd.DataFrame({"age": rng.choice(["young", "middle", "old"], size), "gender": rng.choice(["F", "M"], size)})
    price = 60 * np.where(frame.age == "young", 0.5, 1) * np.where(frame.gender == "M", 0.6, 1)
    spent = rng.uniform(100, 400, size).round(2)
    return frame.assign(account="ours", Spent=spent, Approved_Conversion=rng.poisson(spent / price), Clicks=spent // 2)


@pytest.mark.parametrize("ratio", ["Spent/Approved_Conversion", "Approved_Conversion/Spent"])
def test_the_budget_ranks_segments_that_add_up_to_the_whole(ads, ratio):
    model = from_json(to_json(discover(ads, ratio=ratio)))
    frame = budget_listing(model).frame
    best = ads[(ads.age == "young") & (ads.gender == "M")]
    assert len(frame) == 4 and frame["share"].sum() == pytest.approx(1)
    assert frame["share"][0] == pytest.approx(best.Spent.sum() / ads.Spent.sum())
    furthest, least_far = budget_sentences(model)[0].split("least far")
    assert "age is young" in furthest and "gender is M" in furthest and "gender is F" in least_far


def test_a_segment_that_no_conjunction_describes_names_its_exception(ads):
    young, men = Condition("age", "equal", ("young",)), Condition("gender", "equal", ("M",))
    rules = [Rule((young,), "low", 1, 1), Rule((young, men), "low", 1, 1)]
    segments = segments_of(rules, count(ads, ratio="Spent/Approved_Conversion"))
    assert [(each.counted.conditions, each.without) for each in segments[:2]] == [
        ((young, men), ()),
        ((young,), ((men,),)),
    ]
    assert sum(each.counted.trials for each in segments) == ads.Approved_Conversion.sum()


def test_the_report_is_for_a_manager(ads):
    page = to_html(discover(ads, ratio="Spent/Approved_Conversion"))
    assert "spend per approved conversion" in page and "shown beside the rules." in page
    assert "the setting" not in page and "account" not in page


@pytest.mark.parametrize(
    ("name", "noun"),
    [
        ("Total_Conversion", "total conversions"),
        ("Impr.", "impressions"),
        ("Link clicks", "link clicks"),
        ("Cost per click", "cost per click"),
        ("SEO Sessions", "SEO sessions"),
        ("Kosten", "Kosten"),
        ("n_7", "n_7"),
    ],
)
def test_a_columns_name_reads_as_a_noun_where_that_is_safe(name, noun):
    assert column_noun(name) == noun
