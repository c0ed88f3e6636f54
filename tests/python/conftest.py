import subprocess
import sys

import pytest
import vortica

HEAT = """\
const N = 16
param alpha = 0.2 in 0..0.25
field t, next, start, seen: f32[N, N] wrap
field total: f32

kernel diffuse() {
    forall I in t { next[I] = t[I] + alpha * laplacian(t, I) }
    swap(t, next)
}
kernel energy(weight) { weight * sum(t * t) }
kernel misfit() -> f32 {
    for _ in 0..4 { diffuse() }
    sum((t - seen) ** 2)
}

on start { t = random() }
on frame {
    diffuse()
    t += 0.01 * random()
    total = sum(t)
}
on button "Cool" { t = 0 }
on tool "Warm" { paint(t, 5.0) }
plot "total" total
draw image(t, colormap: "gray", range: 0..1)
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["cpu", "gpu", "interp"])
def backend(request):
    return request.param


@pytest.fixture
def heat_file(tmp_path):
    path = tmp_path / "heat.vort"
    path.write_text(HEAT)
    return path


@pytest.fixture
def heat(heat_file, backend):
    return vortica.load(heat_file, backend=backend)


@pytest.fixture
def command():
    def call(line, status=0):
        done = subprocess.run(
            [sys.executable, "-m", "vortica", *line.split()], capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return done

    return call
