"""The time and the memory that some work takes."""

import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path


def best_seconds(work: Callable[[], object], rounds: int = 3) -> float:
    def seconds() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return min(seconds() for _ in range(rounds))


def peak_megabytes(command: Sequence[str | Path], folder: str | Path) -> float:
    # Through `time`, since a child of this process would start with its size.
    done = subprocess.run(["time", "-f", "%M", *command], cwd=folder, capture_output=True, text=True, check=True)
    return int(done.stderr.split()[-1]) / 1024
