"""The options of cutting page views into visits, and of predicting visits."""

from dataclasses import dataclass

from .declaration import OptionGroup, option

PREDICTORS = {
    "default": "This add-on's own: shrinks toward like visitors, favours recent visits, plays for the most points",
    "naive-bayes": "The thesis: Naive Bayes on the visitor",
    "markov": "The challenge's runner-up: Naive Bayes with a Markov chain",
    "per-visitor": "The challenge's winner: each visitor's own frequencies",
    "per-visitor-trend": "The winner, with a trend in each visitor's length",
    "per-visitor-ar": "The winner, with an auto-regression on each visitor's latest visits",
}
USUAL_PREDICTORS = ("default", "naive-bayes", "markov", "per-visitor")
MEASURES = {"accuracy": "Accuracy", "log-loss": "Log loss"}
BINNINGS = {"entropy": "Entropy (MDL)", "proportional": "Proportional k-intervals", "equal-width": "Ten of equal width"}


@dataclass(frozen=True)
class VisitSettings(OptionGroup):
    """Visits."""

    category: str | None = option(
        None,
        "This column holds each page's category. The default is a column of that name, or else the section.",
        "COL",
    )
    visit: str | None = option(None, "This column holds the visit's id, as it does for reading.", "COL", flags=())
    gap: str = option("30m", "A pause of this length ends a visit, unless visit_gap is given.", flags=())
    order: str | None = option(
        None, "This column gives the order of the pages in a visit. Name it if the time does not tell.", "COL"
    )
    page: str | None = option(
        None, "Entry and exit pages are taken from this column. The default is the URL's path.", "COL"
    )
    attributes: tuple[str, ...] | None = option(
        None, "These columns are known when a visit starts. The default is its device, system and browser.", "COLS"
    )


@dataclass(frozen=True)
class PredictionSettings(OptionGroup):
    """Predicting visits."""

    predictors: tuple[str, ...] = option(
        USUAL_PREDICTORS, "Compare these predictors.", "NAMES", choices=(*PREDICTORS, "all")
    )
    after_first_page: bool = option(False, "Predict once the first page is known, and not at the start of the visit.")
    later: float = option(
        0.3, "Hold out this share of the visits, unless test visits are given.", "SHARE", least=0, most=1
    )


@dataclass(frozen=True)
class DecisionTableSettings(OptionGroup):
    """Decision Table and DTNB."""

    name: str | None = option(None, "Other widgets show the learner under this name.")
    measure: str = option(
        "accuracy", "Attributes are chosen by this measure, leaving out one row at a time.", choices=MEASURES
    )
    binning: str = option(
        "entropy", "Numbers are cut into bins in this way. Make an id categorical first.", choices=BINNINGS
    )
