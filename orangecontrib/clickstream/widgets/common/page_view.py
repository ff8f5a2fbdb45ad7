"""The report as its reader will see it."""

import re

from AnyQt.QtGui import QShowEvent
from AnyQt.QtWidgets import QTextBrowser

_BROWSERS_STYLE = re.compile(r"<style>.*?</style>", re.DOTALL)
_STYLE = """
h2 { margin-top: 20px }
li { margin-bottom: 4px }
th { background: #eef1f4 }
.lead { font-size: large }
.subtitle { color: #555 }
.warning { background: #fff3cd }
"""
"""Qt reads only a little of CSS, so this stands in for the page's own style."""


class PageView(QTextBrowser):
    """This view renders a report without QtWebEngine. It is white in any theme, as the report's charts are."""

    def __init__(self) -> None:
        super().__init__(openLinks=False, styleSheet="QTextBrowser { background: white; color: black }")
        self.html = self._rendered = ""
        self.document().setDefaultStyleSheet(_STYLE)
        self.document().setDocumentMargin(20)

    def set_html(self, html: str) -> None:
        self.html = html
        if self.isVisible():  # Laying out a long table takes a while, which a closed widget is spared.
            self._render()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._render()

    def _render(self) -> None:
        if self._rendered != self.html:
            self._rendered = self.html
            self.setHtml(_BROWSERS_STYLE.sub("", self.html))
