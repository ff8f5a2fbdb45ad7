"""Simulated inputs for the reading benchmarks."""

import gzip
import re
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

SECTIONS = ("news", "sport", "culture", "money", "travel", "shop", "forum", "photos", "weather", "jobs")
PLATFORMS = {
    "Windows NT 10.0; Win64; x64": "Chrome/{}.0.{}.0 Safari/537.36",
    "Macintosh; Intel Mac OS X 10_15_7": "Chrome/{}.0.{}.0 Safari/537.36",
    "Linux; Android 13; SM-A536B": "Chrome/{}.0.{}.0 Mobile Safari/537.36",
    "Linux; Android 12; SM-X200": "Chrome/{}.0.{}.0 Safari/537.36",
    "iPhone; CPU iPhone OS 16_6 like Mac OS X": "CriOS/{}.0.{}.0 Mobile/15E148 Safari/604.1",
    "iPad; CPU OS 16_6 like Mac OS X": "CriOS/{}.0.{}.0 Mobile/15E148 Safari/604.1",
}
BOTS = ("Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)", "curl/8.4.0")
BATCH = 500_000
SMALL_FILES = 3000
EVENTS_A_VISIT = 6.38
_COMBINED = re.compile(r'(\S+) - - \[(\d+)/Mar/2024:(\S+) \S+ "GET (\S+) \S+ (\d+) (\d+) "(.*)" "(.*)"\n')
_CLOUDFRONT = (
    "#Version: 1.0\n#Fields: date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status "
    "cs(Referer) cs(User-Agent) cs-uri-query cs(Cookie) x-edge-result-type x-edge-request-id\n"
)


def skewed(rng: np.random.Generator, values: int, size: int) -> np.ndarray:
    """Zipf-like draws: a few values are common, and most are rare."""
    return (values ** rng.random(size)).astype(int) - 1


