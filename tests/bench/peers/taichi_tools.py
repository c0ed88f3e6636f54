"""What the Taichi peers share. `ti` is Taichi, or its fork with `PEER_ENGINE=quadrants`.

Kernels have no return annotation, since Taichi rejects `-> None`.
"""

import os
from collections.abc import Callable

if os.environ.get("PEER_ENGINE") == "quadrants":
    import quadrants as ti
    from quadrants.math import ivec2, ivec3, mat2, mat3, vec2, vec3, vec4
else:
    import taichi as ti
    from taichi.math import ivec2, ivec3, mat2, mat3, vec2, vec3, vec4

__all__ = ["Peer", "ivec2", "ivec3", "mat2", "mat3", "repeat", "ti", "unit", "vec2", "vec3", "vec4", "vectors"]

Frame = Callable[[int], None]
Peer = tuple[Frame, ti.Field]


@ti.func
def unit(n: int) -> float:
    h = ti.cast(n, ti.u32) * ti.u32(747796405) + ti.u32(1013904223)
    h = ((h >> ((h >> ti.u32(28)) + ti.u32(4))) ^ h) * ti.u32(277803737)
    return ti.cast(((h >> ti.u32(22)) ^ h) >> ti.u32(8), ti.f32) / 16777216


def vectors(width: int, shape: int | tuple[int, ...]) -> ti.Field:
    return ti.Vector.field(width, ti.f32, shape)


def repeat(step: Callable[[], None], times: int) -> Frame:
    def frame(_: int) -> None:
        for _ in range(times):
            step()

    return frame
