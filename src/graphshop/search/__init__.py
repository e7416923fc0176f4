"""Improving a plan: tabu search, annealing, lower bounds and CP-SAT."""
