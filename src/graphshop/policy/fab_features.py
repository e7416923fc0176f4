"""The graph of a wafer fab, by name: its kinds of node, its relations, and the features of nodes and candidates.

A *segment* is a few consecutive steps of one route, about three hours of processing. A batch step is a segment of its
own. A node's features describe that node alone, so all that it knows of its neighbours comes through messages.
"""

from graphshop.policy.shop_graph import Schema

FAB = Schema(
    "fab-1",
    kinds={
        "segment": {
            "density": "its lots, against those of an average segment of its product",
            "lots": "its lots, in tens",
            "spare_lots": "its lots; at a batch step, only those that are left over after whole batches",
            "hot_lots": "at a batch step, whether a hot lot waits there for more lots",
            "progress": "the share of the route's processing time that lies before it",
            "before_batch": "whether a batch step follows within 16 hours of processing",
            "near_batch": "how soon it does",
        },
        "family": {
            "queue": "the hours of work that wait for each of its tools",
            "wait": "the same for each working tool, squeezed into 0 to 1",
            "down": "the share of its tools that are down or in maintenance",
        },
        "product": {
            "x_factor": "the logarithm of its lots in process for each hour of its route and lot released, "
            "against the whole fab's",
            "length": "the logarithm of its route's processing time, against the fab's mean",
        },
    },
    relations={
        "just_before": ("segment", "segment"),  # the weights fall off over 8 hours of processing
        "just_after": ("segment", "segment"),
        "before": ("segment", "segment"),  # from every third, over 20 hours
        "after": ("segment", "segment"),
        "batches_with": ("segment", "segment"),  # from those up to the next batch step, by a lot's share of a batch
        "brings_work": ("segment", "family"),  # by the hours that a lot will soon take of each tool
        "needs_work": ("family", "segment"),  # by the same work, and by the family's load
        "comes_next": ("family", "segment"),  # by how soon a lot gets there
    },
    candidates={
        "waited": "its days in this queue",
        "duration": "its mean time on the tool, squeezed into 0 to 4",
        "setup": "the logarithm of its setup time against its time on the tool",
        "begins_run": "whether it begins a minimum run",
        "lots_for_setup": "if it needs a setup, the lots that wait for that setup, for each tool that would have it",
        "tools_with_setup": "if it needs a setup, the tools that have that one already, up to 2",
        "dedicated": "whether no other tool may take it",
        "dedicates": "whether it would tie a later step to this tool",
        "batch_room": "the lots that its batch lacks to be full",
        "limit_urgency": "how close it is to missing a queue-time limit that it can still meet",
        "critical_ratio": "the time until it is due over its work left, from -1 to 3",
        "lateness": "its age less the usual age at this step, in tenths of its usual cycle time",
        "bottleneck_work": "the work that it has left for highly loaded families, against a new lot's",
        "batch_grows": "if its batch is not full, how soon the next lot is likely to join it",
        "batch_follows": "if its batch is not full, the share of another batch that is on its way",
        "spares_run": "whether this is no lot, but the choice to leave the queue to the tools that are set up for it",
        "backlog": "for that choice, the most lots that wait for each of those tools",
        "fills_batch": "whether this is no lot, but the choice to wait for a fuller batch",
    },
    links={"segment": "segment", "product": "product"},
)
