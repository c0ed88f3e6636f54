"""Reading and writing fields and parameters."""

import numpy as np
import pytest
import scipy.sparse
import vortica

TYPES = """
struct Inner { k: u8, w: f64 }
struct Grain { is_wet: bool, x: vec2, inner: Inner }
field a: f32[3, 4]
field b: f64[5]
field i: i32[5]
field u: u32[5]
field flag: bool[5]
field byte: u8[5]
field short: i16[5]
field half: f16[5]
field z: complex[5]
field v: vec3[2, 5]
field m: mat2[5]
field one: f32
field grains: Grain[5]
layout dense(i: 2, j: 2) { dense(i: 4, j: 4) { field tiled: f32 } }
layout pointer(i: 2, j: 2) { dense(i: 4, j: 4) { field pooled: vec2 } }
"""

SHAPES = {
    "a": ((3, 4), "float32"),
    "b": ((5,), "float64"),
    "i": ((5,), "int32"),
    "u": ((5,), "uint32"),
    "flag": ((5,), "bool"),
    "byte": ((5,), "uint8"),
    "short": ((5,), "int16"),
    "half": ((5,), "float16"),
    "z": ((5,), "complex64"),
    "v": ((2, 5, 3), "float32"),
    "m": ((5, 2, 2), "float32"),
    "one": ((), "float32"),
    "grains.x": ((5, 2), "float32"),
    "grains.is_wet": ((5,), "bool"),
    "grains.inner.w": ((5,), "float64"),
    "grains.inner.k": ((5,), "uint8"),
    "tiled": ((8, 8), "float32"),
    "pooled": ((8, 8, 2), "float32"),
}


@pytest.fixture
def sim(backend):
    return vortica.compile(TYPES, backend=backend)


def test_each_type_comes_back_as_it_went_and_as_it_is_saved(sim):
    given = {}
    for name, (shape, dtype) in SHAPES.items():
        given[name] = ((np.arange(np.prod(shape, dtype=int)) + len(given)) % 7).reshape(shape).astype(dtype)
        sim[name] = given[name]
    for name, expected in given.items():
        sim.save(name, "saved.npy")
        np.testing.assert_array_equal(sim[name], expected, strict=True)
        np.testing.assert_array_equal(np.load("saved.npy"), expected, strict=True)


def test_what_is_read_is_a_read_only_copy(sim):
    before = sim["a"]
    sim["a"] = 2
    assert before.max() == 0 and sim["a"].min() == 2
    for name in "a", "one", "grains", "grains.x":
        with pytest.raises(ValueError, match="read-only"):
            sim[name][...] = 0


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_writing_takes_any_order_stride_and_array_like(sim):
    wanted = np.arange(12.0).reshape(3, 4)
    spread = np.repeat(wanted, 2, axis=1)
    for given in (
        np.asfortranarray(wanted),
        np.asfortranarray(wanted, np.float32),
        spread[:, ::2],
        wanted[::-1].copy()[::-1],
        wanted.astype(">f4"),
        wanted.astype(np.int64),
        wanted.tolist(),
        memoryview(wanted),
        OnlyDlpack(wanted),
        scipy.sparse.csr_array(wanted),
    ):
        sim["a"] = 0
        sim["a"] = given
        np.testing.assert_array_equal(sim["a"], wanted)


@pytest.mark.parametrize(
    ("name", "value", "error", "words"),
    [
        ("a", np.zeros((4, 3)), ValueError, r"shape \(3, 4\), and this has \(4, 3\)"),
        ("a", np.zeros(4), ValueError, "shape"),
        ("a", np.zeros(12), ValueError, "shape"),
        ("grains.x", np.zeros(5), ValueError, "shape"),
        ("i", np.ones(5), TypeError, "real numbers"),
        ("a", 1j, TypeError, "complex numbers"),
        ("a", "text", TypeError, "holds float32"),
        ("a", None, TypeError, "holds float32"),
        ("byte", [0, 1, 2, 3, 256], ValueError, "256 does not fit"),
        ("u", -1, ValueError, "-1 does not fit"),
        ("flag", 2, ValueError, "2 does not fit"),
        ("a", 1e300, ValueError, "1e.300 does not fit"),
        ("a", 1e-300, ValueError, "too small"),
        ("b", np.ma.masked_less(np.arange(5.0), 1), ValueError, "mask"),
        ("grains", np.zeros(5), TypeError, "one member"),
    ],
)
def test_what_would_be_spoilt_is_refused(name, value, error, words):
    sim = vortica.compile(TYPES, backend="cpu")
    before = sim.snapshot()
    with pytest.raises(error, match=words):
        sim[name] = value
    assert sim.snapshot() == before


def test_infinities_and_a_fading_tail_are_kept():
    sim = vortica.compile("field x: f32[4]", backend="cpu")
    sim["x"] = [np.inf, np.nan, 1, 1e-300]
    np.testing.assert_array_equal(sim["x"], [np.inf, np.nan, 1, 0])


