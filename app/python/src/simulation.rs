//! The methods that the package's `Simulation` calls. Threads that share one take turns.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, anyhow};
use image::ImageEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use numpy::{IntoPyArray, PyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use vortica_app::studio::{Specification, Studio};
use vortica_runtime::{Action, Const, EngineOptions, Error, Orbit, Snapshot, Ty, View};
use vortica_services::exchange::{self, Arguments, CallText, field_named};

use crate::border::{cross, forks};
use crate::fields::{Given, hand_over, value_of};
use crate::run::{PictureKey, Run};
use crate::scene::{Scene, decimal};
use crate::{adapter, calls};

/// For each array of a call, its new contents if it may have any.
type Changed<'py> = Vec<Option<Bound<'py, PyTuple>>>;

#[pyclass(frozen, module = "vortica._native")]
pub struct Simulation {
    /// None only while it is dropped.
    run: Option<Mutex<Run>>,
    forks: u32,
}

impl Drop for Simulation {
    fn drop(&mut self) {
        // It may hold objects of a driver that does not answer in a forked process.
        if self.forks != forks() && adapter::is_inherited() {
            std::mem::forget(self.run.take());
        }
    }
}

impl Simulation {
    /// It also prints what the scene has printed, which it does after a fault too.
    fn with<T: Send>(&self, py: Python, work: impl FnOnce(&mut Run) -> anyhow::Result<T> + Send) -> PyResult<T> {
        let mut lines = Vec::new();
        let outcome = cross(py, || {
            let lock = self.run.as_ref().expect("it is there until it is dropped").lock();
            let mut run = lock.map_err(|_| anyhow!("this simulation cannot go on after a bug of Vortica's"))?;
            if self.forks != forks() {
                run.after_fork()?;
            }
            let outcome = work(&mut run);
            lines = run.simulation.take_output();
            outcome
        });
        if !lines.is_empty() {
            py.import("builtins")?.call_method1("print", (lines.join("\n"),))?;
        }
        outcome
    }
}

fn numbers(values: Vec<f64>) -> Vec<Const> {
    values.into_iter().map(|value| Const::number(Ty::F64, value)).collect()
}

type Points = Vec<Vec<Vec<[f64; 2]>>>;
type Plots<'py> = Vec<(String, Vec<(String, Bound<'py, PyArray1<f64>>)>)>;

#[pymethods]
impl Simulation {
    /// It has no fields until it is reset or restored.
    #[new]
    fn new(
        py: Python,
        scene: &Scene,
        backend: &str,
        threads: Option<usize>,
        seed: u64,
        keeps_plots: bool,
    ) -> PyResult<Self> {
        cross(py, || {
            let engine = adapter::engine(EngineOptions { backend: adapter::backend_named(backend)?, threads, seed })?;
            Ok(Simulation { run: Some(Mutex::new(Run::new(engine, &scene.0, keeps_plots)?)), forks: forks() })
        })
    }

    fn reset(&self, py: Python) -> PyResult<()> {
        self.with(py, |run| Ok(run.start()?))
    }

    fn reload(&self, py: Python, scene: &Scene) -> PyResult<String> {
        self.with(py, |run| Ok(run.reload(&scene.0)?.to_string()))
    }

    /// Whether that is the scene that it runs, but for its calls.
    fn runs(&self, py: Python, scene: &Scene) -> PyResult<bool> {
        self.with(py, |run| Ok(std::ptr::eq(run.simulation.program().scene().sources(), scene.0.sources())))
    }

    /// Gives how many frames are left after a short while.
    fn step(&self, py: Python, frames: u64) -> PyResult<u64> {
        self.with(py, |run| run.advance(frames, |_| Ok(())))
    }

    fn frame(&self, py: Python) -> PyResult<i32> {
        self.with(py, |run| Ok(run.simulation.frame()))
    }

    fn is_stopped(&self, py: Python) -> PyResult<bool> {
        self.with(py, |run| Ok(run.is_stopped))
    }

    fn backend(&self, py: Python) -> PyResult<String> {
        self.with(py, |run| Ok(run.simulation.program().backend_name()))
    }

    fn param_values(&self, py: Python) -> PyResult<Vec<Vec<f64>>> {
        self.with(py, |run| {
            Ok(run.simulation.param_values().iter().map(|value| value.iter().map(decimal).collect()).collect())
        })
    }

    fn set_param(&self, py: Python, name: &str, value: Vec<f64>) -> PyResult<()> {
        self.with(py, |run| Ok(run.simulation.set_param(name, &numbers(value))?))
    }

