"""Run widgets and workflows without the canvas, for the tests and the screenshots."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from AnyQt.QtCore import QEvent, Qt
from AnyQt.QtGui import QFont
from AnyQt.QtWidgets import QApplication
from Orange.canvas.config import Config
from orangecanvas.registry import WidgetRegistry
from orangecanvas.scheme.readwrite import PickleFallback
from orangecanvas.styles import breeze_dark

from orangecontrib.clickstream import tutorials

ROOT = Path(__file__).parents[1]
_INSTALLED = sorted(Path(tutorials.__file__).parent.glob("*.ows"))
"""These are the workflows of the add-on as it is installed, so that a file missing from the wheel fails the tests."""
STARTERS = [path for path in _INSTALLED if path.name.startswith("00-")]
TUTORIALS = [path for path in _INSTALLED if path not in STARTERS]


@cache
def application() -> QApplication:
    QApplication.setAttribute(Qt.AA_ShareOpenGLContexts)  # Lets reports load WebEngine later.
    app = QApplication(["clickstream", "-style", "fusion"])
    app.setFont(QFont("DejaVu Sans", 9))
    return app


@contextmanager
def dark_theme() -> Iterator[None]:
    light = application().palette()
    application().setPalette(breeze_dark())
    application().processEvents()
    try:
        yield
    finally:
        application().setPalette(light)


@contextmanager
def raising_crashes() -> Iterator[None]:
    """Raise, when the block ends, the first exception that Qt's slots have sent to `sys.excepthook`."""
    crashes: list[BaseException] = []
    usual, sys.excepthook = sys.excepthook, lambda kind, error, trace: crashes.append(error)
    try:
        yield
    finally:
        sys.excepthook = usual
        if crashes:
            raise crashes[0]


def wait_until(condition: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    application().processEvents()
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s.")
        time.sleep(0.003)
        application().processEvents()


def is_idle(widget: Any) -> bool:
    return not (widget.isInvalidated() or widget.isBlocking() or getattr(widget, "busy", False))


def messages(widget: Any, *groups: str) -> list[str]:
    """List the texts on show in the groups `Error`, `Warning` and `Information`; by default, the first two."""
    return [str(message) for group in groups or ("Error", "Warning") for message in getattr(widget, group).active]


def forget_settings(widget: Any) -> None:
    """Keep a widget's settings from becoming the defaults of the next one, in this process or on disk."""
    widget.saveSettings = lambda: None
    for name, setting in widget.settingsHandler.provider.settings.items():
        setting.default = getattr(type(widget), name).default


def flush_deletions() -> None:
    application().sendPostedEvents(None, QEvent.DeferredDelete)


@cache
def registry() -> WidgetRegistry:
    application()
    found, config = WidgetRegistry(), Config()
    config.widget_discovery(found).run(config.widgets_entry_points())
    return found


class Workflow:
    """A workflow is opened and, with `wait`, run to its end. `workflow["Rule Viewer"]` is the widget of that title.

    Settings that would make the canvas warn of executable code raise an error.
    """

    def __init__(self, path: Path, wait: bool = True) -> None:
        application()
        self.scheme = Config().workflow_constructor()
        self.scheme.set_runtime_env("basedir", str(path.parent))
        with path.open("rb") as stream:
            self.scheme.load_from(stream, registry=registry(), pickle_fallback=PickleFallback.RESTRICTED)
        self.widgets = {node.title: self.scheme.widget_for_node(node) for node in self.scheme.nodes}
        if wait:
            self.settle()

    def __getitem__(self, title: str) -> Any:
        return self.widgets[title]

    def __enter__(self) -> "Workflow":
        return self

    def __exit__(self, *error: object) -> None:
        for widget in self.widgets.values():
            forget_settings(widget)
        self.scheme.clear()
        application().sendEvent(self.scheme, QEvent(QEvent.Close))
        flush_deletions()

    def settle(self) -> None:
        """Wait until every widget has done its work, and passed its outputs on."""
        for _ in range(2):  # Some widgets start their work from a zero timer.
            wait_until(self._is_at_rest)

    def _is_at_rest(self) -> bool:
        signals = self.scheme.signal_manager
        if signals.has_pending() or signals.active_nodes() or signals.invalidated_nodes():
            return False
        return all(map(is_idle, self.widgets.values()))
