"""Find the circumstances in which visitors click."""

from importlib import import_module
from typing import Any

# Resolved on first use: Orange imports this package at start-up, and the command does for `--help`.
_HOMES = {
    "Banner": "analysis.banners",
    "ClickstreamError": "base.errors",
    "Settings": "subgroups",
    "count": "pipeline",
    "discover": "api",
    "evaluate": "api",
    "export_rules": "export",
    "inspect_attributes": "api",
    "load_rules": "subgroups",
    "monitor": "api",
    "place": "api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
