"""Unchanged PyTorch layers and models, through `ew.accelerate` and as they are."""
