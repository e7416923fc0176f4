"""From what a user gives as `policy=` to a scorer."""

import os
from importlib import import_module
from typing import Any, Protocol, runtime_checkable

from graphshop.dispatch.scorer import Scorer
from graphshop.policy.compiled import compiled_policy
from graphshop.policy.policy_file import read_policy
from graphshop.runtime.errors import InputError


@runtime_checkable
class Module(Protocol):
    """A PyTorch module, told by its methods, since scheduling does not import PyTorch."""

    def named_parameters(self) -> Any: ...


def open_policy(policy: str | os.PathLike[str] | Scorer | Module) -> Scorer:
    """Compiled where its design allows, and otherwise through PyTorch."""
    if isinstance(policy, Scorer):
        return policy
    # `learn` is an optional layer above this one, so it is looked up by name, and only for a policy that needs it.
    if isinstance(policy, Module):
        return import_module("graphshop.learn.own_agent").module_policy(policy)
    if not isinstance(policy, str | os.PathLike):
        raise InputError(
            "A policy is a file, a shipped policy's name, a PyTorch module, "
            f"or what graphshop.learn.load_policy returns, not a {type(policy).__name__}."
        )
    if (file := read_policy(policy)).design.compiled:
        return compiled_policy(file)
    return import_module("graphshop.learn").load_policy(policy)
