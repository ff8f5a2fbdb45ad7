import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream import count
from orangecontrib.clickstream.analysis.explorer import Explorer
from orangecontrib.clickstream.discovery import find_rules
from orangecontrib.clickstream.rules import Condition


@pytest.mark.parametrize("views, days", [(20_000, [1] * 30), (700, [7, 7, 7, 9])])
def test_periods_are_as_long_as_the_difference_needs(views, days):
    rows = pd.DataFrame({"day": pd.date_range("2024-03-04", periods=30).repeat(2), "device": ["pc", "tablet"] * 30})
    rows = rows.assign(views=views, clicks=np.where(rows.device == "tablet", 0.02, 0.01) * views)
    counts = count(rows, trials="views", positives="clicks", time="day", by=["device"])
    periods = Explorer(find_rules(counts), counts).over_time((Condition("device", "equal", ("tablet",)),))
    assert periods["days"].tolist() == days and periods["trials"].sum() == 30 * views
    assert (periods["rate_low"] > periods["overall"]).all()
