"""Training dispatching policies: the network, imitation and PPO."""
# ruff: noqa: E402

from graphshop.runtime.errors import require

require("torch", extra="learn")

from graphshop.learn.loading import load_policy
from graphshop.learn.own_network import Batch
from graphshop.learn.settings import PRESETS, Settings
from graphshop.learn.training import train
from graphshop.policy.policy_file import Design
from graphshop.simulate.state import State
from graphshop.simulate.views import Observation

__all__ = ["PRESETS", "Batch", "Design", "Observation", "Settings", "State", "load_policy", "train"]
