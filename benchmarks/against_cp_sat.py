"""Quality against time, beside CP-SAT (through PyJobShop) and the rules, on evenly spaced instances of each set.

python benchmarks/against_cp_sat.py SHOPS [--each 4] [--seconds 1] [--chart FILE]
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import altair as alt
import numpy as np
from peer import solve_with_peer

from graphshop import read_shop, solve
from graphshop.runtime.pictures import save_chart
from graphshop.solving.bounds_file import best_known

SETS = {
    "Taillard": "jsp/ta*",
    "DMU": "jsp/dmu*",
    "Brandimarte": "fjsp/brandimarte/*",
    "Hurink": "fjsp/hurink*/*",
    "Behnke": "fjsp/behnke/*",
}


def measure(shop, seconds):
    """Each method's name, limit, time and makespan."""
    for name, method in (("most work remaining", "rule:mwkr"), ("policy", "policy")):
        result = solve(shop, method=method).result
        yield name, None, result.seconds, result.value
    for limit in (seconds / 10, seconds):
        yield "auto", limit, limit, solve(shop, time_limit=limit).makespan
    for limit in (seconds, 10 * seconds):
        yield "CP-SAT", limit, limit, solve_with_peer(shop, "makespan", limit, 0)


def chart(rows):
    colours = alt.Scale(
        domain=["auto", "policy", "most work remaining", "CP-SAT"], range=["#2f6db5", "#58bfc4", "#8b95a1", "#e08a2e"]
    )
    return (
        alt.Chart({"values": rows}, width=150, height=190)
        .mark_line(point=alt.OverlayMarkDef(size=60))
        .encode(
            x=alt.X(
                "seconds:Q",
                scale=alt.Scale(type="log", nice=False, padding=12),
                axis=alt.Axis(values=[0.01, 0.1, 1, 10, 100], format="~g"),
            ),
            y=alt.Y(
                "gap:Q",
                title="% above the best known",
                scale=alt.Scale(type="symlog", nice=False, padding=12),
                axis=alt.Axis(values=[0, 1, 2, 5, 10, 20, 50, 100]),
            ),
            color=alt.Color("method:N", scale=colours, legend=alt.Legend(title=None, orient="bottom")),
            column=alt.Column("set:N", sort=list(SETS), title=None),
        )
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shops", type=Path, help="the folder that holds jsp/, fjsp/ and bounds.csv")
    parser.add_argument("--each", type=int, default=4, help="instances of each set")
    parser.add_argument("--seconds", type=float, default=1, help="ours; CP-SAT also gets ten times that")
    parser.add_argument("--chart", type=Path)
    options, rows = parser.parse_args(), []
    for name, pattern in SETS.items():
        paths = sorted(options.shops.glob(pattern))
        paths = [paths[(2 * k + 1) * len(paths) // (2 * options.each)] for k in range(options.each)]
        runs, known = defaultdict(list), best_known(options.shops / "bounds.csv", paths)
        for path in paths:
            for method, limit, seconds, value in measure(read_shop(path), options.seconds):
                runs[method, limit].append((seconds, 100 * (value / known[path] - 1)))
        print(f"{name}: {', '.join(path.stem for path in paths)}")
        for (method, _), pairs in runs.items():
            seconds, gap = map(fmean, zip(*pairs, strict=True))
            print(
                f"  {method}, {seconds:.3g} s: {gap:.2f} %   ({', '.join(f'{each:.2f}' for _, each in pairs)})",
                flush=True,
            )
            rows += [{"set": name, "method": method, "seconds": seconds, "gap": gap}] if np.isfinite(gap) else []
    if options.chart:
        save_chart(chart(rows), options.chart, "Quality against time")


if __name__ == "__main__":
    main()
