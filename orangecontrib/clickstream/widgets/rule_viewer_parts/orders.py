"""The orders in which the viewer can list its rules."""

from AnyQt.QtCore import Qt

from ...counts import Target
from ...present.tables import ratio_sides
from ..common.forms import Choice
from ..common.tables import FrameView

_COLUMNS = {
    "gain": ("gained", Qt.DescendingOrder),
    "loss": ("gained", Qt.AscendingOrder),
    "highest": ("rate", Qt.DescendingOrder),
    "lowest": ("rate", Qt.AscendingOrder),
    "largest": ("trials", Qt.DescendingOrder),
}


class OrderChoice(Choice):
    """This drop-down names the usual orders in the data's own nouns. A click on a header gives any other."""

    def __init__(self) -> None:
        super().__init__({"model": "Strongest first"}, 20)

    def set_target(self, target: Target, order: str) -> None:
        nouns = target.nouns
        gain, loss = f"Most {nouns.gains} gained", f"Most {nouns.gains} lost"
        if ratio_sides(target):  # More of a numerator may be a cost.
            gain, loss = f"Most extra {nouns.gains}", f"Most {nouns.gains} under expected"
        labels = gain, loss, f"Highest {target.noun}", f"Lowest {target.noun}", f"Most {nouns.trials}"
        self.set_choices({"model": "Strongest first", **dict(zip(_COLUMNS, labels, strict=True))})
        self.set_value(order)

    def sort(self, view: FrameView) -> None:
        key, order = _COLUMNS.get(self.value(), (None, Qt.AscendingOrder))
        keys = [column.key for column in view.table.columns]
        view.sort_by(keys.index(key) if key in keys else -1, order)
