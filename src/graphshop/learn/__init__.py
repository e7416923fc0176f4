"""Training dispatching policies: the network, imitation and PPO."""
