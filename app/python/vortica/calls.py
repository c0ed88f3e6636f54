"""Writes a call from Python as the scene's own text, with a declaration for each argument that holds numbers."""

import itertools
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import _native
from .arrays import as_array, is_sparse
from .errors import SceneError, require, unknown
from .fields import Contents, Field, described, from_contents, locate, to_contents
from .params import written
from .recipes import Declarations

_SCALARS = {
    "bool": "bool",
    "uint8": "u8",
    "int8": "i8",
    "uint16": "u16",
    "int16": "i16",
    "int32": "i32",
    "uint32": "u32",
    "float16": "f16",
    "float32": "f32",
    "float64": "f64",
    "complex64": "complex",
    "complex128": "complex<f64>",
}
_NARROWER = {"float64": "float32", "complex128": "complex64"}
_EDGES = ("wrap", "clamp", "zero")
_MOST_COMPONENTS = 256


@dataclass(frozen=True)
class FieldArgument:
    array: Any
    rank: int | None = None
    edge: str | None = None


def field(array: Any, *, rank: int | None = None, edge: str | None = None) -> FieldArgument:
    """Says how `Simulation.call` takes an array.

    Its first `rank` axes are the field's own, and the others are those of a vector or a matrix. `edge` is "wrap",
    "clamp" or "zero".
    """
    if edge is not None and edge not in _EDGES:
        raise unknown("edge rule", edge, _EDGES, "the language")
    return FieldArgument(array, rank, edge)


class Request(NamedTuple):
    function: str
    args: Sequence[Any]
    named: Mapping[str, Any]
    by: Sequence[str] = ()
    """With any, the call gives its value and then its derivatives by these."""


class _Reading(NamedTuple):
    """One way to take arguments that could be meant in several."""

    narrows: bool
    """Whether `float64` becomes `f32`."""
    has_vectors: bool
    """Whether an array's last axis is that of a vector."""
    has_constants: bool
    """Whether integers are known when compiling."""


# The plainest comes first.
_READINGS = sorted(map(_Reading._make, itertools.product((False, True), repeat=3)), key=sum)


class _Text:
    """A call under one reading."""

    def __init__(self, scene: Declarations, request: Request, reading: _Reading) -> None:
        self.scene, self.reading = scene, reading
        self.declarations: list[str] = []
        self.numbers: list[list[float]] = []
        self.arrays: list[tuple[Field, Any]] = []
        arguments = [self._argument(value) for value in request.args]
        arguments += [f"{name}: {self._argument(value)}" for name, value in request.named.items()]
        call = f"{request.function}({', '.join(arguments)})"
        expression = f"value_and_grad({call}, {', '.join(request.by)})" if request.by else call
        self.source = expression, "\n".join(self.declarations)

    def _argument(self, value: Any) -> str:
        if isinstance(value, str):
            return _name(self.scene, value)
        if isinstance(value, numbers.Number | np.bool_ | tuple):
            return self._value(value)
        given = value if isinstance(value, FieldArgument) else FieldArgument(value)
        if given.rank is None and np.ndim(given.array) == 0 and hasattr(given.array, "item"):
            return self._value(given.array.item())
        return self._array(given)

    def _declare(self, word: str, rest: str) -> str:
        name = f"_argument{len(self.declarations) + 1}"
        self.declarations.append(f"{word} {name}{rest}")
        return name

    def _value(self, value: Any) -> str:
        given = np.asarray(value)
        kind, size = given.dtype.kind, given.size
        if kind not in "biufc" or given.ndim > 2 or not 1 <= size <= _MOST_COMPONENTS:
            raise TypeError(f"{value!r} is no number, vector or matrix that a scene can hold")
        if kind in "iu" and (self.reading.has_constants or np.abs(given).max() >= 2**31):
            parts, scalar = [written(number) for number in given.flat], ", i32"
        elif kind == "c":
            parts, scalar = [f"complex({self._value(z.real)}, {self._value(z.imag)})" for z in given.flat], ", complex"
        else:
            # A real parameter with no type has no width, as a number in a scene has none.
            default, scalar = {"b": (" = false", ", bool"), "f": (" = 0", "")}.get(kind, (": i32 = 0", ", i32"))
            if kind == "f" and not all(map(_fits_f32, given.flat)):
                default, scalar = ": f64 = 0", ", f64"
            parts = [self._declare("param", default) for _ in range(size)]
            self.numbers += [[float(number)] for number in given.flat]
        if given.ndim == 0:
            return parts[0]
        return f"{_shaped_type(given.shape, scalar)}({', '.join(parts)})"

    def _array(self, given: FieldArgument) -> str:
        array = given.array if is_sparse(given.array) else as_array(given.array)
        alike = [own for own in self.scene.fields.values() if own.shape == array.shape and not own.sparse_format]
        if array.dtype.names is not None:
            own = next((own for own in self.scene.fields.values() if own.dtype == array.dtype), None)
            if own is None:
                raise TypeError("an array of structs must have the `dtype` of one of the scene's fields")
            dtype, rank, element = array.dtype, array.ndim, own.type
        else:
            dtype, rank = self._dtype(array.dtype), given.rank
            if rank is None:
                of_vectors = array.ndim - (self.reading.has_vectors and array.ndim > 1)
                rank = array.ndim if is_sparse(array) else max((own.rank for own in alike), default=of_vectors)
            if not 0 <= array.ndim - rank <= 2:
                raise ValueError(f"an array of the shape {array.shape} cannot be a field of rank {rank}")
            scalar = _SCALARS[dtype.name]
            element = _shaped_type(array.shape[rank:], f", {scalar}") if rank < array.ndim else scalar
        if array.size == 0 and not is_sparse(array):
            raise ValueError("a field has at least one element, and this array is empty")
        sizes = str(list(array.shape[:rank])) if rank else ""
        sparse_format = ("csr" if rank == 2 else "coo") if is_sparse(array) else None
        storage = {"csr": "csr", "coo": "csf", None: ""}[sparse_format]
        name = self._declare("field", f": {element}{sizes} {given.edge or ''} {storage}".rstrip())
        self.arrays.append((Field(name, element, array.shape, dtype, rank, sparse_format), given.array))
        return name

    def _dtype(self, given: np.dtype[Any]) -> np.dtype[Any]:
        name = {"int64": "int32", "uint64": "uint32"}.get(given.name, given.name)
        if name not in _SCALARS:
            raise TypeError(f"a field cannot hold {given}")
        return np.dtype(_NARROWER.get(name, name) if self.reading.narrows else name)


