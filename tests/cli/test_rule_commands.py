import io
import json
import subprocess
import sys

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
    assert "device=tablet   high        2.00 %" in run("discover", "site.csv", *OUTCOME).stdout
    records = json.loads(run("discover", "site.csv", *OUTCOME, "--json").stdout)
    assert records == load_rules("rules.json").to_frame().to_dict("records")
    options = ["--method", "thesis", "--direction", "high", "--no-covering", "--min-coverage", "0.1", "--json"]
    assert [rule["rule"] for rule in json.loads(run("discover", "site.csv", *OUTCOME, *options).stdout)] == [
        "device=tablet"
    ]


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
    assert json.loads(run("predict", "rules.json", "new.csv", "--json").stdout)[1]["rate"] == 0.02


def test_evaluate():
    summary = json.loads(run("evaluate", "site.csv", *OUTCOME, "--folds", 2, "--json").stdout)["summary"]
    assert summary["rate_high"]["mean"] == pytest.approx(0.02, rel=0.01)
    text = run("evaluate", "site.csv", *OUTCOME, "--method", "thesis,scorecard", "--test", "site.csv").stdout
    assert "Weighted bias" in text and "scorecard" in text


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
    assert "No drift in 10 periods" in run("monitor", "rules.json", "site.csv").stdout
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
    assert "section=sport" in run("demo", "--views", 100_000).stdout


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from orangecontrib.clickstream.cli import cli; cli(['--help'], standalone_mode=False); "
        "assert not {'numpy', 'pandas', 'duckdb'} & set(sys.modules)"
    )
    assert b"discover" in subprocess.check_output([sys.executable, "-c", script])
    for name in COMMANDS:
        assert "Usage" in run(name, "--help").stdout
