#!/usr/bin/env python3
"""Times the same two kernels under several layouts, each beside the first. Takes the back end as its argument."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
VORTICA = HERE.parent.parent / "target" / "release" / "vortica"
ROUNDS = 5
KERNELS = ("react", "gather")
NAMES = ("u", "v", "next_u", "next_v")


def block(side: int | str, names: str) -> str:
    return f"dense(i: {side}, j: {side}) {{ field {names}: f32 wrap }}"


def tiled(node: str, side: int, *blocks: str) -> str:
    return f"layout {node}(i: N // {side}, j: N // {side}) {{ {'; '.join(block(side, names) for names in blocks)} }}"


LAYOUTS = {
    "planes": f"field {', '.join(NAMES)}: f32[N, N] wrap",
    "interleaved": f"layout {block('N', 'u, v')}\nlayout {block('N', 'next_u, next_v')}",
    "8x8 tiles": "\n".join(tiled("dense", 8, name) for name in NAMES),
    "32x32 tiles": "\n".join(tiled("dense", 32, name) for name in NAMES),
    "32x32 pointers": tiled("pointer", 32, *NAMES),
}


def milliseconds(layout: str, backend: str) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder) / "scene.vort"
        scene.write_text(f'use "{HERE / "scenes" / "layout_kernels.vort"}"\n{layout}\n')
        command = [VORTICA, "bench", scene, "--backend", backend, "--frames", "5"]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [sum(map(float, re.findall(rf"^{kernel}, line \d+ +\S+ +(\S+)", output, re.MULTILINE))) for kernel in KERNELS]


def main() -> None:
    backend = sys.argv[1] if len(sys.argv) > 1 else "cpu"
    rounds = [{name: milliseconds(layout, backend) for name, layout in LAYOUTS.items()} for _ in range(ROUNDS)]
    best = {name: [min(times) for times in zip(*(one[name] for one in rounds))] for name in LAYOUTS}
    print(f"{'':16}" + "".join(f"{kernel + ' ms':>12}{'of planes':>11}" for kernel in KERNELS))
    for name, times in best.items():
        print(f"{name:16}" + "".join(f"{time:12.2f}{time / first:10.2f}x" for time, first in zip(times, best["planes"])))


if __name__ == "__main__":
    main()