def test_whole_structs_are_structured_arrays(sim):
    sim["grains.inner.w"] = np.arange(5)
    grains = sim["grains"].copy()
    grains["x"] = 3
    sim["grains"] = grains
    assert sim["grains.x"].min() == 3 and sim["grains.inner"]["w"].tolist() == [0, 1, 2, 3, 4]


def test_a_wrong_name_suggests_the_right_one(heat):
    for name, meant in ("alhpa", "alpha"), ("Total", "total"), ("N", "constant"):
        with pytest.raises(KeyError, match=meant):
            heat[name]
        with pytest.raises(KeyError, match=meant):
            heat[name] = 1
    assert "t" in heat and "alpha" in heat and "u" not in heat and 3 not in heat


TENSORS = """
field K: f32[4, 5] csr
field C: f64[4, 5] csc
field B: mat2[2, 3] csr
field T: i32[2, 3, 4] csf
field x: f32[5]
field y: f32[4]
formula product: y[i] = K[i, j] * x[j]
on frame { product() }
"""


def test_tensors_come_and_go_as_sparse_arrays(backend):
    sim = vortica.compile(TENSORS, backend=backend)
    assert sim["K"].nnz == sim["B"].nnz == 0
    matrix = scipy.sparse.coo_array(([1.0, 2.0, 3.0, 0.0], ([0, 3, 3, 1], [4, 1, 1, 1])), shape=(4, 5))
    blocks = scipy.sparse.random_array((4, 6), density=0.3, rng=1, dtype=np.float32)
    cube = scipy.sparse.coo_array(np.arange(24).reshape(2, 3, 4) % 3)
    for name, given, form in ("K", matrix, "csr"), ("C", matrix, "csc"), ("B", blocks, "bsr"), ("T", cube, "coo"):
        sim[name] = given
        assert isinstance(sim[name], scipy.sparse.sparray) and sim[name].format == form
        assert sim[name].dtype == sim.fields[name].dtype
        np.testing.assert_array_equal(sim[name].toarray(), given.toarray())
    assert sim["K"].nnz == 3, "a stored zero stays"
    sim["x"] = np.arange(5)
    sim.step()
    np.testing.assert_array_equal(sim["y"], matrix @ np.arange(5))
    with pytest.raises(ValueError, match="read-only"):
        sim["K"].data[0] = 1
    with pytest.raises(ValueError, match="shape"):
        sim["K"] = matrix.T
    sim["K"] = np.eye(4, 5)
    assert sim["K"].nnz == 4


PARAMS = """
param gain = 0.1 in 0..1
param steps: i32 = 3
param is_on = false
param wind = vec2(1, 0)
param shown = "curl" in ["speed", "curl"]
param tint = "#ff0000"
field seen: vec4
field changes: i32
on frame { seen = vec4(gain * steps, wind.y, shown, tint.g) * f32(is_on) }
on change { changes += 1 }
"""


def test_parameters_are_python_values(backend):
    sim = vortica.compile(PARAMS, backend=backend)
    assert [sim[name] for name in ("gain", "steps", "is_on", "shown")] == [0.1, 3, False, "curl"]
    assert sim.controls["gain"].range == (0, 1) and sim.params["wind"].tolist() == [1, 0]
    sim["gain"], sim["steps"], sim["is_on"], sim["wind"] = 0.5, np.int64(4), True, (2, 3)
    sim["shown"], sim["tint"] = "speed", "#00ff00"
    sim.step(2)
    assert sim["seen"].tolist() == [2, 3, 0, 1] and sim["changes"] == 1
    for name, value, error in [
        ("steps", 2.5, TypeError),
        ("wind", (1, 2, 3), ValueError),
        ("shown", "sped", KeyError),
        ("shown", 2, ValueError),
        ("tint", "red", ValueError),
        ("gain", "1", TypeError),
    ]:
        with pytest.raises(error):
            sim[name] = value
    with pytest.raises(TypeError):
        sim.params["gain"] = 1


def test_set_takes_python_values():
    given = {"gain": 1e-3, "steps": 7, "is_on": True, "wind": (0.5, 2), "shown": "speed", "tint": "#0000ff"}
    sim = vortica.compile(PARAMS, backend="cpu", set=given)
    assert [np.asarray(value).tolist() for value in sim.params.values()] == [
        1e-3,
        7,
        True,
        [0.5, 2],
        "speed",
        [0, 0, 1],
    ]
    with pytest.raises(KeyError, match="did you mean `gain`"):
        vortica.compile(PARAMS, set={"gian": 1})
    with pytest.raises(vortica.SceneError, match="--set steps"):
        vortica.compile(PARAMS, set={"steps": 1.5})


def test_a_module_s_fields_have_dots_in_their_names(tmp_path):
    (tmp_path / "grid.vort").write_text("struct P { x: f32 }\nfield p: P[2]\nparam gain = 2\nfn twice(x) { gain * x }")
    sim = vortica.compile('use "grid.vort" as grid', backend="cpu")
    sim["grid.p.x"], sim["grid.gain"] = [1, 2], 3
    assert sim["grid.p.x"].tolist() == [1, 2] and sim.call("grid.twice", 2.0) == 6
