"""What servers and people call the columns that have a meaning of their own."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

# The likelier name comes first. Case and punctuation are ignored.
ALIASES = {
    "time": "time timestamp ts time_iso8601 time_local datetime event_time unix_timestamp unix_time epoch msec "
    "start_utc edge_start_timestamp req_time_sec timestamp(ms) event_timestamp created_at click_time date day",
    "date": "date date-local day datum",
    "clock": "time time_of_day hour clock",
    "client": "client c-ip request.client_ip request.remote_ip client_ip remote_addr remote_ip ip ip_address "
    "client_host client.ip http_request.remote_ip cli_ip source.ip downstream_remote_address remote_host",
    "forwarded": "forwarded x-forwarded-for http_x_forwarded_for cs(X-Forwarded-For) request.headers.X-Forwarded-For "
    "request.headers.Cf-Connecting-Ip request_X-Forwarded-For",
    "method": "method cs-method request.method request_method client_request_method http_request.request_method "
    "req_method http.request.method",
    "url": "url request_uri request.uri cs-uri-stem cs-uri uri page_url page.url request.url request_path "
    "client_request_uri http_request.request_url url.original req_path client_request_path path page_path "
    "page_location event_params.page_location",
    "query": "query cs-uri-query args query_string",
    "request": "request",
    "status": "status sc-status status_code response.status downstream_status edge_response_status http_request.status "
    "response_code http.response.status_code http_status",
    "referrer": "referrer referer cs(Referer) cs(Referrer) http_referer http_referrer request.headers.Referer "
    "page.referrer request_referer client_request_referer http_request.referer http.request.referrer "
    "event_params.page_referrer",
    "user_agent": "user_agent ua cs(User-Agent) http_user_agent request.headers.User-Agent request_user_agent "
    "client_request_user_agent http_request.user_agent user_agent.original",
    "host": "host x-host-header cs-host request.host http_host server_name request_host cs(Host) "
    "client_request_host authority req_host",
    "target": "clicked click is_click converted conversion target label class outcome y",
    "positives": "positives clicks link_clicks",
    "trials": "trials impressions impr views page_views",
    "visitor": "visitor visitor_id cookie cookie_id user_pseudo_id user_id",
    "event": "event_name event event_type",
    "visit": "session_id visit_id user_session ga_session_id event_params.ga_session_id session visit",
    "visit_number": "ga_session_number event_params.ga_session_number session_number visit_number",
}
_ADDRESS_NAME = re.compile(
    r"(?i)(client|remote|user|visitor|source|src|c|.*[-_. ])?ip(v[46])?([-_ ]?addr(ess)?)?|(.*[-_.])?remote_addr(ess)?"
    r"|.*forwarded[-_ ]?for\)?|xff"
)
_ID_NAME = re.compile(r"(?:^|[\W_])(?i:id)$|[a-z]I[dD]$")
_LABELS = (
    "app app_code browser campaign category category_code channel city country country_code device device_type os "
    "operating_system operating_systems postal_code postcode publisher region region_code source traffic_type zip "
    "zip_code"
)
"""Things that have names, not sizes. Where they are numbered, the numbers are codes."""
_AVERAGE_NAME = re.compile(
    r"(?i)(?<!\d)(?<!\d )%"  # But "plays at 75%" are counted.
    r"|[^\W\d]\s?/\s?[^\W\d]|ø|rate\b"
    r"|\b(ctr|cp[acmv]|roas|avg|average|mean|ratio|score|share|per|por|par|pro|ta[sx]a|taux|m[eé]d(i[ao])?|moy"
    r"|durchschn\w*|fr[eé][cq]u\w+|posi[tcçz]\w+)\b"
)
_TOTAL_NAME = re.compile(
    r"(?i)\b(clicks|impressions|views|sessions|users|conversions|purchases|events|cost|spend|spent|revenue|total"
    r"|conv\w*\.? value)\b"
)
COST_NAME = r"^(total |ad )?(costs?|custo|coste?o?|coût|kosten|spend|spent)\b|amount spent|valor usado|dépensé|gastado"


def column_for(role: str, names: Iterable[str]) -> str | None:
    """Find the column that plays this role, going by its name."""
    by_plain_name = {_plain(name): name for name in reversed(list(names))}
    return next((by_plain_name[alias] for alias in _plain_aliases(role) if alias in by_plain_name), None)


def named_like_id(name: str) -> bool:
    """Tell whether a column is named as ids are: `banner_id`, `zoneId`."""
    return bool(_ID_NAME.search(name))


def named_like_code(name: str) -> bool:
    """Tell whether a column's name says that its integers are codes, not amounts: `banner_id`, `browser`."""
    return named_like_id(name) or _plain(name) in map(_plain, _LABELS.split())


def named_like_average(name: str) -> bool:
    """Tell whether a figure's name says that it does not add up: `CTR`, `Avg. position`, `Custo / conv.`."""
    return bool(_AVERAGE_NAME.search(name.replace("_", " ")))


def named_like_total(name: str) -> bool:
    """Tell whether a figure's name says that it adds up: `Cost`, but not `Cost per click`."""
    return bool(_TOTAL_NAME.search(name.replace("_", " "))) and not named_like_average(name)


def named_like_cost(name: str) -> bool:
    """Tell whether a figure's name says that it is money spent: `Cost`, `Amount spent (EUR)`."""
    return bool(re.search(COST_NAME, name.replace("_", " ").strip().lower()))


def named_like_address(name: str) -> bool:
    """Tell whether a column's name says that it holds client addresses. A bare `client` may be a customer."""
    return bool(_ADDRESS_NAME.fullmatch(name)) or (name.lower() != "client" and bool(column_for("client", [name])))


@cache
def _plain_aliases(role: str) -> list[str]:
    return [_plain(alias) for alias in ALIASES[role].split()]


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
