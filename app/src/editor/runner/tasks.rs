//! Work that lasts many frames: recording the live run, and replaying a take beside it to render it or find a NaN.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use vortica_runtime::{Action, Backend, Engine, Error, FRAMES_A_SECOND, Program, Simulation, Take};

use vortica_services::Charts;

use super::{Capture, Progress, Report, Task};
use crate::editor::problem::Problem;
use crate::studio::Studio;

struct Film {
    studio: Studio,
    every: u32,
    path: PathBuf,
}

impl Film {
    fn new(engine: &Engine, Capture { path, specification, every }: Capture) -> anyhow::Result<Film> {
        Ok(Film { studio: Studio::new(vortica_services::gpu_of(engine), &path, specification)?, every, path })
    }

    fn after_frame(&mut self, simulation: &mut Simulation, done: u32) -> anyhow::Result<()> {
        self.studio.watch(simulation)?;
        if done > 0 && done.is_multiple_of(self.every) { self.studio.shoot(simulation) } else { Ok(()) }
    }

    fn finish(self) -> anyhow::Result<Report> {
        self.studio.finish().map(|()| Report::Done(format!("recorded {}", self.path.display())))
    }
}

pub struct Recording {
    film: Film,
    take: Take,
    frames: u32,
}

impl Recording {
    /// `begin` gives the empty take. It runs only once the file is known to be writable.
    pub fn new(
        engine: &Engine,
        capture: Capture,
        seconds: f64,
        begin: impl FnOnce() -> anyhow::Result<Take>,
    ) -> anyhow::Result<Recording> {
        Ok(Recording {
            film: Film::new(engine, capture)?,
            take: begin()?,
            frames: (seconds * FRAMES_A_SECOND).round().max(1.0) as u32,
        })
    }

    /// Its charts go on from these.
    pub fn after(mut self, charts: &Charts) -> Recording {
        self.film.studio.charts.clone_from(charts);
        self
    }

    pub fn note(&mut self, simulation: &Simulation, action: &Action) {
        self.take.record(simulation, Some(action));
    }

    pub fn after_frame(&mut self, simulation: &mut Simulation) -> anyhow::Result<()> {
        self.take.record(simulation, None);
        self.film.after_frame(simulation, self.take.frames())
    }

    pub fn progress(&self) -> Progress {
        Progress { task: Task::Recording, done: self.take.frames(), total: self.frames }
    }

    /// The take is kept even if the file cannot be written, and the file even if the device took its last picture along.
    pub fn finish(mut self) -> (Arc<Take>, anyhow::Result<Report>) {
        let lacks = format!("{} ends early", self.film.path.display());
        let last_picture = self.film.studio.collect().context(lacks);
        let outcome = match (self.film.finish(), last_picture) {
            (Ok(report), last_picture) => last_picture.map(|()| report),
            (Err(error), Ok(())) => Err(error),
            (Err(error), Err(cause)) => Err(error.context(cause.root_cause().to_string())),
        };
        (Arc::new(self.take), outcome)
    }
}

/// It has a simulation of its own, so the user's stays as it is.
pub struct Replay {
    pub simulation: Simulation,
    take: Arc<Take>,
    /// Without it, the replay looks for a NaN.
    film: Option<Film>,
    /// Frames, once it has begun.
    done: Option<u32>,
    /// Whether the frame after the take, which did not end, is replayed too.
    is_halted: bool,
}

impl Replay {
    pub fn rendering(engine: &Engine, program: &Program, capture: Capture, take: Arc<Take>) -> anyhow::Result<Replay> {
        let film = Some(Film::new(engine, capture)?);
        Ok(Replay { simulation: Simulation::new(program.clone()), take, film, done: None, is_halted: false })
    }

    pub fn finding_nan(engine: &Engine, program: &Program, take: Take, is_halted: bool) -> anyhow::Result<Replay> {
        let engine = engine.with_backend(if program.is_on_gpu() { Backend::Gpu } else { Backend::Cpu });
        let simulation = Simulation::new(engine.prepare(&program.scene().stopping_on_nan()?)?);
        Ok(Replay { simulation, is_halted, take: Arc::new(take), film: None, done: None })
    }

    pub fn progress(&self) -> Progress {
        let task = if self.film.is_some() { Task::Rendering } else { Task::FindingNan };
        Progress { task, done: self.done.unwrap_or(0), total: self.take.frames() }
    }

    /// Runs one frame. Gives the outcome after the last.
    pub fn advance(&mut self) -> anyhow::Result<Option<Report>> {
        let simulation = &mut self.simulation;
        let outcome = match self.done {
            None => self.take.begin(simulation),
            Some(_) => self.take.step(simulation),
        };
        let done = *self.done.insert(self.done.map_or(0, |done| done + 1));
        let is_last = done >= self.take.frames();
        let outcome =
            outcome.and_then(|()| if is_last && self.film.is_none() { self.take.act(simulation) } else { Ok(()) });
        let outcome = outcome.and_then(|()| if is_last && self.is_halted { simulation.step() } else { Ok(()) });
        match outcome.and_then(|()| simulation.finish()) {
            Err(fault @ Error::Fault(_)) if self.film.is_none() => {
                return Ok(Some(Report::Found(Problem::of_error(&fault, simulation.program().scene().sources()))));
            }
            outcome => outcome?,
        }
        simulation.take_output();
        if let Some(film) = &mut self.film {
            film.after_frame(simulation, done)?;
        }
        if !is_last {
            return Ok(None);
        }
        let frames = format!("frames {} to {}", self.take.first_frame(), simulation.frame());
        self.film
            .take()
            .map_or(Ok(Report::Done(format!("no NaN or infinity came up in {frames}"))), Film::finish)
            .map(Some)
    }
}
