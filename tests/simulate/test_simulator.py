from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_shops import classic, random_shop

from graphshop import InputError, Job, Machine, Operation, Shop, check
from graphshop.dispatch.rules import RULES, Rule
from graphshop.policy.policy_file import read_policy
from graphshop.simulate import Disturbances, Scenario, compare, read_scenario, replay
from graphshop.simulate.comparison import Runner
from graphshop.simulate.methods import open_scorer
from graphshop.simulate.scenario import SCENARIOS
from graphshop.simulate.simulation import Simulation
from graphshop.simulate.streams import Arrivals, shop_stream

METHODS = ["policy", "search", *(f"rule:{name}" for name in RULES)]
PEEKERS = ["policy", "search", "rule:atcs", "rule:covert", "rule:pt+winq+sl"]


def stream(name, jobs=60, seed=0):
    return Arrivals(SCENARIOS[name].with_jobs(jobs)).shop(seed)


@pytest.mark.parametrize("method", METHODS)
@given(seed=st.integers(0, 10**6), disturbed=st.booleans())
def test_what_happened_is_a_valid_plan_of_the_shop_as_it_turned_out(method, seed, disturbed):
    shop = random_shop(seed, jobs=8)
    unit = shop.clock.unit
    surprises = Disturbances(noise=0.5, uptime=8 * unit, repair_time=3 * unit) if disturbed else None
    plan = replay(shop, method=method, disturbances=surprises, seed=seed)
    assert check(plan) == [] and len(plan.tasks) == shop.num_operations
    assert disturbed or plan.shop == shop


def test_a_job_is_unknown_until_its_release():
    long, urgent = (
        Job("long", [Operation("0", {"m": 10})], due=99),
        Job("urgent", [Operation("0", {"m": 1})], release=1, due=2),
    )
    assert replay(Shop([long, urgent], [Machine("m")])).completions == {"long": 10, "urgent": 11}


def test_one_exponential_server_follows_the_m_m_1_formula():
    rng, count = np.random.default_rng(0), 60_000
    drawn = zip(
        rng.exponential(2000, count).cumsum().astype(int).tolist(),
        rng.exponential(1000, count).round().astype(int).tolist(),
        strict=True,
    )
    shop = Shop(
        [Job(str(n), [Operation("0", {"m": work})], release=at) for n, (at, work) in enumerate(drawn)], [Machine("m")]
    )
    (run,) = compare(shop, ["rule:fifo"], replications=1)[0].runs
    assert (run.flow_time, run.work_in_progress, run.utilisation) == pytest.approx((2000, 1, 0.5), rel=0.04)


@pytest.mark.parametrize(("durations", "noise"), [((1000, 1000), 0), ((1, 1999), 0), ((1000, 1000), 0.8)])
def test_one_general_server_follows_pollaczek_and_khinchine(durations, noise):
    scenario = Scenario(
        load=0.7,
        jobs=200_000,
        work_centres=(1,),
        steps=(1, 1),
        durations=durations,
        disturbances=Disturbances(noise=noise),
    )
    variance = noise**2 + ((durations[1] - durations[0]) / 1000) ** 2 / 12
    flow = 1000 * (1 + 0.7 / 0.3 * (1 + variance) / 2)
    (run,) = compare(scenario, ["rule:fifo"], replications=1)[0].runs
    assert (run.flow_time, run.work_in_progress) == pytest.approx((flow, flow * 0.7 / 1000), rel=0.03)


@pytest.mark.parametrize("method", PEEKERS)
@pytest.mark.parametrize("name", ["arrivals", "flexible"])
def test_removing_later_jobs_changes_no_earlier_decision(method, name):
    shop = stream(name)
    cut = shop.jobs[40].release
    fewer = replace(shop, jobs=[job for job in shop.jobs if job.release < cut])
    surprises = SCENARIOS[name].disturbances
    plans = (replay(each, method=method, disturbances=surprises) for each in (shop, fewer))
    whole, part = ({task[:4] for task in plan.tasks if task.setup_start < cut} for plan in plans)
    assert whole == part and len(whole) > 100


@pytest.mark.parametrize("method", PEEKERS)
def test_changing_durations_not_yet_observed_changes_no_earlier_decision(method):
    shop = stream("flexible")
    cut, firsts = shop.jobs[40].release, np.cumsum([0, *(len(job.operations) for job in shop.jobs)])

    def log(stretched):
        simulation = Simulation(shop_stream(shop), Disturbances(), 0, log=shop.num_operations)
        simulation.refill()
        simulation.world.factors[stretched] = 3
        open_scorer(method).run(simulation)
        return simulation.world.log

    usual = log([])
    unfinished = usual[usual["end"] > cut]
    changed = log(firsts[unfinished["serial"]] + unfinished["step"])
    fields = ["serial", "step", "machine", "setup_start"]
    before, after = ({*rows[rows["setup_start"] <= cut][fields].tolist()} for rows in (usual, changed))
    assert before == after and changed["end"].max() > usual["end"].max()


