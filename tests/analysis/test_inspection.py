import numpy as np
import pandas as pd
import pytest
from scipy import stats

from orangecontrib.clickstream import ClickstreamError, count, inspect_attributes
from orangecontrib.clickstream.analysis import contexts
from orangecontrib.clickstream.analysis.contingency import chi2_log_p
from orangecontrib.clickstream.analysis.corrections import holm
from orangecontrib.clickstream.analysis.inspection import inspect_counts
from orangecontrib.clickstream.analysis.tables import Tables
from orangecontrib.clickstream.base.progress import SILENT
from orangecontrib.clickstream.options import InspectionSettings
from orangecontrib.clickstream.simulation import Site, simulate_counts
from tests.support.tables import CLICKS, COUNTS, REFERENCE, as_raw_rows

TABLES = pd.read_csv(REFERENCE / "thesis_counts.csv", keep_default_na=False, dtype={"value": str})
PUBLISHED = pd.read_csv(REFERENCE / "thesis_chi2.csv", keep_default_na=False)


def published(dataset, attribute, context=""):
    rows = TABLES.query("dataset == @dataset and attribute == @attribute and context == @context")
    return pd.DataFrame({attribute: rows["value"], "p": rows["clicks"], "n": rows["clicks"] + rows["no_clicks"]})


def by_attribute(frame, **options):
    return inspect_attributes(frame, **options).set_index("attribute")


@pytest.mark.parametrize("test", list(PUBLISHED.itertuples()), ids=lambda t: f"{t.dataset}-{t.attribute}-{t.context}")
def test_the_published_tests(test):
    row = by_attribute(published(test.dataset, test.attribute, test.context), **COUNTS).loc[test.attribute]
    assert (row["chi2"], row["dof"], row["p"]) == pytest.approx((test.chi2, test.dof, test.p), rel=1e-5, abs=1e-300)


def test_holm_makes_the_winters_hours_non_primary():
    winter = PUBLISHED.query("dataset == 'winter' and context == ''")
    corrected = holm(np.log10(winter["p"].clip(1e-300).to_numpy()), len(winter))
    assert winter["attribute"][corrected > np.log10(0.05)].tolist() == ["video", "hrs"]


def test_video_matters_only_beside_the_photo():
    whole, without = (published("winter", "video", context).set_index("video") for context in ("", "photo=0"))
    frame = pd.concat([without.assign(photo="0"), (whole - without).assign(photo="1")]).reset_index()
    result = by_attribute(frame, **COUNTS)
    assert result["kind"].to_dict() == {"photo": "primary", "video": "contextual"}
    assert result.loc["video", "context"].startswith("photo=")
    for picked in ({"within": "photo=0"}, {"context": {"photo": 0}}):
        assert by_attribute(frame, **COUNTS, **picked)["p"].to_dict() == pytest.approx({"video": 0.000581166}, rel=1e-5)


def test_slots_in_any_order():
    for clicks in ([10, 40, 10], [40, 10, 10]):
        row = by_attribute(pd.DataFrame({"slot": list("abc"), "n": 100, "p": clicks}), **COUNTS).loc["slot"]
        assert (row["chi2"], row["dof"]) == pytest.approx((37.5, 2))


def test_parity_needs_a_context_of_two_conditions():
    frame = pd.MultiIndex.from_product([[0, 1]] * 4, names=["a", "b", "c", "noise"]).to_frame(index=False)
    frame = frame.assign(n=1000, p=100 + 100 * ((frame["a"] + frame["b"] + frame["c"]) % 2))
    rows = as_raw_rows(frame)
    result = by_attribute(rows, target="y")
    # As a report, sixteen rows could differ in themselves.
    assert by_attribute(frame, **COUNTS, clustered=False)["kind"].to_dict() == result["kind"].to_dict()
    assert result["kind"].to_dict() == {"a": "contextual", "b": "contextual", "c": "contextual", "noise": "irrelevant"}
    assert set(by_attribute(rows, target="y", depth=1)["kind"]) == {"irrelevant"}


