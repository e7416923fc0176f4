"""Simulating a shop that has people, tools, loads, assemblies or outside work.

The disturbances are drawn first, which gives the shop as it will turn out. The engine then books that shop in order of
time, without delay. Scorers see only a floor that follows along, with the planned durations and the released jobs.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphshop.dispatch import floor as events
from graphshop.dispatch.candidates import list_candidates
from graphshop.dispatch.decision import Rollout, next_decision, take
from graphshop.dispatch.floor import COMING, RUNNING, Floor, empty_floor, job_of, next_op, pose_decision
from graphshop.dispatch.partial_plan import PartialPlan, begin_plan
from graphshop.dispatch.planning import Planning
from graphshop.dispatch.queues import complete_offers, place, place_running, soonest_option
from graphshop.engine.build import build_problem
from graphshop.engine.plans import refuse_what_has_no_time, steps_of, to_plan
from graphshop.engine.precedence import chains_of
from graphshop.engine.problem import NEVER, NONE, Problem
from graphshop.engine.solution import Solution, decode
from graphshop.runtime.compiling import helper, kernel
from graphshop.runtime.errors import InputError
from graphshop.runtime.references import by_reference
from graphshop.shop.model import Operation, Shop
from graphshop.shop.plan import Plan
from graphshop.simulate.disturbances import Disturbances, key_of, refuse_too_many_breakdowns, with_breakdowns
from graphshop.simulate.simulation import Measures

_HORIZON = 3  # breakdowns are drawn for so many times the length of a plan made by one sort


class ResourcedWorld(NamedTuple):
    actual: PartialPlan
    floor: Floor


class ResourcedSimulation(Rollout):
    def __init__(self, shop: Shop, disturbances: Disturbances, seed: int) -> None:
        if disturbances.cancelled or disturbances.joins or disturbances.leaves:
            raise InputError(
                "Cancelled jobs, and machines that join or leave, cannot be simulated in a shop with people, tools, "
                "loads, assemblies or outside work."
            )
        planned = build_problem(shop, "tardiness")
        self.shop = _as_it_turns_out(shop, planned, disturbances, seed)
        self._world = ResourcedWorld(
            begin_plan(build_problem(self.shop, "tardiness"), non_delay=True), empty_floor(planned)
        )
        for op in np.flatnonzero(planned.ops["running"]).tolist():
            events.arrive(self.situation, int(planned.ops["job"][op]))
            events.start(self.situation, int(planned.ops["first_option"][op]))

    @property
    def process(self) -> ResourcedWorld:
        return self._world

    @property
    def situation(self) -> Floor:
        return self._world.floor

    def plan(self) -> Plan:
        """What happened, once the run is over."""
        return to_plan(self.shop, self._world.actual.problem, self._solution())

    def measures(self) -> Measures:
        solution, problem = self._solution(), self._world.actual.problem
        plan = to_plan(self.shop, problem, solution)
        jobs, elapsed = len(self.shop.jobs), max(1, solution.cost.finish)
        flow = sum(plan.completions[job.name] - self.shop.earliest_start(job) for job in self.shop.jobs)
        options = problem.options[solution.choice]
        # The members of a load have the same machine and start, and count once.
        _, once = np.unique(np.stack([options["machine"], solution.times["start"]]), axis=1, return_index=True)
        busy = (options["duration"] + solution.times["setup"])[once].sum()
        return Measures(
            plan.tardiness / jobs,
            flow / jobs / self.shop.clock.unit,
            flow / elapsed,
            float(busy / problem.machines["availability"][:-1].sum()) / elapsed,
            float((solution.times["setup"][once] > 0).sum()) / len(options),
        )

    def _solution(self) -> Solution:
        actual = self._world.actual
        return decode(actual.problem, actual.order, actual.choice)


@next_decision.register(ResourcedWorld)
@kernel
def _next_decision(given: ResourcedWorld) -> int:
    world = by_reference(given)
    actual, floor = world.actual, world.floor
    status = actual.status[0]
    if not status.begun:
        place_running(actual)
    while True:
        if status.chosen != NONE:
            option = _possible(actual, status.chosen)
            place(actual, option)
            events.start(floor, option)
            status.chosen = NONE
        if status.placed == len(actual.order):
            return 0
        count, header = list_candidates(actual), actual.decision.header[0]
        _catch_up(world, min(header.now, NEVER))
        for candidate in range(count):
            floor.decision.options[candidate] = option = actual.decision.options[candidate]
            floor.jobs[job_of(floor.problem, option)].ready = actual.offers[option].ready  # its components count
        pose_decision(floor, header.machine, count)
        if count > 1:
            return count
        status.chosen = floor.decision.options[0]


@take.register(ResourcedWorld)
@helper
def _take(world: ResourcedWorld, candidate: int) -> None:
    world.actual.status["chosen"][0] = world.floor.decision.options[candidate]


@helper
def _possible(actual: PartialPlan, option: int) -> int:
    """An operation may be able to begin on a machine where it could never end, as when its crew is too large."""
    op = actual.problem.options[option].op
    complete_offers(actual, actual.problem.resources, op)
    return option if actual.offers[option].end < NEVER else soonest_option(actual, op, NONE)


@helper
def _catch_up(world: ResourcedWorld, now: int) -> None:
    """Tell the floor of the releases and the ends up to now."""
    actual, floor = world.actual, world.floor
    now = max(now, floor.totals[0].now)
    for job in range(len(floor.jobs)):
        if floor.jobs[job].state == COMING and floor.problem.jobs[job].ready <= now:
            events.arrive(floor, job)
        elif floor.jobs[job].state == RUNNING:
            end = actual.offers[actual.choice[next_op(floor, job)]].end
            if end <= now:
                floor.totals[0].now = end
                events.finish(floor, job)
    floor.totals[0].now = now


def _as_it_turns_out(shop: Shop, planned: Problem, disturbances: Disturbances, seed: int) -> Shop:
    """With true durations, and breakdowns as downtime. A load's cycle is programmed, so it has no noise."""
    keys = [
        key_of(job.name if steps[0] is job.operations[0] else f"{job.name} {steps[0].step}")
        for job, steps in chains_of(shop)
    ]
    drawn = disturbances.duration_factors(planned, np.array(keys), seed).tolist()
    factors = {(job.name, step.step): factor for (job, step), factor in zip(steps_of(shop), drawn, strict=True)}
    jobs = [
        replace(job, operations=tuple(_scaled_by(step, factors[job.name, step.step]) for step in job.operations))
        for job in shop.jobs
    ]
    if not disturbances.uptime:
        return replace(shop, jobs=tuple(jobs))
    sorted_plan = Planning(planned).solution()
    if sorted_plan.cost.finish >= NEVER:
        refuse_what_has_no_time(shop, planned, sorted_plan.times["end"] >= NEVER)
    horizon = _HORIZON * sorted_plan.cost.finish
    refuse_too_many_breakdowns(horizon * len(shop.machines), disturbances.uptime, listed=True)
    return replace(shop, jobs=tuple(jobs), machines=with_breakdowns(shop, disturbances, shop.now + horizon, seed))


def _scaled_by(step: Operation, factor: float) -> Operation:
    def scaled(durations: Mapping[str, int]) -> dict[str, int]:
        return {name: int(duration * factor + 0.5) for name, duration in durations.items()}

    if step.size is not None:
        return step
    operators = step.operators and {machine: scaled(durations) for machine, durations in step.operators.items()}
    return replace(step, durations=scaled(step.durations), operators=operators)
