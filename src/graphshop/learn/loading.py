"""Opening a policy of any design."""

import os

from graphshop.learn.agent import Agent, network_of
from graphshop.learn.own_agent import OwnAgent
from graphshop.learn.own_network import Network, with_module
from graphshop.learn.whole_graph import WHOLE
from graphshop.policy.features import LIVE_VERSIONS, PLANNING
from graphshop.policy.policy_file import Design, PolicyFile, read_policy, refuse_own
from graphshop.policy.schemas import SCHEMAS
from graphshop.runtime.errors import InputError


def load_policy(source: str | os.PathLike[str], *, network: Network | None = None) -> Agent:
    """To pass as `policy=` to `solve`; or, if it was trained on a scenario, to `Dispatcher`, `replay` and `compare`.

    A file holds no code, so the weights of a user's own network need that `network` again.
    """
    if network is not None:
        return OwnAgent(with_module(read_policy(source), network, source))
    return Agent(checked_policy(source))


def checked_policy(source: str | os.PathLike[str]) -> PolicyFile:
    file = read_policy(source)
    refuse_own(file, source)
    refuse_unknown_features(file.design, source)
    try:
        network_of(file)
    except RuntimeError as error:
        raise InputError(f"{source}: its weights do not fit its design.") from error
    return file


def refuse_unknown_features(design: Design, source: object) -> None:
    if design.features not in (known := (PLANNING.version, WHOLE, *LIVE_VERSIONS, *SCHEMAS)):
        raise InputError(f"{source} reads the features {design.features}; this graphshop has {', '.join(known)}.")
