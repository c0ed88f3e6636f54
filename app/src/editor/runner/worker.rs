//! The simulation's thread. It sleeps until there is a request, a frame is due, or the picture is out of date.

use std::mem;
use std::sync::PoisonError;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use vortica_runtime::{Canvas, Controls, Error, Gpu, Painter, Reload, Simulation, ViewMap};

use super::{Errands, Load, Mailbox, Report, View};
use crate::editor::background::{Waker, contain_panic, lock};
use crate::editor::meter::Meter;
use crate::editor::problem::Problem;

const FRAME_PERIOD: Duration = Duration::from_nanos(1_000_000_000 / 60 + 1);

pub(super) fn run(gpu: &Gpu, mailbox: &Mailbox, outbox: Sender<Report>, waker: &Waker) {
    let mut worker = Worker {
        mailbox,
        outbox,
        painter: Painter::new(gpu),
        simulation: None,
        is_started: false,
        is_halted: false,
        frame_due: Instant::now(),
        meter: Meter::default(),
        drawn_view: None,
        view_map: None,
    };
    while let Some((errands, controls)) = worker.wait() {
        if let Err(message) = contain_panic(|| worker.take_turn(errands, controls)) {
            (worker.simulation, worker.is_started) = (None, false);
            worker.halt(Problem::general(message));
        }
        waker.wake();
    }
}

struct Worker<'a> {
    mailbox: &'a Mailbox,
    outbox: Sender<Report>,
    painter: Painter,
    simulation: Option<Simulation>,
    /// Whether `on start` has run to its end.
    is_started: bool,
    is_halted: bool,
    frame_due: Instant,
    meter: Meter,
    /// That of the last picture, while that shows the present state.
    drawn_view: Option<View>,
    view_map: Option<ViewMap>,
}

