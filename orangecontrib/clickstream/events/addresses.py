"""Client addresses are matched against a user's list here."""

import ipaddress
import os
import re
import socket
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import accumulate

from ..base.errors import ClickstreamError

_IPV4_IN_IPV6 = 0xFFFF << 32
"""IPv4 addresses are numbered as IPv6 writes them (`::ffff:1.2.3.4`), so that one range of numbers holds both."""


def is_listed_inline(entry: str) -> bool:
    """Tell whether an entry is an address or a network, rather than the name of a file."""
    return re.fullmatch(r"[\d.*/ -]*\d[\d.*/ -]*|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:./]*", entry) is not None


def address_test(entries: Iterable[str], read_text: Callable[[str], str]) -> Callable[[str], bool]:
    """Make a test of whether an address is among the entries.

    Each entry is an address, a network, a range, leading octets such as `10.1.*`, or a file with one of those a line.
    """
    spans = sorted(span for entry in entries for span in _spans_in(entry, read_text))
    # An address is listed if the spans that start at or before it reach as far as it. The -1 stands for no span.
    starts = [-1, *(first for first, _ in spans)]
    reaches = [-1, *accumulate((last for _, last in spans), max)]

    def listed(text: str) -> bool:
        address = _number(text)
        return address is not None and address <= reaches[bisect_right(starts, address) - 1]

    return listed


def _spans_in(entry: str, read_text: Callable[[str], str]) -> Iterator[tuple[int, int]]:
    inline = is_listed_inline(entry) and not os.path.isfile(entry)
    for number, line in enumerate([entry] if inline else read_text(entry).splitlines(), 1):
        written = re.split("[#;,\t]", line)[0].strip('" ')
        if span := _span(written):
            yield span
        elif written and (inline or number > 1):  # A file's first line may be a header.
            where = "" if inline else f"{entry}, line {number:,}: "
            raise ClickstreamError(f"{where}{written[:60]!r} is not an address or a network.")


def _span(text: str) -> tuple[int, int] | None:
    """Give the numbers of an entry's first and last address, or None if it is malformed."""
    if "-" in text:
        first, last = (_number(part.strip()) for part in text.split("-", 1))
        return None if first is None or last is None else (first, last)
    if leading := re.fullmatch(r"(\d+(?:\.\d+){1,2}|\d+(?=\.))(?:\.\*?)*", text):
        octets = leading[1].split(".")
        text = f"{'.'.join([*octets, '0', '0', '0'][:4])}/{8 * len(octets)}"
    try:
        network = ipaddress.ip_network(text, strict=False)
    except ValueError:
        return None
    start = int(network.network_address) | (_IPV4_IN_IPV6 if network.version == 4 else 0)
    return start, start + network.num_addresses - 1


def _number(text: str) -> int | None:
    """Give an address's number, or None. It may be written as an integer, as databases often hold it."""
    with suppress(OSError, ValueError):  # Ten times as quick, for the millions of addresses in a large log.
        return int.from_bytes(socket.inet_pton(socket.AF_INET, text)) | _IPV4_IN_IPV6
    try:
        address = ipaddress.ip_address(int(text) if text.isdigit() else text)
    except ValueError:
        return None
    return int(address) | (_IPV4_IN_IPV6 if address.version == 4 else 0)
