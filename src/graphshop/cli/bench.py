"""`graphshop bench`."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any, TextIO

from typer import Argument, Option

from graphshop.cli.shop_options import DecimalMark
from graphshop.cli.terminal import columns, say, warn

if TYPE_CHECKING:
    from graphshop.solving.bench import Row


def bench(
    folder: Annotated[Path, Argument(help="A folder of shops.")],
    bounds: Annotated[Path | None, Option(help="A table of best known values: name, upper, and perhaps set.")] = None,
    match: Annotated[str, Option(help="Only the shops whose names fit this pattern, such as 'ta*'.")] = "*",
    method: Annotated[
        list[str] | None, Option(help="auto, policy, search, exact, rule:NAME or FILE.py:NAME. Repeat it to compare.")
    ] = None,
    objective: Annotated[str | None, Option(help="makespan, tardiness or flowtime.")] = None,
    time: Annotated[float | None, Option(help="Seconds for each shop.")] = None,
    iterations: Annotated[int | None, Option(help="A search budget in place of time.")] = None,
    samples: Annotated[int, Option(help="Plans that the policy makes.")] = 1,
    policy: Annotated[
        list[str] | None, Option(help="A policy file or a shipped policy's name. Repeat it to compare.")
    ] = None,
    candidates: Annotated[
        list[str] | None,
        Option(help="For rules and policies alike: non-delay or giffler-thompson. Repeat it to compare."),
    ] = None,
    workers: Annotated[int | None, Option(help="Cores; all by default.")] = None,
    cluster: Annotated[str | None, Option(help="Solve many shops at once, a core each, on Ray: HOST:PORT.")] = None,
    seed: int = 0,
    decimal: DecimalMark = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Solve every shop in a folder, and show each gap to the best value known."""
    from graphshop.cli.policies import own_or_name
    from graphshop.formats.shop_folder import shop_paths
    from graphshop.policy.opening import open_policy
    from graphshop.solving.bench import bench as solve_each
    from graphshop.solving.bounds_file import best_known
    from graphshop.solving.solve import checked_method

    paths = shop_paths(folder, match, besides=bounds if bounds and bounds.exists() else None)
    known = best_known(bounds, paths, decimal) if bounds else {}
    shared = {"objective": objective, "time_limit": time, "workers": workers, "seed": seed}
    entries = _entries(method or ["auto"], policy or [], candidates or [], samples, iterations)
    for options in entries.values():  # a mistake in the last entry should not show only once the others have run
        options["method"] = own_or_name(options["method"])
        options["policy"] = options["policy"] and open_policy(own_or_name(options["policy"]))
        checked_method(time_limit=time, **options)
    lines, width, runs = sys.stderr if as_json else sys.stdout, max(4, *(len(path.stem) for path in paths)), []
    for name, options in entries.items():
        if len(entries) > 1:
            print(f"\n{name}", file=lines)
        rows = solve_each(paths, known, shared | options, cluster, decimal)
        runs.append(_summary(name, _printed(rows, width, lines)))
    if as_json:
        say(json.dumps(runs[0] if len(runs) == 1 else {"runs": runs}))
    else:
        say(*([_sentence(runs[0])] if len(runs) == 1 else ["", *_comparison(runs)]))
    warn(line for shop in runs[0]["shops"] for line in shop["warnings"])


def _entries(
    methods: list[str], policies: list[str], kinds: list[str], samples: int, iterations: int | None
) -> dict[str, dict[str, Any]]:
    """Each combination. An option goes to the methods that take it; if none does, `solve` refuses it."""
    with_network = [name for name in methods if name.lower() in ("auto", "policy", "exact")] or methods
    searching = [name for name in methods if name.lower() in ("auto", "search")] or methods
    choosing = [name for name in methods if name.lower() not in ("auto", "search", "exact")] or methods
    return {
        " ".join(filter(None, (name, policy if len(methods) * len(policies) > 1 else None, kind))): {
            "method": name,
            "policy": policy,
            "candidates": kind,
            "samples": samples if name in with_network else 1,
            "iterations": iterations if name in searching else None,
        }
        for name in methods
        for policy in (policies if policies and name in with_network else [None])
        for kind in (kinds if kinds and name in choosing else [None])
    }


def _printed(rows: Iterable["Row"], width: int, lines: TextIO) -> list["Row"]:
    print(
        f"{'shop':{width}} {'operations':>10} {'value':>12} {'best known':>12} {'gap %':>7} {'seconds':>8}", file=lines
    )
    done = []
    for row in rows:
        done.append(row)
        against = f"{'-':>12} {'-':>7}" if row.gap is None else f"{row.best_known:12.10g} {row.gap:7.2f}"
        print(
            f"{row.name:{width}} {row.operations:10} {row.value:12.10g} {against} {row.seconds:8.3f}",
            file=lines,
            flush=True,
        )
    return done


def _summary(name: str, rows: list["Row"]) -> dict[str, Any]:
    gaps = [row.gap for row in rows if row.gap is not None]
    return {
        "method": name,
        "mean_gap": fmean(gaps) if gaps else None,
        "mean_value": fmean(row.value for row in rows),
        "mean_seconds": fmean(row.seconds for row in rows),
        "shops": [{**row._asdict(), "gap": row.gap} for row in rows],
    }


def _sentence(run: dict[str, Any]) -> str:
    shops, each = run["shops"], f"in {run['mean_seconds']:.3f} s each"
    if run["mean_gap"] is None:
        return f"{len(shops)} shops, {each}. No best known values, so no gaps."
    known = sum(shop["gap"] is not None for shop in shops)
    return f"Mean gap {run['mean_gap']:.2f} % over {known} of {len(shops)} shops, {each}."


def _comparison(runs: list[dict[str, Any]]) -> list[str]:
    rows = [
        (
            run["method"],
            f"{run['mean_value']:,.1f}",
            "-" if run["mean_gap"] is None else f"{run['mean_gap']:.2f}",
            f"{run['mean_seconds']:.3f}",
        )
        for run in runs
    ]
    return columns([("Method", "Mean value", "Mean gap %", "Seconds each"), *rows])
