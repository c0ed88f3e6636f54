"""Threads, Ctrl-C, forks and the command."""

import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import vortica

# Only a hang takes this long.
PATIENCE = 120

ENDLESS = """
param passes: i32 = 20
field x: f32[64, 64]
field count: i32
kernel work() {
    for _ in 0..passes {
        x = sin(x) + 1
        count += 1
    }
}
on frame { work() }
draw image(x)
"""


def python(script, **options):
    program = f"import vortica, os, sys\nENDLESS = {ENDLESS!r}\n{textwrap.dedent(script)}"
    return subprocess.Popen([sys.executable, "-u", "-c", program], stdout=subprocess.PIPE, text=True, **options)


def output_of(process):
    try:
        out, _ = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    assert process.returncode == 0
    return out.split()


def interrupted(setting, work, afterwards):
    """The signal comes from another thread, which can only run if the call has let go of the GIL."""
    script = f"""
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        {setting}
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            {work}
        except KeyboardInterrupt:
            {afterwards}
    """
    return output_of(python(script))


def test_simulations_on_threads_do_not_meet(heat_file, backend):
    def run(seed):
        sim = vortica.load(heat_file, backend=backend, seed=seed)
        sim.step(20)
        return sim.call("energy", 1.0)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(4))) == [run(seed) for seed in range(4)]


def test_threads_that_share_a_simulation_take_turns():
    sim = vortica.compile(ENDLESS, backend="cpu")
    threads = [threading.Thread(target=lambda: [sim.step(5) for _ in range(20)]) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (sim.frame, sim["count"]) == (300, 6000)


def test_ctrl_c_ends_a_step_after_a_whole_frame(backend):
    setting = f"sim = vortica.compile(ENDLESS, backend={backend!r}, set=dict(passes=2))"
    assert interrupted(setting, "sim.step(10**9)", "sim.step(); print(sim['count'] == 2 * sim.frame)") == ["True"]


def test_ctrl_c_cuts_an_endless_frame_off(backend):
    setting = f"sim = vortica.compile(ENDLESS, backend={backend!r}, set=dict(passes=2 * 10**9))"
    afterwards = """print(sim['count'] > 0); sim['passes'] = 1
            try: sim.step()
            except RuntimeError as error: print('half' in str(error))
            sim.reset(); sim.step(); print(sim['count'])"""
    assert interrupted(setting, "sim.step()", afterwards) == ["True", "True", "1"]


def test_ctrl_c_ends_a_call_and_one_long_launch():
    setting = "sim = vortica.compile(ENDLESS, backend='cpu', set=dict(passes=2 * 10**9))"
    assert interrupted(setting, "sim.call('work')", "sim['passes'] = 1; sim.step(); print(sim.frame)") == ["1"]
    text = "field x: f32[2000000]\non frame { forall i in x { for _ in 0..1000000 { x[i] = cos(x[i]) } } }"
    assert interrupted(f"sim = vortica.compile({text!r}, backend='cpu')", "sim.step()", "print('ended')") == ["ended"]


def test_ctrl_c_finishes_a_recording(tmp_path):
    setting = "sim = vortica.compile(ENDLESS, backend='cpu'); sim.picture((16, 16))"
    assert interrupted(setting, "sim.record('a.gif', 10**9, size=(16, 16), fps=20)", "print('ended')") == ["ended"]
    assert (tmp_path / "a.gif").read_bytes().endswith(b";")


def test_ctrl_c_ends_a_sweep_and_keeps_its_rows(tmp_path):
    setting = "sim = vortica.compile(ENDLESS, backend='cpu')"
    work = (
        "vortica.sweep(sim, dict(passes=[1, 2 * 10**9, 2 * 10**9 + 1]), frames=1, collect='count', output='runs.csv')"
    )
    assert interrupted(setting, work, "print('ended')") == ["ended"]
    assert (tmp_path / "runs.csv").read_text() == "passes,count,error\n1,1,\n"


def test_progress_is_shown_on_standard_error(capsys):
    sim = vortica.compile(ENDLESS, backend="cpu", set={"passes": 20000})
    sim.step(3)
    assert capsys.readouterr().err == ""
    sim.step(10, progress=True)
    assert "/10 frames" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="it has no fork")
def test_after_a_fork_each_call_works_or_raises():
    script = """
        SOLVER = "field A: f64[400, 400] csr\\nfield x, b: f64[400]\\non frame { solve_direct(A, x, b) }"
        def solved():
            import numpy as np
            sim = vortica.compile(SOLVER)
            sim["A"], sim["b"] = np.random.default_rng(0).random((400, 400)) + 400 * np.eye(400), 1
            sim.step()
            return sim["x"].min() > 0
        on_cpu, on_gpu = (vortica.compile(ENDLESS, backend=backend) for backend in ("auto", "gpu"))
        on_cpu.record("parent.gif", 4, size=(16, 16), fps=20), on_gpu.step(), solved()
        if os.fork() == 0:
            on_cpu.step(), on_cpu.call("work"), on_cpu.record("child.gif", 4, size=(16, 16), fps=20)
            print(on_cpu["count"], solved(), vortica.load("ripples").backend)
            for attempt in on_gpu.step, lambda: vortica.compile(ENDLESS, backend="gpu"):
                try: attempt()
                except RuntimeError as error: print("forked" in str(error))
            del on_cpu, on_gpu
            os._exit(0)
        os.wait()
        on_gpu.step()
        print(on_gpu["count"])
    """
    assert output_of(python(script)) == ["200", "True", "CPU", "True", "True", "40"]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no fork")
def test_a_fork_in_the_middle_of_a_call_raises():
    script = """
        import threading, time
        sim = vortica.compile(ENDLESS, backend="cpu", set=dict(passes=2 * 10**9))
        threading.Thread(target=sim.step, daemon=True).start()
        time.sleep(0.5)
        if os.fork() == 0:
            try: sim.frame
            except RuntimeError as error: print("forked" in str(error))
            os._exit(0)
        os.wait()
    """
    assert output_of(python(script)) == ["True"]


def test_the_command_has_the_usual_statuses(heat_file, command):
    assert command("--version").stdout == f"vortica {vortica.__version__}\n"
    assert "--bogus" in command("run heat.vort --bogus", 2).stderr
    heat_file.write_text("oops")
    assert "heat.vort:1:" in command("check heat.vort", 1).stderr


def test_the_command_starts_without_numpy():
    assert output_of(python("import vortica.__main__; print('numpy' in sys.modules)")) == ["False"]


def test_ctrl_c_lets_the_command_write_its_files(tmp_path):
    (tmp_path / "a.vort").write_text(ENDLESS + 'on start { print("begun") }')
    line = "run a.vort --backend cpu --frames 2000000000 --save count=count.npy"
    process = subprocess.Popen([sys.executable, "-m", "vortica", *line.split()], stdout=subprocess.PIPE)
    try:
        assert process.stdout.readline() == b"begun\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
    finally:
        process.kill()
    assert np.load("count.npy") % 20 == 0
