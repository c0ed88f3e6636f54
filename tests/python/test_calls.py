"""`call` and `value_and_grad`."""

import pickle

import numpy as np
import pytest
import scipy.sparse
import vortica

SCENE = """
struct Ball { x: vec2, is_up: bool }
const K = 3
field t: f32[4] wrap
field x: vec2[3]
field count: i32
field A: f32[2, 2] csr

fn scale(x, gain = 2.0, limit = 100) { min(gain * x, limit) }
fn norm(p: vec2) { length(p) }
fn turned(m: mat2, p: vec2) { m @ p }
fn all_kinds(z) { return 1, 2.5, true, z * 1j, vec3(1, 2, 3), Ball(vec2(4, 5), true), [ivec2(6, 7); 2] }
fn name() { "text" }
fn at(i) { t[i] }
fn strict(i) { x[i] }
kernel total(f) { sum(f) }
kernel doubled(f) { 2 * f }
kernel positive(f) { f > 0 }
kernel put(f) { t = f }
kernel fill(f, value) { f = value }
kernel bump() { count += 1 }
kernel spread(p) { sum([length(p[i]) * p[i].y for i in p]) }
kernel curvature(f) { [f[i - 1] - 2 * f[i] + f[i + 1] for i in f] }
kernel coarse(f, factor) { zeros_like(f, shape(f) // factor) + 1 }
kernel apply(g, f) { [g(f[i]) for i in f] }
kernel product(M, v) { M @ v }
kernel whole() { t }
kernel noise_of() { random() }
kernel quadratic(v) { sum(v * (A @ v)) }
kernel learn() { adam(t, t - 10, 0.5) }
on start { t = [i for i in t] }
"""


@pytest.fixture
def sim(backend):
    return vortica.compile(SCENE, backend=backend)


def test_numbers_vectors_and_named_arguments(sim):
    assert [sim.call("scale", 1.5), sim.call("scale", 2.0), sim.call("scale", 50.0, gain=3, limit=7)] == [3, 4, 7]
    assert sim.call("norm", (3, 4)) == 5 and sim.call("norm", (6.0, np.float32(8))) == 10
    assert sim.call("turned", ((0, -1), (1, 0)), (1, 2)).tolist() == [-2, 1]
    assert sim.call("at", np.int64(-1)) == 3 and sim.call("sqrt", 9.0) == 3


def test_a_number_beyond_f32_is_kept_or_refused(sim):
    assert [sim.call("abs", number) for number in (-1e300, 1e-60)] == [1e300, 1e-60]
    with pytest.raises(vortica.SceneError, match="f64"):
        sim.call("fill", "t", 1e300)


def test_each_kind_of_result(sim):
    one, real, truth, z, vector, ball, array = sim.call("all_kinds", 2 + 0j)
    assert (one, real, truth, z, sim.call("name")) == (1, 2.5, True, 2j, "text")
    assert [type(one), type(truth)] == [int, bool]
    assert vector.tolist() == [1, 2, 3] and array.tolist() == [[6, 7]] * 2
    assert ball["x"].tolist() == [4, 5] and ball["is_up"] is True
    assert sim.call("bump") is None and sim["count"] == 1
    assert sim.call("whole").tolist() == [0, 1, 2, 3]
    np.testing.assert_array_equal(sim.call("positive", "t"), np.array([False, True, True, True]), strict=True)


def test_a_str_names_a_field_or_a_function(sim):
    assert sim.call("total", "t") == 6 and sim.call("scale", "K") == 6
    assert sim.call("apply", "scale", "t").tolist() == [0, 2, 4, 6]
    sim.call("fill", "t", 0.5)
    assert sim["t"].tolist() == [0.5] * 4


def test_an_array_is_a_field_of_its_own_type(sim):
    for dtype, gives in (np.float32, np.float32), (np.float64, np.float64), (np.int64, np.int32), (np.uint8, np.int32):
        np.testing.assert_array_equal(
            sim.call("doubled", np.arange(5, dtype=dtype)), 2 * np.arange(5, dtype=gives), strict=True
        )
    assert sim.call("total", [[1e10, 1], [1, 1]]) == 1e10 + 3
    assert sim.call("scale", 0.1) == np.float32(0.2), "another call's f64 has no say"
    matrix = scipy.sparse.csr_array(np.array([[0, 2], [3, 0]], np.float32))
    assert sim.call("product", matrix, np.ones(2, np.float32)).tolist() == [2, 3]


def test_arguments_are_taken_as_the_kernel_needs_them(sim):
    sim.call("put", np.full(4, 0.25))
    assert sim["t"].tolist() == [0.25] * 4
    assert sim.call("spread", np.array([[3, 4], [0, 1]], np.float32)) == 21
    assert sim.call("total", np.ones((3, 2), np.float32)).tolist() == [3, 3], "as the field x is"
    assert sim.call("total", vortica.field(np.ones((3, 2), np.float32), rank=2)) == 6
    assert sim.call("curvature", vortica.field([1.0, 0, 0], edge="wrap")).tolist() == [-2, 1, 1]
    assert [sim.call("coarse", "t", factor).shape for factor in (2, 4, 2)] == [(2,), (1,), (2,)]


