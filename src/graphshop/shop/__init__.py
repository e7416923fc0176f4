"""The problem: shops, plans, objectives, the checker, generators and the flat arrays that kernels read."""
