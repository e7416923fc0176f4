"""Each rule does what the manual's table says, and breaks its ties as the manual says."""

import math

import numpy as np
import pytest

from graphshop import Job, Machine, Operation, Shop, solve
from graphshop.dispatch.own_rule import OwnRule
from graphshop.dispatch.rules import RULES, Rule
from graphshop.simulate import replay
from graphshop.simulate.cases import ShopToPlan

K, B, A = 2.0, 0.5, 2.0  # the rules' usual settings
MACHINES = [Machine(name) for name in "wxyz"]


def random_job(name, rng):
    steps = [
        Operation(str(step), {MACHINES[at].name: int(rng.integers(100, 1000))}, setup=int(rng.integers(300)))
        for step, at in enumerate(rng.permutation(4)[: rng.integers(2, 5)])
    ]
    return Job(name, steps, release=int(rng.integers(900)), due=int(rng.integers(20_000)), weight=rng.uniform(1, 4))


def by_the_manual(rule, shop):
    operations = [operation for job in shop.jobs for operation in job.operations]
    mean_p = np.mean([max(operation.durations.values()) for operation in operations])
    m = mean_p + np.mean([operation.setup for operation in operations])

    def priority(candidate):
        t, p, s = candidate.setup_start, candidate.duration, candidate.start - candidate.setup_start
        w, d, work = candidate.job.weight, candidate.job.due, candidate.remaining_work
        slack = max(0, d - t - work - B * (work - p - s))
        atc, covert = w / (p + s) * math.exp(-slack / (K * m)), w / (p + s) * (1 - slack / (K * work))
        return {
            "fifo": -candidate.ready,
            "spt": -(p + s),
            "lpt": p,
            "mwkr": work,
            "mopnr": candidate.remaining_operations * 10**6 + work,
            "edd": -d,
            "wspt": w / (p + s),
            "cr": (t - d) * work if t > d else -(d - t) / work,
            "atc": atc,
            "atcs": atc * math.exp(-A * s / mean_p),
            "covert": covert if covert > 0 else -slack / work,
        }[rule]

    return OwnRule(priority)


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule != "pt+winq+sl"])
def test_a_rule_plans_as_its_formula_does(rule):
    rng = np.random.default_rng(0)
    case = ShopToPlan(shop := Shop([random_job(str(number), rng) for number in range(40)], MACHINES), None)
    assert case.result(case.run(Rule(rule))).tasks == case.result(case.run(by_the_manual(rule, shop))).tasks


@pytest.mark.parametrize(("waiting", "due", "first"), [(2, 99, "a"), (4, 99, "b"), (4, 1, "a"), (4, 3, "b")])
def test_pt_winq_sl_adds_the_next_queue_and_negative_slack_to_the_run_time(waiting, due, first):
    """a scores 2 + waiting + min(0, due - 3), and b scores 5."""
    a = Job("a", [Operation("1", {"w": 2}), Operation("2", {"x": 1})], due=due)
    b, c = Job("b", [Operation("1", {"w": 5})], due=99), Job("c", [Operation("1", {"x": waiting})], due=99)
    assert solve(Shop([a, b, c], MACHINES), method="rule:pt+winq+sl").by_machine["w"][0].job == first


@pytest.mark.parametrize("rule", RULES)
def test_ties_go_by_the_queue_in_planning_and_by_the_shops_order_live(rule):
    shop = Shop([Job(name, [Operation("1", {"w": 5})], due=9) for name in "abcd"], MACHINES)
    planned, lived = (run(shop, method=f"rule:{rule}").by_machine["w"] for run in (solve, replay))
    assert [task.job for task in planned] == list("adcb") and [task.job for task in lived] == list("abcd")
