"""Buttons that put the next widget on the canvas, linked to this one."""

from collections.abc import Mapping
from functools import partial

from AnyQt.QtWidgets import QApplication, QPushButton, QVBoxLayout, QWidget
from orangecanvas.document.schemeedit import SchemeEditWidget
from orangecanvas.scheme import SchemeLink
from orangewidget.widget import OWBaseWidget

STEP_RIGHT, STEP_DOWN = 150, 120
"""Orange's own spacing of widgets on the canvas is about this."""


class NextButtons(QWidget):
    """Each button leads from the `source` to another widget. Outside a canvas there are none."""

    def __init__(self, source: OWBaseWidget) -> None:
        super().__init__()
        self._source = source
        self.buttons: dict[str, QPushButton] = {}
        QVBoxLayout(self, spacing=4).setContentsMargins(0, 0, 0, 0)

    def offer(self, purposes: Mapping[str, str]) -> None:
        """Offer these widgets, by their names, each with what it is for."""
        if list(purposes) == list(self.buttons):
            return
        for button in self.buttons.values():
            button.hide()
            button.deleteLater()
        self.buttons = {}
        for name, purpose in purposes.items() if _document_of(self._source) else ():
            button = QPushButton(f"{purpose} → {name}", autoDefault=False, toolTip=f"Link to {name}, and open it")
            button.clicked.connect(partial(self._follow, name))
            self.layout().addWidget(button)
            self.buttons[name] = button

    def _follow(self, name: str) -> None:
        """Open the widget of this name that the source feeds, after adding one if there is none."""
        if (document := _document_of(self._source)) is None:
            return
        scheme = document.scheme()
        source = scheme.node_for_widget(self._source)
        ours = source.description.category
        wanted = next(each for each in document.registry().widgets() if (each.category, each.name) == (ours, name))
        node = next((each for each in scheme.downstream_nodes(source) if each.description.id == wanted.id), None)
        if node is None:
            x, y = source.position[0] + STEP_RIGHT, source.position[1]
            taken = [each.position for each in scheme.nodes]
            while any(abs(a - x) < STEP_RIGHT / 2 and abs(b - y) < STEP_DOWN / 2 for a, b in taken):
                y += STEP_DOWN
            document.undoStack().beginMacro(f"Add {name}")
            node = document.createNewNode(wanted, position=(x, y))
            output, socket, _ = scheme.propose_links(source, node)[0]
            document.addLink(SchemeLink(source, output, node, socket))
            document.undoStack().endMacro()
        scheme.widget_manager.activate_widget_for_node(node, scheme.widget_for_node(node))


def _document_of(widget: OWBaseWidget) -> SchemeEditWidget | None:
    """Find the canvas that a widget is on. Changes that go through it can be undone."""
    documents = (each for each in QApplication.allWidgets() if isinstance(each, SchemeEditWidget))
    return next((each for each in documents if _runs_in(widget, each)), None)


def _runs_in(widget: OWBaseWidget, document: SchemeEditWidget) -> bool:
    manager = getattr(document.scheme(), "signal_manager", None)
    return manager is not None and manager is widget.signalManager
