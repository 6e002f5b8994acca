"""Runs unchanged PyTorch code through the compiler, by deferring what follows a gather.

docs/architecture.md has the design. Importing this package imports PyTorch.
"""
