//! The loop over frames that `run` and `record` share.

use std::cell::Cell;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use vortica_runtime::{Error, Simulation, Snapshot, Take};

use super::outputs::Outputs;
use super::{CLOSED_PIPE, is_closed_pipe, noting_fallback, say, wrong_call};
use crate::cli::Run;

const DEFAULT_FRAMES: u32 = 60;
/// What a shell reports for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;
/// A wrapper such as `timeout` passes one interrupt on twice.
const SAME_INTERRUPT: Duration = Duration::from_millis(500);

static INTERRUPTED_AT: OnceLock<Instant> = OnceLock::new();

/// Where a run begins, what drives it, and how long it lasts.
pub struct Schedule<'a> {
    pub run: &'a Run,
    checkpoint: Option<Snapshot>,
    take: Option<Take>,
    frames: u32,
}

impl<'a> Schedule<'a> {
    pub fn new(run: &'a Run) -> Result<Schedule<'a>, Error> {
        let checkpoint = run.resume.as_deref().map(Snapshot::load).transpose()?;
        let take = run.input.as_deref().map(Take::load).transpose()?;
        let rest_of = |take: &Take| {
            let passed = checkpoint.as_ref().map_or(0, |it| it.frame().saturating_sub(take.first_frame()));
            take.frames().saturating_sub(passed.max(0) as u32)
        };
        let frames = run.frames.or(take.as_ref().map(rest_of)).unwrap_or(DEFAULT_FRAMES);
        Ok(Schedule { run, checkpoint, take, frames })
    }

    pub fn require_pictures(&self, done: &str) -> anyhow::Result<()> {
        let (frames, Run { skip, every, .. }) = (self.frames, self.run);
        if frames.saturating_sub(*skip) >= every.get() {
            return Ok(());
        }
        Err(wrong_call(format!("no frame would be {done} with --frames {frames}, --skip {skip} and --every {every}")))
    }

    /// A frame's place among those that `--skip` and `--every` keep, if it is one of them.
    fn picture_number(&self, frames_done: u32) -> Option<u32> {
        let frames = frames_done.checked_sub(self.run.skip)?;
        (frames / self.run.every).checked_sub(1).filter(|_| frames % self.run.every == 0)
    }

    fn begin(&self, simulation: &mut Simulation) -> Result<(), Error> {
        match (&self.checkpoint, &self.take) {
            (Some(checkpoint), take) => {
                simulation.restore(checkpoint)?;
                if take.is_none() {
                    simulation.release_controls();
                }
                simulation.load_given_files()
            }
            (None, Some(take)) if take.has_fields() => {
                take.begin(simulation).and_then(|()| simulation.load_given_files())
            }
            (None, Some(take)) => take.begin(simulation),
            (None, None) => simulation.start(),
        }
    }

    /// Runs the scene until its last frame, `stop()`, Ctrl-C or a closed pipe, and lets `draw` see the frames that are
    /// kept.
    pub fn play(
        &self,
        simulation: &mut Simulation,
        mut draw: impl FnMut(&mut Simulation) -> anyhow::Result<()>,
    ) -> anyhow::Result<(Outputs<'a>, ExitCode)> {
        let mut outputs = Outputs::new(self, simulation)?;
        // The first one lets the frame end, so that files hold a whole one. A second does not wait.
        ctrlc::set_handler(|| {
            if INTERRUPTED_AT.get_or_init(Instant::now).elapsed() > SAME_INTERRUPT {
                std::process::exit(INTERRUPTED.into());
            }
        })?;
        // It shows on a terminal only.
        let style =
            ProgressStyle::with_template("{wide_bar} {pos}/{len} frames, {eta} left").expect("a valid template");
        let progress = ProgressBar::new(self.frames.into()).with_style(style).with_finish(ProgressFinish::AndClear);
        let is_unread = Cell::new(false);
        let advance = |simulation: &mut Simulation, work: &dyn Fn(&mut Simulation) -> Result<(), Error>| {
            let outcome = work(simulation);
            let lines = simulation.take_output();
            if !lines.is_empty() {
                match progress.suspend(|| say(&lines.join("\n"))) {
                    Err(error) if is_closed_pipe(&error) => is_unread.set(true),
                    said => said?,
                }
            }
            anyhow::Ok(outcome?)
        };
        advance(simulation, &|simulation| noting_fallback(simulation, |simulation| self.begin(simulation)))?;
        let mut status = ExitCode::SUCCESS;
        for done in 1..=self.frames {
            if simulation.take_stop()? {
                break;
            } else if is_unread.get() {
                status = CLOSED_PIPE.into();
                break;
            } else if INTERRUPTED_AT.get().is_some() {
                progress.suspend(|| eprintln!("note: interrupted after frame {} of {}", done - 1, self.frames));
                status = INTERRUPTED.into();
                break;
            }
            advance(simulation, &|simulation| match &self.take {
                Some(take) => take.step(simulation),
                None => simulation.step(),
            })?;
            let number = self.picture_number(done);
            number.map_or(Ok(()), |_| draw(simulation))?;
            outputs.after_frame(simulation, number)?;
            progress.inc(1);
        }
        advance(simulation, &Simulation::finish).map(|()| (outputs, status))
    }
}
