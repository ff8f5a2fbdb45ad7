"""Rules are also an Orange model. Saved models name this module and `SubgroupModel`."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from Orange.base import Model
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, Variable
from Orange.data.util import get_unique_names

from ..base.errors import ClickstreamError, listing
from ..counts import Counts, Floats
from ..rules import RuleModel
from .counts import class_values, counts_from_table
from .frames import frame_from_table, table_from_frame, with_metas


class Source(NamedTuple):
    """A source is a table with its counts."""

    table: Table
    counts: Counts


class SubgroupModel(Model):
    """This model predicts the rules' rate: as its value if it was learned from counts, and else as its probability.

    `annotated` gives the segment and the rule.
    `source`, the data that it was learned from, lets the Rule Viewer explain the rules. It is never pickled.
    """

    def __init__(self, rules: RuleModel, source: Source | None = None, like: Domain | None = None) -> None:
        from ..api.rules import Rules

        like = source.table.domain if source else like
        if source and like is not None and like.class_var is None and not rules.target.values:
            # Counts have no class, so what is predicted for them is the rate itself.
            like = Domain(like.attributes, ContinuousVariable(get_unique_names(like, f"predicted {rules.target.noun}")))
        super().__init__(_domain(rules, Domain([]) if like is None else like))
        self.rules = Rules.of(rules)
        self.source = source
        self.name = "Rule Scorecard" if rules.is_scorecard else "Subgroup Discovery"

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"source": None}

    def __repr__(self) -> str:
        return repr(self.rules)

    def with_rules(self, rules: RuleModel, data: Table | None = None) -> "SubgroupModel":
        """Make a model of other rules about the same data. Attributes that this model lacks are taken from `data`."""
        more = [v for v in (() if data is None else data.domain.attributes) if v.name not in self.domain]
        model = SubgroupModel(rules, self.source, Domain([*self.domain.attributes, *more], self.domain.class_var))
        model.name = self.name
        return model

    def get_backmappers(self, data: Table) -> Any:
        """Let a rate be predicted for rows with any class. Orange would refuse one that is not the model's own."""
        return super().get_backmappers(data) if self.domain.has_discrete_class else (None, [])

    def data_to_model_domain(self, data: Table, progress_callback: object = None) -> Table:
        """Keep the columns that the rules test. Orange's own would make absent columns and unseen values missing."""
        return data.transform(Domain([], None, self.variables_in(data)))

    def variables_in(self, data: Table) -> list[Variable]:
        """Find each attribute that the rules test: the table's column of that name, or our way to derive it."""
        variables, absent = [], []
        for name in self.rules.used_attributes:
            own = self.domain[name]
            if own.compute_value is None and name in data.domain:
                variables.append(data.domain[name])
            elif own in data.domain or (own.compute_value and _is_derivable(own, data)):
                variables.append(own)
            else:
                absent.append(name)
        if absent:
            raise ClickstreamError(f"The rules need {listing(absent)}, which the data lack.")
        return variables

    def predict_storage(self, data: Table) -> Any:
        rates = np.column_stack([each.rate for each in self.rules.predictions(frame_from_table(data))])
        if not self.domain.has_discrete_class:
            return rates[:, 0]
        probabilities = self._probabilities(rates)
        return probabilities.argmax(axis=1).astype(float), probabilities

    def predict(self, features: np.ndarray) -> Any:
        return self.predict_storage(Table.from_numpy(Domain(self.domain.attributes), features))

    def annotated(self, data: Table) -> Table:
        """Add each row's `segment`, `predicted rate` and `rule` to a table."""
        predicted = self.rules.predict_noting(frame_from_table(data, self.variables_in(data)), None)
        name = f"predicted {self.rules.target.noun}"
        return with_metas(data, predicted.assign(rule=predicted["rule"].astype(object)).rename(columns={"rate": name}))

    def unseen_notes(self, data: Table) -> list[str]:
        """Say which share of the rows have values that the rules were not learned from, if that matters."""
        return self.rules.unseen_notes(frame_from_table(data, self.variables_in(data)))

    def covers(self, data: Table) -> NDArray[np.bool_]:
        """Tell which rows meet any rule."""
        unanimous = replace(self.rules, settings=replace(self.rules.settings, prediction="best"))  # A vote can tie.
        predictions = unanimous.predictions(frame_from_table(data, self.variables_in(data)))
        return np.logical_or.reduce([each.rule >= 0 for each in predictions])

    def counts_of(self, data: Table) -> Counts:
        """Count another table by this model's attributes and its positive value, and by day if it has dates."""
        needed = self.variables_in(data)
        names, domain = {variable.name for variable in needed}, data.domain
        if not set(needed) <= set(domain.attributes):
            features = [v for v in domain.attributes if v.name not in names] + [v for v in needed if v.is_primitive()]
            metas = [v for v in domain.metas if v.name not in names or v.is_string]
            data = data.transform(Domain(features, domain.class_vars, metas))
        bounds = {name: self.rules.bounds.get(name, ()) for name in names}
        return counts_from_table(data, self.rules.target.positive, bounds)

    def _probabilities(self, rates: Floats) -> Floats:
        """Turn the predicted rates into a probability for each of the class's values."""
        values, target = self.domain.class_var.values, self.rules.target
        if target.values:
            shares = np.zeros((len(rates), len(values)))
            shares[:, [values.index(value) for value in target.values]] = np.maximum(rates, 1e-12)
            return shares / shares.sum(axis=1, keepdims=True)
        # The rules say nothing about how the negatives divide among the other values.
        shares = np.repeat((1 - rates) / (len(values) - 1), len(values), axis=1)
        shares[:, values.index(class_values(target)[1])] = rates[:, 0]
        return shares


def rules_table(rules: RuleModel) -> Table:
    """Make a table with a row for each rule."""
    frame = rules.to_frame()
    if any(by_hand := [rule.user_made for rule in rules]):
        frame["user_made"] = by_hand
    return table_from_frame(frame, metas=("rule", "wordings"), name="rules")


def _is_derivable(variable: Variable, data: Table) -> bool:
    return not len(data) or not np.isnan(data.get_column(variable)).all()


def _domain(rules: RuleModel, like: Domain) -> Domain:
    """Make a model's domain, with the variables of `like` wherever they suit the rules."""
    features = [like[name] if name in like else _variable(name, rules) for name in rules.attributes]
    target, own = rules.target, like.class_var
    name = get_unique_names(list(rules.attributes), target.name)
    values = target.values or class_values(target)
    if own is None or (own.is_discrete and not {*(target.values or values[1:])} <= {*own.values}):
        own = DiscreteVariable(name, values) if target.is_share else ContinuousVariable(name)
    return Domain(features, own)


def _variable(name: str, rules: RuleModel) -> Variable:
    if rules.attributes[name] == "numeric":
        return ContinuousVariable(name)
    tested = (each for each in rules.conditions if each.attribute == name)
    return DiscreteVariable(name, tuple(dict.fromkeys(str(value) for each in tested for value in each.values)))
