"""For a fair comparison, a rule or a policy can be given the other's candidates."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphshop.dispatch.decision import Rollout
from graphshop.dispatch.scorer import Advance, Scorer, Scoring
from graphshop.runtime.errors import InputError

_NON_DELAY = {"non-delay": True, "giffler-thompson": False}


def is_non_delay(candidates: str) -> bool:
    if (name := str(candidates).lower()) not in _NON_DELAY:
        raise InputError(f'"{candidates}" is not a kind of candidates. Choose {" or ".join(_NON_DELAY)}.')
    return _NON_DELAY[name]


def with_candidates(scorer: Scorer, candidates: str | None) -> Scorer:
    """None leaves the scorer its usual candidates."""
    if candidates is None or is_non_delay(candidates) == scorer.non_delay:
        return scorer
    return _WithOtherCandidates(scorer, not scorer.non_delay)


@dataclass
class _WithOtherCandidates(Scorer):
    scorer: Scorer
    non_delay: bool = False

    def scoring(self, situation: Any) -> Scoring:
        situation.status["beginnings_only"] = False  # a policy reads each candidate's start and end too
        return self.scorer.scoring(situation)

    def advancing(self, rollout: Rollout, temperature: float, random: np.ndarray) -> Advance:
        rollout.situation.status["beginnings_only"] = False
        return self.scorer.advancing(rollout, temperature, random)