    /// Takes an event of a take, as JSON.
    fn act(&self, py: Python, action: &str) -> PyResult<()> {
        self.with(py, |run| {
            let action: Action = serde_json::from_str::<serde_json::Value>(action)
                .and_then(serde_json::from_value)
                .map_err(|error| Error::Request(error.to_string()))?;
            Ok(run.simulation.act(&action).and_then(|()| run.simulation.finish())?)
        })
    }

    /// NumPy takes the memory, since it asks for large pages.
    fn read_into(&self, py: Python, name: &str, mut zeros: PyReadwriteArray1<u8>) -> PyResult<()> {
        let elements = zeros.as_slice_mut()?;
        self.with(py, |run| {
            let (id, _) = field_named(run.simulation.program().scene(), name)?;
            Ok(exchange::elements_into(&mut run.simulation, id, elements)?)
        })
    }

    fn read_entries<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyTuple>> {
        let contents = self.with(py, |run| {
            let (id, _) = field_named(run.simulation.program().scene(), name)?;
            Ok(exchange::contents(&mut run.simulation, id)?)
        });
        hand_over(py, contents?)
    }

    fn write(&self, py: Python, name: &str, given: Given) -> PyResult<()> {
        let contents = given.to_contents()?;
        self.with(py, |run| {
            let (id, _) = field_named(run.simulation.program().scene(), name)?;
            Ok(exchange::replace(&mut run.simulation, id, contents)?)
        })
    }

    fn save(&self, py: Python, names: &str, path: PathBuf) -> PyResult<()> {
        self.with(py, |run| Ok(run.simulation.save(names, &path)?))
    }

    /// Compiles a call, and says of each of its arrays whether it may change it. None if the adapter cannot run it.
    fn prepare_call(
        &self,
        py: Python,
        expression: String,
        declarations: String,
        may_decline: bool,
    ) -> PyResult<Option<Vec<bool>>> {
        self.with(py, |run| {
            match run.with_engine(|engine, simulation| {
                calls::prepare(engine, simulation, CallText { expression, declarations })
            }) {
                Ok(position) => {
                    Ok(Some(exchange::conduct_of(run.simulation.program().scene(), position).changes.clone()))
                }
                Err(error) if may_decline && matches!(error.downcast_ref(), Some(Error::Unsupported(_))) => Ok(None),
                Err(error) => Err(error),
            }
        })
    }

