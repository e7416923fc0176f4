"""A shop over time: the simulator, its scenarios, and a dispatcher for a program that runs a real one."""

from graphshop.simulate.compare import compare
from graphshop.simulate.disturbances import Disturbances
from graphshop.simulate.replay import replay
from graphshop.simulate.scenario import Scenario, read_scenario

__all__ = ["Disturbances", "Scenario", "compare", "read_scenario", "replay"]
