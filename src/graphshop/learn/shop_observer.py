"""Following a run with the network over a typed graph, and keeping what it saw for training."""

from typing import Any

import numpy as np

from graphshop.learn.shop_network import Drawing, Observation, drawing_of, observation_of
from graphshop.policy.shop_policy import ShopPolicy


class ShopObserver:
    """The compiled pass both looks and scores, since the shortlist of candidates depends on the weights."""

    def __init__(self, policy: ShopPolicy, situation: Any) -> None:
        self._schema, self._parameters = policy.schema, policy.parameters(situation)
        self._scoring = policy.scoring_with(self._parameters, situation)
        self._drawing, self._drawings = Drawing({}, {}, {}), 0
        self.scores = np.zeros(0)

    def observe(self, situation: Any) -> Observation:
        self.scores, graph = self._scoring(situation), self._parameters.graph
        if self._drawings < self._parameters.drawings[0]:
            self._drawing, self._drawings = drawing_of(graph, self._schema), self._parameters.drawings[0]
        return observation_of(graph, self._schema, self._drawing, len(self.scores))
