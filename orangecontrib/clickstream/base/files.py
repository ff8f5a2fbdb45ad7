"""Writing that never leaves half a file."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import ClickstreamError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` only if the block succeeds."""
    final = Path(path)
    try:
        if final.exists() and not final.is_file() and not final.is_dir():
            yield final  # A pipe or device is written to, never replaced.
            return
        final = final.resolve()
        draft = final.with_name(f".{secrets.token_hex(4)}.{final.name}")
        try:
            yield draft
            if final.is_file():
                shutil.copymode(final, draft)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ClickstreamError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
