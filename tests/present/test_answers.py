"""Every public result prints, shows itself in a notebook, plots itself and writes the same kind of report."""

import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import orangecontrib.clickstream as cs
from orangecontrib.clickstream.cli import cli

NASTY = "<b>&$x$\x1b[2J"
OUTCOME = {"positives": "<i>clicks", "trials": "views"}


def daily(first="2024-03-04", days=14):
    """Make a report in which one channel does thrice as well, and in the second week six times."""
    rows = pd.MultiIndex.from_product(
        [pd.date_range(first, periods=days), [NASTY, "mail", "search"], ["A", "<u>B"]], names=["date", "channel", "arm"]
    ).to_frame(index=False)
    rate = 0.01 * np.where(rows["channel"] == NASTY, np.where(rows["date"] > "2024-03-10", 6, 3), 1)
    clicks = np.random.default_rng(0).binomial(4000, rate * np.where(rows["arm"] == "A", 1, 1.3))
    return rows.assign(views=4000, **{"<i>clicks": clicks}, address="203.0.113.7")


def events():
    rows = [(visit, "cart", NASTY if visit % 2 else "mail") for visit in range(400)]
    rows += [(visit, "<i>pay", channel) for visit, _, channel in rows if visit % 10 in (0, 1, 2, 4, 6, 8)]
    frame = pd.DataFrame(rows, columns=["session_id", "event", "channel"])
    return frame.assign(time=pd.Timestamp("2024-03-04") + pd.to_timedelta(frame.index, unit="s"))


def first_week():
    return cs.discover(daily(days=7), **OUTCOME)


RESULTS = {
    "count": lambda: cs.count(daily(), **OUTCOME),
    "discover": first_week,
    "inspect": lambda: cs.inspect_attributes(daily(), **OUTCOME),
    "evaluate": lambda: cs.evaluate(daily(), folds=2, repeats=1, **OUTCOME),
    "compare": lambda: cs.compare(daily(), **OUTCOME),
    "experiment": lambda: cs.experiment(daily(), treatment="arm", control="A", **OUTCOME),
    "monitor": lambda: cs.monitor(first_week(), daily("2024-03-11", 7).drop(index=range(6, 12))),
    "place": lambda: cs.place(
        first_week(), daily("2024-03-11", 7), [cs.Banner(NASTY, "click", 0.4), cs.Banner("bank", "thousand", 8.0)]
    ),
    "funnel": lambda: cs.funnel(events(), steps=["cart", "<i>pay"]),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_shows_its_notes_and_pictures_and_users_text_stays_text(name, tmp_path):
    result = RESULTS[name]()
    answer, text, fragment, page = result.answer(), repr(result), result._repr_html_(), result.report(title="<u>Mine")
    assert answer.notes and answer.lead and "\x1b" not in text + fragment + page
    assert "\nNotes\n- " in text and "<h4>Notes</h4>" in fragment
    assert not any(tag in fragment + page for tag in ("<b>&", "<i>", "<u>", "203.0.113"))
    assert "<h1>&lt;u&gt;Mine</h1>" in page and "Counted" in page and page.count("<img") == len(answer.charts) > 0
    assert "trials" not in "".join(answer.lead) and "positives" not in "".join(answer.lead)

    result.plot().save(tmp_path / "picture.svg")
    picture = ElementTree.parse(tmp_path / "picture.svg").getroot()
    assert {part.tag.partition("}")[2] for part in picture.iter()} <= {
        "svg",
        "rect",
        "text",
        "line",
        "circle",
        "polyline",
    }
    assert answer.charts[0].title in picture.itertext()


def test_the_report_names_the_files_and_the_changed_settings_but_no_folder(tmp_path):
    daily().to_csv(tmp_path / "march.csv", index=False)
    cs.discover(tmp_path / "march.csv", depth=1, where="arm = 'A'", **OUTCOME).save(tmp_path / "rules.json")
    rules = cs.load_rules(tmp_path / "rules.json")
    origin, page = rules.answer().origin, cs.export_rules(rules, "html", title="March")
    assert [setting[:2] for setting in origin.settings] == [("depth", "1"), ("where", "arm = 'A'")]
    assert all(text in page for text in ("<h1>March", "march.csv", "4–17 March 2024", "168,000 views"))
    assert tmp_path.name not in page


@pytest.mark.parametrize("ratio", ["Cost/Sales", "Sales/Cost"])
def test_the_budget_goes_where_a_sale_is_cheapest_whichever_way_the_ratio_is_put(ratio):
    rows = pd.DataFrame({"age": ["young", "middle", "old"] * 40, "Cost": 500.0})
    rows["Sales"] = np.random.default_rng(0).poisson(rows["age"].map({"young": 30, "middle": 10, "old": 10}))
    assert "The budget goes furthest where age is young" in str(cs.discover(rows, ratio=ratio))


@pytest.mark.parametrize(
    ("clicks", "advice"),
    [
        ([1000, 1300], "Ship B: it clearly beats A."),
        ([1300, 1000], "Keep A: it clearly beats B."),
        ([1000, 1030], "There is no winner yet."),
        ([1000, 1300, 1310], "Ship C: it clearly beats A. B may be as good."),
    ],
)
def test_an_experiment_leads_with_what_to_ship(clicks, advice):
    rows = pd.DataFrame({"arm": list("ABC")[: len(clicks)], "views": 20_000, "clicks": clicks})
    test = cs.experiment(rows, treatment="arm", control="A", positives="clicks", trials="views")
    assert test.answer().lead[0].startswith(advice)


def test_an_inspection_is_still_a_frame():
    frame = RESULTS["inspect"]()
    assert type(frame[["attribute", "p"]]) is pd.DataFrame
    assert pickle.loads(pickle.dumps(frame)).equals(frame)


def test_a_picture_is_not_saved_under_another_format_s_name(tmp_path):
    with pytest.raises(cs.ClickstreamError, match=r"\.svg"):
        first_week().plot().save(tmp_path / "picture.png")


@pytest.mark.parametrize("source", ["frame", "file"])
def test_choosing_the_attributes_keeps_a_report_s_metrics(source, tmp_path):
    rows = daily().assign(Cost=lambda rows: 0.37 * rows["<i>clicks"], slot=[1, 2] * 42)
    rows.to_csv(tmp_path / "report.csv", index=False)
    counts = cs.count(rows if source == "frame" else tmp_path / "report.csv", by="channel", **OUTCOME)
    assert counts.names == ["channel"]
    assert {each.name: each.sums.sum() for each in counts.metrics} == {"Cost": pytest.approx(rows["Cost"].sum())}


def test_help_lists_a_command_s_own_options_first():
    text = CliRunner().invoke(cli, ["compare", "--help"]).stdout
    places = [text.index(part) for part in ("Options of this command:", "  --alpha", "What to explain:", "  --weather")]
    assert places == sorted(places)
