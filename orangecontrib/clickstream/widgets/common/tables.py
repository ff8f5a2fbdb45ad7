"""A data frame is shown as a table that can be sorted and filtered. Only the cells on screen are formatted."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from AnyQt.QtCore import QAbstractTableModel, QEvent, QItemSelection, QItemSelectionModel, QModelIndex, Qt, Signal
from AnyQt.QtGui import QKeyEvent, QKeySequence, QPainter, QPaintEvent, QResizeEvent
from AnyQt.QtWidgets import QApplication, QTableView, QWidget
from numpy.typing import ArrayLike, NDArray
from pandas.api import types

from ...base.spreadsheets import as_text
from ...base.text import amount, significant
from ...present.tables import Column
from .theme import colour

__all__ = ["Column", "FrameModel", "FrameView"]

_ROOT = QModelIndex()
_WIDEST_COLUMN = 360
# Qt's work on a selection grows with the square of its runs of rows.
_MOST_RUNS = 100
_MOST_COPIED_AT_ONCE = 200
_NARROWEST_STRETCHED = 130
_LONGEST_TITLE_LINE = 11


def plain(value: Any) -> str:
    """Write a cell of a column that has no format of its own."""
    if isinstance(value, float | np.floating):
        return amount(float(value)) if value % 1 == 0 else significant(float(value), 4)
    return f"{value:,}" if isinstance(value, int | np.integer) and not isinstance(value, bool) else str(value)


def _in_two_lines(title: str) -> str:
    """Break a long title at the space or underscore that is nearest to its middle."""
    breaks = [at + 1 for at, letter in enumerate(title[:-1]) if letter in " _"]
    if len(title) <= _LONGEST_TITLE_LINE or not breaks:
        return title
    at = min(breaks, key=lambda at: abs(at - len(title) / 2))
    return f"{title[:at].rstrip()}\n{title[at:]}"


class FrameModel(QAbstractTableModel):
    """This model shows a frame. `rows` holds, for each row shown, its position in `frame`."""

    ink: str | None = None
    """Names the colour of the columns that have none of their own."""
    wraps_titles = False

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._order = (-1, Qt.AscendingOrder)
        self.set_frame(None)

    def set_frame(self, frame: pd.DataFrame | None, columns: Sequence[Column] | None = None) -> None:
        """Show the frame's `columns` (those that it has), or all of them."""
        self.frame = pd.DataFrame() if frame is None else frame
        wanted = [Column(key) for key in self.frame.columns] if columns is None else columns
        self.columns = [column for column in wanted if column.key in self.frame.columns]
        self._values = [self.frame[column.key].array for column in self.columns]
        self._numeric = [types.is_numeric_dtype(values.dtype) for values in self._values]
        self._sorted: NDArray[np.intp] | None = None
        self.set_filter(None)

    def set_filter(self, shown: NDArray[np.bool_] | None) -> None:
        self._shown = shown
        self.beginResetModel()
        if self._sorted is None:
            self._sorted = self._sorted_rows()
        self.rows = self._sorted if shown is None else self._sorted[shown[self._sorted]]
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.AscendingOrder) -> None:
        self._order, self._sorted = (column, order), None
        self.set_filter(self._shown)

    def rowCount(self, parent: QModelIndex = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: QModelIndex = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.DisplayRole) -> Any:
        if orientation != Qt.Horizontal or section >= len(self.columns):
            return None
        column = self.columns[section]
        if role == Qt.DisplayRole:
            title = column.title or str(column.key)
            return _in_two_lines(title) if self.wraps_titles and self._numeric[section] else title
        if role == Qt.TextAlignmentRole:
            return self._alignment(section)
        return column.tip if role == Qt.ToolTipRole and column.tip else None

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        if role == Qt.DisplayRole:
            return self.text(index.row(), index.column())
        if role == Qt.TextAlignmentRole:
            return self._alignment(index.column())
        if role == Qt.ToolTipRole and (self.columns[index.column()].also or not self._numeric[index.column()]):
            return f"<qt>{escape(self.text(index.row(), index.column()))}</qt>"
        if role == Qt.ForegroundRole and (colouring := self.columns[index.column()].colour):
            name = colouring(self._values[index.column()][self.rows[index.row()]])
            return name and colour(name)
        return colour(self.ink) if role == Qt.ForegroundRole and self.ink else None

    def text(self, row: int, column: int) -> str:
        value = self._values[column][self.rows[row]]
        if types.is_scalar(value) and pd.isna(value):
            return ""
        others = (self.frame[key].array[self.rows[row]] for key in self.columns[column].also)
        return (self.columns[column].format or plain)(value, *others) or ""

    def texts(self, rows: Iterable[int]) -> list[list[str]]:
        """Give the header, then these rows as shown."""
        columns = range(len(self.columns))
        header = [column.title or str(column.key) for column in self.columns]
        return [header, *([self.text(row, column) for column in columns] for row in rows)]

    def _alignment(self, column: int) -> Any:
        return (Qt.AlignRight if self._numeric[column] else Qt.AlignLeft) | Qt.AlignVCenter

    def _sorted_rows(self) -> NDArray[np.intp]:
        column, order = self._order
        if not 0 <= column < len(self.columns):
            return np.arange(len(self.frame))
        values = pd.Series(self._values[column])
        values = values.astype("string[pyarrow]") if values.dtype == object else values
        return values.sort_values(ascending=order == Qt.AscendingOrder, kind="stable").index.to_numpy()


