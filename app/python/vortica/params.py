"""Parameters, and Python's values as a scene writes them."""

import numbers
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import as_array, converted, read_only, shaped
from .errors import unknown

_PYTHON_TYPES = {"b": bool, "i": int, "u": int, "f": float}


@dataclass(frozen=True)
class Param:
    """What a scene declares of a parameter."""

    name: str
    doc: str
    scalar: str
    """NumPy's name for the type of its components."""
    default: tuple[float, ...]
    """A number for each component."""
    range: tuple[float, float] | None
    """Of its slider. It does not limit the value."""
    is_logarithmic: bool
    choices: tuple[str, ...]
    is_color: bool

    @property
    def size(self) -> int:
        return len(self.default)


def to_components(param: Param, value: Any) -> list[float]:
    if isinstance(value, str) and param.choices:
        if value not in param.choices:
            raise unknown("choice", value, param.choices, f"`{param.name}`")
        return [param.choices.index(value)]
    if isinstance(value, str) and param.is_color:
        if not re.fullmatch("#[0-9a-fA-F]{6}", value):
            raise ValueError(f'`{param.name}` takes a colour such as "#ff8800", and not {value!r}')
        return [byte / 255 for byte in bytes.fromhex(value[1:])]
    given = shaped(param.name, as_array(value), (param.size,) if param.size > 1 else ())
    components: list[float] = converted(param.name, given, np.dtype(param.scalar)).reshape(-1).tolist()
    if param.choices and not 0 <= components[0] < len(param.choices):
        raise ValueError(f"`{param.name}` has {len(param.choices)} choices, counted from 0, and none is {value}")
    return components


def from_components(param: Param, components: list[float]) -> Any:
    if param.size > 1:
        return read_only(np.array(components, param.scalar))
    value = _PYTHON_TYPES[np.dtype(param.scalar).kind](components[0])
    return param.choices[value] if param.choices else value


def written(value: Any) -> str:
    """As `--set` takes it. Text is an expression or a choice, and two to four numbers are a vector."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value))
    if isinstance(value, numbers.Complex):
        return f"complex({written(value.real)}, {written(value.imag)})"
    array = as_array(value)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"a value is a number, a bool, some of those or an expression, and not {value!r}")
    if array.ndim == 0:
        return written(array[()])
    items = ", ".join(map(written, array))
    if array.ndim == 1 and 2 <= len(array) <= 4 and array.dtype.kind in "iuf":
        return f"{'vec' if array.dtype.kind == 'f' else 'ivec'}{len(array)}({items})"
    return f"[{items}]"
