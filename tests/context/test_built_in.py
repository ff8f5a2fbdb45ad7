import pandas as pd
import pytest

from orangecontrib.clickstream import count
from orangecontrib.clickstream.base.errors import ClickstreamError
from orangecontrib.clickstream.context import DEFAULT_CONTEXT, ContextSettings, add_context, value_rates
from orangecontrib.clickstream.context.derivations import derivations
from orangecontrib.clickstream.events import read_events
from orangecontrib.clickstream.options import ReadSettings

IPAD = "Mozilla/5.0 (iPad; CPU OS 16_1 like Mac OS X) AppleWebKit/605.1 Version/16.1 Mobile/15E148 Safari/604.1"
URLS = [
    "/",
    "/news/",
    "/news/a/b.html?x=/y/z#/w",
    "https://a.example",
    "https://a.example/sport//x",
    "a.example/tv/1",
    None,
]


def test_client(derived):
    assert derived("device", {"user_agent": [IPAD, None, "-"]}) == ["tablet", "unknown", "unknown"]
    assert derived("browser", {"software": [IPAD]}, agent_column="software") == ["Safari"]


def test_section_and_depth(derived):
    assert derived("section", {"url": URLS}) == ["(home)", "news", "news", "(home)", "sport", "tv", None]
    assert derived("depth", {"url": URLS}) == [0, 1, 3, 0, 2, 2, None]


def test_campaign_parameters_are_decoded(derived):
    urls = ["/?utm_campaign=spring+sale", "/?a=1&UTM_Campaign=spring%20sale#x", "/?not_utm_campaign=x", "/"]
    assert derived("utm_campaign", {"url": urls}) == ["spring sale", "spring sale", "(none)", "(none)"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [(r"code=/(\d+)-", ["007", None]), (r"code=\d{1,3}", ["007", None]), ("code=(?i)O'NEIL", [None, "o'neil"])],
)
def test_a_pattern(derived, pattern, expected):
    assert derived("code", {"url": ["/news/007-spy", "/o'neil"]}, extract=pattern) == expected


def test_referrer_types(derived):
    kinds = {
        "-": "direct",
        "https://www.shop.example/a": "internal",
        "https://m.SHOP.example:8080/": "internal",
        "https://notshop.example/": "external",
        "https://www.google.co.uk/search?q=a": "search",
        "https://search.brave.com/": "search",
        "https://docs.google.com/": "external",
        "https://mail.google.com/": "email",
        "android-app://com.google.android.gm/": "email",
        "https://l.facebook.com/l.php": "social",
        "https://t.co/abc": "social",
        "https://netflix.com/": "external",
    }
    assert derived("referrer_type", {"referrer": list(kinds)}, own_hosts="shop.example") == list(kinds.values())


def test_the_own_host_is_worked_out_and_remembered(joined):
    referrers = ["https://big.example/forum/1"] * 3 + ["https://www.own.example/news/1"]
    events = joined({"url": ["/news/2"] * 4, "referrer": referrers}, ["referrer_type"])
    assert events.head(4)["referrer_type"].tolist() == ["external"] * 3 + ["internal"]
    assert events.preparation["own_hosts"] == ["own.example"]


def test_one_instant_is_one_hour_however_it_is_written(derived):
    times = ["2024-06-01 14:00:00 +0200", "2024-06-01 12:00:00 +0000"]
    assert derived("hour", {"time": times}, time_zone="Europe/Amsterdam") == [14, 14]


def test_late_on_christmas_eve_in_utc_is_a_holiday_in_warsaw(joined):
    events = joined({"time": ["2023-12-24T23:30:00Z"]}, DEFAULT_CONTEXT[-6:], time_zone="Europe/Warsaw", holidays="pl")
    row = events.head(1, DEFAULT_CONTEXT[-6:]).iloc[0].tolist()
    assert row == [0, "night", "Monday", "holiday", "December", "winter"]


def test_both_half_past_twos_as_summer_time_ends(derived):
    times = ["2024-10-27T00:30:00Z", "2024-10-27T01:30:00Z", "2024-10-27T02:30:00Z"]
    assert derived("hour", {"time": times}, time_zone="Europe/Amsterdam") == [2, 2, 3]


def test_day_types(derived):
    days = ["2022-12-23 23:59:59", "2022-12-24 00:00:00", "2022-12-25 12:00:00", "2022-12-26 12:00:00", None]
    assert derived("day_type", {"time": days}, holidays="NL") == ["workday", "weekend", "holiday", "holiday", None]
    assert derived("day_type", {"time": days}) == ["workday", "weekend", "weekend", "workday", None]
    assert derived("day_type", {"time": days[:3]}, holidays="EG") == ["weekend", "weekend", "workday"]


def test_day_parts_are_half_open_and_wrap_past_midnight(derived):
    times = [
        f"2024-03-04 {clock}" for clock in ("06:59:59", "07:00:00", "07:30:00", "12:59:59", "13:00:00", "23:00:00")
    ]
    assert derived("daypart", {"time": times}) == ["night", "morning", "morning", "lunch", "work_hours", "evening"]
    assert derived("daypart", {"time": times}, dayparts="late=23, day=7:30") == [*["late"] * 2, *["day"] * 3, "late"]


