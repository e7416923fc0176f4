"""`graphshop bench`."""

import json
import sys
from pathlib import Path
from statistics import fmean
from typing import Annotated

from typer import Argument, Option


def bench(
    folder: Annotated[Path, Argument(help="A folder of shops.")],
    bounds: Annotated[Path | None, Option(help="A table of best known values: name, upper, and perhaps set.")] = None,
    match: Annotated[str, Option(help="Only the shops whose names fit this pattern, such as 'ta*'.")] = "*",
    method: Annotated[str, Option(help="auto, policy, search, exact or rule:NAME.")] = "auto",
    objective: Annotated[str | None, Option(help="makespan, tardiness or flowtime.")] = None,
    time: Annotated[float | None, Option(help="Seconds for each shop.")] = None,
    iterations: Annotated[int | None, Option(help="A search budget in place of time.")] = None,
    samples: Annotated[int, Option(help="Plans that the policy makes.")] = 1,
    policy: Annotated[str | None, Option(help="A policy file, or a shipped policy's name.")] = None,
    workers: Annotated[int | None, Option(help="Cores; all by default.")] = None,
    cluster: Annotated[str | None, Option(help="Solve many shops at once, a core each, on Ray: HOST:PORT.")] = None,
    seed: int = 0,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Solve every shop in a folder, and show each gap to the best value known."""
    from graphshop.cli.policies import open_policy
    from graphshop.solving.bench import bench as solve_each
    from graphshop.solving.bench import shop_paths
    from graphshop.solving.bounds_file import best_known

    paths = shop_paths(folder, match, besides=bounds if bounds and bounds.exists() else None)
    known = best_known(bounds, paths) if bounds else {}
    options = {
        "method": method,
        "objective": objective,
        "time_limit": time,
        "iterations": iterations,
        "samples": samples,
        "policy": open_policy(policy),
        "workers": workers,
        "seed": seed,
    }
    rows, lines, width = [], sys.stderr if as_json else sys.stdout, max(4, *(len(path.stem) for path in paths))
    print(
        f"{'shop':{width}} {'operations':>10} {'value':>12} {'best known':>12} {'gap %':>7} {'seconds':>8}", file=lines
    )
    for row in solve_each(paths, known, options, cluster):
        rows.append(row)
        against = f"{'-':>12} {'-':>7}" if row.gap is None else f"{row.best_known:12.10g} {row.gap:7.2f}"
        print(
            f"{row.name:{width}} {row.operations:10} {row.value:12.10g} {against} {row.seconds:8.3f}",
            file=lines,
            flush=True,
        )
    gaps = [row.gap for row in rows if row.gap is not None]
    mean_gap, seconds = fmean(gaps) if gaps else None, fmean(row.seconds for row in rows)
    if as_json:
        shops = [{**row._asdict(), "gap": row.gap} for row in rows]
        print(json.dumps({"method": method, "mean_gap": mean_gap, "mean_seconds": seconds, "shops": shops}))
    elif gaps:
        print(f"Mean gap {mean_gap:.2f} % over {len(gaps)} of {len(rows)} shops, in {seconds:.3f} s each.")
    else:
        print(f"{len(rows)} shops, in {seconds:.3f} s each. No best known values, so no gaps.")
