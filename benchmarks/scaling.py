"""Large generated plants: `auto` beside the rules, and how the time and memory of a first plan grow.

python benchmarks/scaling.py quality [--operations 1000 10000 100000] [--seeds 5] [--rules atcs] [--cpu-time]
python benchmarks/scaling.py time|memory
"""

import argparse
import time
import tracemalloc
from dataclasses import replace
from itertools import permutations, product

import numpy as np

from graphshop import generate_shop, solve
from graphshop.dispatch.planning import roll_out
from graphshop.dispatch.rules import RULES, Rule, every_rule
from graphshop.engine.build import build_problem
from graphshop.simulate.comparison import estimate_mean

SIZES = {1000: (100, 30), 10_000: (1000, 100), 100_000: (10_000, 1000)}  # operations: orders and machines
KINDS = {"machines": (), "every trait": "all"}
FIRST_SEED = 200  # the search was tuned on lower ones


def plant(jobs, machines, traits=(), seed=FIRST_SEED):
    return generate_shop("plant", jobs=jobs, machines=machines, seed=seed, traits=traits)


def quality(options):
    if options.cpu_time:
        time.time = time.process_time
    for operations, kind in product(options.operations, options.kinds):
        ratios = []
        for seed in range(FIRST_SEED, FIRST_SEED + options.seeds):
            shop = plant(*SIZES[operations], KINDS[kind], seed)
            problem = build_problem(shop, "tardiness")
            rules = [rule for rule in every_rule(problem) if rule.name in (*options.rules, "edd")]
            hours = {rule: roll_out(problem, rule).cost.value / shop.clock.unit for rule in rules}
            best = min(hours, key=hours.get)
            short, long = (
                solve(shop, time_limit=seconds, workers=1 if options.cpu_time else None).result for seconds in (1, 10)
            )
            ratios.append([short.value / hours[Rule("edd")], short.value / hours[best], long.value / hours[best]])
            print(
                f"  {shop.name}: EDD {hours[Rule('edd')]:,.0f}, tuned {best.name} {hours[best]:,.0f}, "
                f"auto {short.value:,.0f} in {short.seconds:.1f} s and {long.value:,.0f} in {long.seconds:.1f} s",
                flush=True,
            )
        titles = "1 s / EDD", "1 s / best rule", "10 s / best rule"
        columns = (f"{title} {summary(column)}" for title, column in zip(titles, np.transpose(ratios), strict=True))
        print(f"{operations:,} operations, {kind}: {'; '.join(columns)}", flush=True)


def summary(ratios):
    """The mean with its 95 % interval, and the worst."""
    if len(ratios) == 1:
        return f"{ratios[0]:.2f}"
    mean, margin = estimate_mean(ratios.tolist())
    return f"{mean:.2f} ± {margin:.2f}, at worst {ratios.max():.2f}"


def with_longer_routes(shop, times):
    def longer(job):
        steps = [replace(op, step=f"{lap}-{op.step}") for lap in range(times) for op in job.operations]
        return replace(job, operations=steps, due=shop.now + times * (job.due - shop.now))

    return replace(shop, jobs=[longer(job) for job in shop.jobs])


def with_families(shop, count):
    """Every machine takes 20 minutes to change between any two."""
    names = [f"F{number}" for number in range(count)]
    changeovers = dict.fromkeys(permutations(names, 2), 1200)
    jobs = [
        replace(job, operations=[replace(op, family=names[number % count]) for op in job.operations])
        for number, job in enumerate(shop.jobs)
    ]
    machines = [replace(machine, family=None, changeovers=changeovers) for machine in shop.machines]
    return replace(shop, jobs=jobs, machines=machines)


def first_plan(shop):
    """With no time given, `solve` builds the problem, makes its first plans, and checks the best."""
    solve(shop, time_limit=0, workers=1)


def seconds_of(small, large):
    """CPU time. The small shop runs before and after the large one, since a busy computer's speed drifts."""
    seconds = []
    for shop in [small] * 5 + [large] + [small] * 4:
        began = time.process_time()
        first_plan(shop)
        seconds.append(time.process_time() - began)
    return np.mean(seconds[1:5] + seconds[6:]), seconds[5]


def memory_of(small, large):
    """The most MiB held at once, besides the shop and the compiled code."""
    first_plan(small)
    for shop in (small, large):
        tracemalloc.start()
        first_plan(shop)
        yield tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()


def growth(options):
    cases = {
        "orders and machines": lambda times: plant(1000 * times, 100 * times),
        "orders and machines, every trait": lambda times: plant(1000 * times, 100 * times, "all"),
        "orders on the same machines": lambda times: plant(1000 * times, 100),
        "orders on the same machines, every trait": lambda times: plant(1000 * times, 100, "all"),
        "steps in each order": lambda times: with_longer_routes(plant(1000, 100), times),
        "families, from 100": lambda times: with_families(plant(1000, 100), 100 * times),
    }
    measure, unit = (seconds_of, "s") if options.part == "time" else (memory_of, "MiB")
    for title, make in cases.items():
        small, large = measure(make(1), make(10))
        print(f"Ten times the {title}: {small:.2f} to {large:.2f} {unit}, {large / small:.1f} times", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["quality", "time", "memory"])
    parser.add_argument("--operations", type=int, nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rules", nargs="+", choices=RULES, default=RULES, help="those to tune, besides EDD")
    parser.add_argument("--cpu-time", action="store_true", help="one core, by its CPU time: for a busy computer")
    arguments = parser.parse_args()
    (quality if arguments.part == "quality" else growth)(arguments)
