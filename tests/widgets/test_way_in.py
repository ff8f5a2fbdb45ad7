"""From a file to an answer, with no setting but the outcome."""

import ast
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from AnyQt.QtCore import QMimeData, QPointF, QUrl
from Orange.widgets.evaluate.owpredictions import OWPredictions
from orangecanvas.document.schemeedit import SchemeEditWidget

from orangecontrib import clickstream
from orangecontrib.clickstream import count
from orangecontrib.clickstream.bridge.counts import counts_from_table
from orangecontrib.clickstream.bridge.learner import SubgroupLearner
from orangecontrib.clickstream.counts.file import save_counts
from orangecontrib.clickstream.pipeline import preview
from orangecontrib.clickstream.widgets.common import rows
from orangecontrib.clickstream.widgets.common.wording import CONTROLS, for_canvas
from orangecontrib.clickstream.widgets.compare_periods import OWComparePeriods
from orangecontrib.clickstream.widgets.log_reader import OWLogReader
from orangecontrib.clickstream.widgets.log_reader_parts.drop import LogDropHandler
from orangecontrib.clickstream.widgets.roles_and_weights import OWRolesAndWeights
from orangecontrib.clickstream.widgets.rule_monitor import OWRuleMonitor
from orangecontrib.clickstream.widgets.subgroup_discovery import OWSubgroupDiscovery
from scripts.workflows import STARTERS, Workflow, messages, raising_crashes, registry

EXAMPLES = STARTERS[0].parent

AGENTS = {
    "desktop": "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:109.0) Gecko/20100101 Firefox/115.0",
    "mobile": "Mozilla/5.0 (Android 13; Mobile; rv:109.0) Gecko/115.0 Firefox/115.0",
}


@pytest.fixture(scope="module")
def visits():
    """Make three weeks of visits, in which desktops go on to the cart four times as often as phones."""
    rng, size = np.random.default_rng(0), 900
    frame = pd.DataFrame({"user_id": range(size), "device": rng.choice(list(AGENTS), size)})
    frame["time"] = pd.date_range("2024-03-04", "2024-03-24 23:00", size).floor("s")
    return frame.assign(converted=(rng.random(size) < np.where(frame.device == "desktop", 0.6, 0.15)).astype(int))


