"""Rule Viewer: browse rules, see why each holds, and try your own."""

from collections.abc import Mapping
from functools import partial
from html import escape
from typing import Any, cast, get_args

import numpy as np
import pandas as pd
from AnyQt.QtCore import QModelIndex, Qt
from AnyQt.QtWidgets import QHBoxLayout, QLabel, QPushButton, QStackedWidget, QTabWidget, QVBoxLayout, QWidget
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Output

from ..base.text import plural
from ..present.budget import budget_listing
from ..present.catalogue import USER_MADE, Focus, Positions
from ..present.rules import overall_sentence, rule_listing, unit_sentence
from ..present.summaries import why_no_rules
from ..present.tables import Listing
from ..rules import Condition, wording
from ..rules.conditions import Kind
from .common.forms import Flag, splitter, wrapped_label
from .common.listings import show_listing
from .common.no_rules import LEADS, NoRulesPanel, show_near_misses
from .common.plots import Plot
from .common.rule_table import RuleTable
from .common.signals import SubgroupModel
from .common.widget import ClickstreamWidget
from .common.wrapping import WrappingView, unbroken
from .rule_viewer_parts.browsing import Browsing, Selection, searched_again
from .rule_viewer_parts.filters import FilterBar
from .rule_viewer_parts.orders import OrderChoice
from .rule_viewer_parts.panel import RulePanel
from .rule_viewer_parts.plots import NONE, FunnelPlot, OverlapPlot, RegionPlot, RocPlot

StoredCondition = tuple[str, str, tuple[str | float, ...], float | None, float | None]
"""A workflow stores a condition as its attribute, kind, values, low and high."""
LONGEST_TRAIL = 50
MOST_SAVED = 1000
MOST_COMPARED = 12
NO_MODEL = "Connect a model from Subgroup Discovery, Rule Scorecard or Export Rules."
TRYING = "These rules come from other settings, tried here only. The widget that sent the model has not changed."


def _stored(condition: Condition) -> StoredCondition:
    return condition.attribute, condition.kind, condition.values, condition.low, condition.high


def _is_valid(stored: StoredCondition) -> bool:
    _, kind, values, _, _ = stored
    return kind in get_args(Kind) and (bool(values) or kind in ("interval", "missing"))


def _restored(stored: StoredCondition) -> Condition:
    attribute, kind, values, low, high = stored
    return Condition(attribute, cast(Kind, kind), tuple(values), low, high)


