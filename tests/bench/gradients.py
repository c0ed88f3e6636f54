#!/usr/bin/env python3
"""Times value and gradient together beside the plain run, Taichi's tape and Warp's, and compares their numbers."""

import importlib
import multiprocessing
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measures import best_seconds, peak_megabytes

HERE = Path(__file__).resolve().parent
VORTICA = HERE.parent.parent / "target" / "release" / "vortica"
SCENES = HERE / "scenes" / "gradients"
WITH_PEERS = ["heat", "radiation", "mpm", "cloth"]
PEER_ROUNDS = 3
# A round is short, and on a shared host few are undisturbed.
OUR_ROUNDS = 15


def frame_seconds(name: str, learns: bool) -> float:
    command = [VORTICA, "bench", SCENES / f"{name}.vort", "--backend", "cpu", "--frames", "8"]
    report = subprocess.check_output([*command, "--set", f"LEARNS={str(learns).lower()}"], text=True)
    return next(float(line.split()[1]) for line in report.splitlines() if line.startswith("frame")) / 1e3


def our_numbers(name: str) -> tuple[float, np.ndarray, float]:
    """Gives the loss, the slope and the peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        command = [VORTICA, "run", SCENES / f"{name}.vort", "--backend", "cpu", "--frames", "1"]
        saves = ["--save", "loss=loss.npy", "--save", "slope=slope.npy"]
        memory = peak_megabytes([*command, *saves], folder)
        loss, slope = (np.load(Path(folder) / f"{it}.npy") for it in ("loss", "slope"))
        return loss.item(), slope, memory


def run_peer(peer: str, name: str) -> tuple[float, float, np.ndarray]:
    """Gives the best time in seconds, the loss and the slope."""
    run = getattr(importlib.import_module(f"peers.tape_{peer}"), name)()
    loss, slope = run()
    return best_seconds(run, PEER_ROUNDS), loss, slope


def compare(name: str) -> None:
    rounds = [(frame_seconds(name, False), frame_seconds(name, True)) for _ in range(OUR_ROUNDS)]
    (plain, ours), (loss, slope, memory) = np.min(rounds, axis=0), our_numbers(name)
    print(f"{name:10} plain {1e3 * plain:7.1f} ms  with gradient {1e3 * ours:7.1f} ms  {ours / plain:5.2f}x  {memory:.0f} MB")
    for peer in ("taichi", "warp") if name in WITH_PEERS else ():
        # Each brings its own LLVM, and keeps its memory.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            seconds, peer_loss, peer_slope = pool.apply(run_peer, (peer, name))
        gap = np.linalg.norm(peer_slope - slope) / np.linalg.norm(slope)
        print(f"{'':10} {peer:6} {1e3 * seconds:7.0f} ms  {seconds / ours:6.1f}x ours  slopes differ by {gap:.0e}")
        # The peers sum the loss in f32, one cell after another.
        assert gap < 1e-3 and abs(peer_loss / loss - 1) < 1e-2, (name, peer, loss, peer_loss)


if __name__ == "__main__":
    for wanted in sys.argv[1:] or [*WITH_PEERS, "long_run"]:
        compare(wanted)
