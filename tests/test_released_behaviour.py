"""The released rules and policies decide as they did, on the features that their weights were trained on.

The fixture was recorded from release cfc4ce4 with these functions, and is never rewritten.
"""

import json
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from random_shops import random_shop

from graphshop import generate_shop, read_shop, solve
from graphshop.simulate import Disturbances, compare, read_scenario, replay

FIXTURE = Path(__file__).parent / "fixtures" / "released-behaviour.json"
RULES = [f"rule:{name}" for name in "fifo spt lpt mwkr mopnr edd wspt cr atc atcs covert".split()]  # noqa: SIM905


def as_then(shop):
    """Without a lag after a last step, which did not count, or a step of no time that had to wait for a shift."""

    def route(job):
        steps = [*job.operations[:-1], replace(job.operations[-1], lag=0)]
        return [replace(step, durations={name: time or 1 for name, time in step.durations.items()}) for step in steps]

    return replace(shop, jobs=[replace(job, operations=route(job)) for job in shop.jobs])


@cache
def shops():
    found = {kind: generate_shop(kind, jobs=12, machines=6, seed=1) for kind in ("classic", "two-stage", "flexible")}
    found["plant"] = generate_shop("plant", jobs=40, machines=10, seed=2)
    found["crowded"] = generate_shop("flexible", jobs=45, machines=3, seed=3)
    example = Path(__file__).parents[1] / "examples" / "machine_shop"
    found["machine shop"] = as_then(read_shop(example, now="2027-03-01 06:00"))
    return found | {f"random {seed}": as_then(random_shop(seed, jobs=8, steps=5)) for seed in range(12)}


def digest(plan):
    return zlib.crc32(repr(sorted(map(tuple, plan.tasks))).encode())


def plans_by_rules():
    return {name: [digest(solve(shop, method=rule, workers=1)) for rule in RULES] for name, shop in shops().items()}


def plans_by_policies():
    policies = "classic", "flexible", "plant", "ppo"
    return {
        name: [digest(solve(shop, method="policy", policy=policy, workers=1)) for policy in policies]
        for name, shop in shops().items()
    }


def replays():
    found = {}
    for name, shop in shops().items():
        unit = shop.clock.unit
        disturbed = Disturbances(noise=0.3, uptime=200 * unit, repair_time=5 * unit, cancelled=0.02)
        methods = "policy", "rule:pt+winq+sl", *RULES
        found[name] = [
            digest(replay(shop, method=m, policy="live-1", disturbances=d)) for m in methods for d in (None, disturbed)
        ]
    return found


def streams():
    scenarios = {name: read_scenario(name).with_jobs(1500) for name in ("arrivals", "flexible", "fab")}
    return {
        name: [list(outcome.runs[0]) for outcome in compare(scenario, ["rule:cr", "rule:wspt"], replications=1)]
        for name, scenario in scenarios.items()
    }


def features():
    """For each view, the sum of each column over an episode that always takes the first candidate."""
    from graphshop.simulate.environments import LiveShop, StaticShop

    environments = {f"front-1 {name}": StaticShop(shops()[name]) for name in ("classic", "crowded", "machine shop")}
    environments |= {f"live-1 {name}": LiveShop(name, jobs=60) for name in ("arrivals", "flexible", "fab")}
    found = {}
    for name, environment in environments.items():
        (seen, _), over, sums, rewards = environment.reset(seed=0), False, 0, []
        while not over:
            nodes = seen["graph"].nodes.astype(float)
            sums += np.concatenate([nodes[nodes[:, -1] == kind].sum(0) for kind in (0, 1)])
            seen, reward, over, *_ = environment.step(0)
            rewards.append(abs(reward))
        found[name] = [*sums.round(3).tolist(), round(sum(rewards), 3)]
    return found


def whole_graph_features():
    from graphshop.dispatch.planning import Planning
    from graphshop.engine.build import build_problem
    from graphshop.learn.whole_graph import snapshot

    planning, sums = Planning(build_problem(shops()["flexible"], "makespan")), 0
    while planning.next_decision():
        seen = snapshot(planning.plan)
        sums += np.array([*seen.features.sum(0), *seen.edges.sum(1), seen.candidates.sum()])
        planning.take(0)
    return {"whole-1": sums.round(3).tolist()}


@pytest.mark.parametrize("record", [plans_by_rules, plans_by_policies, replays])
def test_plans_are_those_of_the_release(record):
    assert record() == json.loads(FIXTURE.read_text())[record.__name__]


@pytest.mark.parametrize("record", [streams, features, whole_graph_features])
def test_figures_are_those_of_the_release(record):
    released = json.loads(FIXTURE.read_text())[record.__name__]
    found = record()
    assert found.keys() == released.keys()
    for name, values in released.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-5, atol=2e-3, err_msg=name)
