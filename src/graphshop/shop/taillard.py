"""Taillard's job shops ta01 to ta80, rebuilt from their seeds (Benchmarks for basic scheduling problems, 1993)."""

import csv
from collections.abc import Callable
from functools import cache
from importlib.resources import files

from graphshop.shop.model import Job, Machine, Operation, Shop

_MODULUS = 2**31 - 1


@cache
def taillard_seeds() -> dict[str, tuple[int, ...]]:
    """Jobs, machines, time seed and machine seed, by instance name."""
    _, *rows = csv.reader(files(__package__).joinpath("taillard_seeds.csv").read_text().splitlines())
    return {name: tuple(map(int, numbers)) for name, *numbers in rows}


def taillard(name: str) -> Shop:
    """The instance of that name. Jobs, steps and machines count from 0."""
    num_jobs, num_machines, time_seed, machine_seed = taillard_seeds()[name]
    draw_time, draw_machine = _uniform(time_seed), _uniform(machine_seed)
    names = [str(machine) for machine in range(num_machines)]
    jobs = []
    for job in range(num_jobs):
        route = names.copy()
        for step in range(num_machines):
            other = draw_machine(step, num_machines - 1)
            route[step], route[other] = route[other], route[step]
        operations = (Operation(str(step), {machine: draw_time(1, 99)}) for step, machine in enumerate(route))
        jobs.append(Job(str(job), tuple(operations)))
    return Shop(tuple(jobs), tuple(map(Machine, names)), name=name)


def _uniform(state: int) -> Callable[[int, int], int]:
    """Whole numbers from low to high, both included, by Lehmer's generator."""

    def draw(low: int, high: int) -> int:
        nonlocal state
        state = state * 16807 % _MODULUS
        return low + int(state / _MODULUS * (high - low + 1))

    return draw
