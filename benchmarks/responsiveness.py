"""Time how long each widget keeps the GUI thread from its events, and what the add-on adds to Orange's start-up.

This finds freezes that a user would notice; there is no goal in milliseconds.
`pause_ms` is by the clock, so it includes waiting for a worker to release the GIL; `work_ms` is the thread's own time.
`collector_ms` is how much of that pause went to Python's cycle collector, which may start in any widget.
`answer_ms` is how long the user waits, from the action until the widget is idle again.
"""

import gc
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd

START_UP = """
import time
from Orange.canvas.config import Config
from orangecanvas.registry import WidgetRegistry
entries = list(Config.widgets_entry_points())
Config.widget_discovery(WidgetRegistry()).run([each for each in entries if each.name != "Clickstream"])
start = time.perf_counter(), time.thread_time()
Config.widget_discovery(WidgetRegistry()).run([each for each in entries if each.name == "Clickstream"])
print(time.perf_counter() - start[0], time.thread_time() - start[1])
"""


class Stopwatch:
    """A stopwatch keeps the longest of its laps."""

    def __init__(self) -> None:
        self.pause = self.work = self.collector = self._collecting = 0.0
        self.started = time.perf_counter()

    @contextmanager
    def lap(self) -> Iterator[None]:
        gc.callbacks.append(self._on_collection)
        clock, own, self._collecting = time.perf_counter(), time.thread_time(), 0.0
        yield
        self.work = max(self.work, time.thread_time() - own)
        time.sleep(0.001)
        self.pause, self.collector = max((self.pause, self.collector), (time.perf_counter() - clock, self._collecting))
        gc.callbacks.remove(self._on_collection)

    def figures(self) -> tuple[float, ...]:
        return self.pause, self.work, max(self.collector, 0), time.perf_counter() - self.started

    def _on_collection(self, phase: str, info: object) -> None:
        self._collecting += time.perf_counter() * (1 if phase == "stop" else -1)


def longest_pause(widget: Any, action: Callable[[], object]) -> tuple[float, ...]:
    """Do the action, then turn the event loop until the widget is idle and painted."""
    from scripts.workflows import application, is_idle

    quiet_turns, step, watch = 0, action, Stopwatch()
    while quiet_turns < 5:
        with watch.lap():
            step()
        quiet_turns = quiet_turns + 1 if is_idle(widget) else 0
        step = application().processEvents
    return watch.figures()


def start_up() -> list[float]:
    runs = (subprocess.check_output([sys.executable, "-c", START_UP]) for _ in range(5))
    return min(list(map(float, output.split())) for output in runs)


class Canvas:
    """It opens widgets, and lists the figures of all that is done to them."""

    def __init__(self) -> None:
        from scripts.workflows import registry

        self.kinds = {each.name: each.qualified_name.rsplit(".", 1) for each in registry().widgets("Clickstream")}
        self.rows: list[tuple[object, ...]] = []
        self.kept: list[Any] = []  # Or a worker could collect a window while it is being painted.

    def opened(self, name: str, what: str, **inputs: object) -> Any:
        module, kind = self.kinds[name]
        with (watch := Stopwatch()).lap():
            widget = getattr(sys.modules[module], kind)()
        self.kept.append(widget)
        self.rows.append((name, "being added", *watch.figures()))
        self.measure(widget, "being shown", widget.show)

        def feed() -> None:
            for socket, value in inputs.items():
                getattr(widget, f"set_{socket}")(value)
            widget.handleNewSignals()

        self.measure(widget, what, feed)
        return widget

    def measure(self, widget: Any, what: str, action: Callable[[], object]) -> None:
        from scripts.workflows import messages

        self.rows.append((widget.name, what, *longest_pause(widget, action)))
        assert not messages(widget, "Error"), messages(widget, "Error")  # An error would be quick.


def logs_and_visits(canvas: Canvas) -> None:
    opened, measure = canvas.opened, canvas.measure
    site = opened("Simulated Site", "opening")
    measure(site, "a million page views", partial(site.set_option, "views", 1_000_000))
    reader = opened("Log Reader", "a million page views", recipe=site.simulated.recipe)
    joiner = opened("Context Joiner", "a million page views", data=reader.events, weather=site.simulated.weather)
    opened("Roles and Weights", "a million page views", data=joiner.joined.events)
    opened("Compare Periods", "a million page views", data=joiner.joined.events)
    visits = opened("Visits", "a million page views", data=joiner.joined.events)
    visits.options = {"visits": 380_000}
    measure(visits, "380,000 simulated visits", partial(visits.set_option, "source", "simulated"))
    for tab in range(visits.tabs.count()):
        measure(visits, f"showing {visits.tabs.tabText(tab)}", partial(visits.tabs.setCurrentIndex, tab))
    measure(visits, "selecting some", partial(visits.pick, "length", "long", False))
    for name in ("Visit Predictor", "Proportional Intervals", "Decision Table", "DTNB"):
        opened(name, "380,000 simulated visits", data=visits.made.table)


