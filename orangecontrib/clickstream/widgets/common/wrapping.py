"""A table whose long texts wrap, so that no rule is cut off before its value."""

from collections.abc import Callable
from html import escape
from math import ceil

from AnyQt.QtCore import QModelIndex, QSize, Qt, QTimer
from AnyQt.QtGui import QAbstractTextDocumentLayout, QPainter, QPalette, QResizeEvent, QTextDocument
from AnyQt.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from .tables import FrameView
from .theme import colour

MARGIN = 4


class WrappingView(FrameView):
    """The stretched columns of this view wrap. Only the rows on screen are measured, as there may be 100,000."""

    def __init__(self, parent: QWidget | None = None, *, placeholder: str = "", multiple: bool = False) -> None:
        super().__init__(parent, placeholder=placeholder, multiple=multiple)
        self.bold_letters: Callable[[int], int] = lambda position: 0
        """Says, for a position in the frame, how much of the start of its text is in bold."""
        self.table.wraps_titles = True
        self._wrapper = _WrappingDelegate(self)
        self._soon = QTimer(self, singleShot=True, interval=0, timeout=self.fit_rows)
        self.table.modelReset.connect(self.assign_delegates)
        for signal in (
            self.table.modelReset,
            self.horizontalHeader().sectionResized,
            self.verticalScrollBar().valueChanged,
        ):
            signal.connect(lambda: self._soon.start())

    def assign_delegates(self) -> None:
        for place, column in enumerate(self.table.columns):
            self.setItemDelegateForColumn(place, self._wrapper if column.stretch else None)

    def fade(self) -> None:
        """Write in grey, for what is not a finding."""
        self.table.ink = "default"

    def fit_rows(self) -> None:
        wrapped = [place for place, column in enumerate(self.table.columns) if column.stretch]
        least, room = self.verticalHeader().defaultSectionSize(), self.viewport().height()
        for row in range(max(self.rowAt(0), 0), self.table.rowCount()):
            needed = [self._wrapper.document(self.table.index(row, place)).size().height() for place in wrapped]
            self.setRowHeight(row, ceil(max([least, *needed])))
            if (room := room - self.rowHeight(row)) < 0:
                break

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit_rows()


def unbroken(text: str) -> str:
    """Keep each figure on one line with its per cent sign."""
    return text.replace(" %", "\N{NO-BREAK SPACE}%")


def _html(text: str) -> str:
    """Escape a text, and let a long condition break before its value rather than inside it."""
    return escape(unbroken(text)).replace("=", "=\N{ZERO WIDTH SPACE}")


class _WrappingDelegate(QStyledItemDelegate):
    def document(self, index: QModelIndex) -> QTextDocument:
        view = self.parent()
        text, bold = view.table.text(index.row(), index.column()), view.bold_letters(view.table.rows[index.row()])
        document = QTextDocument(defaultFont=view.font(), documentMargin=MARGIN)
        document.setHtml(f"<b>{_html(text[:bold])}</b>{_html(text[bold:])}")
        document.setTextWidth(view.columnWidth(index.column()))
        return document

    def initStyleOption(self, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        super().initStyleOption(option, index)
        option.text = ""

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return self.document(index).size().toSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        super().paint(painter, option, index)
        document, context = self.document(index), QAbstractTextDocumentLayout.PaintContext()
        ink = colour(index.model().ink or "text")
        is_selected = option.state & QStyle.State_Selected
        context.palette.setColor(QPalette.Text, option.palette.highlightedText().color() if is_selected else ink)
        painter.save()
        painter.setClipRect(option.rect, Qt.IntersectClip)
        painter.translate(
            option.rect.left(), option.rect.top() + max(option.rect.height() - document.size().height(), 0) // 2
        )
        document.documentLayout().draw(painter, context)
        painter.restore()