impl Worker<'_> {
    /// The errands, and the controls if a frame is to run. `None` once the runner is gone.
    fn wait(&mut self) -> Option<(Errands, Option<Controls>)> {
        let mut requests = lock(&self.mailbox.requests);
        while !requests.is_closed {
            let now = Instant::now();
            let can_run = self.can_run() && !requests.errands.replace_the_run();
            let wants_frame = can_run && (requests.is_playing || requests.single_steps > 0);
            if !(can_run && requests.is_playing) {
                self.meter.interrupt();
            }
            if wants_frame && self.frame_due <= now {
                self.frame_due = (self.frame_due + FRAME_PERIOD).max(now);
                requests.single_steps = requests.single_steps.saturating_sub(1);
                let controls = requests.input.take(|uv| self.view_map.as_ref().map_or(uv, |map| map.to_view(uv)));
                return Some((mem::take(&mut requests.errands), Some(controls)));
            }
            let can_draw = self.needs_picture(requests.view) && !requests.free_canvases.is_empty();
            if can_draw || !requests.errands.is_empty() {
                return Some((mem::take(&mut requests.errands), None));
            }
            let changed = &self.mailbox.changed;
            requests = if wants_frame {
                changed.wait_timeout(requests, self.frame_due - now).unwrap_or_else(PoisonError::into_inner).0
            } else {
                changed.wait(requests).unwrap_or_else(PoisonError::into_inner)
            };
        }
        None
    }

    fn can_run(&self) -> bool {
        self.is_started && !self.is_halted
    }

    fn needs_picture(&self, view: Option<View>) -> bool {
        self.is_started && view.is_some() && view != self.drawn_view
    }

    fn take_turn(&mut self, errands: Errands, controls: Option<Controls>) {
        if let Some(simulation) = self.simulation.as_mut().filter(|_| !errands.params.is_empty()) {
            for (name, value) in &errands.params {
                // It fails only for a parameter that a reload has just removed or retyped.
                let _ = simulation.set_param(name, value);
            }
            let values = simulation.param_values().to_vec();
            self.report(Report::ParamValues(values));
            self.drawn_view = None;
        }
        if let Some(load) = errands.load {
            self.load(load);
        }
        if errands.reset {
            self.start();
        }
        for label in &errands.presses {
            if self.can_run() && self.has_button(label) {
                self.advance(|simulation| simulation.press(label));
            }
        }
        if let Some(controls) = controls.filter(|_| self.can_run()) {
            self.step(controls);
        }
        if self.can_run() && self.drawn_view.is_none() {
            self.plot();
        }
        if let Some(simulation) = &mut self.simulation {
            let (lines, frame) = (simulation.take_output(), simulation.frame());
            self.report(Report::Printed(lines));
            self.report(Report::Progress(frame, self.meter.speed()));
        }
        self.draw();
    }

    fn has_button(&self, label: &str) -> bool {
        let buttons = self.simulation.iter().flat_map(|simulation| simulation.program().scene().buttons());
        buttons.into_iter().any(|button| button.label == label)
    }

    fn load(&mut self, load: Load) {
        let simulation = self.simulation.get_or_insert_with(|| Simulation::new(load.program.clone()));
        lock(&self.mailbox.requests).canceller = Some(simulation.canceller());
        let result = simulation.reload(load.program);
        let loaded = Report::Loaded(simulation.program().clone(), simulation.param_values().to_vec());
        self.report(loaded);
        match result {
            Ok(reload) => {
                self.recover();
                self.is_started = self.advance(|_| Ok(()));
                let summary =
                    if reload == Reload::Started { reload.to_string() } else { format!("reloaded: {reload}") };
                self.report(Report::Summary(summary, load.began.elapsed()));
            }
            // The new program is in place, but its `on start` did not reach the end.
            Err(error @ (Error::Fault(_) | Error::LoopsCut(_) | Error::Cancelled)) => {
                self.is_started = false;
                self.fail(&error);
            }
            Err(error) if self.is_started => self.report(Report::Refused(Problem::general(error.to_string()))),
            Err(error) => self.fail(&error),
        }
    }

    fn start(&mut self) {
        if self.simulation.is_some() {
            self.recover();
        }
        self.is_started = self.advance(Simulation::start);
    }

    fn step(&mut self, controls: Controls) {
        let began = Instant::now();
        let is_done = self.advance(|simulation| {
            simulation.set_controls(controls);
            simulation.step()
        });
        if is_done {
            self.meter.record(began, Instant::now());
        }
    }

    fn plot(&mut self) {
        let Some(simulation) = &mut self.simulation else { return };
        match simulation.read_plots().map(|readings| Report::Plotted(simulation.frame(), readings)) {
            Ok(report) => self.report(report),
            Err(error) => self.fail(&error),
        }
    }

    /// Does something that changes the state and waits for the device. Returns whether all went well.
    fn advance(&mut self, action: impl FnOnce(&mut Simulation) -> Result<(), Error>) -> bool {
        let Some(simulation) = &mut self.simulation else { return false };
        self.drawn_view = None;
        action(simulation).and_then(|()| simulation.finish()).inspect_err(|error| self.fail(error)).is_ok()
    }

    fn draw(&mut self) {
        let mut requests = lock(&self.mailbox.requests);
        let Some(view) = requests.view.filter(|&view| self.needs_picture(Some(view))) else { return };
        let Some(free) = requests.free_canvases.pop() else { return };
        drop(requests);
        self.drawn_view = Some(view);
        let problem = match contain_panic(|| self.paint(free, view)) {
            Ok(Ok(canvas)) => return self.report(Report::Picture(canvas)),
            Ok(Err(error)) => self.problem_of(&error),
            Err(message) => Some(Problem::general(message)),
        };
        lock(&self.mailbox.requests).free_canvases.push(None);
        if let Some(problem) = problem.filter(|_| !self.is_halted) {
            self.halt(problem);
        }
    }

    fn paint(&mut self, free: Option<Canvas>, View { size, orbit }: View) -> Result<Canvas, Error> {
        let canvas = match free.filter(|canvas| canvas.size() == size) {
            Some(canvas) => canvas,
            None => self.painter.canvas(size[0], size[1])?,
        };
        let simulation = self.simulation.as_mut().expect("only a simulation needs a picture");
        simulation.set_view(orbit, size);
        self.view_map = Some(simulation.draw(&mut self.painter, &canvas)?);
        self.painter.wait()?;
        Ok(canvas)
    }

    /// `None` for a cancel, which only makes way for the errand that waits.
    fn problem_of(&self, error: &Error) -> Option<Problem> {
        let sources = self.simulation.as_ref()?.program().scene().sources();
        (!matches!(error, Error::Cancelled)).then(|| Problem::of_error(error, sources))
    }

    fn fail(&mut self, error: &Error) {
        if let Some(problem) = self.problem_of(error) {
            self.halt(problem);
        }
    }

    fn halt(&mut self, problem: Problem) {
        self.is_halted = true;
        self.report(Report::Halted(problem));
    }

    fn recover(&mut self) {
        if mem::take(&mut self.is_halted) {
            lock(&self.mailbox.requests).input.forget_past();
            self.report(Report::Recovered);
        }
    }

    fn report(&self, report: Report) {
        // This fails only once the runner is gone, and then the thread is about to end.
        let _ = self.outbox.send(report);
    }
}
