"""A user's own rule, as a Python function of one candidate."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from graphshop.dispatch.scorer import Scorer, dispatch
from graphshop.dispatch.state import State
from graphshop.runtime.errors import InputError
from graphshop.shop.arrays import ShopArrays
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


class _Indifferent(Scorer):
    def scoring(self, shop: ShopArrays, state: State) -> Callable[[], np.ndarray]:
        return lambda: np.zeros(1)


class OwnRule(Scorer):
    non_delay = True

    def __init__(self, shop: Shop, priority: Callable[[Candidate], float]) -> None:
        self.shop, self.priority = shop, priority

    def rehearse(self, toy: ShopArrays) -> None:
        dispatch(toy, _Indifferent())  # the user's function is for the user's shop alone

    def scoring(self, shop: ShopArrays, state: State) -> Callable[[], np.ndarray]:
        def score() -> np.ndarray:
            options = state.candidates[: state.turn["candidates"][0]]
            return np.array([self._score(self._describe(shop, state, option)) for option in options])

        return score

    def _score(self, candidate: Candidate) -> float:
        score = self.priority(candidate)
        if not isinstance(score, Real | np.bool_) or math.isnan(score):
            raise InputError(f"The rule gave {score!r} for job {candidate.job.name}; it must return a number.")
        return float(score)

    def _describe(self, arrays: ShopArrays, state: State, option: int) -> Candidate:
        choice, offer, now = arrays.options[option], state.offers[option], self.shop.now
        op = arrays.ops[choice["op"]]
        job, step = self.shop.jobs[op["job"]], int(choice["op"] - arrays.jobs["first_op"][op["job"]])
        return Candidate(
            job=job,
            operation=job.operations[step],
            machine=self.shop.machines[choice["machine"]],
            ready=now + int(state.jobs["ready"][op["job"]]),
            setup_start=now + int(offer["setup_start"]),
            start=now + int(offer["start"]),
            end=now + int(offer["end"]),
            duration=int(choice["duration"]),
            remaining_work=float(op["span"] + op["tail"]),
            remaining_operations=len(job.operations) - step,
        )
