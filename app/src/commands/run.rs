//! `run`, and the loop that `record` shares with it.

use std::process::ExitCode;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use vortica_runtime::{Engine, Error, Simulation};

use super::outputs::Outputs;
use super::{compile, prepare, say, wrong_call};
use crate::cli::{Common, Run};

/// What a shell reports for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// A wrapper such as `timeout` passes one interrupt on twice.
const SAME_INTERRUPT: Duration = Duration::from_millis(500);

static INTERRUPTED_AT: OnceLock<Instant> = OnceLock::new();

pub fn run(run: &Run, common: &Common) -> anyhow::Result<ExitCode> {
    let mut simulation =
        Simulation::new(prepare(&Engine::new(common.engine_options()), &compile(&run.scene, common)?)?);
    let outputs = play(run, &mut simulation, |_| Ok(()))?;
    outputs.finish(&mut simulation).map(|()| status(run, &simulation))
}

pub fn status(run: &Run, simulation: &Simulation) -> ExitCode {
    if simulation.frame() as u32 == run.frames {
        return ExitCode::SUCCESS;
    }
    eprintln!("note: interrupted after frame {} of {}", simulation.frame(), run.frames);
    INTERRUPTED.into()
}

/// The present frame's place among those that `--skip` and `--every` keep, if it is one of them.
pub fn picture_number(run: &Run, simulation: &Simulation) -> Option<u32> {
    let frames = (simulation.frame() as u32).checked_sub(run.skip)?;
    (frames / run.every).checked_sub(1).filter(|_| frames % run.every == 0)
}

pub fn require_pictures(Run { frames, skip, every, .. }: &Run, done: &str) -> anyhow::Result<()> {
    if frames.saturating_sub(*skip) >= every.get() {
        return Ok(());
    }
    Err(wrong_call(format!("no frame would be {done} with --frames {frames}, --skip {skip} and --every {every}")))
}

/// Runs the scene until its last frame or Ctrl-C, and lets `observe` see it after each frame.
pub fn play<'a>(
    run: &'a Run,
    simulation: &mut Simulation,
    mut observe: impl FnMut(&mut Simulation) -> anyhow::Result<()>,
) -> anyhow::Result<Outputs<'a>> {
    let mut outputs = Outputs::new(run, simulation)?;
    // The first one lets the frame end, so that files hold a whole one. A second does not wait.
    ctrlc::set_handler(|| {
        if INTERRUPTED_AT.get_or_init(Instant::now).elapsed() > SAME_INTERRUPT {
            std::process::exit(INTERRUPTED.into());
        }
    })?;
    // It shows on a terminal only.
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} frames, {eta} left").expect("a valid template");
    let progress = ProgressBar::new(run.frames.into()).with_style(style).with_finish(ProgressFinish::AndClear);
    let advance = |simulation: &mut Simulation, work: fn(&mut Simulation) -> Result<(), Error>| {
        let outcome = work(simulation);
        let lines = simulation.take_output();
        if !lines.is_empty() {
            progress.suspend(|| say(&lines.join("\n")))?;
        }
        anyhow::Ok(outcome?)
    };
    advance(simulation, Simulation::start)?;
    for _ in (0..run.frames).take_while(|_| INTERRUPTED_AT.get().is_none()) {
        advance(simulation, Simulation::step)?;
        observe(simulation)?;
        outputs.after_frame(simulation)?;
        progress.inc(1);
    }
    advance(simulation, Simulation::finish).map(|()| outputs)
}
