"""The plan: what a table's columns mean. It is decided here, from their profiles alone, whatever the table's source."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..base.addresses import lists_addresses
from ..base.errors import ClickstreamError, listing, require_choice
from ..options import Roles
from .arrays import MISSING, Floats
from .attribute import AttributeKind
from .binning import fine_bins
from .metrics import FEWEST_ROWS_A_VALUE, HEAVY_ROW, RowCounts, adds_up, fills_its_range, is_metric
from .names import named_like_address, named_like_code
from .profile import ColumnProfile
from .targets import TARGETS, Target, choose_target
from .words import common_words, index_words

FEWEST_ID_VALUES = 20
ID_SHARE = 0.9
"""An id's distinct values number at least this share of its trials. It is under 1 because logs repeat a few rows."""
MOST_TRIALS_OF_A_KEY = 20
"""A key that cleaning matched rows on is an id even with so many trials a value: a page has that many banners."""
LONGEST_AMOUNT = 1e12
"""Distinct integers that span more than this are ids, even with gaps between them."""
NEARLY_ALL = 0.99
ADDRESSES_LOOKED_AT = 20
_IS_ID = "it looks like an id, as nearly every row has a value of its own"
_NAMES_ROWS = "every row has a value of its own, and a rule needs several rows; `words` would try its words"


@dataclass(frozen=True)
class Hints:
    """Hints are what the caller knows of the columns beyond their profiles."""

    keys: Collection[str] = ()
    """The columns on which cleaning matched rows."""
    bounds: Mapping[str, Collection[float]] = field(default_factory=dict)
    """The bounds of rules that these counts are to be tested with. No fine bin may straddle one."""
    edges: Mapping[str, Floats] = field(default_factory=dict)
    """The edges of columns that were replaced by fine bins when they were counted before."""
    has_time: bool = False
    """Whether the table has a time beside these columns, which tells its rows apart."""


class AttributePlan(NamedTuple):
    """An attribute's plan says how its column is coded."""

    name: str
    kind: AttributeKind
    edges: Floats | None = None
    """The lower edges of fine bins, for a number with too many values to keep."""


class Plan(NamedTuple):
    """A plan says what is counted, and by what."""

    target: Target
    attributes: list[AttributePlan]
    metrics: dict[str, bool]
    """A report's other figures, each with whether it adds up."""
    notes: list[str]
    """What the user should know, such as why a column is left out."""


def settle_roles(roles: Roles, columns: Collection[str]) -> Roles:
    """Complete the outcome, and check that every named column is there."""
    roles = complete_outcome(roles, columns)
    unit = [] if roles.unit is None else [roles.unit]
    for name in (*roles.outcome_columns, *unit, *(roles.by or ()), *roles.words, *roles.ignore, *roles.nominal):
        require_choice("column", name, columns)
    for name in roles.outcome_columns:
        if name in (roles.by or ()):
            raise ClickstreamError(f"Column {name!r} gives the outcome, so it cannot also be an attribute.")
    return roles


def complete_outcome(roles: Roles, columns: Collection[str]) -> Roles:
    """Name the outcome's columns one by one, where the user gave them in one text."""
    for kind in TARGETS.values():
        if implied := kind.settle(roles, columns):
            roles = replace(roles, **implied)
    return split_target(roles, columns)


def split_target(roles: Roles, columns: Collection[str] = ()) -> Roles:
    """Split `status=404` into the target and its positive value, unless a column has that very name."""
    target = roles.target
    if target is None or "=" not in target or roles.positive is not None or target in columns:
        return roles
    signs = [at for at, letter in enumerate(target) if letter == "="]
    sign = next((at for at in signs if target[:at].strip() in columns), signs[0])
    return replace(roles, target=target[:sign].strip(), positive=target[sign + 1 :].strip())


def candidates(roles: Roles, free_columns: Collection[str]) -> list[str]:
    """List the columns that may become attributes: those that the user chose, or else the free ones."""
    wanted = [*(free_columns if roles.by is None else roles.by), *roles.words]
    return [name for name in dict.fromkeys(wanted) if name not in (*roles.ignore, *roles.outcome_columns, roles.unit)]


def possible_metrics(roles: Roles, numeric_columns: Collection[str]) -> list[str]:
    """List a report's numbers that `by` leaves out. They are no attributes, but may still be shown beside the rules."""
    if roles.by is None or roles.trials is None:
        return []
    chosen = candidates(roles, ())
    return [name for name in candidates(replace(roles, by=None), numeric_columns) if name not in chosen]


def make_plan(profiles: Mapping[str, ColumnProfile], roles: Roles, hints: Hints, report: RowCounts | None) -> Plan:
    """Decide on the target, and on which of the other profiled columns are attributes or metrics, and of what kind.

    If the rows are counts already, `report` has them.
    """
    target, target_notes = choose_target(roles, profiles.get(roles.target or ""))
    attributes, metrics, left_out = [], {}, {}
    for name in candidates(roles, profiles):
        column = profiles[name]
        if reason := reason_to_leave_out(column, roles, hints, report):
            left_out[name] = reason
        elif report and roles.by is None and _is_amount(column, roles) and is_metric(column, report):
            metrics[name] = adds_up(column, report)
        else:
            attributes.append(plan_attribute(column, roles, hints, report))
    notes = []
    row_names = [name for name, reason in left_out.items() if reason == _NAMES_ROWS]
    if row_names and not any(_varies(profiles[each.name]) for each in attributes):
        texts = [name for name in row_names if _has_common_words(profiles[name])]
        attributes.append(AttributePlan(texts[0], "words") if texts else AttributePlan(row_names[0], "nominal"))
        del left_out[attributes[-1].name]
        if texts:
            notes.append(f"Took the words of {texts[0]!r} for the attributes, as no other column tells rows apart.")
    elif not attributes and metrics and not left_out and not hints.has_time:
        # A report is broken down by something, and exports put that first.
        attributes = [plan_attribute(profiles[next(iter(metrics))], roles, hints, report)]
        del metrics[attributes[0].name]
    notes += [f"Left out {name!r}: {reason}." for name, reason in left_out.items()]
    if metrics:
        names = listing(metrics, 20)
        notes.append(f"Took {names} for metrics, which are shown beside the rules; `by` makes one an attribute.")
    if report:
        metrics |= _metrics_beside_chosen(profiles, roles, hints, report)
    return Plan(target, attributes, metrics, notes + target_notes)


