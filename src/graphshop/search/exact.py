"""CP-SAT, started from a solution of ours, for proofs."""

import math
from concurrent.futures import ThreadPoolExecutor, wait
from fractions import Fraction
from typing import Any

import numpy as np

from graphshop.runtime.budget import Budget
from graphshop.runtime.errors import InputError, require
from graphshop.shop.arrays import NO_FAMILY, ShopArrays
from graphshop.shop.model import Shop
from graphshop.shop.solution import Solution, best_of, decode

MAX_OPTIONS = 20_000
MAX_CHANGEOVER_ARCS = 50_000
_WEIGHT_DENOMINATOR = 10_000


def refuse_what_is_not_modelled(shop: Shop, arrays: ShopArrays) -> None:
    require("ortools", extra="exact")
    problems = []
    closing = [
        m.name for m in shop.machines if m.calendar.shifts or any(end > shop.now for _, end in m.calendar.downtime)
    ]
    if closing:
        problems.append(f"calendars (shifts or downtime, as on machine {closing[0]})")
    if len(arrays.options) > MAX_OPTIONS:
        problems.append(f"more than {MAX_OPTIONS:,} pairs of operation and machine")
    demand = np.bincount(arrays.options["machine"], minlength=len(shop.machines))
    if sum(int(demand[m]) ** 2 for m in range(len(demand)) if _changeovers(arrays, m).any()) > MAX_CHANGEOVER_ARCS:
        problems.append(f"changeovers between more than {MAX_CHANGEOVER_ARCS:,} pairs of operations")
    if problems:
        raise InputError(*(f"The exact method cannot model {problem}. Use --method auto." for problem in problems))


def prove(
    shop: ShopArrays, start: Solution, bound: float, budget: Budget, workers: int, seed: int
) -> tuple[Solution, float]:
    """The best solution, and the best bound, that CP-SAT reaches."""
    from ortools.sat.python import cp_model

    model = _Model(shop, start, cp_model.CpModel())
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = min(budget.left, 1e9)
    solver.parameters.num_workers, solver.parameters.random_seed = workers, seed % 2**31
    solver.parameters.catch_sigint_signal = False
    with ThreadPoolExecutor(1) as thread:  # so that this one can hear Ctrl-C
        solving = thread.submit(solver.solve, model.model)
        while wait([solving], timeout=0.02).not_done:
            if budget.spent:
                solver.stop_search()
    if solving.result() not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return start, bound
    best = best_of([start, model.read(solver)])
    proven = solver.best_objective_bound / model.scale
    return best, best.cost.value if math.isclose(proven, best.cost.value, rel_tol=1e-12) else max(bound, proven)


def _changeovers(shop: ShopArrays, machine: int) -> np.ndarray:
    first, size = shop.machines[["first_changeover", "families"]][machine].tolist()
    return shop.changeovers[first : first + size * size].reshape(size, size)