def test_seasons_and_a_stray_date(derived):
    times = ["2024-02-29 10:00", "2024-03-01 10:00", "1971-12-01 10:00", "2024-07-01 10:00"]
    assert derived("season", {"time": times}) == ["winter", "spring", "winter", "summer"]
    assert derived("season", {"time": times}, southern=True) == ["summer", "autumn", "summer", "winter"]


def test_an_access_log_gets_every_default_attribute_and_a_table_none(file, joined):
    line = f'192.0.2.1 - - [04/Mar/2024:10:00:00 +0000] "GET /news/1 HTTP/1.1" 200 5 "-" "{IPAD}"\n'
    assert add_context(read_events(file(line, "access.log")), ContextSettings()).attributes == DEFAULT_CONTEXT
    table = {"time": ["2024-03-04 10:00"], "url": ["/a"]}
    assert joined(table).attributes == ("url",)
    assert joined(table, holidays="NL").attributes == ("url", "day_type")


def test_a_column_of_the_user_is_never_replaced(derived):
    assert derived("device", {"device": [7], "user_agent": [IPAD]}, context="device") == [7]


def test_rare_values_are_grouped_the_same_way_next_week(joined):
    events = joined({"url": ["/a"] * 6 + ["/b"] * 3 + ["/c", None]}, context="section", rare=0.2)
    assert value_rates(events, "section")["value"].astype(object).fillna("?").tolist() == ["a", "b", "other", "?"]
    later = joined({"url": ["/c"] * 9 + ["/b"]}, **events.preparation)
    assert later.head(10)["section"].tolist() == ["other"] * 9 + ["b"]


def test_rates(joined):
    events = joined({"url": ["/a", "/b", "/b"], "views": [100, 50, 150], "clicks": [30, 5, 15]}, ["section"])
    rates = value_rates(events, "section", events["clicks"], events["views"])
    assert rates[["value", "trials", "rate"]].values.tolist() == [["b", 200, 0.1], ["a", 100, 0.3]]


def test_settings_survive_their_options():
    settings = ContextSettings.from_options({"join": "a.csv:x,y=z,from..to", "weather": "w.csv", "context": "os, hour"})
    assert ContextSettings.from_options(settings.to_options()) == settings
    moved = settings.with_paths(lambda path: f"C:\\data\\{path}")
    assert moved.lookups[0].source == "C:\\data\\a.csv"
    assert moved.lookups[0].keys == (("x", "x"), ("y", "z"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"context": "devise"}, "did you mean 'device'"),
        ({"context": "device"}, "comes from the user agent"),
        ({"holidays": "XX"}, "No holidays are known for 'XX'"),
        ({"holidays": "US-ZZ"}, "no region of US called 'ZZ'"),
        ({"dayparts": "late=25"}, "0:00 to 23:59"),
        ({"dayparts": "a=7,b=7:00"}, "both start at"),
        ({"extract": "code=(a"}, "Cannot use the regular expression"),
        ({"extract": "code=(?<=a)b"}, "Cannot use the regular expression"),
        ({"extract": "url=(a)"}, "already"),
        ({"join": "pages.csv"}, "write FILE:KEY"),
        ({"rare": 5}, "from 0 to 1"),
    ],
)
def test_bad_settings_are_named(joined, options, message):
    with pytest.raises(ClickstreamError, match=message):
        joined({"time": ["2024-03-04 10:00"], "url": ["/a"]}, **options)


def test_no_rows_left(file):
    events = read_events(file("time,url,user_agent,referrer\n2024-03-04 10:00,/a,x,-\n"), ReadSettings(keep_bots=True))
    events = add_context(events.where(events["url"].eq("/b")), ContextSettings(DEFAULT_CONTEXT, rare=0.1))
    assert events.head(5).empty


def test_derivations_tell_derived_attributes_from_the_inputs_own(joined, file):
    columns = {"device": [1], "time": ["2024-03-04 10:00"], "url": ["/a"], "user_agent": [IPAD]}
    options = {"time_zone": "Asia/Tokyo", "holidays": "JP", "extract": "code=/(a)"}
    words = derivations(joined(columns, ["device", "day_type"], **options).preparation, ["device", "day_type", "code"])
    assert words == {
        "device": "a column of the input, as it is",
        "day_type": "workday or weekend, or holiday by the public holidays of JP, in Asia/Tokyo",
        "code": "what the regular expression /(a) captures in the URL",
    }
    assert derivations({"join": ["/home/me/pages.csv:code"]}, ["photo"])["photo"].endswith(" in pages.csv by code")
    assert derivations({"rare": "much"}, ["a"])["a"].startswith("unknown")


def test_context_added_twice_is_remembered_whole(joined):
    first = joined({"url": ["/a/b"]}, context="section", extract="x=/(a)")
    second = add_context(first, ContextSettings(context=("depth",), extract=("y=/(b)",)))
    assert joined({"url": ["/a/b"]}, **second.preparation).attributes == ("url", "section", "depth", "x", "y")


def test_a_column_in_another_case_is_suggested_before_a_source_is_asked_for():
    frame = pd.DataFrame({"DEVICE": ["mobile", "desktop"], "page": ["a", "b"]})
    with pytest.raises(ClickstreamError, match="no column 'device'; did you mean 'DEVICE'"):
        count(frame, target="device=mobile", by="page", keep_bots=True)
