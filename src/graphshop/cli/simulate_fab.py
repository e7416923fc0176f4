"""`graphshop simulate` on a fab's folder."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graphshop.cli.plan_output import progress, write_each
from graphshop.cli.policies import own_or_name
from graphshop.cli.terminal import columns, progress_bar, remark, say
from graphshop.runtime.files import refuse_bad_outputs
from graphshop.simulate.comparison import USUAL_RULES, Estimate
from graphshop.simulate.fab import FabOutcome, compare_fab, read_fab, summary, write_fab_results
from graphshop.simulate.fab.write import SUFFIXES

_BOTTLENECKS = 3


def simulate_folder(
    folder: str,
    asked: Sequence[str],
    outs: Sequence[Path],
    *,
    as_json: bool,
    reading: dict[str, Any],
    running: dict[str, Any],
    replications: int,
) -> None:
    """`reading` has the options for `read_fab` and `running` those for `compare_fab`, with None where not given."""
    started = time.perf_counter()
    refuse_bad_outputs(outs, SUFFIXES, Path(folder).glob("*.txt*"))
    fab = read_fab(folder, **reading)
    remark(fab.notes)
    methods = [name for each in asked for name in (USUAL_RULES if each == "rules" else [own_or_name(each)])]
    given = {name: value for name, value in running.items() if value is not None}
    with progress(), progress_bar() as show:
        outcomes = compare_fab(fab, methods, replications=replications, on_progress=show, **given)
    if (done := len(outcomes[0].runs)) < replications:
        remark([f"Interrupted. These are the results of the first {done} of {replications} replications."])
    if as_json:
        remark(summary.findings(outcomes))
        say(json.dumps(summary.result_object(outcomes, round(time.perf_counter() - started, 3))))
    else:
        say(*_lines(outcomes))
    write_each(outcomes, [(write_fab_results, path) for path in outs])


def _lines(outcomes: Sequence[FabOutcome]) -> list[str]:
    lines = [f"{outcomes[0].runs[0].fab.name}: {summary.heading(outcomes)}", *columns(summary.overview(outcomes))]
    if classes := summary.classes(outcomes):
        days, products = summary.MEASURES["cycle_time"], [outcome.products() for outcome in outcomes]
        rows = [["Product", "Priority", *(outcome.method for outcome in outcomes)]]
        for key in classes:
            means = (Estimate(found[key].times.mean, found[key].margin) if key in found else None for found in products)
            rows.append([key[0], str(key[1]), *map(days.shown, means)])
        lines += [days.title, *columns(rows)]
    busiest = list(outcomes[0].families().items())[:_BOTTLENECKS]
    lines.append("Highest utilisation: " + ", ".join(f"{name} {100 * use.utilisation:.1f} %" for name, use in busiest))
    return [*lines, *summary.findings(outcomes)]
