import pandas as pd
import pytest

from orangecontrib.clickstream import count
from orangecontrib.clickstream.rules import Condition, Covers, Rule, wording
from orangecontrib.clickstream.rules.rest import rest_of

MEN, YOUNG = Condition("sex", "equal", ("M",)), Condition("age", "interval", high=40.0)


def town(name):
    return Condition("town", "equal", (name,))


@pytest.mark.parametrize(
    "rules, expected",
    [
        ([(MEN,), (YOUNG,)], "sex=F AND age ≥ 40"),
        ([(town("a"),)], "town≠a"),
        ([(town(name),) for name in "abcd"], "town in {e, f}"),
        ([(MEN,), (MEN, YOUNG)], "sex=F"),
        ([(MEN, YOUNG)], ""),
    ],
)
def test_the_rest_is_worded_only_if_that_is_exact(rules, expected):
    values = {"sex": ["F", "M"], "age": range(20, 60), "town": list("abcdef")}
    rows = pd.MultiIndex.from_product(values.values(), names=list(values)).to_frame(index=False)
    counts = count(rows.assign(n=10, p=1), trials="n", positives="p", by=list(values))
    (rest,) = rest_of([Rule(each, "low", 1, 0) for each in rules], Covers(counts))
    assert "".join(map(wording, rest.wordings)) == expected
