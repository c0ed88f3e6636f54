"""The examples of `docs/python.md`, and its notebook."""

import re
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat

DOCS = Path(__file__).parents[2] / "docs"


def test_the_page_s_examples_hold(tmp_path):
    page = (DOCS / "python.md").read_text(encoding="utf-8")
    (scene,), examples = (re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL) for language in ("vort", "python"))
    assert len(examples) == 5 and all("assert" in example for example in examples)
    (tmp_path / "plate.vort").write_text(scene)
    # Dask's workers would run a script again, and not what `-c` gives.
    subprocess.run([sys.executable, "-c", "\n".join(examples)], check=True, timeout=300)


def outputs_of(notebook):
    client = nbclient.NotebookClient(notebook, timeout=300, allow_errors=True)
    client.execute()
    return [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]


def test_the_notebook_runs_and_shows_pictures():
    outputs = [output for cell in outputs_of(nbformat.read(DOCS / "python.ipynb", as_version=4)) for output in cell]
    assert [output.evalue for output in outputs if output.output_type == "error"] == []
    kinds = [kind for output in outputs for kind in output.get("data", {})]
    assert kinds.count("image/png") >= 2 and "application/vnd.jupyter.widget-view+json" in kinds


PLAYING = """
import asyncio
player = mine.show(size=(32, 32))
first = player.image.value
while mine.frame < 4:
    await asyncio.sleep(0.05)
player.controls["gain"].value, player.controls["kind"].value = 0.75, "b"
player.controls["wind"].children[1].value = 2
player.buttons["Clear"].click()
print(mine["gain"], mine["kind"], mine["wind"], mine["x"].max(), player.playing.value, player.image.value != first)
"""


def test_the_magic_and_the_player():
    scene = """%%vortica mine --backend cpu --set N=3
const N = 2
param gain = 0.5 in 0..1
param rate = 1e-3 in 1e-5..1 log
param steps: i32 = 9 in 1..8
param kind = "a" in ["a", "b"]
param wind = vec2(1, 0)
param tint = "#ff8800"
param is_on = true
field x: f32[N, N]
on frame { x += gain }
on button "Clear" { x = -1 }
draw image(x, range: -1..1)
"""
    cells = ["import vortica", scene, PLAYING, "print(player.playing.value, mine['steps'])", "%%vortica\noops"]
    _, shown, played, paused, wrong = outputs_of(
        nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    )
    assert "image/png" in shown[0].data
    assert played[-1].text == "0.75 b [1. 2.] -1.0 True True\n" and paused[0].text == "False 9\n"
    assert wrong[0].ename == "SceneError" and "sim.vort:1:" in wrong[0].evalue
