"""A decision's graph as a Gymnasium observation: whole, padded to a fixed size, or cut down to the candidates."""

from typing import Any

import numpy as np
from gymnasium import spaces

from graphshop.policy.graph_view import MAX_CANDIDATES
from graphshop.runtime.errors import InputError
from graphshop.simulate.views import EDGE_COLUMNS, LIMIT, MAX_EDGES, MAX_NODES, NODE_FEATURES, Observation


def space_of(kind: str) -> spaces.Space:
    mask = spaces.MultiBinary(MAX_CANDIDATES)
    match kind:
        case "graph":
            return spaces.Dict(graph=spaces.Graph(_box(NODE_FEATURES), _box(len(EDGE_COLUMNS))), action_mask=mask)
        case "padded":
            return spaces.Dict(
                nodes=_box(MAX_NODES, NODE_FEATURES),
                edges=_box(MAX_EDGES, len(EDGE_COLUMNS)),
                edge_links=spaces.Box(0, MAX_NODES - 1, (MAX_EDGES, 2), np.int64),
                node_mask=spaces.MultiBinary(MAX_NODES),
                edge_mask=spaces.MultiBinary(MAX_EDGES),
                action_mask=mask,
            )
        case "candidates":
            return _box(MAX_CANDIDATES, NODE_FEATURES)
    raise InputError(f'"{kind}" is not a kind of observation. Choose from graph, padded, candidates.')


def encoded(kind: str, observation: Observation) -> Any:
    x, ends, candidates, edges = observation
    assert edges is not None
    if kind == "candidates":
        return _padded(x[candidates], MAX_CANDIDATES)
    mask = _mask(len(candidates), MAX_CANDIDATES)
    if kind == "graph":
        return {"graph": spaces.GraphInstance(x.copy(), edges.copy(), ends.T.copy()), "action_mask": mask}
    return {
        "nodes": _padded(x, MAX_NODES),
        "edges": _padded(edges, MAX_EDGES),
        "edge_links": _padded(ends.T, MAX_EDGES),
        "node_mask": _mask(len(x), MAX_NODES),
        "edge_mask": _mask(len(edges), MAX_EDGES),
        "action_mask": mask,
    }


def _box(*shape: int) -> spaces.Box:
    return spaces.Box(-LIMIT, LIMIT, shape)


def _mask(count: int, length: int) -> np.ndarray:
    return (np.arange(length) < count).astype(np.int8)


def _padded(rows: np.ndarray, length: int) -> np.ndarray:
    return np.concatenate([rows, np.zeros((length - len(rows), rows.shape[1]), rows.dtype)])
