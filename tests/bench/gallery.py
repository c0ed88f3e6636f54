#!/usr/bin/env python3
"""Soaks the gallery's scenes in search of faults and NaN, or measures their speed, on the CPU back end."""

import argparse
import json
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
GALLERY = ROOT / "scenes" / "gallery"
BINARY = ROOT / "target" / "release" / "vortica"
TIME_LIMIT = 1800  # seconds for one run, after which it counts as hung
DRAG_FRAMES = 300
STROKE_FRAMES = 20
BRUSH = 0.02  # of the view's height
OVERSHOOT = 0.1  # of the view's size: a drag goes on when the pointer leaves the picture

Point = tuple[float, float]


class Failure(Exception):
    pass


class Vortica(NamedTuple):
    binary: Path
    threads: int | None

    def call(self, verb: str, scene: Path, *options: str) -> str:
        threads = [] if self.threads is None else ["--threads", str(self.threads)]
        command = [str(self.binary), verb, str(scene), "--backend", "cpu", *threads, *options]
        try:
            result = subprocess.run(command, capture_output=True, text=True, timeout=TIME_LIMIT, check=False)
        except subprocess.TimeoutExpired:
            raise Failure(f"{shlex.join(command)}\nstill ran after {TIME_LIMIT} s") from None
        if result.returncode:
            output = (result.stdout + result.stderr).strip()
            raise Failure(f"{shlex.join(command)}\nended with status {result.returncode}: {output}")
        return result.stdout


def declarations(scene: Path, keyword: str) -> list[str]:
    """What follows the keyword on each line that starts with it, without any comment."""
    code = r'(?:"[^"\n]*"|[^"#\n])*'
    return [rest.strip() for rest in re.findall(rf"^{keyword}\b({code})", scene.read_text("utf-8"), re.MULTILINE)]


def extremes(scene: Path) -> Iterator[str]:
    """A `--set` for each end of each slider, each flipped bool and each choice, other than the defaults."""
    for declaration in declarations(scene, "param"):
        match = re.fullmatch(r"(\w+)(?:: *\w+)? *= *(.+?)(?: in (.+?))?(?: log| handle)?", declaration)
        if not match:
            raise Failure(f"cannot read `param {declaration}`")
        name, default, span = match.groups()
        if span is None:
            values = ["true", "false"] if default in ("true", "false") else []
        elif span.startswith("[") and span.endswith("]"):
            values = re.findall(r'"([^"]*)"', span)
        elif span.count("..") == 1:
            values = span.split("..")
        else:
            raise Failure(f"cannot read the range of `param {declaration}`")
        yield from (f"{name}={value}" for value in values if value != default.strip('"'))


def mouse_box(vortica: Vortica, scene: Path, folder: Path) -> tuple[Point, Point]:
    """The lowest and highest `mouse.pos` in the picture."""
    views = declarations(scene, "view")
    if declarations(scene, "camera") or any(view.count("..") == 3 for view in views):
        return (0, 0), (1, 1)
    if not views:
        raise Failure("it declares no `view` or `camera`, so there is no telling where to drag")
    # The bounds are expressions of the scene's constants, so let a test print them.
    probe = folder / "view.vort"
    bounds = views[0].replace("..", ", ")
    quoted = json.dumps(str(scene), ensure_ascii=False)
    probe.write_text(f'use {quoted}\ntest "view" {{ print("box", {bounds}) }}\n', "utf-8")
    match = re.search(r"^box (\S+) (\S+) (\S+) (\S+)$", vortica.call("test", probe), re.MULTILINE)
    if not match:
        raise Failure(f"cannot read `view {views[0]}`")
    left, right, bottom, top = map(float, match.groups())
    return (left, bottom), (right, top)


