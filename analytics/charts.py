"""Plotly figures. A trace's `meta` names its colour, which the page takes from its own theme."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

import plotly.graph_objects as go
from django.utils import timezone
from django.utils.translation import gettext as _

from analytics.rollups.tally import Tally
from skills.access import options
from skills.calls.models import Status

Series = Mapping[datetime, Tally]
# The address of the calls behind a point, given the start of its slot and a status filter.
Link = Callable[[datetime, str], str]


def volume(series: Series, link: Link) -> dict[str, Any]:
    groups: list[tuple[str, str, str, Callable[[Tally], int]]] = [
        (_("Succeeded"), "accent", "succeeded", lambda t: t.succeeded),
        (_("Failed"), "bad", "failures", lambda t: t.failures),
        (_("Invalid"), "warn", Status.INVALID_PARAMS, lambda t: t.counts[Status.INVALID_PARAMS]),
        (_("Refused"), "faint", Status.REFUSED, lambda t: t.counts[Status.REFUSED]),
    ]
    bars = [
        go.Bar(name=name, meta=colour, y=[count(t) for t in series.values()], **_points(series, link, status))
        for name, colour, status, count in groups
        if any(map(count, series.values()))
    ]
    return _figure(bars, {"tickformat": "~s"}, barmode="stack")


def success(lines: Mapping[str, tuple[Series, Link]]) -> dict[str, Any]:
    traces = [
        go.Scatter(
            name=name,
            meta=colour,
            mode="lines+markers",
            y=[tally.success_rate for tally in series.values()],
            text=[_("%(good)d of %(all)d") % {"good": t.succeeded, "all": t.ran} for t in series.values()],
            hovertemplate="%{y:.1%} (%{text})",
            error_y=_intervals(
                [(t.success_rate, t.success_interval) for t in series.values()], len(lines) > 1
            ),
            **_points(series, link, "failures"),
        )
        for colour, (name, (series, link)) in zip(("accent", "second"), lines.items(), strict=False)
    ]
    least = options.current().min_success_percent / 100
    threshold = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": least, "y1": least}
    line = {"dash": "dot", "width": 1, "color": "#8b93a1"}
    tallies = [tally for series, _link in lines.values() for tally in series.values()]
    rates = [tally.success_rate for tally in tallies if tally.success_rate is not None]
    # The axis fits the data, so that a dip shows. It spans ten points at least, so that noise does not.
    depth = max(0.1, 1 - min(rates, default=1))
    yaxis = {"tickformat": ".0%", "range": [max(1 - 1.15 * depth, -0.04), 1 + 0.05 * depth]}
    figure = _figure(traces, yaxis, shapes=[{**threshold, "line": line}])
    return figure | {"dip": _dip(*lines.values()) if len(lines) == 1 else None}


def _dip(line: tuple[Series, Link]) -> dict[str, Any] | None:
    """The worst slot, by the upper bound of its rate, so that one failure in two calls is not it."""
    series, link = line
    bounds = {
        start: t.success_interval[1] for start, t in series.items() if t.failures and t.success_interval
    }
    if not bounds:
        return None
    start = min(bounds, key=bounds.__getitem__)
    return {"rate": series[start].success_rate, "url": link(start, "failures")}


def latency(lines: Mapping[str, tuple[Series, Link]]) -> dict[str, Any]:
    traces = [
        go.Scatter(
            name=f"{name} {label}" if len(lines) > 1 else label,
            meta=colour,
            mode="lines+markers",
            line={"dash": dash},
            y=[tally.percentile(share) for tally in series.values()],
            hovertemplate="%{y:,.0f} ms",
            error_y=_intervals(
                [(t.p50, t.median_interval) for t in series.values()], len(lines) > 1 and share == 0.5
            ),
            **_points(series, link, ""),
        )
        for colour, (name, (series, link)) in zip(("accent", "second"), lines.items(), strict=False)
        for label, share, dash in (("p50", 0.5, "solid"), ("p95", 0.95, "dot"))
    ]
    return _figure(
        traces,
        {"ticksuffix": " ms", "exponentformat": "none", "separatethousands": True, "rangemode": "tozero"},
    )


def _intervals(points: list[tuple[float | None, tuple[float, float] | None]], shown: bool) -> dict[str, Any]:
    """Shown where two versions are compared, and a gap may be chance."""
    if not shown:
        return {"visible": False}
    above = [bounds[1] - value if bounds and value is not None else 0 for value, bounds in points]
    below = [value - bounds[0] if bounds and value is not None else 0 for value, bounds in points]
    return {"array": above, "arrayminus": below, "thickness": 1, "width": 2}


def _points(series: Series, link: Link, status: str) -> dict[str, list[str]]:
    # Plotly has no time zones, so it gets the viewer's wall clock.
    return {
        "x": [f"{timezone.localtime(start):%Y-%m-%d %H:%M}" for start in series],
        "customdata": [link(start, status) for start in series],
    }


def _figure(traces: list[Any], yaxis: dict[str, Any], **layout: Any) -> dict[str, Any]:
    layout |= {
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "hovermode": "x unified",
        "showlegend": len(traces) > 1,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "xaxis": {"type": "date", "showgrid": False, "automargin": True, "fixedrange": True},
        "yaxis": {"automargin": True, "fixedrange": True, "zeroline": False, **yaxis},
    }
    return {"data": [trace.to_plotly_json() for trace in traces], "layout": layout}
