"""The options of discovery. What they leave open, the method decides from the data."""

import math
from dataclasses import dataclass
from typing import Any

from ..base.errors import ClickstreamError, require_choice
from .declaration import OptionGroup, option
from .topics import DISCOVERY

METHODS = ("significant", "thesis", "top", "scorecard")
DIRECTIONS = ("both", "high", "low")
PREDICTIONS = ("longest", "smallest", "voting", "best")
KINDS = ("equal", "interval", "set", "not", "missing")
"""The kinds of condition."""
MEASURES = {
    "bias": "The rule's rate less the overall rate",
    "wracc": "Weighted relative accuracy: coverage × bias",
    "binomial": "Coverage × bias²",
    "length": "The fewest conditions",
    "coverage": "The share of all trials",
    "support": "The rule's own class, as a share of all trials",
    "confidence": "The rule's own class, as a share of its trials",
    "precision": "Hits less misses, each miss at a cost",
    "significance": "The likelihood ratio",
    "sensitivity": "The share of its own class that the rule holds",
    "false_alarm": "The least share of the other class",
    "interest": "The mean information gain of the rule's attributes",
    "lift": "Confidence over the overall share of the rule's class",
    "chi2": "Pearson's χ² against the rest",
}
"""The quality measures of Kliger (2012), section 3.1.6, with lift and χ², in the order that the kernels know."""
# The thesis prints novelty without its divisions; with them it is WRAcc.
_OTHER_NAMES_OF_MEASURES = {"novelty": "wracc", "unusualness": "wracc"}
GREATEST_DEPTH = 32


def alpha_option() -> Any:
    """Declare the level of the tests, which discovery, the inspector and the monitor share."""
    return option(0.05, "The chance that a run reports any false finding is at most this.", "P", least=1e-300, most=1)


def clustered_option() -> Any:
    """Declare whether tests respect units, which discovery and the inspector share."""
    return option(True, "Findings must hold across days, visitors, a report's rows and other units.")


def bins_option() -> Any:
    """Declare the number of bins, which discovery and the inspector share."""
    return option(None, "A numeric attribute is cut into this many bins of like size.", least=2, most=256)


def seed_option() -> Any:
    """Declare the seed, which discovery and evaluation share."""
    return option(0, "The same seed gives the same shuffles and folds.", least=0)


@dataclass(frozen=True)
class Settings(OptionGroup):
    """Discovery."""

    TOPIC = DISCOVERY

    method: str = option(
        "significant",
        "This says how rules are chosen: significant keeps those that are beyond chance, scorecard predicts best, top "
        "lists the best untested, and thesis follows Kliger (2012).",
        choices=METHODS,
    )
    depth: int | None = option(
        None,
        "A rule has at most this many conditions, besides required ones. The default is up to 3, or 7 for thesis and "
        "top.",
        least=1,
        most=GREATEST_DEPTH,
    )
    min_coverage: float | None = option(
        None, "A rule must cover at least this many visits, views or rows. A number below 1 is a share of all.", least=0
    )
    min_bias: float | None = option(
        None,
        "A rule's rate must differ from the expected rate by at least this much: 0.01 is one percentage point.",
        "RATE",
        least=0,
    )
    min_effect: float | None = option(
        None,
        "A rule's rate must differ from the expected rate by at least this share of it. The default is 0.075.",
        "SHARE",
        least=0,
    )
    top: int | None = option(None, "At most this many rules are kept.", least=1)
    measure: str = option(
        "wracc", "Rules are ranked by this measure, such as wracc, bias, binomial, length or lift.", "NAME"
    )
    precision_cost: float = option(1.0, "In the measure precision, a miss costs this many hits.", least=0)
    direction: str = option("both", "Look for subgroups whose rate is high, low, or either.", choices=DIRECTIONS)
    chi2_filter: bool = option(True, "With the method thesis, drop a rule that does not differ from a shorter one.")
    covering: bool = option(True, "With the method thesis, drop a rule whose rows better rules cover.")
    bias_check: bool = option(
        True,
        "With the method thesis, a rule must still show the smallest difference in the rows that better rules leave.",
    )
    prediction: str | None = option(
        None,
        "With the methods thesis and top, this says which rule decides where a row meets several.",
        choices=PREDICTIONS,
    )
    alpha: float = alpha_option()
    conditions: tuple[str, ...] | None = option(
        None, "Rules may use these kinds of condition: equal, interval, set, not and missing.", "KINDS"
    )
    bins: int | None = bins_option()
    require: tuple[str, ...] = option((), "Every rule must use these attributes, such as the banner.", "COLS")
    search: str = option(
        "exhaustive",
        "An exhaustive search tries every subgroup. A beam search is quicker on wide data, but may miss some.",
        choices=("exhaustive", "beam"),
    )
    beam_width: int = option(50, "The beam search refines this many rules at each step.", least=1)
    permutations: int = option(
        0, "Shuffle the outcome this many times, such as 199, to measure what chance alone would find.", least=0
    )
    clustered: bool = clustered_option()
    seed: int = seed_option()
    threads: int | None = option(
        None, "The search runs on this many threads. The default is one for each core.", least=1
    )

    def check(self) -> None:
        measure = self.measure.lower().replace("-", "_").replace(" ", "_")
        object.__setattr__(self, "measure", _OTHER_NAMES_OF_MEASURES.get(measure, measure))
        object.__setattr__(self, "require", tuple(dict.fromkeys(self.require)))
        require_choice("measure", self.measure, MEASURES)
        if self.conditions is not None:
            for kind in self.conditions or [""]:
                require_choice("kind of condition", kind, KINDS)
        if self.permutations and (self.permutations + 1) * self.alpha < 1:
            needed = math.ceil(1 / self.alpha) - 1
            raise ClickstreamError(f"At alpha {self.alpha}, no rule can pass with fewer than {needed} permutations.")
        if self.permutations and self.method != "significant":
            raise ClickstreamError("Permutations calibrate the method 'significant' only.")
