import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.clickstream import count
from orangecontrib.clickstream.bridge.counts import counts_from_table, counts_table
from orangecontrib.clickstream.events import read_events
from orangecontrib.clickstream.widgets.compare_periods import OWComparePeriods
from tests.support import shops

FRAME = shops.shop(0, 28, rates={f"{shops.SAFARI} and at >= 22": 0.25}, traffic={"channel == 'social' and at >= 21": 4})


def table(frame):
    return counts_table(count(frame, **shops.ORDERS))


def day(text):
    return float(np.datetime64(text).astype(int))


@pytest.fixture
def widget(bench):
    widget = bench.create(OWComparePeriods)
    bench.send(widget.Inputs.data, table(FRAME))
    return widget


def test_selecting_a_cause_plots_it_and_sends_its_rows(bench, widget):
    assert "channel=social grew" in widget.answer.text() and len(bench.output(widget.Outputs.causes)) == 3
    bench.click_row(widget.causes, 1)
    rows, trend = counts_from_table(bench.output(widget.Outputs.selected)), widget.cause_plot.trend.frame
    assert rows.totals[0] == FRAME.query(shops.SAFARI)["visits"].sum() and len(rows.days.labels) == 28
    assert trend["rate"].iloc[-1] < trend["reference"].iloc[-1] / 3
    again = bench.reopen(widget)
    bench.send(again.Inputs.data, table(FRAME))
    assert again.cause_title.text() == "device=mobile AND browser=Safari" and "Safari fell" in bench.report(again)


def test_the_answer_follows_a_drag(bench, widget):
    widget.period_plot.plotItem.vb.dragged.emit(day("2024-03-17") + 0.4, day("2024-03-11") - 0.3, True)
    assert bench.output(widget.Outputs.selected) is None and "within the usual swing" in widget.answer.text()
    assert list(map(str, widget.comparison.periods)) == ["2024-03-04..2024-03-10", "2024-03-11..2024-03-17"]
    widget.period_plot.bands["before"].setRegion((day("2024-03-04") - 0.5, day("2024-03-06") + 0.6))
    assert str(bench.settle(widget).comparison.periods[0]) == "2024-03-04..2024-03-06"


def test_bad_periods_can_be_undone(bench, widget):
    widget.set_periods(None, "2030-01")
    assert bench.output(widget.Outputs.causes) is None and "no data in" in bench.messages(widget)[0]
    widget.usual.click()
    assert bench.output(widget.Outputs.causes) and not bench.messages(widget)


def test_two_tables_and_the_saved_report(bench, widget, tmp_path):
    bench.send(widget.Inputs.earlier, table(FRAME.query("date < '2024-03-25'").drop(columns="date")))
    bench.send(widget.Inputs.data, table(FRAME.query("date >= '2024-03-25'").drop(columns="date")))
    widget.page_button.click()
    dialog = widget.page_button.dialog
    dialog.title.setText("<b>Last week</b>")
    assert dialog.page.toPlainText().startswith("<b>Last week</b>")
    dialog.save(tmp_path)
    assert str(tmp_path) in dialog.status.text() and "Saved" not in dialog.status.text()
    dialog.save(tmp_path / "why.html")
    dialog.close()
    assert widget.picker.isHidden() and "channel=social grew" in (tmp_path / "why.html").read_text("utf-8")


def test_data_without_dates_ask_for_them(bench, widget):
    bench.send(widget.Inputs.data, Table("titanic"))
    assert "“Time” in Log Reader" in bench.messages(widget, "Warning")[0] and widget.comparison is None
    bench.send(widget.Inputs.data, table(FRAME))
    assert not bench.messages(widget) and widget.comparison is not None


def test_earlier_events_are_counted_by_the_later_datas_outcome(bench, widget, ad_report):
    dearer = ad_report.assign(Cost=2 * ad_report.Cost)
    bench.send(widget.Inputs.data, counts_table(count(dearer, ratio="Cost/Sales")))
    bench.send(widget.Inputs.earlier, read_events(ad_report))
    assert widget.comparison.before == pytest.approx(ad_report.Cost.sum() / ad_report.Sales.sum())
    assert widget.comparison.after == pytest.approx(2 * widget.comparison.before)
