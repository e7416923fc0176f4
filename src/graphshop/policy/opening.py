"""From what a user gives as `policy=` to a scorer."""

import os
from importlib import import_module

from graphshop.dispatch.scorer import Scorer
from graphshop.policy.compiled import compiled_policy
from graphshop.policy.policy_file import read_policy
from graphshop.runtime.errors import InputError


def open_policy(policy: str | os.PathLike[str] | Scorer) -> Scorer:
    """Compiled where its design allows, and otherwise through PyTorch."""
    if isinstance(policy, Scorer):
        return policy
    if not isinstance(policy, str | os.PathLike):
        raise InputError(
            "A policy is a file, a shipped policy's name, or what graphshop.learn.load_policy returns, "
            f"not a {type(policy).__name__}."
        )
    if (file := read_policy(policy)).design.compiled:
        return compiled_policy(file)
    # `learn` is an optional layer above this one, so it is looked up by name, and only for a file that needs it.
    return import_module("graphshop.learn").load_policy(policy)