def _fits_f32(number: float) -> bool:
    limits = np.finfo(np.float32)
    return not 0 < abs(number) < np.inf or float(limits.tiny) <= abs(float(number)) <= float(limits.max)


def _shaped_type(shape: Sequence[int], scalar: str) -> str:
    return f"{'vec' if len(shape) == 1 else 'mat'}<{', '.join(map(str, shape))}{scalar}>"


def _name(scene: Declarations, name: str) -> str:
    """Only what the scene declares gets into its text."""
    others = [*scene.params, *scene.constants, *scene.functions]
    if name in others or locate(scene.fields, name) or _native.is_built_in(name):
        return name
    raise unknown("field", name, [*scene.fields, *others])


def _result(description: tuple[Any, ...], contents: Contents) -> Any:
    value = from_contents(described(*description), contents)
    return value.item() if value.shape == () and value.dtype.names is None else value


class Caller:
    """Makes the calls of one simulation, each under the first reading that compiles."""

    def __init__(self, native: _native.Simulation, scene: Declarations) -> None:
        self._native, self._scene = native, scene
        # By the text of the plainest reading.
        self._chosen: dict[tuple[str, str], _Reading] = {}

    def call(self, request: Request) -> Any:
        text, changes = self._prepare(request)
        changed = [(own, given) for (own, given), is_changed in zip(text.arrays, changes, strict=True) if is_changed]
        if not all(isinstance(given, np.ndarray) and given.flags.writeable for _, given in changed):
            raise ValueError(
                f"`{request.function}` changes an array that it is given; pass a writable NumPy array, or a field's name"
            )
        arrays = [to_contents(own, given) for own, given in text.arrays]
        value, afterwards = self._native.call(*text.source, text.numbers, arrays, _result)
        for (own, given), contents in zip(text.arrays, afterwards, strict=True):
            if contents is not None:
                given[...] = from_contents(own, contents)
        return value

    def _prepare(self, request: Request) -> tuple[_Text, list[bool]]:
        self._check_names(request)
        plainest = _Text(self._scene, request, _READINGS[0])
        readings = [self._chosen[plainest.source]] if plainest.source in self._chosen else _READINGS
        texts: dict[tuple[str, str], _Text] = {}
        for reading in readings:
            text = plainest if reading == plainest.reading else _Text(self._scene, request, reading)
            texts.setdefault(text.source, text)
        mistakes = []
        for tried, text in enumerate(texts.values(), 1):
            try:
                changes = self._native.prepare_call(*text.source, tried < len(texts))
            except SceneError as mistake:
                mistakes.append(mistake)
                continue
            if changes is not None:
                self._chosen[plainest.source] = text.reading
                return text, changes
        # The fewest mistakes are left under the reading that was meant.
        raise min(mistakes, key=lambda mistake: len(mistake.message.split("\n\n")))

    def _check_names(self, request: Request) -> None:
        scene, function = self._scene, request.function
        if function not in scene.functions and function not in scene.constants and not _native.is_built_in(function):
            raise unknown("kernel or function", function, scene.functions)
        for name in request.by:
            require("field or parameter", name, [*scene.fields, *scene.params])
        for name in request.named:
            if not name.isidentifier():
                raise TypeError(f"{name!r} cannot name an argument")
