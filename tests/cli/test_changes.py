import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from orangecontrib.clickstream import load_rules
from orangecontrib.clickstream.cli import cli
from tests.support.shops import SAFARI, shop

ORDERS = "--positives orders --trials visits"


def run(line, status=0):
    result = CliRunner().invoke(cli, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = shop(0, rates={f"{SAFARI} and at >= 8": 0.25})
    for name, rows in {
        "both": frame,
        "old": frame.query("date < '2024-03-11'"),
        "new": frame.query("date > '2024-03-10'"),
    }.items():
        rows.to_csv(f"{name}.csv", index=False)


def test_compare_takes_one_input_or_two():
    assert "browser=Safari fell from" in run(f"compare both.csv {ORDERS} --report why.html")
    assert "data:image/svg+xml" in Path("why.html").read_text("utf-8")
    parts = json.loads(run(f"compare --before old.csv --after new.csv {ORDERS} --json --report why.html"))
    assert "old.csv and new.csv" in Path("why.html").read_text("utf-8")
    assert [part["kind"] for part in parts] == ["rate", "rest"]
    run(f"compare both.csv {ORDERS} --report both.csv", status=1)


def test_a_nightly_job():
    run(f"count old.csv {ORDERS} --save old.counts")
    run("discover old.counts --out rules.json")
    run("count old.counts new.csv --save all.counts")
    assert load_rules("rules.json").sources == ("old.counts",)
    line = "monitor rules.json all.counts --state alarms.json --report mail.html"
    assert "NEW: device=mobile AND browser=Safari" in run(line, status=3)
    assert "NEW" not in run(line, status=3) and "<li>Continuing" in Path("mail.html").read_text("utf-8")
