"""A model as one SELECT. SQLGlot quotes every name and value for the dialect."""

from collections.abc import Sequence
from functools import reduce

from sqlglot import Dialects, exp

from ..base.errors import require_choice
from ..subgroups import Condition, Decision, Rule, RuleModel
from .header import header

Sql = exp.Expression
# Engines limit how deep an expression may nest, and a long sum nests as deep as it is long.
LONGEST_CHAIN = 100


def to_sql(model: RuleModel, dialect: str = "duckdb") -> str:
    dialect = {"postgresql": "postgres", "mariadb": "mysql"}.get(dialect.lower(), dialect.lower())
    require_choice("dialect", dialect, [each.value for each in Dialects if each.value])
    outcomes = [_Writer(model, decision, dialect).outcome() for decision in model.decisions()]
    everything = exp.Column(this=exp.Star(), table=exp.to_identifier("events"))
    if model.target.values:
        query = _likeliest(everything, model.target.values, outcomes)
    else:
        query = exp.select(everything, *map(_named, ("segment", "rate"), outcomes[0]), copy=False).from_("events")
    usage = "Adds segment (high, low or default) and rate to each row of the table events."
    return header(model, "--", usage) + query.sql(dialect, pretty=True, copy=False) + "\n"


def _likeliest(everything: Sql, values: Sequence[str], outcomes: list[tuple[Sql, Sql]]) -> exp.Select:
    """Each value's segment and rate, then those of the value whose rate is highest."""
    named = [
        _named(f"{name}:{value}", part)
        for value, outcome in zip(values, outcomes, strict=True)
        for name, part in zip(("segment", "rate"), outcome, strict=True)
    ]
    inner = exp.select(everything, *named, copy=False).from_("events")

    def chosen(name: str) -> Sql:
        def result(value: str) -> Sql:
            return exp.Literal.string(value) if name == "value" else _column(f"{name}:{value}")

        cases = [
            (_all([_column(f"rate:{value}") >= _column(f"rate:{other}") for other in values[at + 1 :]]), result(value))
            for at, value in enumerate(values[:-1])
        ]
        return _named(name, _first(cases, result(values[-1])))

    return exp.select(everything.copy(), *map(chosen, ("segment", "rate", "value"))).from_(inner.subquery("events"))


class _Writer:
    def __init__(self, model: RuleModel, decision: Decision, dialect: str) -> None:
        self.kinds, self.decision, self.dialect = model.attributes, decision, dialect

    def outcome(self) -> tuple[Sql, Sql]:
        """The segment and the rate."""
        decision = self.decision
        if decision.mode == "first":
            segments = [(self._matches(rule), exp.Literal.string(rule.direction)) for rule in decision.rules]
            return _first(segments, exp.Literal.string("default")), self._rate_of(decision.rules)
        segment = self._by_sign(*map(exp.Literal.string, ("high", "low", "default")))
        if decision.mode == "vote":
            high, low = (self._rate_of([r for r in decision.rules if r.direction == way]) for way in ("high", "low"))
            return segment, self._by_sign(high, low, _number(decision.default_rate))
        if decision.mode == "mean":
            return segment, self._total()
        odds_against = exp.Exp(this=exp.Neg(this=self._total()))
        return segment, exp.Div(this=_number(1), expression=exp.paren(_number(1) + odds_against), typed=True)

    def _rate_of(self, rules: Sequence[Rule]) -> Sql:
        return _first(
            [(self._matches(rule), _number(rule.rate)) for rule in rules], _number(self.decision.default_rate)
        )

    def _total(self) -> Sql:
        pairs = zip(self.decision.rules, self.decision.weights, strict=True)
        terms = [_first([(self._matches(rule), _number(weight))], exp.Literal.number(0)) for rule, weight in pairs]
        return _sum([_number(self.decision.start), *terms])

    def _by_sign(self, high: Sql, low: Sql, neither: Sql) -> Sql:
        sign = exp.Sign(this=exp.Sub(this=self._total(), expression=exp.paren(_number(self.decision.threshold))))
        cases = [exp.If(this=exp.Literal.number(value), true=result) for value, result in ((1, high), (-1, low))]
        return exp.Case(this=sign, ifs=cases, default=neither)

    def _matches(self, rule: Rule) -> Sql:
        return _all([test for condition in self.decision.tests(rule) for test in self._tests(condition)])

    def _tests(self, condition: Condition) -> list[Sql]:
        column = _column(condition.attribute)
        numeric = self.kinds[condition.attribute] == "numeric"
        # Some engines store NaN, and rank it above every number.
        is_nan = exp.Lower(this=exp.cast(column, "text")).eq(exp.Literal.string("nan"))
        if condition.kind == "missing":
            return [exp.paren(exp.or_(column.is_(exp.null()), is_nan)) if numeric else column.is_(exp.null())]
        value: Sql = exp.cast(column, "double" if numeric else "text")
        if self.dialect == "mysql" and not numeric:
            value = exp.cast(value, "binary")  # Its usual collations ignore case and accents.
        tests: list[Sql] = [exp.not_(is_nan)] * (
            numeric and condition.high is None and condition.kind in ("interval", "not")
        )
        if condition.values:
            listed = [exp.Literal.string(v) if isinstance(v, str) else _number(v) for v in condition.values]
            among = value.eq(listed[0]) if len(listed) == 1 else exp.In(this=value, expressions=listed)
            return [*tests, exp.not_(among) if condition.kind == "not" else among]
        tests += [value >= _number(condition.low)] if condition.low is not None else []
        return tests + ([value < _number(condition.high)] if condition.high is not None else [])


def _column(name: str) -> exp.Column:
    return exp.Column(this=exp.to_identifier(name, quoted=True), table=exp.to_identifier("events"))


def _named(name: str, value: Sql) -> Sql:
    return exp.Alias(this=value, alias=exp.to_identifier(name, quoted=True))


def _number(value: float) -> Sql:
    """With an exponent, so that engines read a double and not a decimal."""
    text = repr(abs(float(value)))
    literal = exp.Literal(this=text if "e" in text else f"{text.removesuffix('.0')}e0", is_string=False)
    return exp.Neg(this=literal) if value < 0 else literal


def _all(tests: list[Sql]) -> Sql:
    return reduce(lambda left, right: exp.And(this=left, expression=right), tests)


def _first(cases: Sequence[tuple[Sql, Sql]], otherwise: Sql) -> Sql:
    return (
        exp.Case(ifs=[exp.If(this=when, true=then) for when, then in cases], default=otherwise) if cases else otherwise
    )


def _sum(terms: list[Sql]) -> Sql:
    if len(terms) > LONGEST_CHAIN:
        return _sum([_sum(terms[at : at + LONGEST_CHAIN]) for at in range(0, len(terms), LONGEST_CHAIN)])
    return exp.Paren(this=reduce(lambda left, right: exp.Add(this=left, expression=right), terms))
