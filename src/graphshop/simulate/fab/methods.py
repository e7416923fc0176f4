"""Ways to dispatch a fab: its tables' own ranking, QTCR, the usual rules, a policy, a function, or any other scorer."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from graphshop.dispatch.own_rule import OwnScorer, described
from graphshop.dispatch.rules import RULES, Rule
from graphshop.dispatch.scorer import CompiledScorer, Scorer, score
from graphshop.policy.opening import Module, open_policy
from graphshop.policy.policy_file import ANY_FEATURES, PolicyFile, read_policy, refuse_own
from graphshop.runtime.compiling import helper
from graphshop.runtime.errors import InputError
from graphshop.shop.fab import Fab, Family
from graphshop.simulate.fab.arrays import Ranking
from graphshop.simulate.fab.own_rule import FabCandidate, FabDescriber, OwnFabRule
from graphshop.simulate.fab.process import FabSituation
from graphshop.simulate.fab.queues import rank_score
from graphshop.simulate.methods import plain_name

MethodLike = str | Callable[[FabCandidate], float] | Scorer | Module


class Method(NamedTuple):
    name: str
    ranking: Ranking
    scorer: Scorer
    may_wait: bool = False  # whether the scorer knows the option of leaving a tool idle


def open_method(method: MethodLike, fab: Fab) -> Method:
    if isinstance(method, Module):
        method = open_policy(method)
    file = getattr(method, "file", None)  # of what `load_policy` returns
    if isinstance(file, PolicyFile) and not (isinstance(method, OwnScorer) and _fits_a_fab(file)):
        return policy_method(file, fab)
    if isinstance(method, Scorer):
        scorer = described(method, lambda: FabDescriber(fab))
        return Method(getattr(method, "name", type(method).__name__), _no_ranks, scorer)
    if callable(method):
        return Method(getattr(method, "__name__", "own rule"), _no_ranks, OwnFabRule(fab, method))
    name = plain_name(str(method))
    kind, _, rule = name.partition(":")
    if kind == "policy":
        return policy_method(read_policy(rule or "fab"), fab, name)
    if name in ("rule:fab", "rule:qtcr"):
        return Method(name, _tables_ranks if rule == "fab" else _with_qtcr, _LastRank())
    if kind in ("rule", "pure") and rule in RULES:
        return Method(name, _leading_ranks if kind == "rule" else _no_ranks, Rule(rule))
    raise InputError(
        f'"{method}" is not a way to dispatch a fab. Choose policy, policy:FILE, rule:fab, rule:qtcr, or rule:NAME or '
        f"pure:NAME with one of {', '.join(RULES)}."
    )


def policy_method(file: PolicyFile, fab: Fab, name: str = "policy") -> Method:
    from graphshop.simulate.fab.policy import FabPolicy  # a run under a rule has no need to load it

    if not _fits_a_fab(file):
        raise InputError(f"{name} is for job shops. A policy for a fab comes from `graphshop train FAB_FOLDER`.")
    refuse_own(file, name.removeprefix("policy:"))
    return Method(name, _priority_first, FabPolicy(file, fab), may_wait=True)


def _fits_a_fab(file: PolicyFile) -> bool:
    return file.design.for_fabs or file.design.features == ANY_FEATURES


def _priority_first(family: Family) -> tuple[Sequence[str], str]:
    return ("priority",) * ("priority" in family.ranks), family.ranks[-1]


def _tables_ranks(family: Family) -> tuple[Sequence[str], str]:
    return family.ranks[:-1], family.ranks[-1]


def _leading_ranks(family: Family) -> tuple[Sequence[str], str]:
    """Hot lots and short setups still go first, as far as the tables say so. The rule decides among what is left."""
    return tuple(takewhile(lambda rank: rank in ("priority", "setup"), family.ranks)), family.ranks[-1]


def _with_qtcr(family: Family) -> tuple[Sequence[str], str]:
    leading, last = _leading_ranks(family)
    return (*leading, "qtcr", *family.ranks[len(leading) : -1]), last


def _no_ranks(family: Family) -> tuple[Sequence[str], str]:
    return (), family.ranks[-1]


class _LastRankParameters(NamedTuple):
    unused: int = 0  # Numba cannot pass an empty named tuple


class _LastRank(CompiledScorer):
    """Scores by the last of the family's ranks. Those before it have already narrowed the candidates."""

    def parameters(self, situation: Any) -> _LastRankParameters:
        return _LastRankParameters()


@score.register(_LastRankParameters)
@helper
def _score(parameters: _LastRankParameters, situation: FabSituation) -> None:
    fab, decision = situation.fab, situation.decision
    tool = fab.tools[decision.header[0].machine]
    family = fab.families[tool.family]
    rank = family.ranks[family.shortlist_ranks]
    for place in range(decision.header[0].count):
        decision.scores[place] = rank_score(fab, tool, rank, fab.lots[decision.options[place]])
