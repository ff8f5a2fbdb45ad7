"""Visits from the challenge's tables of paths and users, and from sequences of categories."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..base.errors import ClickstreamError
from ..base.files import PathLike, write_text
from ..base.progress import SILENT, Progress
from ..base.text import plural
from .lines import Lines, first_lines, read_lines
from .paths import Paths
from .table import START, VISITOR, Visits

Kind = Literal["paths", "sequences"]
USER_COLUMNS = ("UserId", "CountryId", "RegionId", "CityId", "SystemId", "SysSubId", "BrowserId", "BrowVerId")

_GAP, _WORD = r'[\s,;"]+', r'[^\s,;"()]+'
_PUNCTUATION = ',;"()'
_IDS_AND_TIME = rf'^"?{_WORD}{_GAP}{_WORD}{_GAP}(\d{{1,10}}|\d{{13}})'
_VIEWS = r"0*[1-9]\d{0,8}"
_RUNS = rf'([\s,;"]*\(\s*{_WORD}\s*,\s*{_VIEWS}\s*\)|[\s"]+{_WORD},{_VIEWS})+[\s,;"]*$'


def kind_of(path: PathLike) -> Kind | None:
    """What a file of visits holds; None for anything else, such as a log."""
    if not Path(path).is_file():
        return None
    head = first_lines(Path(path))
    a_run = rf'([\s,;"]*\(\s*{_WORD}\s*,\s*\d+\s*\)|\s+{_WORD},\d+(\s|$))'
    if 3 * sum(bool(re.match(_IDS_AND_TIME + a_run, line)) for line in head) >= max(len(head), 1):
        return "paths"
    numbers = sum(bool(re.fullmatch(r"[\d\s]+", line)) for line in head)
    commented = bool(head) and head[0].startswith("%")
    # A table of numbers has as many in every row, and paths do not.
    ragged = 2 * numbers > len(head) and len({len(line.split()) for line in head[1:]}) > 1
    return "sequences" if commented or ragged or ".seq" in Path(path).suffixes else None


def read_visit_file(
    path: PathLike, users: PathLike | None = None, time_zone: str = "UTC", progress: Progress = SILENT
) -> Visits:
    """Malformed lines are left out, counted in `audit` and listed in `rejects`."""
    progress = progress.part(0, 1, f"Reading {Path(path).name}")
    lines = read_lines(Path(path), progress)
    if kind_of(path) != "sequences":
        visits = _paths(lines, None if users is None else _users(read_lines(Path(users), progress)), time_zone)
    elif users is None:
        visits = _sequences(lines)
    else:
        raise ClickstreamError(f"{lines.file} holds sequences, which name no visitors to find in a table of users.")
    notes = visits.notes
    if lines.rejects:
        notes += (f"Left out {plural(lines.audit['rejected'], 'malformed line')} of {lines.file}.",)
    return replace(visits, audit=lines.audit, rejects=tuple(lines.rejects), notes=notes)


def write_paths(path: PathLike, visits: Visits) -> None:
    """As the challenge's table of paths."""
    paths = visits.paths
    category = pa.array(visits.categories, pa.string()).take(paths.category)
    runs = pc.binary_join_element_wise("(", category, ",", pa.array(paths.views).cast(pa.string()), ")", "")
    columns = (
        np.arange(1, len(visits) + 1).astype(str),
        visits.facts[VISITOR],
        visits.facts[START].array.as_unit("s").asi8.astype(str),
        pc.binary_join(pa.LargeListArray.from_arrays(paths.offsets, runs), " ").to_pylist(),
    )
    write_text(
        path, "pathId\tUserId\ttimestamp\tPath\n" + "".join("\t".join(r) + "\n" for r in zip(*columns, strict=True))
    )


