"""A fab's decision as a bounded graph, for its environment and for a user's network.

An operation's node is a lot at one step, and a machine's node is a tool family. The candidates come with their next
two steps, and with the families of all those.
"""

import numpy as np

from graphshop.policy.features import FeatureList
from graphshop.policy.graph_view import MAX_CANDIDATES, MAX_MACHINES
from graphshop.simulate.fab.own_rule import FabDescriber, offers_of
from graphshop.simulate.fab.process import FabSituation
from graphshop.simulate.fab.state import NONE, TICKS_A_MINUTE
from graphshop.simulate.views import Node, View, open_view

LOTS = FeatureList(
    "fab-lots-1",
    operations={
        "steps_ahead": "0 for a candidate, and 1 or 2 for a later step of its lot",
        "duration": "the logarithm of 1 + the step's mean hours",
        "is_batch": "whether the step is done in batches",
        "batch_filled": "the wafers that wait for it, against a full batch, up to 2",
        "priority": "how many lower priorities there are among the candidates",
        "weight": "the logarithm of the lot's weight",
        "waited": "the logarithm of 1 + its hours in this queue",
        "setup": "the logarithm of 1 + the hours of setup that it needs on the deciding tool",
        "work_left": "the logarithm of 1 + its days of processing to come",
        "critical_ratio": "the time until it is due over that work, from -5 to 5",
        "limit_urgency": "0 without an open queue-time limit, rising to 1 as that ends",
    },
    machines={
        "is_deciding": "whether the decision is for one of its tools",
        "tools": "the logarithm of their number",
        "lots": "the logarithm of 1 + the lots that wait, for each tool",
        "queued": "the same for their hours of work",
        "free": "the share of its tools that could take a lot",
        "down": "the share that are down or in maintenance",
    },
)
_STEPS_IN_VIEW = 3
_SECONDS_AN_HOUR, _TICKS_AN_HOUR = 3600, 60 * TICKS_A_MINUTE


class FabLotsView(View):
    features = LOTS

    def nodes(self, situation: FabSituation, describer: FabDescriber) -> list[Node]:
        names, nodes = describer.names, []
        for lot, index in zip(self._offers[["serial", "order", "number"]].tolist(), self._steps, strict=True):
            step = names.steps[index][1]
            nodes.append(Node("operation", names.lot(*lot), str(step.number), step.family))
        return nodes + [Node("machine", None, None, names.fab.families[at].name) for at in self._families]

    def _fill(self, situation: FabSituation) -> None:
        offers, view = _shortlist(situation), self._views[0]
        ahead, lot = np.nonzero(np.arange(_STEPS_IN_VIEW)[:, None] < offers["steps"])
        steps = offers["step"][lot] + ahead
        family = situation.fab.steps["family"][steps]
        # In order of appearance, so the deciding family is the first, and only the very last step may find no room.
        families = family[np.sort(np.unique(family, return_index=True)[1])][:MAX_MACHINES]
        kept, machine_of = np.nonzero(family[:, None] == families)
        ahead, lot, ops = ahead[kept], lot[kept], len(kept)
        self._offers, self._steps, self._families = offers[lot], steps[kept], families
        node = np.full((_STEPS_IN_VIEW, len(offers)), NONE)
        node[ahead, lot] = np.arange(ops)
        view["num_candidates"], view["num_ops"], view["num_machines"] = len(offers), ops, len(families)
        view["machine_of"][:ops], view["informs"][:ops] = machine_of, np.where(ahead, node[ahead - 1, lot], NONE)
        view["setups"][:ops] = np.log1p(self._offers["setup"] / _SECONDS_AN_HOUR) * (ahead == 0)
        view["ops"][:ops, : len(LOTS.operations)] = _lot_rows(situation, self._offers, self._steps, ahead)
        view["machines"][: len(families), : len(LOTS.machines)] = _family_rows(situation, families)


open_view.register(FabSituation, lambda _: FabLotsView())


def _shortlist(situation: FabSituation) -> np.ndarray:
    """Order the candidates by priority, then by least setup, then by arrival, and keep the first ones."""
    offers, decision = offers_of(situation), situation.decision
    order = np.lexsort((offers["ready"], offers["setup"], -offers["priority"]))[:MAX_CANDIDATES]
    decision.options[: len(order)], decision.header["count"] = decision.options[order], len(order)
    return offers[order]


def _lot_rows(situation: FabSituation, offers: np.ndarray, indices: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    steps, now = situation.fab.steps[indices], situation.decision.header["now"][0] * 60 // TICKS_A_MINUTE
    hours_to_limit = (offers["deadline"] - now).clip(min=0) / _SECONDS_AN_HOUR
    features = {
        "steps_ahead": ahead,
        "duration": np.log1p((steps["duration"][:, 0] + steps["duration"][:, 1] * offers["wafers"]) / _TICKS_AN_HOUR),
        "is_batch": steps["batch_max"] > 0,
        "batch_filled": (steps["queued_wafers"] / steps["batch_max"].clip(min=1)).clip(max=2),
        "priority": np.unique(offers["priority"], return_inverse=True)[1],
        "weight": np.log(offers["weight"]),
        "waited": np.log1p((now - offers["ready"]) / _SECONDS_AN_HOUR),
        "setup": np.log1p(offers["setup"] / _SECONDS_AN_HOUR),
        "work_left": np.log1p(offers["work"] / _SECONDS_AN_HOUR / 24),
        "critical_ratio": ((offers["due"] - now) / offers["work"].clip(min=1)).clip(-5, 5),
        "limit_urgency": (offers["deadline"] != NONE) / (1 + hours_to_limit),
    }
    return np.column_stack([features[name] for name in LOTS.operations])


def _family_rows(situation: FabSituation, indices: np.ndarray) -> np.ndarray:
    families, tools = situation.fab.families[indices], situation.fab.tools
    count = families["tools"]
    features = {
        "is_deciding": np.arange(len(indices)) == 0,
        "tools": np.log(count),
        "lots": np.log1p(families["waiting"] / count),
        "queued": np.log1p(families["queued_work"].clip(min=0) / count / _TICKS_AN_HOUR),
        "free": np.bincount(tools["family"], tools["is_free"])[indices] / count,
        "down": np.bincount(tools["family"], tools["outage"] != NONE)[indices] / count,
    }
    return np.column_stack([features[name] for name in LOTS.machines])
