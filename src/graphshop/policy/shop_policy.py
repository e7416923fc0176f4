"""The compiled network over a `ShopGraph`, as a scorer."""

from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from graphshop.dispatch.scorer import CompiledScorer, score
from graphshop.policy.network import aligned
from graphshop.policy.policy_file import PolicyFile
from graphshop.policy.schemas import SCHEMAS
from graphshop.policy.shop_graph import ShopGraph, describe_candidates, redraw
from graphshop.policy.shop_network import SCORE_LAYERS, Network, network_for, pack, pass_messages, score_candidates
from graphshop.runtime.compiling import helper
from graphshop.runtime.references import by_reference


class ShopParameters(NamedTuple):
    viewer: Any  # a named tuple, for whose type `redraw` and `describe_candidates` are registered
    graph: ShopGraph
    network: Network
    drawings: np.ndarray  # one number: how often the graph has been drawn


class ShopPolicy(CompiledScorer):
    non_delay = True

    def __init__(self, file: PolicyFile) -> None:
        self.design, self.schema = file.design, SCHEMAS[file.design.features]
        self.layers = pack(file.tensors, self.schema, file.design.width, file.design.rounds)

    @property
    def score_weights(self) -> np.ndarray:
        """What each feature of a candidate, and each channel of its job, adds to its score."""
        return self.layers[SCORE_LAYERS, :-1, 0].flatten()

    def with_score_weights(self, weights: np.ndarray) -> Self:
        """A weight that is 0 stays so, since its channel may be on any scale."""
        changed = copy(self)
        changed.layers = aligned(*self.layers.shape)
        changed.layers[:] = self.layers
        tuned = changed.layers[SCORE_LAYERS, :-1, 0]
        tuned[:] = weights.reshape(tuned.shape) * (tuned != 0)
        return changed

    def view(self, situation: Any) -> tuple[Any, ShopGraph]:
        """The viewer and the empty graph for one run. A fab's policy has its own."""
        from graphshop.policy.shop_candidates import open_shop_view  # only a run that uses it has to compile it

        return open_shop_view(situation, self.design.width)

    def parameters(self, situation: Any) -> ShopParameters:
        viewer, graph = self.view(situation)
        return ShopParameters(viewer, graph, network_for(graph, self.schema, self.layers), np.zeros(1, np.int64))


@score.register(ShopParameters)
@helper
def _score(given: ShopParameters, situation: Any) -> None:
    parameters = by_reference(given)
    if redraw(parameters.viewer, situation, parameters.graph):
        parameters.drawings[0] += 1
        pass_messages(parameters.network, parameters.graph)
    describe_candidates(parameters.viewer, situation, parameters.graph)
    decision = situation.decision
    score_candidates(parameters.network, parameters.graph, decision.header[0].count, decision.scores)
