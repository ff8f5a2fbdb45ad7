"""These are the public functions. Each takes some data, and the same options as the matching command.

Each first turns its data into `Counts`: the trials (such as views) and the positives (such as clicks) of every
combination of attribute values. `pipeline.Recipe.count` does that, and `discovery.find_rules` makes rules of them.
The options are declared in the package `options`, and `takes_options` puts them into each function's signature.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from ..base.errors import ClickstreamError
from ..base.files import PathLike
from ..base.progress import SILENT, Progress
from ..counts.dataframes import Frame, as_pandas, is_frame
from ..discovery import find_rules
from ..options import INPUT_GROUPS, EvaluationSettings, InspectionSettings, MonitorSettings, Option, Settings
from ..options.declaration import without
from ..options.signatures import Texts, takes_options
from ..pipeline.in_engine import in_value_order
from ..pipeline.replay import Replay
from ..rules import RuleModel
from ..rules.parser import parse_context
from .counted import Counted
from .inputs import Data, counts_like, counts_of, reading_share, replay_of
from .rules import Rules

if TYPE_CHECKING:
    from ..analysis.banners import Banner
    from ..analysis.evaluation import Learner
    from .changes import Monitored
    from .inspected import Inspected
    from .results import Evaluated, Placed

_METHODS = Option((Settings.method,), "The methods to compare.", name="method", kind=tuple)


@takes_options(*INPUT_GROUPS)
def count(
    inputs: Data = None, *, recipe: PathLike | None = None, progress: Progress = SILENT, **options: Any
) -> Counted:
    """Count the trials (such as page views) and the positives (such as clicks) of each combination of attributes.

    `inputs` are files, folders, patterns, a database or a data frame. Their rows are cleaned of such things as bots,
    given context such as the device and the hour, and merged where they are alike. A `recipe` is a TOML file of inputs
    and options; those that are given here override it.

    >>> counts = count("logs/", goal="^/checkout", time_zone="Europe/Amsterdam")
    """
    counts = counts_of(inputs, recipe, options, progress)
    # An engine's counts are sorted already. A frame may have been counted without one.
    return Counted.of(in_value_order(counts) if is_frame(inputs) else counts)


@takes_options(*INPUT_GROUPS, Settings)
def discover(
    data: Data = None, *, recipe: PathLike | None = None, progress: Progress = SILENT, **options: Any
) -> Rules:
    """Find the subgroups with an unusual rate, and describe each by a rule such as `device=phone`.

    `data` are counts, or anything that `count` takes. Name the outcome in one of four ways: a `goal` that visits
    reach, a `target` column, two columns of `positives` and `trials`, or a `ratio` of two columns.

    >>> rules = discover(frame, positives="clicks", trials="views")
    >>> print(rules)
    >>> rules.to_frame()
    """
    settings, read = Settings.from_options(options), reading_share(data)
    counts = counts_of(data, recipe, without(options, Settings), progress.part(0, read))
    return Rules.of(find_rules(counts, settings, progress.part(read, 1)))


@takes_options(*INPUT_GROUPS, InspectionSettings)
def inspect_attributes(
    data: Data = None,
    *,
    within: str | Mapping[str, Any] | None = None,
    recipe: PathLike | None = None,
    progress: Progress = SILENT,
    **options: Any,
) -> Inspected:
    """Test which attributes the outcome depends on, in the whole data or `within` a context such as `{"photo": 0}`.

    The result is a data frame with a row for each attribute and its χ² test.
    The frame's `attrs["notes"]` says what was left out, what the unit is, and where a context reverses an effect.

    >>> inspect_attributes(frame, target="clicked")[["attribute", "kind", "p"]]
    """
    from ..analysis.inspection import inspect_counts
    from .inspected import Inspected

    settings, read = InspectionSettings.from_options(options), reading_share(data)
    if isinstance(options.get("context"), Mapping) or "=" in str(options.get("context")):
        within = options.pop("context")  # Otherwise it lists the context attributes that `count` is to add.
    counts = counts_of(data, recipe, without(options, InspectionSettings), progress.part(0, read))
    context = parse_context(counts, within)
    return Inspected.of(inspect_counts(counts, settings, context, progress.part(read, 1)), settings, context)


@takes_options(*INPUT_GROUPS, Settings, EvaluationSettings)
def evaluate(
    data: Data = None,
    *,
    test: Data = None,
    method: Texts | None = None,
    learners: Mapping[str, Learner] | None = None,
    recipe: PathLike | None = None,
    progress: Progress = SILENT,
    **options: Any,
) -> Evaluated:
    """Measure rules on data that they were not learned from: by default in 3 × 10 folds, or on a `test` set.

    `method` may list several; or give `learners` by name, each a `Settings` or a function from counts to a predictor.

    >>> evaluate(frame, target="clicked", method="significant,scorecard").side_by_side()
    """
    from ..analysis.evaluation import evaluate_learners
    from ..analysis.schemes import Scheme
    from ..present.origin import Origin
    from .results import Evaluated

    if test is not None and options.get("scheme") is None:
        options["scheme"] = "test"
    scheme = Scheme.from_options(options)
    if test is not None and scheme.scheme != "test":
        raise ClickstreamError(f"A test set does not go with the scheme {scheme.scheme!r}.")
    methods = _METHODS.parse(method or _METHODS.default)
    learners = learners or {name: Settings.from_options({**options, "method": name}) for name in methods}
    read = reading_share(data)
    counts = counts_of(data, recipe, without(options, Settings, EvaluationSettings), progress.part(0, read))
    held = (
        None if test is None else counts_like(Replay(counts.preparation, counts.names), test, progress.part(read, read))
    )
    origin = Origin.of_counts(counts, EvaluationSettings.from_options(options), Settings.from_options(options))
    return Evaluated.of(evaluate_learners(counts, learners, scheme, held, progress.part(read, 1)), origin=origin)


@takes_options(*INPUT_GROUPS)
def place(
    rules: RuleModel,
    traffic: Data,
    banners: Sequence[Banner] | Frame | PathLike,
    *,
    views: float | None = None,
    shown: str | None = None,
    recipe: PathLike | None = None,
    progress: Progress = SILENT,
    **options: Any,
) -> Placed:
    """Allocate segments to banners for the most revenue, and measure the gain over placing them blindly.

    `traffic` is recent data of the kind that the `rules` were learned from. `banners` are `Banner`s, or a table of
    them, and `views` is the number of page views that their bounds refer to.
    Each banner has its own rates if a column of the traffic says which was `shown`.
    A column that holds their names is found unasked.

    >>> place(rules, next_week, [Banner("shoes", "click", 0.40), Banner("bank", "thousand", 3.0)]).conclusion()
    """
    from ..analysis.placement import place_banners
    from ..present.origin import Origin
    from .placement_inputs import also_by, shown_column
    from .results import Placed

    offers = _read_banners(banners)
    replay = replay_of(rules, recipe, options)
    shown = shown or shown_column(replay, traffic, [banner.name for banner in offers], progress.part(0, 0.1))
    counts = counts_like(also_by(replay, shown), traffic, progress.part(0.1, 0.7))
    placement = place_banners(rules, counts, offers, views, progress.part(0.7, 1), shown)
    return Placed.of(placement, notes=(*placement.notes, *counts.notes), origin=Origin.of_counts(counts))


@takes_options(*INPUT_GROUPS, MonitorSettings)
def monitor(
    rules: RuleModel,
    data: Data,
    *,
    state: PathLike | None = None,
    recipe: PathLike | None = None,
    progress: Progress = SILENT,
    **options: Any,
) -> Monitored:
    """Check rules against newer data, period by period. The file `state` remembers the alarms from run to run.

    >>> monitor(rules, "this-month/", period="week").alarms
    """
    from ..analysis.monitoring import count_and_monitor
    from ..analysis.monitoring.memory import read_alarms, write_alarms
    from ..present.origin import Origin
    from .changes import Monitored

    settings, known = MonitorSettings.from_options(options), None if state is None else read_alarms(state)
    replay = replay_of(rules, recipe, without(options, MonitorSettings))
    counted = partial(counts_like, replay, data, progress.part(0, 0.8))
    ends = options.get("since"), options.get("until")
    result, counts = count_and_monitor(rules, counted, settings, progress.part(0.8, 1), *ends)
    if state is not None:
        result = result.after(known or ())
        write_alarms(state, result)
    return Monitored.of(result, origin=Origin() if counts is None else Origin.of_counts(counts, settings))


def _read_banners(banners: Any) -> list[Banner]:
    from ..analysis.banners import Banner, banners_from_frame
    from ..events import read_table

    if isinstance(banners, list | tuple):
        return [Banner(*each) if isinstance(each, tuple | list) else each for each in banners]
    return banners_from_frame(as_pandas(banners) if is_frame(banners) else read_table(banners))
