"""Loading, stepping, reloading, storing and drawing."""

import copy
import gc
import pickle
import shutil

import numpy as np
import pytest
import scipy.sparse
import vortica
from conftest import HEAT


def test_a_run_is_the_command_s(heat_file, backend, command):
    sim = vortica.load(heat_file, backend=backend, seed=3, set={"N": 8, "alpha": 0.1})
    sim.step(5)
    command(
        f"run heat.vort --backend {backend} --seed 3 --set N=8 --set alpha=0.1 --frames 5 --save t=t.npy --plots p.csv"
    )
    assert sim.frame == 5
    np.testing.assert_array_equal(sim["t"], np.load("t.npy"), strict=True)
    np.testing.assert_allclose(sim.plots["total"], np.loadtxt("p.csv", delimiter=",", skiprows=1)[:, 1], rtol=1e-6)


def test_a_reset_keeps_parameters_and_loaded_data(heat_file, backend):
    start = np.arange(256.0).reshape(16, 16)
    sim = vortica.load(heat_file, backend=backend, load={"t": start})
    start, sim["alpha"] = start.copy(), 0.1
    sim.step(3)
    sim.reset()
    assert (sim.frame, sim["alpha"], len(sim.plots["total"])) == (0, 0.1, 0)
    np.testing.assert_array_equal(sim["t"], start)


def test_loaded_arrays_give_the_sizes_that_are_left_open():
    text = 'struct P { x: vec2, k: i32 }\nfield a: vec2[_] from "a.npy"\nfield K: f64[_, _] csr from "K.mtx"\nfield p: P[2]'
    matrix = scipy.sparse.csr_array(np.array([[0, 1 / 3], [1 / 3, 0], [2, 0]]))
    structs = np.array([([1, 2], 3), ([4, 5], 6)], [("x", "f4", 2), ("k", "i4")])
    sim = vortica.compile(text, backend="cpu", load={"a": np.ones((7, 2)), "K": matrix, "p": structs})
    assert sim.fields["a"].shape == (7, 2) and (sim["K"] != matrix).nnz == 0 and sim["p.k"].tolist() == [3, 6]


def test_wrong_calls_say_what_is_wrong(heat_file):
    with pytest.raises(KeyError, match="did you mean `street`"):
        vortica.load("stret")
    with pytest.raises(FileNotFoundError):
        vortica.load("missing.vort")
    with pytest.raises(KeyError, match="did you mean `start`"):
        vortica.load(heat_file, load={"strat": np.zeros(3)})
    for options in {"backend": "cuda"}, {"seed": -1}, {"threads": 0}, {"load": {"t": np.zeros(3)}}:
        with pytest.raises(ValueError):
            vortica.load(heat_file, **options)
    sim = vortica.load(heat_file, backend="cpu")
    for frames, error in (-1, ValueError), (1.5, TypeError):
        with pytest.raises(error):
            sim.step(frames)
    with pytest.raises(MemoryError):
        vortica.compile("field x: f32[1000000, 1000000]", backend="cpu")


def test_errors_have_the_message_the_file_and_the_line(tmp_path, backend):
    with pytest.raises(vortica.SceneError, match="scene.vort:2:12: no variable or field is called `y`|`y`") as caught:
        vortica.compile("field x: f32[4]\non frame { y[0] = 1 }")
    assert (caught.value.file, caught.value.line) == (str(tmp_path / "scene.vort"), 2)
    sim = vortica.compile("field x: f32[4]\n\non frame { x[frame] = 1 }", backend=backend)
    for _ in range(2):
        with pytest.raises(vortica.Fault, match=r"scene.vort:3:12: x\[4\] is outside") as caught:
            sim.step(10)
    fault = pickle.loads(pickle.dumps(caught.value))
    assert (fault.line, fault.frame, str(fault)) == (3, 4, str(caught.value))
    assert sim["x"].sum() == 4
    sim.reset()
    sim.step(2)
    assert sim["x"].sum() == 2


def test_print_reaches_standard_output_even_before_a_fault(backend, capsys):
    sim = vortica.compile('on start { print("go") }\non frame { print(frame); assert frame < 2 }', backend=backend)
    with pytest.raises(vortica.Fault):
        sim.step(5)
    assert capsys.readouterr().out == "go\n0\n1\n2\n"


def test_stop_ends_a_step_early(backend):
    sim = vortica.compile("on frame { if frame == 2 { stop() } }", backend=backend)
    sim.step(10)
    assert (sim.frame, sim.stopped) == (3, True)
    sim.step(2)
    assert (sim.frame, sim.stopped) == (5, False)


def test_buttons_tools_and_the_mouse(heat, backend):
    heat.press("Cool")
    heat.stroke("Warm", "box", [(0, 0), (0.5, 1)])
    assert heat["t"][:7].min() == 5 and heat["t"][9:].max() == 0
    with pytest.raises(KeyError, match="did you mean `Cool`"):
        heat.press("cool")
    with pytest.raises(ValueError, match="shape"):
        heat.stroke("Warm", "blob", [(0, 0)])
    sim = vortica.compile(
        'field at: vec2\non frame { if mouse.left and key("space") { at = mouse.pos } }', backend=backend
    )
    sim.hold((0.25, 0.5), left=True, keys="space")
    sim.step()
    assert sim["at"].tolist() == [0.25, 0.5]