def _paths(lines: Lines, users: pd.DataFrame | None, time_zone: str) -> Visits:
    lines.skip(lines.match(r'^[#%]|(?i)^"?path[ _-]?id\b') | (np.arange(len(lines.texts)) == 0) & ~lines.match(r"\d"))
    lines.reject(
        ~lines.match(_IDS_AND_TIME + r'([\s,;"(]|$)'), "does not start with a path id, a user id and a Unix time"
    )
    lines.reject(
        ~lines.match(_IDS_AND_TIME + _RUNS), "has no path of (category, page views) pairs, with 1 or more views"
    )
    lines.require_some("paths")
    words = lines.words(_PUNCTUATION)
    seconds = pc.list_element(words, 2).cast(pa.int64()).to_numpy()
    visitor = _coded(pc.list_element(words, 1))
    runs = pc.list_slice(words, 3)
    steps = runs.flatten()
    category = _coded(steps[::2])
    paths = Paths.of_steps(runs.value_parent_indices().to_numpy()[::2], category.codes, steps[1::2].cast(pa.int64()))

    facts = {VISITOR: visitor, START: np.where(seconds > 10**11, seconds // 1000, seconds)}
    described = None if users is None else users.reindex(visitor.categories).iloc[visitor.codes]
    visits = Visits.of(list(category.categories), paths, facts, described, time_zone)
    if users is not None and (strangers := (~visitor.categories.isin(users.index)).sum()):
        return replace(visits, notes=(f"The table of users lacks {plural(strangers, 'visitor')} of {lines.file}.",))
    return visits


def _users(lines: Lines) -> pd.DataFrame:
    """By user id, with every column nominal: the numbers are codes."""
    lines.require_some("users")
    texts = lines.texts.to_pylist()
    separator = next((mark for mark in "\t;," if mark in texts[0]), None)
    rows = [[cell.strip(' "') or None for cell in text.split(separator)] for text in texts]
    width, numbers = len(rows[0]), lines.numbers.tolist()
    names = list(USER_COLUMNS) if width == len(USER_COLUMNS) else [f"user column {i + 1}" for i in range(width)]
    if not re.search(r"\d", rows[0][0] or ""):
        names, rows, numbers = [name or "" for name in rows[0]], rows[1:], numbers[1:]
    for number, row in zip(numbers, rows, strict=True):
        # Trimming a line takes away the tabs of blank cells at its end.
        if len(row) > width or (len(row) < width and separator != "\t"):
            raise ClickstreamError(f"Line {number} of {lines.file} has {len(row)} values, and the first has {width}.")
    if len(set(names)) < width:
        raise ClickstreamError(f"Two columns of {lines.file} have the same name.")
    users = pd.DataFrame([row + [None] * (width - len(row)) for row in rows], columns=names).drop_duplicates()
    users = users.set_index(names[0])
    if users.index.has_duplicates:
        twice = users.index[users.index.duplicated()][0]
        raise ClickstreamError(f"{lines.file} has the user {twice!r} twice, with different values.")
    return users.astype("category")


def _sequences(lines: Lines) -> Visits:
    """A line is a visit, and a word a page view. A header between comments may name the categories, counted from 1."""
    comments, numeric = lines.match("^[%#]"), lines.match(r"^[\d\s]+$")
    header = ~comments & ~numeric & (np.arange(len(comments)) < np.flatnonzero(comments).max(initial=0))
    header &= np.cumsum(numeric) == 0
    names = " ".join(lines.texts.filter(header).to_pylist()).split()
    lines.skip(comments | header)
    if names or 2 * numeric.sum() > len(lines.texts):
        lines.reject(~lines.match(r"^\d{1,9}(\s+\d{1,9})*$"), "is not a list of category numbers")
    lines.require_some("sequences")

    words = lines.words()
    category, visit = _coded(words.flatten()), words.value_parent_indices().to_numpy()
    if not names:
        return Visits.of(list(category.categories), Paths.of_steps(visit, category.codes), {})
    number = category.categories.astype(int).to_numpy()[category.codes]
    unnamed = np.bincount(visit, (number < 1) | (number > len(names))) > 0
    lines.reject(unnamed, f"has a category that is not from 1 to {len(names)}")
    lines.require_some("sequences")
    codes, distinct = pd.factorize(np.array(names))
    return Visits.of(distinct.tolist(), Paths.of_steps(visit[~unnamed[visit]], codes[number[~unnamed[visit]] - 1]), {})


def _coded(texts: pa.Array) -> pd.Categorical:
    return texts.dictionary_encode().to_pandas().array
