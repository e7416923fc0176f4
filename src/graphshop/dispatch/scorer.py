"""The seam between dispatching and whatever ranks the candidates: a rule, a function or a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from graphshop.dispatch.state import NONE, State, initial_state, next_choice, place, soonest_option, switch_to_non_delay
from graphshop.runtime.budget import Budget
from graphshop.runtime.compiling import helper, kernel
from graphshop.runtime.randomness import random_state, uniform
from graphshop.shop.arrays import ShopArrays
from graphshop.shop.solution import Solution, decode

Advance = Callable[[int], bool]  # takes up to so many decisions, and says whether the plan is complete


class Scorer(ABC):
    non_delay = False

    @abstractmethod
    def scoring(self, shop: ShopArrays, state: State) -> Callable[[], np.ndarray]:
        """A function that scores the state's current candidates, highest best. It may shorten or reorder them."""

    def rehearse(self, toy: ShopArrays) -> None:
        """Compile or load whatever scoring needs."""
        dispatch(toy, self)

    def advancing(self, shop: ShopArrays, state: State, temperature: float, random: np.ndarray) -> Advance:
        """Compiled scorers replace this loop with a kernel."""
        score = self.scoring(shop, state)

        def advance(decisions: int) -> bool:
            for _ in range(decisions):
                if not next_choice(shop, state):
                    return True
                scores = np.asarray(score(), np.float64)
                take(shop, state, draw_candidate(scores, len(scores), temperature, random))
            return False

        return advance


def dispatch(
    shop: ShopArrays, scorer: Scorer, budget: Budget | None = None, *, temperature: float = 0.0, seed: int = 0
) -> tuple[State, bool]:
    """Take decisions while the budget lasts; return the state and whether it is complete."""
    state = initial_state(shop, non_delay=scorer.non_delay)
    (budget or Budget()).run(scorer.advancing(shop, state, float(temperature), random_state(seed)))
    return state, state.turn["placed"][0] == len(shop.ops)


def resume(shop: ShopArrays, state: State, rule: Scorer, budget: Budget) -> bool:
    """Let a rule take the decisions that remain in another scorer's state; return whether it got to the end."""
    switch_to_non_delay(state)
    budget.run(rule.advancing(shop, state, 0.0, random_state(0)))
    return bool(state.turn["placed"][0] == len(shop.ops))


def roll_out(shop: ShopArrays, scorer: Scorer, *, temperature: float = 0.0, seed: int = 0) -> Solution:
    """The scorer's whole plan: greedy, or drawn from the softmax of its scores at a `temperature`."""
    state, _ = dispatch(shop, scorer, temperature=temperature, seed=seed)
    return decode(shop, state.order, state.choice)


def finish_at_once(shop: ShopArrays, state: State) -> Solution:
    """Complete a plan by one sort: each job's remaining steps are spread evenly, and machines take their shares."""
    rest = np.flatnonzero(state.choice == NONE)
    if not len(rest):
        return decode(shop, state.order, state.choice)
    job, ops = shop.ops["job"][rest], shop.ops[rest]
    work = np.bincount(job, ops["span"] + ops["lag"], len(shop.jobs))[job]
    start = state.jobs["ready"][job] + (work - ops["span"] - ops["tail"]) * work.max() / np.maximum(work, 1)
    # Rounding must not put a step ahead of the one before it.
    start = np.maximum.accumulate(start.argsort(kind="stable").argsort() + job * len(rest)) - job * len(rest)
    cumulative = shop.options["share"].cumsum()  # shares add up to 1 for each operation
    drawn = np.searchsorted(cumulative, rest + np.random.default_rng(0).random(len(rest)))
    choice = state.choice.copy()
    choice[rest] = drawn.clip(ops["first_option"], ops["end_option"] - 1)
    placed = state.order[: state.turn["placed"][0]]
    return decode(shop, np.concatenate([placed, rest[start.argsort(kind="stable")]]), choice)


@kernel
def take(shop: ShopArrays, state: State, candidate: int) -> None:
    """Place a candidate. Rules pick only the operation, which goes to the machine where it would end first."""
    option = state.candidates[candidate]
    if state.turn[0].non_delay:
        other = soonest_option(shop, state, shop.options[option].op, option)
        if other != NONE and state.offers[other].end < state.offers[option].end:
            option = other
    place(shop, state, option)


@helper
def draw(scores: np.ndarray, count: int, temperature: float, random: np.ndarray) -> int:
    """The highest score, after adding Gumbel noise: that samples the softmax."""
    best, highest = 0, -np.inf
    for index in range(count):
        score = float(scores[index])
        if temperature > 0:
            score -= temperature * np.log(-np.log(uniform(random)))
        if score > highest:
            best, highest = index, score
    return best


@kernel
def draw_candidate(scores: np.ndarray, count: int, temperature: float, random: np.ndarray) -> int:
    return draw(scores, count, temperature, random)
