"""The text formats of the LINQS and TU collections."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from graphshop.gnn.formats.columns import Column, Columns, columns_of, refuse
from graphshop.gnn.formats.dataset import Dataset, checked_matrix
from graphshop.gnn.formats.node_tables import numbered
from graphshop.gnn.graph import Graph
from graphshop.runtime.errors import InputError
from graphshop.tables import Table, read_table


def read_linqs(content: Path, **options: Any) -> Dataset:
    """NAME.content has id, words and class. NAME.cites has the cited paper, then the citing one."""
    papers, cites = (read_table(path, header=False, **options) for path in (content, content.with_suffix(".cites")))
    if len(papers.header) < 3 or len(cites.header) != 2:
        raise InputError(f"{papers.source} needs an id, features and a class in each row, and {cites.source} two ids.")
    numbers, last = numbered(papers, 0), len(papers.header) - 1
    ends = np.array([[numbers.get(name, -1) for name in Column(cites, end).names] for end in (1, 0)])
    # The published CiteSeer has such rows, so they cannot be an error.
    unknown = np.flatnonzero((ends < 0).any(0))
    words = checked_matrix(np.stack([papers.numbers(at) for at in range(1, last)], axis=1), papers.source, len(papers))
    return Dataset(
        Graph(np.delete(ends, unknown, axis=1), len(papers)),
        features=scipy.sparse.csr_array(words),
        nodes={"label": Column(replace(papers, header=(*papers.header[:-1], "label")), last, categorical=True)},
        node_ids=Column(papers, 0).names,
        notes=[
            f"{cites.where(row)}: names a paper that is not in {content.name}, and was left out."
            for row in unknown.tolist()
        ],
    )


def read_tu(adjacency: Path, **options: Any) -> Dataset:
    """NAME_A.txt and the files beside it. Nodes and graphs count from 1."""

    def path(part: str) -> Path:
        return adjacency.with_name(f"{adjacency.name.removesuffix('A.txt')}{part}.txt")

    def table(part: str) -> Table:
        return read_table(path(part), header=False, **options)

    def columns(part: str, name: str, *, categorical: bool = False) -> Columns:
        if not path(part).is_file():
            return {}
        found = table(part)
        names = (name,) if len(found.header) == 1 else tuple(f"{name}_{at}" for at in range(len(found.header)))
        return columns_of(replace(found, header=names), categorical=categorical)

    edges, owners = table("A"), table("graph_indicator")
    if len(edges.header) != 2:
        raise InputError(f"{edges.source} needs two node numbers in each row.")
    graphs = columns("graph_labels", "label", categorical=True) or columns("graph_attributes", "label")
    num_graphs = len(next(iter(graphs.values())).table) if graphs else None
    index = _counted(owners, 0, num_graphs or len(owners), "graph")
    ends = [_counted(edges, end, len(owners), "node") for end in (0, 1)]
    crossing = np.flatnonzero(index[ends[0]] != index[ends[1]])
    refuse(f"{edges.where(row)}: this edge joins nodes of two different graphs." for row in crossing.tolist())
    graph = Graph(ends, len(owners), graph_index=index, num_graphs=num_graphs)
    return Dataset(
        graph,
        nodes=columns("node_labels", "node_label", categorical=True) | columns("node_attributes", "node_attribute"),
        edges=columns("edge_labels", "edge_label", categorical=True) | columns("edge_attributes", "edge_attribute"),
        graphs=graphs,
        node_ids=range(1, graph.num_nodes + 1),
        graph_ids=range(1, graph.num_graphs + 1),
    )


def _counted(table: Table, column: int, most: int, what: str) -> np.ndarray:
    numbers = table.numbers(column)
    refuse(
        f'{table.where(row)}: there is no {what} "{table.columns[column][row]}". They count from 1 to {most}.'
        for row in np.flatnonzero(~((numbers >= 1) & (numbers <= most) & (numbers % 1 == 0))).tolist()
    )
    return numbers.astype(np.int64) - 1
