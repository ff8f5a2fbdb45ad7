"""The options of discovery, shared by the commands that learn rules. `Settings` checks their values."""

from collections.abc import Callable
from typing import Any

import click

from .options import Command, with_options


def _switch(name: str, help: str) -> Callable[[Any], Any]:
    return click.option(f"--{name}/--no-{name}", default=None, help=f"{help}  [default: on]")


alpha_option = click.option("--alpha", type=float, metavar="P", help="The level of the tests.  [default: 0.05]")
bins_option = click.option("--bins", type=int, metavar="N", help="How many bins a numeric attribute is cut into.")

_OPTIONS: tuple[Callable[[Any], Any], ...] = (
    click.option("--method", metavar="NAME", help="significant, thesis, top or scorecard.  [default: significant]"),
    click.option("--depth", type=int, metavar="N", help="The most conditions in a rule.  [default: up to 7]"),
    click.option("--min-coverage", type=float, metavar="N", help="The fewest trials in a rule; below 1, a share."),
    click.option("--min-bias", type=float, metavar="RATE", help="The least difference from the overall rate."),
    click.option("--top", type=int, metavar="N", help="The most rules."),
    click.option("--measure", metavar="NAME", help="What ranks rules: wracc, bias, binomial, length, lift, ..."),
    click.option("--precision-cost", type=float, metavar="C", help="What a miss costs in the measure precision."),
    click.option("--direction", metavar="WAY", help="both, high or low.  [default: both]"),
    _switch("chi2-filter", "Drop rules that do not differ from their parents."),
    _switch("covering", "Drop rules whose rows better rules cover."),
    _switch("bias-check", "While covering, require the least bias on the uncovered rows."),
    _switch("clustered", "Rules must hold across days and visitors, where those are known."),
    click.option("--prediction", metavar="MODE", help="Which matching rule decides: longest, smallest, voting, best."),
    alpha_option,
    click.option("--conditions", metavar="KINDS", help="Any of equal,interval,set,not,missing."),
    bins_option,
    click.option("--require", metavar="COLS", help="Attributes that every rule must use, such as the banner."),
    click.option("--search", metavar="KIND", help="exhaustive or beam.  [default: exhaustive]"),
    click.option("--beam-width", type=int, metavar="N", help="How many rules the beam refines.  [default: 50]"),
    click.option(
        "--permutations", type=int, metavar="N", help="Calibrate the correction by permuting, say, 199 times."
    ),
    click.option("--seed", type=int, metavar="N", help="For permutations and folds.  [default: 0]"),
    click.option("--threads", type=int, metavar="N", help="[default: one for each core]"),
)


def method_options(command: Command) -> Command:
    return with_options(command, _OPTIONS)
