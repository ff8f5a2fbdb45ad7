"""The base of every widget: work off the GUI thread, plain error messages, and reports in which text stays text."""

import sys
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from html import escape
from threading import Event
from typing import Any, TypeVar

from AnyQt.QtCore import QSize, QTimer
from Orange.widgets.widget import Msg, OWWidget
from orangewidget.utils import getdeepattr, saveplot
from orangewidget.utils.signals import getsignals
from pyqtgraph import PlotItem

from ...base.errors import ClickstreamError
from ...base.progress import Progress
from .plots import Plot
from .tables import FrameModel

T = TypeVar("T")
MAIN = "main"
MOST_REPORTED_ROWS = 100
IDLE_TURN = 0.008
"""A turn of the event loop that is this short had nothing to paint."""
LONGEST_WAIT = 0.3
SWITCH_INTERVAL = 0.0002
_USUAL_SWITCH_INTERVAL = sys.getswitchinterval()
_working: set[int] = set()


def _share_lock(widget: object, working: bool) -> None:
    """Qt asks for Python's lock many times in one paint, and by default would wait 5 ms for a worker each time."""
    (_working.add if working else _working.discard)(id(widget))
    sys.setswitchinterval(SWITCH_INTERVAL if _working else _USUAL_SWITCH_INTERVAL)


@dataclass
class _Job:
    """The worker only writes to this and the GUI thread reads it, so no Qt object is touched across threads."""

    done: Callable[[Any], object]
    future: Future[Any] = field(init=False)
    share: float = 0.0
    stage: str = ""
    cancelled: bool = False
    painted: Event = field(default_factory=Event)

    def run(self, work: Callable[[Progress], T]) -> T:
        self.painted.wait(LONGEST_WAIT)
        return work(Progress(self.report, lambda: self.cancelled))

    def report(self, share: float, stage: str) -> None:
        self.share, self.stage = share, stage