def test_an_array_that_is_changed_gets_the_change(sim):
    array = np.zeros((2, 6), np.float32)
    sim.call("fill", array[:, ::2], 2.0)
    assert array[1].tolist() == [2, 0] * 3
    for unwritable in sim["t"], [0.0, 0.0]:
        with pytest.raises(ValueError, match="changes an array"):
            sim.call("fill", unwritable, 2.0)


def test_wrong_calls_lose_nothing(sim):
    with pytest.raises(KeyError, match="did you mean `total`"):
        sim.call("totl", "t")
    with pytest.raises(KeyError, match="did you mean `count`"):
        sim.call("total", "cuont")
    for function, args in ("total(t) + total", ("t",)), ("total", ("t) + (1",)):
        with pytest.raises(KeyError):
            sim.call(function, *args)
    with pytest.raises(vortica.SceneError, match="argument"):
        sim.call("norm")
    with pytest.raises(TypeError):
        sim.call("total", None)
    with pytest.raises(vortica.Fault, match=r"x\[9\] is outside"):
        sim.call("strict", 9)
    sim.step()
    assert sim.call("total", "t") == 6


def test_looking_at_a_run_changes_nothing_in_it(heat_file, backend):
    heat_file.write_text(heat_file.read_text() + "on change { t = 0 }")
    plain, watched = (vortica.load(heat_file, backend=backend) for _ in range(2))
    for sim in plain, watched:
        sim.step(2)
    assert watched.call("energy", 0.5) == pytest.approx(0.5 * (watched["t"] ** 2).sum())
    watched.call("sum", np.ones(3))
    for sim in plain, watched:
        sim.step(2)
    np.testing.assert_array_equal(watched["t"], plain["t"])
    assert watched.params == plain.params and list(watched.fields) == list(plain.fields)
    plain.restore(watched.snapshot())


def test_a_call_that_draws_gets_new_numbers(sim):
    assert len({sim.call("noise_of") for _ in range(3)}) == 3


def test_more_kinds_of_call_than_are_kept():
    sim = vortica.compile(SCENE, backend="cpu")
    sizes = [*range(5, 45), 5]
    assert [sim.call("total", np.ones(size, np.float32)) for size in sizes] == sizes


def test_a_changed_data_file_is_not_read_behind_the_user_s_back():
    np.save("a.npy", np.ones(2))
    sim = vortica.compile('field a: f32[_] from "a.npy"', backend="cpu")
    np.save("a.npy", np.ones(3))
    with pytest.raises(ValueError, match="a.npy has changed"):
        sim.call("sum", "a")
    sim.reload()
    assert sim.call("sum", "a") == 3


def test_a_pickle_keeps_the_state_that_only_a_call_has(sim):
    sim.call("learn")
    sim["t"] = 30
    twin = pickle.loads(pickle.dumps(sim))
    for each in sim, twin:
        each.call("learn")
    np.testing.assert_array_equal(twin["t"], sim["t"])


def test_gradients_agree_with_differences(heat):
    start = heat["t"]

    def misfit(t, alpha):
        heat["t"], heat["alpha"] = t, alpha
        return heat.call("misfit")

    loss, (by_t, by_alpha) = heat.value_and_grad("misfit", "t", "alpha")
    assert loss == pytest.approx(misfit(start, 0.2)) and by_t.shape == start.shape and isinstance(by_alpha, float)
    assert by_alpha == pytest.approx((misfit(start, 0.201) - misfit(start, 0.199)) / 0.002, rel=1e-2)
    assert by_t[3].sum() == pytest.approx(
        (misfit(start + np.eye(16)[3, :, None], 0.2) - misfit(start - np.eye(16)[3, :, None], 0.2)) / 2, rel=1e-3
    )
    with pytest.raises(vortica.SceneError, match="depend"):
        heat.value_and_grad("misfit", "start")
    with pytest.raises(KeyError, match="did you mean `alpha`"):
        heat.value_and_grad("misfit", "alpah")


def test_a_gradient_by_a_tensor_has_its_pattern(sim):
    sim["A"] = np.array([[1, 2], [0, 3]])
    value, (by_a,) = sim.value_and_grad("quadratic", "A", args=[np.array([2, 5], np.float32)])
    assert value == 99 and by_a.nnz == 3 and by_a.toarray().tolist() == [[4, 10], [0, 25]]


def test_an_f64_scene_keeps_every_digit_of_an_argument():
    sim = vortica.compile("field x: f64\nfn third(a) { a / 3 }\nkernel put(a) { x = a }", backend="cpu")
    sim.call("put", 0.1)
    assert sim.call("third", 0.1) == 0.1 / 3 and sim["x"] == 0.1
