//! The loop over frames that `run` and `record` share.

use crate::status::Status;
use std::cell::Cell;
use std::path::Path;

use vortica_runtime::{Error, Scene, Simulation, Snapshot, Take};

use super::outputs::Outputs;
use super::{complain, is_closed_pipe, noting_fallback, progress_bar, say, wrong_call};
use crate::cli::{Common, Run};
use crate::interrupts;
use crate::scene_source::{FIRST_RELEASE, SceneSource};

const DEFAULT_FRAMES: u32 = 60;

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

    pub fn compile(&self, common: &Common) -> anyhow::Result<Scene> {
        compile_for(&self.run.scene, self.checkpoint.as_ref(), self.take.as_ref(), common)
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

    /// Runs the scene until its last frame, `stop()`, an interrupt or output that cannot be printed, and shows `watch` the
    /// first state and each frame, with whether that is kept.
    pub fn play(
        &self,
        simulation: &mut Simulation,
        mut watch: impl FnMut(&mut Simulation, bool) -> anyhow::Result<()>,
    ) -> anyhow::Result<(Outputs<'a>, Status)> {
        let mut outputs = Outputs::new(self, simulation)?;
        // The frame may end first, so that files hold a whole one.
        interrupts::defer(|| {});
        let progress = progress_bar(self.frames.into(), "frames");
        // The status to end with, once `print` has failed.
        let unread: Cell<Option<Status>> = Cell::new(None);
        let advance = |simulation: &mut Simulation, work: &dyn Fn(&mut Simulation) -> Result<(), Error>| {
            let outcome = work(simulation);
            let lines = simulation.take_output();
            if !lines.is_empty() && unread.get().is_none() {
                unread.set(progress.suspend(|| say(&lines.join("\n")).err().map(status_without_output)));
            }
            anyhow::Ok(outcome?)
        };
        advance(simulation, &|simulation| noting_fallback(simulation, |simulation| self.begin(simulation)))?;
        watch(simulation, false)?;
        let mut status = Status::Success;
        for done in 1..=self.frames {
            if simulation.take_stop()? {
                break;
            } else if interrupts::has_come() {
                progress
                    .suspend(|| complain(&format!("note: interrupted after frame {} of {}", done - 1, self.frames)));
                status = Status::Interrupted;
                break;
            } else if let Some(unread) = unread.get() {
                status = unread;
                break;
            }
            advance(simulation, &|simulation| match &self.take {
                Some(take) => take.step(simulation),
                None => simulation.step(),
            })?;
            let number = self.picture_number(done);
            watch(simulation, number.is_some())?;
            outputs.after_frame(simulation, number)?;
            progress.inc(1);
        }
        advance(simulation, &Simulation::finish)?;
        let lost_lines = unread.get().filter(|&unread| unread == Status::Failure && !interrupts::has_come());
        Ok((outputs, lost_lines.unwrap_or(status)))
    }
}

/// A gallery scene is run as the first release had it, if that is what the stored files are of.
pub fn compile_for(
    scene: &Path,
    checkpoint: Option<&Snapshot>,
    take: Option<&Take>,
    common: &Common,
) -> anyhow::Result<Scene> {
    let (source, options) = (SceneSource::find(scene)?, common.options());
    let Some(released) = source.as_first_released() else { return Ok(source.compile(&options)?) };
    let name = scene.display();
    let noted = |scene: Scene| {
        complain(&format!("note: running `{name}@{FIRST_RELEASE}`, the scene that the stored file was made with"));
        scene
    };
    if checkpoint.map(Snapshot::version).or(take.map(Take::version)) == Some(1) {
        return Ok(released.compile(&options).map(noted)?);
    }
    // Such a run may have been stored again since.
    let Some(state) = checkpoint.or(take.and_then(Take::first_state)) else { return Ok(source.compile(&options)?) };
    match source.compile(&options) {
        Ok(scene) if state.suits(&scene) => Ok(scene),
        other => Ok(released.compile(&options).ok().filter(|it| state.suits(it)).map(noted).map_or(other, Ok)?),
    }
}

/// A reader may have had enough, but a closed terminal or a full disk loses lines.
fn status_without_output(error: std::io::Error) -> Status {
    if is_closed_pipe(&error) {
        return Status::ClosedPipe;
    }
    complain(&format!("error: cannot print, so the run ends here: {error}"));
    Status::Failure
}
