import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QDesktopServices
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication, QFileDialog

from orangecontrib.clickstream import count
from orangecontrib.clickstream.export import FORMATS, export_rules
from orangecontrib.clickstream.widgets.export_rules import OWExportRules


@pytest.fixture
def exporter(bench, shop_model):
    widget = bench.create(OWExportRules)
    bench.send(widget.Inputs.model, shop_model)
    return widget


@pytest.fixture
def answer(bench, monkeypatch):
    def click(button, path):
        for dialog in ("getSaveFileName", "getOpenFileName"):
            monkeypatch.setattr(QFileDialog, dialog, lambda *args: (str(path), ""))
        button.click()
        bench.settle(button.window())

    return click


@pytest.mark.parametrize("kind", FORMATS)
def test_saves_and_copies_the_export(bench, exporter, shop_model, answer, tmp_path, kind):
    bench.choose(exporter.form.controls["kind"], kind)
    answer(exporter.save_button, tmp_path / "out")
    exporter.copy_button.click()
    bench.settle(exporter)
    saved = (tmp_path / "out").read_bytes().decode("utf-8-sig")
    assert saved == QApplication.clipboard().text() == export_rules(shop_model.rules, kind)
    assert (exporter.page.html or exporter.preview.toPlainText()).startswith(saved.splitlines()[0])


def test_dialects_and_the_browser(bench, exporter, monkeypatch):
    bench.choose(exporter.form.controls["kind"], "sql")
    bench.choose(exporter.form.controls["dialect"], "mysql")
    assert "`device`" in exporter.preview.toPlainText()
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    bench.choose(exporter.form.controls["kind"], "html")
    exporter.browse_button.click()
    bench.settle(exporter)
    with open(opened[0].toLocalFile(), encoding="utf-8") as page:
        assert "tablet" in page.read()


def test_the_report_is_rendered_under_the_users_title(bench, exporter, answer, tmp_path):
    bench.picture(exporter)
    title = exporter.form.controls["report_title"]
    QTest.keyClicks(title, "<b>March</b> & April")
    QTest.keyClick(title, Qt.Key_Return)
    answer(exporter.save_button, tmp_path / "report.html")
    assert "<h1>&lt;b&gt;March" in (tmp_path / "report.html").read_text("utf-8")
    text = exporter.page.toPlainText()
    assert text.startswith("<b>March</b> & April") and "tablet" in text and "<table" not in text
    assert bench.reopen(exporter).form.controls["report_title"].value() == "<b>March</b> & April"


def test_a_rule_file_loads_as_a_working_model(bench, exporter, shop_model, shop, answer, tmp_path):
    bench.choose(exporter.form.controls["kind"], "rules")
    answer(exporter.save_button, tmp_path / "rules.json")
    loader = bench.create(OWExportRules)
    answer(loader.load_button, tmp_path / "rules.json")
    loader.workflowEnvChanged("basedir", str(tmp_path), None)
    assert loader.rule_file == "rules.json"
    loader.workflowEnvChanged("basedir", str(tmp_path / "elsewhere"), str(tmp_path))
    loaded = bench.output(bench.reopen(loader).Outputs.model)
    assert loaded.rules.rules == shop_model.rules.rules
    assert loaded(shop, loaded.Probs)[:, 1] == pytest.approx(shop_model(shop))


def test_bad_files_get_a_message(bench, exporter, answer, tmp_path):
    answer(exporter.save_button, tmp_path / "absent" / "rules.sql")
    assert "Cannot write" in bench.messages(exporter)[0] and exporter.save_button.isEnabled()
    (tmp_path / "rules.json").write_text('{"rules": ')
    loader = bench.create(OWExportRules)
    answer(loader.load_button, tmp_path / "rules.json")
    assert "rules.json" in bench.messages(loader)[0] and bench.output(loader.Outputs.model) is None


def test_it_never_saves_over_a_file_that_was_read(bench, exporter, shop_model, answer, tmp_path):
    (tmp_path / "log.csv").write_text("slot,click\na,1\n")
    count(tmp_path, target="click")
    shop_model.rules.save(tmp_path / "rules.json")
    answer(bench.create(OWExportRules).load_button, tmp_path / "rules.json")
    for path in (tmp_path / "log.csv", tmp_path / "rules.json"):
        before = path.read_bytes()
        answer(exporter.save_button, path)
        assert "is an input" in bench.messages(exporter)[0] and path.read_bytes() == before
