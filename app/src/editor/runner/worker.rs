//! The simulation's thread. It sleeps until there is a request, a frame is due, or the picture is out of date.

use std::mem;
use std::sync::PoisonError;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use vortica_runtime::{Action, Controls, Engine, Error, Reload, Simulation, Stroke, View};
use vortica_services::{Charts, History, Look, Painter, ViewMap, gpu_of, profile_launches, read_plots};

use super::inspector::Inspector;
use super::strokes::Marks;
use super::tasks::{Recording, Replay};
use super::{Errands, Framing, Load, Mailbox, Past, Report};
use crate::editor::background::{Waker, lock};
use crate::editor::meter::Meter;
use crate::editor::problem::Problem;
use crate::panics::contain_panic;

/// A profiled frame waits after each launch, so few are.
const PROFILE_INTERVAL: Duration = Duration::from_millis(100);
const HALF_DONE: &str =
    "the reload cut a frame short and left its fields half updated; rewind or reset for exact results";

pub(super) fn run(engine: &Engine, mailbox: &Mailbox, outbox: Sender<Report>, waker: &Waker) {
    let gpu = gpu_of(engine).expect("the window has a device");
    let mut worker = Worker {
        mailbox,
        outbox,
        engine,
        painter: Painter::new(gpu, Look { is_draft: gpu.is_software(), ..Look::default() }),
        charts: Charts::default(),
        simulation: None,
        is_started: false,
        is_halted: false,
        is_cut_short: false,
        is_rewound: false,
        has_changes: false,
        history: History::new(0),
        marks: Marks::default(),
        recording: None,
        replay: None,
        inspector: Inspector::new(),
        frame_due: Instant::now(),
        profile_due: Instant::now(),
        meter: Meter::default(),
        drawn: None,
        noted_view: None,
        view_map: ViewMap::default(),
    };
    while let Some((errands, controls)) = worker.wait() {
        if let Err(message) = contain_panic(|| worker.take_turn(errands, controls)) {
            worker.drop_the_run();
            worker.halt(Problem::general(message));
        }
        waker.wake();
    }
    worker.finish_recording();
    waker.wake();
}

pub(super) struct Worker<'a> {
    pub mailbox: &'a Mailbox,
    outbox: Sender<Report>,
    pub engine: &'a Engine,
    pub painter: Painter,
    /// For `chart` layers. The window has its own.
    pub charts: Charts,
    pub simulation: Option<Simulation>,
    /// Whether `on start` has run to its end.
    pub is_started: bool,
    pub is_halted: bool,
    /// Whether a cancel has left the fields half updated.
    pub is_cut_short: bool,
    /// Whether the history still holds what came after the present state.
    pub is_rewound: bool,
    /// Whether `on change` may be due.
    has_changes: bool,
    pub history: History,
    pub marks: Marks,
    pub recording: Option<Recording>,
    pub replay: Option<Replay>,
    pub inspector: Inspector,
    frame_due: Instant,
    profile_due: Instant,
    meter: Meter,
    /// That of the last picture, while that shows the present state.
    pub drawn: Option<Framing>,
    /// The last one in the history and the take.
    pub noted_view: Option<View>,
    pub view_map: ViewMap,
}

