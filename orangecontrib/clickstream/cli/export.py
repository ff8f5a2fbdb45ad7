"""`clickstream export`."""

import click

from ..base.files import protect_input
from .output import print_data


@click.command("export")
@click.argument("rules")
@click.option("--to", required=True, metavar="FORMAT", help="Write html, sql, python, javascript or csv.")
@click.option(
    "--dialect", metavar="NAME", help="Write this SQL, such as sqlite, postgres or spark. The default is duckdb."
)
@click.option("--title", metavar="TEXT", help="Give the HTML report a title of your own.")
@click.option("--out", metavar="FILE", help="Write the export here. By default it is printed.")
def command(rules: str, to: str, dialect: str | None, title: str | None, out: str | None) -> None:
    """Write RULES as a query, a program, a spreadsheet or a report."""
    from ..api.rules import load_rules
    from ..export import export_rules

    protect_input(rules)
    text = export_rules(load_rules(rules), to, dialect, out, title)
    if out is None:
        print_data(text)
