//! The parts of a sweep. The package decides where each run goes.

use std::num::NonZeroU32;
use std::path::PathBuf;

use pyo3::prelude::*;
use vortica_app::sweep::{self, Finished, Grid, Plan, Saves, Table};
use vortica_runtime::Engine;

use crate::adapter;
use crate::border::cross;
use crate::scene::Scene;

/// The collected scalars, or none and what went wrong, and then the printed lines.
type Outcome = (Vec<String>, Option<String>, Vec<String>);

/// What a worker needs.
#[pyclass(frozen, module = "vortica._native")]
pub struct Study(sweep::Study);

#[pymethods]
impl Study {
    /// Unless it `runs_here`, it opens no adapter.
    #[new]
    fn new(
        scene: &Bound<Scene>,
        backend: &str,
        seed: u64,
        lengths: (u32, NonZeroU32),
        varied: Vec<String>,
        collected: Vec<String>,
        runs_here: bool,
    ) -> PyResult<Study> {
        let (py, scene, (frames, every)) = (scene.py(), scene.get(), lengths);
        cross(py, || {
            let options = sweep::Study::engine_options(adapter::backend_named(backend)?);
            let engine = if runs_here { adapter::engine(options)? } else { Engine::new(options) };
            let plan = Plan { varied, frames, every, collected, seed };
            Ok(Study(sweep::Study::new(engine, scene.0.clone(), plan)?))
        })
    }

    /// None if it was cancelled.
    fn run(&self, py: Python, values: Vec<String>, saves: Vec<(String, PathBuf)>) -> PyResult<Option<Outcome>> {
        let outcome = |Finished { row, printed }: Finished| (row.clone().unwrap_or_default(), row.err(), printed);
        cross(py, || Ok(self.0.run(&values, &saves).map(outcome)))
    }

    fn cancel(&self) {
        self.0.cancel();
    }

    fn runs_at_once(&self, wished: Option<usize>) -> usize {
        self.0.runs_at_once(wished)
    }

    fn error_heading(&self) -> String {
        self.0.error_heading()
    }
}

/// What the client needs: the runs, and the file of their rows if there is one.
#[pyclass(module = "vortica._native")]
pub struct Sweep {
    grid: Grid,
    saves: Saves,
    table: Option<Table>,
}

#[pymethods]
impl Sweep {
    #[new]
    fn new(
        py: Python,
        study: &Study,
        axes: Vec<(String, Vec<String>)>,
        saves: Vec<(String, String)>,
        output: Option<PathBuf>,
    ) -> PyResult<Sweep> {
        cross(py, || {
            let (grid, saves) = (Grid::new(axes)?, Saves(saves));
            study.0.check(&grid, &saves)?;
            let table = output.map(|path| Table::open(&path, &study.0, &grid, &saves)).transpose()?;
            Ok(Sweep { grid, saves, table })
        })
    }

    fn note(&self) -> Option<&str> {
        self.table.as_ref()?.note.as_deref()
    }

    /// The varied values of a run, and what it saves.
    fn task(&self, run: usize) -> (Vec<String>, Vec<(String, PathBuf)>) {
        (self.grid.values(run), self.saves.of(&self.grid, run))
    }

    /// The collected scalars of a run that an earlier sweep has done.
    fn earlier(&self, run: usize) -> Option<Vec<String>> {
        self.table.as_ref()?.row(run)?.clone().ok()
    }

    fn add(&mut self, py: Python, run: usize, cells: Vec<String>, error: Option<String>) -> PyResult<()> {
        let Some(table) = &mut self.table else { return Ok(()) };
        cross(py, || table.add(&self.grid, run, error.map_or(Ok(cells), Err)))
    }

    /// Puts the rows in order, and lets go of the file.
    fn finish(&mut self, py: Python) -> PyResult<()> {
        self.table.take().map_or(Ok(()), |table| cross(py, || table.finish()))
    }
}
