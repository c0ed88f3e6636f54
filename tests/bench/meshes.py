#!/usr/bin/env python3
"""Times the queries of a mesh beside Warp's, and `solve_direct` beside SciPy's `splu`, each at two sizes."""

import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.io
import warp as wp
from measures import best_seconds, peak_megabytes
from scipy import sparse
from scipy.sparse.linalg import splu

HERE = Path(__file__).resolve().parent
VORTICA = HERE.parent.parent / "target" / "release" / "vortica"
QUERIES = 100_000


@wp.kernel
def nearest(mesh: wp.uint64, origins: wp.array(dtype=wp.vec3), reach: wp.array(dtype=float)) -> None:
    k = wp.tid()
    found = wp.mesh_query_point_no_sign(mesh, origins[k], 1.0e6)
    reach[k] = wp.length(wp.mesh_eval_position(mesh, found.face, found.u, found.v) - origins[k])


@wp.kernel
def cast(
    mesh: wp.uint64, origins: wp.array(dtype=wp.vec3), directions: wp.array(dtype=wp.vec3), reach: wp.array(dtype=float)
) -> None:
    k = wp.tid()
    found = wp.mesh_query_ray(mesh, origins[k], directions[k], 1.0e6)
    reach[k] = wp.where(found.result, found.t, -1.0)


def run(scene: Path, frames: int, *options: str) -> float:
    """Gives the peak memory in MB."""
    command = [VORTICA, "run", scene, "--backend", "cpu", "--frames", str(frames), *options]
    return peak_megabytes(command, scene.parent)


def frame_seconds(scene: Path, frames: int, *options: str) -> float:
    with_frames, without = (best_seconds(lambda count=count: run(scene, count, *options), 2) for count in (frames, 0))
    return (with_frames - without) / frames


def bumpy_torus(count: int) -> tuple[np.ndarray, np.ndarray]:
    narrow = round((count / 5) ** 0.5)
    wide = count // (2 * narrow)
    i, j = np.meshgrid(np.arange(wide), np.arange(narrow), indexing="ij")
    u, v = 2 * np.pi * i / wide, 2 * np.pi * j / narrow
    tube = 0.35 + 0.05 * np.sin(9 * u) * np.cos(5 * v)
    points = np.stack([(1 + tube * np.cos(v)) * np.cos(u), (1 + tube * np.cos(v)) * np.sin(u), tube * np.sin(v)], -1)
    a, b, c, d = ((i + p) % wide * narrow + (j + q) % narrow for p, q in ((0, 0), (1, 0), (1, 1), (0, 1)))
    return points.reshape(-1, 3).astype("f4"), np.stack([a, b, c, a, c, d], -1).reshape(-1, 3).astype("i4")


def compare_queries(folder: Path, count: int) -> None:
    scene, random = Path(shutil.copy(HERE / "scenes" / "queries.vort", folder)), np.random.default_rng(1)
    x, triangles = bumpy_torus(count)
    origins = (random.uniform(-1, 1, (QUERIES, 3)) * [1.5, 1.5, 0.6]).astype("f4")
    directions = random.normal(size=(QUERIES, 3))
    directions = (directions / np.linalg.norm(directions, axis=1, keepdims=True)).astype("f4")
    for name, array in {"x": x, "triangles": triangles, "origins": origins, "directions": directions}.items():
        np.save(folder / f"{name}.npy", array)
    points, starts, ways = (wp.array(it, dtype=wp.vec3) for it in (x, origins, directions))
    indices, reach = wp.array(triangles.ravel(), dtype=int), wp.zeros(QUERIES, dtype=float)
    mesh = wp.Mesh(points, indices)
    jobs: dict[str, Callable[[], object]] = {
        "build": lambda: wp.Mesh(points, indices),
        "nearest": lambda: wp.launch(nearest, QUERIES, [mesh.id, starts, reach]),
        "rays": lambda: wp.launch(cast, QUERIES, [mesh.id, starts, ways, reach]),
    }
    for number, (name, job) in enumerate(jobs.items()):
        peer, ours = best_seconds(job), frame_seconds(scene, 5, "--set", f"JOB={number}")
        memory = run(scene, 1, "--set", f"JOB={number}", "--save", "reach=reach.npy")
        # Warp's rays may slip between triangles, or graze another.
        assert np.mean(abs(np.load(folder / "reach.npy") - reach.numpy()) > 1e-4) < 1e-4, name
        print(
            f"{name:8} {count:8} triangles  Warp {1e3 * peer:7.1f} ms  ours {1e3 * ours:7.1f} ms  {peer / ours:5.2f}x  {memory:.0f} MB"
        )


def stiffness(side: int) -> sparse.csc_array:
    """Of a cube of trilinear elastic cells, of which one face is held."""
    ends, cell = np.array([[a >> 2, a >> 1 & 1, a & 1] for a in range(8)]) * 2 - 1, np.zeros((8, 3, 8, 3))
    for point in ends / 3**0.5:
        along = (1 + ends * point) / 2
        slopes = ends * np.roll(along, 1, 1) * np.roll(along, 2, 1)
        pairs = np.einsum("ai,bj->aibj", slopes, slopes)
        cell += (1.5 * pairs + pairs.transpose(0, 3, 2, 1) + np.einsum("ak,bk,ij->aibj", slopes, slopes, np.eye(3))) / 8
    firsts = np.arange(side**3).reshape(side, side, side)[:-1, :-1, :-1].ravel()
    unknowns = (3 * (firsts[:, None] + (ends + 1) // 2 @ [side * side, side, 1])[..., None] + np.arange(3)).reshape(
        -1, 24
    )
    places = np.repeat(unknowns, 24, 1).ravel(), np.tile(unknowns, 24).ravel()
    return sparse.csc_array((np.tile(cell.ravel(), len(firsts)), places))[3 * side * side :, 3 * side * side :]


def compare_solvers(folder: Path, side: int, has_peer: bool) -> None:
    scene, matrix = Path(shutil.copy(HERE / "scenes" / "stiffness.vort", folder)), stiffness(side)
    scipy.io.mmwrite(folder / "K.mtx", matrix, symmetry="symmetric")
    load, ours, memory = np.ones(matrix.shape[0]), frame_seconds(scene, 1), run(scene, 1, "--save", "u=u.npy")
    assert abs(matrix @ np.load(folder / "u.npy").ravel() - load).max() < 1e-8
    print(f"solve    {len(load):8} unknowns   ours {ours:6.3f} s  {memory:.0f} MB", end="")
    for ordering in ("COLAMD", "MMD_AT_PLUS_A") if has_peer else ():
        peer = best_seconds(lambda ordering=ordering: splu(matrix, permc_spec=ordering).solve(load), 1)
        print(f"  splu by {ordering} {peer:6.3f} s  {peer / ours:5.2f}x", end="")
    print()


def main() -> None:
    wanted = sys.argv[1:] or ["queries", "solvers", "large"]
    wp.set_device("cpu")
    with tempfile.TemporaryDirectory() as name:
        if "queries" in wanted:
            compare_queries(Path(name), 100_000)
        if "solvers" in wanted:
            compare_solvers(Path(name), 12, True)
            compare_solvers(Path(name), 18, True)
        if "large" in wanted:
            compare_queries(Path(name), 1_000_000)
            compare_solvers(Path(name), 25, False)


if __name__ == "__main__":
    main()
