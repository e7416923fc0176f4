"""Which decision comes next in a plan in the making, and which operations are its candidates."""

from graphshop.dispatch.decision import next_decision, take
from graphshop.dispatch.partial_plan import PartialPlan
from graphshop.dispatch.queues import (
    complete_offers,
    correct_key,
    place,
    place_running,
    soonest_option,
    update_offer,
    waits_for_people,
)
from graphshop.engine.problem import NEVER, NONE, Resources
from graphshop.runtime.compiling import helper, kernel
from graphshop.runtime.references import by_reference
from graphshop.shop.calendar import FOREVER

_MANY_CANDIDATES = 200  # past this, skip a machine that needs the same people as the one before


@next_decision.register(PartialPlan)
@kernel
def _next_decision(given: PartialPlan) -> int:
    plan = by_reference(given)
    status = plan.status[0]
    if not status.begun:
        place_running(plan)
    while True:
        if status.chosen != NONE:
            if status.non_delay and not status.routing:
                complete_offers(plan, plan.problem.resources, plan.problem.options[status.chosen].op)
                if not status.chooses_machine:
                    status.chosen = _best_machine(plan, status.chosen)
                elif _list_machines(plan, status.chosen) > 1:
                    status.chosen, status.routing = NONE, True
                    return plan.decision.header[0].count
                else:
                    status.chosen = plan.decision.options[0]
            place(plan, status.chosen)
            status.chosen, status.routing = NONE, False
        if status.placed == len(plan.order):
            return 0
        if list_candidates(plan) > 1:
            return plan.decision.header[0].count
        status.chosen = plan.decision.options[0]


@take.register(PartialPlan)
@helper
def _take(plan: PartialPlan, candidate: int) -> None:
    """The next call of `next_decision` places it, so that the engine is compiled into only one of the two."""
    plan.status["chosen"][0] = plan.decision.options[candidate]


@helper
def _best_machine(plan: PartialPlan, option: int) -> int:
    """Rules pick only the operation, which goes to the machine where it would end first."""
    op = plan.problem.options[option].op
    other = soonest_option(plan, op, NONE if plan.decision.header[0].count == 1 else option)
    if other == NONE or (plan.decision.header[0].count > 1 and plan.offers[other].end >= plan.offers[option].end):
        return option
    return other


@helper
def _list_machines(plan: PartialPlan, option: int) -> int:
    """Make the operation's options the candidates, except those on which it could never end."""
    operation, options, count = plan.problem.ops[plan.problem.options[option].op], plan.decision.options, 0
    options[0] = option
    for other in range(operation.first_option, operation.end_option):
        if plan.offers[other].end < NEVER:
            options[count] = other
            count += 1
    plan.decision.header[0].count = count
    return count


@helper
def _add_arrivals(plan: PartialPlan, count: int) -> int:
    """Add the operations that will reach the deciding machine soon. Return the new number of candidates."""
    header, status = plan.decision.header[0], plan.status[0]
    queue = plan.queues[header.machine]
    for slot in range(queue.first, queue.first + queue.length):
        option = plan.queued[slot]
        if header.now < plan.offers[option].ready <= header.now + status.may_wait:
            update_offer(plan, plan.problem.resources, option)
            if plan.offers[option].setup_start <= header.now + status.may_wait:
                plan.decision.options[count] = option
                count += 1
    return count


@helper
def list_candidates(plan: PartialPlan) -> int:
    """The first candidate is the one that begins or ends first."""
    problem, non_delay = plan.problem, plan.status[0].non_delay
    header, options = plan.decision.header[0], plan.decision.options
    while True:
        header.machine = _first_queue(plan)
        if not correct_key(plan, problem.resources, plan.queues[header.machine]):
            break
    first, key = plan.queues[header.machine].soonest, plan.queues[header.machine].key
    options[0], count, header.now = first, 1, plan.offers[first].setup_start
    low, high = _competing_machines(plan, problem.resources, first)
    last_team = NONE
    for machine in range(low, high):
        queue = plan.queues[machine]
        if queue.key > key or queue.length == 0:
            continue
        team = _team_of(problem.resources, plan.queued[queue.first])
        if (count > _MANY_CANDIDATES and team == last_team) or waits_for_people(plan, problem.resources, queue):
            continue
        last_team = team
        for slot in range(queue.first, queue.first + queue.length):
            option = plan.queued[slot]
            if option != first and plan.offers[option].setup_start < key + non_delay:
                update_offer(plan, problem.resources, option)
                begins = plan.offers[option].setup_start
                if begins < key + non_delay:
                    options[count], header.now = option, min(header.now, begins)
                    count += 1
    if problem.has_changeovers and not non_delay:
        # Ending first is no longer harmless when it changes what is mounted, so another machine may take it.
        other = soonest_option(plan, problem.options[first].op, first)
        if other != NONE and problem.options[other].machine != header.machine:
            options[count] = other
            count += 1
    header.count = _add_arrivals(plan, count) if plan.status[0].may_wait and low < high else count
    return header.count


@helper
def _team_of(resources: Resources | None, option: int) -> int:
    if resources is None:
        return 0
    return resources.people.teams[option]


@helper
def _first_queue(plan: PartialPlan) -> int:
    first, key = 0, FOREVER
    for machine in range(len(plan.queues)):
        if plan.queues[machine].key < key:
            first, key = machine, plan.queues[machine].key
    return first


@helper
def _competing_machines(plan: PartialPlan, resources: Resources | None, first: int) -> tuple[int, int]:
    """Where people or tools are shared, whatever could begin at this instant on any machine competes for them."""
    choice = plan.problem.options[first]
    if resources is not None:
        if resources.needs[choice.op].days_outside != NONE:
            return 0, 0
        if plan.status[0].non_delay and (resources.people.headcount > 0 or len(resources.first_copy) > 1):
            return 0, len(plan.queues) - 1
    return choice.machine, choice.machine + 1