class ClickstreamWidget(OWWidget, openclass=True):  # type: ignore[call-arg]
    """Subclasses derive their `Error`, `Warning` and `Information` groups from the ones here."""

    size_hint = (980, 600)
    """Fits a 1366 × 768 screen with room for the window's frame."""

    class Error(OWWidget.Error):
        failed = Msg("{}")

    class Warning(OWWidget.Warning):
        pass

    class Information(OWWidget.Information):
        notes = Msg("{}")

    def __init__(self) -> None:
        super().__init__()
        self._jobs: dict[str, _Job] = {}
        self._lanes: dict[str, ThreadPoolExecutor] = {}
        self._poll = QTimer(self, interval=10, timeout=self._collect)
        if self.want_main_area:
            self.resize(self.sizeHint())  # Left to itself, Qt opens a window at two thirds of the screen at most.

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    @property
    def failure(self) -> str:
        """The error on show, for a view to repeat where it has nothing else."""
        return str(next(iter(self.Error.active), ""))

    def run(self, work: Callable[[Progress], T], done: Callable[[T], object], lane: str = MAIN) -> None:
        """Call `work(progress)` on a thread, then `done(result)` here. It replaces what that lane was doing.

        `work` must not touch the widget. The main lane shows progress and holds the outputs back; other lanes are for
        previews and details. A `ClickstreamError` is shown, and in the main lane calls `clear`.
        """
        self._drop(lane)
        job = self._jobs[lane] = _Job(done)
        if lane not in self._lanes:
            self._lanes[lane] = ThreadPoolExecutor(1)
        job.future = self._lanes[lane].submit(job.run, work)
        self._start_when_idle(lane, job)
        _share_lock(self, True)
        if lane == MAIN:
            self.Error.failed.clear()
            self.progressBarInit()
            self.setInvalidated(True)
        self._poll.start()

    def cancel(self, lane: str = MAIN) -> None:
        self._drop(lane)
        if lane == MAIN:
            self._show_idle()

    def reset(self) -> None:
        """Stop all work, and forget messages and results: for when the input is gone."""
        for lane in list(self._jobs):
            self.cancel(lane)
        self.clear_messages()
        self.clear()

    def clear(self) -> None:
        """Withdraw the outputs. Extend this to empty the views too."""
        for name, _ in getsignals(type(self).Outputs):
            getattr(self.Outputs, name).send(None)

    def fail(self, message: object) -> None:
        self.cancel()
        self.Error.failed(str(message))
        self.clear()

    def show_notes(self, notes: Iterable[str]) -> None:
        text = "\n".join(dict.fromkeys(notes))
        self.Information.notes(text, shown=bool(text))

    def report_items(self, name: Any, items: Any = None) -> None:
        name, items = self._fix_args(name, items)
        pairs = items.items() if isinstance(items, Mapping) else items
        shown = [(key, value) for key, value in pairs if value is not None and value is not False]
        super().report_items(escape(name), [(escape(str(key)), escape(str(value))) for key, value in shown])

    def report_plot(self, name: Any = None, plot: Any = None) -> None:
        """An empty plot is left out, and one that is not on screen is given a size first."""
        name, plot = (name, plot) if isinstance(name, str) else ("", name if plot is None else plot)
        plot = getdeepattr(self, self.graph_name) if plot is None else plot
        view = plot.getViewWidget() if isinstance(plot, PlotItem) else plot
        if isinstance(view, Plot):
            if not view.plotItem.items:
                return
            view.prepare_for_export()
        super().report_plot(escape(name), plot)

    def save_graph(self) -> None:
        """Saves the view, not its item, for which Orange calls an SVG exporter of pyqtgraph's that fails on Qt 6."""
        plot = getdeepattr(self, self.graph_name)
        saveplot.save_plot(plot.getViewWidget() if isinstance(plot, PlotItem) else plot, self.graph_writers)

    def report_frame(self, name: str, model: FrameModel) -> None:
        """The table as it is shown. Orange's own `report_table` would read users' text as HTML."""
        rows = model.texts(range(min(model.rowCount(), MOST_REPORTED_ROWS)))
        self.report_table(escape(name), [[escape(text) for text in row] for row in rows], header_rows=1)
        if model.rowCount() > MOST_REPORTED_ROWS:
            self.report_caption(f"The first {MOST_REPORTED_ROWS} of {model.rowCount():,} rows.")

    def sizeHint(self) -> QSize:
        return QSize(*self.size_hint) if self.want_main_area else super().sizeHint()

    def onDeleteWidget(self) -> None:
        self._poll.stop()
        _share_lock(self, False)
        for lane, executor in self._lanes.items():
            self._drop(lane)
            executor.shutdown(wait=False)
        super().onDeleteWidget()

    def _start_when_idle(self, lane: str, job: _Job, asked: float = 0.0) -> None:
        """The window paints first, previews too. That would take twice as long beside work in Python."""
        now = time.monotonic()
        if self._jobs.get(lane) is not job:
            return
        if lane == MAIN and len(self._jobs) > 1:
            QTimer.singleShot(2, lambda: self._start_when_idle(lane, job))
        elif now - asked > IDLE_TURN:
            QTimer.singleShot(0, lambda: self._start_when_idle(lane, job, now))
        else:
            job.painted.set()

    def _drop(self, lane: str) -> None:
        if (job := self._jobs.pop(lane, None)) is not None:
            job.cancelled = True
            job.painted.set()
            job.future.cancel()

    def _show_idle(self) -> None:
        self.progressBarFinished()
        self.setStatusMessage("")
        self.setInvalidated(False)

    def _collect(self) -> None:
        # One at a time, so that the user's clicks come between them.
        if (lane := next((lane for lane, job in self._jobs.items() if job.future.done()), None)) is not None:
            self._finish(lane, self._jobs.pop(lane))
        if (main := self._jobs.get(MAIN)) is not None:
            self.progressBarSet(100 * main.share)
            self.setStatusMessage(main.stage)
        if not self._jobs:
            self._poll.stop()
            _share_lock(self, False)

    def _finish(self, lane: str, job: _Job) -> None:
        try:
            job.done(job.future.result())
        except Exception as error:
            expected = isinstance(error, ClickstreamError | MemoryError)
            self.Error.failed("There is not enough memory." if isinstance(error, MemoryError) else str(error))
            if lane == MAIN:
                self.clear()
            if not expected:
                raise  # A fault of ours: Orange offers to report it.
        finally:
            if lane == MAIN and MAIN not in self._jobs:
                self._show_idle()
