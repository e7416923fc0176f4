"""Policies against `rule:fab` on one fab, over two years and on the same seeds.

python benchmarks/fab_policy.py FAB REPLICATIONS POLICY...

A POLICY is a file, or "fab" for the shipped one. With "first:" before it, it has the weights from which its training
started. Each is compared with `rule:fab`, and with the one listed before it.
"""

import sys
import time
from dataclasses import replace
from itertools import pairwise

import numpy as np

from graphshop.policy.policy_file import PolicyFile, read_policy
from graphshop.simulate.comparison import estimate_mean
from graphshop.simulate.fab import FabRun, read_fab
from graphshop.simulate.fab.methods import open_method, policy_method
from graphshop.simulate.fab.simulation import FabSimulation

DAYS = 730
FIRST_SEED = 2000  # no seed from here on took part in training or in choosing weights


def measures(run: FabRun, seconds: float) -> dict[str, float]:
    lots, orders = run.finished_lots, run.fab.orders
    days, second_year = lots["end"] - lots["release"], lots["end"] > DAYS / 2
    priority = np.array([order.priority for order in orders])[lots["order"]]
    product = np.array([order.product for order in orders])[lots["order"]]
    regular = priority == priority.min()
    return {
        "regular lots' days": days[regular].mean(),
        "  in the second year": days[regular & second_year].mean(),
        "  their 95th percentile": np.percentile(days[regular], 95),
        "  the longest": days[regular].max(),
        **{f"  {name}": days[regular & (product == name)].mean() for name in run.fab.routes},
        "hot lots' days": days[~regular].mean(),
        "  hot, in the second year": days[~regular & second_year].mean(),
        "work in progress": run.wip,
        "  in the last quarter": np.array_split(run.history.wip, 8)[-1].mean(),
        "lots finished": run.finished,
        "  finished in the second year": second_year.sum(),
        "limits missed, %": 100 * run.queue_time_missed,
        "on time, %": 100 * run.on_time,
        "CPU seconds": seconds,
    }


def main(folder: str, replications: str, *policies: str) -> None:
    fab = read_fab(folder)
    methods = {"rule:fab": open_method("rule:fab", fab)}
    for name in policies:
        methods[name] = policy_method(open_policy(name), fab)
    for method in methods.values():
        FabSimulation(fab, method, 0, 0.01).run()  # compiles
    results: dict[str, list[dict[str, float]]] = {name: [] for name in methods}
    for seed in range(FIRST_SEED, FIRST_SEED + int(replications)):
        for name, method in methods.items():
            started = time.process_time()
            run = FabSimulation(fab, method, seed, DAYS).run()
            results[name].append(measures(run, time.process_time() - started))
    report(results)


def report(results: dict[str, list[dict[str, float]]]) -> None:
    for before, name in pairwise(["rule:fab", *results]):
        print(f"{name}: the mean, and its change against rule:fab and against {before}, with 95 % intervals")
        for measure in results[name][0]:
            own, *others = (np.array([run[measure] for run in results[each]]) for each in (name, "rule:fab", before))
            changes = (estimate_mean((100 * (own - other) / other.mean()).tolist()) for other in others)
            print(
                f"  {measure:32} {own.mean():10,.2f}", *(f"{x:+8.2f} +- {margin or 0:5.2f} %" for x, margin in changes)
            )


def open_policy(name: str) -> PolicyFile:
    policy = read_policy(name.removeprefix("first:"))
    if not name.startswith("first:"):
        return policy
    from graphshop.learn.fab_weights import first_weights  # which needs PyTorch

    return replace(policy, tensors=first_weights(policy.tensors))


if __name__ == "__main__":
    main(*sys.argv[1:])
