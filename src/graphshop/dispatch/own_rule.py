"""A user's own rule, as a Python function of one candidate."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from graphshop.dispatch.partial_plan import PartialPlan
from graphshop.dispatch.scorer import Scorer, Scoring
from graphshop.engine.precedence import Chain, chains_of
from graphshop.engine.problem import Problem
from graphshop.runtime.errors import InputError
from graphshop.shop.model import Job, Machine, Operation, Shop


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """An operation that could go next on a machine. Times are in the shop's ticks, like `job.due`."""

    job: Job
    operation: Operation
    machine: Machine
    ready: int  # since when the job has been waiting
    setup_start: int
    start: int
    end: int
    duration: int
    remaining_work: float  # the elapsed time that this and the job's later steps would take if it never waited
    remaining_operations: int  # this one included


class Describer:
    """Knows which of the user's jobs, operations and machines the rows of a problem stand for."""

    def __init__(
        self, chains: Sequence[Chain], machines: Sequence[Machine], now: int, shop: Shop | None = None
    ) -> None:
        self.chains, self.machines, self.now, self.shop = chains, machines, now, shop

    @classmethod
    def of(cls, shop: Shop) -> Self:
        return cls(chains_of(shop), shop.machines, shop.now, shop)

    def step(self, problem: Problem, op: int) -> tuple[Job, Operation]:
        row = problem.ops["job"][op]
        job, operations = self.chains[row]
        return job, operations[op - problem.jobs["first_op"][row]]

    def candidates(self, situation: Any) -> list[Candidate]:
        problem, described = situation.problem, []
        for option, times in zip(situation.decision.candidates.tolist(), self._times(situation), strict=True):
            choice = problem.options[option]
            op, (job, operation) = problem.ops[choice["op"]], self.step(problem, choice["op"])
            ready, setup_start, start, end = (self.now + time for time in times)
            described.append(
                Candidate(
                    job=job,
                    operation=operation,
                    machine=self.machines[choice["machine"]],
                    ready=ready,
                    setup_start=setup_start,
                    start=start,
                    end=end,
                    duration=int(choice["duration"]),
                    remaining_work=float(op["span"] + op["tail"]),
                    remaining_operations=int(problem.jobs["end_op"][op["job"]] - choice["op"]),
                )
            )
        return described

    def _times(self, situation: Any) -> list[tuple[int, int, int, int]]:
        """For each candidate: since when it is ready, and its setup start, start and end."""
        return [offer[:4] for offer in situation.offers[situation.decision.candidates].tolist()]


class OwnScorer(Scorer):
    """Runs a user's code, which sees jobs and machines where other scorers see rows of arrays."""

    describer: Any  # set by `described`; it has the method `candidates`

    @abstractmethod
    def stand_in(self) -> "OwnScorer":
        """One that compiles the same kernels without running the user's code, which may not suit a toy shop."""


def described(scorer: Scorer, describer: Callable[[], Any]) -> Scorer:
    """The scorer, ready for one shop. The describer is made only if the scorer needs one."""
    if isinstance(scorer, OwnScorer):
        scorer = copy(scorer)
        scorer.describer = describer()
    return scorer


def for_warm_up(scorer: Scorer) -> Scorer:
    return scorer.stand_in() if isinstance(scorer, OwnScorer) else scorer


class OwnRule(OwnScorer):
    non_delay = True

    def __init__(self, priority: Callable[[Candidate], float]) -> None:
        self.priority = priority

    def scoring(self, situation: Any) -> Scoring:
        if isinstance(situation, PartialPlan):
            situation.status["beginnings_only"] = False  # a candidate shows its start and end too
        return lambda situation: scores_of(self.priority, self.describer.candidates(situation))

    def stand_in(self) -> "OwnRule":
        return OwnRule(lambda _: 0)


def rule_name(priority: Callable[[Any], float]) -> str:
    return f"rule:{getattr(priority, '__name__', 'own')}"


def scores_of(priority: Callable[[Any], float], candidates: Iterable[Candidate]) -> np.ndarray:
    """What a user's function gives for each candidate, which must be a number."""
    scores: list[float] = []
    for candidate in candidates:
        score = priority(candidate)
        if not isinstance(score, Real | np.bool_) or math.isnan(score):
            raise InputError(f"The rule gave {score!r} for job {candidate.job.name}; it must return a number.")
        scores.append(float(score))
    return np.array(scores)
