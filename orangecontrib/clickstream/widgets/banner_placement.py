"""Banner Placement: which banner to show in which circumstances, and what that is worth."""

from functools import partial
from html import escape
from typing import NamedTuple

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Output

from ..analysis.banners import Banner, banners_from_frame
from ..analysis.placement import Placement, place_banners
from ..api.inputs import replay_of
from ..api.placement_inputs import shown_column
from ..base.errors import ClickstreamError
from ..base.progress import Progress
from ..bridge.frames import frame_from_table, table_from_frame
from ..present.placement import banner_listing, headline, share_listing
from .banner_placement_parts.editor import BannerEditor, Row, banner_of, row_of
from .banner_placement_parts.plot import AllocationPlot
from .common.applying import ApplyingWidget, Traffic
from .common.exporting import ExportButton
from .common.forms import Number, splitter, wrapped_label
from .common.listings import show_listing
from .common.tables import FrameView
from .common.wrapping import WrappingView

MOST_BANNERS_SHOWN = 30
NO_INPUT = "Connect a model, and the traffic to place banners on."


class Placed(NamedTuple):
    placement: Placement
    shares: Table
    banners: Table


def place(traffic: Traffic, banners: list[Banner], views: int | None, progress: Progress) -> Placed:
    """Do the widget's work, off the GUI thread."""
    rules, rows = (
        traffic.model.rules,
        frame_from_table(traffic.data) if isinstance(traffic.data, Table) else traffic.data,
    )
    shown = shown_column(replay_of(rules), rows, [banner.name for banner in banners], progress.part(0, 0.1))
    counts = traffic.counts(progress.part(0.1, 0.7), shown)
    placement = place_banners(rules, counts, banners, views, progress.part(0.7, 1), shown)
    shares = table_from_frame(placement.to_frame(), metas=("segment",), name="placement")
    return Placed(placement, shares, table_from_frame(placement.banners, name="banners"))


class OWBannerPlacement(ApplyingWidget):
    name = "Banner Placement"
    description = "Give each segment to the banners that earn most from it, and measure the gain."
    icon = "icons/banner_placement.svg"
    priority = 110
    keywords = "banner placement, revenue, ads, cpc, cpm, allocation, a/b test"
    size_hint = (1180, 620)
    graph_name = "plot.plotItem"

    class Inputs(ApplyingWidget.Inputs):
        banners = Input("Banners", Table, explicit=True)

    class Outputs:
        shares = Output("Placement", Table, default=True, dynamic=False)
        banners = Output("Banners", Table, dynamic=False)

    banners: list[Row] = Setting(
        [("Per click", "click", 0.5, 0, None), ("Per thousand", "thousand", 2.75, 0, None)], schema_only=True
    )
    views: int | None = Setting(None, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.banner_table: Table | None = None
        self.placement: Placement | None = None
        self.editor = BannerEditor()
        self.editor.set_value(self.banners)
        self.add_button = QPushButton("Add", autoDefault=False, clicked=self.editor.add)
        self.remove_button = QPushButton("Remove", autoDefault=False, clicked=self.editor.remove)
        self.export_button = ExportButton(self, "plan", lambda: self.placement)
        self.views_box = Number(100_000, 1e13, 100_000, blank="The traffic's")
        self.views_box.setToolTip("The page views that the banners' bounds refer to")
        self.views_box.setMinimumWidth(120)
        self.views_box.set_value(self.views)
        self.headline, self.conclusion, self.method = wrapped_label(), wrapped_label(), wrapped_label(muted=True)
        font = self.headline.font()
        font.setPointSizeF(1.7 * font.pointSizeF())
        self.headline.setFont(font)
        self.totals, self.shares = FrameView(), WrappingView()
        self.plot = AllocationPlot(placeholder=NO_INPUT)
        self._lay_out()
        self.editor.edited.connect(self._on_edited)
        self.views_box.edited.connect(self._on_edited)

    def _lay_out(self) -> None:
        buttons = QHBoxLayout()
        buttons.addWidget(self.add_button)
        buttons.addWidget(self.remove_button)
        buttons.addStretch(1)
        buttons.addWidget(QLabel("Page views"))
        buttons.addWidget(self.views_box)
        left = QWidget()
        column = QVBoxLayout(left)
        column.setContentsMargins(0, 0, 4, 0)
        column.addWidget(self.editor, 1)
        column.addLayout(buttons)
        column.addSpacing(6)
        for part in (self.headline, self.conclusion, self.method):
            column.addWidget(part)
        column.addWidget(self.totals, 1)
        column.addWidget(self.export_button, 0, Qt.AlignLeft)
        right = splitter(Qt.Vertical, {self.plot: 300, self.shares: 290})
        self.mainArea.layout().addWidget(splitter(Qt.Horizontal, {left: 480, right: 690}))

    @Inputs.banners
    def set_banners(self, table: Table | None) -> None:
        """Show a connected table in place of the typed banners, which are kept."""
        self.banner_table = table
        for part in (self.editor, self.add_button, self.remove_button):
            part.setEnabled(table is None)
        self.editor.set_value(self.banners if table is None else [])

    def apply(self, traffic: Traffic) -> None:
        try:
            if self.banner_table is None:
                banners = [banner_of(row) for row in self.banners]
            else:
                banners = banners_from_frame(frame_from_table(self.banner_table))
                self.editor.set_value([row_of(banner) for banner in banners[:MOST_BANNERS_SHOWN]])
        except ClickstreamError as error:
            self.fail(error)
        else:
            self.run(partial(place, traffic, banners, self.views), self._on_placed)

    def clear(self) -> None:
        super().clear()
        self.placement = None
        self.export_button.setEnabled(False)
        for label in (self.headline, self.conclusion, self.method):
            label.clear()
        self.totals.set_frame(None)
        self.shares.set_frame(None)
        self.plot.placeholder = self.failure or NO_INPUT
        self.plot.set_allocation(None)

    def send_report(self) -> None:
        if self.placement is not None:
            self.report_paragraph(escape(f"{self.conclusion.text()} {self.method.text()}"))
            self.report_plot()
            self.report_frame("Banners", self.totals.table)
            self.report_frame("Each banner's share of each segment", self.shares.table)

    def _on_edited(self) -> None:
        self.views = self.views_box.value()
        if self.banner_table is None:
            self.banners = self.editor.value()
        self.handleNewSignals()

    def _on_placed(self, placed: Placed) -> None:
        placement = self.placement = placed.placement
        self.export_button.setEnabled(True)
        self.headline.setText(headline(placement))
        self.conclusion.setText(placement.conclusion())
        self.method.setText(" ".join(placement.notes))
        show_listing(self.totals, banner_listing(placement))
        show_listing(self.shares, share_listing(placement))
        self.plot.set_allocation(placement)
        self.Outputs.shares.send(placed.shares)
        self.Outputs.banners.send(placed.banners)
