import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from orangecontrib.clickstream import load_rules
from orangecontrib.clickstream.cli import COMMANDS, cli

OUTCOME = ["--positives", "clicks", "--trials", "views"]


def run(*arguments, status=0):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def write_site(path, tablet_clicks):
    days = [f"2024-05-{day:02}" for day in range(1, 11)]
    rows = [(day, *row) for day in days for row in (("tablet", 5000, tablet_clicks), ("desktop", 20_000, 100))]
    pd.DataFrame(rows, columns=["date", "device", "views", "clicks"]).to_csv(path, index=False)


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_site("site.csv", 100)
    run("discover", "site.csv", *OUTCOME, "--out", "rules.json")


def test_discover_prints_a_table_or_records():
    text = run("discover", "site.csv", *OUTCOME).output
    assert text.startswith("Where the rate of clicks is unusually high or low\nOverall, ")
    assert ["▲", "device=tablet", "2.00", "%"] in [line.split()[:4] for line in text.splitlines()]
    assert "is 2.00 %, which is 4.0 times the 0.50" in text and "tested across days" in text
    records = json.loads(run("discover", "site.csv", *OUTCOME, "--json").stdout)
    assert records == load_rules("rules.json").to_frame().to_dict("records")
    options = ["--method", "thesis", "--direction", "high", "--no-covering", "--min-coverage", "0.1", "--json"]
    assert [rule["rule"] for rule in json.loads(run("discover", "site.csv", *OUTCOME, *options).stdout)] == [
        "device=tablet"
    ]


def test_near_misses_come_when_there_is_no_rule_or_on_request():
    assert "Near misses" not in run("discover", "site.csv", *OUTCOME).stdout
    result = json.loads(run("discover", "site.csv", *OUTCOME, "--near-misses", "--json").stdout)
    assert (len(result["rules"]), result["near_misses"], result["units"]) == (1, [], ["days"])

    rows = [(f"s{at}", 10_000, 125 if at == 0 else 100) for at in range(8)]
    pd.DataFrame(rows, columns=["site", "views", "clicks"]).to_csv("weak.csv", index=False)
    text = run("discover", "weak.csv", *OUTCOME).stdout
    assert "- site=s0 has 1.25 % in 10,000 views" in text and "times the data" in text
    as_json = run("discover", "weak.csv", *OUTCOME, "--json")
    assert json.loads(as_json.stdout) == [] and "site=s0" in as_json.stderr
    (miss,) = json.loads(run("discover", "weak.csv", *OUTCOME, "--near-misses", "--json").stdout)["near_misses"]
    assert miss["rule"] == "site=s0" and miss["more_data"] > 1 and "could be chance" in miss["reason"]


def test_a_ratio_prints_as_amounts_beside_the_metrics():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"age": rng.choice(list("abcd"), 400), "views": rng.integers(100, 90_000, 400)})
    rows["cost"] = (rows.views * rng.uniform(0.005, 0.01, 400)).round(2)
    rows.assign(sales=rng.poisson(rows.cost / np.where(rows.age == "a", 90, 30))).to_csv("ads.csv", index=False)
    text = run("discover", "ads.csv", "--ratio", "cost/sales").output
    assert "Where age is a, cost per sale is" in text and "tested across rows" in text
    assert f"{rows.views[rows.age == 'a'].sum():,}" in text and "trials" not in text.lower()


def test_inspect():
    assert json.loads(run("inspect", "site.csv", *OUTCOME, "--json").stdout)[0]["kind"] == "primary"
    assert "primary" in run("inspect", "site.csv", *OUTCOME).stdout


def test_predict_keeps_every_row_in_order(tmp_path):
    (tmp_path / "new.csv").write_text("code,device,rate\n007,tv,1\n=1+1,tablet,2\n7,,3\n")
    run("predict", "rules.json", "new.csv", "--out", "out.csv")
    scored = pd.read_csv("out.csv", dtype=str)
    assert scored[["code", "rate (input)", "segment"]].to_numpy().tolist() == [
        ["007", "1", "default"], ["'=1+1", "2", "high"], ["7", "3", "default"]
    ]  # fmt: skip
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(run("predict", "rules.json", "new.csv").stdout), dtype=str), scored
    )
    assert json.loads(run("predict", "rules.json", "new.csv", "--json").stdout)[1]["rate"] == pytest.approx(
        0.02, rel=0.01
    )


def test_evaluate():
    summary = json.loads(run("evaluate", "site.csv", *OUTCOME, "--folds", 2, "--json").stdout)["summary"]
    assert summary["rate_high"]["mean"] == pytest.approx(0.02, rel=0.01)
    text = run("evaluate", "site.csv", *OUTCOME, "--method", "thesis,scorecard", "--test", "site.csv").stdout
    assert "Clicks gained" in text and "scorecard" in text


def test_export_prints_or_writes(tmp_path):
    assert run("export", "rules.json", "--to", "sql", "--out", "rules.sql").stdout == ""
    assert (tmp_path / "rules.sql").read_text() == run("export", "rules.json", "--to", "sql").stdout != ""


def test_place(tmp_path):
    (tmp_path / "banners.csv").write_text("name;pay;price;least;most\nA;click;0,5;;\nB;thousand;5;0;\n")
    write_site("next.csv", 110)
    result = json.loads(run("place", "rules.json", "next.csv", "--banners", "banners.csv", "--json").stdout)
    assert result["gain"] == pytest.approx(1100 * 0.5 - 250)
    assert "An A/B test needs" in run("place", "rules.json", "next.csv", "--banners", "banners.csv").stdout


def test_monitor_has_a_status_of_its_own():
    assert "the data that the rules were learned from" in run("monitor", "rules.json", "site.csv").stdout
    write_site("next.csv", 30)
    assert "device=tablet has faded" in run("monitor", "rules.json", "next.csv", status=3).stdout
    assert json.loads(run("monitor", "rules.json", "next.csv", "--json", status=3).stdout)["drift"]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["discover", "absent.csv", *OUTCOME, "--out", "out"], "absent.csv"),
        (["discover", "site.csv", "--target", "klicks", "--out", "out"], "klicks"),
        (["discover", "site.csv", "--out", "out"], "target"),
        (["discover", "site.csv", *OUTCOME, "--depth", "x"], "--depth"),
        (["discover", "site.csv", *OUTCOME, "--out", "site.csv"], "overwritten"),
        (["discover", "site.csv", *OUTCOME, "--out", "no/folder/out"], "no/folder/out"),
        (["predict", "site.csv", "site.csv", "--out", "out"], "not a rule file"),
        (["export", "rules.json", "--to", "cobol", "--out", "out"], "cobol"),
        (["place", "rules.json", "site.csv", "--banners", "site.csv", "--out", "out"], "'name'"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(tmp_path, arguments, named):
    result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
    assert result.exit_code in (1, 2) and result.stdout == ""
    assert named in result.stderr and len(result.stderr.splitlines()) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["rules.json", "site.csv"]


def test_the_demo_runs_the_whole_chain():
    text = run("demo", "--views", 100_000).stdout
    assert "section=sport" in text and "os=iOS" not in text


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from orangecontrib.clickstream.cli import cli; cli(['--help'], standalone_mode=False); "
        "assert not {'numpy', 'pandas', 'duckdb'} & set(sys.modules)"
    )
    assert b"discover" in subprocess.check_output([sys.executable, "-c", script])
    for name in COMMANDS:
        assert "Usage" in run(name, "--help").stdout