def _metrics_beside_chosen(
    profiles: Mapping[str, ColumnProfile], roles: Roles, hints: Hints, report: RowCounts
) -> dict[str, bool]:
    """Find the metrics that there would be had the user not chosen the attributes, each with whether it adds up."""
    unchosen = replace(roles, by=None)
    return {
        column.name: adds_up(column, report)
        for column in map(profiles.__getitem__, possible_metrics(roles, profiles))
        if _is_amount(column, roles)
        and not reason_to_leave_out(column, unchosen, hints, report)
        and is_metric(column, report)
    }


def reason_to_leave_out(
    column: ColumnProfile, roles: Roles, hints: Hints, report: RowCounts | None = None
) -> str | None:
    """Say why a column would only mislead, or leak. The columns that the user chose are all kept."""
    if roles.by is not None or column.name in roles.words:
        return None
    if _holds_addresses(column):
        return "it holds client addresses"
    if column.kind == "time":
        return "it holds times"
    if column.name in hints.keys and _has_few_trials_a_value(column, MOST_TRIALS_OF_A_KEY):
        return "it is a key, with few rows a value"
    if (not _is_amount(column, roles) or _may_be_serial(column)) and _has_few_trials_a_value(column, 1):
        return _IS_ID
    if report and not _is_amount(column, roles) and _names_rows(column):
        return _NAMES_ROWS
    return None


def plan_attribute(column: ColumnProfile, roles: Roles, hints: Hints, report: RowCounts | None = None) -> AttributePlan:
    """Decide whether a column holds words, labels or amounts, and whether its amounts are merged into fine bins."""
    if column.name in roles.words:
        return AttributePlan(column.name, "words")
    if not _is_amount(column, roles) or (report and column.name not in hints.bounds and _holds_codes(column, report)):
        return AttributePlan(column.name, "ordered" if column.ordered else "nominal")
    edges = hints.edges[column.name] if column.name in hints.edges else fine_bins(column)
    if edges is not None and hints.bounds.get(column.name):
        edges = np.union1d(edges, list(hints.bounds[column.name]))
    return AttributePlan(column.name, "numeric", edges)


def _is_amount(column: ColumnProfile, roles: Roles) -> bool:
    """Tell whether a column holds numbers that neither the user nor its name calls codes."""
    if not column.is_numeric or column.name in roles.nominal:
        return False
    return not (column.kind == "integer" and named_like_code(column.name))


def _holds_codes(column: ColumnProfile, report: RowCounts) -> bool:
    """Tell whether a report's recurring whole numbers are codes: a scale would not leave such holes between them."""
    recurs = len(column.values) * FEWEST_ROWS_A_VALUE <= len(column.codes)
    return column.kind == "integer" and recurs and report.trials.mean() >= HEAVY_ROW and not fills_its_range(column)


def _names_rows(column: ColumnProfile) -> bool:
    """Tell whether a report has about one row for each value, and is long enough for the rows to be units."""
    distinct = len(column.values)
    return distinct >= FEWEST_ID_VALUES and distinct >= ID_SHARE * int(np.count_nonzero(column.codes != MISSING))


def _varies(column: ColumnProfile) -> bool:
    """Tell whether a column's commonest value leaves more than a few stray trials to the others."""
    return bool(column.value_trials.max(initial=0) < NEARLY_ALL * column.row_trials.sum() and len(column.values))


def _has_common_words(column: ColumnProfile) -> bool:
    if column.kind != "text":
        return False
    return bool(common_words(index_words([str(value) for value in column.values]), len(column.values)))


def _has_few_trials_a_value(column: ColumnProfile, most: float) -> bool:
    if column.full_size is None:
        # Mostly the answer is known without summing the trials of each value.
        values = len(column.values)
        if values < FEWEST_ID_VALUES or values * most < ID_SHARE * column.row_trials.sum(where=column.codes >= 0):
            return False
    distinct, trials = column.size
    return distinct >= FEWEST_ID_VALUES and distinct * most >= ID_SHARE * trials


def _may_be_serial(column: ColumnProfile) -> bool:
    """Tell whether integers may number the rows. Amounts can be all different too, but they leave gaps."""
    if column.kind != "integer" or len(column.values) < FEWEST_ID_VALUES:
        return False
    span, trials = column.values[-1] - column.values[0] + 1, column.size[1]
    return bool(span * ID_SHARE <= trials or span >= LONGEST_AMOUNT)


def _holds_addresses(column: ColumnProfile) -> bool:
    if named_like_address(column.name):
        return True
    texts = [value for value in column.values[:ADDRESSES_LOOKED_AT] if isinstance(value, str)]
    return sum(map(lists_addresses, texts)) > len(texts) / 2
