"""The formula and whole-field scenes as a SciPy user would write them.

A builder takes the scene's constants, runs its start, and returns `frame(n)` and the array to compare.
"""

from collections.abc import Callable

import numpy as np
from scipy import fft, sparse

Peer = tuple[Callable[[int], None], np.ndarray]


def unit(n: np.ndarray) -> np.ndarray:
    h = n.astype(np.uint32) * np.uint32(747796405) + np.uint32(1013904223)
    h = ((h >> ((h >> 28) + 4)) ^ h) * np.uint32(277803737)
    return (((h >> 22) ^ h) >> 8).astype(np.float32) / 16777216


def spmv(SIDE: int = 1000) -> Peer:
    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (SIDE, SIDE))
    A = sparse.kronsum(line, line).tocsr().astype(np.float32)
    b = unit(np.arange(SIDE * SIDE))
    x = np.zeros_like(b)

    def frame(_: int) -> None:
        for _ in range(4):
            x[:] += 0.2 * (b - A @ x)

    return frame, x


def spgemm(N: int = 100000, PER_ROW: int = 8) -> Peer:
    n = np.arange(N * PER_ROW)
    rows = n // PER_ROW
    A = sparse.csr_matrix((unit(-1 - n), (rows, (rows + (unit(n) * 2048).astype(int)) % N)), (N, N))
    ones, y = np.ones(N, np.float32), np.zeros(N, np.float32)

    def frame(_: int) -> None:
        C = A @ A
        C.sort_indices()
        y[:] = C @ ones

    return frame, y


def spectral(N: int = 1024) -> Peer:
    rx, ry = np.meshgrid(*[np.arange(N) / N - 0.5] * 2, indexing="ij")
    kx, ky = np.meshgrid(*[fft.fftfreq(N)] * 2, indexing="ij")
    psi = np.exp(-100 * (rx**2 + ry**2) + 40j * rx).astype(np.complex64)
    half = np.exp(-2j * (rx**2 + ry**2)).astype(np.complex64)
    drift = np.exp(-20j * (kx**2 + ky**2)).astype(np.complex64)

    def frame(_: int) -> None:
        spectrum = fft.fft2(half * psi, workers=-1, overwrite_x=True)
        spectrum *= drift
        np.multiply(half, fft.ifft2(spectrum, workers=-1, overwrite_x=True), out=psi)

    return frame, psi


def scan(N: int = 8388608) -> Peer:
    a, place = unit(np.arange(N)), np.zeros(N, np.int32)

    def frame(number: int) -> None:
        np.cumsum(a < 0.5 + 0.125 * (number % 2), dtype=np.int32, out=place)

    return frame, place


def sort(N: int = 2097152) -> Peer:
    keys, order = (unit(np.arange(N)) * 1048576).astype(np.int32), np.zeros(N, np.int32)

    def frame(number: int) -> None:
        order[:] = np.argsort(keys ^ (number % 2), kind="stable")

    return frame, order
