"""Beginning a plan with the front of another, so that only the rest is dispatched anew."""

import numpy as np

from graphshop.dispatch.partial_plan import PartialPlan
from graphshop.dispatch.queues import place, place_running
from graphshop.runtime.compiling import kernel
from graphshop.runtime.references import by_reference


@kernel
def place_front(given: PartialPlan, options: np.ndarray) -> None:
    """In a plan with nothing placed. The options are in an order in which they can be booked."""
    plan = by_reference(given)
    place_running(plan)
    for option in options:
        if not plan.problem.ops[plan.problem.options[option].op].running:
            place(plan, option)
