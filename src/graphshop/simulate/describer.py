"""The candidates of a live decision, as a user's rule or network sees them."""

import numpy as np

from graphshop.dispatch.floor import Floor, job_of
from graphshop.dispatch.own_rule import Describer
from graphshop.engine.machines import time_on_machine
from graphshop.runtime.compiling import kernel
from graphshop.runtime.references import by_reference


class LiveDescriber(Describer):
    def _times(self, situation: Floor) -> list[tuple[int, int, int, int]]:
        times = np.zeros((len(situation.decision.candidates), 4), np.int64)
        _expected_times(situation, times)
        return [(ready, setup_start, start, end) for ready, setup_start, start, end in times.tolist()]


@kernel
def _expected_times(situation: Floor, times: np.ndarray) -> None:
    """From planned durations and the machine's calendar, since noise and breakdowns are not known ahead."""
    floor = by_reference(situation)
    problem, now = floor.problem, floor.totals[0].now
    for place in range(len(times)):
        option = floor.decision.options[place]
        machine = floor.machines[problem.options[option].machine]
        times[place, 0] = floor.jobs[job_of(problem, option)].ready
        times[place, 1], times[place, 2], times[place, 3], _ = time_on_machine(
            problem, option, now, machine.mounted, machine.window
        )
