import pandas as pd
import pytest
from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtTest import QTest
from Orange.data import Table

from orangecontrib.clickstream import count
from orangecontrib.clickstream.bridge.counts import counts_from_table, counts_table
from orangecontrib.clickstream.widgets.attribute_inspector import OWAttributeInspector
from scripts.workflows import TUTORIALS
from tests.support import simulated

LESSONS_DATA = TUTORIALS[0].parent / "data"


def inspecting(bench, data, **settings):
    widget = bench.create(OWAttributeInspector, **{"tab": 1} | settings)
    bench.send(widget.Inputs.data, data)
    bench.picture(widget)
    return widget


def kept(bench, widget):
    return [variable.name for variable in bench.output(widget.Outputs.reduced).domain.attributes]


def click(bench, view, attribute, value):
    parents = [view.tree.topLevelItem(at) for at in range(view.tree.topLevelItemCount())]
    parent = next(each for each in parents if each.text(0).startswith(attribute))
    item = next(parent.child(at) for at in range(parent.childCount()) if parent.child(at).text(0) == value)
    view.tree.scrollToItem(item)
    QTest.mouseClick(view.tree.viewport(), Qt.LeftButton, pos=view.tree.visualItemRect(item).center())
    return bench.settle(view.window()).broken_down


def test_it_opens_on_a_breakdown_that_can_be_drilled_into(bench, shop):
    widget = bench.create(OWAttributeInspector)
    bench.send(widget.Inputs.data, shop, wait=False)
    bench.wait_until(lambda: widget.broken_down)
    view = widget.breakdown_view
    bench.picture(widget)
    assert view.isVisible() and [each.name for each in widget.broken_down.attributes[:2]] == ["device", "section"]
    phones = click(bench, view, "device", "mobile")
    assert phones.attributes[0].values.frame["value"][0] == "front" and "mobile" in view.trail.text()
    assert "device" not in [each.name for each in phones.attributes] and "mobile" in bench.report(widget)
    assert click(bench, view, "section", "front").rate == pytest.approx(0.018, rel=0.1)
    view.trail.linkActivated.emit("1")
    assert bench.settle(widget).broken_down.within == phones.within


def test_pooled_values_are_listed_at_a_click(bench):
    rows = pd.DataFrame({"page": [f"<b>{at}" for at in range(20)] * 2, "os": list("ab") * 20, "n": 500, "p": 5})
    widget = inspecting(bench, counts_table(count(rows, trials="n", positives="p", by=["page"])), tab=0)
    assert len(click(bench, widget.breakdown_view, "page", "12 other values").attributes[0].values.frame) == 20
    click(bench, widget.breakdown_view, "page", "<b>3")
    assert "&lt;b&gt;3" in widget.breakdown_view.trail.text()


def test_figure_22_of_the_thesis(bench):
    widget = inspecting(bench, Table(str(LESSONS_DATA / "video-and-photo.tab")))
    results = bench.output(widget.Outputs.results)
    assert [(str(row["attribute"]), str(row["kind"])) for row in results] == [
        ("photo", "primary"),
        ("video", "contextual"),
    ]
    bench.click_row(widget.table, 1)
    assert "p = 0.18" in widget.whole.test.text()
    bench.choose(widget.editor.rows[0].first, "0")
    assert widget.within.title.text() == "video, within photo=0" and "p < 0.001" in widget.within.test.text()
    assert widget.within.table.table.frame["positives"].tolist() == [21237, 23]
    assert widget.whole.plot.plotItem.vb.targetRange()[0] == widget.within.plot.plotItem.vb.targetRange()[0]
    assert "video, within photo=0" in bench.report(widget)


def test_contexts_from_the_map_and_by_hand(bench, shop):
    widget = inspecting(bench, shop)
    names = widget.map.names
    cell = QPointF(1 + names.index("section"), names.index("device"))
    assert widget.map.tip(cell).startswith("device, within section=")
    QTest.mouseClick(
        widget.map.viewport(), Qt.LeftButton, pos=widget.map.mapFromScene(widget.map.plotItem.vb.mapViewToScene(cell))
    )
    assert bench.settle(widget).within.title.text().startswith("device, within section=")
    assert "search's own test" in widget.within.test.text()
    bench.choose(widget.editor.adder, "browser")
    assert widget.within.title.text().endswith("AND browser=Chrome") and "by hand" in widget.within.test.text()
    widget.best_button.click()
    assert "by hand" not in bench.settle(widget).within.test.text()


def test_reduced_counts_are_merged_again_and_keep_their_days(bench, shop):
    widget = inspecting(bench, shop)
    assert kept(bench, widget) == ["device", "section"]
    reduced = counts_from_table(bench.output(widget.Outputs.reduced))
    assert len(reduced) == 15 and reduced.days.trials.sum() == counts_from_table(shop).trials.sum()
    bench.choose(widget.keep_choice, "selected")
    bench.click_row(widget.table, widget.map.names.index("age"))
    assert kept(bench, widget) == ["age"]


def test_simpsons_paradox_is_shown(bench):
    widget = inspecting(bench, counts_table(count(simulated.confounded(0, 1.3), **simulated.REPORT)))
    assert widget.notice.isVisible() and "Simpson's paradox" in widget.notice.text()
    widget.notice.linkActivated.emit(widget.notice.text().split('href="')[1].split('"')[0])
    assert bench.settle(widget).within.title.text().startswith("banner, within place=")


def test_the_titanics_faint_paradox_is_not_told(bench):
    widget = inspecting(bench, Table("titanic"))
    assert not any(each.everywhere for each in widget.inspected.inspection.reversals)
    assert len(bench.output(widget.Outputs.reduced)) == 2201


def test_a_ratio_is_inspected_across_its_rows(bench):
    widget = inspecting(bench, counts_table(count(simulated.spending(0, factor=3), ratio="cost/sales")))
    assert kept(bench, widget) == ["suit"] and "across rows" in widget.whole.test.text()


def test_alpha_decides_the_kind(bench):
    widget = inspecting(bench, Table(str(LESSONS_DATA / "hours-and-day.tab")))
    assert widget.inspected.inspection.findings["hrs"].kind == "primary"
    widget.numbers["alpha"].setValue(0.01)
    assert bench.settle(widget).inspected.inspection.findings["hrs"].kind == "contextual"
    assert bench.reopen(widget).numbers["alpha"].value() == 0.01


@pytest.mark.parametrize("name, value, positives", [("iris", "Iris-virginica", 50), ("titanic", "no", 1490)])
def test_the_value_whose_rate_is_shown(bench, name, value, positives):
    widget = inspecting(bench, Table(name))
    before = widget.whole.table.table.frame["rate"].tolist()
    bench.choose(widget.value_choice, value)
    frame = widget.whole.table.table.frame
    assert frame["positives"].sum() == positives and frame["rate"].tolist() != before
