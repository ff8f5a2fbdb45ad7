"""Draws doc/images/performance.png from the first table of doc/reference/performance.md: python -m benchmarks.plot"""

from pathlib import Path

from matplotlib.figure import Figure

DOC = Path(__file__).parents[1] / "doc"


def first_table() -> list[list[str]]:
    block = next(
        part for part in (DOC / "reference" / "performance.md").read_text("utf-8").split("\n\n") if part.startswith("|")
    )
    return [
        [cell.strip(" *×").replace("`", "") for cell in line.strip("|").split("|")] for line in block.splitlines()[2:]
    ]


if __name__ == "__main__":
    rows = first_table()[::-1]
    ratios = [float(row[-1].replace(",", "")) for row in rows]
    figure = Figure((11, 0.28 * len(rows) + 1), layout="constrained")
    axes = figure.subplots()
    colours = ["#0072b2" if ratio >= 1 else "#d55e00" for ratio in ratios]
    axes.barh([f"{row[0]}, against {row[2]}" for row in rows], [ratio - 1 for ratio in ratios], left=1, color=colours)
    axes.set(xscale="log", xlim=(0.1, 2000), xlabel="Times as fast as the peer; in orange, the peer is faster")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOC / "images" / "performance.png", dpi=110)
