"""The steps that rules pass, and what to try when none is left after one."""

SEARCHED = "Enough trials"
BIASED = "Enough bias"
CHI2 = "χ² filter"
REAL = "Significant"
EARNING = "Beats its parents"
COVERING = "Covering"
FIRST = "Best"
FACTORS = "Factors"

ADVICE = {
    SEARCHED: "No subgroup has {min_coverage} trials or more. Lower the minimum coverage, or add attributes.",
    BIASED: "No subgroup's rate differs from the overall rate by {min_bias} in a wanted direction. "
    "Lower the minimum bias, or add attributes.",
    REAL: "No subgroup differs by more than chance allows among the {candidates} that were tried. More data, fewer "
    "attributes or a smaller depth give more power; the method 'top' shows the best candidates, which may be chance.",
    EARNING: "Each significant subgroup is explained by a broader one that is too weak to report. "
    "Lower the minimum bias.",
    FIRST: "No subgroup with {min_coverage} trials or more differs from the overall rate in a wanted direction.",
}
ADVICE[FACTORS] = ADVICE[REAL]