def write_combined_log(path: Path, lines: int, seed: int = 0) -> None:
    """Thirty days of a site with 20,000 pages and 3,000 user agents; 5 % of lines are bots', and 30 % assets."""
    rng = np.random.default_rng(seed)
    builds = [(rng.integers(90, 125), rng.integers(4000, 6500)) for _ in range(500)]
    people = [
        f"Mozilla/5.0 ({platform}) AppleWebKit/537.36 (KHTML, like Gecko) {product.format(*build)}"
        for build in builds
        for platform, product in PLATFORMS.items()
    ]
    agents = pa.array([*people, *BOTS])
    pages = [f"/{SECTIONS[i * 7 % len(SECTIONS)]}/story-{i}.html" for i in range(20_000)]
    urls = pa.array(pages + [f"/static/{i}.{kind}" for i in range(100) for kind in ("png", "css", "js")])
    outside = ["-", "https://www.google.com/", "https://t.co/x", "https://www.bing.com/", "https://blog.example.org/"]
    referrers = pa.array(outside + [f"https://www.example.com{page}" for page in pages])
    visitors = max(lines // 25, 1)
    clients = pa.array([f"10.{i >> 16 & 255}.{i >> 8 & 255}.{i & 255}" for i in range(visitors)])
    agent_of = np.where(
        rng.random(visitors) < 0.05, len(people) + rng.integers(0, 2, visitors), skewed(rng, len(people), visitors)
    )
    with path.open("wb") as file:
        for start in range(0, lines, BATCH):
            size = min(BATCH, lines - start)
            place = np.arange(start, start + size)
            who = (place // 25 + rng.integers(0, 200, size)) % visitors
            url = np.where(
                rng.random(size) < 0.3, len(pages) + rng.integers(0, 300, size), skewed(rng, len(pages), size)
            )
            referrer = np.where(rng.random(size) < 0.5, skewed(rng, 6, size), 5 + skewed(rng, len(pages), size))
            missing = rng.random(size) < np.where(agent_of[who] % 6 == 5, 0.06, 0.02)
            times = pa.array(1_709_251_200 + place * (30 * 86_400) // lines).cast(pa.timestamp("s"))
            parts = [
                *(
                    clients.take(who),
                    " - - [",
                    pc.strftime(times, "%d/%b/%Y:%H:%M:%S"),
                    ' +0000] "GET ',
                    urls.take(url),
                ),
                *(
                    ' HTTP/1.1" ',
                    pc.if_else(missing, "404 ", "200 "),
                    pa.array(url * 37 % 60_000 + 200).cast(pa.string()),
                ),
                *(' "', referrers.take(referrer), '" "', agents.take(agent_of[who]), '"\n'),
            ]
            text = pc.binary_join_element_wise(*parts, "")
            file.write(text.buffers()[2][: pc.sum(pc.binary_length(text)).as_py()])


def write_delivered_logs(folder: Path, lines: int, service: str) -> None:
    """The same requests as CloudFront or ALB writes them: in `one.gz`, and in the folder `many`."""
    (folder / "many").mkdir(parents=True)
    write_combined_log(source := folder / "combined.log", lines)
    header, respelt = (_CLOUDFRONT, _as_cloudfront) if service == "cloudfront" else ("", _as_alb)
    rng = np.random.default_rng(0)
    with source.open() as log, gzip.open(folder / "one.gz", "wt", 6) as one:
        one.write(header)
        for number in range(SMALL_FILES):
            part = islice(log, (number + 1) * lines // SMALL_FILES - number * lines // SMALL_FILES)
            text = "".join(respelt(rng.bytes(16).hex(), *_COMBINED.fullmatch(line).groups()) for line in part)
            one.write(text)
            name = f"E2K7.2024-03-{1 + number // 100:02}-{number % 100:02}.{rng.bytes(4).hex()}.gz"
            (folder / "many" / name).write_bytes(gzip.compress((header + text).encode(), 6))
    source.unlink()


def write_delivered_tables(folder: Path, rows: int, suffix: str) -> None:
    """The same rows as one CSV or Parquet file, and as the parts of an export in the folder `many`."""
    (folder / "many").mkdir(parents=True)
    write_mixed_csv(source := folder / "rows.csv", rows)
    frame = pd.read_csv(source)
    frame["campaign"] = frame["campaign"].mask(frame["id"] % 3 == 0)
    write = pd.DataFrame.to_parquet if suffix == "parquet" else pd.DataFrame.to_csv
    write(frame, folder / f"one.{suffix}", index=False)
    for number, part in frame.groupby(frame["id"] * SMALL_FILES // rows):
        write(part, folder / "many" / f"part-{number:05}.{suffix}", index=False)
    source.unlink()


def _as_cloudfront(request_id: str, *fields: str) -> str:
    client, day, clock, url, status, size, referrer, agent = fields
    start = (f"2024-03-{day}", clock, "AMS1-C1", size, client, "GET", "d1.cloudfront.net", url, status)
    return "\t".join([*start, referrer, agent.replace(" ", "%20"), "-", "-", "Hit", request_id]) + "\n"


def _as_alb(request_id: str, *fields: str) -> str:
    client, day, clock, url, status, size, _, agent = fields
    return (
        f"https 2024-03-{day}T{clock}.000000Z app/site/50dc6c49 {client}:{int(request_id[:3], 16) + 40000} 10.0.0.1:80 "
        f'0.000 0.001 0.000 {status} {status} 34 {size} "GET https://www.example.com:443{url} HTTP/1.1" "{agent}" '
        f'ECDHE-RSA-AES128-GCM-SHA256 TLSv1.2 arn:aws:elasticloadbalancing:site "Root=1-{request_id}"\n'
    )


def write_impressions(folder: Path, views: int) -> None:
    """The thesis's layout: some fourteen lines a page view, with duplicates, bots, a click log and a recipe."""
    _simulate(folder, "--views", str(views), "--layout", "impressions", "--compression", "zst")


def write_shop(folder: Path, events: int) -> None:
    """A shop's events twice over, as `events.csv` and as `access.log`."""
    _simulate(folder, "--shop", str(round(events / EVENTS_A_VISIT)))


def _simulate(folder: Path, *options: str) -> None:
    command = [sys.executable, "-m", "orangecontrib.clickstream.cli", "simulate", folder, *options]
    subprocess.run(command, check=True, capture_output=True)


def write_wide_csv(path: Path, rows: int, seed: int = 0) -> None:
    """Twelve columns: the simulated newsroom's page views, one a row, and whether each was clicked."""
    from orangecontrib.clickstream.simulation import Site, simulate_counts

    counts = simulate_counts(Site(views=rows, seed=seed))
    trials, positives = counts.iloc[:, -2].to_numpy(), counts.iloc[:, -1].to_numpy()
    cell = np.repeat(np.arange(len(counts)), trials)
    clicked = np.arange(rows) - (np.cumsum(trials) - trials)[cell] < positives[cell]
    order = np.random.default_rng(seed).permutation(rows)
    frame = counts.iloc[:, :11].astype("category").iloc[cell[order]].assign(clicked=clicked[order].astype(int))
    _write_csv(frame, path)


def write_mixed_csv(path: Path, rows: int, seed: int = 0) -> None:
    """Twelve independent columns, with an id, a time and two numbers: hardly any rows merge."""
    rng = np.random.default_rng(seed)
    sizes = {"device": 4, "os": 6, "browser": 8, "section": 20, "country": 50, "campaign": 200, "slot": 5}
    labels = {
        name: pd.Categorical.from_codes(skewed(rng, size + 1, rows), [f"{name}{i}" for i in range(size)])
        for name, size in sizes.items()
    }
    frame = pd.DataFrame(
        {
            "id": np.arange(rows),
            "time": (1_709_251_200 + np.sort(rng.integers(0, 30 * 86_400, rows))).astype("datetime64[s]"),
            **labels,
        }
    )
    frame = frame.assign(age=rng.integers(18, 80, rows), price=rng.lognormal(3, 1, rows).round(2))
    _write_csv(
        frame.assign(clicked=(rng.random(rows) < np.where(frame.device == "device2", 0.02, 0.01)).astype(int)), path
    )


def _write_csv(frame: pd.DataFrame, path: Path) -> None:
    with path.open("wb") as file:
        file.write(",".join(frame.columns).encode() + b"\n")
        options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
        pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), file, options)
