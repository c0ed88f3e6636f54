"""The `varied` scenes as a Taichi user would write them. Call `ti.init` first.

A builder takes the scene's constants, runs its start, and returns `frame(n)` and the field to compare.
"""

import math

import numpy as np

from . import with_scipy
from .taichi_tools import Peer, ivec3, repeat, ti, unit, vec3, vec4, vectors


def lbm3d(N: int = 64, STEPS: int = 2) -> Peer:
    halves = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (1, -1, 0), (1, 0, 1), (1, 0, -1), (0, 1, 1), (0, 1, -1)]
    E = [(0, 0, 0)] + [(sign * x, sign * y, sign * z) for x, y, z in halves for sign in (1, -1)]
    W = [1 / 3] + [1 / 18] * 6 + [1 / 36] * 12
    OPPOSITE = [E.index((-x, -y, -z)) for x, y, z in E]
    f, other, vel = vectors(19, (N, N, N)), vectors(19, (N, N, N)), vectors(3, (N, N, N))
    is_solid = ti.field(ti.i32, (N, N, N))

    @ti.func
    def equilibrium(rho: float, u: vec3) -> ti.types.vector(19, float):
        eq = ti.Vector.zero(ti.f32, 19)
        for q in ti.static(range(19)):
            along = u.dot(vec3(E[q]))
            eq[q] = W[q] * rho * (1 + 3 * along + 4.5 * along * along - 1.5 * u.dot(u))
        return eq

    @ti.kernel
    def start():
        for I in ti.grouped(f):
            is_solid[I] = (I - N / 2).norm() < 0.15 * N
            f[I] = equilibrium(1.0, vec3(0.05, 0.02 * ti.sin(math.tau * I.z / N), 0.02 * ti.sin(math.tau * I.x / N)))

    @ti.kernel
    def step(a: ti.template(), b: ti.template()):
        for I in ti.grouped(a):
            if not is_solid[I]:
                g = ti.Vector.zero(ti.f32, 19)
                momentum = vec3(0)
                for q in ti.static(range(19)):
                    J = (I - ivec3(E[q])) % N
                    if is_solid[J]:
                        g[q] = a[I][OPPOSITE[q]]
                    else:
                        g[q] = a[J][q]
                    momentum += g[q] * vec3(E[q])
                rho = g.sum()
                vel[I] = momentum / rho
                b[I] = g + 1.6 * (equilibrium(rho, momentum / rho) - g)

    def two_steps() -> None:
        step(f, other)
        step(other, f)

    start()
    return repeat(two_steps, STEPS // 2), vel


def perlin(N: int = 384, OCTAVES: int = 3) -> Peer:
    # Taichi cannot index a Python list at run time, so the tables are fields.
    permutation, gradients, height = ti.field(ti.i32, 256), vectors(3, 12), ti.field(ti.f32, (N, N))
    table = np.zeros(256, np.int32)
    for k, draw in enumerate(with_scipy.unit(np.arange(256))):
        other = int(draw * (k + 1))
        table[k] = table[other]
        table[other] = k
    permutation.from_numpy(table)
    edges = [np.insert([a, b], axis, 0) for axis in (2, 1, 0) for b in (1, -1) for a in (1, -1)]
    gradients.from_numpy(np.array(edges, np.float32))

    @ti.func
    def gradient_at(corner: ivec3) -> vec3:
        h = 0
        for axis in ti.static(range(3)):
            h = permutation[(h + corner[axis]) & 255]
        return gradients[h % 12]

    @ti.func
    def noise(p: vec3) -> float:
        cell = ti.floor(p, ti.i32)
        t = p - cell
        fade = t * t * t * (t * (6 * t - 15) + 10)
        total = 0.0
        for D in ti.static(ti.grouped(ti.ndrange(2, 2, 2))):
            w = ti.math.mix(1 - fade, fade, D)
            total += w.x * w.y * w.z * gradient_at(cell + D).dot(t - D)
        return total

    @ti.kernel
    def frame(number: int):
        for i, j in height:
            p = vec3(12 * i / N, 12 * j / N, 0.03 * (number % 64))
            gain, total = 1.0, 0.0
            for _ in range(OCTAVES):
                total += gain * noise(p)
                p *= 2
                gain /= 2
            height[i, j] = total

    return frame, height


def euler(N: int = 256, STEPS: int = 4) -> Peer:
    gamma, dt = 1.4, 0.08
    gas, flux_x, flux_y = (vectors(4, (N, N)) for _ in range(3))

    @ti.func
    def pressure(q: vec4) -> float:
        return (gamma - 1) * (q.w - 0.5 * q.yz.dot(q.yz) / q.x)

    @ti.func
    def flux(q: vec4, u: float, p: float) -> vec4:
        return u * q + vec4(0, p, 0, p * u)

    @ti.func
    def star_flux(q: vec4, u: float, p: float, s: float, contact: float) -> vec4:
        energy = q.w + (contact - u) * (q.x * contact + p / (s - u))
        star = (s - u) / (s - contact) * vec4(q.x, q.x * contact, q.z, energy)
        return flux(q, u, p) + s * (star - q)

    @ti.func
    def hllc(left: vec4, right: vec4) -> vec4:
        ul, ur = left.y / left.x, right.y / right.x
        pl, pr = pressure(left), pressure(right)
        cl, cr = ti.sqrt(gamma * pl / left.x), ti.sqrt(gamma * pr / right.x)
        sl, sr = ti.min(ul - cl, ur - cr), ti.max(ul + cl, ur + cr)
        through = vec4(0)
        if sl >= 0:
            through = flux(left, ul, pl)
        elif sr <= 0:
            through = flux(right, ur, pr)
        else:
            ml, mr = left.x * (sl - ul), right.x * (sr - ur)
            contact = (pr - pl + ml * ul - mr * ur) / (ml - mr)
            if contact >= 0:
                through = star_flux(left, ul, pl, sl, contact)
            else:
                through = star_flux(right, ur, pr, sr, contact)
        return through

    @ti.kernel
    def start():
        for i, j in gas:
            u = 1.5 * ti.Vector([ti.sin(2 * math.tau * j / N), ti.sin(3 * math.tau * i / N)])
            p = 4 if (ti.Vector([i, j]) - N / 2).norm() < 0.15 * N else 1
            gas[i, j] = vec4(1, u, p / (gamma - 1) + 0.5 * u.dot(u))

    @ti.kernel
    def substep():
        for i, j in gas:
            flux_x[i, j] = hllc(gas[(i - 1) % N, j], gas[i, j])
            flux_y[i, j] = hllc(gas[i, (j - 1) % N].xzyw, gas[i, j].xzyw).xzyw
        for i, j in gas:
            gas[i, j] = gas[i, j] - dt * (flux_x[(i + 1) % N, j] - flux_x[i, j] + flux_y[i, (j + 1) % N] - flux_y[i, j])

    start()
    return repeat(substep, STEPS), gas


def sor(N: int = 768, SWEEPS: int = 6) -> Peer:
    potential, charge = ti.field(ti.f32, (N, N)), ti.field(ti.f32, (N, N))

    @ti.kernel
    def start():
        for i, j in charge:
            charge[i, j] = unit(i * N + j) - 0.5

    @ti.kernel
    def relax(colour: int):
        for i, j in ti.ndrange((1, N - 1), (1, N - 1)):
            if (i + j) % 2 == colour:
                around = potential[i - 1, j] + potential[i + 1, j] + potential[i, j - 1] + potential[i, j + 1]
                potential[i, j] = potential[i, j] + 1.9 * (0.25 * (around + charge[i, j]) - potential[i, j])

    def sweep() -> None:
        relax(0)
        relax(1)

    start()
    return repeat(sweep, SWEEPS), potential


def lennard_jones(SIDE: int = 16, SLOTS: int = 80, STEPS: int = 2) -> Peer:
    count, dt, spacing, cutoff, reach = 4 * SIDE**3, 0.005, 1.56, 2.5, 2.65
    x, v = vectors(3, count), vectors(3, count)
    listed, neighbours = ti.field(ti.i32, count), ti.field(ti.i32, (count, SLOTS))

    @ti.func
    def cell_of(p: int) -> ivec3:
        return ivec3(p // (4 * SIDE * SIDE), p // (4 * SIDE) % SIDE, p // 4 % SIDE)

    @ti.kernel
    def start():
        for p in x:
            basis = ti.Matrix([[0.0, 0.0, 0.0], [0.0, 0.5, 0.5], [0.5, 0.0, 0.5], [0.5, 0.5, 0.0]])
            x[p] = spacing * (cell_of(p) + basis[p % 4, :])
            v[p] = 2 * vec3(unit(3 * p), unit(3 * p + 1), unit(3 * p + 2)) - 1
        for p in x:
            low, high = ti.max(cell_of(p) - 2, 0), ti.min(cell_of(p) + 3, SIDE)
            found = 0
            for i, j, k, site in ti.ndrange((low.x, high.x), (low.y, high.y), (low.z, high.z), 4):
                q = 4 * ((i * SIDE + j) * SIDE + k) + site
                if q != p and (x[p] - x[q]).norm() < reach:
                    neighbours[p, found] = q
                    found += 1
            listed[p] = found

    @ti.kernel
    def substep():
        for p in x:
            force = vec3(0)
            for slot in range(listed[p]):
                d = x[p] - x[neighbours[p, slot]]
                r2 = d.dot(d)
                if r2 < cutoff * cutoff:
                    inv2 = 1 / r2
                    inv6 = inv2 * inv2 * inv2
                    force += d * (24 * inv2 * inv6 * (2 * inv6 - 1))
            v[p] = v[p] + dt * force
        for p in x:
            x[p] = x[p] + dt * v[p]

    start()
    return repeat(substep, STEPS), v


def fdtd(N: int = 72, STEPS: int = 3) -> Peer:
    dt = 0.5  # Taichi rounds constants to f32, which holds this scene's exactly
    e, h = ti.Vector.field(3, ti.f64, (N, N, N)), ti.Vector.field(3, ti.f64, (N, N, N))
    permittivity = ti.field(ti.f64, (N, N, N))

    @ti.kernel
    def start():
        for I in ti.grouped(permittivity):
            permittivity[I] = 2.25 if (I - N / 2).norm() < 0.2 * N else 1.0
        for I in ti.grouped(ti.ndrange((1, N - 1), (1, N - 1), (1, N - 1))):
            d = ti.cast(I - N // 3, ti.f64) / N
            e[I] = ti.Vector([-d.y, d.x, 0]) / (1 + 50 * d.dot(d)) ** 3  # on Vulkan, Taichi has no exp of f64

    @ti.kernel
    def substep():
        for i, j, k in ti.ndrange(N - 1, N - 1, N - 1):
            dx = e[i + 1, j, k] - e[i, j, k]
            dy = e[i, j + 1, k] - e[i, j, k]
            dz = e[i, j, k + 1] - e[i, j, k]
            h[i, j, k] = h[i, j, k] - dt * ti.Vector([dy.z - dz.y, dz.x - dx.z, dx.y - dy.x])
        for i, j, k in ti.ndrange((1, N - 1), (1, N - 1), (1, N - 1)):
            dx = h[i, j, k] - h[i - 1, j, k]
            dy = h[i, j, k] - h[i, j - 1, k]
            dz = h[i, j, k] - h[i, j, k - 1]
            e[i, j, k] = e[i, j, k] + dt / permittivity[i, j, k] * ti.Vector([dy.z - dz.y, dz.x - dx.z, dx.y - dy.x])

    start()
    return repeat(substep, STEPS), e


def raymarch(N: int = 256) -> Peer:
    far, eye, sun = 20, vec3(0.2, 1.8, -4), vec3(0.48, 0.8, -0.36)
    light = ti.field(ti.f32, (N, N))

    @ti.func
    def world(p: vec3, lift: float) -> float:
        ball = (p - vec3(-0.5, lift, 0)).norm() - 0.6
        q = p - vec3(0.3, 0.4, 0)
        ring = ti.Vector([q.xz.norm() - 0.9, q.y]).norm() - 0.2
        beyond = abs(vec3(p.x % 4 - 2, p.y - 1, p.z % 4 - 2)) - vec3(0.2, 1, 0.2)
        pillars = ti.max(beyond, 0).norm() + ti.min(beyond.max(), 0) - 0.05
        overlap = ti.max(0.3 - abs(ball - ring), 0)
        return ti.min(p.y, pillars, ti.min(ball, ring) - overlap * overlap * (0.25 / 0.3))

    @ti.func
    def normal(p: vec3, lift: float) -> vec3:
        slope = vec3(0)
        for axis in ti.static(range(3)):
            offset = vec3(0)
            offset[axis] = 0.002
            slope[axis] = world(p + offset, lift) - world(p - offset, lift)
        return slope.normalized()

    @ti.func
    def shadow(p: vec3, lift: float) -> float:
        lit, t = 1.0, 0.05
        for _ in range(32):
            d = world(p + t * sun, lift)
            lit = ti.min(lit, 8 * d / t)
            t += ti.max(d, 0.02)
            if lit < 0.001 or t > 4:
                break
        return ti.max(lit, 0)

    @ti.kernel
    def frame(number: int):
        lift = 0.9 + 0.02 * (number % 4)
        for i, j in light:
            ray = vec3(i / N - 0.5, j / N - 0.75, 1).normalized()
            t = 0.0
            for _ in range(96):
                d = world(eye + t * ray, lift)
                if d < 0.001 or t > far:
                    break
                t += d
            shade = 0.0
            if t < far:
                p = eye + t * ray
                shade = 0.1 + ti.max(normal(p, lift).dot(sun), 0) * shadow(p, lift)
            light[i, j] = ti.math.mix(0.7, shade, ti.exp(-0.01 * t * t))

    return frame, light


def cyclic(N: int = 1000, STEPS: int = 4, STATES: int = 5, THRESHOLD: int = 2) -> Peer:
    state, other = ti.field(ti.i32, (N, N)), ti.field(ti.i32, (N, N))

    @ti.kernel
    def start():
        for i, j in state:
            state[i, j] = ti.cast(STATES * unit(i * N + j), ti.i32)

    @ti.kernel
    def generation(a: ti.template(), b: ti.template()):
        for i, j in a:
            successor = (a[i, j] + 1) % STATES
            count = 0
            for di, dj in ti.static(ti.ndrange((-1, 2), (-1, 2))):
                if a[(i + di) % N, (j + dj) % N] == successor:
                    count += 1
            b[i, j] = successor if count >= THRESHOLD else a[i, j]

    def two_steps() -> None:
        generation(state, other)
        generation(other, state)

    start()
    return repeat(two_steps, STEPS // 2), state


def plasma(COUNT: int = 400000, N: int = 128) -> Peer:
    dt, charge = 0.2, N * N / COUNT
    x, v = vectors(2, COUNT), vectors(2, COUNT)
    density, electric = ti.field(ti.f32, (N, N)), vectors(2, (N, N))

    @ti.kernel
    def start():
        for p in x:
            x[p] = N * ti.Vector([unit(4 * p), unit(4 * p + 1)])
            v[p] = ti.Vector([unit(4 * p + 2) + 0.5 * ti.sin(math.tau * x[p].x / N), unit(4 * p + 3)]) - 0.5

    @ti.kernel
    def step():
        for I in ti.grouped(density):
            density[I] = 0
        for p in x:
            cell = ti.floor(x[p], ti.i32)
            t = x[p] - cell
            w = [1 - t, t]
            for D in ti.static(ti.grouped(ti.ndrange(2, 2))):
                density[(cell + D) % N] += charge * w[D[0]].x * w[D[1]].y
        for i, j in electric:
            along_x = density[(i + 1) % N, j] - density[(i - 1) % N, j]
            along_y = density[i, (j + 1) % N] - density[i, (j - 1) % N]
            electric[i, j] = -0.5 * ti.Vector([along_x, along_y]) / (density[i, j] + 0.1)
        for p in x:
            cell = ti.floor(x[p], ti.i32)
            t = x[p] - cell
            w = [1 - t, t]
            u = v[p]
            for D in ti.static(ti.grouped(ti.ndrange(2, 2))):
                u += dt * w[D[0]].x * w[D[1]].y * electric[(cell + D) % N]
            v[p] = u
            x[p] = (x[p] + dt * u) % N

    start()
    return repeat(step, 1), electric


def matmul(N: int = 384) -> Peer:
    activity, weights, product = (ti.field(ti.f32, (N, N)) for _ in range(3))

    @ti.kernel
    def start():
        for i, j in weights:
            activity[i, j] = 2 * unit(i * N + j) - 1
            weights[i, j] = (2 * unit(-1 - i * N - j) - 1) * 3 / ti.sqrt(N)

    @ti.kernel
    def layer():
        for i, j in product:
            total = 0.0
            for k in range(N):
                total += activity[i, k] * weights[k, j]
            product[i, j] = total
        for i, j in activity:
            activity[i, j] = ti.tanh(product[i, j])

    start()
    return repeat(layer, 1), activity
