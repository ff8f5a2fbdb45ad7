"""The `clickstream` command. Each subcommand is `command` in the module of its name."""

import atexit
import gc
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from ..base.errors import ClickstreamError
from ..base.files import own_inputs
from ..base.text import printable
from .output import with_flags

# Listed here so that `--help` imports none of them.
TOPICS = {
    "Ask a question": {
        "discover": "Find where a rate is unusually high or low.",
        "inspect": "Say which attributes a rate depends on.",
        "funnel": "Count the visits at each step, and find who drops out.",
        "compare": "Say why a rate changed between two periods.",
        "experiment": "Read an A/B test: which variant wins, for whom, and whom to give which.",
        "visits": "Predict how long visits last and where they go.",
    },
    "Put rules to work": {
        "evaluate": "Measure how rules hold up on data that they were not learned from.",
        "export": "Write rules as an HTML report, SQL, Python, JavaScript or CSV.",
        "predict": "Add each row's segment, rate and rule.",
        "place": "Allocate segments to banners for the most revenue.",
        "monitor": "Check saved rules against newer data, and exit with 3 on drift.",
    },
    "Prepare or make data": {
        "count": "Merge logs or tables into counts, and say what became of every line.",
        "demo": "Find the rules of a simulated site, to see the whole chain at work.",
        "simulate": "Write the logs of a simulated news site, shop or portal.",
    },
}
COMMANDS = [name for commands in TOPICS.values() for name in commands]


class Commands(click.Group):
    """This group imports a subcommand only when it is run, and turns every expected error into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for topic, commands in TOPICS.items():
            with formatter.section(topic):
                formatter.write_dl([(name.ljust(max(map(len, COMMANDS))), help) for name, help in commands.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with own_inputs():
                return super().invoke(ctx)
        except click.UsageError as error:
            raise click.UsageError(printable(error.format_message())) from error  # One line, without the usage.
        except ClickstreamError as error:
            raise click.ClickException(printable(with_flags(str(error)).replace("\n", " "))) from error
        except MemoryError as error:
            raise click.ClickException("Out of memory; use fewer attributes or a smaller depth.") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="Orange3-Clickstream")
def cli() -> None:
    """Find the circumstances in which visitors click."""


def main() -> None:
    # Rules hold ≤ and users' own text, which a pipe's default encoding may lack. Lines end as they do with --out.
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")  # type: ignore[union-attr]
    # A command makes few cycles, and looking for them among the libraries' objects would take a tenth of a short run.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    _unwind_on_signals()
    try:
        cli(prog_name="clickstream")
    except OSError as error:  # Click's own printing, as of the help, can meet a full disk too.
        sys.exit(printable(f"Error: {error}."))
    finally:
        _drop_unwritten_output()


def _unwind_on_signals() -> None:
    """Make a request to stop end the work as Ctrl-C does, so that drafts are removed and remote queries cancelled."""
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:  # `nohup` stays.
            signal.signal(number, lambda number, frame: sys.exit(128 + number))


def _drop_unwritten_output() -> None:
    """Close standard output if it has failed. Python would try it again as it exits, and complain a second time."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()
