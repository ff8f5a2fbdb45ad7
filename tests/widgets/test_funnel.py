import pandas as pd
import pytest
from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtTest import QTest

from orangecontrib.clickstream.bridge.frames import table_from_frame
from orangecontrib.clickstream.context import add_context
from orangecontrib.clickstream.events.steps import written_step
from orangecontrib.clickstream.options import ContextSettings
from orangecontrib.clickstream.widgets.funnel import OWFunnel
from orangecontrib.clickstream.widgets.funnel_parts.choices import sight_choices
from orangecontrib.clickstream.widgets.simulated_shop import OWSimulatedShop
from tests.support.reading import read
from tests.support.shop import EVENT_STEPS, shop_events

STEPS = [("is", step) for step in EVENT_STEPS]


@pytest.fixture(scope="module")
def frame():
    return shop_events(visits=10_000)


@pytest.fixture(scope="module")
def events(frame):
    return read(frame)


def opened(bench, data, **options):
    widget = bench.create(OWFunnel, options=options)
    bench.send(widget.Inputs.data, data)
    return widget


def rules_sent(bench, widget):
    return [rule.text for rule in bench.output(widget.Outputs.model).rules]


def test_steps_are_picked_from_what_occurs(bench, events):
    widget = opened(bench, events)
    assert widget.found.funnel.steps["step"].tolist() == ["product", "cart", "shipping", "payment", "purchase"]
    step = widget.found.funnel.steps.sort_values("rate")["step"].iloc[0]
    assert f" and {step}: " in widget.summary.text().partition("leaks most between")[2]
    widget.form.controls["steps"].set_value([("is", None)] * 2)
    widget.form.controls["steps"].edited.emit()
    assert widget.plot.placeholder == "Pick two or more steps on the left."
    for (_, text), step in zip(
        widget.form.controls["steps"].rows.values(), ["cart", "/checkout/shipping"], strict=False
    ):
        text.setCurrentIndex(text.findText(step))
        text.activated.emit(text.currentIndex())
    assert bench.settle(widget).found.funnel.steps["step"].tolist() == ["cart", "/checkout/shipping"]


def test_a_click_on_a_step_sends_its_rules_and_their_visits(bench, events):
    widget = opened(bench, events, steps=STEPS)
    assert rules_sent(bench, widget) == ["source=social"]
    bench.picture(widget)
    point = widget.plot.mapFromScene(widget.plot.plotItem.vb.mapViewToScene(QPointF(0.5, 3)))
    QTest.mouseClick(widget.plot.viewport(), Qt.LeftButton, pos=point)
    assert rules_sent(bench, widget) == ["device=mobile AND browser=Safari"]
    visits, at_steps = bench.output(widget.Outputs.visits), widget.found.funnel.steps["visits"]
    assert (len(visits), visits.Y.sum()) == (at_steps[2], at_steps[3])
    bench.click_row(widget.table, 0)
    assert len(bench.output(widget.Outputs.visits)) == widget.table.table.frame["trials"][0]

    again = bench.reopen(widget)
    bench.send(again.Inputs.data, events)
    assert rules_sent(bench, again) == ["device=mobile AND browser=Safari"]
    QTest.keyClick(again.plot, Qt.Key_Up)
    assert rules_sent(bench, again) == [] and "No subgroup" in again.table.placeholder
    assert "source=social" in bench.report(again)


def test_a_table_context_and_a_goals_visits_all_serve(bench, frame, events):
    with_context = add_context(events, ContextSettings(context="weekday"))
    by_goal = add_context(read(frame, goal="purchase"), ContextSettings(context="weekday"))
    table = table_from_frame(frame.assign(time=frame["time"].dt.tz_localize(None)))
    for data in (table, with_context, by_goal):
        widget = opened(bench, data, steps=STEPS[:2], ignore=["browser"])
        counts = widget.found.funnel.stages[1].counts
        assert counts.totals == tuple(frame["event"].value_counts()[EVENT_STEPS[:2]])
        assert ("weekday" in counts.names) == (data is not table) and "browser" not in counts.names


def visits_of(*kinds):
    """Make events from pairs of how many visits there are, and the events that each has."""
    paths = [path.split() for times, path in kinds for _ in range(times)]
    rows = [
        (f"v{number}", event, pd.Timestamp("2024-03-04") + pd.Timedelta(hours=number, minutes=at))
        for number, path in enumerate(paths)
        for at, event in enumerate(path)
    ]
    return read(pd.DataFrame(rows, columns=["session_id", "event", "time"]))


