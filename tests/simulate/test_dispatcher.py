import heapq
import json
import sys
import tracemalloc
from dataclasses import replace
from datetime import datetime
from itertools import count, product
from pathlib import Path

import pytest

from graphshop import Calendar, Clock, InputError, Job, Machine, Operation, Progress
from graphshop.simulate import Dispatcher, replay
from graphshop.simulate.scenario import SCENARIOS
from graphshop.simulate.streams import Arrivals

FINISH, FAIL, REPAIR, ARRIVE = range(4)


def job(name, *route, **options):
    return Job(name, [Operation(str(step), durations) for step, durations in enumerate(route)], **options)


@pytest.mark.parametrize("method", ["policy", "rule:atcs"])
@pytest.mark.parametrize(("name", "jobs"), [("arrivals", 150), ("flexible", 150), ("fab", 15)])
def test_the_dispatcher_decides_as_the_simulator_did_even_across_restarts(method, name, jobs, tmp_path):
    scenario = replace(SCENARIOS[name].with_jobs(jobs), load=1.5)
    shop = Arrivals(scenario).shop(0)
    plan = replay(shop, method=method, disturbances=scenario.disturbances)
    tasks, ties = {task[:2]: task for task in plan.tasks}, count()
    events = [(each.release, ARRIVE, next(ties), each) for each in shop.jobs]
    for machine in plan.shop.machines:
        for down, up in machine.calendar.downtime:
            events += [(down, FAIL, next(ties), machine.name), (up, REPAIR, next(ties), machine.name)]
    heapq.heapify(events)
    dispatcher, started = Dispatcher(shop.machines, method=method), 0
    while events:
        time, kind, _, subject = heapq.heappop(events)
        getattr(dispatcher, ("finish", "fail", "repair", "arrive")[kind])(subject, time)
        while not (events and events[0][0] == time) and (free := dispatcher.free_machines(time)):
            best = dispatcher.rank(free[0], time)[0]
            task = tasks[best.job, best.step]
            assert (task.machine, task.setup_start) == (free[0], time)
            dispatcher.start(free[0], best.job, time)
            heapq.heappush(events, (task.end, FINISH, next(ties), best.job))
            if (started := started + 1) % 200 == 0:
                dispatcher.save(tmp_path / "state.json")
                dispatcher = Dispatcher.load(tmp_path / "state.json")
    assert started == shop.num_operations


@pytest.fixture
def dispatcher():
    made = Dispatcher([Machine("saw"), Machine("mill"), Machine("drill")], method="rule:spt")
    for each in (
        job("A", {"saw": 5}, {"mill": 2}),
        job("B", {"saw": 9}),
        job("C", {"saw": 3, "mill": 4}),
        job("D", {"saw": 1}),
    ):
        made.arrive(each, 0)
    made.start("saw", "D", 0)
    made.finish("D", 1)
    made.start("saw", "A", 10)
    made.fail("drill", 10)
    return made


def test_candidates_come_ranked_with_their_scores(dispatcher):
    assert dispatcher.rank("saw", 10) == [] and dispatcher.free_machines(10) == ["mill"]
    dispatcher.finish("A", 15)
    first, second = dispatcher.rank("mill", 15)
    assert (first[:2], second[:2]) == (("A", "1"), ("C", "0")) and first.score > second.score


@pytest.mark.parametrize(
    ("event", "message"),
    [
        (lambda d: d.finish("Z", 20), "Job Z is not in the shop"),
        (lambda d: d.finish("D", 20), "Job D is not in the shop"),
        (lambda d: d.finish("B", 20), "not running"),
        (lambda d: d.finish("A", 9), "cannot go back"),
        (lambda d: d.finish("A", 12.5), "whole number"),
        (lambda d: d.rank("lathe", 20), "no machine lathe"),
        (lambda d: d.start("saw", "B", 20), "busy"),
        (lambda d: d.start("mill", "B", 20), "can only run on saw"),
        (lambda d: d.start("mill", "A", 20), "running on saw"),
        (lambda d: d.start("drill", "B", 20), "down"),
        (lambda d: d.arrive(job("A", {"saw": 1}), 20), "already"),
        (lambda d: d.arrive(job("E", {"lathe": 1}), 20), "needs machine lathe"),
        (lambda d: d.arrive(job("E", {"saw": -1}), 20), "duration -1"),
        (lambda d: d.arrive(Job("E", [Operation("0", {"saw": 1}, running=Progress())]), 20), "busy"),
        (lambda d: d.fail("drill", 20), "down already"),
        (lambda d: d.repair("saw", 20), "not down"),
        (lambda d: d.join(Machine("saw"), 20), "Two machines"),
        (lambda d: d.join(Machine("new"), 20, like="lathe"), "no machine lathe"),
    ],
)
def test_an_impossible_event_is_named_and_changes_nothing(dispatcher, event, message, tmp_path):
    dispatcher.save(tmp_path / "before")
    with pytest.raises(InputError, match=message):
        event(dispatcher)
    dispatcher.save(tmp_path / "after")
    assert (tmp_path / "before").read_text() == (tmp_path / "after").read_text()


