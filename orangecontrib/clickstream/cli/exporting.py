"""The flags by which `experiment` and `place` export the function that chooses."""

from typing import TYPE_CHECKING

import click

from .options import Command
from .output import print_data

if TYPE_CHECKING:
    from ..export import Choosing


def export_flags(command: Command) -> Command:
    """Give a command `--to` and `--dialect`."""
    help = "Write this SQL, such as sqlite, postgres or spark. The default is duckdb."
    command = click.option("--dialect", metavar="NAME", help=help)(command)
    formats = click.Choice(["sql", "python", "javascript", "csv"])
    return click.option("--to", type=formats, help="Export the choice: to --out, or in place of the result.")(command)


def export_choice(result: "Choosing", to: str, dialect: str | None, out: str | None) -> None:
    """Write the export to `out`, or else print it."""
    from ..export import export_rules

    text = export_rules(result, to, dialect, out)
    if out is None:
        print_data(text)
