"""Everything that decides what a training run does."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from types import UnionType
from typing import Any, get_args

import numpy as np

from graphshop.policy.policy_file import Design
from graphshop.runtime.errors import InputError

METHODS = ("imitation", "ppo", "evolution")

_ABOVE_ZERO = {  # and at most so much
    "decisions": 10**15,
    "batch": 10**9,
    "round_size": 10**7,
    "epochs": 10**6,
    "teacher_effort": 10**9,
    "learning_rate": 10**6,
    "tolerance": 10**9,
    "spread": 10**6,
    "clip": 10**9,
    "rollouts": 1000,
    "temperature": 10**6,
}
_ZERO_OR_MORE = ("seed", "value_weight", "entropy_weight")
_MOST_JOBS = 5_000
_KINDS = {
    int: "a whole number",
    float: "a number",
    str: "a text",
    tuple[str, ...]: 'a tuple of names, such as ("imitation", "ppo")',
    tuple[int, int]: "the least and the most, such as (10, 20)",
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The same settings give the same policy, whatever the workers, and whether or not the run was resumed."""

    methods: tuple[str, ...] = ("imitation",)  # in this order
    decisions: int = 200_000  # to learn from, with each method
    shops: str = "classic,two-stage"  # kinds of shop to generate, or a folder
    jobs: tuple[int, int] | None = None  # the least and most in a generated shop; None: as suits the kind
    machines: tuple[int, int] | None = None
    objective: str | None = None
    scenario: str | None = None  # to dispatch live, in place of the four above: a name, a .toml file, or "mixed"
    fabs: tuple[str, ...] = ()  # or folders of wafer fabs; begin with the preset "fab"
    design: Design = field(default_factory=Design)
    start_from: str | None = None  # a policy to go on training, whose design then counts
    seed: int = 0
    learning_rate: float | None = None  # at its peak; None: as suits the method
    batch: int = 128
    round_size: int = 16_000  # about how many operations are planned between two passes of learning

    # Imitation
    teacher_effort: int | None = None  # iterations of search for each operation; live, generations of tuning
    teacher: str | None = None  # live: a policy to imitate, in place of a tuned formula
    tolerance: float = 0.5  # a candidate that costs this many mean operations is e times less likely in the label

    # Evolution
    spread: float = 0.02  # of the changes that are tried on each weight

    # PPO
    epochs: int = 1
    clip: float = 0.2
    gae_lambda: float = 0.95
    value_weight: float = 0.5
    entropy_weight: float = 0.01
    rollouts: int = 1  # of each case; with more than one, they are each other's baseline, in place of a learned value
    temperature: float = 1.0  # at which those rollouts draw their decisions

    def __post_init__(self) -> None:
        for each in fields(self):
            value = _plain(getattr(self, each.name))
            is_whole = each.type is int and isinstance(value, float) and value.is_integer()  # as in decisions=2e6
            object.__setattr__(self, each.name, int(value) if is_whole else value)
        if problems := list(self._wrong_types()) or list(self._wrong_values()):
            raise InputError(*problems)

    def _wrong_types(self) -> Iterator[str]:
        for each in fields(self):
            value = getattr(self, each.name)
            kinds: tuple[Any, ...] = get_args(each.type) if isinstance(each.type, UnionType) else (each.type,)
            if not any(_is_a(value, kind) for kind in kinds):
                wanted = _KINDS.get(kinds[0], f"a {kinds[0].__name__}")
                yield f"The setting {each.name} must be {wanted}, not {value!r}."

    def _wrong_values(self) -> Iterator[str]:
        for name in self.methods or ("",):
            if name not in METHODS:
                yield f'"{name}" is not a way to train. Choose from {", ".join(METHODS)}.'
        for name, most in _ABOVE_ZERO.items():
            if (value := getattr(self, name)) is not None and not 0 < value <= most:
                yield f"{_spoken(name)} must be above 0 and at most {most:,}, not {value}."
        for name in _ZERO_OR_MORE:
            if not 0 <= (value := getattr(self, name)) < math.inf:
                yield f"{_spoken(name)} must be 0 or more, not {value}."
        for name in ("jobs", "machines"):
            if (sizes := getattr(self, name)) and not 1 <= sizes[0] <= sizes[1] <= _MOST_JOBS:
                yield f"The range of {name} must lie within 1 to {_MOST_JOBS:,}, and not end below its start."
        if not 0 <= self.gae_lambda <= 1:
            yield f"The GAE lambda must be from 0 to 1, not {self.gae_lambda}."
        for name in ("shops", "scenario", "start_from", "teacher"):
            if (value := getattr(self, name)) is not None and not value.strip():
                yield f"The setting {name} is empty."
        if self.teacher and (self.scenario is None or self.teacher_effort or "imitation" not in self.methods):
            yield "A teacher is for imitation on a scenario, and takes no teacher effort."
        if self.rollouts > 1 and "ppo" not in self.methods:
            yield "Several rollouts are for PPO. Add it to the methods."
        if self.temperature != 1 and self.rollouts == 1:
            yield "A temperature is for PPO with several rollouts."