class FrameView(QTableView):
    """This view shows a frame. `selected` holds positions in the frame, so it outlasts sorting and filtering."""

    chosen = Signal()
    """The user has changed the selection."""
    returned = Signal(QModelIndex)
    """The user has pressed Return on a row."""

    def __init__(self, parent: QWidget | None = None, *, placeholder: str = "", multiple: bool = False) -> None:
        super().__init__(parent, showGrid=False, alternatingRowColors=True, wordWrap=False, tabKeyNavigation=False)
        self.placeholder = placeholder
        self.selected: NDArray[np.intp] = np.empty(0, np.intp)
        self._restoring = False
        self._window: range | None = None
        """These rows are on screen. It is set if the selection is so scattered that Qt is told only of those."""
        self._sorting: tuple[int, Qt.SortOrder] = (-1, Qt.AscendingOrder)
        self.table = FrameModel(self)
        self.setModel(self.table)
        self.setSelectionBehavior(QTableView.SelectRows)
        self.setSelectionMode(QTableView.ExtendedSelection if multiple else QTableView.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        # With the view's own selection, each repaint of the header would ask every selected row for its flags.
        header.setSelectionModel(QItemSelectionModel(self.table))
        self.verticalScrollBar().valueChanged.connect(self._follow_window)
        header.setSectionsClickable(True)
        header.sectionClicked.connect(self._next_sorting)
        self.table.modelReset.connect(self._restore_selection)
        self.selectionModel().selectionChanged.connect(self._note_selection)

    def set_frame(self, frame: pd.DataFrame | None, columns: Sequence[Column] | None = None) -> None:
        self.selected = np.empty(0, np.intp)
        self.table.set_frame(frame, columns)
        self._fit_columns()

    def select(self, positions: ArrayLike, scroll: bool = True) -> None:
        """Select these rows of the frame, without emitting `chosen`."""
        self.selected = np.asarray(positions, np.intp)
        rows = self._restore_selection()
        if scroll and len(rows):
            self.scrollTo(self.table.index(int(rows[0]), max(self.columnAt(0), 0)))

    def sort_by(self, column: int, order: Qt.SortOrder) -> None:
        self._sorting = (column, order)
        self.horizontalHeader().setSortIndicatorShown(column >= 0)
        self.horizontalHeader().setSortIndicator(column, order)
        self.table.sort(column, order)

    def copy(self) -> None:
        """Copy the selected rows, or all if none is, separated by tabs."""
        rows = self._selected_rows() if len(self.selected) else np.arange(self.table.rowCount())
        frozen = FrameModel()  # The view's own model may change while a thread is writing.
        frozen.set_frame(self.table.frame.iloc[self.table.rows[rows]], self.table.columns)

        def write(progress: object = None) -> str:
            lines = frozen.texts(range(len(rows)))
            return "\n".join("\t".join(str(as_text(" ".join(cell.split()))) for cell in line) for line in lines)

        if len(rows) <= _MOST_COPIED_AT_ONCE:
            QApplication.clipboard().setText(write())
        else:
            self.window().run(write, QApplication.clipboard().setText, "copying")

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.ShortcutOverride and event.matches(QKeySequence.Copy):
            event.accept()  # Orange would copy the widget's plot instead.
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.Copy):
            self.copy()
        elif event.key() in (Qt.Key_Return, Qt.Key_Enter) and self.currentIndex().isValid():
            self.returned.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._stretch_columns()
        self._follow_window()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.placeholder and not self.table.rowCount():
            painter = QPainter(self.viewport())
            painter.setPen(colour("default"))
            area = self.viewport().rect().adjusted(16, 8, -16, -8)
            painter.drawText(area, int(Qt.AlignCenter) | int(Qt.TextWordWrap), self.placeholder)

    def _fit_columns(self) -> None:
        """Make each column as wide as its header and 30 evenly spread rows need."""
        header, metrics = self.horizontalHeader(), self.fontMetrics()
        rows = np.unique(np.linspace(0, self.table.rowCount() - 1, min(self.table.rowCount(), 30)).astype(int))
        for i, texts in enumerate(zip(*self.table.texts(rows), strict=True)):
            title = max(map(metrics.horizontalAdvance, self.table.headerData(i, Qt.Horizontal).split("\n")))
            widest = max([title + 8, *map(metrics.horizontalAdvance, texts[1:])])
            header.resizeSection(i, self.table.columns[i].width or min(widest + 14, _WIDEST_COLUMN))
        self._stretch_columns()

    def _stretch_columns(self) -> None:
        """Share out the spare width. Qt's own stretching would shrink a column to nothing in a narrow view."""
        stretched = [i for i, column in enumerate(self.table.columns) if column.stretch]
        spare = self.viewport().width() - self.horizontalHeader().length() + sum(map(self.columnWidth, stretched))
        least = [self.table.columns[i].width or _NARROWEST_STRETCHED for i in stretched]
        for i, width in zip(stretched, least, strict=True):
            self.setColumnWidth(i, width + max(spare - sum(least), 0) // len(stretched))

    def _next_sorting(self, column: int) -> None:
        """Sort at a first click, reverse at a second, and undo the sort at a third. Numbers start at the largest."""
        first, second = Qt.AscendingOrder, Qt.DescendingOrder
        if types.is_numeric_dtype(self.table.frame[self.table.columns[column].key]):
            first, second = second, first
        if self._sorting == (column, second):
            self.sort_by(-1, first)
        else:
            self.sort_by(column, second if self._sorting == (column, first) else first)

    def _selected_rows(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.isin(self.table.rows, self.selected))

    def _follow_window(self) -> None:
        if self._window is not None:
            self._restore_selection()

    def _restore_selection(self) -> NDArray[np.intp]:
        """Tell Qt which rows on show are selected, run by run, and give those rows."""
        rows, selection = self._selected_rows(), QItemSelection()
        last_column = self.table.columnCount() - 1
        told, self._window = rows, None
        if np.count_nonzero(np.diff(rows) > 1) > _MOST_RUNS:
            top = max(self.rowAt(0), 0)
            self._window = range(top, top + self.viewport().height() // self.verticalHeader().defaultSectionSize() + 2)
            told = rows[(rows >= self._window.start) & (rows < self._window.stop)]
        for run in np.split(told, np.flatnonzero(np.diff(told) > 1) + 1) if len(told) else ():
            selection.select(self.table.index(int(run[0]), 0), self.table.index(int(run[-1]), last_column))
        self._restoring = True
        self.selectionModel().select(selection, QItemSelectionModel.ClearAndSelect)
        self._restoring = False
        return rows

    def _note_selection(self) -> None:
        """Take over the user's selection from Qt. Ctrl keeps the selected rows that Qt was not told of."""
        if not self._restoring:
            runs = [self.table.rows[run.top() : run.bottom() + 1] for run in self.selectionModel().selection()]
            if self._window is not None and QApplication.keyboardModifiers() & Qt.ControlModifier:
                runs.insert(0, np.setdiff1d(self.selected, self.table.rows[self._window.start : self._window.stop]))
            else:
                self._window = None
            self.selected = pd.unique(np.concatenate(runs)) if runs else np.empty(0, np.intp)
            self.chosen.emit()
