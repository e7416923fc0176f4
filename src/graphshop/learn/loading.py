"""Opening a policy of any design."""

import os

from graphshop.dispatch.features import FEATURES
from graphshop.dispatch.policy_file import read_policy
from graphshop.learn.agent import Agent, network_of
from graphshop.learn.live.agent import LiveAgent
from graphshop.learn.whole_graph import WHOLE
from graphshop.runtime.errors import InputError
from graphshop.simulate.features import FEATURES as LIVE_FEATURES


def load_policy(source: str | os.PathLike[str]) -> Agent | LiveAgent:
    """To pass as `policy=` to `solve`; or, if it was trained on a scenario, to `Dispatcher`, `replay` and `compare`."""
    file = read_policy(source)
    if file.design.features not in (FEATURES, WHOLE, LIVE_FEATURES):
        raise InputError(f"{source} reads the features {file.design.features}. Upgrade graphshop to run it.")
    try:
        network_of(file)
    except RuntimeError as error:
        raise InputError(f"{source}: its weights do not fit its design.") from error
    return LiveAgent(Agent(file)) if file.design.live else Agent(file)
