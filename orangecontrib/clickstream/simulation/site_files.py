"""The files that the simulated site's publisher would have."""

from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ..base.files import PathLike
from ..base.progress import SILENT, Progress
from ..base.threads import thread_map
from ..options.simulation import COMPRESSIONS, SimulationSettings
from . import newsroom
from .folders import replacing_entries
from .layouts import LAYOUTS, Layout, Texts
from .lines import bytes_of
from .records import CLICK_WINDOW, CRAWLER_NETWORK, agent_table, banner_table, draw_day, page_table
from .site import Site
from .traffic import Traffic, draw_traffic, true_effects

PAGE_CODE = r"page_code=[?&]page=(\d+)"
"""The pattern that takes the key of the page table from a URL."""

_RECIPE_TITLE = "# A simulated news site, written by `clickstream simulate`.\n"
_ENTRIES = ("logs", "clicks.csv", "pages.csv", "weather.csv", "crawlers.txt", "truth.csv", "recipe.toml")
_VIEWS_AT_ONCE = 20_000
_LINES_PER_VIEW = 1.4  # With crawlers and duplicates. It only scales the progress bar.


def write_site(
    folder: PathLike,
    site: Site,
    layout: str = SimulationSettings.layout,
    compression: str = SimulationSettings.compression,
    progress: Progress = SILENT,
) -> Path:
    """Write a log for each day, the clicks, the page and weather tables and the truth. Give the recipe's path."""
    import tomli_w

    settings = SimulationSettings(banners=site.banners, layout=layout, compression=compression)
    shape, traffic = LAYOUTS[settings.layout], draw_traffic(site)
    with replacing_entries(Path(folder), _ENTRIES, _holds_simulation) as draft:
        _write_logs(draft, traffic, shape, settings.compression, progress.part(0, 1, "Writing logs"))
        pages, weather = site_tables(traffic)
        pages.to_csv(draft / "pages.csv", index=False)
        weather.to_csv(draft / "weather.csv", index=False)
        true_effects(site).to_csv(draft / "truth.csv", index=False)
        if shape.has_addresses:
            (draft / "crawlers.txt").write_text(f"{CRAWLER_NETWORK}\n")
        (draft / "recipe.toml").write_text(_RECIPE_TITLE + tomli_w.dumps(_recipe(site, shape)))
    return Path(folder) / "recipe.toml"


def site_tables(traffic: Traffic) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Make the table of pages, and that of the weather station's readings."""
    hours = traffic.world.hours
    weather = {
        "time": pd.to_datetime(hours["start"], unit="s").dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "temperature (°C)": hours["celsius"],
        "conditions": [newsroom.SKIES[sky][2] for sky in hours["conditions"]],
    }
    pages = page_table(traffic)[["page_code", "photo", "video", "forum"]].sort_values("page_code", ignore_index=True)
    return pages, pd.DataFrame(weather)


def _recipe(site: Site, layout: Layout) -> dict[str, Any]:
    """Make the recipe that reads and cleans logs of this layout."""
    return {
        "inputs": ["logs"],
        "time": "time",
        "time_zone": newsroom.TIME_ZONE,
        "visitor": "cookie",
        "clicks": "clicks.csv",
        "window": f"{CLICK_WINDOW // 3600}h",
        **layout.cleaning,
        "extract": [PAGE_CODE],
        "join": ["pages.csv:page_code"],
        "weather": ["weather.csv"],
        "by": list(site.attributes),
        "nominal": ["photo", "video", "forum"],
    }


def _write_logs(folder: Path, traffic: Traffic, layout: Layout, compression: str, progress: Progress) -> None:
    pages = page_table(traffic)
    texts = Texts(pages["url"].tolist(), agent_table(traffic), banner_table(traffic))
    dates = pd.date_range(newsroom.FIRST_DAY, periods=traffic.site.days)
    codec = COMPRESSIONS[compression]
    written = count()
    pieces = len(dates) + _LINES_PER_VIEW * traffic.site.views / _VIEWS_AT_ONCE

    def packed(text: bytes | pa.Buffer) -> bytes | pa.Buffer:
        # Both formats let compressed pieces follow each other in one file.
        return pa.Codec(codec, compression_level=1).compress(text) if codec else text

    def write_day(number: int) -> bytes:
        """Write one day's log, and give its lines of the click log."""
        day = draw_day(traffic, pages, number, layout.has_addresses)
        if day.views.empty:
            return b""
        name = f"{dates[number]:%Y-%m-%d}.{layout.suffix}" + (f".{compression}" if codec else "")
        with open(folder / "logs" / name, "wb") as file:
            if layout.header:
                file.write(packed(layout.header.encode()))
            for start in range(0, len(day.views), _VIEWS_AT_ONCE):
                file.write(packed(bytes_of(layout.lines(day.views[start : start + _VIEWS_AT_ONCE], texts))))
                progress(min(next(written) / pieces, 1))
        return bytes(bytes_of(layout.click_lines(day.clicks))) if len(day.clicks) else b""

    (folder / "logs").mkdir()
    clicks = thread_map(write_day, range(len(dates)))
    (folder / "clicks.csv").write_bytes(b"".join([layout.click_header.encode(), *clicks]))


def _holds_simulation(folder: Path) -> bool:
    """Tell whether the recipe is ours, and nobody has put logs of their own beside the simulated ones."""
    recipe = folder / "recipe.toml"
    if not (recipe.is_file() and recipe.read_bytes().startswith(_RECIPE_TITLE.strip().encode())):
        return False
    return set(folder.glob("logs/*")) == set(folder.glob("logs/201[2-5]-??-??.*"))