def _plain(value: Any) -> Any:
    """Paths, lists and NumPy's numbers, as the types that a checkpoint's header can hold."""
    if isinstance(value, list | tuple):
        return tuple(map(_plain, value))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, np.generic) else value


def _is_a(value: Any, kind: Any) -> bool:
    if parts := get_args(kind):
        fits = isinstance(value, tuple) and (parts[-1] is ... or len(value) == len(parts))
        return fits and all(_is_a(item, parts[0]) for item in value)
    return isinstance(value, int | float if kind is float else kind)


def _spoken(name: str) -> str:
    return name.replace("_", " ").capitalize()


_REAL_SHOPS = Design(features="shop-1", encoder="rgcn", width=32, rounds=4)
_LIVE_PPO = Settings(
    methods=("ppo",),
    start_from="live-first.safetensors",
    scenario="mixed",
    decisions=3_500_000,
    rollouts=4,
    gae_lambda=0.88,
    entropy_weight=0.02,
    batch=2048,
)

# What made each shipped policy, in one stage or several; and the set-up of L2D (Zhang et al. 2020).
PRESETS = {
    "classic-first": Settings(decisions=2_000_000),
    "classic": Settings(
        methods=("evolution",),
        start_from="classic-first.safetensors",
        shops="classic,classic,classic,classic,two-stage",
        jobs=(12, 55),
        decisions=22_000_000,
        round_size=30_000,
        learning_rate=1.2e-3,
    ),
    "flexible": Settings(shops="flexible", decisions=400_000),
    "plant-first": Settings(shops="plant", decisions=400_000),
    "plant": Settings(
        methods=("evolution",),
        start_from="plant-first.safetensors",
        shops="plant",
        decisions=6_000_000,
        round_size=10_000,
    ),
    "shop": Settings(
        methods=("evolution",),
        design=_REAL_SHOPS,
        shops="real",
        decisions=100_000_000,
        round_size=120_000,
        spread=1.0,
        learning_rate=0.22,
    ),
    "large-plant": Settings(
        methods=("evolution",),
        design=_REAL_SHOPS,
        shops="plant",
        jobs=(150, 700),
        machines=(16, 50),
        decisions=130_000_000,
        round_size=200_000,
        spread=1.0,
        learning_rate=0.35,
    ),
    "ppo": Settings(methods=("ppo",), shops="classic", jobs=(10, 25), machines=(8, 15), decisions=600_000),
    "live": Settings(scenario="mixed", design=Design(rounds=2), teacher_effort=800, decisions=240_000),
    "live-first": Settings(
        scenario="mixed", design=Design(rounds=1), teacher="live-1", tolerance=2.0, decisions=300_000, batch=256
    ),
    "live-ppo": _LIVE_PPO,
    "live-ppo-more": replace(
        _LIVE_PPO, start_from="live-ppo.safetensors", seed=1, decisions=8_000_000, gae_lambda=0.92
    ),
    "fab": Settings(
        methods=("evolution",),
        design=Design(features="fab-1", encoder="rgcn", width=16, rounds=2),
        decisions=250_000_000,
        round_size=10_000_000,
        spread=0.5,
    ),
    "l2d": Settings(
        methods=("ppo",),
        shops="classic",
        jobs=(6, 6),
        machines=(6, 6),
        design=Design(features="whole-1", encoder="gin", width=64, rounds=2),
        round_size=1500,
        gae_lambda=1.0,
    ),
}
