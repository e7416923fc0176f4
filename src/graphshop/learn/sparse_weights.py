"""Set the rounds of a network over a typed graph from named sums, so that each channel carries one known thing."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from graphshop.policy.shop_graph import Schema

BIAS = "bias"
_SHIFT = 4.0  # added before the ReLU and taken away in the embedding, so that a channel can be negative

# What a round adds to each kind of node, after a ReLU: for each channel a weighted sum. Its terms are BIAS,
# "own.CHANNEL" of the node itself, and "RELATION.CHANNEL" of the senders.
Round = Mapping[str, Mapping[str, Mapping[str, float]]]


class SparseRounds:
    """A node's first channels hold its own features, and those that the rounds name follow in order."""

    def __init__(self, schema: Schema, rounds: Sequence[Round], signed: Collection[str] = ()) -> None:
        self._schema, self._rounds, self._signed = schema, rounds, signed
        self.channels = {
            kind: list(dict.fromkeys([*features, *(name for added in rounds for name in added.get(kind, ()))]))
            for kind, features in schema.kinds.items()
        }

    def write(self, tensors: Mapping[str, np.ndarray]) -> None:
        """Into embeddings and rounds that are all 0. A network without messages gets the other terms alone."""
        for kind in self._schema.kinds:
            tensors[f"embed.{kind}.weight"][:] = np.eye(*tensors[f"embed.{kind}.weight"].shape)
        for number, added in enumerate(self._rounds):
            for kind, sums in added.items():
                for name, terms in sums.items():
                    for term, weight in terms.items():
                        tensor, index = self.place(number, kind, name, term)
                        if tensor in tensors:
                            tensors[tensor][index] = weight
                    if name in self._signed:
                        tensor, index = self.place(number, kind, name, BIAS)
                        tensors[tensor][index] += _SHIFT
                        tensors[f"embed.{kind}.bias"][index] -= _SHIFT

    def place(self, number: int, kind: str, name: str, term: str) -> tuple[str, tuple[int, ...]]:
        """The tensor that holds one term of a channel's sum in the round `number`, and the index in it."""
        row, (source, _, channel) = self.channels[kind].index(name), term.partition(".")
        if term == BIAS:
            return f"rounds.{number}.{kind}_own.bias", (row,)
        if source == "own":
            return f"rounds.{number}.{kind}_own.weight", (row, self.channels[kind].index(channel))
        senders = self._schema.relations[source][0]
        return f"rounds.{number}.{source}.linear.weight", (row, self.channels[senders].index(channel))