@pytest.mark.parametrize(
    ("buyers", "steps", "any_order"),
    [
        ([(20, "cart payment shipping purchase")], "cart payment shipping purchase", False),
        ([(10, "cart shipping payment purchase"), (10, "cart payment purchase")], "cart payment purchase", False),
        ([(10, "cart payment purchase"), (10, "payment purchase cart")], "cart payment purchase", True),
    ],
)
def test_the_suggested_steps_are_those_that_buyers_take(bench, buyers, steps, any_order):
    funnel = opened(bench, visits_of((30, "cart"), *buyers)).found.funnel
    assert (funnel.steps["step"].tolist(), funnel.any_order) == (steps.split(), any_order)
    assert funnel.stages[-1].visits == 20


def test_buyers_who_are_not_counted_are_told_of_and_a_button_counts_them(bench):
    events = visits_of((5, "cart shipping purchase"), (9, "shipping cart purchase"), (6, "cart purchase"), (9, "cart"))
    widget = opened(bench, events, steps=[("is", step) for step in ("cart", "shipping", "purchase")])
    for said, button in (("15 of the 20", "Count in Any Order"), ("6 of the 20", "Leave Out shipping")):
        assert f"{said} visits with purchase are not counted" in widget.summary.text()
        assert widget.remedy_button.text() == button
        widget.remedy_button.click()
        bench.settle(widget)
    assert widget.found.funnel.steps["visits"].tolist() == [29, 20] and widget.remedy_button.isHidden()
    widget.page_button.click()
    assert "No other visit reaches purchase" in widget.page_button.dialog.page.html
    widget.page_button.dialog.close()


@pytest.mark.parametrize("any_order", [False, True])
def test_beginning_at_a_step_is_no_finding_about_it(bench, any_order):
    events = visits_of((200, "product cart"), (200, "product"), (200, "cart product"))
    widget = opened(bench, events, steps=STEPS[:2], any_order=any_order)
    assert widget.found.funnel.to_frame().empty


def test_sides_and_sights_are_picked_from_lists(bench, events):
    widget = opened(bench, events, steps=STEPS[:2])
    side, saw = (widget.form.controls[key] for key in ("side A", "saw"))
    for at in (side.findText("\"device\" = 'mobile'"), side.count() - 1):
        side.setCurrentIndex(at)
        side.activated.emit(at)
        assert bench.settle(widget).found.funnel.sides == [side.itemText(at), "the rest"]
    saw.items["product"].trigger()
    assert "saw product" in bench.settle(widget).found.funnel.stages[1].trials
    assert list(sight_choices(["cart", "payment_error"])) == ["payment_error", "cart"]


def test_a_button_asks_whether_errors_matter(bench):
    events = visits_of(
        *[(16, "cart purchase"), (4, "cart"), (1, "cart card_error purchase"), (7, "cart card_error")] * 9
    )
    widget = opened(bench, events, steps=[("is", "cart"), ("is", "purchase")])
    assert widget.found.funnel.to_frame().empty and "card_error" in widget.errors_button.text()
    widget.errors_button.click()
    assert "matters most is saw card_error=yes" in bench.settle(widget).summary.text()
    assert widget.errors_button.isHidden()


def test_a_segment_is_still_named_when_its_error_takes_its_place(bench):
    kinds = [(18, "home cart purchase"), (2, "home cart"), (9, "ad cart purchase"), (1, "ad cart"), (10, "ad cart bug")]
    widget = opened(bench, visits_of(*kinds * 9), steps=[("is", "cart"), ("is", "purchase")], saw=["bug"])
    weightiest, displaced = widget.summary.text().splitlines()[-2:]
    assert "matters most is saw bug=yes" in weightiest and "stands out: first event=" in displaced


def test_a_step_that_never_occurs_is_named(bench, events):
    widget = opened(bench, events, steps=[STEPS[0], ("is", "crat")])
    assert "nearest events are 'cart'" in widget.plot.placeholder and bench.output(widget.Outputs.model) is None


@pytest.mark.parametrize(
    ("how", "text", "step"),
    [
        ("is", "cart", "cart"),
        ("is", "https://shop.example/a.html?x=1", r"^/a\.html$"),
        ("starts with", "/a+b", r"^/a\+b"),
        ("contains", "thanks", "^.*thanks"),
        ("matches", "a|b", "^.*(?:a|b)"),
    ],
)
def test_the_ways_to_match(how, text, step):
    assert written_step(how, text) == step


def test_the_simulated_shop_hides_its_truth_until_asked(bench):
    options = {"visits": 200, "own_drop_outs": False, "drop_outs": [("cart", "device=tablet", None, 0.5, 0)]}
    widget = bench.create(OWSimulatedShop, options=options | {"as_log": True})
    assert bench.output(widget.Outputs.recipe).events().access_log
    assert bench.output(widget.Outputs.truth) is None and "tablet" not in bench.report(widget)
    revealed = bench.report(bench.create(OWSimulatedShop, options=options, reveal=True))
    assert "device = tablet" in revealed and "✗ missed" in revealed
