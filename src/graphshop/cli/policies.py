"""Opening `--policy`: compiled where it can be, else through PyTorch."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphshop.dispatch.scorer import Scorer


def open_policy(name_or_path: str | None) -> "Scorer | None":
    from graphshop.dispatch.policy import CompiledPolicy
    from graphshop.dispatch.policy_file import read_policy

    if name_or_path is None:
        return None
    if (file := read_policy(name_or_path)).design.compiled:
        return CompiledPolicy(file)
    from graphshop.learn import load_policy

    return load_policy(name_or_path)
