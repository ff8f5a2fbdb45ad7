"""A model as SQL, Python, JavaScript, CSV or an HTML report."""

from importlib import import_module
from typing import Protocol

from ..base.errors import ClickstreamError, require_choice
from ..base.files import PathLike, write_text
from ..rules import RuleModel
from ..rules.chooser import Chooser

FORMATS = {"sql": ".sql", "python": ".py", "javascript": ".mjs", "csv": ".csv", "html": ".html"}
"""Each format, with its file's usual ending."""
CHOOSER_FORMATS = {name: ending for name, ending in FORMATS.items() if name != "html"}
DIALECTS = (
    "duckdb",
    "sqlite",
    "postgres",
    "mysql",
    "spark",
    "clickhouse",
    "bigquery",
    "snowflake",
    "redshift",
    "trino",
)
_MODULES = {"sql": "sql", "python": "programs", "javascript": "programs", "csv": "sheet", "html": "report"}


class Choosing(Protocol):
    """An experiment chooses arms, and a placement banners."""

    @property
    def chooser(self) -> Chooser: ...


def export_rules(
    model: RuleModel | Choosing,
    to: str,
    dialect: str | None = None,
    out: PathLike | None = None,
    title: str | None = None,
) -> str:
    """Write rules as a query, a program, a spreadsheet or a report, and give that text.

    `to` is `sql`, `python`, `javascript`, `csv` or `html`. The text is also written to the file `out`, if that is
    given. A query takes a `dialect`, which is any of SQLGlot's, and a report takes a `title`. An experiment is
    exported as its policy, and a placement as its plan.

    >>> export_rules(rules, "sql", dialect="postgres", out="segments.sql")
    """
    exported = model if isinstance(model, RuleModel) else model.chooser
    require_choice("format", to, FORMATS if isinstance(exported, RuleModel) else CHOOSER_FORMATS)
    if dialect is not None and to != "sql":
        raise ClickstreamError("A dialect goes with the format 'sql' only.")
    if title is not None and to != "html":
        raise ClickstreamError("A title goes with the format 'html' only.")
    write = getattr(import_module(f"{__name__}.{_MODULES[to]}"), f"to_{to}")
    text: str = write(exported, *(each for each in (dialect, title) if each is not None))
    if out is not None:
        needs_mark = to == "csv" and not text.isascii()  # Excel reads UTF-8 only after a byte-order mark.
        write_text(out, f"\ufeff{text}" if needs_mark else text)
    return text
