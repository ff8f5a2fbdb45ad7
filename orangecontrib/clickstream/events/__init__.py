"""Raw rows as a lazy query: the formats they are read from, the engines that hold them, and their cleaning."""

from . import sql
from .query import HIDDEN, ROW, Column, Events, Fields

__all__ = ["HIDDEN", "ROW", "Column", "Events", "Fields", "sql"]
