"""Runs a scene for every combination of some values: on this machine's cores, or wherever an executor sends it."""

import collections
import itertools
import math
import os
import queue
import sys
from collections.abc import Generator, Iterable, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from . import _native
from .arrays import Array
from .errors import require
from .fields import member_of, require_field
from .jobs import Job, Outcome, Plan, run_job, store_files
from .params import written
from .progress import Progress
from .recipes import Declarations, Recipe, StrPath
from .simulation import Backend, Simulation, within

# Each job carries the scene and its data, so many short runs share one.
_MOST_JOBS = 256
_SECONDS_BETWEEN_LOOKS = 0.2


def sweep(
    scene: StrPath | Simulation,
    vary: Mapping[str, Iterable[Any]],
    *,
    frames: int = 60,
    collect: str | Sequence[str] = (),
    executor: Executor | None = None,
    save: Mapping[str, StrPath] | None = None,
    every: int = 1,
    output: StrPath | None = None,
    backend: Backend = "auto",
    seed: int | None = None,
    set: Mapping[str, Any] | None = None,
    load: Mapping[str, Any] | None = None,
    threads: int | None = None,
    stop_on_nan: bool = False,
    progress: bool | None = None,
) -> list[dict[str, Any]]:
    """Runs a scene from its start for every combination of the values in `vary`, and gives a row for each, in order.

    A `Simulation` stands for its scene, its seed and its parameters, and not for its fields. `vary` may name parameters, constants and "seed". A row has those values, and the fields of rank 0 that `collect`
    names. A run that fails has None for them, and its message under "error".

    `save` maps fields to paths, in which `{name}` stands for a varied value. With `output`, rows also go to that CSV file
    as they end, and the same sweep later goes on from them. An `executor` needs no disk in common with this process.
    Without one, `threads` runs go at once.
    """
    recipe, own_seed = scene._as_given() if isinstance(scene, Simulation) else (Recipe.of_scene(scene), 0)
    recipe = replace(recipe.given(set, load), stops_on_nan=stop_on_nan or recipe.stops_on_nan)
    declared, axes = recipe.compile(), {name: _listed(name, values) for name, values in vary.items()}
    collected = {name: _zeros(declared, name) for name in ([collect] if isinstance(collect, str) else collect)}
    saves = [(fields, os.fspath(pattern)) for fields, pattern in (save or {}).items()]
    for name in axes:
        require("`param` or `const`", name, [*declared.params, *declared.constants, "seed"])
    for name in itertools.chain.from_iterable(fields.split(",") for fields, _ in saves):
        require_field(declared.fields, name.strip())
    lengths = within("frames", frames, 0, 2**31 - 1), within("every", every, 1, 2**31 - 1)
    plan = Plan(backend, within("seed", own_seed if seed is None else seed, 0), lengths, tuple(axes), tuple(collected))
    study = plan.study(declared, executor is None)
    runs = _native.Sweep(study, [(name, list(map(written, values))) for name, values in axes.items()], saves, output)
    try:
        if note := runs.note():
            print(f"note: {note}", file=sys.stderr)
        count = math.prod(map(len, axes.values()))
        results: dict[int, tuple[list[str], str | None]] = {
            run: (cells, None) for run in range(count) if (cells := runs.earlier(run)) is not None
        }
        waiting = [run for run in range(count) if run not in results]
        if executor is None:
            ended = _run_here(study, runs, waiting, None if threads is None else within("threads", threads, 1, 1024))
        else:
            ended = _run_on(executor, Job(recipe.packed(declared), plan), runs, waiting)
        with closing(ended), closing(Progress(len(waiting), "runs", progress)) as shown:
            for done, (run, (cells, error, printed)) in enumerate(ended, 1):
                runs.add(run, cells, error)
                results[run] = cells, error
                if printed:
                    label = " ".join(f"{name}={value}" for name, value in zip(axes, runs.task(run)[0], strict=True))
                    print("\n".join(f"{label}: {line}" for line in printed))
                shown.show(done)
    finally:
        runs.finish()
    rows = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    for run, (cells, error) in results.items():
        failure = dict.fromkeys(collected) | {study.error_heading(): error}
        rows[run] |= _values(collected, cells) if error is None else failure
    return rows


def _listed(name: str, values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"`{name}` takes a list of values, and not {values!r}")
    listed = list(itertools.islice(values, _native.MAX_RUNS + 1))
    return [value.item() if isinstance(value, np.generic) else value for value in listed]


def _zeros(scene: Declarations, name: str) -> Array:
    """With the type and shape of what is collected. The study refuses a field of another rank."""
    field, members = require_field(scene.fields, name)
    return member_of(np.zeros(field.shape[field.rank :], field.dtype), members)


def _values(collected: Mapping[str, Array], cells: list[str]) -> dict[str, Any]:
    numbers = (float({"true": "1", "false": "0"}.get(cell, cell)) for cell in cells)
    values = {}
    for name, like in collected.items():
        is_complex = like.dtype.kind == "c"
        scalars = np.fromiter(numbers, np.float64, like.size * (1 + is_complex))
        values[name] = (
            (scalars.view(complex) if is_complex else scalars).astype(like.dtype).reshape(like.shape).tolist()
        )
    return values


def _run_here(
    study: _native.Study, runs: _native.Sweep, waiting: list[int], threads: int | None
) -> Generator[tuple[int, Outcome], None, None]:
    at_once = study.runs_at_once(threads)
    tasks, ended = (
        collections.deque((run, runs.task(run)) for run in waiting),
        queue.SimpleQueue[tuple[int, Outcome | None]](),
    )

    def work() -> None:
        with suppress(IndexError):
            while True:
                run, task = tasks.popleft()
                ended.put((run, study.run(*task)))

    with ThreadPoolExecutor(at_once) as pool:
        workers = [pool.submit(work) for _ in range(at_once)]
        try:
            for _ in waiting:
                run, outcome = _next_ended(ended, workers)
                if outcome is not None:
                    yield run, outcome
        finally:
            tasks.clear()
            study.cancel()


def _next_ended(
    ended: queue.SimpleQueue[tuple[int, Outcome | None]], workers: list[Future[None]]
) -> tuple[int, Outcome | None]:
    # Windows does not break off a wait for Ctrl-C.
    while True:
        with suppress(queue.Empty):
            return ended.get(timeout=_SECONDS_BETWEEN_LOOKS)
        for worker in filter(Future.done, workers):
            worker.result()


def _run_on(
    executor: Executor, job: Job, runs: _native.Sweep, waiting: list[int]
) -> Generator[tuple[int, Outcome], None, None]:
    size, futures = max(1, math.ceil(len(waiting) / _MOST_JOBS)), {}
    try:
        for first in range(0, len(waiting), size):
            batch = waiting[first : first + size]
            tasks = [
                (values, [(fields, path.name) for fields, path in saves]) for values, saves in map(runs.task, batch)
            ]
            futures[executor.submit(run_job, job, tasks)] = batch
        for future in as_completed(futures):
            batch, failure = futures.pop(future), future.exception()
            if isinstance(failure, BrokenExecutor):
                raise failure
            # Such as a worker that has died of this job each time.
            lost: Outcome = [], " ".join(f"{type(failure).__name__}: {failure}".split()), []
            for run, (outcome, files) in zip(
                batch, [(lost, [])] * len(batch) if failure else future.result(), strict=True
            ):
                store_files([path for _, path in runs.task(run)[1]], files)
                yield run, outcome
    finally:
        for future in futures:
            future.cancel()
