"""An answer as HTML: a whole page for people who have not seen the data, or a fragment for a notebook.

All text passes through `_safe`. The page has no script and loads nothing. Its pictures are images that hold their own
SVG, and its tables have their own alignment, because Qt's preview and mail programs know little of style sheets.
"""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from html import escape
from importlib.resources import files

from ..base.text import printable, with_options
from ..present.charts import Chart
from ..present.rule_answer import rule_answer
from ..present.sections import Answer, Section
from ..present.tables import Listing
from ..rules import RuleModel
from .charts import to_svg

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
MOST_ROWS = 1000
UNCHANGED = "None, apart from those that chose the input, the measure, the period and the attributes, as listed above."


def to_html(model: RuleModel, title: str | None = None) -> str:
    """Write the report of a model's rules."""
    return report_page(rule_answer(model), title)


def report_page(answer: Answer, title: str | None = None) -> str:
    """Write the report of any answer. A `title` of the user's own goes above the answer's."""
    style = (files(__package__) / "templates" / "report.css").read_text(encoding="utf-8")
    parts = [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{_safe(title or answer.title)}</title><style>\n{style}</style></head><body>",
        f"<h1>{_safe(title or answer.title)}</h1>",
        f'<p class="subtitle">{_safe(answer.title)}</p>' if title else "",
        *_lead(answer),
        _terms(answer.origin.facts),
    ]
    for section in answer.shortened(MOST_ROWS).sections:
        parts += _section(section, "h2")
    settings = answer.origin.setting_listing()
    notes = [_without_advice(note) for note in answer.notes]
    unchanged = [] if answer.origin.settings else [UNCHANGED]
    parts += _section(Section("Settings that were changed", unchanged, settings), "h2")
    parts += _section(Section("Notes on the data", notes), "h2")
    if answer.reading:
        parts += ["<h2>How to read this</h2>", *(f"<p>{_sentence(paragraph)}</p>" for paragraph in answer.reading)]
    if answer.glossary:
        parts += ["<h2>Where the attributes come from</h2>", _terms(answer.glossary)]
    return "\n".join([*filter(None, parts), "</body></html>\n"])


def notebook_html(answer: Answer, most_rows: int) -> str:
    """Write an answer's words, tables and notes for a notebook."""
    parts = [f"<h3>{_safe(answer.title)}</h3>", *_lead(answer)]
    for section in answer.shortened(most_rows).told:
        parts += _section(section._replace(charts=()), "h4")
    return _for_notebook(parts) + notes_html(answer.notes)


def notes_html(notes: Iterable[str]) -> str:
    """Write notes for a notebook."""
    return _for_notebook(_section(Section("Notes", list(notes)), "h4"))


def _without_advice(note: str) -> str:
    """Drop a note's last clause if it says which option to set: the report's reader sets none."""
    marked = with_options(printable(note), "\0{}”".format)
    return re.sub(r"[;.] [^;.]*\0[^;.]*\.$", ".", marked).replace("\0", "the setting “")


def _for_notebook(parts: list[str]) -> str:
    """Join parts under the classes that keep a notebook from reading `$` as mathematics."""
    return '<div class="tex2jax_ignore mathjax_ignore">\n' + "\n".join(parts) + "\n</div>" if parts else ""


def _lead(answer: Answer) -> list[str]:
    warnings = [f'<p class="warning"><b>Warning:</b> {_sentence(warning)}</p>' for warning in answer.warnings]
    return [*warnings, *(f'<p class="lead">{_sentence(sentence)}</p>' for sentence in answer.lead)]


def _section(section: Section, heading: str) -> list[str]:
    parts = [f"<li>{_sentence(sentence)}</li>" for sentence in section.sentences]
    parts = ["<ul>", *parts, "</ul>"] if parts else []
    parts += map(_image, section.charts)
    if section.listing is not None and section.has_rows:
        parts.append(_table(section.listing))
    return [f"<{heading}>{_safe(section.title)}</{heading}>", *parts] if parts else []


def _image(chart: Chart) -> str:
    source = b64encode(to_svg([chart]).encode()).decode()
    return f'<p class="picture"><img alt="{_safe(chart.title)}" src="data:image/svg+xml;base64,{source}"></p>'


def _table(listing: Listing) -> str:
    styles = []
    for column in listing.shown:
        side = "right" if listing.is_numeric(column) else "left"
        styles.append(f'class="{"wide" if column.stretch else side}" style="text-align:{side}" align="{side}"')

    def row(tag: str, cells: Iterable[str]) -> str:
        texts = (f"<{tag} {style}>{_safe(cell)}</{tag}>" for cell, style in zip(cells, styles, strict=True))
        return f"<tr>{''.join(texts)}</tr>\n"

    header, *rows = listing.texts()
    body = "".join(row("td", cells) for cells in rows)
    table = f'<table cellpadding="4" cellspacing="0"><thead>{row("th", header)}</thead>{body}</table>'
    return f'<div class="scroll">{table}</div>'


def _terms(terms: Mapping[str, str]) -> str:
    rows = (f'<tr><th align="left">{_safe(term)}</th><td>{_sentence(text)}</td></tr>' for term, text in terms.items())
    return f'<table class="terms" cellpadding="3">{"".join(rows)}</table>' if terms else ""


def _sentence(text: str) -> str:
    """Escape a sentence, and keep each per cent sign on the line of its number."""
    return _safe(text).replace(" %", "&nbsp;%")


def _safe(text: str) -> str:
    return escape(printable(text))
