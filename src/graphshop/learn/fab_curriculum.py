"""Training a policy to dispatch a fab, by evolution strategies on runs that begin with the fab already full."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn

import numpy as np

from graphshop.learn.curriculum import VALIDATION_SEED, Curriculum
from graphshop.learn.evolution import both_ways
from graphshop.learn.fab_weights import scales_of
from graphshop.learn.settings import PRESETS, Settings
from graphshop.learn.sparse_evolution import PAIRS, Change, Trial, orthogonal_changes
from graphshop.policy.policy_file import PolicyFile
from graphshop.runtime.errors import InputError
from graphshop.runtime.workers import Workers
from graphshop.shop.fab import MAX_DAYS, MINUTES_A_DAY, Fab
from graphshop.simulate.fab import FabRun, read_fab
from graphshop.simulate.fab.capacity import loads, raw_process_time, visits
from graphshop.simulate.fab.methods import Method, open_method, policy_method
from graphshop.simulate.fab.simulation import FabSimulation, refuse_bad_days
from graphshop.simulate.fab.state import FabState

_FOR_SHOPS = ("shops", "jobs", "machines", "objective", "scenario", "teacher_effort")  # settings
_STARTS = 4  # states of each fab from which runs begin, half a run apart
_RUN_LENGTH = 4.5  # in raw process times
# Of a run. Hurrying the lots that are nearly done empties a fab for about a cycle time, and then it fills up again.
_UNMEASURED = 0.45
_RUNS_OF_RELEASES = 2 + _STARTS / 2  # filling the fab, the starts, and a run from the last
_VALIDATION_VISITS = 100_000  # at the least, whatever the size of a round

# What a change of 1 % in the work in progress is worth, against one in these.
_HOT_WEIGHT, _MISSED_WEIGHT, _LATE_WEIGHT = 0.25, 0.1, 0.1


def fab_cost(run: FabRun) -> float:
    """Mostly the work in progress, which is cycle time by Little's law, but also counts the lots that never finish."""
    regular = min(order.priority for order in run.fab.orders)
    hot = [(times.x_factor, times.lots) for (_, priority), times in run.cycle_times.items() if priority > regular]
    hot_x_factor = sum(x_factor * lots for x_factor, lots in hot) / sum(lots for _, lots in hot) if hot else 1.0
    shares = _MISSED_WEIGHT * run.queue_time_missed + _LATE_WEIGHT * (1 - (run.on_time or 0))
    return float((run.wip + 1e-6) * hot_x_factor**_HOT_WEIGHT * np.exp(shares))


@dataclass(frozen=True)
class _Case:
    """A fab, the length of its runs, and what they cost."""

    fab: Fab
    days: float
    visits: int  # about so many in a run
    objective: Callable[[FabRun], float]

    def starts(self, method: Method, seed: int, count: int) -> list[FabState]:
        states: list[FabState] = []
        for days in (1.5 * self.days, *[self.days / 2] * (count - 1)):
            simulation = FabSimulation(self.fab, method, seed + len(states), days, start=states[-1] if states else None)
            simulation.run()
            states.append(simulation.state)
        return states

    def cost(self, method: Method, start: FabState, seed: int) -> float:
        run = FabSimulation(self.fab, method, seed, self.days, _UNMEASURED * self.days, start=start).run()
        return max(self.objective(run), 1e-9)  # costs are compared by their ratio

    def validation_cost(self, method: Method) -> float:
        return self.cost(method, self.starts(method, VALIDATION_SEED + 1, 1)[0], VALIDATION_SEED)


