from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream.base.errors import ClickstreamError
from orangecontrib.clickstream.events import agents
from orangecontrib.clickstream.simulation import ATTRIBUTES, Effect, Site, newsroom, simulate_counts, true_effects


def rate(frame):
    return frame.clicks.sum() / frame.views.sum()


def totals(frame):
    return frame.groupby(list(ATTRIBUTES), observed=True)[["views", "clicks"]].sum()


def test_the_site_has_the_shape_of_the_thesis_data():
    frame = simulate_counts(Site())
    assert frame.views.sum() == 7_020_767
    assert rate(frame) == pytest.approx(0.0056, rel=0.05)
    assert rate(frame[frame.device == "tablet"]) == pytest.approx(0.0112, rel=0.1)
    assert frame.views[frame.conditions == "rain"].sum() / 7_020_767 == pytest.approx(0.1, abs=0.015)
    assert not frame.duplicated(list(ATTRIBUTES)).any()
    assert frame.notna().all().all()


def test_days_and_visitors_split_the_same_page_views():
    site = Site(views=20_000, seed=3, rate=0.05, heavy_visitors=5, swing=0.2)
    fine = simulate_counts(site, day=True, visitor=True)
    pd.testing.assert_frame_equal(totals(fine), totals(simulate_counts(site)))
    assert fine.day.nunique() == 70
    assert fine.groupby("visitor").device.nunique().max() == 1
    assert fine.groupby("visitor").views.sum().nlargest(5).sum() == pytest.approx(4000, rel=0.05)
    assert not totals(simulate_counts(replace(site, seed=4))).equals(totals(fine))


def test_a_null_site_has_only_its_planted_effects():
    effects = (Effect.parse("conditions=rain:1.6"), Effect.parse("device=tablet : 0.5 @ 40"))
    frame = simulate_counts(Site(null=True, effects=effects), day=True, truth=True)
    halved = (frame.device == "tablet") & (frame.day >= "2012-07-23")
    expected = 0.005658 * np.where(frame.conditions == "rain", 1.6, 1) * np.where(halved, 0.5, 1)
    np.testing.assert_allclose(frame.p, expected)
    assert frame.groupby("day").conditions.nunique().max() == 1


def test_swings_move_whole_days():
    frame = simulate_counts(Site(days=400, null=True, swing=0.2), day=True, truth=True)
    days = frame.groupby("day").p
    assert days.std().max() < 1e-12
    assert days.mean().std() / 0.005658 == pytest.approx(0.2, abs=0.03)
    np.testing.assert_allclose(frame.p_context, 0.005658)


def test_the_truth_matches_what_is_drawn():
    site = Site(effects=(Effect.of(3, daypart="night"),))
    frame, planted = simulate_counts(site), true_effects(site).iloc[0]
    assert (planted.rule, planted.kind) == ("daypart = night", "planted")
    assert planted.coverage == pytest.approx(0.0429)
    assert planted.rate == pytest.approx(rate(frame[frame.daypart == "night"]), rel=0.05)


def test_each_agent_is_read_as_its_client():
    texts = [client.agent for client in newsroom.CLIENTS]
    read = zip(agents.devices(texts), agents.operating_systems(texts), agents.browsers(texts), strict=True)
    assert list(read) == [client[:3] for client in newsroom.CLIENTS]


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        ("device=phablet:2", "did you mean 'tablet'"),
        ("weather=rain:2", "no simulated attribute 'weather'"),
        ("device=tablet", "Cannot read the effect"),
        ("tablet:2", "Cannot read the condition 'tablet'"),
        ("device=tablet:2@70", "days are 0 to 69"),
    ],
)
def test_a_bad_effect_is_named(effect, message):
    with pytest.raises(ClickstreamError, match=message):
        Site(effects=(Effect.parse(effect),))
