"""Checks and times compiled modules on a GPU. `scripts/gpu-bundle` packs this with them."""
