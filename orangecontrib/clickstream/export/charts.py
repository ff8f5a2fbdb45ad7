"""Charts as SVG. It has no style sheet and no script, so that browsers, notebooks, slides and Qt all draw it alike."""

import math
import textwrap
from collections.abc import Sequence
from html import escape
from unicodedata import east_asian_width

import numpy as np

from ..base.text import SMALLEST_PERCENT, printable
from ..present.charts import Bars, Chart, Lines

# Okabe and Ito's vermilion and blue, which colour-blind readers can tell apart.
COLOURS = {"high": "#d55e00", "low": "#0072b2", "default": "#8a949c"}
INK, FAINT, GRID = "#1d2329", "#56616b", "#e3e8ec"
SHADES = ("#eef1f4", "#fdf0e3")
WIDTH = 760
LETTER, CAPITAL, WIDE_LETTER, LINE = 7.8, 9.5, 13, 16
"""The room that letters take in the widest of the usual fonts, and the height of a line of text."""
LABEL_LETTERS, MOST_LABEL_LINES, TITLE_LETTERS, CAPTION_LETTERS = 38, 8, 76, 108
MOST_DATES = 6


def to_svg(charts: Sequence[Chart]) -> str:
    """Draw charts one under another, each with its title and its caption."""
    parts, top = [], 0.0
    for chart in charts:
        for line in textwrap.wrap(printable(chart.title), TITLE_LETTERS):
            top += LINE + 4
            parts.append(_text(4, top, line, style='font-size="15" font-weight="bold"'))
        for line in textwrap.wrap(printable(chart.caption), CAPTION_LETTERS):
            top += LINE + 2
            parts.append(_text(4, top, line, colour=FAINT, style='font-size="12"'))
        drawn, top = _bars(chart, top + 8) if isinstance(chart, Bars) else _lines(chart, top + 8)
        parts += drawn
    size = f'width="{WIDTH}" height="{top:.0f}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {top:.0f}" font-size="13" '
        f'font-family="Helvetica, Arial, sans-serif"><rect {size} fill="#fff"/>{"".join(parts)}</svg>'
    )


def _bars(chart: Bars, top: float) -> tuple[list[str], float]:
    """Draw bars from `top` down, and give the bottom too. A long label wraps, and its row grows."""
    bars = [bar for bar in chart.bars if math.isfinite(bar.start) and math.isfinite(bar.end)]
    ends = [end for bar in bars for end in (bar.start, bar.end, *bar.interval) if math.isfinite(end)]
    ends += chart.reference[:1] if chart.reference else ()
    ticks = _round_ticks(min(ends, default=0), max(ends, default=1))
    labels = [textwrap.wrap(printable(bar.label), LABEL_LETTERS, max_lines=MOST_LABEL_LINES) for bar in bars]
    left = max(_room(*(line for lines in labels for line in lines)) + 24, 90)
    right = WIDTH - _room(*(bar.text for bar in bars)) - 30
    top += LINE if chart.reference and chart.reference[1] else 0
    edges = np.cumsum([top, *(LINE * max(len(lines), 1) + 10 for lines in labels)])

    def x(value: float) -> float:
        return left + (value - ticks[0]) / (ticks[-1] - ticks[0]) * (right - left)

    parts = []
    for tick, label in zip(ticks, _tick_labels(ticks, chart.is_share), strict=True):
        parts += [
            _line(x(tick), top, x(tick), edges[-1], GRID),
            _text(x(tick), edges[-1] + LINE, label, "middle", FAINT),
        ]
    for bar, lines, y in zip(bars, labels, (edges[:-1] + edges[1:]) / 2, strict=True):
        first = y + 4 - LINE * (len(lines) - 1) / 2
        parts += [_text(left - 14, first + LINE * at, line, "end") for at, line in enumerate(lines)]
        (start, end), fill = sorted([x(bar.start), x(bar.end)]), COLOURS[bar.side]
        if bar.start == bar.end:
            parts.append(f'<circle cx="{start:.1f}" cy="{y:.1f}" r="5" fill="{fill}"/>')
        else:
            parts.append(_rectangle(start, y - 8, max(end - start, 1), 16, fill))
        if all(map(math.isfinite, bar.interval)):
            parts.append(_line(x(bar.interval[0]), y, x(bar.interval[1]), y, INK))
            start, end = min(start, x(bar.interval[0])), max(end, x(bar.interval[1]))
        fits_left = bar.end < bar.start and start - _room(bar.text) - 9 > left
        parts.append(_text(start - 9, y + 4, bar.text, "end") if fits_left else _text(end + 9, y + 4, bar.text))
    if chart.reference:
        place, label = x(chart.reference[0]), chart.reference[1]
        parts += [_line(place, top, place, edges[-1], INK, dashed=True), _text(place, top - 5, label, "middle", FAINT)]
    return parts, edges[-1] + 2 * LINE


