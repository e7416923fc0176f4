"""A graph neural network library, and a job-shop scheduler built on it."""
