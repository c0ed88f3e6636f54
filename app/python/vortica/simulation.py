"""A running scene."""

import json
import operator
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from .arrays import Array, as_array, as_bytes, assign, read_only
from .calls import Caller, Request
from .errors import require, unknown
from .fields import Field, from_contents, frozen, locate, member_of, require_field, to_contents
from .params import Param, from_components, to_components
from .progress import Progress
from .recipes import Declarations, Parcel, Recipe, StrPath

if TYPE_CHECKING:
    from .player import Player

Backend = Literal["auto", "gpu", "cpu", "interp"]

_MOST_THREADS = 1024
_MOST_SAMPLES = 64


def within(name: str, value: int, low: int, high: int = 2**64 - 1) -> int:
    if not low <= operator.index(value) <= high:
        raise ValueError(f"`{name}` must be from {low} to {high}, and it is {value}")
    return operator.index(value)


@dataclass(frozen=True)
class _Engine:
    backend: Backend
    threads: int | None
    seed: int
    keeps_plots: bool


class Simulation:
    """A running scene, as `load` and `compile` give it.

    `sim["name"]` reads a field or a parameter, and `sim["name"] = value` writes one. It can be pickled and copied.
    """

    def __init__(self, recipe: Recipe, engine: _Engine) -> None:
        """It has no fields until it is reset or restored."""
        threads = None if engine.threads is None else within("threads", engine.threads, 1, _MOST_THREADS)
        scene, seed = recipe.compile(), within("seed", engine.seed, 0)
        self._native = _native.Simulation(scene.native, engine.backend, threads, seed, engine.keeps_plots)
        self._engine = engine
        self._take(recipe, scene)

    def _take(self, recipe: Recipe, scene: Declarations) -> None:
        self._recipe, self._scene, self._caller = recipe, scene, Caller(self._native, scene)

    def step(self, frames: int = 1, *, progress: bool | None = None) -> None:
        """Runs that many frames, or until the scene calls `stop()`. Ctrl-C ends it after a whole frame."""
        if frames < 0:
            raise ValueError(f"`frames` cannot be negative, and it is {frames}")
        if left := self._native.step(frames):
            _run_on(self._native.step, frames, left, progress)

    def reset(self) -> None:
        """Starts again: zeroed fields, frame 0, the loaded data, `on start` and `setup`. Parameters keep their values."""
        self._native.reset()

    def reload(self, text: str | None = None, *, set: Mapping[str, Any] | None = None) -> str:
        """Reads the scene's files again, or takes this text, and keeps all state that the editor would keep.

        `set` replaces more constants. It says what it did. If the text has a mistake, the old scene goes on.
        """
        recipe = self._recipe.given(set)
        if text is not None:
            recipe = replace(recipe, text=text)
        elif recipe.used is not None and os.path.isfile(recipe.path):
            recipe = replace(recipe, text=None, used=None)
        scene = recipe.compile()
        try:
            return self._native.reload(scene.native)
        finally:
            # It is in place even if its `on start` faults.
            if self._native.runs(scene.native):
                self._take(recipe, scene)

    @property
    def frame(self) -> int:
        """How many frames have been run."""
        return self._native.frame()

    @property
    def stopped(self) -> bool:
        """Whether the last `step` or `record` ended because the scene called `stop()`."""
        return self._native.is_stopped()

    @property
    def backend(self) -> str:
        """What runs the scene, such as "CPU"."""
        return self._native.backend()

    @property
    def fields(self) -> Mapping[str, Field]:
        """The type and shape of each field, by its name."""
        return MappingProxyType(self._scene.fields)

    @property
    def params(self) -> Mapping[str, Any]:
        """The value of each parameter, by its name."""
        both = zip(self._scene.params.values(), self._native.param_values(), strict=True)
        return MappingProxyType({param.name: from_components(param, components) for param, components in both})

    @property
    def controls(self) -> Mapping[str, Param]:
        """The slider or the choices of each parameter, by its name."""
        return MappingProxyType(self._scene.params)

    @property
    def buttons(self) -> list[str]:
        """The labels that `press` takes."""
        return self._scene.native.buttons()

    @property
    def tools(self) -> list[str]:
        """The labels that `stroke` takes."""
        return self._scene.native.tools()

    @property
    def plots(self) -> dict[str, Any]:
        """An array for each `plot`, by its name: a scalar's value after each frame so far, or a row as it is now.

        A plot of several series gives a dict of such arrays, by their expressions.
        """
        return {name: dict(series) if len(series) > 1 else series[0][1] for name, series in self._native.plots()}

    def __contains__(self, name: object) -> bool:
        try:
            return name in self._scene.params or self._locate(name) is not None
        except (KeyError, TypeError):
            return False

    def __getitem__(self, name: str) -> Any:
        """A read-only copy of a field or of a member of its structs, or a parameter's value.

        A field is a NumPy array, and a tensor is a `scipy.sparse` array.
        """
        if name in self._scene.params:
            return self.params[name]
        field, members = self._locate(name)
        if field.sparse_format:
            return frozen(from_contents(field, self._native.read_entries(field.name)))
        whole = self._read(field)
        return read_only(member_of(whole, members).copy() if members else whole)

    def __setitem__(self, name: str, value: Any) -> None:
        """Replaces a field or a member of its structs, or sets a parameter. One number fills a whole field."""
        if param := self._scene.params.get(name):
            self._native.set_param(name, to_components(param, value))
            return
        field, members = self._locate(name)
        if members:
            whole = self._read(field)
            assign(name, member_of(whole, members), as_array(value))
            value = whole
        self._native.write(field.name, to_contents(field, value))

    def _as_given(self) -> tuple[Recipe, int]:
        """What starts it again with the parameters that it has now, and its seed."""
        both = zip(self._scene.params.values(), self._native.param_values(), strict=True)
        moved = {param.name: from_components(param, now) for param, now in both if tuple(now) != param.default}
        texts = self._scene.native.files()
        return replace(
            self._recipe.given(moved), path=texts[0][0], text=texts[0][1], used=dict(texts)
        ), self._engine.seed

    def _locate(self, name: object) -> tuple[Field, list[str]]:
        if not isinstance(name, str):
            raise TypeError(f"a simulation is indexed by a name, and not by {name!r}")
        if found := locate(self._scene.fields, name):
            return found
        if name in self._scene.constants:
            raise KeyError(f"`{name}` is a constant; `set=` replaces it, in `load` or in `reload`")
        raise unknown("field or parameter", name, [*self._scene.fields, *self._scene.params])

    def _read(self, field: Field) -> Array:
        whole = np.zeros(field.shape, field.dtype)
        self._native.read_into(field.name, as_bytes(whole))
        return whole

    def call(self, function: str, /, *args: Any, **named: Any) -> Any:
        """Runs a kernel, a function or a formula, and gives its value.

        A `str` names a field, an array is one, and a tuple is a vector. The first call with each set of types compiles.
        """
        return self._caller.call(Request(function, args, named))

    def value_and_grad(self, function: str, /, *by: str, args: Sequence[Any] = ()) -> tuple[float, tuple[Any, ...]]:
        """Runs `function(*args)` once, and gives its value and its derivatives by these fields and parameters."""
        if not by:
            raise TypeError("name at least one field or parameter to take the derivative by")
        value, *derivatives = self._caller.call(Request(function, args, {}, by))
        return value, tuple(derivatives)

    def press(self, label: str) -> None:
        """Runs the `on button` with that label."""
        self._act(press=require("button", label, self.buttons))

    def stroke(
        self, tool: str, shape: str, points: ArrayLike, *, radius: float | None = None, erase: bool = False
    ) -> None:
        """Draws with an `on tool`. The shape is "brush", "line", "disc", "box" or "polygon", in view coordinates."""
        tool, listed = require("tool", tool, self.tools), np.atleast_2d(as_array(points)).astype(float).tolist()
        radius = None if radius is None else float(radius)
        self._act(stroke={"tool": tool, "shape": shape, "points": listed, "radius": radius, "erase": bool(erase)})

    def hold(
        self,
        mouse: ArrayLike = (0, 0),
        *,
        delta: ArrayLike = (0, 0),
        left: bool = False,
        right: bool = False,
        keys: Iterable[str] = (),
    ) -> None:
        """Sets the mouse and the held keys, for the frames from now on."""
        place, movement = (as_array(pair).astype(float).tolist() for pair in (mouse, delta))
        held = [keys] if isinstance(keys, str) else list(keys)
        self._act(hold={"pos": place, "delta": movement, "left": bool(left), "right": bool(right), "keys": held})

    def _act(self, **action: object) -> None:
        self._native.act(json.dumps(action, allow_nan=False))

    def picture(
        self, size: tuple[int, int] = (1280, 720), *, samples: int = 1, transparent: bool = False
    ) -> NDArray[np.uint8]:
        """Draws the scene at that width and height. The array has rows from the top, of sRGB and alpha."""
        (width, height), *_ = look = _look(size, samples, transparent)
        return self._native.picture(look).reshape(height, width, 4)

    def record(
        self,
        path: StrPath,
        frames: int = 60,
        *,
        size: tuple[int, int] = (1280, 720),
        fps: float = 60,
        skip: int = 0,
        every: int = 1,
        samples: int = 1,
        transparent: bool = False,
        quality: int | str | None = None,
        progress: bool | None = None,
    ) -> None:
        """Runs that many frames, and draws them into a file as `vortica record` does. Ctrl-C finishes the file early."""
        look, choice = _look(size, samples, transparent), (within("skip", skip, 0), within("every", every, 1))
        if not 0 < fps < np.inf:
            raise ValueError(f"`fps` must be above 0, and it is {fps}")
        recording = self._native.begin_recording(path, look, fps, None if quality is None else str(quality), choice)
        try:
            if within("frames", frames, 0) < skip + every and not recording.is_still:
                raise ValueError(f"no frame would be drawn with frames={frames}, skip={skip} and every={every}")
            try:
                _run_on(lambda left: self._native.record(recording, left), frames, frames, progress)
            except KeyboardInterrupt:
                if recording.has_pictures():
                    self._native.finish_recording(recording)
                raise
            self._native.finish_recording(recording)
        finally:
            recording.close()

    def show(self, size: tuple[int, int] = (640, 360)) -> "Player":
        """Plays the scene in a notebook, with its sliders and buttons. It needs `ipywidgets`."""
        from .player import Player

        return Player(self, size)

    def save(self, fields: str, path: StrPath) -> None:
        """Writes a field, or several as "x,triangles", in any format that `--save` takes."""
        for name in fields.split(","):
            require_field(self._scene.fields, name.strip())
        self._native.save(fields, path)

    def checkpoint(self, path: StrPath) -> None:
        """Writes the whole state to a file, which `resume` and the command's `--resume` go on from."""
        self._native.checkpoint(path)

    def resume(self, path: StrPath) -> None:
        """Goes on from a checkpoint."""
        os.stat(path)
        self._native.resume(path, False)

    def snapshot(self) -> bytes:
        """The whole state, as a checkpoint holds it."""
        return self._native.snapshot()

    def restore(self, snapshot: bytes) -> None:
        """Goes on from what `snapshot` gave."""
        self._native.restore(snapshot, [])

    def __getstate__(self) -> dict[str, Any]:
        return {
            "parcel": vars(self._recipe.packed(self._scene)),
            "engine": vars(self._engine),
            "snapshot": self._native.snapshot(),
            "calls": self._native.calls(),
            "history": self._native.history(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Simulation.__init__(self, Parcel(**state["parcel"]).unpacked(), _Engine(**state["engine"]))
        self._native.restore(state["snapshot"], state["calls"])
        self._native.set_history(*state["history"])

    def __repr__(self) -> str:
        return f"<Simulation of {self._scene.native.title() or self._recipe.path} at frame {self.frame}, on the {self.backend}>"

    def png(self, size: tuple[int, int] = (640, 360)) -> bytes:
        """The `picture`, as the contents of a PNG file."""
        return self._native.png(_look(size, 1, False)[0])

    def _repr_png_(self) -> bytes | None:
        return self.png() if self._scene.native.draws() else None


def _look(size: tuple[int, int], samples: int, transparent: bool) -> tuple[tuple[int, int], int, bool]:
    width, height = (within("size", side, 1, 2**32 - 1) for side in size)
    return (width, height), within("samples", samples, 1, _MOST_SAMPLES), bool(transparent)


def _run_on(run_a_while: Callable[[int], int], frames: int, left: int, is_progress_wanted: bool | None) -> None:
    with closing(Progress(frames, "frames", is_progress_wanted)) as progress:
        while left:
            progress.show(frames - left)
            left = run_a_while(left)


def _started(recipe: Recipe, engine: _Engine, resume: StrPath | None) -> Simulation:
    simulation = Simulation(recipe, engine)
    if resume is None:
        simulation.reset()
    else:
        os.stat(resume)
        simulation._native.resume(resume, True)
    return simulation


def load(
    scene: StrPath,
    *,
    backend: Backend = "auto",
    seed: int = 0,
    set: Mapping[str, Any] | None = None,
    load: Mapping[str, Any] | None = None,
    threads: int | None = None,
    stop_on_nan: bool = False,
    resume: StrPath | None = None,
    plots: bool = True,
) -> Simulation:
    """Compiles a scene's file or a gallery scene, and starts it.

    The options are the command line's. `set` replaces constants and the defaults of parameters, and `load` fills fields
    from arrays or files. With `plots=False`, frames do not compute what the scene plots.
    """
    recipe = replace(Recipe.of_scene(scene).given(set, load), stops_on_nan=stop_on_nan)
    return _started(recipe, _Engine(backend, threads, seed, plots), resume)


def compile(
    text: str,
    *,
    path: StrPath = "scene.vort",
    backend: Backend = "auto",
    seed: int = 0,
    set: Mapping[str, Any] | None = None,
    load: Mapping[str, Any] | None = None,
    threads: int | None = None,
    stop_on_nan: bool = False,
    resume: StrPath | None = None,
    plots: bool = True,
) -> Simulation:
    """As `load`, from a scene's text. `path` names it in messages, and the files that it uses are looked for beside that."""
    recipe = Recipe(os.path.abspath(path), text, stops_on_nan=stop_on_nan).given(set, load)
    return _started(recipe, _Engine(backend, threads, seed, plots), resume)
