"""The graph of a decision as plain arrays, for the environments and for a user's network."""

from abc import ABC, abstractmethod
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from graphshop.dispatch.floor import Floor
from graphshop.dispatch.own_rule import Describer
from graphshop.dispatch.partial_plan import PartialPlan
from graphshop.policy.compiled import viewer_for
from graphshop.policy.features import LIVE, PLANNING, FeatureList
from graphshop.policy.graph_view import MAX_FEATURES, MAX_MACHINES, MAX_OPS, VIEW, observe
from graphshop.policy.policy_file import Design
from graphshop.runtime.records import table

NODE_FEATURES = MAX_FEATURES + 1  # the last marks machines
EDGE_COLUMNS = ("to_machine", "from_machine", "from_later_step", "setup")
MAX_NODES, MAX_EDGES = MAX_OPS + MAX_MACHINES, 3 * MAX_OPS
LIMIT = 50.0  # of every feature, on either side of 0

Columns = dict[str, dict[str, int]]


class Observation(NamedTuple):
    """One decision as a graph. The names are PyTorch Geometric's."""

    x: np.ndarray  # a row of features for each node
    edge_index: np.ndarray  # 2 x edges: senders, then receivers
    candidates: np.ndarray  # the node of each candidate, in the order of `State.candidates`
    edge_attr: np.ndarray | None = None  # a row of features for each edge


class Node(NamedTuple):
    """What a node stands for, by name."""

    kind: str  # "operation" or "machine"
    job: str | None
    step: str | None
    machine: str | None


def columns_of(features: FeatureList) -> Columns:
    """For operations, machines and edges, the column of each feature."""
    kinds = {"operation": features.operations, "machine": features.machines, "edge": EDGE_COLUMNS}
    columns = {kind: {name: column for column, name in enumerate(names)} for kind, names in kinds.items()}
    for kind in ("operation", "machine"):
        columns[kind]["is_machine"] = NODE_FEATURES - 1
    return columns


class View(ABC):
    """Follows one run. The candidates are the first nodes; then come other operations, and then machines."""

    features: FeatureList

    def __init__(self) -> None:
        self._views = table(VIEW, 1)

    def observe(self, situation: Any) -> Observation:
        """It drops from the decision the candidates past the 16 most pressing."""
        self._fill(situation)
        view = self._views[0]
        ops, machines = int(view["num_ops"]), int(view["num_machines"])
        x = np.zeros((ops + machines, NODE_FEATURES), np.float32)
        x[:ops, :-1], x[ops:, :-1], x[ops:, -1] = view["ops"][:ops], view["machines"][:machines], 1
        uses = np.stack([np.arange(ops), ops + view["machine_of"][:ops]])
        steps = np.stack([np.arange(ops), view["informs"][:ops]])[:, view["informs"][:ops] >= 0]
        edges = np.eye(len(EDGE_COLUMNS), dtype=np.float32).repeat([ops, ops, steps.shape[1], 0], axis=0)
        edges[:ops, -1] = edges[ops : 2 * ops, -1] = view["setups"][:ops]
        ends = np.concatenate([uses, uses[::-1], steps], axis=1)
        return Observation(x.clip(-LIMIT, LIMIT), ends, np.arange(view["num_candidates"]), edges)

    @abstractmethod
    def nodes(self, situation: Any, describer: Any) -> list[Node]:
        """Those of the last observation."""

    @abstractmethod
    def _fill(self, situation: Any) -> None:
        """Write the one record of `_views`."""


@singledispatch
def open_view(situation: Any) -> View:
    """Call it before a run's first decision. A fab registers its own view."""
    raise NotImplementedError


class _ShopView(View):
    """What the shipped policies for shops of machines see."""

    def __init__(self, situation: PartialPlan | Floor) -> None:
        super().__init__()
        self.features = LIVE if isinstance(situation, Floor) else PLANNING
        self._viewer = viewer_for(Design(features=self.features.version), situation)
        if isinstance(situation, PartialPlan):
            situation.status["beginnings_only"] = False  # the features need each candidate's start and end too

    def nodes(self, situation: PartialPlan | Floor, describer: Describer) -> list[Node]:
        view, viewer = self._views[0], self._viewer
        in_view = (viewer.machines if self.features is LIVE else viewer.in_view)[: view["num_machines"]]
        # The machine that stands for all suppliers of outside work has no name.
        names = [describer.machines[at].name if at < len(describer.machines) else None for at in in_view]
        operations = [option_node(situation, describer, option) for option in viewer.options[: view["num_ops"]]]
        return operations + [Node("machine", None, None, name) for name in names]

    def _fill(self, situation: PartialPlan | Floor) -> None:
        observe(self._viewer, situation, self._views, 0)


open_view.register(PartialPlan, _ShopView)
open_view.register(Floor, _ShopView)


def option_node(situation: PartialPlan | Floor, describer: Describer, option: int) -> Node:
    choice = situation.problem.options[option]
    job, operation = describer.step(situation.problem, choice["op"])
    machine = operation.outside.work_centre if operation.outside else describer.machines[choice["machine"]].name
    return Node("operation", job.name, operation.step, machine)
