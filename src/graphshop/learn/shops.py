"""The shops to train on: generated ones, or a folder of the user's."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from graphshop.engine.build import build_problem
from graphshop.engine.problem import Problem
from graphshop.formats.shop_folder import read_one_of_many, shop_paths
from graphshop.learn.settings import Settings
from graphshop.policy.policy_file import Design
from graphshop.runtime.errors import InputError
from graphshop.shop.calendar import FOREVER
from graphshop.shop.generate import generate_shop
from graphshop.shop.generate.traits import TRAITS
from graphshop.shop.model import Shop
from graphshop.shop.plan import choose_objective
from graphshop.shop.traits import MACHINE_TRAITS, refuse_traits

MAX_OPERATIONS = 5_000  # of one shop: every decision's view is held in memory
MAX_OPERATIONS_OF_REAL_SHOPS = 20_000  # their policy's decisions share one graph
REAL = "real"  # a plant with a random mix of traits
_FOR_REAL_SHOPS = 'Begin with the preset "shop", whose policy sees the whole shop.'
SIZES = {  # the least and most jobs, and machines
    "classic": ((10, 40), (10, 20)),
    "two-stage": ((12, 50), (10, 20)),
    "flexible": ((8, 35), (4, 16)),
    "plant": ((20, 70), (6, 20)),
    REAL: ((30, 250), (10, 30)),
}


@dataclass(frozen=True)
class Generated:
    kinds: tuple[str, ...]
    objective: str | None = None
    jobs: tuple[int, int] | None = None
    machines: tuple[int, int] | None = None
    most_operations: int = MAX_OPERATIONS

    def draw(self, seed: int) -> Problem:
        return build_problem(*self.shop(seed))

    def shop(self, seed: int) -> tuple[Shop, str]:
        """With its objective."""
        rng = np.random.default_rng(seed)
        kind = str(rng.choice(self.kinds))
        ranges = self.jobs or SIZES[kind][0], self.machines or SIZES[kind][1]
        jobs, machines = (round(math.exp(rng.uniform(math.log(low), math.log(high)))) for low, high in ranges)
        traits: list[str] = []
        if kind == REAL:
            kind, share = "plant", rng.choice([0.6, 1.0])
            traits = [name for name in TRAITS if rng.random() < share]
        shop = generate_shop(kind, jobs=jobs, machines=machines, seed=seed, traits=traits)
        refuse_large(shop.name, shop.num_operations, self.most_operations)
        # Some plants are planned for flow time, so that one set of weights serves both objectives.
        usual = "flowtime" if kind == "plant" and rng.random() < 0.15 else None
        return shop, choose_objective(shop, self.objective or usual)


@dataclass(frozen=True, eq=False)
class Given:
    shops: tuple[Problem, ...]

    def draw(self, seed: int) -> Problem:
        return self.shops[np.random.default_rng(seed).integers(len(self.shops))]


Source = Generated | Given


def open_source(settings: Settings, design: Design) -> Source:
    """`settings.shops` is a folder, or kinds of shop joined by commas."""
    shops, objective = settings.shops, settings.objective
    most = MAX_OPERATIONS_OF_REAL_SHOPS if design.for_real_shops else MAX_OPERATIONS
    kinds = tuple(kind.strip() for kind in shops.split(","))
    if set(kinds) <= set(SIZES):
        if REAL in kinds and not design.for_real_shops:
            raise InputError(f"This policy sees machines alone. {_FOR_REAL_SHOPS}")
        if objective == "tardiness" and not {"plant", REAL} & set(kinds):
            raise InputError(f"Tardiness needs due dates, which {shops} shops lack. Train on the kind plant.")
        return Generated(kinds, objective, settings.jobs, settings.machines, most)
    if not Path(shops).is_dir():
        raise InputError(f'"{shops}" is neither a folder nor kinds of shop ({", ".join(SIZES)}).')
    given = []
    for path, shop in read_folder(shops, most):
        if not design.for_real_shops:
            refuse_traits(shop, MACHINE_TRAITS - {"pins"}, "Training", f"{path} has them. {_FOR_REAL_SHOPS}")
        given.append(build_problem(shop, choose_objective(shop, objective)))
    if objective == "tardiness" and all((problem.jobs["due"] == FOREVER).all() for problem in given):
        raise InputError(f"Tardiness needs due dates, which no shop in {shops} has.")
    return Given(tuple(given))


def read_folder(folder: str, most_operations: int) -> Iterator[tuple[Path, Shop]]:
    """What may have been misread is said at once, before any time is spent on it."""
    for path in shop_paths(Path(folder)):
        shop = read_one_of_many(path)
        refuse_large(str(path), shop.num_operations, most_operations)
        for line in shop.warnings:
            warnings.warn(line, stacklevel=1)
        yield path, shop


def refuse_large(name: str, operations: int, most: int) -> None:
    if operations > most:
        raise InputError(
            f"{name} has {operations:,} operations; training takes at most {most:,} a shop. "
            "A policy trained on small shops runs on large ones."
        )
