"""The engines that run a query where the rows are."""

from .base import Engine, Rows
from .duck import DuckDB

EMBEDDED = DuckDB()

__all__ = ["EMBEDDED", "Engine", "Rows"]
