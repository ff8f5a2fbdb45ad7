import gzip

import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream.base.errors import ClickstreamError
from orangecontrib.clickstream.visits import known, read_visits

PATHS = "28 2 1169814000 (7,1)\n27 1 1169814548 (7,1) (16,2) (17,9) (16,1)\n29 2 1169900400 (3,2) (3,2)\n"


def written(tmp_path, text, name="paths.txt"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / name


def rows(visits, *columns):
    frame = visits.to_frame()[list(columns)].astype(object)
    return frame.where(frame.notna(), None).values.tolist()


@pytest.mark.parametrize(
    "text",
    [
        PATHS,
        "pathId\tUserId\ttimestamp\tPath(category-id, pageviews-number)\n" + PATHS.replace(" ", "\t"),
        "\ufeffid user time path\r\n\r\n" + PATHS.replace("\n", " \r\n").replace(",", ", "),
        PATHS.replace("(", "").replace(")", "").rstrip(),
        PATHS.replace(") (", ")("),
        PATHS.encode("utf-16"),
        gzip.compress(PATHS.encode(), mtime=0),
    ],
)
def test_the_challenges_paths(tmp_path, text):
    visits = read_visits(written(tmp_path, text), time_zone="Europe/Warsaw")
    assert rows(visits, "visitor", "weekday", "hour", "days since last visit", "length", "page views", "bounce") == [
        ["2", "Friday", 13, None, "short", 1, "yes"],
        ["1", "Friday", 13, None, "long", 13, "no"],
        ["2", "Saturday", 13, 1.0, "short", 4, "no"],
    ]
    assert rows(visits, "category 1", "category 2", "category 3", "range 1", "range 2", "range 3")[1:] == [
        ["7", "16", "17", "1", "2-3", "4+"],
        ["3", None, None, "4+", None, None],
    ]
    assert not visits.rejects


def test_malformed_paths_are_counted_with_their_lines(tmp_path):
    bad = "30 1 1169814548 (7,1) (16\n\n31 1 yesterday (7,1)\n32 1 1169814548\n33 1 1169814548 (7,0)\n"
    visits = read_visits(written(tmp_path, PATHS + bad))
    assert [(reject.line, reject.text[:2]) for reject in visits.rejects] == [(4, "30"), (6, "31"), (7, "32"), (8, "33")]
    assert visits.audit == {"lines": 8, "kept": 3, "skipped": 1, "rejected": 4}


def test_damaged_lines_are_never_lost_or_doubled(tmp_path):
    rng = np.random.default_rng(0)
    lines = PATHS.splitlines() * 200
    for row in range(300, 600):
        at = rng.integers(len(lines[row]))
        lines[row] = lines[row][:at] + rng.choice(list('(), \t"x0;-')) + lines[row][at + rng.integers(3) :]
    visits = read_visits(written(tmp_path, "\n".join(lines)))
    assert len(visits) == visits.audit["kept"] == 600 - visits.audit["rejected"] > 300


@pytest.mark.parametrize("header", ["", "UserId CountryId RegionId CityId SystemId SysSubId BrowserId BrowVerId\n"])
@pytest.mark.parametrize("separator", " \t")
def test_users(tmp_path, header, separator):
    users = written(tmp_path, (header + "1 42 11 44 3 9 1 517\n").replace(" ", separator), "users.txt")
    visits = read_visits(written(tmp_path, PATHS), users=users)
    assert rows(visits, "CountryId", "BrowVerId") == [[None, None], ["42", "517"], [None, None]]
    assert visits.notes == ("The table of users lacks 1 visitor of paths.txt.",)


@pytest.mark.parametrize(("users", "message"), [("1 2\n1 3\n", "user '1' twice"), ("1 2 3\n2 3\n", "Line 2 of users")])
def test_bad_users(tmp_path, users, message):
    with pytest.raises(ClickstreamError, match=message):
        read_visits(written(tmp_path, PATHS), users=written(tmp_path, users, "users.txt"))


def test_sequences(tmp_path):
    text = "% Categories:\n\nfront news on-air\n\n% Sequences:\n\n1 1 \n3 2 2 3 \n1 4\n2 x\n2\n"
    visits = read_visits(written(tmp_path, text))
    assert rows(visits, "category 1", "category 2", "page views") == [
        ["front", None, 2],
        ["on-air", "news", 4],
        ["news", None, 1],
    ]
    assert [reject.line for reject in visits.rejects] == [9, 10]
    assert rows(read_visits(written(tmp_path, "10 2\n2\n3 3 3\n", "bare.txt")), "category 1") == [["10"], ["2"], ["3"]]


EVENTS = pd.DataFrame(
    [
        ("a", "2024-03-04 10:00:00", "/news/1?x=1", "phone"),
        ("a", "2024-03-04 10:30:00", "/news/2", "tv"),
        ("a", "2024-03-04 10:31:00", "/sport/1", "tv"),
        ("a", "2024-03-04 11:01:01", "/", "tv"),
        ("b", "2024-03-04 10:10:00", "/sport/2", "tv"),
        (None, "2024-03-04 10:10:00", "/sport/2", "tv"),
    ],
    columns=["cookie", "time", "url", "device"],
)


def test_events_are_cut_at_pauses_over_thirty_minutes():
    visits = read_visits(EVENTS)
    assert rows(
        visits, "visitor", "device", "category 1", "range 1", "category 2", "duration", "entry page", "exit page"
    ) == [
        ["a", "phone", "news", "2-3", "sport", 1860, "/news/1", "/sport/1"],
        ["b", "tv", "sport", "1", None, 0, "/sport/2", "/sport/2"],
        ["a", "tv", "(home)", "1", None, 0, "/", "/"],
    ]
    assert visits.notes == ("Left out 1 page view with no visit, visitor or time.",)
    assert len(read_visits(EVENTS, gap="5m")) == 4


def test_the_order_of_rows_does_not_matter_even_within_a_second():
    rng = np.random.default_rng(1)
    events = pd.DataFrame(
        {
            "cookie": rng.choice(list("abcde"), 400),
            "time": pd.to_datetime(1.7e9 + 1000 * rng.integers(150, size=400), unit="s"),
            "url": [f"/{a}/{b}" for a, b in rng.integers(3, size=(400, 2))],
        }
    )
    visits = read_visits(events)
    pd.testing.assert_frame_equal(visits.to_frame(), read_visits(events.sample(frac=1, random_state=0)).to_frame())
    pauses = events.sort_values("time").groupby("cookie").time.diff()
    assert (len(visits), visits.paths.views.sum()) == ((~(pauses <= "30min")).sum(), 400)


def test_fractions_of_a_second_order_the_pages():
    for urls in ("abc", "cba"):
        times = [f"2024-03-04 10:00:00.{fraction}" for fraction in (3, 2, 1)]
        visits = read_visits(pd.DataFrame({"cookie": "a", "time": times, "url": [f"/{url}" for url in urls]}))
        assert rows(visits, "category 3", "category 2", "category 1") == [list(urls)]


def test_an_existing_visit_id_and_order():
    events = pd.DataFrame({"session ID": [10, 2, 10, 10], "order": [3, 1, 1, 2], "main category": [1, 1, 2, 2]})
    visits = read_visits(events)
    assert rows(visits, "category 1", "category 2", "page views") == [["1", None, 1], ["2", "1", 3]]
    assert "visitor" not in visits.to_frame()


def test_a_visitor_of_an_access_log_is_an_address_with_its_agent_and_stays_hidden(tmp_path):
    line = '192.0.2.{} - - [04/Mar/2024:10:0{}:00 +0000] "GET /{} HTTP/1.1" 200 5 "-" "Mozilla/5.0 ({}) Gecko"\n'
    requests = [
        (1, 0, "a", "X11"),
        (1, 1, "b", "X11"),
        (1, 2, "a", "Windows"),
        (2, 3, "a", "X11"),
        (1, 4, "x.png", "X11"),
    ]
    frame = read_visits(written(tmp_path, "".join(line.format(*r) for r in requests), "access.log")).to_frame()
    assert frame["page views"].tolist() == [2, 1, 1]
    assert frame.visitor.nunique() == 3
    assert "192.0" not in frame.to_csv()


def test_each_column_says_when_it_is_known():
    columns = read_visits(EVENTS).to_frame().columns
    early = [name for name in columns if known(name) == "at the start"]
    assert early == ["visitor", "start", "weekday", "hour", "days since last visit", "device"]
    assert [name for name in columns if known(name) == "after the first page"] == ["category 1", "entry page"]


@pytest.mark.parametrize(
    ("dropped", "message"), [("cookie", "who the visitor is"), ("url", "category"), ("time", "time")]
)
def test_a_missing_column_is_named(dropped, message):
    with pytest.raises(ClickstreamError, match=message):
        read_visits(EVENTS.drop(columns=dropped))
