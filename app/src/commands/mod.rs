//! The commands. Results go to standard output, and diagnostics and progress to standard error.

mod bench;
mod export;
mod fmt;
mod info;
mod inspect;
mod new;
mod outputs;
mod record;
mod run;
mod schedule;
mod sweep;
mod test;

use crate::status::Status;
use std::io::Write;
use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use vortica_capture::CaptureError;
use vortica_runtime::{CompileError, Engine, Error, Program, Scene, Simulation};

use crate::cli::{Cli, Command, Common};
use crate::scene_source::SceneSource;
use crate::terminal::{complain, say};
use crate::{editor, interrupts};

/// What the editor opens when no scene is named.
const FIRST_SCENE: &str = "ink";

pub fn dispatch(Cli { scene, command, common }: Cli) -> anyhow::Result<Status> {
    if matches!(command, None | Some(Command::Play { .. } | Command::Run(_) | Command::Record(_) | Command::Sweep(_))) {
        interrupts::catch()?;
    }
    match command {
        None => return open_window(scene.as_deref(), false, &common),
        Some(_) if scene.is_some() => return Err(wrong_call("the command comes first, as in `vortica run SCENE`")),
        Some(Command::Play { scene }) => return open_window(Some(&scene), true, &common),
        Some(Command::Fmt { paths, check }) => return fmt::fmt(&paths, check),
        Some(Command::Run(run)) => return run::run(&run, &common),
        Some(Command::Record(record)) => return record::record(&record, &common),
        Some(Command::Sweep(sweep)) => return sweep::sweep(sweep, &common),
        Some(Command::Test { paths }) => return test::test(&paths, &common),
        Some(Command::Check { scenes }) => return Ok(inspect::check(&scenes, &common)),
        Some(Command::Layout { scene, json }) => inspect::layout(&scene, json, &common)?,
        Some(Command::Export(export)) => export::export(&export, &common)?,
        Some(Command::Emit(emit)) => inspect::emit(emit, &common)?,
        Some(Command::Bench { scene, frames }) => bench::bench(&scene, frames.get(), &common)?,
        Some(Command::New { name }) => new::new(name)?,
        Some(Command::Module { name: None }) => {
            vortica_assets::module_names().chain(vortica_assets::module_part_names()).try_for_each(say)?
        }
        Some(Command::Module { name: Some(name) }) => {
            let missing = || wrong_call(format!("no built-in module is called `{name}`; `vortica module` names them"));
            say(vortica_assets::module(&name).ok_or_else(missing)?.trim_end())?
        }
        Some(Command::Info) => info::info()?,
        Some(Command::Reference) => say(vortica_services::analysis::library_page().trim_end())?,
        Some(Command::Lsp { .. }) => crate::lsp::serve()?,
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut <Cli as clap::CommandFactory>::command(), "vortica", &mut script);
            std::io::stdout().write_all(&script)?;
        }
        Some(Command::List) => vortica_scenes::gallery().iter().try_for_each(|scene| say(scene.name))?,
    }
    Ok(Status::Success)
}

fn open_window(scene: Option<&Path>, is_staged: bool, common: &Common) -> anyhow::Result<Status> {
    let source = SceneSource::find(scene.unwrap_or(FIRST_SCENE.as_ref()))?;
    let opening = editor::Opening { source, is_named: scene.is_some(), is_staged, options: common.options() };
    editor::open(opening, common.engine_options())?;
    Ok(if interrupts::has_come() { Status::Interrupted } else { Status::Success })
}

/// Shows an error, and gives the exit status for it.
pub fn report(error: &anyhow::Error) -> Status {
    let is_override =
        |errors: &CompileError| errors.diagnostics.iter().all(|mistake| errors.sources.file(mistake.span).is_override);
    let is_wrong_call = matches!(error.downcast_ref(), Some(Error::Request(_)))
        || matches!(error.downcast_ref(), Some(CaptureError::UnknownFormat { .. }))
        || error.downcast_ref().is_some_and(is_override);
    if error.downcast_ref().is_some_and(is_closed_pipe) {
        return Status::ClosedPipe;
    }
    let has_location =
        error.is::<CompileError>() || matches!(error.downcast_ref(), Some(Error::Fault(_) | Error::LoopsCut(_)));
    complain(&format!("{}{error:#}", if has_location { "" } else { "error: " }));
    if is_wrong_call { Status::WrongCall } else { Status::Failure }
}

fn is_closed_pipe(error: &std::io::Error) -> bool {
    error.kind() == std::io::ErrorKind::BrokenPipe
}

fn wrong_call(message: impl Into<String>) -> anyhow::Error {
    Error::Request(message.into()).into()
}

/// Gives the last error, and shows the others, since each may say where a result was kept.
fn report_all(outcomes: impl IntoIterator<Item = anyhow::Result<()>>) -> anyhow::Result<()> {
    let mut errors: Vec<_> = outcomes.into_iter().filter_map(Result::err).collect();
    let last = errors.pop();
    errors.iter().for_each(|error| _ = report(error));
    last.map_or(Ok(()), Err)
}

/// It shows on a terminal only.
fn progress_bar(length: u64, things: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{wide_bar}} {{pos}}/{{len}} {things}, {{eta}} left"));
    ProgressBar::new(length).with_style(style.expect("a valid template")).with_finish(ProgressFinish::AndClear)
}

fn compile(scene: &Path, common: &Common) -> anyhow::Result<Scene> {
    Ok(SceneSource::find(scene)?.compile(&common.options())?)
}

fn prepare(engine: &Engine, scene: &Scene) -> anyhow::Result<Program> {
    let program = engine.prepare(scene)?;
    program.fallback_reason().into_iter().for_each(say_why_cpu);
    Ok(program)
}

/// Runs what takes the fields' memory, which can make `auto` give the GPU up.
fn noting_fallback<T>(simulation: &mut Simulation, start: impl FnOnce(&mut Simulation) -> T) -> T {
    let was_on_gpu = simulation.program().is_on_gpu();
    let outcome = start(simulation);
    simulation.program().fallback_reason().filter(|_| was_on_gpu).into_iter().for_each(say_why_cpu);
    outcome
}

fn say_why_cpu(reason: &str) {
    complain(&format!("note: running on the CPU, since {reason}"));
}