def test_noise_is_rarely_contextual():
    kinds = [inspect_attributes(simulate_counts(Site(seed=seed, null=True)), **CLICKS)["kind"] for seed in range(20)]
    assert sum((kind == "contextual").any() for kind in kinds) <= 1


def test_one_lucky_click_fools_chi2_but_not_the_verdict():
    row = by_attribute(pd.DataFrame({"os": list("abc"), "n": [50_000, 50_000, 20], "p": [100, 100, 1]}), **COUNTS).loc[
        "os"
    ]
    assert row["p"] < 1e-4 and row["kind"] == "irrelevant" and "under 5" in row["note"]


@pytest.mark.parametrize("clicks", [0, 5])
def test_what_cannot_be_tested_says_so(clicks):
    unused = pd.Categorical(["x", "x"], ["x", "never"])
    frame = pd.DataFrame({"constant": unused, "empty": [None, None], "a": ["u", "v"], "n": 50, "p": clicks})
    result = by_attribute(frame, **COUNTS)
    assert not result.isna().any(axis=None)
    assert result["note"].str.startswith("Not testable").sum() == (2 if clicks else 3)


def test_nominal_and_numeric_targets():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.choice(list("xyz"), 3000), "noise": rng.choice(list("uv"), 3000)})
    frame["colour"] = np.where(rng.random(3000) < 0.2, frame["a"], rng.choice(list("xyz"), 3000))
    frame["revenue"] = rng.exponential(1 + (frame["a"] == "x"))
    nominal = by_attribute(frame, target="colour", ignore="revenue")
    assert nominal.loc["a", "chi2"] == pytest.approx(
        stats.chi2_contingency(pd.crosstab(frame["a"], frame["colour"]))[0]
    )
    for result in (nominal, by_attribute(frame, target="revenue", ignore="colour")):
        assert result["kind"].to_dict() == {"a": "primary", "noise": "irrelevant"}


def test_simpsons_paradox_is_noticed():
    cells = {
        "banner": list("AABB"),
        "page": ["front", "sport"] * 2,
        "n": [1000, 9000, 9000, 1000],
        "p": [120, 270, 900, 20],
    }
    first = inspect_counts(count(pd.DataFrame(cells), **COUNTS)).reversals[0]
    assert (first.value.attribute, first.context.attribute, first.everywhere) == ("banner", "page", True)


def test_tiny_p_values_keep_their_size():
    assert chi2_log_p(np.array([1300.0, 1500, 5000]), np.array(2)) == pytest.approx([-650, -750, -2500])


def test_an_unknown_context_is_named():
    with pytest.raises(ClickstreamError, match="no value of 'a' called 'z'"):
        inspect_attributes(pd.DataFrame({"a": ["x"], "b": "y", "n": 2, "p": 1}), **COUNTS, within="a=z")


def test_contexts_get_shorter_if_their_search_outgrows_its_estimate(monkeypatch):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.choice(list("uvw"), 20_000) for name in "abcde"})
    frame["y"] = rng.random(len(frame)) < np.where(frame["a"].eq("u"), 0.4, 0.3)
    shorter = inspect_attributes(frame, target="y", depth=2)
    monkeypatch.setattr("orangecontrib.clickstream.discovery.search.exhaustive.MOST_RULES", 500)
    pd.testing.assert_frame_equal(inspect_attributes(frame, target="y"), shorter)
    with pytest.raises(ClickstreamError, match="too large"):
        inspect_attributes(frame, target="y", depth=3)


def test_a_long_report_of_rare_values_is_searched_within_the_budget(monkeypatch):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.integers(60, size=40_000).astype(str) for name in "abcd"}).map("v{}".format)
    frame = frame.assign(n=5000, p=rng.binomial(5000, 0.05, len(frame)))
    monkeypatch.setattr(contexts, "BUDGET", contexts.BUDGET._replace(rules=100_000))
    tables = Tables(count(frame, **COUNTS))
    found = contexts.ContextSearch(tables, tables.layers[0], InspectionSettings(), SILENT).found
    assert 20_000 < len(found.lengths) < 100_000
