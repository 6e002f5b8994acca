"""Turns the run of a Python function into a program."""
