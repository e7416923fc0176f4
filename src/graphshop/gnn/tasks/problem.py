"""Settles which columns are labels and which are features, and says so."""

import os
from collections.abc import Sequence

import numpy as np
import torch

from graphshop.gnn.formats.columns import Columns, find, listed
from graphshop.gnn.formats.dataset import Dataset
from graphshop.gnn.layers.base import one_of
from graphshop.gnn.tasks.encoding import is_feature
from graphshop.gnn.tasks.splits import Split, given_splits, is_split_column, read_folds
from graphshop.gnn.tasks.targets import Target, is_flag
from graphshop.runtime.errors import InputError

TASKS = ("node", "link", "edge", "graph")
LABELS = ("label", "labels", "class", "y", "target")


class Problem:
    """A data set with a task. `y` has a row for each node, edge or graph; a link task makes its own."""

    def __init__(
        self,
        data: Dataset,
        task: str,
        *,
        label: str | Sequence[str] = (),
        ignore: Sequence[str] = (),
        regression: bool | None = None,
        splits: str | os.PathLike[str] | None = None,
    ) -> None:
        self.data, self.task, self.notes = data, one_of("task", task, *TASKS), list(data.notes)
        ignored = _named(ignore, data.nodes | data.edges | data.graphs, "the data")
        label = [label] if isinstance(label, str) else label
        self.splits: list[Split] = []
        self.folds = 1
        names: list[str] = []
        if task == "link":
            if data.graph.num_graphs > 1 or label or splits:
                raise InputError("Link prediction takes one graph, and makes its own labels and splits from the edges.")
            self.target, self.y = Target("flags", ["probability"], "roc_auc"), torch.tensor([[0.0], [1.0]])
        else:
            table = {"node": data.nodes, "edge": data.edges, "graph": data.graphs}[task]
            offered = {name: column for name, column in table.items() if not is_split_column(name, column)}
            offered = {name: column for name, column in offered.items() if name not in ignored}
            names = _named(label, offered, f"the {task}s") or self._find_labels(offered)
            self.target = Target.infer([table[name] for name in names], regression)
            self.y = self.target.values([table[name] for name in names])
            self.labelled = self.target.is_labelled(self.y)
            if task == "graph":
                self.labelled &= data.graph.membership().in_degree().numpy() > 0
            folds = given_splits(table) if splits is None else read_folds(splits, len(self.y))
            self.splits = [Split(*(part[self.labelled[part]] for part in split)) for split in folds]
            self.folds = 1 if splits is None else len(folds)
            self._describe_labels(names, [name for name in offered if name not in names])

        # A column called "label" gives the answer away to any other question about the same nodes.
        answers = [find(data.nodes, "label", "labels", "class")] if task in ("node", "link") else []
        self.node_columns = self._features(data.nodes, "Node", [*ignored, *answers, *(names * (task == "node"))])
        self.edge_columns = self._features(data.edges, "Edge", [*ignored, *(names * (task == "edge"))])

    def _find_labels(self, offered: Columns) -> list[str]:
        usable = [name for name, column in offered.items() if is_feature(column)]
        named = find(offered, *LABELS)
        if named is not None and (named in usable or not offered[named].counts or not usable):
            return [named]
        if not usable:
            fitting = {"graph": self.data.graphs, "node": find(self.data.nodes, *LABELS)}
            other = next((task for task, fits in fitting.items() if fits and task != self.task), None)
            advice = f"Try --task {other}." if other else "Add a column named label, or try --task link."
            raise InputError(f"The {self.task}s have no column to learn. {advice}")
        if self.task == "graph":
            flags = [name for name in usable if is_flag(offered[name])]
            return flags or [name for name in usable if offered[name].is_numeric] or usable[-1:]
        return usable[-1:]

    def _describe_labels(self, names: list[str], others: list[str]) -> None:
        kinds = {"classes": f"{self.target.width} classes", "flags": "yes or no", "numbers": "regression"}
        share = f"{np.count_nonzero(self.labelled):,} of {len(self.y):,} {self.task}s are labelled"
        self.notes.append(f"Label{'s' * (len(names) > 1)}: {listed(names)} ({kinds[self.target.kind]}; {share}).")
        if self.task == "graph" and others:
            self.notes.append(f"Not used: {listed(others)}.")

    def _features(self, columns: Columns, of: str, excluded: Sequence[str | None]) -> list[str]:
        offered = [
            name for name, column in columns.items() if name not in excluded and not is_split_column(name, column)
        ]
        used = [name for name in offered if is_feature(columns[name])]
        described = [name if columns[name].is_numeric else f"{name} (categories)" for name in used]
        if of == "Node" and self.data.features is not None:
            described.insert(0, f"a matrix of {self.data.features.shape[1]:,} columns")
        if described or of == "Node":
            self.notes.append(f"{of} features: {listed(described) or 'none'}.")
        if len(used) < len(offered):
            self.notes.append(f"Left out as empty, names or free text: {listed(n for n in offered if n not in used)}.")
        return used

    @property
    def has_features(self) -> bool:
        return bool(self.node_columns) or self.data.features is not None


def _named(names: Sequence[str], columns: Columns, of: str) -> list[str]:
    found = []
    for name in names:
        if (column := find(columns, name)) is None:
            raise InputError(f'There is no column "{name}" among those of {of}: {listed(columns, 30) or "none"}.')
        found.append(column)
    return list(dict.fromkeys(found))
