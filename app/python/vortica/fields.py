"""What a field is, and its contents as NumPy and SciPy have them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Array, as_array, as_bytes, converted, is_sparse, read_only, shaped
from .errors import require, unknown

# The indices of the entries, unless it is dense, and the bytes of the elements.
Contents = tuple[NDArray[np.uint32] | None, NDArray[np.uint8]]

_BY_COLUMNS = [(1, False), (0, True)]


@dataclass(frozen=True)
class Field:
    """What a scene declares of a field."""

    name: str
    type: str
    """Of an element, as the scene writes it."""
    shape: tuple[int, ...]
    """Of its array: the field's own axes, and then those of an element."""
    dtype: np.dtype[Any]
    rank: int
    """How many axes are the field's own."""
    sparse_format: str | None
    """SciPy's name for the format that a tensor is read in. Other fields have none."""


def described(name: str, type_name: str, sizes: list[int], spec: Any, levels: list[tuple[int, bool]] | None) -> Field:
    element, sparse_format = np.dtype(spec), None
    if levels is not None:
        of_matrix = "bsr" if element.shape else "csc" if levels == _BY_COLUMNS else "csr"
        sparse_format = of_matrix if len(sizes) == 2 else "coo"
    return Field(name, type_name, (*sizes, *element.shape), element.base, len(sizes), sparse_format)


def locate(fields: dict[str, Field], name: str) -> tuple[Field, list[str]] | None:
    """The field that a name such as `grains.x` lies in, and the members that lead from it."""
    # The field's own name has dots too, if a module declares it.
    parts = name.split(".")
    for own in range(len(parts), 0, -1):
        if field := fields.get(".".join(parts[:own])):
            dtype = field.dtype
            for member in parts[own:]:
                dtype = dtype[require(f"member of `{field.name}`", member, dtype.names or ())].base
            return field, parts[own:]
    return None


def require_field(fields: dict[str, Field], name: str) -> tuple[Field, list[str]]:
    if found := locate(fields, name):
        return found
    raise unknown("field", name, fields)


def member_of(whole: Array, members: list[str]) -> Array:
    for member in members:
        whole = whole[member]
    return whole


def to_contents(field: Field, value: Any) -> Contents:
    if field.sparse_format and is_sparse(value):
        return _entries(field, value.tocoo())
    given = as_array(value)
    if field.sparse_format == "bsr" and given.ndim == 2:
        import scipy.sparse

        return _entries(field, scipy.sparse.coo_array(given))
    return None, as_bytes(converted(field.name, shaped(field.name, given, field.shape), field.dtype))


def from_contents(field: Field, contents: Contents) -> Any:
    """An array, or for a tensor a sparse one."""
    indices, elements = contents
    if indices is None:
        return elements.view(field.dtype).reshape(field.shape)
    coordinates = indices.reshape(-1, field.rank).T.astype(np.int64)
    values = elements.view(field.dtype).reshape(-1, *field.shape[field.rank :])
    if field.sparse_format:
        return _sparse(field, coordinates, values)
    dense = np.zeros(field.shape, field.dtype)
    dense[tuple(coordinates)] = values
    return dense


def frozen(value: Any) -> Any:
    """So that writing into a copy raises, where it would do nothing."""
    if not is_sparse(value):
        return read_only(value)
    for array in value.data, *(value.coords if value.format == "coo" else (value.indices, value.indptr)):
        read_only(array)
    return value


def _scipy_shape(field: Field) -> tuple[int, ...]:
    """A matrix of blocks is one large matrix of scalars."""
    if field.sparse_format != "bsr":
        return field.shape
    rows, columns, tall, wide = field.shape
    return rows * tall, columns * wide


def _sparse(field: Field, coordinates: Array, values: Array) -> Any:
    import scipy.sparse

    within = np.indices(values.shape[1:]).reshape(values.ndim - 1, -1) if values.ndim > 1 else np.zeros((0, 1), int)
    outer, inner = np.repeat(coordinates, within.shape[1], axis=1), np.tile(within, len(values))
    is_of_blocks = field.sparse_format == "bsr"
    every = outer * np.array(values.shape[1:])[:, None] + inner if is_of_blocks else np.concatenate([outer, inner])
    listed: Any = scipy.sparse.coo_array((values.reshape(-1), tuple(every)), shape=_scipy_shape(field))
    result = listed.tobsr(blocksize=values.shape[1:]) if is_of_blocks else listed.asformat(field.sparse_format)
    result.sum_duplicates()
    return result


def _entries(field: Field, listed: Any) -> Contents:
    if listed.shape != _scipy_shape(field):
        raise ValueError(f"`{field.name}` has the shape {_scipy_shape(field)}, and this has {listed.shape}")
    coordinates, block = np.array(listed.coords), field.shape[field.rank :]
    values = converted(field.name, listed.data, field.dtype)
    if block:
        is_of_blocks = field.sparse_format == "bsr"
        outer, inner = (
            np.divmod(coordinates, np.array(block)[:, None]) if is_of_blocks else np.split(coordinates, [field.rank])
        )
        coordinates, positions = np.unique(outer, axis=1, return_inverse=True)
        blocks = np.zeros((coordinates.shape[1], *block), field.dtype)
        np.add.at(blocks, (positions.reshape(-1), *inner), values)
        values = blocks
    return np.ascontiguousarray(coordinates.T, np.uint32).reshape(-1), as_bytes(values)
