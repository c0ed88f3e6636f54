//! Runs one combination at a time, on any number of threads. Code is compiled once for each set of constants.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, ensure};
use vortica_capture::Sequence;
use vortica_runtime::{
    Backend, Canceller, CompileError, Const, Control, Engine, EngineOptions, Error, Options, Param, Program, Scene,
    Simulation, Ty,
};
use vortica_services::exchange::{field_bytes, names_of, scalar_names, unknown, with_seed};

use super::room::Room;
use super::{Grid, Saves, wrong};
use crate::panics::contain_panic;
use crate::series::Series;

/// What all runs have in common.
#[derive(Clone)]
pub struct Plan {
    pub varied: Vec<String>,
    pub frames: u32,
    /// Of the frames, a series of files takes one in so many.
    pub every: NonZeroU32,
    /// Fields of rank 0, or members of them.
    pub collected: Vec<String>,
    pub seed: u64,
}

/// The collected scalars, each as the shortest text that reads back as it, or else a line that says what went wrong.
pub type Row = Result<Vec<String>, String>;

pub struct Finished {
    pub row: Row,
    pub printed: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Varied {
    Constant,
    Param(usize),
    Seed,
}

/// Names and values, as `--set` takes them.
type Overrides = Vec<(String, String)>;

/// Computes each value once, however many threads ask.
struct Memo<T>(Mutex<HashMap<Overrides, Awaited<T>>>);

type Awaited<T> = Arc<OnceLock<Result<T, String>>>;

impl<T: Clone> Memo<T> {
    fn get(&self, key: &Overrides, compute: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
        let cell = self.0.lock().expect("nothing panics under the lock").entry(key.clone()).or_default().clone();
        cell.get_or_init(|| compute().map_err(|error| in_one_line(&error))).clone().map_err(anyhow::Error::msg)
    }
}

pub struct Study {
    pub(super) scene: Scene,
    pub(super) plan: Plan,
    /// The names of the collected scalars.
    pub(super) columns: Vec<String>,
    pub(super) engine: Engine,
    varied: Vec<Varied>,
    programs: Memo<Program>,
    param_values: Memo<Vec<Const>>,
    room: Room,
    is_cancelled: AtomicBool,
    under_way: Mutex<HashMap<std::thread::ThreadId, Canceller>>,
}

impl Study {
    /// A run on the CPU takes one thread, so that its numbers do not depend on how many there are.
    pub fn engine_options(backend: Backend) -> EngineOptions {
        let backend = if backend == Backend::Auto { Backend::Cpu } else { backend };
        EngineOptions { backend, threads: Some(1), ..EngineOptions::default() }
    }

    pub fn new(engine: Engine, scene: Scene, plan: Plan) -> Result<Study, Error> {
        let (params, constants) = (scene.params(), &names_of(&scene).constants);
        let varied = |name: &String| match params.iter().position(|param| param.name == *name) {
            Some(position) => Ok(Varied::Param(position)),
            None if constants.contains(name) => Ok(Varied::Constant),
            None if name == "seed" => Ok(Varied::Seed),
            None => {
                let known = params.iter().map(|param| &param.name).chain(constants).map(String::as_str);
                Err(unknown("`param` or `const`", name, known.chain(["seed"])))
            }
        };
        let varied = plan.varied.iter().map(varied).collect::<Result<_, _>>()?;
        let columns =
            plan.collected.iter().map(|name| scalar_names(&scene, name)).collect::<Result<Vec<_>, _>>()?.concat();
        let headings = [&plan.varied[..], &columns].concat();
        if let Some((_, twice)) = headings.iter().enumerate().find(|(k, name)| headings[..*k].contains(name)) {
            return Err(wrong(format!("`{twice}` is named twice")));
        }
        let (programs, param_values) = (Memo(Mutex::default()), Memo(Mutex::default()));
        let (room, is_cancelled, under_way) = (Room::new(), AtomicBool::new(false), Mutex::default());
        Ok(Study { scene, plan, columns, engine, varied, programs, param_values, room, is_cancelled, under_way })
    }

    /// The name under which a run's failure is kept. A scene may have an `error` of its own.
    pub fn error_heading(&self) -> String {
        let mut heading = String::from("error");
        while self.plan.varied.contains(&heading) || self.columns.contains(&heading) {
            heading.insert_str(0, "run_");
        }
        heading
    }

    /// A GPU takes one run at a time.
    pub fn runs_at_once(&self, wished: Option<usize>) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        if self.engine.backend() == Backend::Gpu { 1 } else { wished.unwrap_or_else(cores) }
    }

    /// Fails for a value that its parameter or the seed cannot take, and for a file that cannot be saved, so that a long
    /// sweep is not lost to a slip.
    pub fn check(&self, grid: &Grid, saves: &Saves) -> anyhow::Result<()> {
        for ((name, values), &varied) in grid.axes().iter().zip(&self.varied) {
            for value in values {
                let checked = match varied {
                    Varied::Param(position) => self.param_value(&Vec::new(), position, value).map(drop),
                    Varied::Seed => seed_from(value).map(drop),
                    Varied::Constant => Ok(()),
                };
                checked.map_err(|error| wrong(format!("`{name}` cannot be `{value}`: {error:#}")))?;
            }
        }
        saves.check(grid)?;
        let interpreted = Simulation::new(self.engine.with_backend(Backend::Interp).prepare(&self.scene)?);
        Files::new(&saves.of(grid, 0), &interpreted).map(drop)
    }

