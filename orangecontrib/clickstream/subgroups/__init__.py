"""Subgroup discovery: rules, the searches and methods that find them, and the model that holds them."""

from .conditions import KINDS, Condition, Conjunction, wording
from .covers import Covers
from .discovery import find_rules
from .limits import SearchTooLarge
from .measures import MEASURES, NUMERIC_MEASURES
from .model import RuleModel, Step, Withheld
from .prediction import SEGMENTS, Decision
from .rulefile import load_rules
from .rules import Baseline, Rule, rate_intervals
from .settings import DIRECTIONS, METHODS, PREDICTIONS, Settings

__all__ = [
    "DIRECTIONS", "KINDS", "MEASURES", "METHODS", "NUMERIC_MEASURES", "PREDICTIONS", "SEGMENTS", "Baseline",
    "Condition", "Conjunction", "Covers", "Decision", "Rule", "RuleModel", "SearchTooLarge", "Settings", "Step",
    "Withheld", "find_rules", "load_rules", "rate_intervals", "wording",
]  # fmt: skip
