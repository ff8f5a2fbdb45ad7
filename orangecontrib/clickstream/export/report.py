"""A self-contained HTML report, for readers who have not seen the data."""

from html import escape

import numpy as np
import pandas as pd

from ..base.text import amount, plural
from ..context.derivations import derivations
from ..present.rules import (
    METHOD_SENTENCES,
    near_miss_sentence,
    overall_sentence,
    rule_listing,
    sentence,
    unit_sentence,
)
from ..rules import RuleModel
from .charts import rate_bars, reach_dots
from .page import page

MOST_PLOTTED, MOST_LISTED = 25, 1000
FINDINGS = 3
"""So many rules of each direction, those with the greatest excess, are put in words."""


def to_html(model: RuleModel) -> str:
    """Write the report as one page with no scripts and no links."""
    parts = [f'<p class="aside">{escape(overall_sentence(model))}</p>']
    for own in model.per_value():
        if model.target.values:
            parts.append(f"<h1>{escape(f'{own.target.name} = {own.target.positive}')}</h1>")
        parts += [_cards(own), *_findings(own), *_near_misses(own)]
    return page(f"Where the {model.target.noun} of {model.target.name} is unusual", [*parts, *_method(model)])


def _cards(model: RuleModel) -> str:
    whole, target = model.baselines[0], model.target
    cards = {f"overall {target.noun}": target.format(whole.rate)}
    if target.is_share:
        cards[target.sum_noun] = amount(whole.positives)
    for way in ("high", "low"):
        cards[f"{way} rules"] = amount(sum(rule.direction == way for rule in model))
    divs = "".join(f"<div><b>{figure}</b>{name}</div>" for name, figure in cards.items())
    return f'<div class="cards">{divs}</div>'


def _findings(model: RuleModel) -> list[str]:
    """Put the weightiest rules in words, then plot the first ones, then list all."""
    if not model.rules:
        return ["<p>No subgroup stands out.</p>"]
    frame = model.with_rules(model.rules[:MOST_LISTED]).to_frame()
    parts = []
    for way in ("high", "low"):
        largest = frame.loc[frame["direction"] == way, "excess"].abs().nlargest(FINDINGS).index
        if items := "".join(f"<li>{escape(sentence(model, model.rules[at]))}</li>" for at in largest):
            parts.append(f'<h2 class="{way}">Where it is {way}</h2><ul>{items}</ul>')
    title = "All rules" if len(model) <= MOST_LISTED else f"The first {MOST_LISTED:,} rules"
    return [*parts, *_plots(model, frame), f"<h2>{title}</h2>", _table(model, frame)]


def _plots(model: RuleModel, frame: pd.DataFrame) -> list[str]:
    """Plot the first rules. One whose ratio is infinite has no place on an axis."""
    plotted, overall = frame[np.isfinite(frame["rate"])].head(MOST_PLOTTED), model.baselines[0].rate
    if plotted.empty:
        return []
    first = f"The first {MOST_PLOTTED} of {len(model):,} rules. " if len(model) > MOST_PLOTTED else ""
    return [
        f'<h2>How far each rule is from the whole</h2><p class="aside">{first}Thin lines are 95 % intervals.</p>',
        rate_bars(plotted, overall, model.target),
        '<h2>How much traffic each rule reaches</h2><p class="aside">Rules on the right matter most; '
        "the numbers are those of the table.</p>",
        reach_dots(plotted, overall, model.target),
    ]


def _near_misses(model: RuleModel) -> list[str]:
    items = "".join(f"<li>{escape(near_miss_sentence(model, miss))}</li>" for miss in model.near_misses)
    return [f"<h2>Near misses</h2><ul>{items}</ul>"] if items else []


def _table(model: RuleModel, frame: pd.DataFrame) -> str:
    header, *rows = rule_listing(model, frame).without("value", "rate_low", "coverage").texts()
    lines = [_row("th", "#", *header), *(_row("td", str(number), *row) for number, row in enumerate(rows, 1))]
    return f'<div class="scroll"><table>{"".join(lines)}</table></div>'


def _row(tag: str, *cells: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"


def _method(model: RuleModel) -> list[str]:
    settings, noun = model.settings, model.target.noun
    expected = f"Expected is the {noun} that the other rules give a rule's rows. " if model.is_joint else ""
    search = "An exhaustive search" if model.exhaustive else "A beam search, which is not exhaustive,"
    described = derivations(model.preparation, model.used_attributes).items()
    return [
        "<h2>How to read this</h2>",
        f"<p>{search} tried combinations of up to {plural(settings.depth or 1, 'condition')}. "
        f"{METHOD_SENTENCES[settings.method]} {escape(unit_sentence(model))} {expected}"
        f"Lift is a rule's {noun} over the overall {noun}, and excess is what it has beyond what the overall {noun} "
        "would give. Rules may overlap, so their figures do not add up. "
        "A rule shows where the rate differs, not why; an A/B test tells whether acting on it pays.</p>",
        *(f'<p class="aside">{escape(note)}</p>' for note in model.notes),
        "<h2>Attributes</h2>" if described else "",
        f"<dl>{''.join(f'<dt>{escape(name)}</dt><dd>{escape(text)}</dd>' for name, text in described)}</dl>",
    ]
