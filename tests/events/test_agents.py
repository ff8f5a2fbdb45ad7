import pytest

from orangecontrib.clickstream.events.agents import are_bots, browsers, devices, operating_systems

WEBKIT = "AppleWebKit/537.36 (KHTML, like Gecko)"


def android(model, mobile=""):
    return f"Mozilla/5.0 (Linux; Android 12; {model}) {WEBKIT} Chrome/120.0.0.0 {mobile}Safari/537.36"


IPAD = f"Mozilla/5.0 (iPad; CPU OS 16_1 like Mac OS X) {WEBKIT} Version/16.1 Mobile/15E148 Safari/604.1"
PEOPLE = [
    (f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) {WEBKIT} Chrome/120.0.0.0 Safari/537.36", "desktop Windows Chrome"),
    ("Mozilla/5.0 (X11; Ubuntu; Linux x86_64; rv:120.0) Gecko/20100101 Firefox/120.0", "desktop Linux Firefox"),
    (f"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) {WEBKIT} Version/17.1 Safari/605.1", "desktop macOS Safari"),
    ("Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1; Tablet PC 2.0)", "desktop Windows Internet Explorer"),
    (IPAD, "tablet iOS Safari"),
    (IPAD.replace("iPad; CPU", "iPhone; CPU iPhone"), "mobile iOS Safari"),
    (android("K"), "tablet Android Chrome"),
    (android("K", "Mobile "), "mobile Android Chrome"),
    (android("CUBOT KingKong 7", "Mobile "), "mobile Android Chrome"),
    (android("55QX700"), "tv Android Chrome"),
    (android("Living Room TV"), "tv Android Chrome"),
    (android("K", "Mobile ") + " YandexSearch/7.5", "mobile Android YandexSearch"),
]


@pytest.mark.parametrize(("agent", "expected"), PEOPLE)
def test_people(agent, expected):
    assert not are_bots([agent])[0]
    assert " ".join([*devices([agent]), *operating_systems([agent]), *browsers([agent])]) == expected


@pytest.mark.parametrize(
    "agent",
    [
        f"{IPAD} (compatible; Googlebot/2.1)",
        f"{android('K')} NewThing/1.0 (+https://example.org/about)",
        "Mozilla/5.0 (compatible; YandexImages/3.0)",
        "curl/8.4.0",
        "in-house-tool/1.0",
    ],
)
def test_a_robot_has_no_device_whatever_it_poses_as(agent):
    assert are_bots([agent])[0]
    assert devices([agent]) == ["unknown"]


def test_a_missing_agent_is_unknown_and_not_a_robot():
    agents = [None, "", "-"]
    assert not are_bots(agents).any()
    assert devices(agents) == operating_systems(agents) == browsers(agents) == ["unknown"] * 3


def test_no_agents():
    assert devices([]) == browsers([]) == are_bots([]).tolist() == []


def test_an_anonymised_browser_is_not_a_robot():
    assert are_bots(["Mozilla/5.0", "Firefox/115", "Mozilla/5.0 (compatible; Foo/1)"]).tolist() == [False, False, True]
