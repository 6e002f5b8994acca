"""Finite differences, in f64."""

import numpy as np


def check_gradients(function, arrays, cotangents, gradients, tolerance, context=""):
    """Checks each gradient along a random direction. `function` takes all arrays as a list."""
    rng = np.random.default_rng(0)
    arrays = [np.asarray(array, np.float64) for array in arrays]
    step = 1e-7

    for number, gradient in enumerate(gradients):
        assert gradient.shape == arrays[number].shape, context
        direction = rng.uniform(-1, 1, gradient.shape)
        ahead, behind = (
            function([*arrays[:number], arrays[number] + shift * direction, *arrays[number + 1 :]])
            for shift in (step, -step)
        )
        triples = list(zip(ahead, behind, cotangents, strict=True))
        expected = sum(((up - down) * weight).sum() for up, down, weight in triples) / (2 * step)
        noise = sum(np.abs(up * weight).sum() for up, _, weight in triples) * 1e-15 / step
        terms = gradient * direction
        allowed = tolerance * (1 + np.abs(terms).sum()) + noise
        assert abs(terms.sum() - expected) <= allowed, f"argument {number}\n{context}"
