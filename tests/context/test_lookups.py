import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream.base.errors import ClickstreamError


def test_a_missing_key_is_missing_and_the_share_is_shown(joined, file):
    events = joined({"item": ["a", "b", "b", None]}, join=file("item,colour\nb,red\nc,blue\n,green\n") + ":item")
    assert events.head(9)["colour"].isna().tolist() == [True, False, False, True]
    assert events.audit["joins"] == {"table.csv": 0.5}
    assert "table.csv matches 50.0 % of the events" in events.notes[-1]


def test_keys_match_as_they_are_spelt(derived, file):
    table = file("code,name\n007,spy\n7,seven\n70000000000000000001,one\n70000000000000000002,two\n")
    codes = ["7", "07", "007", "70000000000000000002"]
    assert derived("name", {"code": codes}, join=f"{table}:code") == ["seven", None, "spy", "two"]
    assert derived("name", {"code": [7.0, np.nan]}, join=f"{table}:code") == ["seven", None]


def test_several_keys_under_other_names(derived, file):
    table = file('site,select,price\na,"O\'Neil, ü",1.5\nb,"O\'Neil, ü",2.5\na,x,9\n')
    events = {"site": ["b", "a", "b"], "who": ["O'Neil, ü", "O'Neil, ü", "x"]}
    assert derived("price", events, join=f"{table}:site,who=select") == [2.5, 1.5, None]


def test_a_join_never_multiplies_rows(joined, file):
    assert joined({"k": ["a", "b"]}, join=file("k,v\na,1\na,1\n") + ":k").count() == 2
    with pytest.raises(ClickstreamError, match="the key 'a' twice, with different values"):
        joined({"k": ["a", "b"]}, join=file("k,v\nb,1\na,1\na,2\n", "twice.csv") + ":k")


def test_a_derived_attribute_is_a_key_and_then_no_attribute(joined, file):
    pages, desks = file("page,photo\n12,1\n13,0\n"), file("section,desk\nnews,A\n", "desks.csv")
    options = {"extract": r"page=/(\d+)", "join": [f"{pages}:page", f"{desks}:section"]}
    events = joined({"url": ["/news/13", "/news/12"]}, **options)
    assert events.attributes == ("url", "photo", "desk")
    assert events.head(2, ["photo", "desk"]).values.tolist() == [[0, "A"], [1, "A"]]


def test_a_taken_name_is_not_overwritten(joined, file):
    events = joined({"k": ["a"], "v": ["ours"]}, join=file("k,v\na,theirs\n") + ":k")
    assert events.head(1).iloc[0].to_dict() == {"k": "a", "v": "ours", "v (table.csv)": "theirs"}


def test_an_unnamed_row_number_is_not_joined(joined, file):
    assert joined({"k": ["a"]}, join=file(",k,v\n0,a,x\n1,b,y\n") + ":k").names == ["k", "v"]


def test_a_table_in_the_settings(derived):
    tables = {"pages": {"id": [1.0, 2.0], "kind": ["x", None]}}
    assert derived("kind", {"id": [2, 1]}, join="pages:id", tables=tables) == [None, "x"]


def test_periods_include_their_last_day_on_the_sites_clocks(derived, file):
    table = file(
        "from,to,campaign\n2024-03-01,2024-03-02,spring\n2024-03-03 12:00,2024-03-03 13:00,flash\n2024-04-01,,open\n"
    )
    times = ["02-29T22:59:59", "02-29T23:00:00", "03-02T22:59:59", "03-02T23:00:00", "03-03T11:00:00", "03-03T12:00:00"]
    events = {"time": [f"2024-{time}Z" for time in [*times, "12-31T00:00:00"]]}
    found = derived("campaign", events, join=f"{table}:from..to", time_zone="Europe/Amsterdam")
    assert found == [None, "spring", "spring", None, "flash", None, "open"]


def test_periods_may_overlap_only_where_they_agree(derived, file):
    rows = "shop,from,to,sale\na,2024-03-01,2024-03-20,x\na,2024-03-05,2024-03-06,x\nb,2024-03-04,2024-03-09,y\n"
    events = {"shop": ["a", "b", "a"], "time": ["2024-03-05 10:00", "2024-03-05 10:00", "2024-03-15 10:00"]}
    assert derived("sale", events, join=file(rows) + ":shop,from..to") == ["x", "y", "x"]
    with pytest.raises(ClickstreamError, match="for the key 'a' that overlap on 2024-03-10"):
        derived("sale", events, join=file(rows + "a,2024-03-10,2024-03-11,z\n", "clash.csv") + ":shop,from..to")


def test_ambiguous_dates_are_named_until_something_settles_them(derived, file):
    events = {"time": ["2024-04-03 10:00"]}
    table = file("from,to,sale\n03/04/2024,05/04/2024,x\n") + ":from..to"
    with pytest.raises(ClickstreamError, match="ambiguous"):
        derived("sale", events, join=table)
    assert derived("sale", events, join=table, day_first=True) == ["x"]
    assert derived("sale", events, join=file("from,to,sale\n03/04/2024,15/04/2024,x\n", "b.csv") + ":from..to") == ["x"]


def test_a_bare_list_of_days(derived, file):
    events = {"time": ["2024-04-03 10:00", "2024-04-04 00:00"]}
    assert derived("matches", events, join=file("day\n2024-04-03\n", "matches.csv") + ":day..day") == ["yes", None]


@pytest.mark.parametrize("seed", range(3))
def test_random_periods_agree_with_a_plain_search(derived, seed):
    rng = np.random.default_rng(seed)
    edges = pd.to_datetime(1.7e9 + np.sort(rng.choice(10 ** (5 + 2 * seed) // 3, 60, replace=False)), unit="s")
    table = {"from": list(map(str, edges[::2])), "to": list(map(str, edges[1::2])), "n": list(range(30))}
    times = edges.append(edges - pd.Timedelta("1s"))
    expected = [next((n for n in range(30) if edges[2 * n] <= time < edges[2 * n + 1]), None) for time in times]
    assert derived("n", {"time": times}, join="t:from..to", tables={"t": table}) == expected


def test_a_header_in_other_capitals_and_dates_as_a_spreadsheet_counts_them(derived, file):
    events = {"k": ["007", "007"], "time": ["2024-03-04 23:00", "2024-03-05 00:00"]}
    assert derived("v", events, join=file("K,From,To,v\n007,45355,45355,x\n") + ":k,from..to") == ["x", None]


def test_an_unknown_column_is_named(joined, file):
    with pytest.raises(ClickstreamError, match=r"no column of table\.csv called 'item'; did you mean 'items'"):
        joined({"item": ["a"]}, join=file("items,v\na,1\n") + ":item")
