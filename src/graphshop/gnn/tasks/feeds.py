"""For each task, the batches that training, validation and the test see."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from graphshop.gnn.batching import subgraph
from graphshop.gnn.formats.dataset import Dataset, message_graph
from graphshop.gnn.sampling import NeighbourSampler
from graphshop.gnn.tasks.heads import Batch
from graphshop.gnn.tasks.links import CommonNeighbours, LinkSplit
from graphshop.gnn.tasks.predictor import Predictor, graph_batches
from graphshop.gnn.tasks.settings import Training
from graphshop.gnn.tasks.splits import Split

_LINK_FOLDS = 5
_DEEPEST_PRUNED = 4  # beyond this, nearly every node is within reach of the labels


class Feed(NamedTuple):
    epoch: Callable[[], Iterable[Batch]]
    validation: list[Batch]
    test: Callable[[], Iterable[Batch]]


def node_feed(predictor: Predictor, data: Dataset, y: Tensor, split: Split, training: Training, seed: int) -> Feed:
    model, encoding = predictor.model, predictor.encoding
    features = encoding.node_features(data)
    whole = message_graph(encoding.edge_rows(data), directed=encoding.directed)
    seen = torch.from_numpy(np.delete(np.arange(len(y)), split.test if training.unseen else []))
    x, graph = model.augment(*((features[seen], subgraph(whole, seen)) if training.unseen else (features, whole)))
    train, validation = (torch.searchsorted(seen, torch.from_numpy(part)) for part in split[:2])
    labels = y[seen]

    def whole_batch(nodes: Tensor) -> Batch:
        if training.fanouts or not model.is_local or model.design.depth > _DEEPEST_PRUNED:
            return Batch(x, graph, nodes, labels[nodes])
        # Only what lies within reach of these nodes can change their result.
        reach = NeighbourSampler(graph, [None] * model.design.depth).sample(nodes)
        return Batch(x[reach.nodes], reach.blocks, None, labels[nodes])

    def test() -> list[Batch]:
        return [Batch(*model.augment(features, whole), torch.from_numpy(split.test), y[split.test])]

    if not training.fanouts:
        only = [whole_batch(train)]
        return Feed(lambda: only, [whole_batch(validation)], test)
    sampler = NeighbourSampler(graph, training.fanouts, seed=seed)

    def sampled() -> Iterator[Batch]:
        for sample in sampler.batches(train, training.batch_size):
            yield Batch(x[sample.nodes], sample.blocks, None, labels[sample.seeds])

    return Feed(sampled, [whole_batch(validation)], test)


def edge_feed(predictor: Predictor, data: Dataset, y: Tensor, split: Split, training: Training, seed: int) -> Feed:
    """Every edge carries messages, since it is known to exist. No label does."""
    rows = predictor.encoding.edge_rows(data)
    messages = message_graph(rows, directed=predictor.encoding.directed)
    x, graph = predictor.model.augment(predictor.encoding.node_features(data), messages)
    parts = ((rows.select_edges(torch.from_numpy(part)), y[part]) for part in split)
    train, validation, test = (
        [Batch(x, graph, edges.edge_index, labels, edges.edge_features)] for edges, labels in parts
    )
    return Feed(lambda: train, validation, lambda: test)


def graph_feed(predictor: Predictor, data: Dataset, y: Tensor, split: Split, training: Training, seed: int) -> Feed:
    messages = message_graph(predictor.encoding.edge_rows(data), directed=predictor.encoding.directed)
    x, graph = predictor.model.augment(predictor.encoding.node_features(data), messages)
    train, validation, test = map(torch.from_numpy, split)
    return Feed(
        lambda: graph_batches(x, graph, train[torch.randperm(len(train))], y, training.batch_size),
        list(graph_batches(x, graph, validation, y)),
        lambda: graph_batches(x, graph, test, y),
    )


def link_feed(predictor: Predictor, data: Dataset, rng: np.random.Generator) -> Feed:
    """Training too predicts edges that carry no messages: a fifth of its own in turn, from the other four fifths."""
    encoding = predictor.encoding
    features, links = (
        encoding.node_features(data),
        LinkSplit(encoding.edge_rows(data), directed=encoding.directed, rng=rng),
    )

    def asker(carrying: np.ndarray) -> Callable[[np.ndarray, np.ndarray], list[Batch]]:
        plain = links.graph_of(carrying)
        (x, graph), common = predictor.model.augment(features, plain), CommonNeighbours(plain)

        def ask(positives: np.ndarray, negatives: np.ndarray) -> list[Batch]:
            pairs = links.pairs(np.concatenate([positives, negatives]))
            y = (torch.arange(pairs.shape[1]) < len(positives)).float()[:, None]
            return [Batch(x, graph, pairs, y, common.of_pairs(pairs))]

        return ask

    train = links.positives.train
    turns = itertools.cycle((asker(np.setdiff1d(train, fold)), fold) for fold in np.array_split(train, _LINK_FOLDS))

    def epoch() -> list[Batch]:
        ask, fold = next(turns)
        return ask(fold, links.non_edges(len(fold)))

    held_out = asker(train)
    validation = held_out(links.positives.validation, links.negatives.validation)
    return Feed(epoch, validation, lambda: held_out(links.positives.test, links.negatives.test))
