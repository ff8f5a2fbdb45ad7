"""Proportional Intervals: cut each numeric feature into √n intervals of √n rows."""

import pandas as pd
from Orange.data import Table
from Orange.preprocess import Preprocess
from Orange.widgets.widget import Input, Output

from .common.tables import Column, FrameView
from .common.widget import ClickstreamWidget

_COLUMNS = [Column("feature", "Feature"), Column("intervals", "Intervals"), Column("values", "Values", stretch=True)]


class OWProportionalIntervals(ClickstreamWidget):
    name = "Proportional Intervals"
    description = "Proportional k-interval discretisation: √n intervals of √n rows for each numeric feature."
    icon = "icons/proportional_intervals.svg"
    priority = 180
    keywords = "proportional intervals, pki, pkid, k-interval, discretize, bins, weka"
    want_control_area = False
    size_hint = (560, 300)

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        preprocessor = Output("Preprocessor", Preprocess, default=True, dynamic=False)
        data = Output("Data", Table)

    def __init__(self) -> None:
        from ..bridge.decision_table import discretizer

        super().__init__()
        self.discretize = discretizer("proportional")
        self.view = FrameView(placeholder="Numeric features of the data show here. The preprocessor needs no data.")
        self.mainArea.layout().addWidget(self.view)
        self.Outputs.preprocessor.send(self.discretize)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        if data is None:
            self.reset()
        else:
            self.run(lambda progress: self.discretize(data), lambda binned: self._show(data, binned))

    def clear(self) -> None:
        self.Outputs.data.send(None)
        self.view.set_frame(None)

    def send_report(self) -> None:
        self.report_frame("Intervals", self.view.table)

    def _show(self, data: Table, binned: Table) -> None:
        cut = [variable for variable in binned.domain.attributes if data.domain[variable.name].is_continuous]
        rows = [(variable.name, len(variable.values), ", ".join(variable.values[:10])) for variable in cut]
        self.view.set_frame(pd.DataFrame(rows, columns=[column.key for column in _COLUMNS]), _COLUMNS)
        self.Outputs.data.send(binned)
