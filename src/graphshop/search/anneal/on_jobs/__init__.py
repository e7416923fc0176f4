"""Annealing that moves whole jobs, for the tardiness or flow time of small classic shops."""
