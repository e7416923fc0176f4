"""What the network adds to the search: `auto` beside `search` at equal time, on generated shops.

python benchmarks/network_share.py small [--seconds 1] [--shops 5]
python benchmarks/network_share.py large --seconds 10 --shops 8
"""

import argparse

import numpy as np
from shop_policy import FIRST_SEED, change

from graphshop import generate_shop, solve

CASES = {
    "small": (
        ("classic", 20, 20, (), "makespan"),
        ("two-stage", 50, 20, (), "makespan"),
        ("classic", 100, 50, (), "makespan"),
        ("flexible", 30, 15, (), "makespan"),
        ("plant", 40, 12, (), "tardiness"),
    ),
    "large": (
        ("plant", 500, 50, (), "tardiness"),
        ("plant", 2000, 100, (), "tardiness"),
        ("plant", 500, 60, "all", "tardiness"),
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", choices=CASES)
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--shops", type=int, default=5)
    options = parser.parse_args()
    for kind, jobs, machines, traits, objective in CASES[options.size]:
        values = []
        for seed in range(FIRST_SEED, FIRST_SEED + options.shops):
            shop = generate_shop(kind, jobs=jobs, machines=machines, seed=seed, traits=traits)
            plans = (
                solve(shop, method=each, objective=objective, time_limit=options.seconds) for each in ("auto", "search")
            )
            values.append([plan.result.value for plan in plans])
        title = f"{kind} {jobs} x {machines}{' with every trait' * bool(traits)}, {shop.num_operations:,} operations"
        print(f"{title}, {objective}: {change(*np.array(values).T)} with the network", flush=True)


if __name__ == "__main__":
    main()
