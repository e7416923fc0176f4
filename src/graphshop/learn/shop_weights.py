"""The weights from which a policy for real shops starts, and those that evolution tunes.

Evolution can fit a few hundred weights in an hour, not thousands. So the network starts sparse, with each channel set
to carry one thing. The main one is the worth of the resources' time that a job still needs: a job is urgent when its
own price is high against that, as in bottleneck dynamics (Morton and Pentico 1993).
"""

from collections.abc import Mapping
from itertools import pairwise, product

import numpy as np

from graphshop.policy.shop_features import SHOP

BIAS = "bias"
_SHIFT = 4.0  # added before the ReLU and taken away after it, so that a channel can be negative
_KNOTS = (0.0, 0.15, 0.4, 1.0, 2.5, 8.0)  # a ReLU at each makes a logarithm of straight pieces
_SLOPES = [np.log((b + 0.15) / (a + 0.15)) / (b - a) for a, b in pairwise(_KNOTS)]

_COST = {"serves.price": 1.0, "staffs.price": 1.0, "equips.price": 1.0}
_TUNED_COST = ("serves.pressure", "staffs.pressure", "equips.pressure", "serves.changeovers", "serves.takes_loads")
_ROUNDS: tuple[dict[str, dict[str, dict[str, float]]], ...] = (
    {
        "job": {
            "cost": _COST | dict.fromkeys(_TUNED_COST, 0.0),
            "overload_ahead": {"serves.overload": 0.7},
            "people_ahead": {"staffs.overload": 0.5},
            "tools_ahead": {"equips.overload": 1.0},
            "next_price": {"awaits.log_price": 1.5},
            "next_crowd": {"awaits.work_near": 2.0},
            "assembly_work": {"needs.work_left": 1.0},
            "assembly_ready": {"needs.ready": 1.0},
            "component_ready": {"feeds.is_component": 1.0},
        },
        "machine": {"urgency_coming": {"nears.urgency": 2.0}},
        "team": {"urgency_ahead": {"loads_team.urgency": 2.0}},
        "tool": {"urgency_ahead": {"loads_tool.urgency": 3.0}},
        "recipe": {"urgency_ahead": {"fills.urgency": 2.0}},
    },
    {
        "job": {"whole_cost": {"own.cost": 1.0, "needs.cost": 0.5, "feeds.cost": 0.5}},
    },
    {
        "job": {f"over_{knot}": {"own.whole_cost": 1.0, BIAS: -knot} for knot in _KNOTS[:-1]},
    },
    {
        "job": {
            "log_cost": {BIAS: -1.5}
            | {f"own.over_{knot}": bend for knot, bend in zip(_KNOTS, np.diff([0, *_SLOPES]), strict=False)}
        },
    },
)
CHANNELS = {
    kind: [*features, *(name for added in _ROUNDS for name in added.get(kind, ()))]
    for kind, features in SHOP.kinds.items()
}
FEATURES = list(SHOP.candidates)


def _is_signed(name: str) -> bool:
    return name not in ("cost", "whole_cost") and not name.startswith("over_")


def first_weights(like: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    tensors = {name: t * (not name.startswith(("embed", "rounds", "out", "priority"))) for name, t in like.items()}
    for kind in SHOP.kinds:
        tensors[f"embed.{kind}.weight"][:] = np.eye(*tensors[f"embed.{kind}.weight"].shape)
    for number, added in enumerate(_ROUNDS):
        for kind, sums in added.items():
            for name, terms in sums.items():
                row, shift = CHANNELS[kind].index(name), _SHIFT * _is_signed(name)
                tensors[f"embed.{kind}.bias"][row] = -shift
                tensors[f"rounds.{number}.{kind}_own.bias"][row] = shift + terms.get(BIAS, 0)
                for term, weight in terms.items():
                    if term != BIAS and (at := place(number, kind, term))[0] in tensors:
                        tensors[at[0]][row, at[1]] = weight
    return tensors


def place(number: int, kind: str, term: str) -> tuple[str, int]:
    source, _, channel = term.partition(".")
    if source == "own":
        return f"rounds.{number}.{kind}_own.weight", CHANNELS[kind].index(channel)
    return f"rounds.{number}.{source}.linear.weight", CHANNELS[SHOP.relations[source][0]].index(channel)
