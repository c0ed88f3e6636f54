"""The scenes in scenes/gradients for Warp's tape, which needs arrays for each step. Each gives a run that returns the
loss and the slope."""

from collections.abc import Callable

import numpy as np
import warp as wp

from .tape_tools import LINKS, STEPS, Run, cloth_start, heat_start, mpm_start

wp.config.quiet = True
wp.set_device("cpu")
Reals, RealGrid = wp.array(dtype=float), wp.array2d(dtype=float)
Pairs, PairGrid, TripleGrid = wp.array(dtype=wp.vec2), wp.array2d(dtype=wp.vec2), wp.array2d(dtype=wp.vec3)
Matrices = wp.array(dtype=wp.mat22)
HEAT_N, N, COUNT = 512, 128, 16384
SPACING, CLOTH_DT, MPM_DT, VOLUME = 1 / N, 0.03 / N, 1e-4, (0.5 / N) ** 2


def per_step(shape: int | tuple[int, int], dtype: type) -> list[wp.array]:
    return [wp.zeros(shape, dtype=dtype, requires_grad=True) for _ in range(STEPS + 1)]


def taped(start: wp.array, forward: Callable[[wp.array], None]) -> Run:
    loss = wp.zeros(1, dtype=float, requires_grad=True)

    def run() -> tuple[float, np.ndarray]:
        loss.zero_()
        with wp.Tape() as tape:
            forward(loss)
        tape.backward(loss)
        outcome = float(loss.numpy()[0]), start.grad.numpy().copy()
        tape.zero()
        return outcome

    return run


@wp.func
def diffused(u: RealGrid, i: int, j: int) -> float:
    last = HEAT_N - 1
    around = u[(i + last) & last, j] + u[(i + 1) & last, j] + u[i, (j + last) & last] + u[i, (j + 1) & last]
    return u[i, j] + 0.2 * (around - 4.0 * u[i, j])


@wp.kernel
def conduct(u: RealGrid, after: RealGrid) -> None:
    i, j = wp.tid()
    after[i, j] = diffused(u, i, j)


@wp.kernel
def radiate(u: RealGrid, after: RealGrid) -> None:
    i, j = wp.tid()
    here = u[i, j]
    after[i, j] = diffused(u, i, j) - 0.001 * here * here * here


@wp.kernel
def measure_heat(u: RealGrid, loss: Reals) -> None:
    i, j = wp.tid()
    wp.atomic_add(loss, 0, u[i, j] * u[i, j])


def heat(step: wp.Kernel = conduct) -> Run:
    shape = HEAT_N, HEAT_N
    u = per_step(shape, float)
    u[0].assign(heat_start(HEAT_N))

    def forward(loss: wp.array) -> None:
        for t in range(STEPS):
            wp.launch(step, shape, [u[t]], [u[t + 1]])
        wp.launch(measure_heat, shape, [u[STEPS]], [loss])

    return taped(u[0], forward)


def radiation() -> Run:
    return heat(radiate)


@wp.kernel
def pull(x: TripleGrid, v: TripleGrid, next_x: TripleGrid, next_v: TripleGrid) -> None:
    i, j = wp.tid()
    a = wp.vec3(0.0, -9.8, 0.0)
    for k in range(wp.static(len(LINKS))):
        p, q = i + wp.static(LINKS[k][0]), j + wp.static(LINKS[k][1])
        if p >= 0 and p < N and q >= 0 and q < N:
            d = x[i, j] - x[p, q]
            dist = wp.length(d)
            way = d / dist
            strain = dist / wp.static(SPACING * float(np.hypot(*LINKS[k]))) - 1.0
            a -= way * (1e4 * strain + 1e4 * SPACING * wp.dot(v[i, j] - v[p, q], way))
    moved = v[i, j] + CLOTH_DT * a
    next_v[i, j] = moved
    next_x[i, j] = x[i, j] + CLOTH_DT * moved


@wp.kernel
def measure_cloth(x: TripleGrid, loss: Reals) -> None:
    i, j = wp.tid()
    wp.atomic_add(loss, 0, wp.length_sq(x[i, j]))


