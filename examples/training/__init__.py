"""Models trained with `edgewise.nn`. The benchmark builds the same ones from PyG's layers."""
