"""The files that the simulated shop's owner would have: the same visits as an event table and as an access log."""

from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..base.files import PathLike
from ..base.progress import SILENT, Progress
from ..base.threads import thread_map
from ..options.simulation import Shop
from .folders import replacing_entries
from .lines import bytes_of, joined, private_addresses
from .shop import CLIENTS, HOST, simulate_shop, true_drop_outs

EVENT_TABLE, ACCESS_LOG = "events.csv", "access.log"
_TRUTH = "drop-outs.csv"
_ROWS_AT_ONCE = 200_000


def write_shop(folder: PathLike, shop: Shop, progress: Progress = SILENT) -> tuple[Path, Path]:
    """Write the event table, the access log and the true drop-outs. Give the paths of the first two."""
    events = simulate_shop(shop)
    with (
        replacing_entries(Path(folder), (EVENT_TABLE, ACCESS_LOG, _TRUTH), _holds_simulation) as draft,
        open(draft / EVENT_TABLE, "wb") as table,
        open(draft / ACCESS_LOG, "wb") as log,
    ):
        for start in range(0, len(events), _ROWS_AT_ONCE):
            part = events[start : start + _ROWS_AT_ONCE]
            writers = partial(_add_to_table, table, part, not start), partial(_add_to_log, log, part)
            thread_map(lambda write: write(), writers)
            progress((start + len(part)) / len(events))
        true_drop_outs(shop).to_csv(draft / _TRUTH, index=False)
    return Path(folder) / EVENT_TABLE, Path(folder) / ACCESS_LOG


def _add_to_table(table: BinaryIO, events: pd.DataFrame, with_header: bool) -> None:
    from pyarrow import csv

    rows = events.drop(columns="agent").assign(time=events["time"].dt.as_unit("s"))
    csv.write_csv(pa.Table.from_pandas(rows, preserve_index=False), table, csv.WriteOptions(include_header=with_header))


def _add_to_log(log: BinaryIO, events: pd.DataFrame) -> None:
    """Write events in Apache's combined format."""
    path = pc.utf8_slice_codeunits(pa.array(events["url"]).cast(pa.string()), len(HOST))
    referrer = pc.fill_null(pa.array(events["referrer"]).cast(pa.string()), "-")
    agent = pa.array(CLIENTS["agent"], pa.string()).take(events["agent"].to_numpy())
    lines = joined(
        *(private_addresses(events["user_id"].to_numpy()), " - - [", _log_times(events["time"]), '] "GET ', path),
        *(' HTTP/1.1" 200 5120 "', referrer, '" "Mozilla/5.0 ', agent, '"\n'),
    )
    log.write(bytes_of(lines))


def _log_times(times: pd.Series) -> pa.Array:
    """Spell times as Apache does. Formatting is slow, so it is done once for each minute."""
    minutes, seconds = np.divmod(times.dt.as_unit("s").astype(np.int64).to_numpy(), 60)
    distinct, places = np.unique(minutes, return_inverse=True)
    spelt = pc.strftime(pa.array(distinct * 60, pa.timestamp("s")), "%d/%b/%Y:%H:%M:", locale="C")
    return joined(spelt.take(places), pa.array(f"{second:02} +0000" for second in range(60)).take(seconds))


def _holds_simulation(folder: Path) -> bool:
    """Tell whether the table and the log are both ours, by the host that no real shop can have."""

    def names_our_host(path: Path) -> bool:
        with open(path, "rb") as file:
            return HOST.encode() in file.read(2**16)

    present = [folder / name for name in (EVENT_TABLE, ACCESS_LOG) if (folder / name).exists()]
    return (folder / _TRUTH).is_file() and all(map(names_our_host, present))
