"""Export Rules: a model as SQL, Python, JavaScript, CSV, a report or a rule file; and rule files as models."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

from AnyQt.QtCore import QUrl
from AnyQt.QtGui import QDesktopServices, QFontDatabase
from AnyQt.QtWidgets import QApplication, QFileDialog, QPlainTextEdit, QPushButton, QStackedWidget
from Orange.misc.environ import cache_dir
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..base.files import protect_input, write_text
from ..base.text import plural
from ..export import DIALECTS, FORMATS, export_rules
from ..rules import RuleModel
from ..rules.file import read_rule_file, to_json
from .common.controls import Text
from .common.forms import Choice, Form, wrapped_label
from .common.page_view import PageView
from .common.signals import SubgroupModel
from .common.widget import ClickstreamWidget

RULE_FILE = "rules"
KINDS = {
    "html": ("Report", "One HTML page with charts, for people who do not use Orange."),
    "sql": ("SQL", "A SELECT over a table named events, which adds segment and rate."),
    "python": ("Python", "One file with no dependencies, and a function predict(row)."),
    "javascript": ("JavaScript", "An ES module with no dependencies, and a function predict(row)."),
    "csv": ("CSV", "A row for each rule, safe to open in a spreadsheet."),
    RULE_FILE: ("Rule file", "The whole model as JSON, to load here, in Python or with the command."),
}
ENDINGS = FORMATS | {RULE_FILE: ".json"}
MOST_PREVIEWED_LINES, LONGEST_PREVIEWED_LINE = 400, 1000


def export(rules: RuleModel, kind: str, dialect: str, title: str, out: Path | None = None) -> str:
    """Export the rules as one of `KINDS`, and write the text to `out` if that is given."""
    if kind != RULE_FILE:
        return export_rules(
            rules, kind, dialect if kind == "sql" else None, out, title if title and kind == "html" else None
        )
    text = to_json(rules)
    if out is not None:
        write_text(out, text)
    return text


def preview_of(text: str) -> str:
    """Keep the first lines of a text, which may be a hundred megabytes long, and cut long ones short."""
    start = text[: 4 * MOST_PREVIEWED_LINES * LONGEST_PREVIEWED_LINE]
    lines = start.split("\n", MOST_PREVIEWED_LINES)
    shown = [line if len(line) <= LONGEST_PREVIEWED_LINE else f"{line[:LONGEST_PREVIEWED_LINE]}…" for line in lines]
    if any(lines[MOST_PREVIEWED_LINES:]) or len(start) < len(text):
        shown[MOST_PREVIEWED_LINES:] = ["… The preview ends here; Save and Copy take it all."]
    return "\n".join(shown)


class OWExportRules(ClickstreamWidget):
    name = "Export Rules"
    description = "Make a report of the rules, or write them as SQL, Python, JavaScript or CSV; or load a rule file."
    icon = "icons/export_rules.svg"
    priority = 100
    keywords = "export rules, report, save, load, sql, python, javascript, csv, html, json, deploy"
    size_hint = (1180, 680)

    class Inputs:
        model = Input("Model", SubgroupModel)

    class Outputs:
        model = Output("Model", SubgroupModel, dynamic=False)

    class Information(ClickstreamWidget.Information):
        saved = Msg("Saved {}.")

    kind: str = Setting("html")
    dialect: str = Setting("duckdb")
    report_title: str = Setting("", schema_only=True)
    """If it is empty, the report is titled by what was counted."""
    rule_file: str = Setting("", schema_only=True)
    """Relative to the workflow's folder, if it is inside it."""

    def __init__(self) -> None:
        super().__init__()
        self.connected: SubgroupModel | None = None
        self.model: SubgroupModel | None = None
        self.text = ""
        self.controlArea.layout().addStrut(260)
        self.origin = wrapped_label()
        self.load_button = QPushButton("Load a rule file…", autoDefault=False, clicked=self._on_load)
        self.form = Form(self._on_option)
        self.form.add("kind", "", Choice({kind: title for kind, (title, _) in KINDS.items()}))
        self.form.add("dialect", "Dialect", Choice({name: name for name in DIALECTS}))
        self.form.add("report_title", "Title", Text("Type your own"), "What was counted then becomes the subtitle")
        self.form.set_values({"kind": self.kind, "dialect": self.dialect, "report_title": self.report_title})
        # A stored value that is not on offer has become the first that is.
        self.kind, self.dialect = (self.form.controls[key].value() for key in ("kind", "dialect"))
        self.explanation = wrapped_label(muted=True)
        self.save_button = QPushButton("Save…", autoDefault=False, clicked=self._on_save)
        self.copy_button = QPushButton("Copy", autoDefault=False, clicked=self._on_copy)
        self.browse_button = QPushButton("Open in a browser", autoDefault=False, clicked=self._on_browse)
        for title, parts in {
            "Rules": (self.origin, self.load_button),
            "Export as": (self.form, self.explanation, self.save_button, self.copy_button, self.browse_button),
        }.items():
            layout = gui.vBox(self.controlArea, title).layout()
            for part in parts:
                layout.addWidget(part)
        gui.rubber(self.controlArea)
        self.preview = QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.NoWrap)
        font = QFontDatabase.systemFont(QFontDatabase.FixedFont)
        font.setStyleHint(font.Monospace)
        self.preview.setFont(font)
        self.page, self.previews = PageView(), QStackedWidget()
        for view in (self.preview, self.page):
            self.previews.addWidget(view)
        self.mainArea.layout().addWidget(self.previews)
        self._show_text("")
        self.set_model(None)

    @Inputs.model
    def set_model(self, model: SubgroupModel | None) -> None:
        self.connected = model
        self.load_button.setEnabled(model is None)
        self.reset()
        if model is not None:
            self._on_model(model, f"from {model.name}")
        elif self.rule_file:
            path = self._folder() / self.rule_file
            protect_input(path)
            self.run(
                lambda progress: SubgroupModel(read_rule_file(path)),
                lambda loaded: self._on_model(loaded, f"from {path.name}"),
            )

    def clear(self) -> None:
        super().clear()
        self.model = None
        self.origin.setText("Connect a model, or load one.")
        self._show_text("")

    def workflowEnvChanged(self, key: str, value: str, oldvalue: str | None) -> None:
        if key == "basedir" and self.rule_file:
            self._remember(Path(oldvalue or "", self.rule_file), Path(value or ""))

    def send_report(self) -> None:
        if self.text:
            self.report_items([("Rules", self.origin.text()), ("Export", KINDS[self.kind][0])])
        if code := self.preview.toPlainText():
            self.report_raw(f"<pre>{escape(code)}</pre>")

    def _folder(self) -> Path:
        return Path(self.basedir or "")

    def _remember(self, path: Path, folder: Path) -> None:
        inside = folder.is_absolute() and path.is_relative_to(folder)
        self.rule_file = (path.relative_to(folder) if inside else path).as_posix()

    def _on_model(self, model: SubgroupModel, origin: str) -> None:
        self.model = model
        self.origin.setText(f"{plural(len(model.rules), 'rule')} on {model.rules.target.name}, {origin}.")
        self.Outputs.model.send(model)
        self._show_text("")
        self._export(self._show_text)

    def _on_option(self, key: str, value: str | None) -> None:
        setattr(self, key, value or "")
        if key != "report_title":  # A click on Save may be what ended the typing, so that button must stay enabled.
            self._show_text("")
        self._export(self._show_text)

    def _export(self, done: Callable[[str], Any], out: Path | None = None, lane: str = "preview") -> None:
        self.Error.failed.clear()
        self.Information.saved.clear()
        if self.model is not None:
            chosen = self.model.rules, self.kind, self.dialect, self.report_title
            self.run(lambda progress: export(*chosen, out), done, lane if out is None else str(out))

    def _show_text(self, text: str) -> None:
        self.text = text
        is_page = self.kind == "html"
        self.preview.setPlainText("" if is_page else preview_of(text))
        self.page.set_html(text if is_page else "")
        self.previews.setCurrentWidget(self.page if is_page else self.preview)
        self.explanation.setText(KINDS[self.kind][1])
        self.form.show_row("dialect", self.kind == "sql")
        self.form.show_row("report_title", is_page)
        self.browse_button.setVisible(is_page)
        for button in (self.save_button, self.copy_button, self.browse_button):
            button.setEnabled(bool(text))

    def _on_load(self) -> None:
        name, _ = QFileDialog.getOpenFileName(
            self, "Load a rule file", str(self._folder()), "Rule files (*.json);;All files (*)"
        )
        if name:
            self._remember(Path(name), self._folder())
            self.set_model(self.connected)

    def _on_save(self) -> None:
        ending = ENDINGS[self.kind]
        start = self.save_folder / f"{'report' if self.kind == 'html' else 'rules'}{ending}"
        name, _ = QFileDialog.getSaveFileName(self, "Export rules", str(start), f"{KINDS[self.kind][0]} (*{ending})")
        if name:
            self._export(lambda text: self.Information.saved(name), Path(name))

    def _on_copy(self) -> None:
        self._export(QApplication.clipboard().setText, lane="copying")

    def _on_browse(self) -> None:
        page = Path(cache_dir()) / "clickstream-report.html"
        page.parent.mkdir(parents=True, exist_ok=True)
        self._export(lambda text: QDesktopServices.openUrl(QUrl.fromLocalFile(str(page))), page)