def funnels(canvas: Canvas) -> None:
    from orangecontrib.clickstream.options import Shop
    from orangecontrib.clickstream.pipeline.recipe import Recipe
    from orangecontrib.clickstream.simulation.shop_files import write_shop

    opened, measure = canvas.opened, canvas.measure
    shop = opened("Simulated Shop", "opening")
    measure(shop, "500,000 visits", partial(shop.set_option, "visits", 500_000))
    with tempfile.TemporaryDirectory() as folder:
        table, _ = write_shop(folder, Shop(visits=500_000))
        reader = opened("Log Reader", "the events of 500,000 visits", recipe=Recipe((str(table),)))
        funnel = opened("Funnel", "the events of 500,000 visits", data=reader.events)
        measure(funnel, "selecting a step", partial(funnel.select, 1))
        measure(funnel, "selecting a rule", partial(funnel.table.selectRow, 0))
        measure(funnel, "counting in any order", partial(funnel.set_option, "any_order", True))
        measure(funnel, "two sides", partial(funnel.set_option, "side A", "device = mobile"))


def experiments(canvas: Canvas) -> None:
    from orangecontrib.clickstream.bridge.frames import table_from_frame
    from tests.support.experiments import planted

    test = canvas.opened("Experiment", "a million rows", data=table_from_frame(planted(0, 1_000_000), target="y"))
    canvas.measure(test, "selecting a subgroup", partial(test.select, 0))
    canvas.measure(test, "giving a success a value", partial(test.set_option, "value", "10"))


def counts_and_rules(canvas: Canvas) -> None:
    from AnyQt.QtCore import Qt

    from orangecontrib.clickstream import count
    from orangecontrib.clickstream.bridge.counts import counts_table
    from orangecontrib.clickstream.bridge.learner import SubgroupLearner
    from orangecontrib.clickstream.options import Settings
    from orangecontrib.clickstream.simulation import Site, simulate_counts

    opened, measure = canvas.opened, canvas.measure
    data = counts_table(count(simulate_counts(Site(), day=True), positives="clicks", trials="views", time="day"))
    usual = SubgroupLearner()(data)
    many = SubgroupLearner(Settings("top", top=100_000, depth=7, min_coverage=2000))(data)

    opened("Roles and Weights", "a table of 7 million page views", data=data)
    periods = opened("Compare Periods", "7 million page views", data=data)
    measure(periods, "picking other periods", partial(periods.set_periods, None, str(periods.comparison.periods[0])))
    discovery = opened("Subgroup Discovery", "7 million page views", data=data)
    measure(discovery, "moving a slider", partial(discovery.form.controls["depth"].slider.setValue, 3))
    discovery.options = {"method": "thesis", "chi2_filter": False, "covering": False}
    measure(discovery, "90,000 rules", discovery.commit.now)
    for name in ("Rule Scorecard", "Attribute Inspector", "Evaluate Rules"):
        opened(name, "7 million page views", data=data)
    for name in ("Banner Placement", "Rule Monitor"):
        opened(name, "7 million page views", model=usual, data=data)
    opened("Export Rules", "100,000 rules", model=many)
    viewer = opened("Rule Viewer", "100,000 rules", model=many)
    for column, what in ((1, "sorting by text"), (2, "sorting by rate")):
        measure(viewer, what, partial(viewer.table.horizontalHeader().sectionClicked.emit, column))
    measure(viewer, "selecting a rule", partial(viewer.table.selectRow, 5))
    measure(viewer, "scrolling to the end", viewer.table.scrollToBottom)
    for tab, title in enumerate(viewer.plots):
        measure(viewer, f"showing {title}", partial(viewer.tabs.setCurrentIndex, tab))
    viewer.tabs.setCurrentIndex(0)
    measure(viewer, "selecting all", viewer.table.selectAll)
    measure(viewer, "filtering", lambda: (viewer.filters.text.setText("tablet"), viewer.filters.edited.emit()))
    measure(viewer, "clearing the filter", lambda: (viewer.filters.text.clear(), viewer.filters.edited.emit()))
    measure(viewer, "selecting 30,000 in the plot", partial(viewer.funnel.picked.emit, viewer.funnel.shown[::3], False))
    measure(viewer, "sorting those", partial(viewer.table.sort_by, 4, Qt.AscendingOrder))


def run() -> pd.DataFrame:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    pause, work = start_up()
    canvas = Canvas()
    for scene in (logs_and_visits, funnels, experiments, counts_and_rules):
        scene(canvas)
    times = ["pause_ms", "work_ms", "collector_ms", "answer_ms"]
    rows = [("Orange", "finding the widgets, with no cache", pause, work, 0.0, pause), *canvas.rows]
    frame = pd.DataFrame(rows, columns=["widget", "action", *times])
    return frame.assign(**(1000 * frame[times]).round())


if __name__ == "__main__":
    print(run().to_string(index=False))
