"""The button that shows an answer as a report for people who do not use Orange, and saves it."""

from collections.abc import Callable
from pathlib import Path

from AnyQt.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QFormLayout, QLineEdit, QPushButton, QVBoxLayout

from ...base.errors import ClickstreamError
from ...base.files import write_text
from ...present.sections import Answer
from .forms import wrapped_label
from .page_view import PageView
from .widget import ClickstreamWidget


class ReportDialog(QDialog):
    """This window has a report's title, the page as its reader will see it, and a button to save it."""

    def __init__(self, widget: ClickstreamWidget, name: str) -> None:
        super().__init__(widget, windowTitle="Report")
        self._path = widget.save_folder / f"{name}.html"
        self._answer: Answer | None = None
        self.title, self.page, self.status = QLineEdit(placeholderText="Type your own"), PageView(), wrapped_label()
        self.title.textChanged.connect(self._render)
        buttons = QDialogButtonBox(QDialogButtonBox.Close, rejected=self.reject)
        save = buttons.addButton("Save…", QDialogButtonBox.ActionRole)
        save.setDefault(True)
        save.clicked.connect(self._on_save)
        heading, column = QFormLayout(), QVBoxLayout(self)
        heading.addRow("Title", self.title)
        column.addLayout(heading)
        column.addWidget(self.page, 1)
        column.addWidget(self.status)
        column.addWidget(buttons)
        self.resize(900, 620)

    def show_answer(self, answer: Answer) -> None:
        self._answer = answer
        self.status.clear()
        self._render()
        self.open()

    def save(self, path: Path) -> None:
        try:
            write_text(path, self.page.html)
        except ClickstreamError as error:
            self.status.setText(str(error))
        else:
            self._path = path
            self.status.setText(f"Saved {path}.")

    def _render(self) -> None:
        from ...export.report import report_page

        if self._answer is not None:
            self.page.set_html(report_page(self._answer, self.title.text().strip() or None))

    def _on_save(self) -> None:
        name, _ = QFileDialog.getSaveFileName(self, "Save Report", str(self._path), "Web page (*.html)")
        if name:
            self.save(Path(name))


class ReportButton(QPushButton):
    """This button opens the report of the answer that it was last offered. `name` is that of the file."""

    def __init__(self, widget: ClickstreamWidget, name: str) -> None:
        super().__init__("Report…", autoDefault=False, enabled=False, toolTip="See and save one page to pass on")
        self._widget, self._name = widget, name
        self._answer: Callable[[], Answer] | None = None
        self.dialog: ReportDialog | None = None
        self.clicked.connect(self._on_clicked)

    def offer(self, answer: Callable[[], Answer] | None) -> None:
        """Take what lays the present answer out, or None while there is no answer."""
        self._answer = answer
        self.setEnabled(answer is not None)

    def _on_clicked(self) -> None:
        if self._answer is not None:
            self.dialog = self.dialog or ReportDialog(self._widget, self._name)
            self.dialog.show_answer(self._answer())
