"""The weights from which a run of a built-in network starts: a file's, or new ones of the settings' design."""

from dataclasses import replace

import torch

from graphshop.learn import fab_weights, shop_weights
from graphshop.learn.agent import new_network, tensors_of
from graphshop.learn.checkpoint import Checkpoint
from graphshop.learn.fab_curriculum import refuse_bad_settings
from graphshop.learn.loading import checked_policy, refuse_unknown_features
from graphshop.learn.real_shops import refuse_bad_design
from graphshop.learn.settings import Settings
from graphshop.policy.features import LIVE, LIVE_2
from graphshop.policy.policy_file import PolicyFile
from graphshop.runtime.errors import InputError


def first_policy(settings: Settings, resumed: Checkpoint | None) -> PolicyFile:
    refuse_bad_settings(settings)
    # A run that began before "live-2" was the default goes on with the features and the shipped policy of its day.
    on_live_1 = resumed is not None and "embed_outlook.weight" not in resumed.network
    if settings.start_from:
        return _from_file(settings, "live-1" if on_live_1 and settings.start_from == "live" else settings.start_from)
    return _new(settings, LIVE.version if on_live_1 else LIVE_2.version)


def _from_file(settings: Settings, source: str) -> PolicyFile:
    policy = checked_policy(source)
    refuse_bad_design(settings, policy.design)
    if policy.design.for_fabs != bool(settings.fabs):
        advice = "shops. For a fab, start from fab" if settings.fabs else "a fab. Name one: graphshop train FAB_FOLDER"
        raise InputError(f"{source} is trained on {advice}.")
    if policy.design.live != (settings.scenario is not None):
        raise InputError(f"{source} is trained {'with' if policy.design.live else 'without'} --scenario.")
    return policy


def _new(settings: Settings, live_features: str) -> PolicyFile:
    refuse_bad_design(settings, design := settings.design)
    if settings.scenario is not None and not design.live:
        design = replace(design, features=live_features)
    if design.live and settings.scenario is None:
        raise InputError(f"The features {design.features} are for live dispatching, so they need a scenario.")
    refuse_unknown_features(design, "The design")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed % 2**63)
        tensors = tensors_of(new_network(design))
    if design.typed:
        tensors = (fab_weights if design.for_fabs else shop_weights).first_weights(tensors)
    return PolicyFile(design, tensors)
