"""What Banner Placement and Rule Monitor share: a model, and traffic to apply it to."""

from Orange.data import Table
from Orange.widgets.widget import Input

from ...api.inputs import replay_of
from ...base.progress import Progress
from ...bridge.counts import figure_columns
from ...bridge.frames import frame_from_table
from ...counts import Counts
from .signals import Events, SubgroupModel
from .widget import ClickstreamWidget


class Traffic:
    """Traffic counts its data once, on the worker's thread, however often the settings change."""

    def __init__(self, model: SubgroupModel, data: Events | Table) -> None:
        self.model, self.data = model, data
        self._counts: dict[str | None, Counts] = {}

    def counts(self, progress: Progress, shown: str | None = None) -> Counts:
        """Count by the model's attributes, and by the column that says which banner was `shown` if one is given."""
        if shown not in self._counts:
            self._counts[shown] = self._counted(progress, shown)
        return self._counts[shown]

    def _counted(self, progress: Progress, shown: str | None) -> Counts:
        from ...api.placement_inputs import also_by

        replay = also_by(replay_of(self.model.rules), shown)
        if not isinstance(self.data, Table):
            return replay.count(self.data, progress)
        is_of_columns = self.model.rules.preparation.get("positives") or self.model.rules.preparation.get("ratio")
        if is_of_columns and self.data.domain.class_var is None and not figure_columns(self.data):
            return replay.count(frame_from_table(self.data), progress)  # It is a report, as File reads it.
        counts = self.model.counts_of(self.data)
        return counts if shown in (None, *counts.names) else replay.count(frame_from_table(self.data), progress)


class ApplyingWidget(ClickstreamWidget, openclass=True):  # type: ignore[call-arg]
    """This widget applies a model to traffic, once it has both."""

    want_control_area = False

    class Inputs:
        model = Input("Model", SubgroupModel, default=True)
        data = Input("Data", (Events, Table))

    def __init__(self) -> None:
        super().__init__()
        self.model: SubgroupModel | None = None
        self.data: Events | Table | None = None
        self.traffic: Traffic | None = None
        self.mainArea.layout().setContentsMargins(6, 6, 6, 0)
        self.mainArea.layout().setSpacing(6)

    @Inputs.model
    def set_model(self, model: SubgroupModel | None) -> None:
        self.model, self.traffic = model, None

    @Inputs.data
    def set_data(self, data: Events | Table | None) -> None:
        self.data, self.traffic = data, None

    def handleNewSignals(self) -> None:
        if self.model is None or self.data is None:
            self.reset()
            return
        self.traffic = self.traffic or Traffic(self.model, self.data)
        self.apply(self.traffic)

    def apply(self, traffic: Traffic) -> None:
        """Start the widget's work."""
        raise NotImplementedError
