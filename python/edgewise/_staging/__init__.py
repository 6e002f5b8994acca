"""Keeps `@ew.jit` functions and graphs inside the graphs of torch.compile and torch.export.

A staged call is one operator that carries its program's text, and a staged graph is its indices.
"""
