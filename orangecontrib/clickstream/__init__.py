"""Find the circumstances in which visitors click."""

from .base.lazy import on_first_use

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
__getattr__ = on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
