"""Time and memory of the policy, the simulator and the dispatcher, each beside a rule or a smaller case.

python benchmarks/speed.py
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from statistics import median

from graphshop import generate_shop, read_shop, solve
from graphshop.simulate import Dispatcher, Scenario, compare
from graphshop.simulate.streams import Arrivals


def seconds(function, *arguments, **options):
    began = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - began


def whole_command():
    """First, as a child inherits the peak memory of the process that starts it."""
    command = [sys.executable, "-m", "graphshop", "solve", "ta01", "--method", "policy"]
    with tempfile.TemporaryDirectory() as cache:
        for name in ("first run", "warm", "warm"):
            began = time.perf_counter()
            child = subprocess.Popen(command, env=os.environ | {"GRAPHSHOP_CACHE": cache}, stdout=subprocess.DEVNULL)
            peak = os.wait4(child.pid, 0)[2].ru_maxrss / 1024
            print(f"solve ta01 --method policy, {name}: {time.perf_counter() - began:.2f} s, {peak:.0f} MiB")


def rollouts():
    large = [generate_shop(jobs=jobs, machines=100) for jobs in (100, 1000)]
    for shop in (read_shop("ta01"), read_shop("ta71"), *large):
        policy, rule = (
            median(
                solve(shop, method=method, workers=1).result.seconds
                for _ in range(5 if shop.num_operations < 5000 else 1)
            )
            for method in ("policy", "rule:mwkr")
        )
        print(f"{shop.name}, {shop.num_operations:,} operations: policy {policy:.3f} s, a rule {rule:.3f} s")


def simulator():
    compare(Scenario(), ["rule:wspt"], replications=1)  # compiles
    for jobs in (167_000, 1_670_000):
        taken = seconds(compare, Scenario(jobs=jobs), ["rule:wspt"], replications=1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{6 * jobs:,} operations under a rule: {taken:.2f} s, {peak:.0f} MiB")


def dispatcher():
    shop = Arrivals(Scenario(jobs=200, warm_up=0)).shop(0)
    for method in ("policy", "rule:atcs"):
        live, now = Dispatcher(shop.machines, method=method), shop.jobs[-1].release
        arrival = median(seconds(live.arrive, job, now) for job in shop.jobs)
        decision = median(seconds(live.rank, machine.name, now) for machine in shop.machines * 20)
        print(
            f"{method}, 200 jobs in the shop: {1000 * decision:.3f} ms a decision, {1000 * arrival:.3f} ms an arrival"
        )


if __name__ == "__main__":
    for part in (whole_command, simulator, dispatcher, rollouts):
        part()
