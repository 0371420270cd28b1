"""The most confused pairs as a Plotly figure."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from analytics.misroutes.reading import Pair
from skills.registry.models import Skill

_MOST = 14
_LABEL = 22


def figure(pairs: Sequence[Pair], link: Callable[[Pair], str]) -> dict[str, Any]:
    # Faint suspicions would fill the map with zeros, so they are drawn only where there is nothing else.
    pairs = [pair for pair in pairs if pair.clear] or pairs
    called = list(dict.fromkeys(pair.skill for pair in pairs))[:_MOST]
    suggested = list(dict.fromkeys(pair.suggested for pair in pairs if pair.skill in called))[:_MOST]
    by_ids = {(pair.skill.pk, pair.suggested.pk): pair for pair in pairs}
    cells = [[by_ids.get((row.pk, column.pk)) for column in suggested] for row in called]

    def grid(value: Callable[[Pair], Any]) -> list[list[Any]]:
        return [[value(pair) if pair else None for pair in row] for row in cells]

    trace = go.Heatmap(
        z=grid(lambda pair: pair.clear),
        zmin=0,
        zmax=max(pairs[0].clear, 1),
        text=grid(_hover),
        customdata=grid(link),
        meta="accent",
        hovertemplate="%{text}<extra></extra>",
        hoverongaps=False,
        xgap=2,
        ygap=2,
        # Numbers in place of a colour bar, whose inline styles the Content-Security-Policy refuses.
        showscale=False,
        texttemplate="%{z}",
    )
    longest = min(max(len(skill.name) for skill in suggested), _LABEL)
    # Cells keep their size and shape, and the figure grows with their number.
    fitted = {"constrain": "domain", "constraintoward": "left", "scaleanchor": "y", "scaleratio": 1.3}
    layout = {
        "height": 70 + 4 * longest + (44 if len(called) < 8 else 30) * len(called),
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "xaxis": _axis(suggested, _("Belonged to")) | {"tickangle": -45} | fitted,
        "yaxis": _axis(called, _("Went to"))
        | {"autorange": "reversed", "constrain": "domain", "constraintoward": "top"},
    }
    return {"data": [trace.to_plotly_json()], "layout": layout}


def _axis(skills: Sequence[Skill], title: str) -> dict[str, Any]:
    """By position, since Plotly would read some names as numbers or dates."""
    return {
        "title": {"text": title},
        "tickvals": list(range(len(skills))),
        "ticktext": [_text(Truncator(skill.name).chars(_LABEL)) for skill in skills],
        "automargin": True,
        "fixedrange": True,
        "showgrid": False,
        "zeroline": False,
    }


def _hover(pair: Pair) -> str:
    counts = _("Confirmed %(confirmed)d, behavioural %(behavioural)d, suspected %(suspected)d") % vars(pair)
    return f"{_text(pair.skill.name)} → {_text(pair.suggested.name)}<br>{counts}"


def _text(name: str) -> str:
    """Plotly reads tags and links in any label."""
    return escape(name, quote=False)
