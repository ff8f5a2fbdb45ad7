"""The data's own nouns, the number formats, rules as sentences, and what is said when there are none."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream import count, discover, load_rules
from orangecontrib.clickstream.base.text import p_clause, p_value, percent, relative
from orangecontrib.clickstream.counts.nouns import rate_nouns
from orangecontrib.clickstream.discovery import find_rules
from orangecontrib.clickstream.options import Settings
from orangecontrib.clickstream.present.no_rules import no_rules, other_notes
from orangecontrib.clickstream.present.rules import rest_frame, rest_sentence, rule_listing, sentence

AD_REPORT = {"positives": "Clicks", "trials": "Impressions"}


def ad_report(phone_clicks=200):
    clicks = [phone_clicks, 100, 100]
    rows = {"Device": ["phone", "desktop", "tablet"], "Impressions": 10_000, "Clicks": clicks}
    return pd.DataFrame(rows | {"Cost": [50.5, 20.25, 30.25]})


def test_number_formats():
    assert (p_value(-811), p_value(-2), p_clause(-9), p_clause(-2)) == ("< 0.001", "0.01", "p < 0.001", "p = 0.01")
    assert (percent(2.29e-6), percent(1.44e-4), percent(0)) == ("2.3 per million", "0.0144 %", "0 %")
    texts = [relative(factor) for factor in (0.05, 0.002, 0.97, 1, 1.35, 3.24, np.inf)]
    assert texts[:4] == ["95 % lower", "99.8 % lower", "3.0 % lower", "the same"]
    assert texts[4:] == ["35 % higher", "3.2 times as high", "far higher"]


@pytest.mark.parametrize(
    ("name", "positive", "preparation", "rate"),
    [
        ("goal", "1", {"goal": r"^/checkout\.html$"}, "the share of visits that reach /checkout.html"),
        ("goal", "1", {"goal": "^/a|^/b"}, "the share of visits that reach ^/a|^/b"),
        ("goal", "1", {"goal": "/buy", "per": "view"}, "the share of page views that lead to /buy"),
        ("goal", "1", {"goal": "pay", "goal_after": ["cart"]}, "the share of visits that go on from cart to pay"),
        ("clicked", "1", {"key": ["id"]}, "the click rate"),
        ("status", "404", {"context": ["section"]}, "the share of page views with status = 404"),
        ("bought", "True", {}, "the share of rows with bought"),
    ],
)
def test_the_rate_is_named_in_the_data_s_nouns(name, positive, preparation, rate):
    assert rate_nouns(name, positive, preparation).rate == rate


def test_a_rule_file_keeps_the_words_the_rest_and_the_source_but_not_its_folder(tmp_path):
    ad_report().to_csv(tmp_path / "ads.csv", index=False)
    discover(tmp_path / "ads.csv", depth=2, **AD_REPORT).save(tmp_path / "rules.json")
    rules = load_rules(tmp_path / "rules.json")
    assert sentence(rules, rules.rules[0]) == (
        "Where Device is phone, the rate of clicks is 2.00 %, which is 2.0 times the 1.00 % elsewhere. "
        "With 10,000 impressions (33 % of all), it gains about 100 clicks."
    )
    assert rest_sentence(rules).endswith("is 1.00 %. That is 20,000 impressions (67 % of all).")
    assert rest_frame(rules)[["trials", "positives", "Cost"]].to_numpy().tolist() == [[20_000, 200, 50.5]]
    header, row = rule_listing(rules, rules.to_frame()).texts()
    shown = dict(zip(header, row, strict=True))
    assert [shown[title] for title in ("Clicks vs expected", "Impressions", "Corrected p")] == [
        "+100",
        "10,000",
        "< 0.001",
    ]
    assert (rules.sources, rules.changed) == (("ads.csv",), {"depth": 2})
    assert tmp_path.name not in (tmp_path / "rules.json").read_text()


@pytest.mark.parametrize(
    ("clicks", "settings", "reason"),
    [
        (127, Settings(), "chance"),
        (200, Settings(min_bias=0.5), "as much as was asked"),
        (101, Settings("thesis"), "differs from the overall rate"),
    ],
)
def test_no_rules_come_with_a_reason_and_a_step_that_gives_some(clicks, settings, reason):
    counts = count(ad_report(clicks), **AD_REPORT)
    model = find_rules(counts, settings)
    why = no_rules(model)
    assert not model.rules and reason in why.reason and why.reason not in other_notes(model)
    assert len(why.near_misses) == len(model.near_misses)
    assert find_rules(counts, replace(settings, **why.next_step.options)).rules
