"""A link that is dragged from one of our widgets to another joins the right output to the right input."""

import pytest
from orangecanvas.scheme import Scheme

from scripts.workflows import registry

GIVES = {
    "Simulated Site": {"recipe": "Logs", "data": "Counts"},
    "Simulated Shop": {"recipe": "Logs", "events": "Events", "data": "Truth"},
    "Log Reader": {"events": "Events", "data": "Data"},
    "Context Joiner": {"events": "Events", "data": "Data"},
    "Roles and Weights": {"data": "Counts"},
    "Subgroup Discovery": {"model": "Model", "learner": "Learner"},
    "Rule Scorecard": {"model": "Model", "learner": "Learner"},
    "Funnel": {"model": "Model", "data": "Counts"},
    "Rule Viewer": {"model": "Selected Model", "data": "Covered Data"},
    "Attribute Inspector": {"data": "Reduced Data"},
    "Evaluate Rules": {"data": "Scores"},
    "Export Rules": {"model": "Model"},
    "Experiment": {"data": "Data"},
    "Banner Placement": {"data": "Placement"},
    "Compare Periods": {"data": "Selected Data"},
    "Rule Monitor": {"data": "Rules by Period"},
    "Visits": {"data": "Visits"},
    "Visit Predictor": {"data": "Predictions"},
    "Decision Table": {"learner": "Learner"},
    "DTNB": {"learner": "Learner"},
    "Proportional Intervals": {"preprocessor": "Preprocessor", "data": "Data"},
}
"""Each widget has these outputs to offer, by their kind."""
DATA, EVENTS = {"events": "Data", "data": "Data"}, {"events": "Events", "data": "Events"}
TAKES = {
    "Simulated Site": {},
    "Simulated Shop": {},
    "Log Reader": {"recipe": "Recipe"},
    **dict.fromkeys(("Context Joiner", "Funnel", "Visits"), EVENTS),
    **dict.fromkeys(("Roles and Weights", "Subgroup Discovery", "Rule Scorecard", "Attribute Inspector"), DATA),
    **dict.fromkeys(("Experiment", "Compare Periods"), DATA),
    "Rule Viewer": {"model": "Model", "data": "Data"},
    **{name: {"model": "Model", **DATA} for name in ("Banner Placement", "Rule Monitor")},
    "Evaluate Rules": {"learner": "Learner", **DATA},
    "Export Rules": {"model": "Model"},
    "Visit Predictor": {"data": "Visits"},
    **{name: {"preprocessor": "Preprocessor", "data": "Data"} for name in ("Decision Table", "DTNB")},
    "Proportional Intervals": {"data": "Data"},
}
"""Each widget wants these kinds, the first most, at these inputs."""


@pytest.fixture(scope="module")
def widgets():
    return {widget.name: widget for widget in registry().widgets("Clickstream")}


def default_link(scheme, source, sink):
    """Give the link that the canvas makes. Between equals it would ask, and an explicit one is only a last resort."""
    proposed = [each for each in scheme.propose_links(source, sink) if each[2] >= 0]
    if len(proposed) > 1 and proposed[0][2] == proposed[1][2]:
        return "a dialog"
    return (proposed[0][0].name, proposed[0][1].name) if proposed else None


def test_the_default_link_of_every_pair(widgets):
    assert widgets.keys() == GIVES.keys() == TAKES.keys()
    made, right = {}, {}
    for source, gives in GIVES.items():
        for sink, takes in TAKES.items():
            scheme = Scheme()
            made[source, sink] = default_link(scheme, scheme.new_node(widgets[source]), scheme.new_node(widgets[sink]))
            right[source, sink] = next(((gives[kind], takes[kind]) for kind in takes if kind in gives), None)
    assert made == right


@pytest.mark.parametrize(
    ("first", "second", "sink", "link"),
    [
        ("Subgroup Discovery", "Log Reader", "Rule Monitor", ("Events", "Data")),
        ("Subgroup Discovery", "Roles and Weights", "Banner Placement", ("Counts", "Data")),
        ("Subgroup Discovery", "Roles and Weights", "Evaluate Rules", ("Counts", "Data")),
        ("Roles and Weights", "Subgroup Discovery", "Evaluate Rules", ("Learner", "Learner")),
        ("Log Reader", "Log Reader", "Compare Periods", ("Events", "Earlier Data")),
    ],
)
def test_a_second_link_goes_to_the_input_that_is_free(widgets, first, second, sink, link):
    scheme = Scheme()
    first, second, sink = (scheme.new_node(widgets[name]) for name in (first, second, sink))
    output, socket, _ = scheme.propose_links(first, sink)[0]
    scheme.new_link(first, output, sink, socket)
    assert default_link(scheme, second, sink) == link
