"""How scarce each resource is: the work that falls due against its capacity, and the jobs that it would make late.

This is the price of a resource in bottleneck dynamics (Morton and Pentico 1993).
"""

import numpy as np

from graphshop.policy.features import columns
from graphshop.policy.graph_view import squash
from graphshop.policy.shop_features import SHOP
from graphshop.policy.shop_graph import ShopGraph
from graphshop.policy.shop_viewer import DEADLINES, KIND, ShopViewer
from graphshop.runtime.compiling import helper, subroutine

RESOURCE = columns("ShopResource", SHOP.kinds["machine"])
_GRACE = 3  # in mean operations; without it, one urgent operation would make its resource look overloaded
_LEAST_WEIGHT = 0.5  # in mean jobs, so that no resource is free


@subroutine
def describe_prices(viewer: ShopViewer, graph: ShopGraph, mean_span: float) -> None:
    _share_people(viewer, graph)
    first, priced, load = graph.kinds[KIND.machine].first, 0.0, 1e-9
    for kind in range(KIND.machine, len(graph.kinds)):
        for node in range(graph.kinds[kind].first, graph.kinds[kind].first + graph.kinds[kind].count):
            resource, row = viewer.resources[node], graph.nodes[node]
            work, worst, resource.late_weight = 0.0, 0.0, _LEAST_WEIGHT
            for deadline in range(len(DEADLINES)):
                due = viewer.due[node - first, deadline]
                work += due.work * resource.sharing
                ratio = work / mean_span / (DEADLINES[deadline] + _GRACE)
                resource.late_weight += due.weight * ratio**4 / (ratio**4 + 0.5)  # about half are late at 85 %
                worst = max(worst, ratio)
            row[RESOURCE.overload] = squash(2 * worst) - 1
            row[RESOURCE.late_weight] = np.log(resource.late_weight) / 2 - 0.5
            if kind != KIND.recipe:
                priced += resource.late_weight * resource.load
            if kind == KIND.machine:
                load += resource.load
    for node in range(first, len(graph.nodes)):
        price = viewer.resources[node].late_weight * load / (priced + 1e-9)
        graph.nodes[node, RESOURCE.price] = min(price, 10.0)
        graph.nodes[node, RESOURCE.log_price] = np.log(min(price, 10.0) + 0.1) + 0.5


@helper
def _share_people(viewer: ShopViewer, graph: ShopGraph) -> None:
    """A team's load is the mean of its members', who also work for their other teams."""
    teams = graph.kinds[KIND.team]
    for person in range(len(viewer.person_loads)):
        viewer.person_loads[person] = 0
    for member in viewer.members:
        viewer.person_loads[member.person] += viewer.resources[member.team].load
    for team in viewer.resources[teams.first : teams.first + teams.count]:
        team.sharing, team.load = 1 / (team.load + 1), 0
    for member in viewer.members:
        viewer.resources[member.team].load += member.share * viewer.person_loads[member.person]
    for team in viewer.resources[teams.first : teams.first + teams.count]:
        team.sharing *= team.load
