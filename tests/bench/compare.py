"""Runs each benchmark in Vortica and in its peer, checks that they agree, and prints the speed ratios.

The peer is Taichi or SciPy. PEER_ENGINE=quadrants takes Taichi's fork, and PEER_ENGINE=c takes C with OpenMP and FFTW,
which has gray_scott, julia, nbody, lbm, reduce, cloth and spectral.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

HERE = Path(__file__).resolve().parent
CHECKED_FRAMES = 3


class Benchmark(NamedTuple):
    group: str
    field: str
    tolerance: float  # mean |difference| over mean |peer|, after CHECKED_FRAMES frames


BENCHMARKS = {
    "gray_scott": Benchmark("kernels", "uv", 1e-4),
    "julia": Benchmark("kernels", "depth", 2e-2),
    "nbody": Benchmark("kernels", "v", 1e-3),
    "mpm2d": Benchmark("kernels", "v", 1e-3),
    "mpm3d": Benchmark("kernels", "v", 2e-3),
    "stable_fluids": Benchmark("kernels", "vel", 1e-3),
    "lbm": Benchmark("kernels", "vel", 1e-3),
    "reduce": Benchmark("kernels", "result", 1e-2),
    "grains": Benchmark("kernels", "v", 1e-2),
    "cloth": Benchmark("kernels", "v", 1e-2),
    "launch": Benchmark("kernels", "height", 2e-3),
    "lbm3d": Benchmark("varied", "vel", 2e-5),
    "perlin": Benchmark("varied", "height", 2e-5),
    "euler": Benchmark("varied", "gas", 1e-5),
    "sor": Benchmark("varied", "potential", 2e-5),
    "lennard_jones": Benchmark("varied", "v", 2e-5),
    "fdtd": Benchmark("varied", "e", 1e-12),
    "raymarch": Benchmark("varied", "light", 1e-4),
    "cyclic": Benchmark("varied", "state", 0),
    "plasma": Benchmark("varied", "electric", 1e-4),
    "matmul": Benchmark("varied", "activity", 2e-5),
    "sparse_grid": Benchmark("layouts", "seen", 1e-2),
    "spmv": Benchmark("formulas", "x", 1e-4),
    "spgemm": Benchmark("formulas", "y", 1e-4),
    "spectral": Benchmark("computations", "psi", 1e-3),
    "scan": Benchmark("computations", "place", 0),
    "sort": Benchmark("computations", "order", 0),
}


def call(command: list[str | Path], cwd: Path | None = None) -> str:
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))}\n{done.stderr[-600:]}")
    return done.stdout


def run_peer(name: str, args: argparse.Namespace, *extra: str) -> dict[str, float]:
    # Taichi has no sparse layouts on Vulkan, so that peer then runs on the CPU, as SciPy does.
    on_gpu = ("kernels", "varied", "layouts") if os.environ.get("PEER_GPU") == "cuda" else ("kernels", "varied")
    backend = args.backend if BENCHMARKS[name].group in on_gpu else "cpu"
    command = [sys.executable, "-B", "-m", "peers", name, "--backend", backend, "--frames", str(CHECKED_FRAMES)]
    output = call([*command, *args.settings, *extra], cwd=HERE)
    return json.loads(next(line for line in reversed(output.splitlines()) if line.startswith("{")))


def run_ours(name: str, args: argparse.Namespace, frames: int, *extra: str) -> float:
    """Seconds for the whole process, so that nothing rests on the program's own clock."""
    scene = HERE / "scenes" / f"{name}.vort"
    command = [args.vortica, "run", scene, "--backend", args.backend, "--frames", str(frames)]
    began = time.perf_counter()
    call([*command, *args.settings, *extra])
    return time.perf_counter() - began


def disagreement(name: str, args: argparse.Namespace) -> float:
    with tempfile.TemporaryDirectory() as folder:
        theirs_path, ours_path = f"{folder}/theirs.npy", f"{folder}/ours.npy"
        run_peer(name, args, "--save", theirs_path)
        run_ours(name, args, CHECKED_FRAMES, "--save", f"{BENCHMARKS[name].field}={ours_path}")
        theirs, ours = np.load(theirs_path), np.load(ours_path)
    if ours.shape != theirs.shape:
        raise RuntimeError(f"saved shape {ours.shape}, expected {theirs.shape}")
    return float(np.abs(ours - theirs).mean() / np.abs(theirs).mean())


def timings(name: str, args: argparse.Namespace) -> tuple[float, float, float, float]:
    """Best seconds for a frame and to the first frame: the peer's, then ours. Rounds alternate between the two."""
    frames = 4
    while (spent := min(run_ours(name, args, 1 + frames) for _ in range(2)) - run_ours(name, args, 1)) < args.seconds / 4:
        frames *= 4
    frames = max(2, round(frames * args.seconds / spent))
    peer, short, long = [], [], []
    for _ in range(args.rounds):
        peer.append(run_peer(name, args, "--seconds", str(args.seconds)))
        short.append(run_ours(name, args, 1))
        long.append(run_ours(name, args, 1 + frames))
    if min(long) - min(short) < args.seconds / 4:
        raise RuntimeError("too noisy to time: run it again")
    best = {key: min(run[key] for run in peer) for key in ("frame", "first_frame")}
    return best["frame"], best["first_frame"], (min(long) - min(short)) / frames, min(short)


def geometric_mean(values: list[float]) -> float:
    return math.exp(sum(map(math.log, values)) / len(values))


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["kernels"], help="benchmarks or groups")
    parser.add_argument("--vortica", default="target/release/vortica")
    parser.add_argument("--backend", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--set", action="append", default=[], help="a constant for both sides, as N=2048")
    parser.add_argument("--seconds", type=float, default=1.5)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--check-only", action="store_true", help="compare results, time nothing")
    parser.add_argument("--json", help="also write the rows here")
    args = parser.parse_args()
    args.settings = [word for item in args.set for word in ("--set", item)]
    names = [name for name, bench in BENCHMARKS.items() if name in args.names or bench.group in args.names]
    if not names:
        parser.error(f"choose from {', '.join(BENCHMARKS)}")
    os.environ["MESA_SHADER_CACHE_DISABLE"] = "true"

    rows, failed = {}, []
    print(f"{'':14}{'differs by':>11}{'peer ms':>10}{'ours ms':>10}{'speed':>8}{'to first frame':>16}")
    for name in names:
        try:
            error = disagreement(name, args)
            if not error <= BENCHMARKS[name].tolerance:
                raise RuntimeError(f"differs by {error:.1e}, over {BENCHMARKS[name].tolerance}")
            line = f"{name:14}{error:11.1e}"
            if not args.check_only:
                peer_frame, peer_first, our_frame, our_first = timings(name, args)
                row = rows[name] = {"speed": peer_frame / our_frame, "first_frame": peer_first / our_first}
                line += f"{peer_frame * 1e3:10.3f}{our_frame * 1e3:10.3f}{row['speed']:7.2f}x{row['first_frame']:15.2f}x"
            print(line, flush=True)
        except (RuntimeError, OSError) as problem:
            failed.append(name)
            print(f"{name:14} FAILED: {problem}", flush=True)

    if args.json:
        Path(args.json).write_text(json.dumps(rows, indent=1))
    if rows:
        speeds = [row["speed"] for row in rows.values()]
        first = geometric_mean([row["first_frame"] for row in rows.values()])
        print(f"geometric mean {geometric_mean(speeds):.2f}x, worst {min(speeds):.2f}x, to first frame {first:.2f}x")
    print(f"{len(names) - len(failed)} agree, {len(failed)} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
