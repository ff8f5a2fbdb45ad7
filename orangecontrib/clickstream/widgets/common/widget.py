"""Every widget's base does work off the GUI thread, shows errors plainly, and keeps users' text as text in reports."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, TypeVar

from AnyQt.QtCore import QMargins, QRect, QSize, QStandardPaths
from AnyQt.QtGui import QColor, QPalette, QShowEvent
from Orange.widgets.widget import Msg, OWWidget
from orangewidget.utils import getdeepattr, saveplot
from orangewidget.utils.signals import getsignals
from pyqtgraph import PlotItem

from ...base.errors import ClickstreamError
from ...base.progress import Progress
from .lane import Lane
from .plots import Plot
from .stored import annotation_of, fits
from .tables import FrameModel
from .wording import for_canvas

T = TypeVar("T")
MAIN = "main"
MOST_REPORTED_ROWS = 100
FRAME = QMargins(8, 36, 8, 8)
"""A window's frame takes at most about this. Its real size is not known until the window is on show."""
_PACKAGE = Path(__file__).resolve().parents[2]
_EXAMPLES = (_PACKAGE / "tutorials", _PACKAGE.parents[1] / "tutorials")
"""The example workflows lie here: in an installed copy, and in a checkout."""


class ClickstreamWidget(OWWidget, openclass=True):  # type: ignore[call-arg]
    """Subclasses derive their `Error`, `Warning` and `Information` groups from the ones here."""

    settings_version = 2
    """The first release stored version 1. Raise it, and write `migrate_settings`, when a setting changes its form."""
    size_hint = (980, 600)
    """This fits a 1366 × 768 screen with room for the window's frame."""

    class Error(OWWidget.Error):
        failed = Msg("{}")

    class Warning(OWWidget.Warning):
        pass

    class Information(OWWidget.Information):
        notes = Msg("{}")

    def __init__(self) -> None:
        super().__init__()
        self._lanes = {MAIN: Lane()}
        self._lanes[MAIN].progressed.connect(self._show_progress)
        self._input_lanes: dict[str, Lane] = {}
        for name in self.settingsHandler.provider.settings:
            default = getattr(type(self), name).default  # The provider's own default follows the latest value.
            if not fits(getattr(self, name), annotation_of(type(self), name, default)):
                setattr(self, name, deepcopy(default))
        hints = QPalette()
        hints.setColor(QPalette.PlaceholderText, QColor("#878787"))  # Orange's dark theme leaves it black on black.
        self.setPalette(hints)
        if self.want_main_area:
            self.resize(self.sizeHint())  # Left to itself, Qt opens a window at two thirds of the screen at most.

    @property
    def busy(self) -> bool:
        return any(lane.busy for lane in (*self._lanes.values(), *self._input_lanes.values()))

    @property
    def basedir(self) -> str | None:
        """Give the workflow's folder, once it has been saved."""
        return self.workflowEnv().get("basedir")

    @property
    def save_folder(self) -> Path:
        """Give the folder to offer for a new file: the workflow's, if that is the user's own, or else the documents."""
        if self.basedir and Path(self.basedir).resolve() not in _EXAMPLES:
            return Path(self.basedir)
        documents = QStandardPaths.writableLocation(QStandardPaths.DocumentsLocation)
        return Path(documents) if documents and Path(documents).is_dir() else Path.home()

    @property
    def failure(self) -> str:
        """Give the error on show, for a view to repeat where it has nothing else."""
        return str(next(iter(self.Error.active), ""))

    def run(self, work: Callable[[Progress], T], done: Callable[[T], object], lane: str = MAIN) -> None:
        """Call `work(progress)` on a thread, then `done(result)` here. It replaces what that lane was doing.

        `work` must not touch the widget. The main lane shows progress and holds the outputs back; other lanes are for
        previews and details. A `ClickstreamError` is shown, and in the main lane calls `clear`.
        """
        if lane not in self._lanes:
            self._lanes[lane] = Lane()
        self._lanes[lane].run(work, partial(self._on_done, lane, done), partial(self._on_exception, lane))
        if lane == MAIN:
            self.Error.failed.clear()
            self.progressBarInit()
            self.setInvalidated(True)

    def prepare_input(self, name: str, work: Callable[[Progress], T] | None, done: Callable[[T], object]) -> None:
        """Turn an input into what the widget works on, or with no `work` stop doing so. This outlasts `reset`."""
        if name not in self._input_lanes:
            self._input_lanes[name] = Lane()
            self._input_lanes[name].progressed.connect(self._show_progress)
        if work is None:
            self._input_lanes[name].cancel()
            self._show_if_idle()
            return
        self._input_lanes[name].run(work, partial(self._on_done, MAIN, done), partial(self._on_exception, MAIN))
        self.progressBarInit()
        self.setInvalidated(True)

    def cancel(self, lane: str = MAIN) -> None:
        if lane in self._lanes:
            self._lanes[lane].cancel()
        self._show_if_idle()

    def reset(self) -> None:
        """Stop all work, and forget messages and results: for when the input is gone."""
        for lane in self._lanes:
            self.cancel(lane)
        self.clear_messages()
        self.clear()

    def clear(self) -> None:
        """Withdraw the outputs. Extend this to empty the views too."""
        for name, _ in getsignals(type(self).Outputs):
            getattr(self.Outputs, name).send(None)

    def fail(self, message: object) -> None:
        """Stop the main work, show the message as an error, and withdraw the outputs."""
        self.cancel()
        self.Error.failed(for_canvas(message))
        self.clear()

    def show_notes(self, notes: Iterable[str]) -> None:
        text = for_canvas("\n".join(dict.fromkeys(notes)))
        self.Information.notes(text, shown=bool(text))

    def report_items(self, name: Any, items: Any = None) -> None:
        """Report pairs of a title and a value, under an optional name. Orange's own would read them as HTML."""
        if items is None:
            name, items = "", name
        pairs = items.items() if isinstance(items, Mapping) else items
        shown = [(key, value) for key, value in pairs if value is not None and value is not False]
        super().report_items(escape(name), [(escape(str(key)), escape(str(value))) for key, value in shown])

    def report_plot(self, name: Any = None, plot: Any = None) -> None:
        """Report a plot, by default the widget's own, under an optional name. An empty plot is left out."""
        if not isinstance(name, str):
            name, plot = "", name if plot is None else plot
        if plot is None:
            plot = getdeepattr(self, self.graph_name)
        view = _view_of(plot)
        if isinstance(view, Plot):
            if not view.plotItem.items:
                return
            view.prepare_for_export()
        super().report_plot(escape(name), plot)

    def save_graph(self) -> None:
        """Save the view, not its item, for which Orange calls an SVG exporter of pyqtgraph's that fails on Qt 6."""
        saveplot.save_plot(_view_of(getdeepattr(self, self.graph_name)), self.graph_writers)

    def report_frame(self, name: str, model: FrameModel) -> None:
        """Report a table as it is shown. Orange's own `report_table` would read users' text as HTML."""
        rows = model.texts(range(min(model.rowCount(), MOST_REPORTED_ROWS)))
        self.report_table(escape(name), [[escape(text) for text in row] for row in rows], header_rows=1)
        if model.rowCount() > MOST_REPORTED_ROWS:
            self.report_caption(f"The first {MOST_REPORTED_ROWS} of {model.rowCount():,} rows.")

    def sizeHint(self) -> QSize:
        wanted = QSize(*self.size_hint) if self.want_main_area else super().sizeHint()
        return wanted.boundedTo(self._room().size())

    def showEvent(self, event: QShowEvent) -> None:
        """Open wholly on the screen, title bar and all, wherever Qt or a stored geometry would put the window."""
        super().showEvent(event)
        room, place = self._room(), self.geometry()
        if event.spontaneous() or self.isMaximized() or room.contains(place):
            return
        place.setSize(place.size().boundedTo(room.size()))
        place.moveRight(min(place.right(), room.right()))
        place.moveBottom(min(place.bottom(), room.bottom()))
        place.moveTo(max(place.left(), room.left()), max(place.top(), room.top()))
        self.setGeometry(place)

    def _room(self) -> QRect:
        return self.screen().availableGeometry().marginsRemoved(FRAME)

    def onDeleteWidget(self) -> None:
        for lane in (*self._lanes.values(), *self._input_lanes.values()):
            lane.cancel()  # Orange's `shutdown` would hold the canvas until a database has answered.
        super().onDeleteWidget()

    def _show_progress(self, per_cent: int, stage: str) -> None:
        self.progressBarSet(per_cent)
        self.setStatusMessage(stage)

    def _show_if_idle(self) -> None:
        if self.isInvalidated() and not any(lane.busy for lane in (self._lanes[MAIN], *self._input_lanes.values())):
            self.progressBarFinished()
            self.setStatusMessage("")
            self.setInvalidated(False)

    def _on_done(self, lane: str, done: Callable[[T], object], result: T) -> None:
        try:
            done(result)
        except Exception as error:
            self._on_exception(lane, error)
        self._show_if_idle()

    def _on_exception(self, lane: str, error: Exception) -> None:
        message = "There is not enough memory." if isinstance(error, MemoryError) else for_canvas(error)
        self.Error.failed(message)
        if lane == MAIN:
            self.clear()
        self._show_if_idle()
        if not isinstance(error, ClickstreamError | MemoryError):
            raise error  # It is a fault of ours, which Orange offers to report.


def _view_of(plot: Any) -> Any:
    return plot.getViewWidget() if isinstance(plot, PlotItem) else plot
