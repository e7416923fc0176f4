"""A plan in the making: what is booked, and the queue of ready operations at each machine."""

from typing import NamedTuple

import numpy as np

from graphshop.dispatch.decision import Decision, Facts, describe, empty_decision, facts_of, next_queue
from graphshop.engine.bookings import Bookings, empty_bookings
from graphshop.engine.machines import setup_time
from graphshop.engine.problem import NONE, Problem
from graphshop.runtime.compiling import helper
from graphshop.runtime.records import record, table
from graphshop.shop.calendar import FOREVER

# `key` is the least start or end among a queue's offers, and `soonest` the option that has it.
QUEUE = record(first="i8", length="i8", soonest="i8", key="i8")
OFFER = record(ready="i8", setup_start="i8", start="i8", end="i8", slot="i8", made_at="i8")
STATUS = record(
    placed="i8",
    chosen="i8",  # the option that has been taken, but not yet placed
    begun="?",
    non_delay="?",
    may_wait="i8",  # a non-delay decision also offers what reaches the machine within so many ticks
    chooses_machine="?",  # once an operation is taken, a second decision offers its machines
    routing="?",  # this is that second decision
    beginnings_only="?",  # offers hold only their setup start, which is all that the rules need
)


class PartialPlan(NamedTuple):
    problem: Problem
    bookings: Bookings
    decision: Decision
    queues: np.ndarray  # for each machine, its range of `queued`
    queued: np.ndarray  # the options of the operations that are ready
    offers: np.ndarray  # for each queued option, its times if it went next
    order: np.ndarray
    choice: np.ndarray  # NONE until placed
    status: np.ndarray  # one record


def begin_plan(problem: Problem, *, non_delay: bool) -> PartialPlan:
    """A plan with nothing placed.

    With `non_delay`, the candidates are those that can begin first. Otherwise they follow Giffler and Thompson: find
    the option that would end first, and take all on its machine that could begin before then.
    """
    demand = np.bincount(problem.options["machine"], minlength=len(problem.machines))
    return PartialPlan(
        problem=problem,
        bookings=empty_bookings(problem),
        decision=empty_decision(1 + len(problem.options), problem.mean_duration, problem.mean_span),
        queues=table(QUEUE, len(demand), first=demand.cumsum() - demand, key=FOREVER),
        queued=np.zeros(len(problem.options), np.int64),
        offers=table(OFFER, len(problem.options), slot=NONE),
        order=np.zeros(len(problem.ops), np.int64),
        choice=np.full(len(problem.ops), NONE),
        status=table(STATUS, 1, chosen=NONE, non_delay=non_delay, beginnings_only=non_delay),
    )


def widen_choice(plan: PartialPlan, may_wait: int) -> None:
    """Let a non-delay scorer also wait for an operation that is about to arrive, and choose each one's machine."""
    plan.status["may_wait"], plan.status["chooses_machine"] = may_wait, True


def switch_to_non_delay(plan: PartialPlan) -> None:
    plan.status["may_wait"] = plan.status["chooses_machine"] = 0
    plan.status["non_delay"] = plan.status["beginnings_only"] = True
    for queue in plan.queues:
        if len(options := plan.queued[queue["first"] : queue["first"] + queue["length"]]):
            begins = plan.offers["setup_start"][options]
            queue["soonest"], queue["key"] = options[begins.argmin()], begins.min()


@describe.register(PartialPlan)
@helper
def _describe(plan: PartialPlan, option: int) -> Facts:
    problem, choice = plan.problem, plan.problem.options[option]
    setup = setup_time(problem, option, plan.bookings.machines[choice.machine].mounted)
    return facts_of(problem, option, plan.offers[option].ready, setup)


@next_queue.register(PartialPlan)
@helper
def _next_queue(plan: PartialPlan, option: int) -> float:
    problem, op, work = plan.problem, plan.problem.options[option].op + 1, 0.0
    if op < problem.jobs[problem.ops[op - 1].job].end_op:
        for following in range(problem.ops[op].first_option, problem.ops[op].end_option):
            queue = plan.queues[problem.options[following].machine]
            for slot in range(queue.first, queue.first + queue.length):
                waiting = problem.options[plan.queued[slot]]
                work += problem.options[following].share * waiting.share * problem.ops[waiting.op].span
    return work
