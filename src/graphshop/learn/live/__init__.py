"""Training a policy for live dispatching."""