class _Model:
    """An operation holds its machine from `begins` to `ends`, setup included."""

    def __init__(self, shop: ShopArrays, start: Solution, model: Any) -> None:
        self.shop, self.model = shop, model
        self.longest_setup = int(shop.ops["setup"].max() + shop.changeovers.max())
        self.horizon = start.cost.finish if shop.makespan else self._horizon()
        count = len(shop.ops)
        self.begins, self.ends = ([model.new_int_var(0, self.horizon, "") for _ in range(count)] for _ in range(2))
        self.used = [model.new_bool_var("") for _ in range(len(shop.options))]
        self.arcs: list[tuple[int, int, Any]] = []
        self._add_jobs()
        for machine in range(len(shop.machines)):
            self._add_machine(machine)
        self.scale = self._add_objective()
        for variable, end in zip(self.ends, start.times["end"].tolist(), strict=True):
            model.add_hint(variable, end)
        for option, op in enumerate(shop.options["op"].tolist()):
            model.add_hint(self.used[option], bool(start.choice[op] == option))

    def _horizon(self) -> int:
        shop = self.shop
        longest = np.maximum.reduceat(shop.options["duration"], shop.ops["first_option"]) + self.longest_setup
        return int(max(shop.jobs["ready"].max(), shop.ops["hold"].max()) + (longest + shop.ops["lag"]).sum())

    def _add_jobs(self) -> None:
        for op, row in enumerate(self.shop.ops):
            job = self.shop.jobs[row["job"]]
            ready = (
                int(job["ready"]) if op == job["first_op"] else self.ends[op - 1] + int(self.shop.ops["lag"][op - 1])
            )
            self.model.add(self.begins[op] == 0 if row["running"] else self.begins[op] >= ready)
            self.model.add_exactly_one(self.used[row["first_option"] : row["end_option"]])

    def _add_machine(self, machine: int) -> None:
        shop, model = self.shop, self.model
        options = np.flatnonzero(shop.options["machine"] == machine).tolist()
        changeovers = self._add_sequence(machine, options) if _changeovers(shop, machine).any() else {}
        intervals = []
        for option in options:
            op, duration = shop.options[["op", "duration"]][option].tolist()
            size = changeovers.get(option, 0) + int(shop.ops["setup"][op]) + duration
            intervals.append(
                model.new_optional_interval_var(self.begins[op], size, self.ends[op], self.used[option], "")
            )
            if shop.ops["pinned"][op]:
                model.add(self.ends[op] == int(shop.ops["hold"][op]) + duration).only_enforce_if(self.used[option])
        model.add_no_overlap(intervals)

    def _add_sequence(self, machine: int, options: list[int]) -> dict[int, Any]:
        """A circuit through the machine's operations carries the mounted family. Return each one's changeover."""
        shop, model, matrix = self.shop, self.model, _changeovers(self.shop, machine)
        found = {option: model.new_int_var(0, len(matrix) - 1, "") for option in options}
        changeovers, circuit = {}, [(0, 0, model.new_bool_var(""))]
        for node, option in enumerate(options, start=1):
            op, family = shop.options[["op", "family"]][option].tolist()
            first = model.new_bool_var("")
            circuit += [(0, node, first), (node, 0, model.new_bool_var("")), (node, node, ~self.used[option])]
            model.add(found[option] == int(shop.machines["mounted"][machine])).only_enforce_if(first)
            if shop.ops["running"][op]:
                model.add(first == 1)
            elif family != NO_FAMILY:
                changeovers[option] = model.new_int_var(0, self.longest_setup, "")
                model.add_element(found[option], matrix[:, family].tolist(), changeovers[option])
            for next_node, following in enumerate(options, start=1):
                next_op = int(shop.options["op"][following])
                if next_op > op or shop.ops["job"][next_op] != shop.ops["job"][op]:
                    arc = model.new_bool_var("")
                    circuit.append((node, next_node, arc))
                    self.arcs.append((op, next_op, arc))
                    model.add(self.begins[next_op] >= self.ends[op]).only_enforce_if(arc)
                    model.add(found[following] == (found[option] if family == NO_FAMILY else family)).only_enforce_if(
                        arc
                    )
        model.add_circuit(circuit)
        return changeovers

    def _add_objective(self) -> int:
        """Return the factor that makes the weights whole. They are rounded down, so that the bound holds."""
        jobs, model = self.shop.jobs, self.model
        ends = [self.ends[op - 1] for op in jobs["end_op"].tolist()]
        if self.shop.makespan:
            finish = model.new_int_var(0, self.horizon, "")
            model.add_max_equality(finish, ends)
            model.minimize(finish)
            return 1
        prices = [Fraction(str(price)) for price in jobs["price"].tolist()]
        scale = min(_WEIGHT_DENOMINATOR, math.lcm(*(price.denominator for price in prices)))
        terms = []
        for end, price, target in zip(ends, prices, jobs["target"].tolist(), strict=True):
            if price and target < self.horizon:
                late = model.new_int_var(0, self.horizon - target, "")
                model.add(late >= end - target)
                terms.append(int(price * scale) * late)
        model.minimize(sum(terms))
        return scale

    def read(self, solver: Any) -> Solution:
        begins, ends = ([solver.value(variable) for variable in variables] for variables in (self.begins, self.ends))
        # Operations of no length can tie, and then the circuits say which goes first.
        depth, job = np.zeros(len(ends), np.int64), self.shop.ops["job"]
        arcs = [(op, next_op) for op, next_op, arc in self.arcs if solver.value(arc)]
        arcs += [(op, op + 1) for op in np.flatnonzero(job[:-1] == job[1:]).tolist()]
        tied = [(op, next_op) for op, next_op in arcs if begins[op] == ends[next_op]]
        for _ in tied:
            for op, next_op in tied:
                depth[next_op] = max(depth[next_op], depth[op] + 1)
        order = np.lexsort((depth, ends, begins, ~self.shop.ops["running"]))
        return decode(self.shop, order, np.flatnonzero([solver.value(used) for used in self.used]))
