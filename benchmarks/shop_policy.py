"""Greedy policies beside tuned rules, on generated shops that took no part in training or selection.

python benchmarks/shop_policy.py real|live|large [--jobs 70] [--machines 20] [--shops 100] [--policy FILE ...]
"""

import argparse
import time
from itertools import product

import numpy as np

from graphshop import generate_shop
from graphshop.dispatch.planning import roll_out
from graphshop.dispatch.rules import Rule, every_rule
from graphshop.engine.build import build_problem
from graphshop.policy.opening import open_policy
from graphshop.simulate import Disturbances
from graphshop.simulate.comparison import Runner, estimate_mean
from graphshop.simulate.streams import in_order_of_release

FIRST_SEED = 7000
# Long queues call for a longer look-ahead than `rule:atcs` tries.
LARGE_ATCS = [Rule("atcs", *each) for each in product((4.0, 8.0, 16.0, 32.0, 64.0), (0.0, 1.0), (0.25, 0.5, 2.0))]
CASES = {"real": (70, 20, 100, "shop"), "live": (70, 20, 100, "shop"), "large": (1000, 100, 30, "large-plant")}


def tardiness(case, shop):
    """A function from a scorer to the weighted tardiness, in hours."""
    if case == "live":
        runner = Runner(in_order_of_release(shop), Disturbances())
        return lambda scorer: runner((scorer, 0)).tardiness * len(shop.jobs)
    problem = build_problem(shop, "tardiness")
    return lambda scorer: roll_out(problem, scorer).cost.value / 3600


def change(ours, theirs):
    """In the mean, with the 95 % interval of a ratio of paired means."""
    _, margin = estimate_mean((100 * (ours - theirs * ours.sum() / theirs.sum()) / theirs.mean()).tolist())
    return f"{100 * (ours.sum() / theirs.sum() - 1):+.1f} +- {margin:.1f} %"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=CASES)
    for name in ("jobs", "machines", "shops"):
        parser.add_argument(f"--{name}", type=int)
    parser.add_argument("--policy", nargs="+")
    given = parser.parse_args()
    jobs, machines, count, usual = CASES[given.case]
    policies = {name: open_policy(name) for name in given.policy or [usual]}
    size = {"jobs": given.jobs or jobs, "machines": given.machines or machines}
    traits = () if given.case == "large" else "all"
    rules, rows, seconds = LARGE_ATCS if given.case == "large" else [], [], []
    for seed in range(FIRST_SEED, FIRST_SEED + (given.shops or count)):
        shop = generate_shop("plant", **size, seed=seed, traits=traits)
        rules = rules or every_rule(build_problem(shop, "tardiness"))
        cost, clock, row = tardiness(given.case, shop), [time.process_time()], []
        for scorer in (*policies.values(), *rules):
            row.append(cost(scorer))
            clock.append(time.process_time())
        rows.append(row)
        seconds.append(np.diff(clock))
    ours, theirs = np.split(np.array(rows).T, [len(policies)])
    best, seconds = theirs.mean(1).argmin(), np.median(seconds, 0)
    print(f"The best of {len(rules)} rules and settings over all shops: {rules[best]}, {theirs[best].mean():,.0f} h")
    print(f"The best on each shop: {theirs.min(0).mean():,.0f} h")
    for name, costs, time_taken in zip(policies, ours, seconds, strict=False):
        print(
            f"{name}: {costs.mean():,.0f} h; {change(costs, theirs[best])} against the one rule, "
            f"{change(costs, theirs.min(0))} against the best on each, {change(costs, ours[0])} against the first "
            f"policy; {time_taken / seconds[len(policies) + best]:.1f} times the one rule's time"
        )


if __name__ == "__main__":
    main()
