"""Colours that colour-blind readers can tell apart (Okabe and Ito's), for light and dark palettes."""

from AnyQt.QtGui import QColor, QPalette
from AnyQt.QtWidgets import QApplication

# Each as (on a light background, on a dark one).
_COLOURS = {
    "high": ("#D55E00", "#F0904A"),
    "low": ("#0072B2", "#56B4E9"),
    "default": ("#767676", "#A0A0A0"),
    "green": ("#009E73", "#2FC79B"),
    "purple": ("#B8578D", "#DD95BD"),
    "amber": ("#C98600", "#F0C542"),
    "sky": ("#3A9FD8", "#A5D8F7"),
}
_SERIES = ("low", "high", "green", "purple", "amber", "sky", "default")


def is_dark() -> bool:
    return QApplication.palette().color(QPalette.Base).lightness() < 128


def colour(name: str, opacity: float = 1.0) -> QColor:
    """A segment (`high`, `low`, `default`), `green`, `purple`, `amber`, `sky`, or the palette's `text` or `base`."""
    roles = {"text": QPalette.Text, "base": QPalette.Base}
    result = QApplication.palette().color(roles[name]) if name in roles else QColor(_COLOURS[name][is_dark()])
    result.setAlphaF(opacity)
    return result


def series_colour(index: int, opacity: float = 1.0) -> QColor:
    return colour(_SERIES[index % len(_SERIES)], opacity)