def pointer_path() -> Iterator[tuple[Point, bool, bool]]:
    """For each frame, a place in the unit square or just outside, and whether the left and right buttons are held."""
    dice = random.Random(0)

    def anywhere() -> Point:
        return dice.uniform(-OVERSHOOT, 1 + OVERSHOOT), dice.uniform(-OVERSHOOT, 1 + OVERSHOOT)

    for stroke in range(DRAG_FRAMES // STROKE_FRAMES):
        left, right = [(True, False), (False, True), (True, True)][stroke % 3]
        (x, y), (to_x, to_y) = anywhere(), anywhere()
        sweep = [(x + (to_x - x) * k / STROKE_FRAMES, y + (to_y - y) * k / STROKE_FRAMES) for k in range(STROKE_FRAMES)]
        shake = [(0.5 + 0.1 * (-1) ** k, 0.3 + 0.02 * k) for k in range(STROKE_FRAMES)]
        leaps = [anywhere() for _ in range(STROKE_FRAMES)]
        rest = [(0.5, 0.5)] * STROKE_FRAMES
        corners = [(k // 5 % 2, k // 10 % 2) for k in range(STROKE_FRAMES)]
        gestures: list[Sequence[Point]] = [sweep, shake, leaps, rest, corners]
        # Five gestures and three sets of buttons give every pair in 15 strokes. Each begins with a fresh click.
        for k, place in enumerate(gestures[stroke % 5]):
            yield place, left and k > 0, right and k > 0


def violent_take(low: Point, high: Point, buttons: list[str], keys: list[str], tools: list[str]) -> str:
    """Drags, draws, presses each button and key in mid-drag, and then lets go so that an instability can grow."""
    events: list[dict[str, object]] = []
    last: list[float] = []
    for frame, (place, left, right) in enumerate(pointer_path()):
        pos = [a + share * (b - a) for a, b, share in zip(low, high, place, strict=True)]
        delta = [now - before for now, before in zip(pos, last or pos, strict=True)]
        held = keys if frame % STROKE_FRAMES >= STROKE_FRAMES // 2 else []
        hold = {"pos": pos, "delta": delta, "left": left, "right": right, "keys": held}
        events.append({"frame": frame, "hold": hold})
        if tools and last and frame % 3 == 0:
            tool, radius = tools[frame // 3 % len(tools)], BRUSH * (high[1] - low[1])
            stroke = {"tool": tool, "shape": "line", "points": [last, pos], "radius": radius, "erase": not left}
            events.append({"frame": frame, "stroke": stroke})
        last = pos
    released = {"pos": last, "delta": [0, 0], "left": False, "right": False, "keys": []}
    events.append({"frame": DRAG_FRAMES, "hold": released})
    # Early, since a button that starts the scene afresh would wipe out the harm that the dragging does.
    events += [{"frame": 30 + 10 * k, "press": label} for k, label in enumerate(buttons)]
    return json.dumps({"format": "vortica take", "version": 2, "last_frame": DRAG_FRAMES + 100, "events": events})


def soak_runs(vortica: Vortica, scene: Path, frames: int, set_frames: int, folder: Path) -> Iterator[list[str]]:
    yield ["--frames", str(frames)]
    for setting in extremes(scene):
        yield ["--frames", str(set_frames), "--set", setting]
    buttons, tools = ([rest.split('"')[1] for rest in declarations(scene, it)] for it in ("on button", "on tool"))
    keys = re.findall(r'\bkey(?:_pressed)?\("(\w+)"\)', scene.read_text("utf-8"))
    take = folder / "take.json"
    take.write_text(violent_take(*mouse_box(vortica, scene, folder), buttons, keys, tools), "utf-8")
    yield ["--input", str(take)]


def soak(vortica: Vortica, scene: Path, frames: int, set_frames: int) -> bool:
    """Goes on after a failed run, and keeps the take if any fails."""
    began, runs, failures = time.monotonic(), 0, list[Failure]()
    folder = Path(tempfile.mkdtemp(prefix=f"soak-{scene.stem}-"))
    try:
        for options in soak_runs(vortica, scene, frames, set_frames, folder):
            runs += 1
            try:
                vortica.call("run", scene, "--stop-on-nan", *options)
            except Failure as failure:
                failures.append(failure)
    except Failure as failure:
        failures.append(failure)
    finally:
        if not failures:
            shutil.rmtree(folder)
    verdict = f"{len(failures)} FAILED" if failures else "ok"
    print(f"{scene.stem:12}{runs:3} runs{time.monotonic() - began:6.0f} s  {verdict}", *failures, sep="\n", flush=True)
    return not failures


def speed(vortica: Vortica, scene: Path, frames: int) -> bool:
    try:
        output = vortica.call("bench", scene, "--frames", str(frames))
        match = re.search(r"^frame +([\d.]+) ms, ([\d.]+) frames a second", output, re.MULTILINE)
        if not match:
            raise Failure(f"`vortica bench {scene}` gave no time for a frame")
    except Failure as failure:
        print(f"| `{scene.stem}` | failed | |", flush=True)
        print(failure, file=sys.stderr)
        return False
    print(f"| `{scene.stem}` | {float(match[2]):.0f} | {float(match[1]):.2f} |", flush=True)
    return True


def gallery() -> dict[str, Path]:
    return {path.stem: path for path in sorted(GALLERY.glob("*/*.vort"))}


def scene_path(name: str) -> Path:
    path = Path(name).resolve() if Path(name).is_file() else gallery().get(name)
    if path is None:
        raise argparse.ArgumentTypeError(f"{name} is neither a file nor a gallery scene")
    return path


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main() -> int:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("scenes", nargs="*", type=scene_path, help="names or paths (default: the whole gallery)")
    common.add_argument("--binary", type=Path, default=BINARY, help="default: %(default)s")
    common.add_argument("--threads", type=positive, help="default: one for each core")
    parser = argparse.ArgumentParser(description=__doc__)
    verbs = parser.add_subparsers(dest="verb", required=True)
    soaking = verbs.add_parser("soak", parents=[common], help="run long, at the ends of each control, and drawing")
    soaking.add_argument("--frames", type=positive, default=2000, help="of the run with the defaults (default: 2000)")
    soaking.add_argument("--set-frames", type=positive, default=200, help="of each run with a `--set` (default: 200)")
    timing = verbs.add_parser("speed", parents=[common], help="print a Markdown table of frames a second")
    timing.add_argument("--frames", type=positive, default=120, help="to take the mean of (default: 120)")
    arguments = parser.parse_args()
    if not shutil.which(arguments.binary.absolute()):
        parser.error(f"cannot run {arguments.binary}: build it with `cargo build --release`, or give --binary")

    vortica = Vortica(arguments.binary.absolute(), arguments.threads)
    scenes: list[Path] = arguments.scenes or list(gallery().values())
    if arguments.verb == "soak":
        passes = [soak(vortica, scene, arguments.frames, arguments.set_frames) for scene in scenes]
        print(f"{passes.count(True)} passed, {passes.count(False)} failed")
    else:
        print("| Scene | Frames a second | ms a frame |\n|---|--:|--:|")
        passes = [speed(vortica, scene, arguments.frames) for scene in scenes]
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
