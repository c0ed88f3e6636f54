"""All that a scene is compiled from, and the same as data that can travel to another machine."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from .arrays import Array, as_array, is_sparse
from .errors import NoSuchScene, SceneError, require, unknown
from .fields import described, require_field
from .params import Param, written

StrPath = str | os.PathLike[str]


class Declarations:
    """A compiled scene, and what it declares."""

    def __init__(self, native: _native.Scene) -> None:
        self.native = native
        self.fields = {description[0]: described(*description) for description in native.fields()}
        self.params = {description["name"]: Param(**description) for description in native.params()}
        self.constants = native.constants()
        self.functions = native.functions()


class Folder:
    """A temporary one, which goes with this object."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="vortica-"))
        weakref.finalize(self, _remove, self.path, os.getpid())


def _remove(path: Path, owner: int) -> None:
    # A forked process has a copy of the object, but the folder is still its parent's.
    if os.getpid() == owner:
        shutil.rmtree(path, ignore_errors=True)


@dataclass(frozen=True)
class Recipe:
    path: str
    """Absolute, unless it only names the scene."""
    text: str | None = None
    """Without it, the file or the gallery has it."""
    used: dict[str, str] | None = None
    """By path. Without them, used files are read from the disk."""
    overrides: tuple[tuple[str, str], ...] = ()
    loads: tuple[tuple[str, Path], ...] = ()
    stops_on_nan: bool = False
    folders: tuple[Folder, ...] = ()
    """They hold some of the files of `loads`."""

    @staticmethod
    def of_scene(scene: StrPath) -> "Recipe":
        """A file comes before a gallery scene of that name."""
        name, gallery = os.fspath(scene), _native.gallery()
        if os.path.isfile(name):
            return Recipe(os.path.abspath(name))
        if name.partition("@")[0] in gallery:
            return Recipe(name)
        raise NoSuchScene(unknown("file or gallery scene", name, gallery, "the gallery").args[0])

    def given(self, values: Mapping[str, Any] | None, data: Mapping[str, Any] | None = None) -> "Recipe":
        """With more of what `--set` and `--load` give."""
        overrides = dict(self.overrides) | {name: written(value) for name, value in (values or {}).items()}
        loads, folders = list(self.loads), list(self.folders)
        for name, source in (data or {}).items():
            if not isinstance(source, str | os.PathLike):
                folders.append(Folder())
                source = _stored(source, folders[-1].path / "array")
            is_built_in = os.fspath(source).startswith("built-in:")
            loads.append((name, Path(source if is_built_in else os.path.abspath(source))))
        return replace(self, overrides=tuple(overrides.items()), loads=tuple(loads), folders=tuple(folders))

    def compile(self) -> Declarations:
        try:
            native = _native.Scene(self.path, self.text, self.used, self.overrides, self.loads, self.stops_on_nan)
        except SceneError as mistake:
            if mistake.file in (f"--set {name}" for name, _ in self.overrides):
                self._check_set_names()
            raise
        scene = Declarations(native)
        for name, _ in self.loads:
            require_field(scene.fields, name)
        return scene

    def _check_set_names(self) -> None:
        try:
            plain = replace(self, overrides=()).compile()
        except SceneError:
            return
        try:
            for name, _ in self.overrides:
                require("`const` or `param`", name, [*plain.params, *plain.constants])
        except KeyError as error:
            raise error from None

    def packed(self, scene: Declarations) -> "Parcel":
        """With the texts that `scene` was compiled from, and its data files as they are now."""
        sources = scene.native.data()
        files = list(dict.fromkeys(file for _, file, _ in sources))
        return Parcel(
            texts=tuple(scene.native.files()),
            overrides=self.overrides,
            loads=tuple((name, files.index(file), part) for name, file, part in sources),
            files=tuple((file.name, file.read_bytes()) for file in files),
            stops_on_nan=self.stops_on_nan,
        )


@dataclass(frozen=True)
class Parcel:
    """A recipe that needs no file of the machine that it comes from."""

    texts: tuple[tuple[str, str], ...]
    """Paths and texts, the scene's own first. The paths are kept, so that messages are the same everywhere."""
    overrides: tuple[tuple[str, str], ...]
    loads: tuple[tuple[str, int, str], ...]
    """A field, one of the files, and a part of that."""
    files: tuple[tuple[str, bytes], ...]
    stops_on_nan: bool

    def unpacked(self) -> Recipe:
        folders = tuple(Folder() for _ in self.files)
        paths = [folder.path / name for folder, (name, _) in zip(folders, self.files, strict=True)]
        for path, (_, contents) in zip(paths, self.files, strict=True):
            path.write_bytes(contents)
        loads = tuple((name, Path(f"{paths[file]}{part}")) for name, file, part in self.loads)
        return Recipe(*self.texts[0], dict(self.texts), self.overrides, loads, self.stops_on_nan, folders)


def _stored(value: Any, stem: Path) -> Path:
    """The runtime reads a file at each start, and takes the sizes that are written `_` from it."""
    if is_sparse(value) and value.ndim == 2:
        import scipy.io

        scipy.io.mmwrite(stem.with_suffix(".mtx"), value, symmetry="general", precision=17)
        return stem.with_suffix(".mtx")
    array = as_array(value)
    if array.dtype.names is None:
        np.save(stem.with_suffix(".npy"), array, allow_pickle=False)
        return stem.with_suffix(".npy")
    members: dict[str, Any] = _members(array, "")
    np.savez(stem.with_suffix(".npz"), **members)
    return stem.with_suffix(".npz")


def _members(array: Array, name: str) -> dict[str, Array]:
    if array.dtype.names is None:
        return {name[1:]: array}
    return {
        path: it for member in array.dtype.names for path, it in _members(array[member], f"{name}.{member}").items()
    }
