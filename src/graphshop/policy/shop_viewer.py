"""What one run keeps in order to draw the graph of its shop: fixed tables, and the estimates of the last drawing."""

from typing import NamedTuple

import numpy as np

from graphshop.engine.problem import NONE, People, Problem
from graphshop.policy.features import columns
from graphshop.policy.shop_features import SHOP
from graphshop.policy.shop_graph import NO_NODE, ShopGraph, empty_graph
from graphshop.runtime.records import record, table
from graphshop.shop.clock import WEEK

KIND = columns("Kind", SHOP.kinds)
_ROSTER_SPAN = 4 * WEEK  # over which a person's presence is averaged

OPTION_NEEDS = record(
    machine="i4",  # this and the next three are nodes, or NO_NODE
    team="i4",
    tool="i4",
    recipe="i4",
    group="i4",  # the same for options that can follow each other without a changeover, or share a load; or NONE
    work="f4",  # the machine's time; a member of a load counts by its size
    labour="f4",
    fill="f4",  # the share of a load that it takes
    unattended="?",
    outside="?",
)
# As if the job never waited for other jobs. It can begin by `costless` without delaying anything, and by `latest`
# without being late. `arrives` is when it is ready for the machine.
OP_ESTIMATE = record(arrives="i8", begins="i8", ends="i8", costless="i8", latest="i8")
JOB_ESTIMATE = record(node="i8", first_op="i8", finish="i8", price="f4", log_price="f4")
RESOURCE_LOAD = record(
    capacity="f4",
    load="f4",  # the elapsed time that its remaining work takes
    sharing="f4",  # by what factor that is longer because its people also do other work
    late_weight="f4",
    near="f4",
    changeovers="f4",
    visits="f4",
)
DUE = record(work="f4", weight="f4")  # of the operations that a resource must begin within one range of time
DEADLINES = 1.4 ** np.arange(1, 25)  # the ends of those ranges, in mean operations from now
MEMBER = record(team="i8", person="i8", share="f4")  # the team's node, and the person's part of its capacity
TALLY = record(count="f4", urgency="f4", fill="f4")  # over the candidates of one group
STATE = record(decisions_left="i8", horizon="f8")


class ShopViewer(NamedTuple):
    options: np.ndarray
    order: np.ndarray  # the jobs, each after those that it waits for
    members: np.ndarray
    ops: np.ndarray
    jobs: np.ndarray
    resources: np.ndarray  # for each node, though jobs make no use of theirs
    due: np.ndarray  # for each node but the jobs, and each of the deadlines
    person_loads: np.ndarray
    tallies: np.ndarray
    ranks: np.ndarray  # of the candidates on the shortlist
    state: np.ndarray  # one record


def shop_view(problem: Problem, width: int) -> tuple[ShopViewer, ShopGraph]:
    resources, options = problem.resources, len(problem.options)
    nodes = [len(problem.jobs), len(problem.machines), 0, 0, 0]
    edges = [options] * 4 + [0] * 8
    if resources:
        nodes[2:] = resources.people.team_count, len(resources.first_copy) - 1, resources.needs["recipe"].max() + 1
        edges[4:] = [options] * 6 + [len(resources.arcs.sources)] * 2
    graph = empty_graph(SHOP, nodes, edges, width=width)
    first, loads = graph.kinds["first"], table(RESOURCE_LOAD, len(graph.nodes), sharing=1)
    availability = problem.machines["availability"]
    loads["capacity"] = availability.mean()
    loads["capacity"][first[KIND.machine] :][: len(availability)] = availability
    members = table(MEMBER, 0)
    if resources:
        loads["capacity"][first[KIND.tool] :][: nodes[KIND.tool]] *= np.diff(resources.first_copy)
        team, person, presence = _members(problem, resources.people)
        present = np.bincount(team, presence, nodes[KIND.team]) + 1e-3
        loads["capacity"][first[KIND.team] :][: len(present)] = present
        members = table(MEMBER, len(team), team=first[KIND.team] + team, person=person, share=presence / present[team])
    needs = _needs(problem, first)
    viewer = ShopViewer(
        options=needs,
        order=resources.arcs.chains if resources else np.arange(len(problem.jobs)),
        members=members,
        ops=table(OP_ESTIMATE, len(problem.ops)),
        jobs=table(JOB_ESTIMATE, len(problem.jobs)),
        resources=loads,
        due=np.zeros((len(loads) - first[KIND.machine], len(DEADLINES)), DUE),
        person_loads=np.zeros(resources.people.headcount if resources else 0, np.float32),
        tallies=table(TALLY, needs["group"].max() + 1),
        ranks=np.zeros(len(graph.candidates)),
        state=table(STATE, 1),
    )
    return viewer, graph


def _needs(problem: Problem, first: np.ndarray) -> np.ndarray:
    options = problem.options
    machine, setup, family = options["machine"], problem.ops["setup"][options["op"]], options["family"]
    rows = table(OPTION_NEEDS, len(options), machine=first[KIND.machine] + machine, work=options["duration"] + setup)
    if resources := problem.resources:
        needs, people, capacity = resources.needs[options["op"]], resources.people, resources.capacities[machine]
        in_load = (needs["recipe"] != NONE) & (capacity > 0)
        rows["outside"], rows["unattended"] = needs["days_outside"] != NONE, needs["unattended"]
        rows["fill"] = np.divide(needs["size"], capacity, out=np.zeros(len(rows)), where=in_load)
        rows["labour"] = (
            setup * bool(people.headcount) + options["duration"] * needs["crew"] * needs["slots"] / people.slots
        )
        for column in ("work", "labour"):
            rows[column] *= np.where(in_load, np.minimum(1, 1.5 * rows["fill"]), 1)  # loads are rarely full
        rows["team"] = np.where(~rows["outside"] & bool(people.headcount), first[KIND.team] + people.teams, NO_NODE)
        rows["tool"] = np.where(needs["tool"] != NONE, first[KIND.tool] + needs["tool"], NO_NODE)
        rows["recipe"] = np.where(in_load, first[KIND.recipe] + needs["recipe"], NO_NODE)
        family = np.where(in_load, family.max() + 1 + needs["recipe"], family)
    groups = np.unique(family * len(problem.machines) + machine, return_inverse=True)[1]
    rows["group"] = np.where(family == NONE, NONE, groups)
    return rows


def _members(problem: Problem, people: People) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each member of each team: the team, the person, and the share of the coming weeks for which they are in."""
    first, count = people.calendar["first_window"][0], min(people.calendar["windows"][0], len(people.rosters))
    periods = problem.windows[first : first + count]
    lengths = periods["closes"].clip(0, _ROSTER_SPAN) - periods["opens"].clip(0, _ROSTER_SPAN)
    sizes = np.diff(people.first_member)
    shares = np.bincount(people.rosters[:count], lengths / _ROSTER_SPAN, len(sizes) // people.team_count)
    roster, team = np.divmod(np.repeat(np.arange(len(sizes)), sizes), people.team_count)
    pairs, inverse = np.unique(team * people.headcount + people.members, return_inverse=True)
    return *np.divmod(pairs, max(1, people.headcount)), np.bincount(inverse, shares[roster], len(pairs))
