"""Run Vortica's scenes from Python.

>>> sim = vortica.load("ripples", backend="cpu")
>>> sim.step(100)
>>> sim.picture(size=(640, 360)).shape
(360, 640, 4)

The manual's page on Python has the rest.
"""

import importlib
import os
import sys
from typing import TYPE_CHECKING

from . import _native
from .errors import Fault, SceneError

if TYPE_CHECKING:
    from .calls import field
    from .fields import Field
    from .notebook import load_ipython_extension
    from .params import Param
    from .simulation import Simulation, compile, load
    from .sweeps import sweep

__all__ = [
    "Fault",
    "Field",
    "Param",
    "SceneError",
    "Simulation",
    "compile",
    "field",
    "gallery",
    "load",
    "load_ipython_extension",
    "sweep",
]
__version__ = _native.VERSION

# Each is imported when it is first used, so that the `vortica` command starts without NumPy.
_MODULES = {
    "Field": "fields",
    "Param": "params",
    "Simulation": "simulation",
    "compile": "simulation",
    "field": "calls",
    "load": "simulation",
    "load_ipython_extension": "notebook",
    "sweep": "sweeps",
}


def gallery() -> list[str]:
    """The names of the built-in scenes, each of which `load` takes."""
    return _native.gallery()


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'vortica' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
        return globals()[name]


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_native.note_fork)

if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    importlib.import_module(".notebook", __name__).load_ipython_extension(_shell)
