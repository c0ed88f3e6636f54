"""What it costs to drive a scene from Python. Run it by `with_peers`, after `cargo build --release --workspace`."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import taichi as ti
from measures import best_seconds

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "target" / "release"
CALLS = 20_000
RUNS = 1000

TINY = "field x: f32[16]\non frame { forall i in x { x[i] += 1 } }"
SHORT = """
param alpha = 0.2
field t, next: f32[32, 32] wrap
field hottest: f32
on start { t[16, 16] = 1 }
on frame {
    forall I in t { next[I] = t[I] + alpha * laplacian(t, I) }
    swap(t, next)
    hottest = max(t)
}
"""


def seconds_each(work: Callable[[], object]) -> float:
    return best_seconds(lambda: [work() for _ in range(CALLS)], rounds=5) / CALLS


def importing(folder: Path) -> None:
    script = "import numpy, time; t = time.perf_counter(); import vortica; vortica.load; print(time.perf_counter() - t)"
    seconds = min(float(subprocess.check_output([sys.executable, "-c", script], cwd=folder)) for _ in range(5))
    print(f"import vortica, after NumPy: {1e3 * seconds:.0f} ms")


def stepping() -> None:
    import vortica

    ti.init(arch=ti.cpu, log_level=ti.ERROR)
    x = ti.field(ti.f32, 16)

    @ti.kernel
    def add():  # Taichi takes no annotation for a kernel with no result.
        for i in x:
            x[i] += 1

    sim = vortica.compile(TINY, backend="cpu")
    theirs, ours = seconds_each(add), seconds_each(lambda: sim.step(1))
    assert sim["x"][0] == x[0] == 5 * CALLS
    print(f"step(1): {1e6 * ours:.2f} µs, a Taichi kernel call {1e6 * theirs:.1f} µs, {theirs / ours:.1f}x")


def reading() -> None:
    import vortica

    for declared in "f32[4096, 4096]", "vec4[2048, 2048]", "vec2[8388608]":
        sim = vortica.compile(f"field x: {declared}\non start {{ x = random() }}\non frame {{ x += 1 }}", backend="cpu")
        array = np.array(sim["x"])
        theirs, ours = best_seconds(array.copy, rounds=9), best_seconds(lambda sim=sim: sim["x"], rounds=9)
        print(
            f"reading {declared}: {1e3 * ours:.1f} ms, ndarray.copy {1e3 * theirs:.1f} ms, {ours / theirs:.2f} times as long"
        )


def sweeping(folder: Path) -> None:
    import vortica

    scene, values = folder / "short.vort", [f"{0.25 * k / RUNS:.5f}" for k in range(RUNS)]
    scene.write_text(SHORT)
    body = '"$0" run short.vort --backend cpu --frames 10 --set alpha=$a --save hottest=$a.npy'
    loop = ["sh", "-c", f'for a in "$@"; do {body}; done', RELEASE / "vortica", *values]
    shell = best_seconds(lambda: subprocess.run(loop, cwd=folder, check=True), rounds=1)

    def by_command() -> None:
        (folder / "runs.csv").unlink(missing_ok=True)
        options = ["--vary", f"alpha={','.join(values)}", "--frames", "10", "--collect", "hottest", "-o", "runs.csv"]
        subprocess.run([RELEASE / "vortica", "sweep", "short.vort", *options], cwd=folder, check=True)

    def in_python() -> list[dict[str, float]]:
        return vortica.sweep(scene, {"alpha": map(float, values)}, frames=10, collect=["hottest"])

    assert [row["hottest"] for row in in_python()] == [np.load(folder / f"{value}.npy") for value in values]
    for name, work in ("vortica.sweep", in_python), ("vortica sweep", by_command):
        ours = best_seconds(work)
        print(f"{RUNS} short runs by {name}: {1e3 * ours:.0f} ms, the shell loop {shell:.1f} s, {shell / ours:.0f}x")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "app" / "python" / "vortica", folder / "vortica")
        shutil.copy(RELEASE / "lib_native.so", folder / "vortica" / "_native.abi3.so")
        sys.path.insert(0, name)
        importing(folder)
        stepping()
        reading()
        sweeping(folder)


if __name__ == "__main__":
    main()
