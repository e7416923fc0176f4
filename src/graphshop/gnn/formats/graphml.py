"""GraphML: the attributes of nodes and edges become their columns."""

import io
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from graphshop.gnn.formats.columns import refuse
from graphshop.gnn.formats.dataset import Dataset
from graphshop.gnn.graph import Graph
from graphshop.runtime.errors import InputError
from graphshop.runtime.files import read_whole
from graphshop.tables.read import MAX_BYTES


def read_graphml(path: Path) -> Dataset:
    import networkx

    content = read_whole(path, max_bytes=MAX_BYTES)
    try:
        root = ElementTree.fromstring(content)
        network = networkx.read_graphml(io.BytesIO(content))
    except (ElementTree.ParseError, networkx.NetworkXError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as GraphML ({error}).") from error
    # NetworkX would read only the first graph, and make up any node that an edge names.
    if len(root.findall("{*}graph")) > 1:
        raise InputError(f"{path} holds several graphs. Give them as tables, with a graph column for the nodes.")
    declared = {node.get("id") for node in root.iterfind(".//{*}node")}
    refuse(
        f'{path}, edge {position}: there is no node "{edge.get(end)}".'
        for position, edge in enumerate(root.iterfind(".//{*}edge"), 1)
        for end in ("source", "target")
        if edge.get(end) not in declared
    )
    numbers, edges = {node: at for at, node in enumerate(network)}, list(network.edges(data=True))

    def rows(kind: str, attributes: list[dict[str, Any]]) -> list[dict[str, Any]]:
        filled = ({**network.graph.get(f"{kind}_default", {}), **row} for row in attributes)
        return [{name: value for name, value in row.items() if name != "id"} for row in filled]

    return Dataset(
        Graph(np.array([(numbers[u], numbers[v]) for u, v, _ in edges], np.int64).T, len(numbers)),
        nodes=rows("node", list(network.nodes.values())),
        edges=rows("edge", [values for _, _, values in edges]),
        node_ids=list(numbers),
        directed=network.is_directed(),
    )