def cloth() -> Run:
    x, v = per_step((N, N), wp.vec3), per_step((N, N), wp.vec3)
    i, j = np.indices((N, N)) * SPACING - 0.5
    x[0].assign(np.stack([i, np.full_like(i, 0.3), j], -1))
    v[0].assign(cloth_start(N))

    def forward(loss: wp.array) -> None:
        for t in range(STEPS):
            wp.launch(pull, (N, N), [x[t], v[t]], [x[t + 1], v[t + 1]])
        wp.launch(measure_cloth, (N, N), [x[STEPS]], [loss])

    return taped(v[0], forward)


@wp.func
def stencil(p: wp.vec2) -> tuple[int, int, wp.vec2, wp.vec3, wp.vec3]:
    row, column = int(p[0] * float(N) - 0.5), int(p[1] * float(N) - 0.5)
    a, b = p[0] * float(N) - float(row), p[1] * float(N) - float(column)
    down = wp.vec3(0.5 * (1.5 - a) * (1.5 - a), 0.75 - (a - 1.0) * (a - 1.0), 0.5 * (a - 0.5) * (a - 0.5))
    across = wp.vec3(0.5 * (1.5 - b) * (1.5 - b), 0.75 - (b - 1.0) * (b - 1.0), 0.5 * (b - 0.5) * (b - 0.5))
    return row, column, wp.vec2(a, b), down, across


@wp.kernel
def scatter(x: Pairs, v: Pairs, affine: Matrices, swell: Reals, momentum: PairGrid, mass: RealGrid) -> None:
    p = wp.tid()
    row, column, f, down, across = stencil(x[p])
    stress = -MPM_DT * 4.0 * 400.0 * VOLUME * (swell[p] - 1.0) * float(N * N)
    a = stress * wp.identity(2, float) + VOLUME * affine[p]
    for i in range(3):
        for j in range(3):
            weight = down[i] * across[j]
            arm = (wp.vec2(float(i), float(j)) - f) * SPACING
            wp.atomic_add(momentum, row + i, column + j, weight * (VOLUME * v[p] + a @ arm))
            wp.atomic_add(mass, row + i, column + j, weight * VOLUME)


@wp.kernel
def push(momentum: PairGrid, mass: RealGrid, flow: PairGrid) -> None:
    i, j = wp.tid()
    u = momentum[i, j] / (mass[i, j] + 1e-10) - wp.vec2(0.0, MPM_DT * 9.8)
    flow[i, j] = wp.vec2(wp.where(i < 3 and u[0] < 0.0, 0.0, u[0]), wp.where(j < 3 and u[1] < 0.0, 0.0, u[1]))


@wp.kernel
def gather(
    x: Pairs, swell: Reals, flow: PairGrid, next_x: Pairs, v: Pairs, affine: Matrices, next_swell: Reals
) -> None:
    p = wp.tid()
    row, column, f, down, across = stencil(x[p])
    u, c = wp.vec2(), wp.mat22()
    for i in range(3):
        for j in range(3):
            share = down[i] * across[j] * flow[row + i, column + j]
            u += share
            c += 4.0 * float(N) * wp.outer(share, wp.vec2(float(i), float(j)) - f)
    v[p] = u
    affine[p] = c
    next_x[p] = x[p] + MPM_DT * u
    next_swell[p] = swell[p] * (1.0 + MPM_DT * wp.trace(c))


@wp.kernel
def measure_water(x: Pairs, loss: Reals) -> None:
    wp.atomic_add(loss, 0, wp.length_sq(x[wp.tid()] - wp.vec2(0.5)))


def mpm() -> Run:
    x, v, affine, swell = (per_step(COUNT, dtype) for dtype in (wp.vec2, wp.vec2, wp.mat22, float))
    momentum, mass, flow = (per_step((N, N), dtype) for dtype in (wp.vec2, float, wp.vec2))
    x[0].assign(0.2 + (np.stack(np.divmod(np.arange(COUNT), 128), -1) + 0.3) / 256)
    v[0].assign(mpm_start(COUNT))
    swell[0].fill_(1)

    def forward(loss: wp.array) -> None:
        for t in range(STEPS):
            momentum[t].zero_()
            mass[t].zero_()
            wp.launch(scatter, COUNT, [x[t], v[t], affine[t], swell[t]], [momentum[t], mass[t]])
            wp.launch(push, (N, N), [momentum[t], mass[t]], [flow[t]])
            wp.launch(gather, COUNT, [x[t], swell[t], flow[t]], [it[t + 1] for it in (x, v, affine, swell)])
        wp.launch(measure_water, COUNT, [x[STEPS]], [loss])

    return taped(v[0], forward)
