"""The button that saves a policy or a plan as a function."""

from collections.abc import Callable

from AnyQt.QtWidgets import QFileDialog, QMenu, QPushButton

from ...export import CHOOSER_FORMATS, DIALECTS, Choosing, export_rules
from .widget import ClickstreamWidget

_TITLES = {"python": "Python", "javascript": "JavaScript", "csv": "CSV", "sql": "SQL"}


class ExportButton(QPushButton):
    """This button offers the formats, asks for a file, and writes what `result` then gives."""

    def __init__(self, widget: ClickstreamWidget, noun: str, result: Callable[[], Choosing | None]) -> None:
        super().__init__(f"Export {noun.capitalize()}", autoDefault=False, enabled=False)
        self._widget, self._noun, self._result = widget, noun, result
        self.setMenu(menu := QMenu(self))
        for kind in ("python", "javascript", "csv"):
            menu.addAction(f"{_TITLES[kind]}…", lambda kind=kind: self.save(kind))
        dialects = menu.addMenu(_TITLES["sql"])
        for dialect in DIALECTS:
            dialects.addAction(f"{dialect}…", lambda dialect=dialect: self.save("sql", dialect))

    def save(self, kind: str, dialect: str | None = None) -> None:
        ending = CHOOSER_FORMATS[kind]
        start = self._widget.save_folder / f"{self._noun}{ending}"
        path, _ = QFileDialog.getSaveFileName(self, self.text(), str(start), f"{_TITLES[kind]} (*{ending})")
        if path and (result := self._result()) is not None:
            self._widget.run(lambda progress: export_rules(result, kind, dialect, path), lambda text: None, "export")
