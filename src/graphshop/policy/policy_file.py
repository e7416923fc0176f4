"""A trained policy on disk: safetensors, with its design and its recipe in the header."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from graphshop.policy import network, shop_network
from graphshop.policy.features import LIVE_2
from graphshop.policy.network import WIDTH
from graphshop.policy.schemas import SCHEMAS
from graphshop.runtime.errors import InputError
from graphshop.runtime.files import write_whole

VERSION = 2  # which adds networks over typed graphs, and users' own; other designs are still written at version 1
ENCODERS = ("gat", "gin", "gcn", "sage", "none")
_TYPED_ENCODERS = ("rgcn", "none")
_OWN = "own"  # the encoder of a user's own network, whose code is not in the file
ANY_FEATURES = "any"  # of such a network, where it is not known what it was trained for
SHIPPED = Path(__file__).with_name("weights")
_MAX_BYTES = 200 * 2**20
_MAX_WIDTH, _MAX_ROUNDS = 510, 16


@dataclass(frozen=True, kw_only=True)
class Design:
    """What a network is made of. `features` names the view that it reads; the encoder "none" passes no messages."""

    features: str = "front-1"
    encoder: str = "gat"
    width: int = WIDTH
    rounds: int = 3

    def __post_init__(self) -> None:
        if self.own:
            return
        if self.encoder not in (encoders := _TYPED_ENCODERS if self.typed else ENCODERS):
            choices = ", ".join(encoders)
            raise InputError(f'"{self.encoder}" is not an encoder for {self.features}. Choose from {choices}.')
        if self.typed and self.width not in shop_network.WIDTHS:
            raise InputError(f"A policy on {self.features} has a width of 16, 32 or 64, not {self.width}.")
        if not (3 <= self.width <= _MAX_WIDTH and 1 <= self.rounds <= _MAX_ROUNDS):
            raise InputError(f"A policy has a width of 3 to {_MAX_WIDTH}, and 1 to {_MAX_ROUNDS} rounds.")
        if self.encoder == "gat" and self.width % 3:
            raise InputError(f"The GAT encoder has three heads, so its width is a multiple of 3, not {self.width}.")

    @property
    def live(self) -> bool:
        return self.features.startswith("live")

    @property
    def for_fabs(self) -> bool:
        return self.features.startswith("fab")

    @property
    def for_real_shops(self) -> bool:
        """Whether it sees people, tools, loads and assemblies."""
        return self.features.startswith("shop")

    @property
    def has_outlook(self) -> bool:
        return self.features == LIVE_2.version

    @property
    def own(self) -> bool:
        return self.encoder == _OWN and not self.width

    @property
    def typed(self) -> bool:
        """Whether it reads a typed graph of the whole shop or fab."""
        return self.features in SCHEMAS

    @property
    def compiled(self) -> bool:
        """Whether it runs without PyTorch."""
        if self.typed:
            return True
        return self.features != "whole-1" and self.encoder in ("gat", "none") and self.width == WIDTH


def own_design(features: str) -> Design:
    return Design(features=features, encoder=_OWN, width=0, rounds=0)


@dataclass(frozen=True)
class PolicyFile:
    design: Design
    tensors: Mapping[str, np.ndarray]
    recipe: Mapping[str, Any] = field(default_factory=dict)  # the settings, seed and cost of each stage of training

    def write(self, path: str | os.PathLike[str]) -> None:
        version = VERSION if self.design.typed or self.design.own else 1
        header = {"version": version, "design": asdict(self.design), "recipe": self.recipe}
        tensors = {name: np.ascontiguousarray(tensor) for name, tensor in self.tensors.items()}
        write_whole(path, safetensors.numpy.save(tensors, {"graphshop-policy": json.dumps(header)}))


def read_policy(source: str | os.PathLike[str]) -> PolicyFile:
    """A policy from its file, or a shipped one by name."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.safetensors"))}
    path = shipped.get(str(source), Path(source))
    if not path.is_file():
        raise InputError(f"{source}: no such file, and not a shipped policy ({', '.join(shipped)}).")
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{source}: a policy file is at most {_MAX_BYTES // 2**20} MB.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["graphshop-policy"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["version"] > VERSION:
            raise InputError(f"{source} was written by a later graphshop. Upgrade to read it.")
        policy = PolicyFile(Design(**header["design"]), tensors, header["recipe"])
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, json.JSONDecodeError) as error:
        raise InputError(f"{source} is not a policy that `graphshop train` wrote, or it is damaged.") from error
    if not tensors or not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise InputError(f"{source}: its weights are missing or not finite. Train again with a lower learning rate.")
    if policy.design.compiled and (wrong := _lacking(policy)):
        raise InputError(f"{source}: its weights do not fit its design: {wrong[0]} is missing or of another shape.")
    return policy


def refuse_own(file: PolicyFile, source: object) -> None:
    if file.design.own:
        raise InputError(
            f"{source} holds the weights of a network of your own. Give its code too: network= in Python, "
            f"--network in train, and FILE.py:NAME={source} in other commands."
        )


def _lacking(policy: PolicyFile) -> list[str]:
    """The weights that the compiled pass needs, and that are missing or of the wrong shape."""
    design, tensors, messages = policy.design, policy.tensors, policy.design.encoder != "none"
    if design.typed:
        shapes = shop_network.shapes_of(SCHEMAS[design.features], design.width, design.rounds, messages=messages)
    else:
        shapes = network.shapes_of(tensors, design.rounds, messages=messages, outlook=design.has_outlook)
    return [name for name, shape in shapes.items() if name not in tensors or tensors[name].shape != shape]
