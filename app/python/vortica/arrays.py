"""Turns what Python gives into arrays of a field's type, unless that would spoil the numbers."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_KINDS = {"b": "bools", "i": "integers", "u": "integers", "f": "real numbers", "c": "complex numbers"}


def is_sparse(value: object) -> bool:
    # Nothing is sparse before SciPy has been imported, and that takes long.
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def as_array(value: Any) -> Array:
    """Of any array-like, DLPack object or SciPy sparse array."""
    if is_sparse(value):
        return np.asarray(value.toarray())
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise ValueError("a field has no mask; say what the masked elements hold, with `filled`")
    return np.asarray(value)


def converted(name: str, given: Array, dtype: np.dtype[Any]) -> Array:
    """The same numbers as a `dtype`, in C order. Reals are rounded, and nothing else may change."""
    if given.dtype == dtype:
        return np.asarray(given, order="C")
    if dtype.names is not None:
        return _converted_structs(name, given, dtype)
    kind = given.dtype.kind
    allowed = {"b": "biu", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc"}[dtype.kind]
    if kind not in allowed:
        raise TypeError(f"`{name}` holds {dtype}, and these are {_KINDS.get(kind, f'of the type {given.dtype}')}")
    if dtype.kind in "biu" and given.size:
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        for extreme in int(given.min()), int(given.max()):
            if not low <= extreme <= high:
                raise ValueError(f"{extreme} does not fit in `{name}`, which holds {dtype}")
    try:
        with np.errstate(over="raise", under="ignore"):
            result = given.astype(dtype, order="C")
    except FloatingPointError:
        raise ValueError(f"{_largest(given):g} does not fit in `{name}`, which holds {dtype}") from None
    # A tail that fades to zero beside larger numbers is only rounding.
    is_narrowed = dtype.kind in "fc" and kind in "fc" and not np.can_cast(given.dtype, dtype)
    if is_narrowed and (largest := _largest(given)) < np.finfo(dtype).tiny and largest != _largest(result):
        raise ValueError(f"{largest:g} is too small for `{name}`, which holds {dtype}")
    return result


def _largest(numbers: Array) -> float:
    return float(np.abs(numbers).max(initial=0, where=np.isfinite(numbers)))


def _converted_structs(name: str, given: Array, dtype: np.dtype[Any]) -> Array:
    members = dtype.names or ()
    if sorted(given.dtype.names or ()) != sorted(members):
        raise TypeError(f"`{name}` holds structs of {', '.join(members)}; assign one member, as `{name}.{members[0]}`")
    result = np.zeros(given.shape, dtype)
    for member in members:
        assign(f"{name}.{member}", result[member], given[member])
    return result


def shaped(name: str, given: Array, shape: tuple[int, ...]) -> Array:
    """A single number stands for every element. Any other shape must be just right."""
    if given.shape not in (shape, ()):
        raise ValueError(f"`{name}` has the shape {shape}, and this has {given.shape}")
    return np.broadcast_to(given, shape)


def assign(name: str, target: Array, given: Array) -> None:
    target[...] = converted(name, shaped(name, given, target.shape), target.dtype)


def as_bytes(array: Array) -> NDArray[np.uint8]:
    """A view, of an array in C order."""
    return array.reshape(-1).view(np.uint8)


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array
