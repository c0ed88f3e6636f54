//! Carries out the window's orders on the simulation's thread.

use std::sync::Arc;

use anyhow::{Context, bail};
use vortica_runtime::{Action, Const, Error, FRAMES_A_SECOND, Simulation, Snapshot, Take};
use vortica_web::Opening;

use super::tasks::{Recording, Replay};
use super::worker::Worker;
use super::{Order, Report};
use crate::editor::background::lock;
use crate::export::export;
use crate::plot_files;
use crate::studio::{Specification, Studio};

const NOT_STARTED: &str = "the scene has not started";

impl Worker<'_> {
    pub(super) fn obey(&mut self, order: Order) {
        let writes_a_file = order.writes_a_file();
        let outcome = self.carry_out(order);
        self.conclude(outcome);
        if writes_a_file {
            self.report(Report::WritingEnded);
        }
    }

    fn conclude(&self, outcome: anyhow::Result<Option<Report>>) {
        match outcome {
            Ok(report) => report.into_iter().for_each(|report| self.report(report)),
            Err(error) if matches!(error.downcast_ref(), Some(Error::Cancelled)) => {}
            Err(error) => self.report(Report::Failed(format!("{error:#}"))),
        }
    }

    fn simulation(&mut self) -> anyhow::Result<&mut Simulation> {
        self.simulation.as_mut().context(NOT_STARTED)
    }

    fn carry_out(&mut self, order: Order) -> anyhow::Result<Option<Report>> {
        let done = |verb: &str, path: &std::path::Path| Ok(Some(Report::Done(format!("{verb} {}", path.display()))));
        match order {
            Order::Set(name, value) => self.set(name, &value),
            Order::Press(label) => {
                // A reload may just have removed it.
                if self.simulation()?.program().scene().buttons().iter().any(|it| it.label == label) && self.can_run() {
                    self.note_view();
                    self.act(Action::Press(label));
                }
            }
            Order::BeginStroke => {
                self.note_view();
                let position = self.simulation()?.setup().len();
                self.mark(position);
            }
            Order::Draw(stroke) => self.draw_stroke(stroke),
            Order::KeepStroke(stroke, number) => {
                self.marks.last_written = number;
                self.simulation()?.setup_mut().push(stroke);
            }
            Order::Rewind(frame) => self.rewind(frame)?,
            Order::Seek(frame) => return self.seek(frame),
            Order::StepBack => return self.simulation().map(|it| it.frame() - 1).and_then(|frame| self.seek(frame)),
            Order::Restore(snapshot) => self.restore(&snapshot).map(|()| self.begin_anew())?,
            Order::Pin(names) => self.simulation()?.pin(names),
            Order::Budget(bytes) => {
                self.history.set_budget(bytes);
                if self.history.snapshots().is_empty() {
                    self.keep_history();
                }
            }
            Order::FindNan | Order::Record { .. } | Order::Render(..)
                if self.recording.is_some() || self.replay.is_some() =>
            {
                bail!("wait for the recording or search that is under way, or cancel it")
            }
            Order::FindNan => {
                let simulation = self.simulation.as_ref().context(NOT_STARTED)?;
                let take = self.history.up_to_first_nan(simulation);
                self.begin_replay(Replay::finding_nan(self.engine, simulation.program(), take, self.is_halted)?);
            }
            Order::Render(capture, take) => {
                let program = self.simulation()?.program().clone();
                self.begin_replay(Replay::rendering(self.engine, &program, capture, take)?);
            }
            Order::Record { capture, seconds, from_start } => {
                let recording = Recording::new(self.engine, capture, seconds, || {
                    if from_start {
                        self.start();
                    }
                    let simulation = self.simulation()?;
                    // Pinned fields outlast the reset, so the take must hold them.
                    Ok(if from_start && simulation.pinned().is_empty() {
                        Take::from_start(simulation)
                    } else {
                        Take::from_here(simulation)?
                    })
                })?;
                (self.recording, self.noted_view) = (Some(recording.after(&self.charts)), None);
                lock(&self.mailbox.requests).is_playing = true;
            }
            Order::FinishTask => self.finish_recording(),
            Order::CancelTask => (self.recording, self.replay) = (None, None),
            Order::Screenshot(path) => {
                let size = lock(&self.mailbox.requests).framing.context(NOT_STARTED)?.size;
                let plain =
                    Specification { size, fps: FRAMES_A_SECOND, samples: 1, is_transparent: false, quality: None };
                let mut studio = Studio::new(vortica_services::gpu_of(self.engine), &path, plain)?;
                studio.charts.clone_from(&self.charts);
                studio.shoot(self.simulation()?)?;
                return studio.finish().and(done("saved", &path));
            }
            Order::Export(name, path) => {
                self.simulation()?.save(&name, &path)?;
                return done("saved", &path);
            }
            Order::SavePlots(charts, path) => return plot_files::save(&charts, &path).and(done("saved", &path)),
            Order::SavePage(path) => {
                let simulation = self.simulation.as_ref().context(NOT_STARTED)?;
                let (seed, params) = (simulation.program().seed(), Some(simulation.param_values()));
                let opening = Opening { seed, checkpoint: None, params };
                let notes = export(self.engine, simulation.program().scene(), opening, &path)?;
                return Ok(Some(Report::Done(
                    [vec![format!("exported {}", path.display())], notes].concat().join("; "),
                )));
            }
            Order::SaveCheckpoint(path) => {
                self.simulation()?.snapshot()?.save(&path)?;
                return done("saved", &path);
            }
            Order::LoadCheckpoint(path) => {
                self.restore(&Snapshot::load(&path)?)?;
                self.begin_anew();
                return done("went on from", &path);
            }
            Order::SaveTake(take, path) => {
                take.save(&path)?;
                self.report(Report::TakeSaved(take));
                return done("saved", &path);
            }
            Order::LoadTake(path) => return Ok(Some(Report::TakeOpened(Arc::new(Take::load(&path)?)))),
        }
        Ok(None)
    }

    pub(super) fn set(&mut self, name: String, value: &[Const]) {
        let params = self.simulation.iter().flat_map(|simulation| simulation.program().scene().params());
        // A reload may just have removed or retyped it.
        if params.into_iter().any(|param| param.name == name && param.default.len() == value.len()) {
            self.act(Action::Set(name, value.iter().map(|number| number.as_f64()).collect()));
            self.report_params();
        }
    }

    pub(super) fn report_params(&self) {
        self.simulation
            .iter()
            .for_each(|simulation| self.report(Report::ParamValues(simulation.param_values().to_vec())));
    }

    /// So that the user can come back to it.
    fn keep_the_present(&mut self) -> anyhow::Result<()> {
        let is_whole_and_latest = self.can_run() && !self.is_cut_short && !self.is_rewound;
        if let Some(simulation) = self.simulation.as_mut().filter(|_| is_whole_and_latest) {
            self.history.keep(simulation)?;
        }
        Ok(())
    }

    /// Replays the way there from the last snapshot before it.
    fn seek(&mut self, frame: i32) -> anyhow::Result<Option<Report>> {
        self.keep_the_present()?;
        let simulation = self.simulation.as_ref().context(NOT_STARTED)?;
        let Some(take) = self.history.up_to(simulation, frame).filter(|_| frame >= 0) else {
            return Ok(Some(Report::Done("nothing is kept from before this frame".into())));
        };
        self.finish_recording();
        self.recover();
        self.is_started = self.advance(|simulation| take.begin(simulation));
        self.advance(|simulation| {
            let replayed =
                (0..take.frames()).try_for_each(|_| take.step(simulation)).and_then(|()| simulation.take_stop());
            simulation.take_output();
            replayed.map(drop)
        });
        (self.is_rewound, self.noted_view) = (true, None);
        self.report_params();
        Ok(None)
    }

    fn rewind(&mut self, frame: i32) -> anyhow::Result<()> {
        self.keep_the_present()?;
        let Some(snapshot) = self.history.nearest(frame).cloned() else { return Ok(()) };
        if !(self.is_rewound && self.simulation()?.frame() == snapshot.frame()) {
            self.restore(&snapshot)?;
        }
        self.is_rewound = true;
        Ok(())
    }

    pub(super) fn restore(&mut self, snapshot: &Snapshot) -> anyhow::Result<()> {
        self.simulation()?.restore(snapshot)?;
        self.finish_recording();
        self.recover();
        (self.is_started, self.noted_view) = (self.advance(|_| Ok(())), None);
        self.report_params();
        Ok(())
    }

    fn begin_replay(&mut self, replay: Replay) {
        let mut requests = lock(&self.mailbox.requests);
        (requests.is_playing, requests.replay_canceller) = (false, Some(replay.simulation.canceller()));
        self.replay = Some(replay);
    }

    pub(super) fn advance_replay(&mut self) {
        let outcome = self.replay.as_mut().map_or(Ok(None), Replay::advance);
        if !matches!(outcome, Ok(None)) {
            self.replay = None;
        }
        self.conclude(outcome);
    }

    pub(super) fn record_frame(&mut self) {
        let (Some(recording), Some(simulation)) = (&mut self.recording, &mut self.simulation) else { return };
        let (outcome, progress) = (recording.after_frame(simulation), recording.progress());
        if outcome.is_err() || progress.done >= progress.total {
            self.finish_recording();
        }
        self.conclude(outcome.map(|()| None));
    }

    pub(super) fn finish_recording(&mut self) {
        if let Some((take, outcome)) = self.recording.take().filter(|it| it.progress().done > 0).map(Recording::finish)
        {
            self.report(Report::Taken(take));
            self.conclude(outcome.map(Some));
        }
    }
}
