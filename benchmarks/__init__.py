"""Edgewise beside its peers. `scripts/bench` runs this package."""
