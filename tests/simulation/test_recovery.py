from orangecontrib.clickstream import count
from orangecontrib.clickstream.discovery import find_rules
from orangecontrib.clickstream.simulation import Effect, Site, simulate_counts
from orangecontrib.clickstream.simulation.recovery import recovery


def test_effects_are_marked_as_found_or_missed():
    effects = (Effect.of(2, day_type="weekend"), Effect.of(1.01, device="tablet"), Effect.of(0.5))
    site = Site(views=100_000, days=14, rate=0.05, null=True, effects=effects)
    counts = count(simulate_counts(site), positives="clicks", trials="views")
    model = find_rules(counts)
    marks = recovery([*effects, Effect.of(0.5, day_type="weekend"), Effect.of(0.5, day_type="workday")], model, counts)
    assert marks["outcome"].tolist() == ["found", "missed", "not a subgroup", "missed", "found"]
    assert marks["found_as"][0].startswith("day_type=")
