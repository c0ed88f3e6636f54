//! One open scene: decides when its text is compiled, and gathers what the threads report for the panels to show.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use vortica_runtime::{Canvas, Const, Engine, Gpu, Options, Program};

use super::background::Waker;
use super::charts::Charts;
use super::compiler::{Compiler, Outcome};
use super::document::{Document, Side};
use super::meter::Speed;
use super::problem::Problem;
use super::runner::{Report, Runner};
use super::watcher::Watcher;
use crate::scene_source::SceneSource;

const TYPING_PAUSE: Duration = Duration::from_millis(350);
/// Lets the writes of one save settle.
const SAVE_PAUSE: Duration = Duration::from_millis(40);
/// A save in place begins by emptying the file, and loading that would drop every field.
const EMPTY_FILE_PAUSE: Duration = Duration::from_secs(1);
const MAX_CONSOLE_LINES: usize = 2000;

/// What outlives a session.
pub struct Services {
    pub engine: Engine,
    pub gpu: Gpu,
    pub waker: Waker,
}

pub struct Session {
    pub document: Document,
    pub runner: Runner,
    /// The last good program.
    pub program: Option<Program>,
    /// Parallel to the program's parameters.
    pub param_values: Vec<Vec<Const>>,
    pub picture: Option<Canvas>,
    pub frame: i32,
    pub speed: Option<Speed>,
    /// What the last reload did, and how long it took.
    pub summary: Option<(String, Duration)>,
    /// Why the newest text is not what runs.
    pub errors: Vec<Problem>,
    /// Why nothing runs.
    pub fault: Option<Problem>,
    /// Why changes on disk are not being followed.
    pub file_trouble: Option<Problem>,
    pub printed: VecDeque<String>,
    pub charts: Charts,
    /// Counts faults, so that each is brought into view once.
    pub fault_count: u64,
    compiler: Compiler,
    watcher: Result<Watcher, Problem>,
    compile_at: Option<Instant>,
    /// When the files last changed, until they have been read.
    files_changed_at: Option<Instant>,
    read_at: Option<Instant>,
}

impl Session {
    pub fn new(source: SceneSource, options: Options, services: &Services) -> Session {
        let mut session = Session {
            document: Document::new(source),
            runner: Runner::new(services.gpu.clone(), services.waker.clone()),
            program: None,
            param_values: Vec::new(),
            picture: None,
            frame: 0,
            speed: None,
            summary: None,
            errors: Vec::new(),
            fault: None,
            file_trouble: None,
            printed: VecDeque::new(),
            charts: Charts::default(),
            fault_count: 0,
            compiler: Compiler::new(services.engine.clone(), options, services.waker.clone()),
            watcher: Watcher::new(services.waker.clone()).map_err(cannot_watch),
            compile_at: None,
            files_changed_at: None,
            read_at: None,
        };
        session.compile(false);
        session
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        let watching = self.watcher.as_ref().err().filter(|_| self.document.file().is_some());
        self.errors.iter().chain(&self.fault).chain(&self.file_trouble).chain(watching)
    }

    pub fn can_run(&self) -> bool {
        self.program.is_some() && self.fault.is_none()
    }

    pub fn is_running(&self) -> bool {
        self.can_run() && self.runner.is_playing()
    }

    pub fn note_typing(&mut self) {
        self.compile_at = Some(Instant::now() + TYPING_PAUSE);
    }

    /// Reloads now, whether or not anything changed.
    pub fn reload(&mut self) {
        self.read_file();
        self.compile(true);
    }

    pub fn read_file(&mut self) {
        let error = self.document.read_again().err();
        self.file_trouble = error.map(|it| Problem::general(format!("cannot read {}: {it}", self.document.name())));
    }

    pub fn resolve_conflict(&mut self, winner: Side) {
        self.document.resolve_conflict(winner);
        self.compile(false);
    }

    pub fn save_to(&mut self, path: &Path) -> std::io::Result<()> {
        self.document.save_to(path)?;
        self.file_trouble = None;
        self.compile(false);
        Ok(())
    }

    fn compile(&mut self, is_forced: bool) {
        self.compile_at = None;
        self.compiler.submit(self.document.source(), is_forced);
    }

    /// Takes in the threads' news. Returns whether there is anything new to show.
    pub fn receive(&mut self) -> bool {
        let mut has_news = false;
        while let Some(outcome) = self.compiler.take_outcome() {
            self.accept_outcome(outcome);
            has_news = true;
        }
        while let Some(report) = self.runner.take_report() {
            self.accept_report(report);
            has_news = true;
        }
        let now = Instant::now();
        if self.watcher.as_ref().is_ok_and(Watcher::take_change) {
            (self.files_changed_at, self.read_at) = (Some(now), Some(now + SAVE_PAUSE));
        }
        if self.read_at.take_if(|at| *at <= now).is_some() {
            self.follow_files(now);
            has_news = true;
        }
        if self.compile_at.is_some_and(|at| at <= now) {
            self.compile(false);
        }
        has_news
    }

    /// When [`Session::receive`] is next due, if no thread has news before then.
    pub fn next_deadline(&mut self) -> Option<Instant> {
        [self.compile_at, self.read_at, self.runner.hurry(Instant::now())].into_iter().flatten().min()
    }

    fn follow_files(&mut self, now: Instant) {
        let is_empty = self.document.file().is_some_and(|file| file.metadata().is_ok_and(|it| it.len() == 0));
        match self.files_changed_at.take().map(|at| at + EMPTY_FILE_PAUSE) {
            Some(later) if is_empty && later > now => self.read_at = Some(later),
            _ => {
                self.read_file();
                self.compile(false);
            }
        }
    }

    fn accept_outcome(&mut self, outcome: Outcome) {
        self.watch(&outcome.files);
        match outcome.result {
            Ok(program) => {
                self.errors.clear();
                self.runner.load(program, outcome.began);
            }
            Err(errors) => self.errors = errors,
        }
    }

    fn watch(&mut self, files: &[PathBuf]) {
        if let (Ok(watcher), Some(_)) = (&mut self.watcher, self.document.file())
            && let Err(error) = watcher.watch(files)
        {
            self.watcher = Err(cannot_watch(error));
        }
    }

    fn accept_report(&mut self, report: Report) {
        match report {
            Report::Loaded(program, values) => {
                self.charts.follow(program.scene().plots());
                (self.program, self.param_values, self.summary) = (Some(program), values, None);
            }
            Report::Summary(text, took) => self.summary = Some((text, took)),
            Report::ParamValues(values) => self.param_values = values,
            Report::Progress(frame, speed) => (self.frame, self.speed) = (frame, speed),
            Report::Printed(lines) => {
                self.printed.extend(lines.iter().flat_map(|text| text.split('\n')).map(String::from));
                self.printed.drain(..self.printed.len().saturating_sub(MAX_CONSOLE_LINES));
            }
            Report::Plotted(frame, readings) => self.charts.add(frame, readings),
            Report::Picture(canvas) => {
                if let Some(old) = self.picture.replace(canvas) {
                    self.runner.give_back(old);
                }
            }
            Report::Refused(problem) => self.errors.push(problem),
            Report::Halted(problem) => {
                self.fault = Some(problem);
                self.fault_count += 1;
            }
            Report::Recovered => self.fault = None,
        }
    }
}

fn cannot_watch(error: notify::Error) -> Problem {
    Problem::general(format!("saves from other editors are not noticed ({error}); reload to read them"))
}
