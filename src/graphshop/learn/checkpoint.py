"""Where a training run stands, saved after every round."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from graphshop.learn.settings import Settings
from graphshop.policy.policy_file import PolicyFile
from graphshop.runtime.errors import InputError
from graphshop.runtime.files import write_whole

VERSION = 1


@dataclass
class Position:
    stage: int = 0  # which of the methods
    round: int = 0
    decisions: float = 0  # within the stage
    cpu_seconds: float = 0


@dataclass
class Checkpoint:
    settings: dict[str, Any]
    network: dict[str, np.ndarray]
    optimiser: dict[str, np.ndarray] = field(default_factory=dict)
    teacher: dict[str, np.ndarray] = field(default_factory=dict)  # the weights of the live teacher and of the critic
    position: Position = field(default_factory=Position)

    def write(self, path: Path) -> None:
        header = {"version": VERSION, "settings": self.settings, "position": asdict(self.position)}
        parts = {"network": self.network, "optimiser": self.optimiser, "teacher": self.teacher}
        tensors = {f"{part}/{name}": tensor for part, named in parts.items() for name, tensor in named.items()}
        write_whole(path, safetensors.numpy.save(tensors, {"graphshop-checkpoint": json.dumps(header)}))


def read_checkpoint(path: Path) -> Checkpoint:
    if not path.is_file():
        raise InputError(f"{path}: there is no checkpoint to resume. Leave out --resume to start.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["graphshop-checkpoint"])
            parts: dict[str, dict[str, np.ndarray]] = {"network": {}, "optimiser": {}, "teacher": {}}
            for key in file.keys():  # noqa: SIM118
                part, _, name = key.partition("/")
                parts[part][name] = file.get_tensor(key)
        if header["version"] <= VERSION:
            return Checkpoint(dict(header["settings"]), **parts, position=Position(**header["position"]))
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a checkpoint, or it is damaged. Remove its folder to start again.") from error
    raise InputError(f"{path} was written by a later graphshop. Upgrade to resume it.")


def checkpoint_for(
    settings: Settings, policy: PolicyFile, own: dict[str, str], path: Path, checkpoint: Checkpoint | None
) -> Checkpoint:
    """A new one, or the one that was read from `path` if it is of this run. `own` names the user's parts."""
    asked: dict[str, Any] = json.loads(json.dumps(asdict(replace(settings, design=policy.design))))
    asked |= {f"own {part}": name for part, name in own.items()}
    if checkpoint is None:
        return Checkpoint(asked, dict(policy.tensors))
    begun = {f"own {part}": None for part in own} | checkpoint.settings
    if changed := [name for name, value in begun.items() if asked.get(name) != value]:
        raise InputError(*(f"{path} was begun with {name} = {begun[name]}; resume it so." for name in changed))
    sizes = ({name: tensor.size for name, tensor in each.items()} for each in (checkpoint.network, policy.tensors))
    if next(sizes) != next(sizes):
        raise InputError(f"{path} holds the weights of another network. Remove {path.parent} to start again.")
    return checkpoint
