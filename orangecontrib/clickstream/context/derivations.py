"""These words say how each attribute was derived, for whoever has to derive it again elsewhere."""

from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath
from typing import Any

from ..base.errors import ClickstreamError
from ..counts.utc_offsets import zone_name
from ..events.agents import DEVICES
from ..events.steps import SAW
from ..options.context import ContextSettings
from ..options.reading import ReadSettings
from .page import CAMPAIGN_PARAMETERS, HOME, NO_CAMPAIGN
from .rates import OTHER
from .weather.bands import CONDITION_PRESETS, TEMPERATURE_PRESETS
from .weather.join import STALE_AFTER

AS_IT_IS = "a column of the input, as it is"


def derivations(preparation: Mapping[str, Any], names: Iterable[str]) -> dict[str, str]:
    """Say how each of these attributes was derived. No file is opened, and none is named with its folder."""
    try:
        settings = ContextSettings.from_options(preparation)
        zone = preparation.get("time_zone") or zone_name(str(preparation.get("learned_zone", "UTC")))
        derived, otherwise = _derived(settings, str(zone)), _looked_up(settings)
        if (reading := ReadSettings.from_stored(preparation)).by_visit:
            derived = _of_visits(reading.saw) | derived
    except ClickstreamError:
        return dict.fromkeys(names, "unknown: the saved preparation cannot be read")
    sentences = {name: derived.get(name, otherwise) for name in names}
    for name in sentences.keys() & settings.rare_kept.keys():
        sentences[name] += f"; then any value but {', '.join(map(str, settings.rare_kept[name]))} is {OTHER}"
    return sentences


def _derived(settings: ContextSettings, zone: str) -> dict[str, str]:
    hosts = f"; internal is {', '.join(settings.own_hosts)}" if settings.own_hosts else ""
    holidays = f", or holiday by the public holidays of {settings.holidays}" if settings.holidays else ""
    winter, summer = "December to February", "June to August"
    if settings.southern:
        winter, summer = summer, winter
    built_in = {
        "device": f"from the user agent: {', '.join(DEVICES)}",
        "os": "the user agent's operating system by ua-parser, without version or distribution",
        "browser": "the user agent's browser by ua-parser, without version or edition",
        "section": f"the first segment of the URL's path, or {HOME}",
        "depth": "the number of segments in the URL's path",
        **{name: f"the URL's parameter {name}, decoded, or {NO_CAMPAIGN}" for name in CAMPAIGN_PARAMETERS},
        "referrer_type": f"from the referrer's host: direct, internal, search, social, email or external{hosts}",
        "hour": f"the hour, 0 to 23, in {zone}",
        "daypart": f"the part of the day in {zone}, each from its hour: {', '.join(settings.dayparts)}",
        "weekday": f"Monday to Sunday, in {zone}",
        "day_type": f"workday or weekend{holidays}, in {zone}",
        "month": f"January to December, in {zone}",
        "season": f"winter ({winter}), spring, summer ({summer}) or autumn, in {zone}",
    }
    derived = {name: words for name, words in built_in.items() if name in (settings.context or ())}
    if settings.weather:
        reading = f"the latest weather reading, if under {settings.weather_stale or STALE_AFTER} old"
        bands = TEMPERATURE_PRESETS.get(",".join(settings.temperature_bands), settings.temperature_bands)
        classes = CONDITION_PRESETS.get(",".join(settings.condition_classes), settings.condition_classes)
        derived["temperature"] = f"{reading}, in °C, in bands that start at their bounds: {', '.join(bands)}"
        derived["conditions"] = f"{reading}, by the first pattern in its description: {'; '.join(classes)}"
    for each in settings.extractions:
        derived[each.name] = f"what the regular expression {each.pattern} captures in {each.column or 'the URL'}"
    return derived


def _of_visits(saw: Iterable[str]) -> dict[str, str]:
    """Describe the attributes that only a visit has. Its others are those of its first event."""
    return {
        "landing page": "the path of the visit's first URL",
        "first event": "the name of the visit's first event",
        "returning": "yes if the visitor has had an earlier visit, else no",
        "source": "the first URL's utm_source, utm_medium or utm_campaign, or else its referrer's type",
        **{SAW + step: f"yes if the visit reached {step} before the goal, else no" for step in saw},
    }


def _looked_up(settings: ContextSettings) -> str:
    places = [f"{PureWindowsPath(lookup.source).name} by {lookup.key_text}" for lookup in settings.lookups]
    return f"a column of the input, or else looked up in {' or '.join(places)}" if places else AS_IT_IS
