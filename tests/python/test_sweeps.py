"""`vortica.sweep`, here and on executors. `tests/tests/cli/sweeps.rs` has the command."""

import csv
import os
import shutil
import signal
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
import vortica
from distributed import Client, LocalCluster

# Its scatter of floats would give other digits on more threads.
SCENE = """
use "rule.vort"
const N = 40000
param gain = 1.0
field weights: f32[_] from "weights.csv#w"
field bins: f32[7]
field x: f32[N]
field total: f32
field pair: vec2
field is_large: bool
on frame {
    assert gain >= 0, "gain is negative"
    x = random()
    forall i in x { bins[i32(x[i] * 7)] += rule(gain, x[i]) * weights[i % len(weights)] }
    total, pair, is_large = sum(bins), vec2(gain, N), gain > 1
}
"""
VARY = {"gain": [0.5, -1, 2], "N": [30000, 50000], "seed": range(3)}
OPTIONS = {"frames": 3, "collect": ["total", "pair", "is_large"]}


@pytest.fixture
def scene(tmp_path):
    folder = tmp_path / "scene"
    folder.mkdir()
    (folder / "rule.vort").write_text("fn rule(gain, x) { gain * sin(x) }")
    (folder / "weights.csv").write_text("v,w\n0,1.5\n0,2.5\n")
    (folder / "a.vort").write_text(SCENE)
    return folder / "a.vort"


class Remote(Executor):
    """Takes the scene's folder away before any job runs, and calls `watch` after each."""

    def __init__(self, inner, folder, watch=lambda: None):
        self.inner, self.folder, self.watch = inner, folder, watch

    def submit(self, *job):
        shutil.rmtree(self.folder, ignore_errors=True)
        future = self.inner.submit(*job)
        future.add_done_callback(lambda _: self.watch())
        return future


def test_rows_are_in_order_and_are_those_of_single_runs(scene):
    rows = vortica.sweep(scene, VARY, **OPTIONS)
    assert [(row["gain"], row["N"], row["seed"]) for row in rows] == [
        (gain, n, seed) for gain in VARY["gain"] for n in VARY["N"] for seed in range(3)
    ]
    sim = vortica.load(scene, backend="cpu", threads=1, seed=1, set={"gain": 2, "N": 50000})
    sim.step(3)
    assert rows[-2] == {
        "gain": 2,
        "N": 50000,
        "seed": 1,
        "total": float(sim["total"]),
        "pair": [2, 50000],
        "is_large": True,
    }
    assert ["error" in row for row in rows] == [row["gain"] < 0 for row in rows]
    assert rows[6]["total"] is None and "a.vort:12:5: assertion failed: gain is negative" in rows[6]["error"]


def test_one_core_all_cores_and_the_command_agree(scene, command):
    rows = vortica.sweep(scene, VARY, threads=1, output="ours.csv", **OPTIONS)
    assert vortica.sweep(scene, VARY, threads=4, **OPTIONS) == rows
    varied = "--vary gain=0.5,-1,2 --vary N=30000,50000 --vary seed=0..3"
    command(f"sweep {scene} {varied} --frames 3 --collect total,pair --collect is_large -o theirs.csv", 1)
    with open("ours.csv") as ours, open("theirs.csv") as theirs:
        assert list(csv.reader(ours)) == list(csv.reader(theirs))


@pytest.mark.parametrize("kind", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_workers_need_no_file_and_send_saved_ones_back(scene, kind, tmp_path):
    options = {**OPTIONS, "load": {"x": np.zeros(40000)}}
    vary, saves = {"gain": [1, -1, 2]}, {"bins": "{where}/{gain}.npy", "total": "{where}/{gain}/%d.npy"}
    at = lambda where: {name: pattern.replace("{where}", where) for name, pattern in saves.items()}
    rows = vortica.sweep(scene, vary, save=at("here"), **options)
    with kind(2) as pool:
        assert vortica.sweep(scene, vary, save=at("far"), executor=Remote(pool, scene.parent), **options) == rows
    here, far = (
        {str(file.relative_to(tmp_path / where)): file.read_bytes() for file in (tmp_path / where).rglob("*.npy")}
        for where in ("here", "far")
    )
    assert here == far and len(here) == 8


def test_two_dask_workers_agree_even_if_one_is_killed(scene):
    vary = {**VARY, "seed": range(12)}
    options = {**OPTIONS, "frames": 100}
    rows = vortica.sweep(scene, vary, **options)
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        ended, victim = [], min(client.run(os.getpid).values())

        def watch():
            ended.append(None)
            if len(ended) == 5:
                os.kill(victim, signal.SIGKILL)

        assert (
            vortica.sweep(scene, vary, executor=Remote(client.get_executor(), scene.parent, watch), **options) == rows
        )
        assert victim not in client.run(os.getpid).values()


def test_it_goes_on_from_its_file(scene, capsys):
    scene.write_text(SCENE + 'on start { print("begun") }')
    first = vortica.sweep(scene, {"gain": [1, 2]}, output="runs.csv", **OPTIONS)
    capsys.readouterr()
    assert vortica.sweep(scene, {"gain": [1, 2, 3]}, output="runs.csv", **OPTIONS)[:2] == first
    assert capsys.readouterr().out == "gain=3: begun\n"


def test_a_simulation_stands_for_its_scene_and_its_parameters(backend):
    text = 'param a = 1\nparam wind = vec2(0)\nparam kind = "x" in ["x", "y"]\nfield z: complex\non frame { z = complex(a + wind.y, kind) }'
    sim = vortica.compile(text, backend="cpu")
    sim["a"] = 10
    rows = vortica.sweep(sim, {"wind": [(0, 1), (0, 2.5)], "kind": ["y"]}, frames=1, collect="z", backend=backend)
    assert rows == [{"wind": (0, 1), "kind": "y", "z": 11 + 1j}, {"wind": (0, 2.5), "kind": "y", "z": 12.5 + 1j}]


def test_slips_are_found_before_anything_runs(scene):
    for vary, options, error, words in [
        ({"gian": [1]}, {}, KeyError, "did you mean `gain`"),
        ({"gain": [1]}, {"collect": ["totl"]}, KeyError, "did you mean `total`"),
        ({"gain": [1]}, {"collect": ["bins"]}, ValueError, "rank 0"),
        ({"gain": 1}, {}, TypeError, "list"),
        ({"gain": []}, {}, ValueError, "no value"),
        ({"gain": ["one"]}, {}, ValueError, "cannot be `one`"),
        ({"seed": [-1]}, {}, ValueError, "seed"),
        ({"seed": range(10**12)}, {}, ValueError, "at most"),
        ({"gain": [1, 2]}, {"save": {"bins": "bins.npy"}}, ValueError, "file of its own"),
    ]:
        with pytest.raises(error, match=words):
            vortica.sweep(scene, vary, **options)
