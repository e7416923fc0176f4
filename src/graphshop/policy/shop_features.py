"""The graph of a whole shop, by name: its kinds of node, its relations, and the features of nodes and candidates.

Times are counted in mean operations, or against the *horizon*: the time that the busiest resource still needs.
"""

from graphshop.policy.shop_graph import Schema

_RESOURCE = {
    "load": "its remaining work, against the horizon",
    "pressure": "the same to the fourth power, which singles out the bottlenecks",
    "overload": "by how much the work that is due by some time exceeds what it can do by then, at worst",
    "late_weight": "the logarithm of the prices of the jobs that it would make late, if it went by their deadlines",
    "price": "the same sum against the usual one, with no logarithm: what a tick of its time is worth",
    "log_price": "the logarithm of that",
    "work_near": "the logarithm of the work that is at it or about to reach it",
    "capacity": "the logarithm of the work that it can do in a unit of time",
    "horizon": "the logarithm of the horizon",
}

SHOP = Schema(
    "shop-1",
    kinds={
        "job": {
            "price": "the logarithm of what a tick of its lateness costs",
            "work_left": "the logarithm of its remaining work",
            "steps_left": "the steps that remain",
            "slack": "the time to spare before it is late, if it never waits for other jobs",
            "slack_coarse": "the same, on a longer scale",
            "slack_to_horizon": "the same, against the horizon",
            "urgency": "its price, by how little slack it has",
            "urgency_coarse": "the same, against the horizon",
            "ready": "when its next step can begin",
            "ready_to_horizon": "the same, against the horizon",
            "free_float": "how long it can wait for nothing, as its assembly or material holds it up anyway",
            "is_component": "whether it feeds another job",
        },
        "machine": _RESOURCE
        | {
            "free": "when it is free",
            "changeovers": "the changeover of a typical job from what is mounted",
            "takes_loads": "whether several operations can share it",
        },
        "team": _RESOURCE,  # the people who have one skill
        "tool": _RESOURCE,
        "recipe": _RESOURCE,  # operations that may share a load
    },
    relations={
        "loads_machine": ("job", "machine"),  # weighted by its share of the horizon
        "serves": ("machine", "job"),  # by the time that the job takes of it
        "nears": ("job", "machine"),  # by how soon the job gets there
        "awaits": ("machine", "job"),  # the same
        "loads_team": ("job", "team"),
        "staffs": ("team", "job"),
        "loads_tool": ("job", "tool"),
        "equips": ("tool", "job"),
        "fills": ("job", "recipe"),
        "groups": ("recipe", "job"),
        "feeds": ("job", "job"),  # from a component to its assembly
        "needs": ("job", "job"),  # and back
    },
    candidates={
        "rule_index": "its rank by a rule like ATCS; among an operation's machines, how soon it would end",
        "is_sequencing": "whether the decision is which operation goes next",
        "is_routing": "whether the operation has been chosen, and this is one of its machines",
        "price": "the logarithm of what a tick of its job's lateness costs",
        "duration": "the logarithm of its setup and run time",
        "work_left": "the logarithm of its job's remaining work",
        "slack": "the time to spare before its job is late",
        "slack_coarse": "the same, on a longer scale",
        "slack_to_horizon": "the same, against the horizon",
        "slack_ratio": "the same, against its job's remaining work",
        "urgency": "its job's price, by how little slack it has",
        "free_float": "how long it can wait for nothing",
        "changeover": "the changeover that it needs",
        "idle": "how long the machine would stand idle first",
        "delay": "how long after the earliest candidate it would begin",
        "same_family": "the logarithm of how many candidates could follow it without a changeover",
        "same_family_urgency": "their urgency",
        "queue": "the logarithm of the number of operations that wait for its machine",
        "pause": "how long it would be interrupted by the end of a shift",
        "shift_ends": "how near the end of the machine's shift is",
        "flexibility": "how likely it is to run on another machine",
        "end_behind": "how much later it would end than on its best machine",
        "is_last": "whether it ends its chain",
        "next_wait": "how long its job would wait for the next machine to be free and open",
        "next_idle": "how long that machine would have stood idle by then",
        "next_queue": "the logarithm of the number of operations that wait for that machine",
        "next_duration": "the next step's run time",
        "next_changeover": "the next step's changeover from what is mounted there",
        "labour": "the people's time that it takes",
        "is_unattended": "whether it runs with no one there",
        "load_filled": "how full its load could be made now",
        "leaves_next": "whether its next step is outside work",
    },
    links={
        "job": "job",
        "machine": "machine",
        "next_machine": "machine",
        "team": "team",
        "tool": "tool",
        "recipe": "recipe",
    },
    gated=True,
)
