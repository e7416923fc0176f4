"""The weights from which a policy for real shops starts, and those that evolution tunes.

Evolution can fit a few hundred weights in minutes, but not thousands. So the network starts sparse, with each channel
set to carry one thing. The main one is the worth of the resources' time that a job still needs: a job is urgent when
its own price is high against that, as in bottleneck dynamics (Morton and Pentico 1993).
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise, product

import numpy as np

from graphshop.learn.sparse_weights import BIAS, Round, SparseRounds
from graphshop.policy.shop_features import SHOP

_KNOTS = (0.0, 0.15, 0.4, 1.0, 2.5, 8.0)  # a ReLU at each makes a logarithm of straight pieces
_SLOPES = [np.log((b + 0.15) / (a + 0.15)) / (b - a) for a, b in pairwise(_KNOTS)]
_BENDS = {f"over_{knot}": (knot, bend) for knot, bend in zip(_KNOTS, np.diff([0, *_SLOPES]), strict=False)}
_NEVER_NEGATIVE = ("cost", "whole_cost", *_BENDS)
_OUTPUT_SCALE, _GATE_SCALE, _MESSAGE_SCALE = 0.12, 0.055, 0.1

_ROUNDS: tuple[Round, ...] = (
    {
        "job": {
            "cost": {f"{relation}.price": 1 for relation in ("serves", "staffs", "equips")}
            | {f"{relation}.pressure": 0 for relation in ("serves", "staffs", "equips")}
            | {"serves.changeovers": 0, "serves.takes_loads": 0},
            "overload_ahead": {"serves.overload": 0.7},
            "crowd_ahead": {"serves.work_near": 0.7},
            "changeovers_ahead": {"serves.changeovers": 0.7},
            "people_ahead": {"staffs.overload": 0.5},
            "tools_ahead": {"equips.overload": 1},
            "next_price": {"awaits.log_price": 1.5},
            "next_crowd": {"awaits.work_near": 2},
            "assembly_work": {"needs.work_left": 1},
            "assembly_ready": {"needs.ready": 1},
            "components": {"feeds.is_component": 1},
        },
        "machine": {
            "urgency_coming": {"nears.urgency": 2},
            "urgency_ahead": {"loads_machine.urgency_coarse": 2},
        },
        "team": {"urgency_ahead": {"loads_team.urgency": 2}},
        "tool": {"urgency_ahead": {"loads_tool.urgency": 3}},
        "recipe": {"urgency_ahead": {"fills.urgency": 2}},
    },
    {
        "job": {
            "whole_cost": {"own.cost": 1, "needs.cost": 0.5, "feeds.cost": 0.5},
            "rivals": {"serves.urgency_coming": 0.3},
        },
        "machine": {"overload_beyond": {"nears.overload_ahead": 2}},
    },
    {"job": {name: {"own.whole_cost": 1, BIAS: -knot} for name, (knot, _) in _BENDS.items()}},
    {"job": {"log_cost": {BIAS: -1.5} | {f"own.{name}": bend for name, (_, bend) in _BENDS.items()}}},
)
_SIGNED = {name for added in _ROUNDS for sums in added.values() for name in sums} - {*_NEVER_NEGATIVE}
_SPARSE = SparseRounds(SHOP, _ROUNDS, _SIGNED)
_CHANNELS = _SPARSE.channels

# A candidate's score adds up its features, its job's channels, and products of a feature with another feature or with
# a channel of a linked node. Each product of the two lists in a pair is tuned.
_SLACKS = ("slack_coarse", "slack_to_horizon", "slack_ratio", "price", "urgency")
_LOSSES = ("changeover", "duration", "delay", "idle", "same_family", "flexibility", "rule_index", "pause")
_PRODUCTS = (
    (_SLACKS, ("job.log_cost", "job.overload_ahead", "job.price", "job.work_left", "job.crowd_ahead")),
    (_SLACKS, ("machine.log_price", "machine.horizon")),
    (_LOSSES, ("machine.log_price", "machine.overload", "machine.horizon", "is_routing")),
    (_LOSSES[:5], ("machine.work_near", "machine.changeovers", "machine.urgency_coming", "machine.overload_beyond")),
    (_LOSSES[:3], ("machine.late_weight", "machine.capacity", "machine.takes_loads", "team.overload", "queue")),
    (_LOSSES[:3], ("urgency", "job.urgency_coarse")),
    (("queue", "end_behind", "urgency", "labour", "load_filled"), ("is_routing",)),
    (("end_behind",), ("urgency", "job.urgency_coarse")),
    (("is_routing",), tuple(f"machine.{name}" for name in _CHANNELS["machine"] if name not in ("horizon", "price"))),
    (("is_sequencing",), tuple(f"next_machine.{name}" for name in ("log_price", "work_near", "overload", "load"))),
    (("is_sequencing",), ("next_machine.urgency_coming", "next_machine.takes_loads", "machine.log_price")),
    (("is_sequencing", "duration"), ("team.log_price", "tool.log_price", "tool.urgency_ahead", "recipe.overload")),
    (("labour", "is_unattended"), ("team.overload", "shift_ends", "machine.log_price")),
    (("load_filled",), ("recipe.work_near", "recipe.urgency_ahead", "machine.log_price")),
    (("next_wait", "next_idle", "next_queue", "next_duration"), ("next_machine.log_price", "urgency")),
)
_FIRST_SCORE: dict[str | tuple[str, str], float] = {
    "rule_index": 1.0,
    "delay": -0.7,
    "slack_ratio": -0.6,
    "slack_coarse": -0.2,
    "free_float": -0.6,
    "urgency": 0.5,
    "price": -0.25,
    "flexibility": -0.25,
    "shift_ends": 0.2,
    "same_family_urgency": 0.25,
    "next_queue": -0.15,
    "job.urgency_coarse": 0.4,
    "job.overload_ahead": -0.3,
    "job.log_cost": -0.15,
    ("changeover", "machine.log_price"): -0.3,
    ("duration", "machine.log_price"): -0.1,
    ("rule_index", "machine.log_price"): 0.06,
    ("same_family", "machine.log_price"): 0.08,
    ("is_routing", "machine.log_price"): -0.12,
    ("changeover", "is_routing"): -0.35,
    ("queue", "is_routing"): -0.3,
}


def first_weights(like: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """For a new network with these tensors. Its hidden layers stay random, and count only once PPO uses them."""
    kept = ("candidate", "hidden", "links", "value")
    tensors = {name: tensor * name.startswith(kept) for name, tensor in like.items()}
    _SPARSE.write(tensors)
    for term, tensor, place, _ in _score_terms():
        tensors[tensor][place] = _FIRST_SCORE.get(term, 0)
    return tensors


def scales_of(like: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """By how much evolution should vary each weight, for the tensors in which it varies any."""
    tuned = [(tensor, place, scale) for _, tensor, place, scale in _score_terms()]
    for number, name in enumerate(("cost", "whole_cost")):
        terms = (term for term in _ROUNDS[number]["job"][name] if not term.startswith("own."))
        tuned += ((*_SPARSE.place(number, "job", name, term), _MESSAGE_SCALE) for term in terms)
    scales: dict[str, np.ndarray] = {}
    for tensor, place, scale in tuned:
        if tensor in like:
            scales.setdefault(tensor, np.zeros_like(like[tensor]))[place] = scale
    return scales


def _score_terms() -> Iterator[tuple[str | tuple[str, str], str, tuple[int, ...], float]]:
    """Each with the tensor that holds its weight, the place in it, and its scale."""
    features = list(SHOP.candidates)
    for column, name in enumerate(features):
        yield name, "direct.weight", (0, column), _OUTPUT_SCALE / (2 if name == "rule_index" else 1)
    for column, name in enumerate(_CHANNELS["job"]):
        if name not in _NEVER_NEGATIVE:
            yield f"job.{name}", "priority.weight", (0, column), 0.7 * _OUTPUT_SCALE
    for feature, other in (pair for lists in _PRODUCTS for pair in product(*lists)):
        link, _, name = other.rpartition(".")
        layer, names = (f"gates.{link}", _CHANNELS[SHOP.links[link]]) if link else ("gate", features)
        scale = _GATE_SCALE * (2 if other == "is_routing" else 1) / (3 if feature == "rule_index" else 1)
        yield (feature, other), f"{layer}.weight", (features.index(feature), names.index(name)), scale
