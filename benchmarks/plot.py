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
    rows = [row for row in first_table() if row[-1]][::-1]
    ratios, goals = ([float(row[column].replace(",", "")) for row in rows] for column in (-2, -1))
    figure = Figure((10, 0.28 * len(rows) + 1), layout="constrained")
    axes = figure.subplots()
    colours = ["#0072b2" if ratio >= goal else "#d55e00" for ratio, goal in zip(ratios, goals, strict=True)]
    axes.barh([f"{row[0]}, against {row[2]}" for row in rows], [ratio - 1 for ratio in ratios], left=1, color=colours)
    axes.scatter(goals, range(len(rows)), marker="|", s=160, color="black", label="Goal", zorder=3)
    axes.set(xscale="log", xlim=(0.1, 2000), xlabel="Times as fast as the peer; orange falls short of its goal")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="center right")
    figure.savefig(DOC / "images" / "performance.png", dpi=110)
