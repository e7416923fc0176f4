"""Several methods on the same replications."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from graphshop.dispatch.own_rule import OwnScorer, described
from graphshop.dispatch.rules import Rule, stream_variants
from graphshop.dispatch.scorer import Scorer
from graphshop.runtime.errors import InputError
from graphshop.runtime.workers import Workers
from graphshop.shop.model import Shop
from graphshop.shop.traits import has_resources
from graphshop.simulate.describer import LiveDescriber
from graphshop.simulate.disturbances import Disturbances
from graphshop.simulate.methods import Method, Policy, open_scorers
from graphshop.simulate.resourced import ResourcedSimulation
from graphshop.simulate.scenario import Scenario
from graphshop.simulate.simulation import Measures, Simulation
from graphshop.simulate.streams import Arrivals, in_order_of_release, shop_stream

USUAL_RULES = tuple(
    f"rule:{name}" for name in ("fifo", "spt", "wspt", "edd", "cr", "pt+winq+sl", "atc", "atcs", "covert")
)
MAX_REPLICATIONS = 10_000
_TUNING_SEEDS = range(2**63, 2**63 + 4)  # apart from those of replications and of training
_TUNING_JOBS = 5000


class Estimate(NamedTuple):
    mean: float
    margin: float | None  # half the width of the 95 % confidence interval; None from a single run


class Outcome(NamedTuple):
    method: str
    runs: list[Measures]  # one for each replication
    parameters: dict[str, float]  # of a rule that was tuned

    def estimate(self, measure: str = "tardiness") -> Estimate:
        return estimate_mean([getattr(run, measure) for run in self.runs])

    def saving(self, other: "Outcome") -> Estimate:
        """The share of the other's tardiness that this saves. Replications are paired, which narrows the interval."""
        scale = other.estimate().mean or 1.0
        return estimate_mean([(b.tardiness - a.tardiness) / scale for a, b in zip(self.runs, other.runs, strict=True)])


def compare(
    source: Scenario | Shop,
    methods: Sequence[Method] = ("policy", *USUAL_RULES),
    *,
    replications: int = 20,
    policy: Policy = None,
    disturbances: Disturbances | None = None,
    seed: int = 0,
    workers: int | None = None,
    on_progress: Callable[[str, int, int], None] | None = None,
) -> list[Outcome]:
    """Replication k has the seed `seed + k`. On a scenario, rules are first tuned on streams of their own.

    A method is a name, a function that scores a `Candidate`, or a policy from `learn.load_policy`.
    """
    if not 1 <= replications <= MAX_REPLICATIONS:
        raise InputError(f"The number of replications must be from 1 to {MAX_REPLICATIONS:,}, not {replications}.")
    scorers = open_scorers(methods, policy, resourced=isinstance(source, Shop) and has_resources(source))
    if isinstance(source, Scenario):
        runner = Runner(Arrivals(source), disturbances or source.disturbances)
    else:
        runner = Runner(in_order_of_release(source), disturbances or Disturbances())
    outcomes = []
    with Workers(workers) as pool:
        for method, scorer in scorers.items():
            parameters: dict[str, float] = {}
            if isinstance(scorer, Rule) and isinstance(source, Scenario):
                scorer, parameters = tuned(scorer, runner, pool)
            runs = []
            for run in pool.map(runner, [(scorer, (seed + k) % 2**62) for k in range(replications)]):
                runs.append(run)
                if on_progress:
                    on_progress(method, len(runs), replications)
            outcomes.append(Outcome(method, runs, parameters))
    return outcomes


@dataclass(frozen=True)
class Runner:
    source: Arrivals | Shop
    disturbances: Disturbances

    def simulation(self, seed: int) -> Simulation | ResourcedSimulation:
        if isinstance(self.source, Arrivals):
            return Simulation(self.source.stream(seed), self.disturbances, seed)
        if has_resources(self.source):
            return ResourcedSimulation(self.source, self.disturbances, seed)
        return Simulation(shop_stream(self.source), self.disturbances, seed)

    def __call__(self, task: tuple[Scorer, int]) -> Measures:
        scorer, seed = task
        if not isinstance(scorer, OwnScorer):
            simulation = self.simulation(seed)
        elif isinstance(self.source, Arrivals):
            # A user's code sees jobs as objects, so the same stream is first made into a shop.
            shop = self.source.shop(seed)
            stream = shop_stream(shop)._replace(measured=self.source.stream(seed).measured)
            simulation = Simulation(stream, self.disturbances, seed)
        else:
            shop, simulation = self.source, self.simulation(seed)
        described(scorer, lambda: LiveDescriber.of(shop)).run(simulation)
        return simulation.measures()


def tuned(rule: Rule, runner: Runner, pool: Workers) -> tuple[Rule, dict[str, float]]:
    assert isinstance(runner.source, Arrivals)
    if len(variants := stream_variants(rule, has_setups=runner.source.has_setups)) == 1:
        return rule, {}
    scenario = runner.source.scenario
    shortened = Runner(Arrivals(scenario.with_jobs(min(scenario.jobs, _TUNING_JOBS))), runner.disturbances)
    runs = pool.map(shortened, [(variant, seed) for variant in variants for seed in _TUNING_SEEDS])
    best = variants[np.reshape([run.tardiness for run in runs], (len(variants), -1)).sum(1).argmin()]
    varied = (
        name for name in ("look_ahead", "waiting", "setup_aversion") if len({getattr(v, name) for v in variants}) > 1
    )
    return best, {name: getattr(best, name) for name in varied}


def estimate_mean(values: Sequence[float]) -> Estimate:
    if len(values) < 2:
        return Estimate(values[0], None)
    return Estimate(
        float(np.mean(values)), float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / len(values) ** 0.5)
    )
