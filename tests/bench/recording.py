#!/usr/bin/env python3
"""Times `vortica record` beside another build of it, such as the last release, on the same scenes and adapter."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASED = ROOT / "scenes" / "released" / "0.1.0"
EXAMPLES = ROOT / "docs" / "layers"
# The examples stand still, so their time is all drawing and encoding.
GROUPS = {
    "2D": [RELEASED / f"{name}.vort" for name in ("ink", "life", "argon", "charges", "boids")]
    + [EXAMPLES / f"{name}.vort" for name in ("image", "particles", "arrows")],
    "3D": [RELEASED / f"{name}.vort" for name in ("plume", "sponge", "curtain")]
    + [EXAMPLES / f"{name}.vort" for name in ("spheres", "lines", "mesh", "surface", "volume", "isosurface")],
}


def seconds(binary: Path, scene: Path, output: Path, frames: int) -> float:
    began = time.perf_counter()
    subprocess.run([binary, "record", scene, "-o", output, "--frames", str(frames)], capture_output=True, check=True)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="the other build")
    parser.add_argument("names", nargs="*", help="only these scenes")
    parser.add_argument("--vortica", type=Path, default=ROOT / "target" / "release" / "vortica")
    parser.add_argument("--format", default="mp4")
    parser.add_argument("--frames", type=int, default=60)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / f"capture.{args.format}"
        for group, scenes in GROUPS.items():
            ratios = []
            for scene in (scene for scene in scenes if not args.names or scene.stem in args.names):
                binaries = (args.peer, args.vortica)
                # The driver keeps compiled shaders on disk.
                for binary in binaries:
                    seconds(binary, scene, output, 1)
                rounds = [[seconds(it, scene, output, args.frames) for it in binaries] for _ in range(args.rounds)]
                peer, ours = (1000 * min(times) / args.frames for times in zip(*rounds))
                ratios.append(ours / peer)
                print(f"{scene.stem:12} peer {peer:6.1f} ms   ours {ours:6.1f} ms   {ratios[-1]:.2f}x as long", flush=True)
            if ratios:
                print(f"{group}: geometric mean {statistics.geometric_mean(ratios):.2f}x, worst {max(ratios):.2f}x\n")


if __name__ == "__main__":
    main()