class Fabs(Curriculum):
    def __init__(self, settings: Settings, first: PolicyFile, objective: Callable[[FabRun], float] = fab_cost) -> None:
        super().__init__(settings)
        self._scales = scales_of(first.tensors)
        self._cases = [_case(folder, settings.round_size / (2 * PAIRS), objective) for folder in settings.fabs]
        self._starts = [case.starts(policy_method(first, case.fab), settings.seed, _STARTS) for case in self._cases]
        self._validation = [_case(folder, _VALIDATION_VISITS, objective) for folder in settings.fabs]
        self._by_rules = [case.validation_cost(open_method("rule:fab", case.fab)) for case in self._validation]

    def gather(self, method: str, policy: PolicyFile, pool: Workers, rng: np.random.Generator) -> list[Any]:
        starts = [(case, start) for case, own in zip(self._cases, self._starts, strict=True) for start in own]
        seeds, order = rng.integers(2**62, size=PAIRS).tolist(), rng.permutation(max(PAIRS, len(starts)))
        tasks = [
            (change, *starts[order[pair] % len(starts)], seeds[pair])
            for pair, change in enumerate(orthogonal_changes(self._scales, rng))
        ]
        return list(pool.map(partial(_try_change, policy, self._settings.spread), tasks))

    def validate(self, policy: PolicyFile) -> float:
        costs = [case.validation_cost(policy_method(policy, case.fab)) for case in self._validation]
        return float(np.exp(np.log(np.divide(costs, self._by_rules)).mean()))

    def _teacher(self, agent: Any) -> NoReturn:
        raise NotImplementedError("A fab is trained by evolution alone.")


def refuse_bad_settings(settings: Settings) -> None:
    """Those of a fab's training, or those that only a fab's could use."""
    usual = PRESETS["fab"]
    refuse_settings_for_shops(settings)
    if not settings.fabs:
        if settings.design.for_fabs:
            raise InputError("Name the fab to train on: graphshop train FAB_FOLDER.")
    elif set(settings.methods) != {"evolution"}:
        raise InputError('A fab\'s policy is trained by evolution alone, as in the preset "fab".')
    elif settings.design not in (usual.design, replace(usual.design, encoder="none")):
        raise InputError('A fab\'s policy has the features, width and rounds of the preset "fab".')


def refuse_settings_for_shops(settings: Settings) -> None:
    unused = [name for name in _FOR_SHOPS if getattr(settings, name) != getattr(PRESETS["fab"], name)]
    if settings.fabs and unused:
        raise InputError(f"For a fab, leave out --{unused[0].replace('_', '-')}.")


def _case(folder: str, fewest_visits: float, objective: Callable[[FabRun], float]) -> _Case:
    fab = read_fab(folder)
    orders = [order for order in fab.orders if order.releases > 1]
    if not orders:
        raise InputError(f"{folder}: training needs a steady flow of lots, but no order in order.txt repeats.")
    rates = np.array([order.lots / order.interval.mean for order in orders]) * MINUTES_A_DAY
    steps = {product: sum(visits(route)) for product, route in fab.routes.items()}
    raw = {key: raw_process_time(fab, *key) for key in {(order.product, order.wafers) for order in orders}}
    visits_a_day = rates @ [steps[order.product] for order in orders]
    raw_days = np.average([raw[order.product, order.wafers] for order in orders], weights=rates) / MINUTES_A_DAY
    days = float(min(max(_RUN_LENGTH * raw_days, fewest_visits / visits_a_day, 1), MAX_DAYS / _RUNS_OF_RELEASES))
    refuse_bad_days(fab, needed := days * _RUNS_OF_RELEASES, 0)
    if not any(order.lots_between((needed - 1) * MINUTES_A_DAY, needed * MINUTES_A_DAY) for order in orders):
        raise InputError(
            f"{folder}: training simulates {needed:,.0f} days, but order.txt releases no lots by then. Raise RPT#."
        )
    # Queues that grow without end make every run slower than the last, and their cost says nothing of a policy.
    family, load = max(loads(fab, 0, needed * MINUTES_A_DAY).items(), key=lambda each: each[1])
    if load >= 1:
        raise InputError(
            f"{folder} is overloaded: the work released takes {100 * load:,.0f} % of the time of {family}. "
            "Training needs a steady fab, so add tools or release fewer lots."
        )
    return _Case(fab, days, max(1, round(days * visits_a_day)), objective)


def _try_change(policy: PolicyFile, spread: float, task: tuple[Change, _Case, FabState, int]) -> Trial:
    """The change and its opposite meet the same random numbers."""
    change, case, start, seed = task
    costs = [case.cost(policy_method(each, case.fab), start, seed) for each in both_ways(policy, change, spread)]
    return Trial(change, float(np.log(costs[1] / costs[0])), 2 * case.visits)
