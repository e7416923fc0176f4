"""For a fair comparison, a rule or a policy can be given the other's candidates."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphshop.dispatch.decision import Rollout
from graphshop.dispatch.partial_plan import PartialPlan
from graphshop.dispatch.scorer import Advance, Scorer, Scoring
from graphshop.runtime.errors import InputError

_NON_DELAY = {"non-delay": True, "giffler-thompson": False}


def is_non_delay(candidates: str) -> bool:
    if (name := str(candidates).lower()) not in _NON_DELAY:
        raise InputError(f'"{candidates}" is not a kind of candidates. Choose {" or ".join(_NON_DELAY)}.')
    return _NON_DELAY[name]


def with_candidates(scorer: Scorer, candidates: str | None) -> Scorer:
    """None leaves the scorer its usual candidates."""
    return scorer if candidates is None else _WithCandidates(scorer, is_non_delay(candidates))


@dataclass
class _WithCandidates(Scorer):
    scorer: Scorer
    non_delay: bool = False

    def scoring(self, situation: Any) -> Scoring:
        scoring = self.scorer.scoring(situation)
        _offer_only_the_list(situation)
        return scoring

    def advancing(self, rollout: Rollout, temperature: float, random: np.ndarray) -> Advance:
        advance = self.scorer.advancing(rollout, temperature, random)
        _offer_only_the_list(rollout.situation)
        return advance


def _offer_only_the_list(plan: PartialPlan) -> None:
    """Undo the wider choice that a policy for real shops asks for."""
    plan.status["may_wait"] = plan.status["chooses_machine"] = 0
    plan.status["beginnings_only"] = False  # a policy reads each candidate's start and end too
