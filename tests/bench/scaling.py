#!/usr/bin/env python3
"""Measures how the CPU back end scales: with ten times the elements, with threads, and from an edit to its frame."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
BINARIES = HERE.parent.parent / "target" / "release"
ROUNDS = 3


class Larger(NamedTuple):
    settings: list[str]
    work: float  # elements, or for nbody pairs, over those of the default size


LARGER = {
    "gray_scott": Larger(["N=3238"], (3238 / 1024) ** 2),
    "julia": Larger(["N=3238"], (3238 / 1024) ** 2),
    "nbody": Larger(["N=81920"], 100),
    "mpm2d": Larger(["COUNT=163840", "N=405", "dt=3e-5"], 10),
    "mpm3d": Larger(["COUNT=327680", "N=138"], 10),
    "stable_fluids": Larger(["N=1619"], (1619 / 512) ** 2),
    "lbm": Larger(["N=1619"], (1619 / 512) ** 2),
    "reduce": Larger(["N=41943040"], 10),
    "grains": Larger(["SIDE=569"], (569 / 180) ** 2),
    "cloth": Larger(["N=405"], (405 / 128) ** 2),
    "launch": Larger(["N=101"], (101 / 32) ** 2),
}


def scene(name: str) -> str:
    return str(HERE / "scenes" / f"{name}.vort")


def command(verb: str, name: str, settings: list[str], *extra: str) -> list[str]:
    options = [word for setting in settings for word in ("--set", setting)]
    return [str(BINARIES / "vortica"), verb, scene(name), "--backend", "cpu", *options, *extra]


def figure(arguments: list[str], pattern: str) -> float:
    output = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
    return float(re.findall(pattern, output, re.MULTILINE)[0])


def frame_milliseconds(name: str, settings: list[str], frames: int, *extra: str) -> float:
    bench = command("bench", name, settings, "--frames", str(frames), *extra)
    return figure(bench, r"^frame +([\d.]+) ms")


def peak_bytes(arguments: list[str]) -> int:
    _, status, usage = os.wait4(os.posix_spawn(arguments[0], arguments, os.environ), 0)
    if status:
        raise RuntimeError(f"{' '.join(arguments)} failed")
    return usage.ru_maxrss * 1024


def main() -> None:
    print(f"{'':14}{'ms':>9}{'ms at 10x':>11}{'per element':>13}{'fields MB':>11}{'peak MB':>9}")
    for name, (settings, work) in LARGER.items():
        small = min(frame_milliseconds(name, [], 4) for _ in range(ROUNDS))
        large = frame_milliseconds(name, settings, 1 if work > 50 else 4)
        fields = figure(command("layout", name, settings), r"(\d+) of fields")
        peak = peak_bytes(command("run", name, settings, "--frames", "1"))
        print(f"{name:14}{small:9.2f}{large:11.2f}{large / small / work:12.2f}x{fields / 1e6:11.0f}{peak / 1e6:9.0f}", flush=True)
    for name in ("julia", "nbody"):
        one, two = (min(frame_milliseconds(name, [], 10, "--threads", n) for _ in range(ROUNDS)) for n in "12")
        print(f"{name}: two threads are {one / two:.2f}x one", flush=True)
    for old, new in (("9.8", "9.8{}"), ("0.75 -", "0.750{} -")):
        subprocess.run([BINARIES / "reload_latency", scene("mpm2d"), old, new], check=True)


if __name__ == "__main__":
    main()
