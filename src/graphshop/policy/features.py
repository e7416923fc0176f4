"""The features on the nodes of a policy's view, by name and in the order of their columns.

Weights name the list that they were trained on, so a released list never changes. New features make a new list.
Times are counted in mean operations, so that neither the unit nor the size of a shop shows.
"""

from collections import namedtuple
from collections.abc import Mapping
from typing import Any, NamedTuple


class FeatureList(NamedTuple):
    version: str
    operations: Mapping[str, str]  # each name, and what it means
    machines: Mapping[str, str]
    outlook: Mapping[str, str] = {}  # further features of the candidates


def columns(kind: str, names: Mapping[str, Any]) -> Any:
    """Each name's column, as constants for compiled code."""
    return namedtuple(kind, list(names))._make(range(len(names)))  # type: ignore[attr-defined]


PLANNING = FeatureList(
    "front-1",
    operations={
        "route_pressure": "the share of its job's next steps that falls on heavily loaded machines",
        "work_on_busy_machines": "that work, against the longest remaining job",
        "time_to_busy_machines": "how far along the route that work lies",
        "relief": "work that the job would bring to critical machines just as they need it",
        "visits_bottleneck": "whether the job still visits the bottleneck",
        "time_to_bottleneck": "the job's work before it does",
        "work_on_bottleneck": "the job's work there",
        "queues_ahead": "the work that is queued along its route",
        "price": "what a tick of its job's lateness costs",
        "duration": "its run time on this machine",
        "start": "when its setup could begin",
        "end": "when it could end",
        "machine_idle": "how long the machine would stand idle first",
        "job_wait": "how long the job would wait",
        "start_after_first_arrival": "its start, against the first work that can reach the machine",
        "work_left": "its job's remaining work, against the longest",
        "work_left_to_horizon": "the same, against the time to the bound on the makespan",
        "tail_over_mean": "its tail, against the mean of the machine's operations",
        "tail_over_least": "its tail, against their least",
        "makespan_slack": "how far below the bound on the makespan its job could end",
        "steps_left": "the steps that follow it",
        "is_ready": "whether it is its job's next step",
        "is_second": "whether it is the step after that",
        "is_candidate": "whether it can be chosen",
        "is_alternative": "whether it is a candidate's best other machine",
        "setup": "its setup on this machine",
        "extra_duration": "how much slower this machine is than its fastest",
        "flexibility": "how likely it is to run on another machine",
        "alternative_end": "how much later it would end on its best other machine",
        "alternative_load": "this machine's bound, against that one's",
        "same_family": "how many in the queue could follow without a changeover",
        "slack": "the time to spare before its job is late",
        "slack_coarse": "the same, on a longer scale",
        "slack_ratio": "the same, against its tail",
        "price_per_duration": "the logarithm of price over the time that it takes",
        "price_per_work": "the logarithm of price over its job's remaining work",
    },
    machines={
        "free": "when it is free",
        "load": "its remaining work, against the time to the bound on the makespan",
        "bound_slack": "how far its own bound is below that bound",
        "relative_bound_slack": "the same, against the time to the bound",
        "idle": "how long it must wait for its first work",
        "queued": "the work that is ready for it",
        "is_deciding": "whether the decision is for this machine",
        "is_bottleneck": "whether its bound is the highest",
        "mean_head": "when its operations can start, on average",
        "mean_tail": "their mean tail",
        "least_tail": "their least tail",
        "horizon": "the time to the bound on the makespan",
        "longest_job": "the longest remaining job, against that time",
        "pressure": "its load against the greatest, squared",
        "operations": "how many operations it has left",
        "jobs_per_machine": "the shop's unfinished jobs for each machine",
        "urgency": "the prices of its jobs, by how near each is to being late",
        "off_shift": "the share of the week for which it is closed",
        "closes_soon": "how near its shift's end is",
        "closed_for": "how long it then stays closed",
    },
)

