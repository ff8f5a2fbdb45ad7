"""Printing. Standard output holds only the result; progress and notes go to standard error."""

import json
import math
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from ..base.errors import ClickstreamError
from ..base.progress import SILENT, Progress
from ..base.text import STEERING, printable, with_options

if TYPE_CHECKING:
    from ..present.sections import Answer

WIDEST_SENTENCES = 110

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


@contextmanager
def progress_bar(while_printing: bool = False) -> Iterator[Progress]:
    """Show a bar, on a terminal only, that leaves nothing behind. It gives way to a result that is printed there."""
    if not sys.stderr.isatty() or (while_printing and sys.stdout.isatty()):
        yield SILENT
        return
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    with progress.Progress(
        *columns, progress.TaskProgressColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Starting", total=1)
        yield Progress(
            lambda share, stage: bar.update(task, completed=share, description=printable(stage) or "Working")
        )


def note(*messages: str) -> None:
    """Tell the user something that is no part of the result."""
    for message in messages:
        _write(printable(with_flags(message)) + "\n", err=True)


def print_lines(*lines: str) -> None:
    """Print sentences of the result, each on one line."""
    _write("".join(f"{printable(line)}\n" for line in lines))


def print_data(text: str) -> None:
    """Print the content of a file: for a pipe unchanged, and for a terminal with nothing that could steer it."""
    if sys.stdout and sys.stdout.isatty():
        text = STEERING.sub(lambda found: found[0] if found[0] in "\n\t" else printable(found[0]), text)
    _write(text, keeps_codes=True)


def print_answer(answer: "Answer") -> None:
    """Print an answer, and after it its notes, on standard error."""
    from ..present.plain import answer_lines, bullets

    width = min(shutil.get_terminal_size().columns, WIDEST_SENTENCES) if sys.stdout and sys.stdout.isatty() else None
    _write("\n".join([*answer_lines(answer, width, stress=partial(click.style, bold=True)), ""]))
    if answer.notes:
        _write("\n".join(["", "Notes", *bullets(map(with_flags, answer.notes), width), ""]), err=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], left: Collection[int] = (0,)) -> None:
    """Print columns of text. Those in `left` align left."""
    from ..present.plain import table_lines

    print_lines(*table_lines(header, rows, left))


def print_json(result: Any) -> None:
    """Print strict JSON: a data frame becomes a list of records, and a number that is not finite becomes null."""
    print_data(json.dumps(_plain(result), indent=1, ensure_ascii=False, allow_nan=False, default=str) + "\n")


def with_flags(message: str) -> str:
    """Write the options that a message names as flags: `by` becomes --by."""
    return with_options(message, flag_of)


def flag_of(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _write(text: str, err: bool = False, keeps_codes: bool = False) -> None:
    """Write to a standard stream. Click takes escape codes out for a pipe, unless it `keeps_codes`."""
    try:
        click.echo(text, nl=False, err=err, color=keeps_codes or None)  # noqa: TID251
    except BrokenPipeError:
        raise  # The reader has had enough, and Click ends quietly.
    except OSError as error:
        raise ClickstreamError(f"Cannot write the output: {error.strerror or error}.") from error


def _plain(value: Any) -> Any:
    if hasattr(value, "to_dict") and hasattr(value, "columns"):
        return _plain(value.to_dict("records"))
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value
