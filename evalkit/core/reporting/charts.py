"""The report's charts, as the JSON of one plotly figure. Building it needs no import of plotly."""

from html import escape
from typing import TYPE_CHECKING, Any

from evalkit.core.diagnosis.causes import brief
from evalkit.stats import Rate

if TYPE_CHECKING:
    from evalkit.core.reporting.contents import Report

Json = dict[str, Any]
# Title, traces, x axis, y axis.
Panel = tuple[str, list[Json], Json, Json]
BLUE, ORANGE, RULE = "#3f7de0", "#d9822b", "rgba(128, 128, 128, 0.25)"
SHARE = {"range": [-0.03, 1.03], "tickformat": ".0%"}
ROW = 300


def chart_of(report: "Report") -> Json:
    """Rates by metric and by scenario, pass@k and pass^k, and time and cost: those for which there is data."""
    panels = [_rates("Pass rate by metric", {metric.name: metric.rate for metric in report.metrics})]
    panels += [_rates("Pass rate by scenario", report.scenarios), _reliability(report)]
    for name, title in (("seconds", "Seconds per trial"), ("cost", "US dollars per trial")):
        if spread := report.effort.get(name):
            centres, trials = zip(*spread.bins, strict=True)
            bars = {"type": "bar", "x": centres, "y": trials, "marker": {"color": BLUE}, "name": "trials"}
            panels.append((title, [bars | {"showlegend": False}], {}, {"title": {"text": "trials"}}))
    return _figure([panel for panel in panels if panel[1]])


def _rates(title: str, rates: dict[str, Rate]) -> Panel:
    known = {name: rate for name, rate in rates.items() if rate.value is not None}
    # plotly reads a few HTML tags, links among them.
    labels, places = [escape(brief(name, 24), quote=False) for name in known], list(range(len(known)))
    points = _points(list(known.values()), "x", BLUE) | {"y": places, "mode": "markers", "showlegend": False}
    axis = {"tickvals": places, "ticktext": labels, "range": [len(known) - 0.5, -0.5], "showgrid": False}
    return title, [points] if known else [], SHARE, axis


def _reliability(report: "Report") -> Panel:
    rows = report.reliability if len(report.reliability) > 1 else []
    curves = [
        _points([row.pass_at for row in rows], "y", BLUE) | {"name": "pass@k: any of k trials passes"},
        _points([row.pass_hat for row in rows], "y", ORANGE) | {"name": "pass^k: all k pass"},
    ]
    # Side by side, so that the two intervals do not hide each other.
    lines = [curve | {"x": [row.k + shift for row in rows]} for curve, shift in zip(curves, (-0.03, 0.03), strict=True)]
    return "Reliability over k trials", lines if rows else [], {"tickvals": [row.k for row in rows]}, SHARE


def _points(rates: list[Rate], axis: str, colour: str) -> Json:
    above = [(rate.high or 0) - (rate.value or 0) for rate in rates]
    below = [(rate.value or 0) - (rate.low or 0) for rate in rates]
    return {
        "type": "scatter",
        axis: [rate.value for rate in rates],
        f"error_{axis}": {"array": above, "arrayminus": below, "color": colour, "thickness": 1.5, "width": 3},
        "marker": {"color": colour, "size": 9},
        "hovertext": list(map(str, rates)),
        "hoverinfo": "text",
    }


def _figure(panels: list[Panel]) -> Json:
    rows = (len(panels) + 1) // 2
    layout: Json = {
        "height": ROW * max(rows, 1),
        "grid": {"rows": max(rows, 1), "columns": 2, "pattern": "independent", "xgap": 0.36, "ygap": 0.28},
        "margin": {"l": 50, "r": 10, "t": 35, "b": 30},
        "legend": {"orientation": "h", "y": 0, "yref": "container", "yanchor": "bottom"},
        "annotations": [],
    }
    data = []
    for place, (title, traces, across, up) in enumerate(panels, 1):
        n = str(place) if place > 1 else ""
        data += [trace | {"xaxis": f"x{n}", "yaxis": f"y{n}"} for trace in traces]
        common = {"gridcolor": RULE, "zeroline": False, "automargin": True, "fixedrange": True}
        layout |= {f"xaxis{n}": common | across, f"yaxis{n}": common | up}
        corner = {"xref": f"x{n} domain", "yref": f"y{n} domain", "x": 0, "y": 1, "yanchor": "bottom", "yshift": 4}
        layout["annotations"].append(corner | {"text": f"<b>{title}</b>", "xanchor": "left", "showarrow": False})
    return {"data": data, "layout": layout}
