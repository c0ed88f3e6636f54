#!/usr/bin/env python3
"""Times falling rigid bodies on the CPU beside Rapier, and then ten times as many. Takes the ranks as its arguments."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measures import best_seconds

HERE = Path(__file__).resolve().parent
TARGET = HERE.parent.parent / "target"
VORTICA = Path(os.environ.get("VORTICA", TARGET / "release" / "vortica"))
COUNT = 5000
FRAMES = 300


class Fall(NamedTuple):
    seconds: float
    deepest: float
    mean_height: float

    def __str__(self) -> str:
        milliseconds = 1e3 * self.seconds / FRAMES
        return f"{milliseconds:.2f} ms a frame, deepest overlap {self.deepest:.3f}, mean height {self.mean_height:.2f}"


def ours(rank: int, count: int, rounds: int) -> Fall:
    with tempfile.TemporaryDirectory() as folder:

        def seconds(frames: int) -> float:
            options = ["--backend", "cpu", "--set", f"COUNT={count}", "--frames", str(frames)]
            saves = ["--save", "deepest=deepest.csv", "--save", "mean_height=height.csv"]
            command = [VORTICA, "run", HERE / "scenes" / "bodies" / f"fall{rank}d.vort", *options, *saves]
            return best_seconds(lambda: subprocess.run(command, cwd=folder, check=True), rounds)

        start, whole = seconds(0), seconds(FRAMES)
        results = (Path(folder, name).read_text().split()[-1] for name in ("deepest.csv", "height.csv"))
        return Fall(whole - start, *map(float, results))


def rapier(rank: int) -> Fall:
    manifest = HERE / "peers" / "rapier" / "Cargo.toml"
    options = ["--quiet", "--release", "--manifest-path", manifest, "--target-dir", TARGET / "rapier"]
    command = ["cargo", "run", *options, "--", str(rank), str(COUNT), str(FRAMES)]

    def fall(threads: int) -> Fall:
        environment = os.environ | {"RUSTFLAGS": "-C target-cpu=native", "RAYON_NUM_THREADS": str(threads)}
        return Fall(*map(float, subprocess.check_output(command, env=environment).split()))

    # On few cores its threads may cost more than they give.
    return min(fall(threads) for threads in 2 * [1, os.cpu_count() or 1])


def main() -> None:
    for rank in map(int, sys.argv[1:] or "23"):
        theirs, few, many = rapier(rank), ours(rank, COUNT, rounds=2), ours(rank, 10 * COUNT, rounds=1)
        print(f"{rank}D, Rapier: {theirs}")
        print(f"{rank}D, Vortica: {few}; {few.seconds / theirs.seconds:.2f} times as long")
        print(f"{rank}D, ten times the bodies: {many}; {many.seconds / few.seconds:.1f} times as long")


if __name__ == "__main__":
    main()
