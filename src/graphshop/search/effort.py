"""What a search may spend: time, iterations, or both."""

import math

from graphshop.runtime.budget import Budget
from graphshop.runtime.workers import Workers

_REPEATABLE_LANES = 4


class Effort:
    """Given iterations, a search does not let the clock or the number of workers shape its course."""

    def __init__(self, budget: Budget, iterations: int | None = None) -> None:
        self.budget = budget.part(1)
        self.repeatable = iterations is not None
        self._allowed, self._taken = math.inf if iterations is None else iterations, 0

    @property
    def spent(self) -> bool:
        return self._taken >= self._allowed or self.budget.spent

    @property
    def share_used(self) -> float:
        return self._taken / max(self._allowed, 1) if self.repeatable else self.budget.share_used

    def lanes(self, workers: Workers) -> int:
        """How many tasks to hand out at once."""
        return _REPEATABLE_LANES if self.repeatable else workers.count

    def take(self, iterations: float) -> int:
        granted = int(min(iterations, self._allowed - self._taken))
        self._taken += granted
        return granted

    def iterations_left(self, per_second: float = math.inf) -> float:
        return self._allowed - self._taken if self.repeatable else self.budget.left * per_second
