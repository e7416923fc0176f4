"""Opening a policy of any design."""

import os

from graphshop.learn.agent import Agent, network_of
from graphshop.learn.whole_graph import WHOLE
from graphshop.policy.features import LIVE_VERSIONS, PLANNING
from graphshop.policy.policy_file import Design, PolicyFile, read_policy
from graphshop.policy.schemas import SCHEMAS
from graphshop.runtime.errors import InputError


def load_policy(source: str | os.PathLike[str]) -> Agent:
    """To pass as `policy=` to `solve`; or, if it was trained on a scenario, to `Dispatcher`, `replay` and `compare`."""
    return Agent(checked_policy(source))


def checked_policy(source: str | os.PathLike[str]) -> PolicyFile:
    file = read_policy(source)
    refuse_unknown_features(file.design, source)
    try:
        network_of(file)
    except RuntimeError as error:
        raise InputError(f"{source}: its weights do not fit its design.") from error
    return file


def refuse_unknown_features(design: Design, source: object) -> None:
    if design.features not in (known := (PLANNING.version, WHOLE, *LIVE_VERSIONS, *SCHEMAS)):
        raise InputError(f"{source} reads the features {design.features}; this graphshop has {', '.join(known)}.")
