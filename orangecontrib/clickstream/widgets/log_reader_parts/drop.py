"""Files that are dropped on the canvas open in Log Reader. Orange finds this handler by its entry point."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from AnyQt.QtWidgets import QAction, QApplication, QGraphicsSceneDragDropEvent
from orangecanvas.document.schemeedit import SchemeEditWidget
from orangecanvas.scheme import WorkflowEvent
from orangewidget.workflow.drophandler import FilesDropHandler

from ..common.widget import ClickstreamWidget

_OF_OTHER_WIDGETS = {".basket", ".dst", ".ows", ".pickle", ".pkcls", ".pkl", ".py", ".tab", ".toml"}
_NO_DATA = {".docx", ".gif", ".html", ".jpeg", ".jpg", ".pdf", ".png", ".pptx", ".svg"}


class LogDropHandler(FilesDropHandler):
    """Logs are named in any way, so this takes every file and folder that is not known to be something else."""

    def qualifiedName(self) -> str:
        return "orangecontrib.clickstream.widgets.log_reader.OWLogReader"

    def canDropFiles(self, paths: Sequence[str]) -> bool:
        return not any(Path(path).suffix.lower() in _OF_OTHER_WIDGETS | _NO_DATA for path in paths)

    def parametersFromFiles(self, paths: Sequence[str]) -> dict[str, Any]:
        return {"state": {"inputs": list(paths)}, "__version__": ClickstreamWidget.settings_version}

    def actionFromDropEvent(self, document: SchemeEditWidget, event: QGraphicsSceneDragDropEvent) -> QAction:
        """Say what the widget is for, where Orange asks whether to open a CSV file in it or in File."""
        action = super().actionFromDropEvent(document, event)
        action.setText("Log Reader: web logs, ad reports, events and A/B tests")
        return action

    def shouldActivateNode(self) -> bool:
        return True

    def doDrop(self, document: SchemeEditWidget, event: QGraphicsSceneDragDropEvent) -> bool:
        """Give the files to a Log Reader that has none yet, as a starter workflow's, or else to a new one."""
        scheme = document.scheme()
        for node in scheme.nodes:
            if node.description.qualified_name == self.qualifiedName():
                reader = scheme.widget_for_node(node)
                if not reader.has_input:
                    reader.open_files([url.toLocalFile() for url in event.mimeData().urls()])
                    QApplication.postEvent(node, WorkflowEvent(WorkflowEvent.NodeActivateRequest))
                    return True
        return bool(super().doDrop(document, event))
