"""Opening a policy of any design."""

import os

from graphshop.learn.agent import Agent, network_of
from graphshop.learn.whole_graph import WHOLE
from graphshop.policy.features import LIVE, PLANNING
from graphshop.policy.policy_file import read_policy
from graphshop.runtime.errors import InputError


def load_policy(source: str | os.PathLike[str]) -> Agent:
    """To pass as `policy=` to `solve`; or, if it was trained on a scenario, to `Dispatcher`, `replay` and `compare`."""
    file = read_policy(source)
    if not file.design.typed and file.design.features not in (PLANNING.version, WHOLE, LIVE.version):
        raise InputError(f"{source} reads the features {file.design.features}. Upgrade graphshop to run it.")
    try:
        network_of(file)
    except RuntimeError as error:
        raise InputError(f"{source}: its weights do not fit its design.") from error
    return Agent(file)
