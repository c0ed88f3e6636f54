"""What a sweep sends to an executor's workers, and what comes back."""

import os
import tempfile
import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import _native
from .recipes import Declarations, Parcel, Recipe

# The collected scalars, or none and what went wrong, and then the printed lines.
Outcome = tuple[list[str], str | None, list[str]]
# The varied values, and for each save its fields and the name of its file.
Task = tuple[list[str], list[tuple[str, str]]]
# For each save, the names and contents of its files. A series has many.
Files = list[dict[str, bytes]]

_MOST_KEPT_STUDIES = 2


@dataclass(frozen=True)
class Plan:
    backend: str
    seed: int
    lengths: tuple[int, int]
    """The frames of a run, and how many of them a series takes one of."""
    varied: tuple[str, ...]
    collected: tuple[str, ...]

    def study(self, scene: Declarations, runs_here: bool) -> _native.Study:
        return _native.Study(
            scene.native, self.backend, self.seed, self.lengths, self.varied, self.collected, runs_here
        )


@dataclass(frozen=True)
class Job:
    parcel: Parcel
    plan: Plan
    key: uuid.UUID = field(default_factory=uuid.uuid4)
    """The same in all jobs of one sweep, so that a worker compiles once for them."""


# A recipe keeps the data files that its study reads.
_studies: dict[uuid.UUID, tuple[_native.Study, Recipe]] = {}
_lock = threading.Lock()


def _study_for(job: Job) -> tuple[_native.Study, Recipe]:
    with _lock:
        if job.key not in _studies:
            recipe = job.parcel.unpacked()
            _studies[job.key] = job.plan.study(recipe.compile(), True), recipe
            for key in list(_studies)[:-_MOST_KEPT_STUDIES]:
                del _studies[key]
        return _studies[job.key]


def run_job(job: Job, tasks: Sequence[Task]) -> list[tuple[Outcome, Files]]:
    study, _recipe = _study_for(job)
    return [_run(study, task) for task in tasks]


def _run(study: _native.Study, task: Task) -> tuple[Outcome, Files]:
    values, saves = task
    with tempfile.TemporaryDirectory(prefix="vortica-") as root:
        folders = [Path(root, str(number)) for number in range(len(saves))]
        outcome = study.run(
            values, [(fields, folder / name) for folder, (fields, name) in zip(folders, saves, strict=True)]
        )
        assert outcome is not None, "nothing cancels a worker's study"
        return outcome, [{file.name: file.read_bytes() for file in folder.glob("*")} for folder in folders]


def store_files(paths: Sequence[Path], files: Files) -> None:
    """Puts what a worker has saved beside the paths that it was meant for."""
    for path, saved in zip(paths, files, strict=False):
        for name, contents in saved.items():
            os.makedirs(path.parent, exist_ok=True)
            _native.replace_file(path.with_name(name), contents)
