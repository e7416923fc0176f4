"""The compiled network as a scorer, and which shipped weights suit a shop."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from graphshop.dispatch.decision import Rollout
from graphshop.dispatch.scorer import Advance, CompiledScorer, Scorer, Scoring, score
from graphshop.engine.problem import Problem
from graphshop.policy.features import LIVE_VERSIONS, PLANNING
from graphshop.policy.graph_view import VIEW, observe
from graphshop.policy.network import Scratch, empty_scratch, forward, pack
from graphshop.policy.policy_file import ANY_FEATURES, Design, PolicyFile, read_policy
from graphshop.policy.shop_policy import ShopPolicy
from graphshop.runtime.compiling import helper
from graphshop.runtime.errors import InputError
from graphshop.runtime.records import table

_LARGE_PLANT = 800  # operations; on smaller plants the policy "plant" does better


class NetworkParameters(NamedTuple):
    viewer: Any
    views: np.ndarray  # room for one
    layers: np.ndarray
    scratch: Scratch


class CompiledPolicy(CompiledScorer):
    def __init__(self, file: PolicyFile) -> None:
        self.design = design = file.design
        if design.features not in (PLANNING.version, *LIVE_VERSIONS) or not design.compiled:
            raise InputError(
                f"This policy ({design.encoder} on {design.features}) has no compiled form. "
                "Open it with graphshop.learn.load_policy."
            )
        self.layers = pack(file.tensors, design.rounds)

    def parameters(self, situation: Any) -> NetworkParameters:
        return NetworkParameters(viewer_for(self.design, situation), table(VIEW, 1), self.layers, empty_scratch())

    def scoring(self, situation: Any) -> Scoring:
        viewer, views, layers, scratch = self.parameters(situation)
        look, count = observe.dispatch(type(viewer)), views["num_candidates"]

        def scores(situation: Any) -> np.ndarray:
            look(viewer, situation, views, 0)
            forward(layers, views, scratch)
            return scratch.scores[: count[0]]

        return scores

    def advancing(self, rollout: Rollout, temperature: float, random: np.ndarray) -> Advance:
        """One compiled loop pays for its compiling on a long stream of jobs, but not on one plan."""
        return (CompiledScorer if self.design.live else Scorer).advancing(self, rollout, temperature, random)


def compiled_policy(file: PolicyFile) -> CompiledScorer:
    return ShopPolicy(file) if file.design.typed else CompiledPolicy(file)


@score.register(NetworkParameters)
@helper
def _score(parameters: NetworkParameters, situation: Any) -> None:
    observe(parameters.viewer, situation, parameters.views, 0)
    forward(parameters.layers, parameters.views, parameters.scratch)
    for candidate in range(parameters.views[0].num_candidates):
        situation.decision.scores[candidate] = parameters.scratch.scores[candidate]


def viewer_for(design: Design, situation: Any) -> Any:
    """What `observe` needs for one run. Each kind of view is imported, and so compiled, only where it is used."""
    if design.live:
        from graphshop.policy.live_view import live_viewer

        return live_viewer(situation, has_outlook=design.has_outlook)
    from graphshop.policy.planning_view import planning_viewer

    return planning_viewer(situation.problem)


def refuse_wrong_kind(policy: Scorer, *, live: bool, resourced: bool = False) -> None:
    """`resourced` is whether a live run is of a shop with people, tools, loads, assemblies or outside work."""
    design: Design | None = getattr(policy, "design", None)
    if design and design.features == ANY_FEATURES:
        return
    if design and design.for_fabs:
        raise InputError("This policy is for a wafer fab: run it with `graphshop simulate` on a fab's folder.")
    if design and design.live and not live:
        raise InputError("This policy is for live dispatching: run it with `graphshop simulate`.")
    if design and live and design.for_real_shops and not resourced:
        raise InputError(
            "This policy dispatches live only a shop with people, tools, loads, assemblies or outside work. "
            'Leave it out to use the policy "live".'
        )
    if design and live and not (design.live or design.for_real_shops):
        raise InputError(
            "This policy plans whole shops. One for live dispatching comes from `graphshop train --scenario`."
        )


def default_policy(problem: Problem) -> CompiledScorer:
    if not problem.makespan:
        if problem.resources is not None:
            return _shipped("shop")
        return _shipped("large-plant" if len(problem.ops) >= _LARGE_PLANT else "plant")
    return _shipped("flexible" if problem.flexible or problem.has_changeovers else "classic")


@cache
def _shipped(name: str) -> CompiledScorer:
    return compiled_policy(read_policy(name))