    /// Gives its value, and the contents of the arrays that it may have changed.
    fn call<'py>(
        &self,
        expression: String,
        declarations: String,
        values: Vec<Vec<f64>>,
        arrays: Vec<Given>,
        finish: &Bound<'py, PyAny>,
    ) -> PyResult<(Bound<'py, PyAny>, Changed<'py>)> {
        let arrays = arrays.iter().map(Given::to_contents).collect::<PyResult<_>>()?;
        let (py, arguments) = (finish.py(), Arguments { numbers: values.into_iter().map(numbers).collect(), arrays });
        let answer = self.with(py, |run| {
            let call = CallText { expression, declarations };
            let position = run.with_engine(|engine, simulation| calls::prepare(engine, simulation, call))?;
            Ok(exchange::call(&mut run.simulation, position, arguments)?)
        })?;
        let arrays = answer.arrays.into_iter().map(|contents| contents.map(|it| hand_over(py, it)).transpose());
        Ok((value_of(answer.outcome, finish)?, arrays.collect::<PyResult<_>>()?))
    }

    fn calls(&self, py: Python) -> PyResult<Vec<(String, String)>> {
        let texts = |call: &CallText| (call.expression.clone(), call.declarations.clone());
        self.with(py, |run| Ok(run.simulation.program().scene().options().calls.iter().map(texts).collect()))
    }

    fn snapshot(&self, py: Python) -> PyResult<Vec<u8>> {
        self.with(py, |run| Ok(exchange::snapshot_bytes(&run.simulation.snapshot()?)))
    }

    /// With `calls`, the hidden fields that only those use are restored too.
    fn restore(&self, py: Python, bytes: &[u8], calls: Vec<(String, String)>) -> PyResult<()> {
        self.with(py, |run| {
            let snapshot = exchange::snapshot_from(bytes)?;
            run.restore(&snapshot)?;
            if !calls.is_empty() {
                let calls = calls.into_iter().map(|(expression, declarations)| CallText { expression, declarations });
                run.with_engine(|engine, simulation| calls::compile(engine, simulation, calls.collect()))?;
                run.restore(&snapshot)?;
            }
            Ok(())
        })
    }

    fn checkpoint(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.with(py, |run| Ok(run.simulation.snapshot()?.save(&path)?))
    }

    fn resume(&self, py: Python, path: PathBuf, loads_files: bool) -> PyResult<()> {
        self.with(py, |run| {
            run.restore(&Snapshot::load(&path)?)?;
            run.simulation.release_controls();
            Ok(if loads_files { run.simulation.load_given_files() } else { Ok(()) }?)
        })
    }

    fn plots<'py>(&self, py: Python<'py>) -> PyResult<Plots<'py>> {
        let arrays = |series: Vec<(String, Vec<f64>)>| {
            series.into_iter().map(|(name, it)| (name, it.into_pyarray(py))).collect()
        };
        Ok(self.with(py, |run| Ok(run.plots()))?.into_iter().map(|(name, series)| (name, arrays(series))).collect())
    }

    /// The frame that the plots began at, and their points.
    fn history(&self, py: Python) -> PyResult<(i32, Points)> {
        self.with(py, |run| {
            let charts =
                run.charts.0.iter().map(|chart| chart.series.iter().map(|it| it.points.clone().into()).collect());
            Ok((run.first_frame, charts.collect()))
        })
    }

    fn set_history(&self, py: Python, first_frame: i32, points: Points) -> PyResult<()> {
        self.with(py, |run| {
            run.first_frame = first_frame;
            let series = run.charts.0.iter_mut().flat_map(|chart| &mut chart.series);
            series.zip(points.into_iter().flatten()).for_each(|(series, points)| series.points = points.into());
            Ok(())
        })
    }

    fn picture<'py>(&self, py: Python<'py>, key: PictureKey) -> PyResult<Bound<'py, PyArray1<u8>>> {
        Ok(self.with(py, |run| run.picture(key))?.into_pyarray(py))
    }

    fn png(&self, py: Python, size: [u32; 2]) -> PyResult<Vec<u8>> {
        self.with(py, |run| {
            let (rgba, mut png) = (run.picture((size, 1, false))?, Vec::new());
            let encoder = PngEncoder::new_with_quality(&mut png, CompressionType::Fast, FilterType::Adaptive);
            encoder.write_image(&rgba, size[0], size[1], image::ExtendedColorType::Rgba8)?;
            Ok(png)
        })
    }

    fn begin_recording(
        &self,
        py: Python,
        path: PathBuf,
        key: PictureKey,
        fps: f64,
        quality: Option<String>,
        choice: (u64, NonZeroU64),
    ) -> PyResult<Recording> {
        let ((size, samples, is_transparent), (skip, every)) = (key, choice);
        self.with(py, |run| {
            let quality = quality
                .map(|it| it.parse())
                .transpose()
                .map_err(|why: &str| Error::Request(format!("for the quality, {why}")))?;
            let mut studio =
                Studio::new(adapter::adapter(), &path, Specification { size, fps, samples, is_transparent, quality })?;
            studio.check_can_draw(run.simulation.program().scene())?;
            studio.charts = run.charts.clone();
            run.simulation.set_view(View::new(Orbit::default(), size));
            Ok(Recording { is_still: studio.is_still(), studio: Some(Mutex::new(studio)), skip, every, done: 0 })
        })
    }

    /// As [`Simulation::step`].
    fn record(&self, py: Python, recording: &mut Recording, frames: u64) -> PyResult<u64> {
        self.with(py, |run| {
            run.advance(frames, |simulation| {
                recording.done += 1;
                let is_kept =
                    recording.done > recording.skip && (recording.done - recording.skip) % recording.every == 0;
                let (is_shot, studio) = (is_kept && !recording.is_still, recording.studio()?);
                studio.watch(simulation)?;
                if is_shot { studio.shoot(simulation) } else { Ok(()) }
            })
        })
    }

    fn finish_recording(&self, py: Python, recording: &mut Recording) -> PyResult<()> {
        self.with(py, |run| {
            if recording.is_still {
                recording.studio()?.shoot(&mut run.simulation)?;
            }
            recording.studio.take().and_then(|studio| studio.into_inner().ok()).context(ENDED)?.finish()
        })
    }
}

const ENDED: &str = "the recording has ended";

#[pyclass(module = "vortica._native")]
pub struct Recording {
    /// Python may share any object between threads.
    studio: Option<Mutex<Studio>>,
    /// Whether only the last picture is kept.
    #[pyo3(get)]
    is_still: bool,
    skip: u64,
    every: NonZeroU64,
    done: u64,
}

impl Recording {
    fn studio(&mut self) -> anyhow::Result<&mut Studio> {
        self.studio.as_mut().and_then(|studio| studio.get_mut().ok()).context(ENDED)
    }
}

#[pymethods]
impl Recording {
    fn has_pictures(&self) -> bool {
        self.is_still || self.done.saturating_sub(self.skip) >= self.every.get()
    }

    /// Leaves an earlier file as it was, unless it has been finished.
    fn close(&mut self) {
        self.studio = None;
    }
}
