"""What the scenes in scenes/gradients start from."""

from collections.abc import Callable

import numpy as np

STEPS = 256
LINKS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1), (2, 0), (-2, 0), (0, 2), (0, -2)]
Run = Callable[[], tuple[float, np.ndarray]]


def heat_start(n: int) -> np.ndarray:
    i, j = np.indices((n, n))
    return (1 + np.sin(0.05 * i) * np.cos(0.07 * j)).astype("f4")


def cloth_start(n: int) -> np.ndarray:
    i, j = np.indices((n, n))
    return np.stack([0 * i, 0.3 * np.sin(0.05 * i) * np.cos(0.04 * j), 0 * i], -1).astype("f4")


def mpm_start(count: int) -> np.ndarray:
    p = np.arange(count)
    return np.stack([np.sin(0.001 * p), np.cos(0.05 * (p % 128))], -1).astype("f4")
