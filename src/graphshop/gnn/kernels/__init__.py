"""Fused CPU kernels for message passing, each with its backward pass and a plain PyTorch twin."""
