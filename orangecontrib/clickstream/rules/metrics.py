"""A report's metrics, such as cost and conversions, worked out for each rule."""

import numpy as np

from ..counts import Counts
from .cell_sets import Bits, Covers
from .rule import Rule


def metric_names(counts: Counts) -> tuple[str, ...]:
    """Name the metrics as they are shown. Those that do not add up say that they are means."""
    return tuple(each.name if each.weights is None else f"{each.name} (mean)" for each in counts.metrics)


def with_metrics(rules: list[Rule], counts: Counts, within: Bits | None = None) -> list[Rule]:
    """Give each rule its sum, or its mean, of every metric of the counts: over all its cells, or those `within`."""
    if not counts.metrics or not rules:
        return rules
    covers, columns = Covers(counts), []
    rows = covers.rows([rule.conditions for rule in rules])
    for metric in counts.metrics:
        weights = metric.sums if metric.weights is None else metric.weights
        sums = covers.tally(rows, within, weights=np.column_stack([metric.sums, weights, weights]))
        means = np.divide(sums[:, 0], sums[:, 1], out=np.full(len(rules), np.nan), where=sums[:, 1] != 0)
        columns.append(sums[:, 0] if metric.weights is None else means)
    figures = np.column_stack(columns).tolist()
    return [rule._replace(metrics=tuple(own)) for rule, own in zip(rules, figures, strict=True)]
