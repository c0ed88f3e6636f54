#!/usr/bin/env python3
"""Times a stencil that memory bounds on f16 and on f32, by turns. Takes the back end as its argument."""

import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
VORTICA = HERE.parent.parent / "target" / "release" / "vortica"
ROUNDS = 5


def milliseconds(is_half: bool, backend: str) -> float:
    options = ["--backend", backend, "--frames", "20", "--set", f"HALF={str(is_half).lower()}"]
    command = [VORTICA, "bench", HERE / "scenes" / "wide_heat.vort", *options]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return sum(map(float, re.findall(r"^diffuse, line \d+ +\S+ +(\S+)", output, re.MULTILINE)))


def main() -> None:
    backend = sys.argv[1] if len(sys.argv) > 1 else "cpu"
    rounds = [(milliseconds(False, backend), milliseconds(True, backend)) for _ in range(ROUNDS)]
    single, half = map(min, zip(*rounds))
    print(f"f32 {single:.2f} ms, f16 {half:.2f} ms, {single / half:.2f}x")


if __name__ == "__main__":
    main()
