"""What the network adds to the search: `auto` beside `search` at equal time, on generated shops.

python benchmarks/network_share.py [--seconds 1] [--shops 5]
"""

import argparse

import numpy as np

from graphshop import generate_shop, solve

CASES = (
    ("classic", 20, 20, "makespan"),
    ("two-stage", 50, 20, "makespan"),
    ("classic", 100, 50, "makespan"),
    ("flexible", 30, 15, "makespan"),
    ("plant", 40, 12, "tardiness"),
    ("plant", 300, 40, "tardiness"),
    ("plant", 300, 40, "flowtime"),
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--shops", type=int, default=5)
    options = parser.parse_args()
    for kind, jobs, machines, objective in CASES:
        shops = [generate_shop(kind, jobs=jobs, machines=machines, seed=seed) for seed in range(options.shops)]
        auto, search = (
            np.array(
                [
                    solve(shop, method=method, objective=objective, time_limit=options.seconds).result.value
                    for shop in shops
                ]
            )
            for method in ("auto", "search")
        )
        changes = 100 * (auto - search) / search.mean()
        error = changes.std(ddof=1) / len(changes) ** 0.5
        print(
            f"{kind} {jobs} x {machines}, {objective}: {changes.mean():+.2f} +- {error:.2f} % with the network",
            flush=True,
        )


if __name__ == "__main__":
    main()
