"""The shops to train on: generated ones, or a folder of the user's."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from graphshop.engine.build import build_problem
from graphshop.engine.problem import Problem
from graphshop.runtime.errors import InputError
from graphshop.shop.calendar import FOREVER
from graphshop.shop.generate import KINDS, generate_shop
from graphshop.shop.plan import choose_objective
from graphshop.shop.traits import MACHINE_TRAITS, refuse_traits

MAX_OPERATIONS = 5_000  # of one shop: every decision's view is held in memory
SIZES = {  # the least and most jobs, and machines
    "classic": ((10, 40), (10, 20)),
    "two-stage": ((12, 50), (10, 20)),
    "flexible": ((8, 35), (4, 16)),
    "plant": ((20, 70), (6, 20)),
}


@dataclass(frozen=True)
class Generated:
    kinds: tuple[str, ...]
    objective: str | None = None
    jobs: tuple[int, int] | None = None
    machines: tuple[int, int] | None = None

    def draw(self, seed: int) -> Problem:
        rng = np.random.default_rng(seed)
        kind = str(rng.choice(self.kinds))
        ranges = self.jobs or SIZES[kind][0], self.machines or SIZES[kind][1]
        jobs, machines = (round(math.exp(rng.uniform(math.log(low), math.log(high)))) for low, high in ranges)
        shop = generate_shop(kind, jobs=jobs, machines=machines, seed=seed)
        _refuse_large(shop.name, shop.num_operations)
        # Some plants are planned for flow time, so that one set of weights serves both objectives.
        usual = "flowtime" if kind == "plant" and rng.random() < 0.15 else None
        return build_problem(shop, choose_objective(shop, self.objective or usual))


@dataclass(frozen=True, eq=False)
class Given:
    shops: tuple[Problem, ...]

    def draw(self, seed: int) -> Problem:
        return self.shops[np.random.default_rng(seed).integers(len(self.shops))]


Source = Generated | Given


def open_source(
    shops: str, objective: str | None, jobs: tuple[int, int] | None, machines: tuple[int, int] | None
) -> Source:
    """`shops` is a folder, or kinds of shop joined by commas."""
    kinds = tuple(kind.strip() for kind in shops.split(","))
    if set(kinds) <= set(KINDS):
        if objective == "tardiness" and "plant" not in kinds:
            raise InputError(f"Tardiness needs due dates, which {shops} shops lack. Train on the kind plant.")
        return Generated(kinds, objective, jobs, machines)
    if not Path(shops).is_dir():
        raise InputError(f'"{shops}" is neither a folder nor kinds of shop ({", ".join(KINDS)}).')
    from graphshop.formats.read import read_shop
    from graphshop.solving.bench import shop_paths

    given = []
    for path in shop_paths(Path(shops)):
        shop = read_shop(path)
        _refuse_large(str(path), shop.num_operations)
        refuse_traits(shop, MACHINE_TRAITS - {"pins"}, "Training", f"Train on a copy of {path} without them.")
        given.append(build_problem(shop, choose_objective(shop, objective)))
    if objective == "tardiness" and all((problem.jobs["due"] == FOREVER).all() for problem in given):
        raise InputError(f"Tardiness needs due dates, which no shop in {shops} has.")
    return Given(tuple(given))


def _refuse_large(name: str, operations: int) -> None:
    if operations > MAX_OPERATIONS:
        raise InputError(
            f"{name} has {operations:,} operations; training takes at most {MAX_OPERATIONS:,} a shop. "
            "A policy trained on small shops runs on large ones."
        )
