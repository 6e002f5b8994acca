"""The Python package: its overheads, and training steps beside PyG's."""
