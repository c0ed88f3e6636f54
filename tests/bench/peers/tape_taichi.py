"""The scenes in scenes/gradients for Taichi's tape, which needs an axis of time. Each gives a run that returns the loss
and the slope."""

from collections.abc import Callable

import numpy as np
import taichi as ti

from .tape_tools import LINKS, STEPS, Run, cloth_start, heat_start, mpm_start

ti.init(arch=ti.cpu, offline_cache=False)


def taped(
    loss: ti.Field,
    start: ti.Field,
    begin: Callable[[], None],
    stages: list[Callable[[int], None]],
    measure: Callable[[], None],
) -> Run:
    def run() -> tuple[float, np.ndarray]:
        with ti.ad.Tape(loss):
            begin()
            for t in range(STEPS):
                for stage in stages:
                    stage(t)
            measure()
        return loss[None], start.grad.to_numpy()

    return run


def heat(radiance: float = 0) -> Run:
    n = 512
    u, start, loss = (ti.field(float, shape, needs_grad=True) for shape in ((STEPS + 1, n, n), (n, n), ()))
    start.from_numpy(heat_start(n))

    @ti.kernel
    def begin():
        for i, j in start:
            u[0, i, j] = start[i, j]

    @ti.kernel
    def step(t: int):
        for i, j in ti.ndrange(n, n):
            here = u[t, i, j]
            around = u[t, (i - 1) % n, j] + u[t, (i + 1) % n, j] + u[t, i, (j - 1) % n] + u[t, i, (j + 1) % n]
            if ti.static(radiance):
                u[t + 1, i, j] = here + 0.2 * (around - 4 * here) - radiance * here * here * here
            else:
                u[t + 1, i, j] = here + 0.2 * (around - 4 * here)

    @ti.kernel
    def measure():
        for i, j in start:
            loss[None] += u[STEPS, i, j] ** 2

    return taped(loss, start, begin, [step], measure)


def radiation() -> Run:
    return heat(0.001)


def cloth() -> Run:
    n = 128
    spacing, dt = 1 / n, 0.03 / n
    x, v = (ti.Vector.field(3, float, (STEPS + 1, n, n), needs_grad=True) for _ in range(2))
    start, loss = ti.Vector.field(3, float, (n, n), needs_grad=True), ti.field(float, (), needs_grad=True)
    start.from_numpy(cloth_start(n))

    @ti.kernel
    def begin():
        for i, j in start:
            x[0, i, j] = [i * spacing - 0.5, 0.3, j * spacing - 0.5]
            v[0, i, j] = start[i, j]

    @ti.kernel
    def step(t: int):
        for i, j in ti.ndrange(n, n):
            a = ti.Vector([0, -9.8, 0])
            for p, q in ti.static(LINKS):
                if 0 <= i + p < n and 0 <= j + q < n:
                    d = x[t, i, j] - x[t, i + p, j + q]
                    way = d / d.norm()
                    strain = d.norm() / (spacing * (p * p + q * q) ** 0.5) - 1
                    a -= way * (1e4 * strain + 1e4 * spacing * (v[t, i, j] - v[t, i + p, j + q]).dot(way))
            moved = v[t, i, j] + dt * a
            v[t + 1, i, j] = moved
            x[t + 1, i, j] = x[t, i, j] + dt * moved

    @ti.kernel
    def measure():
        for i, j in start:
            loss[None] += x[STEPS, i, j].norm_sqr()

    return taped(loss, start, begin, [step], measure)


def mpm() -> Run:
    count, n, dt = 16384, 128, 1e-4
    volume = (0.5 / n) ** 2
    x, v = (ti.Vector.field(2, float, (STEPS + 1, count), needs_grad=True) for _ in range(2))
    affine = ti.Matrix.field(2, 2, float, (STEPS + 1, count), needs_grad=True)
    swell, mass, loss = (ti.field(float, shape, needs_grad=True) for shape in ((STEPS + 1, count), (STEPS, n, n), ()))
    momentum, flow = (ti.Vector.field(2, float, (STEPS, n, n), needs_grad=True) for _ in range(2))
    start = ti.Vector.field(2, float, count, needs_grad=True)
    start.from_numpy(mpm_start(count))

    @ti.func
    def stencil(p):
        base = ti.cast(p * n - 0.5, int)
        f = p * n - base
        return base, f, [0.5 * (1.5 - f) ** 2, 0.75 - (f - 1) ** 2, 0.5 * (f - 0.5) ** 2]

    @ti.kernel
    def begin():
        for p in start:
            x[0, p] = 0.2 + (ti.Vector([p // 128, p % 128]) + 0.3) / 256
            v[0, p] = start[p]
            swell[0, p] = 1

    @ti.kernel
    def scatter(t: int):
        for p in range(count):
            base, f, w = stencil(x[t, p])
            stress = -dt * 4 * 400 * volume * (swell[t, p] - 1) * n * n
            a = stress * ti.Matrix.identity(float, 2) + volume * affine[t, p]
            for i, j in ti.static(ti.ndrange(3, 3)):
                weight = w[i].x * w[j].y
                momentum[t, base.x + i, base.y + j] += weight * (volume * v[t, p] + a @ ((ti.Vector([i, j]) - f) / n))
                mass[t, base.x + i, base.y + j] += weight * volume

    @ti.kernel
    def push(t: int):
        for i, j in ti.ndrange(n, n):
            u = momentum[t, i, j] / (mass[t, i, j] + 1e-10) - ti.Vector([0, dt * 9.8])
            flow[t, i, j] = ti.select((ti.Vector([i, j]) < 3) & (u < 0), 0, u)

    @ti.kernel
    def gather(t: int):
        for p in range(count):
            base, f, w = stencil(x[t, p])
            u, c = ti.Vector.zero(float, 2), ti.Matrix.zero(float, 2, 2)
            for i, j in ti.static(ti.ndrange(3, 3)):
                share = w[i].x * w[j].y * flow[t, base.x + i, base.y + j]
                u += share
                c += 4 * n * share.outer_product(ti.Vector([i, j]) - f)
            v[t + 1, p], affine[t + 1, p] = u, c
            x[t + 1, p] = x[t, p] + dt * u
            swell[t + 1, p] = swell[t, p] * (1 + dt * c.trace())

    @ti.kernel
    def measure():
        for p in start:
            loss[None] += (x[STEPS, p] - 0.5).norm_sqr()

    on_tape = taped(loss, start, begin, [scatter, push, gather], measure)

    def run() -> tuple[float, np.ndarray]:
        mass.fill(0)
        momentum.fill(0)
        return on_tape()

    return run
