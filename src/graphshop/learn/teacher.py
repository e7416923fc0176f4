"""Labels for imitation: the search improves the policy's own plan, and each candidate is judged against the result."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphshop.dispatch.graph_view import MAX_CANDIDATES
from graphshop.dispatch.scorer import roll_out
from graphshop.dispatch.state import State, initial_state, next_choice, place
from graphshop.learn.agent import Agent, Watcher
from graphshop.learn.shops import Source
from graphshop.runtime.compiling import helper, kernel
from graphshop.search.annealing import anneal
from graphshop.search.tabu import tabu_search
from graphshop.search.timetable import Timetable, begin_edits, edit, latest_end, open_timetable, retime, undo
from graphshop.shop.arrays import ShopArrays
from graphshop.shop.solution import Solution

_TABU_EFFORT, _ANNEALING_EFFORT = 30, 100


class Lesson(NamedTuple):
    seen: np.ndarray
    taken: np.ndarray  # the teacher's candidate
    regrets: np.ndarray  # what each candidate would add to the teacher's cost, in mean operations
    ratio: float | None  # the policy's cost over the teacher's


@dataclass(frozen=True)
class Teacher:
    source: Source
    agent: Agent
    effort: int | None

    def __call__(self, seed: int) -> Lesson:
        shop = self.source.draw(seed)
        own = roll_out(shop, self.agent)
        if shop.makespan and shop.plain:
            better = tabu_search(shop, own, iterations=(self.effort or _TABU_EFFORT) * len(shop.ops), seed=seed)
        else:
            iterations = (self.effort or _ANNEALING_EFFORT) * len(shop.ops)
            better = anneal(shop, own, iterations=iterations, seed=seed).solution
        unit = shop.mean_span * shop.mean_price
        return Lesson(*replay(shop, better, self.agent), (own.cost.value + unit) / (better.cost.value + unit))


def replay(shop: ShopArrays, solution: Solution, agent: Agent) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Dispatch as near to the solution as the candidates allow."""
    state, timetable = initial_state(shop, non_delay=False), open_timetable(shop, solution, None)
    watcher, taken = Watcher(agent, shop, state, room=len(shop.ops)), list[int]()
    regrets = np.zeros((len(shop.ops), MAX_CANDIDATES), np.float32)
    last_placed, followed = len(shop.ops) + np.arange(len(shop.machines)), 0
    while next_choice(shop, state):
        watcher.look()
        watcher.keep()
        candidate, followed = _judge(shop, state, timetable, last_placed, followed, regrets[len(taken)])
        taken.append(candidate)
        place(shop, state, int(state.candidates[candidate]))
    return watcher.seen, np.array(taken, np.int64), regrets[: len(taken)] / (shop.mean_span * shop.mean_price)


@kernel
def _judge(
    shop: ShopArrays, state: State, timetable: Timetable, last_placed: np.ndarray, followed: int, regrets: np.ndarray
) -> tuple[int, int]:
    """Bring the timetable in line with what has been placed, then try each candidate next on its machine."""
    turn = state.turn[0]
    for op in state.order[followed : turn.placed]:
        _put_next(shop, timetable, last_placed, state.choice[op])
        last_placed[shop.options[state.choice[op]].machine] = op
    cost, best, least = _cost(shop, timetable), 0, np.inf
    for candidate in range(turn.candidates):
        _put_next(shop, timetable, last_placed, state.candidates[candidate])
        regrets[candidate] = _cost(shop, timetable) - cost
        rank = regrets[candidate] if timetable.ledger[0].edits else -np.inf
        if rank < least:
            best, least = candidate, rank
        undo(shop, timetable)
    return best, turn.placed


@helper
def _put_next(shop: ShopArrays, timetable: Timetable, last_placed: np.ndarray, option: int) -> None:
    choice = shop.options[option]
    begin_edits(timetable)
    edit(shop, timetable, choice.op, last_placed[choice.machine], option, shop.ops[choice.op].hold)
    retime(shop, timetable, np.inf)


@helper
def _cost(shop: ShopArrays, timetable: Timetable) -> float:
    return timetable.ledger[0].charges + (latest_end(timetable) if shop.makespan else 0)
