"""Dispatching rules. They never keep a machine waiting, and count work ahead in elapsed time, off-shift included."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product, zip_longest

import numpy as np

from graphshop.dispatch.scorer import Advance, Scorer, draw, take
from graphshop.dispatch.state import State, next_choice
from graphshop.runtime.compiling import helper, kernel
from graphshop.runtime.errors import InputError
from graphshop.shop.arrays import ShopArrays
from graphshop.shop.calendar import FOREVER
from graphshop.shop.timing import setup_time

RULES = ("fifo", "spt", "lpt", "mwkr", "mopnr", "edd", "wspt", "cr", "atc", "atcs", "covert")
FIFO, SPT, LPT, MWKR, MOPNR, EDD, WSPT, CR, ATC, ATCS, COVERT = range(len(RULES))

Tuning = tuple[int, float, float, float]  # a rule as kernels take it

_TINY = 1e-9
_FAR = 1e6  # in mean spans: where a job with no due date is due
_GRIDS: dict[str, tuple[tuple[float, ...], ...]] = {  # look-ahead, waiting, setup aversion
    "atc": ((0.5, 1.0, 2.0, 4.0, 8.0, 16.0), (0.0, 0.5, 1.5), (2.0,)),
    "atcs": ((1.0, 2.0, 4.0, 8.0, 16.0), (0.0, 1.0), (0.5, 2.0, 6.0)),
    "covert": ((0.5, 1.0, 2.0, 4.0, 8.0, 16.0), (0.0, 0.5, 1.5), (2.0,)),
}


@dataclass(frozen=True)
class Rule(Scorer):
    """`look_ahead` is the k of ATC and COVERT; a later step is expected to wait `waiting` times its own length."""

    name: str
    look_ahead: float = 2.0
    waiting: float = 0.5
    setup_aversion: float = 2.0
    non_delay = True

    def scoring(self, shop: ShopArrays, state: State) -> Callable[[], np.ndarray]:
        scores = np.zeros(len(state.candidates))
        return lambda: scores[: _score(shop, state, self.tuning, scores)]

    def advancing(self, shop: ShopArrays, state: State, temperature: float, random: np.ndarray) -> Advance:
        scores = np.zeros(len(state.candidates))
        return lambda decisions: _advance(shop, state, self.tuning, scores, temperature, random, decisions)

    @property
    def tuning(self) -> Tuning:
        return RULES.index(self.name), float(self.look_ahead), float(self.waiting), float(self.setup_aversion)


def variants(name: str, shop: ShopArrays) -> list[Rule]:
    """A rule at each setting that matters on this shop, the usual one first. Its strong form is the best of them."""
    if name not in RULES:
        raise InputError(f'"{name}" is not a rule. Choose from {", ".join(RULES)}.')
    if name not in _GRIDS:
        return [Rule(name)]
    look_aheads, waitings, aversions = _GRIDS[name]
    usual = Rule(name)
    if (shop.jobs["due"] == FOREVER).all():
        look_aheads, waitings = (usual.look_ahead,), (usual.waiting,)
    if not (shop.has_changeovers or shop.ops["setup"].any()):
        aversions = (usual.setup_aversion,)
    return list(dict.fromkeys([usual, *(Rule(name, *grid) for grid in product(look_aheads, waitings, aversions))]))


def every_rule(shop: ShopArrays) -> list[Rule]:
    """All variants of all rules, the most promising first."""
    promising = ("mwkr", "mopnr", "fifo", "atcs") if shop.makespan else ("atcs", "covert", "atc")
    each = [variants(name, shop) for name in dict.fromkeys((*promising, *RULES))]
    return [rule for rank in zip_longest(*each) for rule in rank if rule]


@kernel
def _advance(
    shop: ShopArrays,
    state: State,
    rule: Tuning,
    scores: np.ndarray,
    temperature: float,
    random: np.ndarray,
    decisions: int,
) -> bool:
    for _ in range(decisions):
        if not next_choice(shop, state):
            return True
        take(shop, state, draw(scores, _score(shop, state, rule, scores), temperature, random))
    return False


@kernel
def _score(shop: ShopArrays, state: State, rule: Tuning, scores: np.ndarray) -> int:
    turn = state.turn[0]
    for index in range(turn.candidates):
        option = state.candidates[index]
        setup = setup_time(shop, option, state.machines[turn.machine].mounted)
        ready = state.jobs[shop.ops[shop.options[option].op].job].ready
        scores[index] = priority(shop, rule, option, setup, ready, turn.now, shop.mean_duration, shop.mean_span)
    return turn.candidates


@helper
def priority(
    shop: ShopArrays,
    rule: Tuning,
    option: int,
    setup: int,
    ready: int,
    now: int,
    mean_duration: float,
    mean_span: float,
) -> float:
    name, look_ahead, waiting, setup_aversion = rule
    op = shop.options[option].op
    operation = shop.ops[op]
    job = shop.jobs[operation.job]
    busy = (shop.options[option].duration + setup) / mean_duration + _TINY
    work = (operation.span + operation.tail) / mean_span + _TINY
    time_left = min((job.due - now) / mean_span, _FAR)
    if name == FIFO:
        return -float(ready)
    if name == SPT:
        return -busy
    if name == LPT:
        return float(shop.options[option].duration)
    if name == MWKR:
        return work
    if name == MOPNR:
        return job.end_op - op + work / (1 + work)
    if name == EDD:
        return -time_left
    if name == WSPT:
        return job.weight / busy
    if name == CR:
        return -time_left / work if time_left > 0 else -time_left * work
    slack = max(0.0, time_left - work - waiting * operation.tail / mean_span)
    if name == COVERT:
        urgency = 1 - slack / (look_ahead * work)
        return job.weight / busy * urgency if urgency > 0 else urgency
    index = np.log(job.weight / busy + _TINY) - slack / look_ahead
    return index - setup_aversion * setup / mean_duration if name == ATCS else index