def test_every_method_meets_the_same_durations_breakdowns_and_cancellations():
    shop, surprises = stream("arrivals"), Disturbances(noise=0.3, uptime=300, repair_time=30, cancelled=0.2)
    one, other = (
        replay(shop, method=method, disturbances=surprises, seed=4).shop for method in ("rule:spt", "rule:lpt")
    )
    assert one.machines[0].calendar.downtime[:3] == other.machines[0].calendar.downtime[:3] != ()
    others = {job.name: job for job in other.jobs}
    both = [(job, others[job.name]) for job in one.jobs if job.name in others]
    assert all(a == b for first, second in both for a, b in zip(first.operations, second.operations, strict=False))
    assert 0 < sum(job.due is None for job in one.jobs) < 25 and one.num_operations < shop.num_operations


def test_a_machine_starts_nothing_before_it_joins_or_after_it_leaves():
    shop = Shop(
        [Job(str(n), [Operation("0", {"old": 10, "new": 10})]) for n in range(8)], [Machine("old"), Machine("new")]
    )
    plan = replay(shop, disturbances=Disturbances(joins={"new": 15}, leaves={"old": 25}))
    assert {name: [task.start for task in tasks] for name, tasks in plan.by_machine.items()} == {
        "old": [0, 10, 20],
        "new": [15, 25, 35, 45, 55],
    }


def test_the_only_machine_of_an_operation_cannot_leave():
    with pytest.raises(InputError, match="Machine 0 cannot leave"):
        replay(classic([(0, 3)]), disturbances=Disturbances(leaves={"0": 1}))


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_stream_in_batches_runs_as_the_same_jobs_in_one_shop(name):
    scenario = replace(SCENARIOS[name], jobs=120 if name == "fab" else 1300, warm_up=0)
    batched = Runner(Arrivals(scenario), scenario.disturbances)((Rule("atcs"), 3))
    plan = replay(Arrivals(scenario).shop(3), method="rule:atcs", disturbances=scenario.disturbances, seed=3)
    assert batched.tardiness * scenario.jobs == pytest.approx(plan.tardiness)


def test_memory_follows_the_work_in_progress():
    Rule("spt").run(simulation := Runner(Arrivals(Scenario(jobs=30_000)), Disturbances()).simulation(0))
    assert simulation.world.statistics["completed"] == 29_000 and len(simulation.situation.jobs) < 1200


def test_the_shipped_policy_has_less_tardiness_than_a_tuned_rule():
    policy, rule = compare(Scenario(jobs=1500, warm_up=200), ["policy", "rule:covert"], replications=4)
    saving, margin = policy.saving(rule)
    assert saving > max(0.1, margin / 2) and set(rule.parameters) == {"look_ahead", "waiting"}


def test_a_scenario_file_can_draw_its_jobs_from_a_shop(tmp_path):
    (tmp_path / "mix.txt").write_text("2 2\n0 30 1 10\n0 50 1 10\n")
    (tmp_path / "ours.toml").write_text('shop = "mix.txt"\nload = 0.8\njobs = 20000\n[disturbances]\nnoise = 0.1\n')
    (outcome,) = compare(read_scenario(tmp_path / "ours.toml"), ["rule:fifo"], replications=1)
    assert outcome.runs[0].utilisation == pytest.approx((0.8 + 0.2) / 2, rel=0.03)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lode = 1", 'no setting "lode"'),
        ("load = 85", "load must be"),
        ("load = 'high'", "load is of the wrong kind"),
        ("load =", "TOML"),
        ("steps = [2, 30]", "more steps than"),
    ],
)
def test_a_bad_scenario_file_is_named(text, message, tmp_path):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=f"bad.toml.*{message}"):
        read_scenario(tmp_path / "bad.toml")


def test_one_comparison_holds_several_policies_by_their_files(tmp_path):
    spoilt = read_policy("live")
    spoilt.tensors.update({name: -tensor for name, tensor in spoilt.tensors.items()})
    spoilt.write(file := tmp_path / "Ours.safetensors")
    scenario, options = read_scenario("arrivals").with_jobs(60), {"replications": 1, "workers": 1}
    shipped, ours = compare(scenario, ["policy", f"policy:{file}"], **options)
    assert ours.method == f"policy:{file}"
    assert shipped.runs != ours.runs == compare(scenario, ["policy"], policy=file, **options)[0].runs