def _lines(chart: Lines, top: float) -> tuple[list[str], float]:
    """Draw lines from `top` down, and give the bottom too."""
    values = np.concatenate(list(chart.series.values()))
    ticks = _round_ticks(values[np.isfinite(values)].min(initial=0), values[np.isfinite(values)].max(initial=0))
    labels = _tick_labels(ticks, chart.is_share)
    left, right = _room(*labels) + 20, WIDTH - _room(*chart.series) - 24
    top += LINE
    bottom, first, last = top + 160, chart.places[0] - 0.5, chart.places[-1] + 0.5

    def x(place: float) -> float:
        return left + (place - first) / (last - first) * (right - left)

    def y(value: float) -> float:
        return bottom - (value - ticks[0]) / (ticks[-1] - ticks[0]) * (bottom - top)

    parts = []
    for (name, start, end), shade in zip(chart.spans, SHADES, strict=False):
        parts.append(_rectangle(x(start - 0.5), top, x(end + 0.5) - x(start - 0.5), bottom - top, shade))
        parts.append(_text(x((start + end) / 2), top - 6, name, "middle", FAINT))
    for tick, label in zip(ticks, labels, strict=True):
        parts += [_line(left, y(tick), right, y(tick), GRID), _text(left - 8, y(tick) + 4, label, "end", FAINT)]
    free = -math.inf
    for place, label in zip(chart.places, chart.labels, strict=True):
        if free <= x(place) <= WIDTH - _room(label) / 2:
            parts.append(_text(x(place), bottom + LINE + 2, label, "middle", FAINT))
            free = x(place) + (right - left) / MOST_DATES
    name_y = -math.inf
    for (name, line), colour in zip(chart.series.items(), (COLOURS["low"], COLOURS["default"]), strict=False):
        points = [(x(place), y(value)) for place, value in zip(chart.places, line, strict=True) if math.isfinite(value)]
        if points:
            path = " ".join(f"{across:.1f},{down:.1f}" for across, down in points)
            parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2.5"/>')
            parts.append(f'<circle cx="{points[-1][0]:.1f}" cy="{points[-1][1]:.1f}" r="3" fill="{colour}"/>')
            name_y = points[-1][1] if abs(points[-1][1] - name_y) > LINE else name_y - LINE
            parts.append(_text(right + 6, name_y + 4, name, colour=colour))
    return parts, bottom + 2 * LINE + 2


def _room(*texts: str) -> float:
    """Estimate the width of the widest text. The reader's font is not known, so it cannot be measured."""

    def width(letter: str) -> float:
        return WIDE_LETTER if east_asian_width(letter) in ("W", "F") else CAPITAL if letter.isupper() else LETTER

    return max((sum(map(width, text)) for text in texts), default=0)


def _round_ticks(low: float, high: float) -> np.ndarray:
    """Pick round values that span the range, in a few steps of 1, 2 or 5 times a power of ten."""
    span = (high - low) or abs(high) or 1
    power = 10 ** np.floor(np.log10(span / 4))
    step = power * min(size for size in (1, 2, 5, 10) if span / (size * power) <= 4.5)
    first = np.floor(low / step)
    return np.arange(first, max(np.ceil(high / step), first + 1) + 1) * step


def _tick_labels(ticks: np.ndarray, is_share: bool) -> list[str]:
    if is_share and np.abs(ticks).max() < SMALLEST_PERCENT:
        return [f"{1e6 * tick:z.6g} per million" for tick in ticks]
    return [(f"{100 * tick:z,.6g} %" if is_share else f"{tick:z,.10g}").replace("-", "−") for tick in ticks]


def _text(x: float, y: float, words: str, anchor: str = "start", colour: str = INK, style: str = "") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}" {style}>{escape(printable(words))}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, colour: str, dashed: bool = False) -> str:
    dashes = ' stroke-dasharray="4 3"' if dashed else ""
    return f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}" stroke="{colour}"{dashes}/>'


def _rectangle(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'
