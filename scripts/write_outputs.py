"""Runs the commands that the manual shows, and puts what they print under them.

Usage: write_outputs --data FOLDER [PAGE...]

It runs each block that follows the comment `<!-- run -->`, with a page's blocks in order in one scratch folder. A
`console` block gets its command's output, and an `sh` block only prepares for those after it.
`<!-- run from Steps until Notes -->` shows only the output from the line that starts with `Steps` to just before the
one that starts with `Notes`.
"""

import argparse
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(
    r"(?P<head><!-- run(?: from (?P<start>.+?))?(?: until (?P<end>.+?))? -->\n```(?P<kind>\w+)\n)"
    r"(?P<body>(?s:.*?))(?=```)"
)
TABLE = re.compile(r"^Save this as `(?P<name>[\w.]+)`.*?```\w+\n(?P<content>.*?)^```", re.S | re.M)
PUBLIC_FILES = ("facebook_ads.csv", "hillstrom.csv.gz")
WIDTH = 110
EXIT_ON_DRIFT = 3


def wrapped(line: str) -> list[str]:
    """Wrap a sentence as a terminal would. A table's row, which has gaps in it, stays whole."""
    if "  " in line or " " not in line:
        return [line]
    indent = "  " if line.startswith("- ") else ""
    lines = textwrap.wrap(line.replace(" %", "\0%"), WIDTH, subsequent_indent=indent, break_on_hyphens=False)
    return [each.replace("\0", " ") for each in lines]


def output_of(command: str, folder: Path) -> str:
    """Run one `clickstream` command, and give all that it prints."""
    arguments = [sys.executable, "-m", "orangecontrib.clickstream.cli", *shlex.split(command)[1:]]
    run = subprocess.run(arguments, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    text = run.stdout.decode()
    if run.returncode not in (0, EXIT_ON_DRIFT):
        sys.exit(f"{command}\n{text}")
    return text


def excerpt(text: str, start: str | None, end: str | None) -> list[str]:
    """Give the lines to show, with dots where some were cut."""
    if start:
        text = "..." + text[text.index(f"\n{start}") :]
    if end:
        text = text[: text.index(f"\n{end}")].rstrip() + "\n..."
    return [part for line in text.splitlines() for part in wrapped(line)]


def fill(page: Path, data: Path) -> None:
    """Run a page's commands, beside the public files and the files that the page asks its reader to save."""
    text = page.read_text("utf-8")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in PUBLIC_FILES:
            if name in text:
                found = next(data.rglob(name), None) or sys.exit(f"{page.name} needs {name} in {data}.")
                (folder / name).symlink_to(found.resolve())
        for table in TABLE.finditer(text):
            (folder / table["name"]).write_text(table["content"], "utf-8")

        def filled(block: re.Match[str]) -> str:
            if block["kind"] == "sh":
                for command in block["body"].splitlines():
                    output_of(command, folder)
                return block[0]
            prompt = block["body"].splitlines()[0]
            output = output_of(prompt.removeprefix("$ "), folder)
            return block["head"] + "\n".join([prompt, *excerpt(output, block["start"], block["end"]), ""])

        page.write_text(BLOCK.sub(filled, text), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help=f"A folder with {' and '.join(PUBLIC_FILES)}.")
    parser.add_argument("pages", nargs="*", type=Path, metavar="PAGE", help="The pages to fill; by default, all.")
    options = parser.parse_args()
    for page in options.pages or [ROOT / "README.md", *sorted((ROOT / "doc").rglob("*.md"))]:
        if BLOCK.search(page.read_text("utf-8")):
            fill(page, options.data)


if __name__ == "__main__":
    main()