class OWRuleViewer(ClickstreamWidget):
    name = "Rule Viewer"
    description = "Read the rules as sentences, sort them by what they gain or cost, and try your own."
    icon = "icons/rule_viewer.svg"
    priority = 70
    keywords = "rule viewer, subgroups, what if, explain, roc, overlap"
    want_control_area = False
    size_hint = (1340, 690)
    graph_name = "shown_plot.plotItem"

    class Inputs:
        model = Input("Model", SubgroupModel, default=True)
        data = Input("Data", Table)

    class Outputs:
        model = Output("Selected Model", SubgroupModel, dynamic=False)
        rules = Output("Selected Rules", Table, explicit=True, dynamic=False)
        covered = Output("Covered Data", Table, default=True, dynamic=False)
        annotated = Output("Annotated Data", Table, dynamic=False)

    selection: list[tuple[str, str | None]] = Setting([], schema_only=True)
    """Each selected rule's text and target value, so that it is selected again in the next model."""
    own_rules: list[tuple[list[StoredCondition], str | None]] = Setting([], schema_only=True)
    order: str = Setting("model", schema_only=True)
    all_figures: bool = Setting(False, schema_only=True)
    """Whether the table has each rule's conditions and every figure, in place of its sentence."""
    plot_tab: int = Setting(0, schema_only=True)
    panel_tab: int = Setting(0, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.model: SubgroupModel | None = None
        self.tried: SubgroupModel | None = None
        """The rules of a next step that the user is trying, which stand in for a model that has none."""
        self.data: Table | None = None
        self.browsing: Browsing | None = None
        self.trail = [Focus()]
        """The rules visited, the current one last."""
        self.headline = wrapped_label()
        self.headline.setTextInteractionFlags(Qt.TextSelectableByMouse)
        self.undo_button = QPushButton("Back to the connected model", autoDefault=False, visible=False)
        self.filters, self.order_choice, self.figures_flag = FilterBar(), OrderChoice(), Flag("All figures")
        self.figures_flag.set_value(self.all_figures)
        self.no_rules, self.pages = NoRulesPanel(), QStackedWidget()
        self.tally = QLabel()
        self.copy_button = QPushButton("Copy", autoDefault=False, toolTip="Copy the selected rules, or all, as text")
        self.table = RuleTable(placeholder=NO_MODEL, multiple=True)
        self.near_misses = WrappingView(placeholder="No other subgroup came near to being a rule.")
        self.near_misses.fade()
        self.budget = WrappingView()
        self.funnel, self.regions = FunnelPlot(), RegionPlot()
        self.roc = RocPlot("ROC space needs rules, on a target with positives and negatives.")
        self.overlap = OverlapPlot("Overlap needs rules, and the data.")
        self.plots = {
            "Rate and size": self.funnel,
            "Regions": self.regions,
            "ROC space": self.roc,
            "Overlap": self.overlap,
        }
        self.tabs = QTabWidget()
        self.panel = RulePanel()
        self._lay_out()

        self.filters.edited.connect(self._filter)
        self.copy_button.clicked.connect(self.table.copy)
        self.table.chosen.connect(self._on_chosen)
        self.table.horizontalHeader().sectionClicked.connect(self._show_plots)
        self.order_choice.edited.connect(self._on_view)
        self.figures_flag.edited.connect(self._on_view)
        self.no_rules.tried.connect(self._try)
        self.undo_button.clicked.connect(lambda: self._on_tried(None))
        for view in (self.near_misses, self.no_rules.near_misses):
            view.setCursor(Qt.PointingHandCursor)
            view.clicked.connect(self._on_near_miss)
            view.returned.connect(self._on_near_miss)
        self.tabs.currentChanged.connect(partial(setattr, self, "plot_tab"))
        self.panel.tabs.currentChanged.connect(partial(setattr, self, "panel_tab"))
        self.panel.focused.connect(self._go_to)
        self.panel.back.clicked.connect(self._go_back)
        self.panel.keep.clicked.connect(self._keep_or_remove)

    def _lay_out(self) -> None:
        for title, plot in self.plots.items():
            self.tabs.addTab(plot, title)
            plot.picked.connect(self._on_picked)
        self.tabs.addTab(self.near_misses, "Near misses")
        self.tabs.setTabVisible(self.tabs.addTab(self.budget, "Budget"), False)
        self.tabs.setCurrentIndex(self.plot_tab if self.tabs.isTabVisible(self.plot_tab) else 0)
        self.tabs.setCornerWidget(self.tally)
        self.panel.tabs.setCurrentIndex(self.panel_tab)
        heading, bar = QHBoxLayout(), QHBoxLayout()
        for part, stretch in ((self.headline, 1), (self.figures_flag, 0), (self.copy_button, 0)):
            heading.addWidget(part, stretch)
        bar.addWidget(self.order_choice)
        bar.addWidget(self.filters, 1)
        rules = QWidget()
        layout = QVBoxLayout(rules)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(heading)
        layout.addWidget(self.undo_button, 0, Qt.AlignLeft)
        layout.addLayout(bar)
        layout.addWidget(splitter(Qt.Vertical, {self.table: 330, self.tabs: 240}), 1)
        self.pages.addWidget(rules)
        self.pages.addWidget(self.no_rules)
        self.mainArea.layout().setContentsMargins(6, 6, 6, 0)
        self.mainArea.layout().addWidget(splitter(Qt.Horizontal, {self.pages: 930, self.panel: 400}))

    @property
    def shown_plot(self) -> Plot:
        plot = self.plots.get(self.tabs.tabText(self.tabs.currentIndex()), self.funnel)
        plot.refresh()
        return plot

    @property
    def selected(self) -> Positions:
        """Give the positions of the selected rules. The row of what meets no rule is none of them."""
        return NONE if self.browsing is None else self.browsing.rules_among(self.table.selected)

    @Inputs.model
    def set_model(self, model: SubgroupModel | None) -> None:
        self.model, self.tried = model, None

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    def handleNewSignals(self) -> None:
        model, data, own_rules = self.tried or self.model, self.data, self._own_rules()
        if model is None:
            self.reset()
            return
        self.browsing = None  # What is on show stays until the new rules are ready, but no longer responds.
        self.cancel("explaining")
        self.cancel("overlap")
        self.run(lambda progress: Browsing(model, data, own_rules), self._on_loaded)

    def clear(self) -> None:
        super().clear()
        if self.browsing is None or self.model is None:  # Data that do not fit the rules leave them on show.
            self.browsing = None
            self.table.placeholder = NO_MODEL
            self.table.set_frame(None)
            self.near_misses.set_frame(None)
            self._show_budget(None)
            self.headline.clear()
            self.undo_button.hide()
            self.pages.setCurrentIndex(0)
            self.panel.set_catalogue(None)
            self._show_plots()

    def send_report(self) -> None:
        if self.browsing is None:
            return
        self.report_paragraph(
            escape(self.headline.text() if len(self.browsing.rules) else why_no_rules(self.browsing.rules))
        )
        self.report_frame(self.tally.text(), self.table.table)
        if self.budget.table.rowCount() > 1:
            self.report_frame("Budget", self.budget.table)
        if self.browsing.rules.near_misses:
            self.report_frame("Near misses", self.near_misses.table)
        self.report_plot(next(title for title, plot in self.plots.items() if plot is self.shown_plot), self.shown_plot)
        if (explanation := self.panel.explanation) and explanation.rule.conditions:
            self.report_paragraph(
                escape(explanation.rule.text), escape(f"{explanation.sentence} {explanation.verdict.text}")
            )
            self.report_frame("What each condition adds", self.panel.parents.table)
            self.report_plot("Over time", self.panel.trend)

    def _on_loaded(self, browsing: Browsing) -> None:
        self.browsing = browsing
        self.show_notes(browsing.unseen_notes)
        rules = browsing.rules
        self.table.placeholder = "No rule passes the filter."
        headline = browsing.findings.headline()
        if self.tried is not None:
            headline = (
                f"{LEADS} {overall_sentence(rules)}" if rules.settings.method == "top" else f"{TRYING} {headline}"
            )
        self.headline.setText(unbroken(headline))
        self.undo_button.setVisible(self.tried is not None)
        self.pages.setCurrentIndex(0 if len(rules) else 1)
        if not len(rules):
            self.no_rules.explain(rules)
            self.no_rules.button.setEnabled(browsing.model.source is not None)
        self.order_choice.set_target(rules.target, self.order)
        self._show_table()
        show_near_misses(self.near_misses, browsing.near_misses)
        self.tabs.setTabText(self.tabs.indexOf(self.near_misses), f"Near misses ({len(rules.near_misses)})")
        self._show_budget(budget_listing(browsing.model.rules))
        self.filters.set_attributes(browsing.attributes)
        self.panel.set_catalogue(browsing)
        self.funnel.chance = browsing.chance
        self.overlap.set_overlap(NONE, np.empty((0, 0)))
        self.table.select(browsing.positions(self.selection))
        focus = self.trail[-1]
        if not focus.conditions and len(self.table.selected):
            focus = browsing.focus(self.table.selected[0])
        if not browsing.can_explain(focus) and browsing.position(focus) is None:
            focus = Focus((), rules.baselines[0].value)
        self.trail = [focus]
        self._filter()
        self._explain()
        self._commit()

    def _show_budget(self, listing: Listing | None) -> None:
        """Show the segments of a cost, and turn to them when they first appear: they are then the answer."""
        place, has_segments = self.tabs.indexOf(self.budget), listing is not None and len(listing.frame) > 1
        is_new = has_segments and not self.tabs.isTabVisible(place)
        self.tabs.setTabVisible(place, has_segments)
        if listing is not None:
            self.budget.set_frame(*listing)
        if is_new and self.tabs.currentIndex() == 0:
            self.tabs.setCurrentIndex(place)

    def _show_table(self) -> None:
        assert self.browsing is not None
        findings = self.browsing.findings
        self.table.bold_letters = lambda row: 0 if self.all_figures else len(findings.subject(row))
        figures = rule_listing(findings.model, findings.frame, narrow=True)
        show_listing(self.table, figures if self.all_figures else findings.listing())
        self.order_choice.sort(self.table)

    def _on_view(self) -> None:
        self.order, self.all_figures = self.order_choice.value(), self.figures_flag.value()
        if self.browsing is not None:
            selected = self.table.selected
            self._show_table()
            self.table.select(selected, scroll=False)
            self._filter()

    def _try(self, changes: Mapping[str, Any]) -> None:
        if self.model is not None:
            self.run(partial(searched_again, self.model, changes), self._on_tried)

    def _on_tried(self, tried: SubgroupModel | None) -> None:
        self.tried = tried
        self.handleNewSignals()

    def _filter(self) -> None:
        if self.browsing is not None:
            self.table.table.set_filter(self.browsing.rows_passing(self.filters.value()))
            self._show_plots()

    def _show_plots(self) -> None:
        browsing, selected = self.browsing, self.selected
        shown = NONE if browsing is None else browsing.rules_among(self.table.table.rows)
        for plot in self.plots.values():
            plot.set_rules(browsing.rules if browsing else None, self.table.table.frame, shown, selected)
        if browsing is None:
            self.tally.clear()
            return
        some = f"{len(shown):,} of " if len(shown) < len(browsing.rules) else ""
        chosen = f", {len(selected):,} selected" if len(selected) else ""
        self.tally.setText(f"{some}{plural(len(browsing.rules), 'rule')}{chosen}")
        self.tally.setToolTip(escape(unit_sentence(browsing.rules)))
        # The first rules on show, with room made for selected ones from further down.
        wanted = pd.unique(np.concatenate([selected[:MOST_COMPARED], shown[:MOST_COMPARED]]))[:MOST_COMPARED]
        compared = shown[np.isin(shown, wanted)]
        if browsing.offers:
            done = partial(self.overlap.set_overlap, compared)
            self.run(lambda progress: browsing.overlap(compared), done, "overlap")

    def _on_picked(self, positions: Positions, add: bool) -> None:
        self.table.select(pd.unique(np.concatenate([self.table.selected, positions])) if add else positions)
        self._on_chosen(positions[0] if len(positions) else None)

    def _on_chosen(self, position: int | None = None) -> None:
        if self.browsing is None:
            return
        selected = self.table.selected
        if position is None and len(selected):
            position = selected[-1]
        self._visit(Focus((), self.trail[-1].value) if position is None else self.browsing.focus_of_row(position))
        self._on_selection()

    def _on_near_miss(self, index: QModelIndex) -> None:
        if self.browsing is not None:
            rule = self.browsing.rules.near_misses[index.model().rows[index.row()]].rule
            self._go_to(Focus(rule.conditions, rule.value))

    def _on_selection(self) -> None:
        assert self.browsing is not None
        self.selection = self.browsing.identities(self.selected[:MOST_SAVED])
        self._show_plots()
        self._commit()

    def _go_to(self, focus: Focus) -> None:
        """Show a rule. One that is in the table becomes the selection; any other leaves the selection be."""
        if self.browsing is not None:
            self._visit(focus)
            if (position := self.browsing.position(focus)) is not None:
                self.table.select([position])
                self._on_selection()

    def _go_back(self) -> None:
        *self.trail, before, _ = self.trail
        self._go_to(before)

    def _visit(self, focus: Focus) -> None:
        if self.trail[-1:] != [focus]:
            self.trail = [*self.trail[-LONGEST_TRAIL:], focus]
        self._explain()

    def _explain(self) -> None:
        browsing, focus = self.browsing, self.trail[-1]
        assert browsing is not None
        self.panel.back.setEnabled(len(self.trail) > 1)
        self.panel.show_focus(focus)
        self.run(lambda progress: browsing.explain(focus), self.panel.show_explanation, "explaining")

    def _own_rules(self) -> list[Focus]:
        """Read the user's rules from the settings. One with a condition that is not valid is passed over."""
        valid = [(stored, value) for stored, value in self.own_rules if all(map(_is_valid, stored))]
        return [Focus(tuple(map(_restored, stored)), value) for stored, value in valid]

    def _keep_or_remove(self) -> None:
        focus, before = self.trail[-1], self._own_rules()
        rules = [each for each in before if each.key != focus.key]
        self.selection = []
        if len(rules) == len(before):
            rules.append(focus)
            self.selection = [(USER_MADE + wording(focus.conditions), focus.value)]
        self.own_rules = [(list(map(_stored, each.conditions)), each.value) for each in rules]
        self.handleNewSignals()

    def _commit(self) -> None:
        browsing, selected = self.browsing, self.selected
        assert browsing is not None
        self.run(lambda progress: browsing.select(selected, progress), self._send)

    def _send(self, selection: Selection) -> None:
        for name, value in selection._asdict().items():
            getattr(self.Outputs, name).send(value)
