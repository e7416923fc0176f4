"""Choosers by name."""

import os

from graphshop.dispatch.policy_file import read_policy
from graphshop.runtime.errors import InputError
from graphshop.simulate.chooser import Chooser

Policy = str | os.PathLike[str] | Chooser | None


def open_chooser(method: str, policy: Policy = None) -> Chooser:
    """Each imports, and so compiles, only its own kernels."""
    if (name := method.lower()) == "policy":
        from graphshop.simulate.policy import NOT_LIVE, LivePolicy

        if not (policy is None or isinstance(policy, str | os.PathLike | Chooser)):
            raise InputError(NOT_LIVE)
        return policy if isinstance(policy, Chooser) else LivePolicy(read_policy(policy or "live"))
    if name == "search":
        from graphshop.simulate.resolving import Resolving

        return Resolving()
    if name.startswith("rule:"):
        from graphshop.simulate.rules import LiveRule

        return LiveRule(name.removeprefix("rule:"))
    raise InputError(f'"{method}" is not a way to dispatch. Choose from policy, search, rule:NAME.')
