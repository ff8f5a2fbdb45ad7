"""What the user names (files, folders and patterns) is turned into files here."""

import glob
import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..base.errors import ClickstreamError
from ..base.files import PathLike, protect_input
from ..base.text import natural_order
from .formats.streams import blaming, on_disk

# Spark leaves _SUCCESS beside its output, Excel ~$ beside an open workbook, and macOS __MACOSX in an archive.
_HIDDEN = (".", "~$", "_SUCCESS", "__MACOSX")
_WORKBOOK_PART = re.compile(r"\[Content_Types\]\.xml|mimetype|xl/.*")


def find_files(inputs: Iterable[PathLike], others: Iterable[PathLike] = ()) -> list[Path]:
    """List each file once. Folders are searched to any depth, less what is hidden, and a zip archive is a folder.

    The files of `others` are left out of a folder or a pattern, unless that would leave nothing.
    """
    taken: set[Path] = set()
    for other in others:
        with suppress(ClickstreamError):  # It may be a table. If it is missing, its own reader will say so.
            taken |= {file.resolve() for file in find_files([other])}
    found: dict[str, Path] = {}
    for given in inputs:
        path = Path(given).expanduser()
        matches = [path] if os.path.exists(path) else [Path(name) for name in glob.glob(str(path), recursive=True)]
        if not matches and path in _unpacked(on_disk(path)) and on_disk(path) != path:
            matches = [path]
        if not matches or not str(given):
            raise ClickstreamError(f"There is no file {given}.")
        files = [file for match in matches for file in (_within(match) if match.is_dir() else [match])]
        files = [member for file in files for member in _unpacked(file)]
        if not files:
            raise ClickstreamError(f"There are no files in {given}.")
        files = [file for file in files if not (taken and file.resolve() in taken)] or files
        for file in sorted(files, key=lambda file: natural_order(str(file))):
            protect_input(on_disk(file))
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


@contextmanager
def unmoved(paths: Sequence[Path]) -> Iterator[None]:
    """Refuse what the block has read if the names have passed to other files meanwhile, as when logs are rotated."""

    def states() -> list[os.stat_result]:
        try:
            return [on_disk(path).stat() for path in paths]
        except OSError as error:
            raise _moved(error.filename) from None

    before = states()
    yield
    for path, was, now in zip(paths, before, states(), strict=True):
        if not os.path.samestat(was, now) or (path.is_file() and now.st_size < was.st_size):
            raise _moved(path)


def _moved(path: PathLike) -> ClickstreamError:
    return ClickstreamError(f"{path} was renamed, removed or cut short while it was being read; try again.")


def _unpacked(file: Path) -> list[Path]:
    """List a zip archive's members as files within it. Any other file, a workbook too, stands for itself."""
    try:
        with blaming(file):
            if not file.is_file() or not _starts_like_zip(file):
                return [file]
            with zipfile.ZipFile(file) as archive:
                names = [member.filename.lstrip("/") for member in archive.infolist() if not member.is_dir()]
    except ClickstreamError:
        if file.suffix.lower() == ".zip":
            raise
        return [file]  # Its reader will say what is wrong.
    if any(map(_WORKBOOK_PART.fullmatch, names)):
        return [file]
    return [
        file / name for name in names if not any(part.startswith(_HIDDEN) for part in name.split("/") if part != ".")
    ]


def _starts_like_zip(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"PK\x03\x04"


def _within(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise ClickstreamError(f"Cannot read {error.filename}: {error.strerror}.")

    files = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(_HIDDEN)]
        files += [Path(parent, name) for name in names if not name.startswith(_HIDDEN)]
    return [file for file in files if file.is_file()]