@pytest.fixture(scope="module")
def files(visits, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    later = visits[visits.converted == 1].assign(event="cart", time=visits.time + pd.Timedelta("1min"))
    events = pd.concat([visits.assign(event="product"), later]).drop(columns="converted").sort_values("time")
    events.to_csv(folder / "event-table", index=False)
    lines = (
        f"10.0.{row.user_id // 250}.{row.user_id % 250} - - [{row.time:%d/%b/%Y:%H:%M:%S} +0000] "
        f'"GET /{row.event} HTTP/1.1" 200 5 "-" "{AGENTS[row.device]}"\n'
        for row in events.itertuples()
    )
    (folder / "access-log").write_text("".join(lines))
    report = visits.groupby([visits.time.dt.date, "device"]).converted.agg(orders="sum", visits="size")
    for name in ("ad-report", "daily-report"):
        report.to_csv(folder / name)
    visits.rename(columns={"device": "variant"}).to_csv(folder / "ab-test", index=False)
    return folder


def drop(scheme, path):
    data, document = QMimeData(), SchemeEditWidget()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    document.setRegistry(registry())
    document.setScheme(scheme)
    event = SimpleNamespace(mimeData=lambda: data, scenePos=QPointF)
    return LogDropHandler().accepts(document, event) and LogDropHandler().doDrop(document, event)


def pick_goal(reader, text, how="is"):
    goal = reader.panel.controls["goal"]
    goal.how.set_value(how)
    goal.text.setEditText(text)
    goal.text.activated.emit(0)


@pytest.mark.parametrize("path", STARTERS, ids=lambda path: path.stem)
def test_a_starter_needs_only_a_file_and_its_goal(path, files):
    with raising_crashes(), Workflow(path) as flow:
        assert not any(map(messages, flow.widgets.values()))
        flow["Log Reader"].open_files([str(files / path.stem.removeprefix("00-your-"))])
        flow.settle()
        if cart := [step for step in flow["Log Reader"].panel.steps if "cart" in step]:
            pick_goal(flow["Log Reader"], cart[0])
            flow.settle()
            assert len(flow["Funnel"].found.funnel.stages) == 2
        assert not {title: said for title, widget in flow.widgets.items() if (said := messages(widget))}
        if "Experiment" in flow.widgets:
            assert flow["Experiment"].test.best_arm == "desktop"
        else:
            assert flow["Compare Periods"].comparison is not None
            assert "daily" in path.stem or len(flow["Subgroup Discovery"].rules)


def test_a_dropped_file_fills_an_empty_reader_or_else_makes_one(files):
    with raising_crashes(), Workflow(EXAMPLES / "00-your-ab-test.ows") as flow:
        assert not drop(flow.scheme, files / "model.pkcls")
        assert drop(flow.scheme, files / "ab-test") and len(flow.scheme.nodes) == 2
        assert drop(flow.scheme, files / "access-log")
        flow.widgets["new"] = flow.scheme.widget_for_node(flow.scheme.nodes[2])
        flow.settle()
        assert flow["Log Reader"].events.count() == 900
        assert flow["new"].panel.found.text() == "This is an access log (Apache combined)."


def test_a_button_adds_the_next_widget_once_and_can_be_undone(files):
    with raising_crashes(), Workflow(EXAMPLES / "00-your-ab-test.ows") as flow:
        document, reader = SchemeEditWidget(), flow["Log Reader"]
        document.setRegistry(registry())
        document.setScheme(flow.scheme)
        reader.open_files([str(files / "ab-test")])
        flow.settle()
        before = len(flow.scheme.nodes)
        for name in ("Experiment", "Roles and Weights", "Roles and Weights"):
            reader.next_buttons.buttons[name].click()
        assert len(flow.scheme.nodes) == before + 1
        link = flow.scheme.links[-1]
        assert (link.source_channel.name, link.sink_node.title) == ("Events", "Roles and Weights")
        document.undoStack().undo()
        assert len(flow.scheme.nodes) == before
        assert not reader.save_folder.is_relative_to(EXAMPLES)


def test_a_files_tables_are_offered_as_a_list(bench, files, tmp_path):
    (path := tmp_path / "ga4.csv").write_text("# A\nDay,Users\n1,5\n2,6\n\n# B\nCountry,Sessions\nCZ,7\nDE,8\nFR,9\n")
    reader = bench.create(OWLogReader, state={"inputs": [str(path)]})
    assert "Country" in reader.panel.tables.itemText(2) and "2 tables" in reader.failure
    bench.choose(reader.panel.tables, "2")
    assert reader.events.names == ["Country", "Sessions"]
    reader.open_files([str(files / "ab-test")])
    assert bench.settle(reader).events.count() == 900


def test_a_window_opens_within_the_screen(bench):
    widget = bench.create(OWSubgroupDiscovery)
    room = widget.screen().availableGeometry()
    widget.setGeometry(0, -40, room.width(), room.height() + 200)
    widget.show()
    assert widget.geometry().top() > room.top() + 20 and widget.geometry().bottom() <= room.bottom()


def test_a_log_leads_to_rules_with_only_a_goal(bench, files, visits):
    reader = bench.create(OWLogReader, state={"inputs": [str(files / "access-log")]})
    discovery = bench.create(OWSubgroupDiscovery)
    assert reader.panel.steps == ["/product", "/cart"]
    bench.send(discovery.Inputs.data, bench.output(reader.Outputs.events))
    assert "as the Goal in Log Reader" in bench.messages(discovery, "Error")[0]
    for text, how in [
        ("https://shop.example/cart?a=1", "is"),
        ("www.shop.example/ca", "starts with"),
        ("art", "contains"),
    ]:
        pick_goal(reader, text, how)
        assert bench.settle(reader).rates.days["positives"].sum() == visits.converted.sum()
    goal = bench.reopen(reader).panel.controls["goal"]
    assert (goal.how.value(), goal.text.value()) == ("contains", "art")
    bench.send(discovery.Inputs.data, bench.output(reader.Outputs.events))
    assert discovery.rules.used_attributes[0] in ("device", "os") and not bench.messages(discovery)


def test_a_sample_is_never_taken_for_the_data(bench, files, visits, monkeypatch):
    monkeypatch.setattr(preview, "MOST_SAMPLED_ROWS", 100)
    reader = bench.create(OWLogReader, state={"inputs": [str(files / "ab-test")]})
    roles = bench.create(OWRolesAndWeights)
    bench.send(roles.Inputs.data, bench.output(reader.Outputs.data)[:, ["variant", "converted"]])
    counts = counts_from_table(bench.output(roles.Outputs.counts))
    assert (counts.trials.sum(), counts.positives.sum()) == (900, visits.converted.sum())
    for widget in (roles, bench.create(OWSubgroupDiscovery)):
        bench.send(widget.Inputs.data, bench.output(reader.Outputs.sample)[:, ["variant", "converted"]])
        assert "only a sample of 900" in bench.messages(widget, "Error")[0]
    monkeypatch.setattr(rows, "MOST_CELLS", 1000)
    reader.commit.now()
    assert bench.output(reader.Outputs.data) is None and "too many" in bench.messages(reader, "Information")[0]


def test_saved_counts_are_compared_and_monitored(bench, visits, tmp_path):
    for week, part in visits.groupby(visits.time.dt.isocalendar().week):
        save_counts(count(part, target="converted"), tmp_path / f"{week}.counts")
    saved = bench.output(bench.create(OWLogReader, state={"inputs": [str(tmp_path)]}).Outputs.events)
    compare, monitor = bench.create(OWComparePeriods), bench.create(OWRuleMonitor)
    bench.send(compare.Inputs.data, saved)
    assert compare.comparison.after == pytest.approx(visits.converted[visits.time >= "2024-03-18"].mean())
    bench.send(monitor.Inputs.model, SubgroupLearner()(saved))
    bench.send(monitor.Inputs.data, saved)
    assert "learned from" in monitor.verdict.text()


def test_predictions_on_counts_show_the_rate(bench, shop, shop_model):
    widget = bench.create(OWPredictions)
    bench.send(widget.Inputs.data, shop)
    bench.send(widget.Inputs.predictors, shop_model, key=0, index=0)
    view = widget.predictionsview
    shown = view.itemDelegateForColumn(0).displayText(view.model().index(0, 0).data(), None)
    assert float(shown) == pytest.approx(shop_model.annotated(shop).get_column("predicted rate")[0], rel=1e-3)


def test_no_message_reaches_the_canvas_with_a_flag_or_an_argument():
    package, left = Path(clickstream.__file__).parent, []
    for part in ("analysis", "bridge", "context", "counts", "discovery", "events", "pipeline", "visits", "widgets"):
        for path in (package / part).rglob("*.py"):
            if path.name == "wording.py":
                continue
            nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
            docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
            texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant) and id(node) not in docstrings]
            left += [text for text in texts if re.search(r"(?<![\w-])--[a-z]|`[a-z_]+`", for_canvas(text))]
    assert left == []
    assert for_canvas("No column '--time'; name it (--time).") == f"No column '--time'; name it ({CONTROLS['time']})."
