"""A rule like ATCS that also knows which machines are congested, after Morton and Pentico's bottleneck dynamics."""

from typing import NamedTuple

import numpy as np

from graphshop.engine.precedence import tails_of
from graphshop.engine.problem import Problem
from graphshop.engine.solution import Solution
from graphshop.search.bottleneck.dispatching import Priorities
from graphshop.search.constraints import arcs_of, lengths_of, releases_of

_LONGEST_WAIT = 10  # in mean spans; a longer one says that the job was put off, not that the machine is slow to reach


class Settings(NamedTuple):
    """The usual values were tuned on generated plants. Those marked * are logarithms."""

    look_ahead: float = 2.1  # * in mean spans, where a machine has 100 operations
    setup_aversion: float = 1.0  # *
    setup_congestion: float = 0.25  # how much more a congested machine avoids changeovers
    weight: float = 1.4  # the exponents of the job's weight,
    length: float = 0.85  # of the operation's own length,
    rest: float = 0.5  # of the job's remaining work at the machines' prices,
    congestion: float = 0.4  # of the machine's price, which decides who gets people and tools first,
    share: float = 0.5  # and of the likelihood that this machine has to do it
    tail: float = 1.1  # times the length of the later steps is the lead time,
    waits: float = 0.3  # with so much of the waits that they are expected to meet,
    margin: float = -0.2  # and so many look-aheads
    loyalty: float = 1.1  # in mean spans
    changeover_price: float = 1.5


STEPS = Settings(0.4, 0.4, 0.15, 0.15, 0.15, 0.2, 0.2, 0.2, 0.3, 0.2, 0.3, 0.3, 1.0)  # a change of each that matters
EARLIEST_DUE_DATE = Settings(*np.zeros(len(STEPS)))._replace(look_ahead=1.0, setup_aversion=-9.0, margin=-30.0)


class Congestion:
    """What a plan shows of where late jobs wait. Without a plan, all machines are alike."""

    def __init__(self, problem: Problem, plan: Solution | None = None) -> None:
        self._problem, self._jobs = problem, problem.jobs[problem.ops["job"]]
        ops, options = problem.ops, problem.options
        lengths = lengths_of(problem) / problem.mean_duration + 0.02
        self._prices: np.ndarray
        self._prices, waits = self._measure(plan, lengths) if plan else (np.ones(len(problem.machines)), None)
        prices = self._prices[options["machine"]]
        done = np.bincount(options["op"], prices * lengths * options["share"]).cumsum()
        rest = (done[self._jobs["end_op"] - 1] - done)[options["op"]] + prices * lengths
        weights = np.ones(len(ops)) if problem.makespan else self._jobs["price"] / problem.mean_price
        terms = weights[options["op"]] + 1e-9, 1 / lengths, 1 / (rest + 0.05), prices, options["share"] + 0.02
        self._logarithms = np.log(terms)
        self._waits = np.zeros(len(ops))
        if waits is not None:
            self._waits = tails_of(problem, np.bincount(options["op"], waits[options["machine"]] * options["share"]))

    def _measure(self, plan: Solution, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each machine: a price that grows with the weight of late jobs in its queue, and their mean wait there."""
        problem, ready, (before, after) = self._problem, releases_of(self._problem), arcs_of(self._problem)
        done, last = plan.times["end"] + problem.ops["lag"], self._jobs["end_op"] - 1
        np.maximum.at(ready, after, done[before])
        waits = np.maximum(0, plan.times["setup_start"] - ready) / problem.mean_span
        late = problem.makespan | (done[last] + problem.ops["tail"][last] > self._jobs["target"])
        weights = late * (1.0 if problem.makespan else self._jobs["price"] / problem.mean_price)

        def by_machine(values: np.ndarray) -> np.ndarray:
            return np.bincount(problem.options["machine"][plan.choice], values, len(problem.machines))

        prices = ((by_machine(waits * weights) + 1) / (by_machine(lengths[plan.choice]) + 1)) ** 0.7
        usual_waits = by_machine(np.minimum(waits, _LONGEST_WAIT) * late) / (by_machine(late) + 1)
        return prices / prices.mean(), usual_waits * problem.mean_span

    def priorities(self, settings: Settings) -> Priorities:
        problem, ops = self._problem, self._problem.ops
        # The longer the queues, the further ahead a job must be seen to be urgent.
        look_ahead = np.exp(settings.look_ahead) * problem.mean_span * np.sqrt(len(ops) / len(problem.machines) / 100)
        exponents = settings.weight, settings.length, settings.rest, settings.congestion, settings.share
        priority = np.einsum("i,ij->j", exponents, self._logarithms)
        lead_time = settings.tail * (ops["span"] + ops["tail"]) + settings.waits * self._waits
        if problem.makespan:  # no job has a due date to wait for, and the longest is the most urgent
            priority, latest = priority + 4 * lead_time[problem.options["op"]] / look_ahead, np.zeros(len(ops))
        else:
            latest = np.where(
                self._jobs["price"] > 0, self._jobs["target"] - lead_time - settings.margin * look_ahead, 0
            )
        return Priorities(
            priority=priority,
            latest=latest,
            setup_aversion=np.exp(settings.setup_aversion)
            * self._prices**settings.setup_congestion
            / problem.mean_duration,
            look_ahead=float(look_ahead),
            loyalty=float(settings.loyalty * problem.mean_span),
            changeover_price=float(settings.changeover_price),
        )
