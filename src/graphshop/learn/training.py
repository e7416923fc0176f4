"""The training loop: gather experience with the current policy, learn from it, save; and again."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphshop.learn.agent import network_of, tensors_of
from graphshop.learn.checkpoint import Position, checkpoint_for, read_checkpoint
from graphshop.learn.curriculum import Curriculum
from graphshop.learn.curves import TABLE, Curves
from graphshop.learn.fab_curriculum import Fabs, fab_cost
from graphshop.learn.first_policy import first_policy
from graphshop.learn.learners import learner_for
from graphshop.learn.own_curriculum import OwnCurriculum, OwnParts, first_own_policy
from graphshop.learn.own_experience import Objective, Reward, checked_cost
from graphshop.learn.own_network import Network
from graphshop.learn.real_shops import RealShops
from graphshop.learn.settings import Settings
from graphshop.learn.streams import Streams
from graphshop.learn.whole_shops import WholeShops
from graphshop.policy.policy_file import PolicyFile
from graphshop.runtime.errors import InputError
from graphshop.runtime.files import refuse_bad_outputs
from graphshop.runtime.workers import Workers

VALIDATION = "cost over the best rule's"
_VALIDATIONS = 10  # in each stage
_WARM_UP = 0.02


class Report(NamedTuple):
    method: str
    decisions: int  # over all methods so far
    measures: Mapping[str, float]


def run_folder(out: str | os.PathLike[str]) -> Path:
    """Where the checkpoint and the curves of a policy file go."""
    return Path(out).with_suffix(".run")


def checkpoint_path(out: str | os.PathLike[str]) -> Path:
    return run_folder(out) / "checkpoint.safetensors"


def refuse_bad_out(out: str | os.PathLike[str], *, resume: bool) -> None:
    """Before any time is spent."""
    if Path(out).suffix != ".safetensors":
        raise InputError(f"{out}: a policy's file name must end in .safetensors.")
    refuse_bad_outputs([out])
    refuse_bad_outputs([checkpoint_path(out), run_folder(out) / TABLE])
    if not resume and checkpoint_path(out).exists():
        raise InputError(f"{run_folder(out)} holds an earlier run. Add --resume to go on with it, or remove it.")


def train(
    settings: Settings,
    out: str | os.PathLike[str],
    *,
    network: Network | None = None,
    reward: Reward | None = None,
    objective: Objective | None = None,
    resume: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    on_round: Callable[[Report], None] | None = None,
) -> float:
    """Train a policy and write it to `out`. Return its cost over the best rule's, on the validation cases.

    network: a PyTorch module of your own, or its class, from a `Batch` to its candidates' scores.
    reward: for PPO, a function of the `State` and the chosen `Candidate`.
    objective: a function from a finished plan, or a fab's run, to its cost.
    """
    refuse_bad_out(out, resume=resume)
    (own := OwnParts(network, reward, objective)).refuse_misuse(settings)
    saved = checkpoint_path(out)
    resumed = read_checkpoint(saved) if resume else None
    policy = first_policy(settings, resumed) if network is None else first_own_policy(settings, network)
    checkpoint = checkpoint_for(settings, policy, own.names, saved, resumed)
    curriculum = _curriculum(settings, policy, own)
    module, at = network_of(replace(policy, tensors=checkpoint.network)), checkpoint.position
    with Workers(workers, cluster=cluster) as pool, Curves(saved.parent, settings.seed, resume=resume) as curves:
        while at.stage < len(settings.methods):
            method = settings.methods[at.stage]
            began = time.process_time()
            for share in curriculum.prepare(method, checkpoint.teacher, pool):
                at.cpu_seconds, began = at.cpu_seconds + time.process_time() - began, time.process_time()
                checkpoint.write(saved)
                if on_round:
                    on_round(Report(f"tuning the teacher, {share:.0%}", at.stage * settings.decisions, {}))
            learn, usual_rate, optimiser = learner_for(method, settings, policy.design, module)
            if at.round:
                optimiser.restore(checkpoint.optimiser)
            while at.decisions < settings.decisions:
                began, before = time.process_time(), at.decisions
                rng = np.random.default_rng([settings.seed, at.stage, at.round])
                experience = curriculum.gather(method, replace(policy, tensors=checkpoint.network), pool, rng)
                measures = defaultdict(list)
                for step in learn(module, experience, settings, rng):
                    at.decisions += step.decisions
                    # A large fab has so few rounds that the last must count too, so each keeps the pace of its start.
                    so_far = max(before, _WARM_UP * settings.decisions) if settings.fabs else at.decisions
                    rate = (settings.learning_rate or usual_rate) * _pace(so_far / settings.decisions)
                    optimiser.step(step.loss, rate)
                    for name, value in {"loss": step.loss.item(), **step.measures}.items():
                        measures[name].append(value)
                    if at.decisions >= settings.decisions:
                        break
                means = _means(measures)
                checkpoint.network, checkpoint.optimiser = tensors_of(module), optimiser.state()
                if int(before * _VALIDATIONS / settings.decisions) < int(
                    at.decisions * _VALIDATIONS / settings.decisions
                ):
                    means[VALIDATION] = curriculum.validate(replace(policy, tensors=checkpoint.network))
                at.round, at.cpu_seconds = at.round + 1, at.cpu_seconds + time.process_time() - began
                checkpoint.write(saved)
                done = at.stage * settings.decisions + min(int(at.decisions), settings.decisions)
                curves.add(method, done, at.cpu_seconds, means)
                if on_round:
                    on_round(Report(method, done, means))
            checkpoint.position = at = Position(stage=at.stage + 1, cpu_seconds=at.cpu_seconds)
    policy = replace(policy, tensors=checkpoint.network)
    score = curriculum.validate(policy)
    recipe = {"settings": checkpoint.settings, "cpu_seconds": round(at.cpu_seconds), VALIDATION: round(score, 4)}
    replace(policy, recipe={**recipe, "after": policy.recipe} if policy.recipe else recipe).write(out)
    return score


def _curriculum(settings: Settings, first: PolicyFile, own: OwnParts) -> Curriculum:
    if settings.fabs and own.network is None:
        return Fabs(settings, first, partial(checked_cost, own.objective) if own.objective else fab_cost)
    if own.names:
        return OwnCurriculum(settings, first, own)
    if first.design.for_real_shops:
        return RealShops(settings, first)
    return WholeShops(settings, first.design) if settings.scenario is None else Streams(settings, first.design)


def _pace(progress: float) -> float:
    """The learning rate rises briefly, stays, and over the last 60 % falls to 0."""
    return max(0.0, min(progress / _WARM_UP, 1.0, (1 - progress) / 0.6))


def _means(measures: Mapping[str, list[float]]) -> dict[str, float]:
    if not measures:
        raise InputError("These shops leave no decision to learn from: no two operations ever compete for a machine.")
    means = {name: float(np.mean(values)) for name, values in measures.items()}
    if not np.isfinite(means["loss"]):
        raise InputError("Training diverged. Start again with a lower --learning-rate.")
    return means
