"""The report as its reader will see it."""

import os
import re

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QShowEvent
from AnyQt.QtWidgets import QStackedWidget, QTextBrowser, QWidget

LONGEST_WEB_PAGE = 600_000
"""WebEngine takes a page as an address of at most 2 MB, in which a byte may take three."""
_STYLE = re.compile(r"<style>.*?</style>", re.DOTALL)


class PageView(QStackedWidget):
    """This view renders a page with QtWebEngine or, where that cannot run, shows it without its style sheet."""

    def __init__(self) -> None:
        super().__init__()
        self.html = ""
        self.text_view = QTextBrowser(openLinks=False)
        self.text_view.document().setDefaultStyleSheet("td, th { padding: 2px 8px }")
        self.web_view: QWidget | None = None
        self.addWidget(self.text_view)

    def set_html(self, html: str) -> None:
        self.html = html
        if self.isVisible():  # WebEngine starts processes, so a workflow that merely opens is spared it.
            self._render()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._render()

    def _render(self) -> None:
        fits = 0 < len(self.html.encode()) <= LONGEST_WEB_PAGE
        if fits and self.web_view is None and (view := _web_view()) is not None:
            self.web_view = view
            self.addWidget(view)
        if fits and self.web_view is not None:
            self.web_view.setHtml(self.html)
            self.setCurrentWidget(self.web_view)
        else:
            self.text_view.setHtml(_STYLE.sub("", self.html))
            self.setCurrentWidget(self.text_view)


def _web_view() -> QWidget | None:
    """Make WebEngine's view, if it is installed and can start."""
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    if is_root and not os.environ.get("QTWEBENGINE_DISABLE_SANDBOX"):
        return None  # Its sandbox refuses root by ending the whole program.
    try:
        from AnyQt.QtWebEngineWidgets import QWebEngineView
    except ImportError:
        return None
    view = QWebEngineView()
    view.setContextMenuPolicy(Qt.NoContextMenu)
    view.setAcceptDrops(False)
    return view