LIVE = FeatureList(
    "live-1",
    operations={
        "priority_index": "urgency over the time that it takes, less setups; this also makes the shortlist",
        "weight": "the logarithm of its job's weight, against the mean",
        "log_duration": "the logarithm of its setup and run time",
        "duration": "its setup and run time",
        "work_left": "the logarithm of its job's remaining work",
        "slack": "the time to spare before its job is late",
        "slack_coarse": "the same, on a longer scale",
        "slack_ratio": "the same, against the remaining work",
        "few_steps_left": "how near it is to its job's last step",
        "setup": "its setup on this machine",
        "extra_duration": "how much slower this machine is than its fastest",
        "same_family": "the urgency of others in the queue that could follow without a changeover",
        "queue_urgency": "the urgency of all others in the queue",
        "queue": "the work in the machine's queue",
        "machine_backlog": "the machine's work to come, against the mean",
        "utilisation": "the work that the machine has been offered so far, against the time",
        "jobs_per_machine": "the jobs in the shop for each machine",
        "alternative_busy": "how long its best other machine stays busy",
        "alternative_duration": "how much longer it would take there",
        "is_last_step": "whether it ends its job",
        "next_wait": "how long the job would wait at its next step",
        "next_queue": "the work at the machine of that step",
        "next_starving": "how near that machine is to running out of work",
        "next_urgency": "the urgency of the queue there",
        "next_duration": "the time of the next step",
        "next_backlog": "that machine's work to come, against the mean",
        "next_busy": "how long it would still be busy when the job arrives",
        "congested_work": "the job's work, weighted by the queue at each step",
        "queues_ahead": "the work that is queued along its route",
        "longest_queue": "the longest of those queues",
        "second_queue": "the queue two steps on",
        "feeds_idle_machines": "work that the job would bring to machines with short queues",
        "expected_slack": "its slack after the expected waits",
        "on_the_edge": "how near its job is to the point of becoming late",
        "is_candidate": "whether it can be chosen",
        "is_next_step": "whether it follows a candidate",
    },
    machines={
        "is_deciding": "whether the decision is for this machine",
        "busy": "how long it stays busy",
        "queued": "the work in its queue",
        "backlog": "its work to come",
        "utilisation": "the work that it has been offered so far, against the time",
        "is_out": "whether it is down or away",
        "off_shift": "the share of the week for which it is closed",
        "shop_backlog": "the mean of all machines' work to come",
        "running_weight": "the logarithm of the weight of the job that it runs",
    },
)

_RELATIVE_LOAD = {"utilisation": "the work that the machine has been offered so far, against the busiest machine's"}

# Nothing here depends on where the clock starts, as the utilisation of "live-1" does. An arrival is the next step of a
# job that is running elsewhere, and it is pressing as far as it would go before the candidate.
LIVE_2 = FeatureList(
    "live-2",
    operations={**LIVE.operations, **_RELATIVE_LOAD},
    machines={**LIVE.machines, **_RELATIVE_LOAD},
    outlook={
        "delays_arrivals": "how long pressing arrivals at this machine would wait for it to end",
        "pressing_arrivals": "the urgency of those that come while it runs",
        "ends_with_arrival": "the urgency of those that come just before it ends, and so could go next",
        "next_arrivals": "the work that arrives at the machine of its next step before it, or soon after",
        "next_fed": "how far arrivals keep that machine from running out of work",
        "next_filled": "the idle time of that machine that its next step would fill",
        "next_extra_wait": "how much longer pressing arrivals make it wait there, by its urgency",
        "just_in_time": "its urgency, if it would get there just in time to go first",
        "just_too_late": "its urgency, if that machine would have begun another job by then",
        "second_filled": "the idle time that it would fill two steps on",
        "route_wait": "the logarithm of the work along its route that would go before it",
        "risk": "the logarithm of the chance that its job is late after those waits",
        "longest_wait": "the longest of those waits",
        "wait_here": "the work in this queue that would go before it",
        "scarce_work": "the logarithm of its later work, counting more on machines with a large backlog",
        "feeds_bottlenecks": "the work that it brings soon to machines with a large backlog and a short queue",
    },
)

LIVE_VERSIONS = (LIVE.version, LIVE_2.version)
