"""A decision as text, or as a picture for a video."""

import colorsys
import zlib

import numpy as np

from graphshop.simulate.state import State

_HEIGHT, _WIDTH = 400, 800


def as_text(state: State) -> str:
    return "\n".join(
        f"{action:2}: job {each.job.name}, step {each.operation.step}, on {each.machine.name} "
        f"from {each.setup_start} to {each.end}"
        for action, each in enumerate(state.candidates)
    )


def as_picture(state: State) -> np.ndarray:
    """A Gantt chart in each job's colour: in planning a row for each machine, and then a row for each candidate."""
    tasks = [] if state.is_live else state.tasks
    rows = {name: row for row, name in enumerate(sorted({task.machine for task in tasks}))}
    bars = [(rows[task.machine], task.job, task.setup_start, task.end) for task in tasks]
    bars += [
        (row, each.job.name, each.setup_start, each.end) for row, each in enumerate(state.candidates, len(rows) + 1)
    ]
    first, last, height = min(bar[2] for bar in bars), max(bar[3] for bar in bars), _HEIGHT / (bars[-1][0] + 1)
    picture = np.full((_HEIGHT, _WIDTH, 3), 255, np.uint8)
    for row, job, *times in bars:
        left, right = ((time - first) * _WIDTH // max(1, last - first) for time in times)
        colour = np.multiply(colorsys.hsv_to_rgb(zlib.crc32(job.encode()) / 2**32, 0.6, 0.85), 255)
        picture[int(row * height) : int((row + 0.85) * height) + 1, left : max(right, left + 1)] = colour
    return picture