def test_a_new_machine_takes_the_waiting_work_of_its_like(dispatcher):
    dispatcher.join(Machine("saw 2"), 11, like="saw")
    assert [choice.job for choice in dispatcher.rank("saw 2", 11)] == ["C", "B"]
    dispatcher.leave("saw 2", 12)
    assert dispatcher.rank("saw 2", 12) == []


def test_a_cancelled_job_ends_its_running_step_and_goes_no_further(dispatcher):
    dispatcher.cancel("A", 11)
    dispatcher.cancel("C", 11)
    assert dispatcher.free_machines(11) == []
    dispatcher.finish("A", 15)
    assert dispatcher.free_machines(15) == ["saw"]


def test_an_arrival_neither_reads_nor_copies_the_changeover_tables():
    families = [f"F{number}" for number in range(300)]
    changeovers = dict.fromkeys(product(families, families), 5)
    dispatcher = Dispatcher([Machine("saw", changeovers=changeovers, family="F0")], method="rule:spt")
    first, second = (Job(name, [Operation("0", {"saw": 1}, family="F7")]) for name in "AB")
    dispatcher.arrive(first, 0)
    calls = []
    tracemalloc.start()
    sys.setprofile(lambda *_: len(calls) < len(changeovers) and calls.append(None))
    try:
        dispatcher.arrive(second, 0)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        sys.setprofile(None)
        tracemalloc.stop()
    assert len(calls) < len(changeovers) / 10 and peak < 2 * len(changeovers)


def test_a_closed_machine_is_offered_nothing_until_its_shift():
    early_shift, monday = Calendar(((6 * 3600, 14 * 3600),)), datetime(2027, 3, 1)
    dispatcher = Dispatcher([Machine("saw", calendar=early_shift)], clock=Clock(dated=True), now=monday)
    dispatcher.arrive(job("A", {"saw": 600}), monday)
    assert [len(dispatcher.rank("saw", monday.replace(hour=hour))) for hour in (5, 6, 14)] == [0, 1, 0]


def test_the_policy_ranks_every_candidate_of_a_long_queue():
    dispatcher = Dispatcher([Machine("saw")])
    for number in range(30):
        dispatcher.arrive(job(str(number), {"saw": 100 - 3 * number}, due=0, weight=1 + number), 0)
    ranked = [choice.job for choice in dispatcher.rank("saw", 0)]
    assert ranked[0] == "29" and sorted(ranked, key=int) == list(map(str, range(30)))


def test_a_state_of_format_1_opens_whole(tmp_path):
    fixture = Path(__file__).parents[1] / "fixtures" / "dispatcher-1.json"
    dispatcher = Dispatcher.load(fixture)
    dispatcher.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(fixture.read_text())
    dispatcher.repair("mill", 12)
    dispatcher.finish("A", 20)
    assert [choice[:2] for choice in dispatcher.rank("saw", 20)] == [("A", "1"), ("B", "0")]


def test_a_state_of_format_2_opens_whole(tmp_path):
    fixture = Path(__file__).parents[1] / "fixtures" / "dispatcher-2.json"
    dispatcher = Dispatcher.load(fixture)
    dispatcher.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(fixture.read_text())
    assert dispatcher.rank("saw", 15) == []  # a holiday
    assert [choice.score for choice in dispatcher.rank("saw", 20)] == [60]  # the rule LPT, at half speed


@pytest.mark.parametrize(
    ("old", "new"), [('"steps": 0', '"steps": 7'), ('"machine": 0', '"machine": 9'), ("totals", "sums"), ("}]}", "")]
)
def test_a_damaged_state_is_refused(dispatcher, old, new, tmp_path):
    dispatcher.save(path := tmp_path / "state.json")
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=r"damaged|not JSON"):
        Dispatcher.load(path)


@pytest.mark.parametrize("value", [None, float("nan"), float("inf")])
def test_a_saved_amount_of_work_that_is_no_number_is_refused(tmp_path, value):
    state = json.loads((Path(__file__).parents[1] / "fixtures" / "dispatcher-1.json").read_text())
    state["machine_states"][0]["offered"] = value
    (tmp_path / "state.json").write_text(json.dumps(state))
    with pytest.raises(InputError, match="is damaged: 'offered' is not a number"):
        Dispatcher.load(tmp_path / "state.json")
