import numpy as np
import pytest

from orangecontrib.clickstream.bridge.counts import counts_from_table
from orangecontrib.clickstream.widgets.context_joiner import OWContextJoiner
from orangecontrib.clickstream.widgets.log_reader import OWLogReader
from orangecontrib.clickstream.widgets.roles_and_weights import OWRolesAndWeights
from orangecontrib.clickstream.widgets.simulated_site import OWSimulatedSite

SMALL = {"views": 4000, "days": 7, "rate": 0.05}


def cells(table):
    frame = counts_from_table(table).to_frame().astype(str)
    return sorted(frame[sorted(frame.columns)].values.tolist())


@pytest.mark.parametrize("tables_wired", [False, True])
def test_the_chain_needs_no_clicks_and_ends_at_the_true_counts(bench, tables_wired):
    site = bench.create(OWSimulatedSite, options=SMALL)
    reader, joiner, roles = map(bench.create, (OWLogReader, OWContextJoiner, OWRolesAndWeights))
    bench.send(reader.Inputs.recipe, bench.output(site.Outputs.recipe))
    if tables_wired:
        bench.send(joiner.Inputs.weather, bench.output(site.Outputs.weather))
        bench.send(joiner.Inputs.lookups, bench.output(site.Outputs.pages), key=1, index=0)
    bench.send(joiner.Inputs.data, bench.output(reader.Outputs.events))
    bench.send(roles.Inputs.data, bench.output(joiner.Outputs.events))
    assert cells(bench.output(roles.Outputs.counts)) == cells(bench.output(site.Outputs.counts))


def test_a_planted_effect_stays_hidden_until_it_is_revealed(bench):
    site = bench.create(OWSimulatedSite, options=SMALL | {"own_effects": False, "layout": None})
    effects = site.form.controls["effects"]
    effects.add_button.click()
    ((first, second, factor, _),) = effects.rows.values()
    bench.choose(first, "device=desktop")
    bench.choose(second, "daypart=evening")
    factor.setValue(10)
    frame = counts_from_table(bench.output(site.Outputs.counts)).to_frame()
    planted = frame[(frame.device == "desktop") & (frame.daypart == "evening")]
    assert planted.positives.sum() / planted.trials.sum() == pytest.approx(0.5, abs=0.05)
    assert bench.output(site.Outputs.truth) is None
    assert "evening" not in bench.report(site)

    site.controls.reveal.click()
    truth = bench.output(bench.reopen(site).Outputs.truth)
    assert truth.metas.tolist() == [["device = desktop, daypart = evening", "device=desktop AND daypart=evening"]]
    assert str(truth[0]["outcome"]) == "found"
    np.testing.assert_allclose(truth.get_column("rate"), 0.5)


def test_an_effect_after_the_last_day_is_refused(bench):
    site = bench.create(OWSimulatedSite, options=SMALL | {"effects": [("device=tablet", None, 2.0, 9)]})
    assert "days are 0 to 6" in str(site.Error.failed)
    assert bench.output(site.Outputs.recipe) is None