impl Worker<'_> {
    /// The errands, and the controls if a frame is to run. `None` once the runner is gone.
    fn wait(&mut self) -> Option<(Errands, Option<Controls>)> {
        let mut requests = lock(&self.mailbox.requests);
        while !requests.is_closed {
            let now = Instant::now();
            let can_run = self.can_run() && self.replay.is_none() && !requests.errands.replace_the_run();
            let wants_frame = can_run && (requests.is_playing || requests.single_steps > 0);
            if !(can_run && requests.is_playing) {
                self.meter.interrupt();
            }
            if wants_frame && self.frame_due <= now {
                self.frame_due = (self.frame_due + Duration::from_secs_f64(requests.pace.recip())).max(now);
                requests.single_steps = requests.single_steps.saturating_sub(1);
                let controls = requests.input.take(|uv| self.view_map.to_view(uv));
                return Some((mem::take(&mut requests.errands), Some(controls)));
            }
            let can_draw = self.needs_picture(requests.framing) && !requests.free_canvases.is_empty();
            let answers_due = self.inspector.next_due(&requests.queries, now).filter(|_| self.is_started);
            if can_draw
                || self.replay.is_some()
                || !requests.errands.is_empty()
                || answers_due.is_some_and(|at| at <= now)
            {
                return Some((mem::take(&mut requests.errands), None));
            }
            let changed = &self.mailbox.changed;
            requests = match answers_due.into_iter().chain(wants_frame.then_some(self.frame_due)).min() {
                Some(due) => changed.wait_timeout(requests, due - now).unwrap_or_else(PoisonError::into_inner).0,
                None => changed.wait(requests).unwrap_or_else(PoisonError::into_inner),
            };
        }
        None
    }

    /// After a panic the fields cannot be trusted, but a reset or a rewind can go on with the program.
    fn drop_the_run(&mut self) {
        (self.replay, self.is_started) = (None, false);
        self.simulation = self.simulation.take().map(|old| {
            let mut fresh = Simulation::new(old.program().clone());
            fresh.pin(old.pinned().into());
            lock(&self.mailbox.requests).canceller = Some(fresh.canceller());
            fresh
        });
        self.report_params();
    }

    /// Whether `on start` was cut short for an errand that did not start the run after all.
    fn is_stranded(&self) -> bool {
        let requests = lock(&self.mailbox.requests);
        self.simulation.is_some()
            && !self.is_started
            && !self.is_halted
            && !requests.errands.replace_the_run()
            && !requests.is_closed
    }

    pub fn can_run(&self) -> bool {
        self.is_started && !self.is_halted
    }

    fn take_turn(&mut self, errands: Errands, controls: Option<Controls>) {
        // A slider that was moved before a reload counts for it. An order that needs a scene waits for the first one.
        let (before, after) =
            if self.simulation.is_some() { (errands.orders, Vec::new()) } else { (Vec::new(), errands.orders) };
        before.into_iter().for_each(|order| self.obey(order));
        // One that lacks a stroke would take that back. A newer one is on its way.
        if let Some(load) = errands.load.filter(|load| load.strokes_written >= self.marks.last_written) {
            self.load(load);
        }
        after.into_iter().for_each(|order| self.obey(order));
        if errands.reset || self.is_stranded() {
            self.start();
        }
        if let Some(controls) = controls.filter(|_| self.can_run()) {
            self.step(controls);
        }
        self.apply_changes_while_paused();
        self.advance_replay();
        if self.can_run() && self.drawn.is_none() {
            self.plot();
        }
        self.draw();
        self.report_state();
    }

    fn apply_changes_while_paused(&mut self) {
        let change = Action::Change {};
        let is_paused = self.can_run() && !self.is_rewound && !lock(&self.mailbox.requests).is_playing;
        if is_paused && self.simulation.as_ref().is_some_and(|simulation| !simulation.is_needless(&change)) {
            self.note_view();
            if mem::take(&mut self.has_changes) {
                self.act(change);
            }
        }
    }

    fn report_state(&mut self) {
        let progress = self.recording.as_ref().map(Recording::progress).or(self.replay.as_ref().map(Replay::progress));
        self.report(Report::Task(progress));
        let Some(simulation) = &mut self.simulation else { return };
        let queries = lock(&self.mailbox.requests).queries.clone();
        let answers =
            if self.is_started { self.inspector.answer(&queries, simulation, self.view_map) } else { Vec::new() };
        let (lines, frame, snapshots) = (simulation.take_printed(), simulation.frame(), self.history.snapshots());
        let latest = snapshots.iter().rfind(|snapshot| snapshot.frame() <= frame).cloned();
        let past =
            Past { frames: snapshots.iter().map(|it| it.frame()).collect(), bytes: self.history.bytes(), latest };
        let state = [Report::Printed(lines), Report::Past(past), Report::Progress(frame, self.meter.speed())];
        answers.into_iter().map(Report::Answered).chain(state).for_each(|report| self.report(report));
    }

    fn load(&mut self, load: Load) {
        let setup: Vec<Stroke> = load.program.scene().setup().iter().map(|(stroke, _)| stroke.clone()).collect();
        let drawn = self.take_back_strokes(&setup);
        let simulation = self.simulation.get_or_insert_with(|| Simulation::new(load.program.clone()));
        let held = drawn.map(|_| mem::replace(simulation.setup_mut(), setup.clone()));
        lock(&self.mailbox.requests).canceller = Some(simulation.canceller());
        let result = simulation.reload(load.program);
        let loaded = Report::Loaded(simulation.program().clone(), simulation.param_values().to_vec());
        self.report(loaded);
        match result {
            Ok(reload) => {
                if self.is_cut_short && matches!(reload, Reload::Kept { .. } | Reload::Filled { .. }) {
                    // No replay of a take could do half a frame.
                    self.finish_recording();
                    self.report(Report::Done(HALF_DONE.into()));
                }
                self.recover();
                self.is_started = self.advance(|_| Ok(()));
                self.has_changes = true;
                if let (Some(drawn), Reload::Kept { .. } | Reload::Filled { .. }) = (drawn, &reload) {
                    self.draw_setup_from(drawn, setup);
                }
                if !matches!(reload, Reload::Kept { .. }) {
                    self.begin_anew();
                }
                let summary =
                    if reload == Reload::Started { reload.to_string() } else { format!("reloaded: {reload}") };
                self.report(Report::Summary(summary, load.began.elapsed()));
            }
            // The new program is in place, but its `on start` did not reach the end.
            Err(error @ (Error::Fault(_) | Error::LoopsCut(_) | Error::Cancelled)) => {
                self.is_started = false;
                self.begin_anew();
                self.fail(&error);
            }
            Err(error) if self.is_started => {
                self.simulation.iter_mut().zip(held).for_each(|(simulation, held)| *simulation.setup_mut() = held);
                self.report(Report::Refused(Problem::general(error.to_string())));
            }
            Err(error) => self.fail(&error),
        }
    }

    pub fn start(&mut self) {
        if self.simulation.is_some() {
            self.recover();
        }
        self.is_started = self.advance(Simulation::start);
        self.begin_anew();
    }

    /// The state no longer follows from its past, so no take or rewind can lead across this.
    pub fn begin_anew(&mut self) {
        self.finish_recording();
        self.history.clear();
        self.marks.clear();
        self.report(Report::BegunAnew);
        (self.is_rewound, self.noted_view) = (false, None);
        self.keep_history();
    }

    pub fn keep_history(&mut self) {
        let can_run = self.can_run();
        let Some(simulation) = self.simulation.as_mut().filter(|_| can_run) else { return };
        if let Err(error) = self.history.keep_up(simulation) {
            self.report(Report::Done(format!("no snapshot was kept for rewinding: {error}")));
        }
    }

    /// Does it, and notes it for rewinding and for the take. Returns whether all went well.
    pub fn act(&mut self, action: Action) -> bool {
        let Some(simulation) = &self.simulation else { return false };
        if mem::take(&mut self.is_rewound) {
            self.history.branch(simulation.frame());
            self.marks.branch(simulation.frame());
        }
        self.has_changes |= matches!(action, Action::Set(..) | Action::Look(_));
        if !matches!(action, Action::Hold(_)) || !simulation.is_needless(&action) {
            self.history.record(simulation, &action);
            self.recording.iter_mut().for_each(|recording| recording.note(simulation, &action));
        }
        self.advance(|simulation| simulation.act(&action))
    }

    pub fn note_view(&mut self) {
        let view = lock(&self.mailbox.requests).framing.map(|it| View::new(it.orbit, it.size));
        if let Some(view) = view.filter(|&view| self.noted_view.replace(view) != Some(view)) {
            self.act(Action::Look(view));
        }
    }

    fn step(&mut self, controls: Controls) {
        self.note_view();
        self.act(Action::Hold(controls.into()));
        let (began, mut launches, mut has_stopped) = (Instant::now(), None, false);
        let is_profiled = lock(&self.mailbox.requests).is_profiling && self.profile_due <= began;
        let is_done = self.advance(|simulation| {
            if is_profiled {
                launches = Some(profile_launches(simulation, 1)?)
            } else {
                simulation.step()?
            }
            simulation.take_stop().map(|stop| has_stopped = stop)
        });
        if !is_done {
            return;
        }
        self.is_cut_short = false;
        self.meter.record(began, Instant::now());
        if let Some(launches) = launches {
            self.profile_due = began + PROFILE_INTERVAL;
            self.report(Report::Profiled(launches));
        }
        self.keep_history();
        self.record_frame();
        if has_stopped {
            lock(&self.mailbox.requests).is_playing = false;
            self.report(Report::Done("the scene called `stop()`".into()));
            self.finish_recording();
        }
    }

    fn plot(&mut self) {
        let Some(simulation) = &mut self.simulation else { return };
        match read_plots(simulation).map(|readings| (simulation.frame(), readings)) {
            Ok((frame, readings)) => {
                self.charts.follow(simulation.program().scene());
                self.charts.add(frame, &readings, Charts::LIVE_FRAMES);
                self.report(Report::Plotted(frame, readings));
            }
            Err(error) => self.fail(&error),
        }
    }

    /// Does something that changes the state and waits for the device. Returns whether all went well.
    pub fn advance(&mut self, action: impl FnOnce(&mut Simulation) -> Result<(), Error>) -> bool {
        let Some(simulation) = &mut self.simulation else { return false };
        self.drawn = None;
        self.inspector.outdate();
        action(simulation).and_then(|()| simulation.finish()).inspect_err(|error| self.fail(error)).is_ok()
    }

    /// `None` for a cancel, which only makes way for the errand that waits.
    pub fn problem_of(&self, error: &Error) -> Option<Problem> {
        let sources = self.simulation.as_ref()?.program().scene().sources();
        (!matches!(error, Error::Cancelled)).then(|| Problem::of_error(error, sources))
    }

    fn fail(&mut self, error: &Error) {
        match self.problem_of(error) {
            Some(problem) => self.halt(problem),
            None => self.is_cut_short = true,
        }
    }

    /// The first fault is the one to show.
    pub fn halt(&mut self, problem: Problem) {
        if !mem::replace(&mut self.is_halted, true) || !self.is_started {
            self.report(Report::Halted(problem));
        }
    }

    pub fn recover(&mut self) {
        self.is_cut_short = false;
        if mem::take(&mut self.is_halted) {
            lock(&self.mailbox.requests).input.forget_past();
            self.report(Report::Recovered);
        }
    }

    pub fn report(&self, report: Report) {
        // This fails only once the runner is gone, and then the thread is about to end.
        let _ = self.outbox.send(report);
    }
}
