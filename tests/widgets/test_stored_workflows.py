"""Workflows that a release saved open whole. Settings are judged by what the user sees, so they may be migrated."""

import pytest
from AnyQt.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QMenu,
    QTableView,
    QTabWidget,
)

from scripts.workflows import ROOT, Workflow, messages, raising_crashes

FOLDER = ROOT / "tests" / "stored" / "0b60b6b" / "workflows"
SEARCH = "2 | 25 | 12 | ☑ Negations: os≠iOS | 6 | Beam | 33 | 0.2 | ☐ Must hold across days and other units"
SHOWN = {
    "Simulated Site": "1,500 | 9 | 77 | Banner impressions | 8 % | 35 % | 4 | ☐ The site's own effects | "
    "device = tablet | and section = sport | × 2.5 | from day 3 | ☑ Reveal the truth",
    "Log Reader: of a recipe": "75m | ☐ Drop bots",
    "Log Reader": "../site/logs | utf-8 | Point: 1,234.5 | ☑ time | Day first: 31/12 | Europe/Amsterdam | ☑ cookie | "
    "☐ Drop bots | ☐ Drop images, scripts and styles | cookie != 'v1' | cookie = 'v2' | ☑ cb | "
    "A separate click log | ../site/clicks.csv | cb | 90m | time | starts with | /thanks | 45m | site.sqlite | views | "
    "spark://local[1] | 1,513",
    "Context Joiner": "☑ os | ☐ browser | 1.5 % | user_agent | url | referrer | news.example | time | Europe/Lisbon | "
    "PT | ☑ Southern seasons | early | 15 | ../site/weather.csv | cool, 16, mild | 5h | wet=rain|drizzle; dry= | "
    r"temperature (°C) | °C | UTC | page=(\d+) | ../site/pages.csv | page_code | clicked | 87.6 %",
    "Roles and Weights": "Single events or visits | clicked | 1 | time | cookie",
    "Subgroup Discovery": f"{SEARCH} | Thesis | 1.1 % | High only | Precision | 0.4 | Vote | ☑ photo | Niches | "
    "☐ Rules must differ from their parents | ☐ Check the difference while covering",
    "Subgroup Discovery: of a class": "long | 39 | ☐ Drop rules that others cover",
    "Rule Scorecard": f"{SEARCH} | long | Factors",
    "Rule Viewer": "tab ROC space | tab Over time",
    "Attribute Inspector": "0.15 | 2 | 17 | Selected | long | ► weekday",
    "Evaluate Rules": "4 | 2 | long | tab All figures",
    "Evaluate Rules: on the future": "Train on the past, test on the future | 55 % of days",
    "Export Rules": "Python | sqlite | 20 rules",
    "Banner Placement": "Shoes | 0.75 | Cars | 3.25 | 1,000 | 900,000 | 2,000,000",
    "Rule Monitor": "Week | 0.02",
    "Visits": "The simulated portal | 40 | 900 | 20 % | 8 | Known after the first page | ☑ The visitor too | 20m | "
    "Europe/Warsaw | visits.csv",
    "Visit Predictor": "After the first page | 45 % | AUC | ☐ default | ☑ per-visitor-ar | ► markov",
    "Decision Table": "Look-up | Log loss | Ten of equal width",
    "DTNB": "Blend | Log loss | Proportional k-intervals",
}
"""What each widget of every-setting.ows must show. tests/stored/write_workflow.py has the settings behind it."""


def on_show(widget):
    """Gather the texts of a widget's controls, labels, open tabs and tables. A selected row's cells start with ►."""
    texts = {each.text() for kind in (QLineEdit, QLabel, QAbstractSpinBox) for each in widget.findChildren(kind)}
    texts |= {each.currentText() for each in widget.findChildren(QComboBox)}
    texts |= {f"tab {each.tabText(each.currentIndex())}" for each in widget.findChildren(QTabWidget)}
    texts |= {f"{'☑' if each.isChecked() else '☐'} {each.text()}" for each in widget.findChildren(QCheckBox)}
    texts |= {f"☑ {item.text()}" for menu in widget.findChildren(QMenu) for item in menu.actions() if item.isChecked()}
    for view in widget.findChildren(QTableView):
        model = view.model()
        cells = [model.index(row, at) for row in range(min(model.rowCount(), 30)) for at in range(model.columnCount())]
        texts |= {str(cell.data()) for cell in cells} | {f"► {cell.data()}" for cell in view.selectedIndexes()}
    return texts


@pytest.fixture(scope="module")
def flow():
    with raising_crashes(), Workflow(FOLDER / "every-setting.ows") as flow:
        yield flow


@pytest.mark.parametrize("path", sorted(FOLDER.glob("[0-9]*.ows")), ids=lambda path: path.stem)
def test_a_released_tutorial_opens(path):
    """Those that simulate millions of page views are only opened: today's tutorials run the same widgets."""
    is_quick = "Simulated Site" not in path.read_text("utf-8") and "Test and Score" not in path.read_text("utf-8")
    with raising_crashes(), Workflow(path, wait=is_quick) as flow:
        assert len(flow.scheme.links) == path.read_text("utf-8").count("<link ")
        assert not [text for widget in flow.widgets.values() for text in messages(widget)]


def test_every_widget_runs_without_a_message(flow):
    assert len({type(widget) for widget in flow.widgets.values()}) == 17
    assert not [text for widget in flow.widgets.values() for text in messages(widget)]


@pytest.mark.parametrize("title", SHOWN)
def test_settings_show_in_their_widget(flow, title):
    assert not set(SHOWN[title].split(" | ")) - on_show(flow[title])


def test_settings_that_show_in_results(flow):
    counts = flow["Roles and Weights"].merged.counts
    kinds = {attribute.name: attribute.kind for attribute in counts.attributes}
    assert kinds["photo"] == "nominal" and "page_code" in kinds and "os" not in kinds
    assert flow["Rule Viewer"].table.selectedIndexes()[1].data().startswith("✎ Where daypart is late, ")
    assert any("first: news" in text for text in on_show(flow["Visits"]))
    assert flow["Context Joiner"].plot.plotItem.getAxis("bottom").labelText == "Rate by daypart"