def test_plots_of_several_series_and_of_rows(backend):
    sim = vortica.compile(
        'field x: f32[3]\non frame { x += 1 }\nplot "both" frame, 2 * x[0]\nplot "row" x', backend=backend
    )
    sim.step(2)
    sim["x"] = [7, 8, 9]
    assert {name: series.tolist() for name, series in sim.plots["both"].items()} == {
        "frame": [1, 2],
        "2 * x[0]": [2, 4],
    }
    assert sim.plots["row"].tolist() == [7, 8, 9]


def test_a_reload_keeps_the_state_and_survives_a_mistake(heat, heat_file):
    heat.step(2)
    before = heat["t"]
    heat_file.write_text(HEAT + "oops")
    with pytest.raises(vortica.SceneError):
        heat.reload()
    heat_file.write_text(HEAT + "field extra: i32[2]\nfn answer() { 42 }")
    assert "extra" in heat.reload()
    assert (
        heat.frame == 2 and heat.call("answer") == 42 and heat["extra"].shape == (2,) and len(heat.plots["total"]) == 2
    )
    np.testing.assert_array_equal(heat["t"], before)
    heat.reload(set={"N": 4})
    assert (heat.frame, heat["t"].shape) == (0, (4, 4))


def test_stored_states_go_on_as_the_run_does(heat, heat_file, backend, command):
    heat["alpha"] = 0.1
    heat.step(3)
    heat.checkpoint("a.checkpoint")
    snapshot, copies = heat.snapshot(), [copy.deepcopy(heat), pickle.loads(pickle.dumps(heat))]
    copies.append(vortica.load(heat_file, backend=backend, resume="a.checkpoint"))
    heat.step(3)
    expected, plotted = heat["t"], heat.plots["total"]
    heat.restore(snapshot)
    for sim in *copies, heat:
        sim.step(3)
        assert sim.frame == 6
        np.testing.assert_array_equal(sim["t"], expected)
    np.testing.assert_array_equal(copies[1].plots["total"], plotted)
    command(f"run heat.vort --backend {backend} --resume a.checkpoint --frames 3 --save t=t.npy")
    np.testing.assert_array_equal(np.load("t.npy"), expected)
    with pytest.raises(ValueError, match="damaged"):
        heat.restore(snapshot[:-5] + bytes(5))
    with pytest.raises(FileNotFoundError):
        heat.resume("none.checkpoint")


def test_a_pickle_carries_used_files_and_data(tmp_path):
    folder = tmp_path / "far"
    folder.mkdir()
    (folder / "rule.vort").write_text("fn rule(x) { 2 * x }")
    (folder / "data.csv").write_text("a,b\n1,2\n3,4\n")
    (folder / "s.vort").write_text(
        'use "rule.vort"\nfield x: f32[_] from "data.csv#b"\nfield y: f32[2]\non frame { x = rule(x + y) }'.replace(
            "rule(x + y)", "[rule(x[i] + y[i]) for i in x]"
        )
    )
    stored = pickle.dumps(vortica.load(folder / "s.vort", backend="cpu", load={"y": [1, 1]}))
    shutil.rmtree(folder)
    gc.collect()
    sim = pickle.loads(stored)
    sim.reset()
    sim.step()
    assert sim["x"].tolist() == [6, 10] and sim.call("rule", 4) == 8


def test_a_picture_shows_the_field_and_moves_nothing(heat):
    heat["t"] = np.broadcast_to(np.arange(16) >= 8, (16, 16))
    pixels = heat.picture(size=(40, 20))
    assert (pixels.shape, pixels.dtype, heat.frame) == ((20, 40, 4), np.uint8, 0)
    assert pixels[2, 20].tolist() == [255] * 4 and pixels[17, 20].tolist() == [0, 0, 0, 255]
    assert heat.picture(size=(40, 20), transparent=True)[10, 0, 3] == 0
    assert heat._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(ValueError):
        heat.picture(size=(0, 10))
    blank = vortica.compile("field x: f32", backend="cpu")
    assert blank._repr_png_() is None
    with pytest.raises(RuntimeError, match="draws nothing"):
        blank.picture()


def test_a_recording_is_the_command_s(heat, backend, command, tmp_path):
    heat.record("ours/%02d.png", frames=7, size=(32, 32), skip=1, every=2)
    command(f"record heat.vort --backend {backend} -o theirs/%02d.png --frames 7 --size 32x32 --skip 1 --every 2")
    ours, theirs = ({file.name: file.read_bytes() for file in (tmp_path / it).iterdir()} for it in ("ours", "theirs"))
    assert ours == theirs and len(ours) == 3 and heat.frame == 7


def test_videos_and_stills(heat_file, tmp_path):
    sim = vortica.load(heat_file, backend="cpu")
    sim.record("a.mp4", frames=3, size=(64, 36), quality="low")
    sim.record("a.png", frames=0, size=(64, 36))
    assert b"ftyp" in (tmp_path / "a.mp4").read_bytes()[:16] and (tmp_path / "a.png").stat().st_size > 0
    for path, options in ("a.xyz", {}), ("b.gif", {"frames": 0}), ("b.mp4", {"quality": "fine"}):
        with pytest.raises(ValueError):
            sim.record(path, **options)
    assert sim.frame == 3 and sorted(file.name for file in tmp_path.iterdir()) == ["a.mp4", "a.png", "heat.vort"]


def test_every_name_of_the_gallery_is_a_scene(command):
    assert vortica.gallery() == command("list").stdout.split()
    assert vortica.load("ripples", backend="cpu").params


def test_numpy_keeps_its_subnormal_numbers(heat):
    heat.step()
    assert np.float32(1e-38) / np.float32(100) > 0
