"""A comparison as a table and as a chart."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graphshop.runtime.files import write_whole
from graphshop.simulate.comparison import Outcome
from graphshop.simulate.simulation import Measures

TITLES = dict(
    zip(
        Measures._fields,
        ("Weighted tardiness", "Flow time", "Work in progress", "Utilisation", "Setups per operation"),
        strict=True,
    )
)


def write_comparison(outcomes: Sequence[Outcome], path: str | os.PathLike[str], title: str) -> None:
    """Every replication as .csv, or else the chart."""
    if Path(path).suffix.lower() == ".csv":
        from graphshop.tables.write import csv_text

        rows = ((outcome.method, number, *run) for outcome in outcomes for number, run in enumerate(outcome.runs))
        write_whole(path, csv_text(["method", "replication", *Measures._fields], rows))
    else:
        from graphshop.runtime.pictures import save_chart

        save_chart(_chart(outcomes, title), path, title)


def _chart(outcomes: Sequence[Outcome], title: str) -> Any:
    import altair as alt

    order = [outcome.method for outcome in sorted(outcomes, key=lambda outcome: outcome.estimate().mean)]

    def panel(measure: str) -> Any:
        estimates = ((outcome.method, *outcome.estimate(measure)) for outcome in outcomes)
        rows = [
            {
                "method": method,
                "mean": mean,
                "low": mean - (margin or 0),
                "high": mean + (margin or 0),
                "rule": method.startswith("rule:"),
            }
            for method, mean, margin in estimates
        ]
        axis = alt.Axis(title=None, labels=measure == "tardiness", ticks=False)
        base = alt.Chart({"values": rows}, width=170).encode(y=alt.Y("method:N", sort=order, axis=axis))
        colour = alt.Color("rule:N", scale=alt.Scale(domain=[False, True], range=["#2f6db5", "#aeb7c2"]), legend=None)
        bars = base.mark_bar().encode(
            x=alt.X("mean:Q", title=TITLES[measure], axis=alt.Axis(tickCount=4)), color=colour
        )
        return bars + base.mark_rule().encode(x="low:Q", x2="high:Q")

    subtitle = f"Means of {len(outcomes[0].runs)} replications, with 95 % confidence intervals"
    return alt.hconcat(*map(panel, TITLES), title=alt.Title(title, subtitle=subtitle, anchor="start"))