    /// Ends the runs that are under way, and lets no more begin.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
        self.under_way.lock().expect("nothing panics under the lock").values().for_each(Canceller::cancel);
    }

    /// None if it was cancelled.
    pub fn run(&self, values: &[String], saves: &[(String, PathBuf)]) -> Option<Finished> {
        let mut printed = Vec::new();
        let outcome = contain_panic(|| self.try_run(values, saves, &mut printed));
        let row = outcome.and_then(|cells| cells.map_err(|error| in_one_line(&error)));
        (row.is_ok() || !self.is_cancelled.load(Ordering::Relaxed)).then_some(Finished { row, printed })
    }

    fn try_run(
        &self,
        values: &[String],
        saves: &[(String, PathBuf)],
        printed: &mut Vec<String>,
    ) -> anyhow::Result<Vec<String>> {
        let mut simulation = self.simulation(values)?;
        let _share = self.room.take(field_bytes(simulation.program()));
        let thread = std::thread::current().id();
        self.under_way.lock().expect("nothing panics under the lock").insert(thread, simulation.canceller());
        let outcome = self.play(&mut simulation, saves);
        *printed = simulation.take_output();
        outcome?;
        let arrays = self.plan.collected.iter().map(|name| simulation.read(name)).collect::<Result<Vec<_>, _>>()?;
        let cells: Vec<String> = arrays.iter().flat_map(|array| array.scalars()).map(|it| it.to_string()).collect();
        ensure!(cells.len() == self.columns.len(), "a collected field has another size with these constants");
        Ok(cells)
    }

    fn simulation(&self, values: &[String]) -> anyhow::Result<Simulation> {
        let given = || self.plan.varied.iter().zip(values).zip(&self.varied);
        let constants =
            given().filter(|it| *it.1 == Varied::Constant).map(|((name, value), _)| (name.clone(), value.clone()));
        let constants: Overrides = constants.collect();
        let program = self.programs.get(&constants, || Ok(self.engine.prepare(&self.compile(&constants)?)?))?;
        let seed =
            given().find(|it| *it.1 == Varied::Seed).map_or(Ok(self.plan.seed), |((_, value), _)| seed_from(value))?;
        let mut simulation = Simulation::new(with_seed(&program, seed));
        for ((name, value), varied) in given() {
            if let Varied::Param(position) = *varied {
                simulation.set_param(name, &self.param_value(&constants, position, value)?)?;
            }
        }
        Ok(simulation)
    }

    fn play(&self, simulation: &mut Simulation, saves: &[(String, PathBuf)]) -> anyhow::Result<()> {
        let unless_cancelled =
            || if self.is_cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) };
        unless_cancelled()?;
        let mut files = Files::new(saves, simulation)?;
        simulation.start()?;
        for done in 1..=self.plan.frames {
            if simulation.take_stop()? {
                break;
            }
            unless_cancelled().and_then(|()| simulation.step())?;
            if done % self.plan.every == 0 {
                files.series.iter_mut().try_for_each(|series| series.add(simulation, done / self.plan.every - 1))?;
            }
        }
        simulation.finish()?;
        files.last.iter().try_for_each(|(fields, path)| simulation.save(fields, path))?;
        files.series.iter_mut().try_for_each(Series::list)
    }

    fn compile(&self, overrides: &Overrides) -> Result<Scene, CompileError> {
        let options = self.scene.options();
        match overrides[..] {
            [] => Ok(self.scene.clone()),
            _ => self
                .scene
                .with_options(&Options { overrides: [&options.overrides[..], overrides].concat(), ..options.clone() }),
        }
    }

    /// Only the compiler can tell what an expression gives.
    fn param_value(&self, constants: &Overrides, position: usize, text: &str) -> anyhow::Result<Vec<Const>> {
        let param = &self.scene.params()[position];
        if let Some(plain) = plain_value(param, text) {
            return Ok(vec![plain]);
        }
        let overrides = [&constants[..], &[(param.name.clone(), text.into())]].concat();
        self.param_values.get(&overrides, || Ok(self.compile(&overrides)?.params()[position].default.clone()))
    }
}

/// What a run saves.
struct Files<'a> {
    last: Vec<&'a (String, PathBuf)>,
    series: Vec<Series<'a>>,
}

impl<'a> Files<'a> {
    fn new(saves: &'a [(String, PathBuf)], simulation: &Simulation) -> anyhow::Result<Files<'a>> {
        let mut files = Files { last: Vec::new(), series: Vec::new() };
        for save @ (fields, path) in saves {
            if let Some(sequence) = Sequence::parse(path) {
                files.series.push(Series::new(fields, sequence, simulation)?);
                continue;
            }
            let folder = path.with_file_name("");
            std::fs::create_dir_all(&folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
            simulation.check_save(fields, path)?;
            files.last.push(save);
        }
        Ok(files)
    }
}

fn seed_from(text: &str) -> anyhow::Result<u64> {
    text.parse().ok().context("a seed is a whole number from 0 to 2^64 - 1")
}

/// Of a number or a choice that surely suits the parameter.
fn plain_value(param: &Param, text: &str) -> Option<Const> {
    match (&param.control, &param.default[..]) {
        (Control::Choice(names), [default]) => {
            Some(Const::integer(default.ty, names.iter().position(|name| name == text)? as i64))
        }
        (_, [Const { ty: Ty::I32, .. }]) => text.parse::<i32>().ok().map(Const::from),
        (_, [Const { ty: Ty::F32 | Ty::F64, .. }]) => {
            let number = text.parse().ok().filter(|&number: &f64| number == 0.0 || (number as f32).is_normal())?;
            Some(Const::number(Ty::F64, number))
        }
        _ => None,
    }
}

fn in_one_line(error: &anyhow::Error) -> String {
    let text = match error.downcast_ref() {
        Some(CompileError { sources, diagnostics }) => {
            format!("{}: {}", sources.locate(diagnostics[0].span), diagnostics[0].message)
        }
        None => format!("{error:#}"),
    };
    text.replace(['\r', '\n'], " ")
}
