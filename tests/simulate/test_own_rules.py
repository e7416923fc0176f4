"""A user's function works wherever a built-in rule does."""

import json

import pytest

from graphshop import InputError, Job, Machine, Operation, Shop, generate_shop, solve, write_shop
from graphshop.simulate import Dispatcher, compare, read_scenario, replay


def longest(candidate):
    return candidate.duration


def earliest_due(candidate):
    return -candidate.job.due


@pytest.mark.parametrize("traits", [(), ("people", "tools", "loads", "outside")])
def test_a_function_replays_a_shop_as_the_same_built_in_rule_does(traits):
    shop = generate_shop("plant", jobs=25, machines=6, traits=traits)
    own = replay(shop, method=earliest_due)
    assert own.tasks == replay(shop, method="rule:edd").tasks != replay(shop, method="rule:lpt").tasks
    assert own.result.method == "rule:earliest_due"


def test_a_function_meets_the_same_stream_and_breakdowns_as_the_rules():
    scenario = read_scenario("flexible").with_jobs(1300)  # more than one batch of arrivals
    own, built_in = compare(scenario, [longest, "rule:lpt"], replications=1, workers=1)
    assert own.runs[0] == pytest.approx(built_in.runs[0])


def test_functions_of_one_name_are_compared_apart():
    methods = [lambda c: c.duration, lambda c: -c.duration]
    long, short = compare(read_scenario("arrivals").with_jobs(100), methods, replications=1, workers=1)
    assert (long.method, short.method) == ("rule:<lambda>", "rule:<lambda> 2")
    assert short.runs[0].flow_time < long.runs[0].flow_time


def test_a_dispatcher_shows_a_function_its_candidates_and_asks_for_it_again_on_loading(tmp_path):
    seen = {}

    def rule(candidate):
        seen[candidate.job.name] = candidate
        return candidate.job.weight

    dispatcher = Dispatcher([Machine("saw")], method=rule, now=100)
    dispatcher.arrive(Job("A", [Operation("10", {"saw": 30}, setup=5), Operation("20", {"saw": 7})]), time=101)
    dispatcher.arrive(Job("B", [Operation("10", {"saw": 20})], weight=4), time=103)
    assert [choice.job for choice in dispatcher.rank("saw", time=110)] == ["B", "A"]
    a = seen["A"]
    assert (a.ready, a.setup_start, a.start, a.end, a.remaining_operations) == (101, 110, 115, 145, 2)
    assert (a.operation.step, a.machine.name, a.remaining_work) == ("10", "saw", 42)
    dispatcher.save(path := tmp_path / "state.json")
    with pytest.raises(InputError, match="again as method="):
        Dispatcher.load(path)
    assert Dispatcher.load(path, method=rule).rank("saw", time=110) == dispatcher.rank("saw", time=110)


def test_the_commands_take_a_function_from_a_file(run, tmp_path):
    (tmp_path / "shops").mkdir()
    write_shop(shop := generate_shop(jobs=6, machines=4), "shops/one.txt")
    (tmp_path / "mine.py").write_text("def longest(candidate):\n    return candidate.duration\n")
    methods, planned = ["--method", "mine.py:longest", "--method", "rule:lpt"], solve(shop, method="rule:lpt").makespan
    assert json.loads(run("solve", "shops/one.txt", *methods[:2], "--json")[1])["value"] == planned
    assert [each["mean_value"] for each in json.loads(run("bench", "shops", *methods, "--json")[1])["runs"]] == [
        planned
    ] * 2
    own, built_in = json.loads(run("simulate", "shops/one.txt", *methods, "--json")[1])["methods"]
    assert own["flow_time"] == built_in["flow_time"]
    for wrong, message in [("mine.py", "which of its names"), ("mine.py:x", 'defines no "x"'), ("no.py:x", "no such")]:
        status, _, remarks = run("solve", "shops/one.txt", "--method", wrong)
        assert status == 2 and message in remarks


def test_only_giffler_and_thompsons_candidates_let_a_machine_wait():
    long, urgent = (
        Job("long", [Operation("0", {"m": 10})], due=99),
        Job("urgent", [Operation("0", {"m": 1})], release=1, due=2),
    )
    shop = Shop([long, urgent], [Machine("m")])
    for method, usual in [("rule:edd", 9), (earliest_due, 9), ("policy", 0)]:
        kinds = (None, "non-delay", "giffler-thompson")
        assert [solve(shop, method=method, candidates=kind).tardiness for kind in kinds] == [usual, 9, 0]
    with pytest.raises(InputError, match="Only a rule or the policy"):
        solve(shop, candidates="non-delay")


def test_bench_runs_each_method_on_each_kind_of_candidates_and_refuses_a_mistake_before_any(run, tmp_path):
    (tmp_path / "shops").mkdir()
    write_shop(shop := generate_shop(jobs=10, machines=6), "shops/one.txt")
    kinds = ["--candidates", "non-delay", "--candidates", "giffler-thompson"]
    runs = json.loads(run("bench", "shops", "--method", "rule:spt", "--method", "policy", *kinds, "--json")[1])["runs"]
    assert {each["method"]: each["mean_value"] for each in runs} == {
        f"{method} {kind}": solve(shop, method=method, candidates=kind).makespan
        for method in ("rule:spt", "policy")
        for kind in kinds[1::2]
    }
    assert runs[0]["mean_value"] != runs[1]["mean_value"]
    status, printed, remarks = run("bench", "shops", "--method", "rule:spt", "--method", "rule:stp")
    assert (status, printed) == (2, "") and '"stp" is not a rule' in remarks
