"""A shop over time: the simulator, its scenarios, and a dispatcher for a program that runs a real one."""

from graphshop.simulate.comparison import compare
from graphshop.simulate.dispatcher import Dispatcher
from graphshop.simulate.disturbances import Disturbances
from graphshop.simulate.replaying import replay
from graphshop.simulate.scenario import Scenario, read_scenario

__all__ = ["Dispatcher", "Disturbances", "Scenario", "compare", "read_scenario", "replay"]
