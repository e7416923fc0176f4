"""Ways to dispatch: by name, or as a user's function or network."""

import os
from collections import Counter
from collections.abc import Callable, Sequence

from graphshop.dispatch.own_rule import Candidate, OwnRule, rule_name
from graphshop.dispatch.rules import Rule
from graphshop.dispatch.scorer import Scorer
from graphshop.policy.compiled import refuse_wrong_kind
from graphshop.policy.opening import Module, open_policy
from graphshop.runtime.errors import InputError

Policy = str | os.PathLike[str] | Scorer | Module | None
Method = str | Callable[[Candidate], float] | Scorer | Module


def open_scorer(method: Method, policy: Policy = None, *, resourced: bool = False) -> Scorer:
    """`resourced` is whether the shop has people, tools, loads, assemblies or outside work."""
    if isinstance(method, Scorer | Module):
        method, policy = "policy", method
    if callable(method):
        return OwnRule(method)
    if (name := plain_name(str(method))).startswith("policy:"):
        name, policy = "policy", name.removeprefix("policy:")
    if name == "policy":
        refuse_wrong_kind(
            scorer := open_policy(policy or ("shop" if resourced else "live")), live=True, resourced=resourced
        )
        return scorer
    if name == "search":
        from graphshop.simulate.rescheduling import Rescheduling

        return Rescheduling()
    if name.startswith("rule:"):
        return Rule(name.removeprefix("rule:"))
    raise InputError(f'"{method}" is not a way to dispatch. Choose from policy, policy:FILE, search, rule:NAME.')


def plain_name(method: str) -> str:
    """In lower case, but for the name of a policy's file."""
    kind, colon, rest = method.partition(":")
    return kind.lower() + colon + (rest if kind.lower() == "policy" else rest.lower())


def method_name(method: Method) -> str:
    if isinstance(method, Scorer | Module):
        return f"policy:{type(method).__name__}" if isinstance(method, Module) else getattr(method, "name", "policy")
    return rule_name(method) if callable(method) else method


def open_scorers(methods: Sequence[Method], policy: Policy, *, resourced: bool) -> dict[str, Scorer]:
    """Each once, under a name of its own: two functions may well both be called `<lambda>`."""
    if isinstance(methods, str) or not isinstance(methods, Sequence):
        raise InputError('Give the methods as a list, such as ["policy", "rule:atcs"].')
    scorers, seen = {}, Counter[str]()
    for method in dict.fromkeys(plain_name(method) if isinstance(method, str) else method for method in methods):
        scorer, name = open_scorer(method, policy, resourced=resourced), method_name(method)
        seen[name] += 1
        scorers[name if seen[name] == 1 else f"{name} {seen[name]}"] = scorer
    return scorers
