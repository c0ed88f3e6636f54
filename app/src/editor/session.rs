//! One open scene: decides when its text is compiled, and gathers what the threads report for the panels to show.

mod fit;
mod strokes;
mod texts;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use vortica_runtime::{Backend, Const, Engine, Options, Printed, Program, Take, read_text};
use vortica_services::{Canvas, Charts, Cut, Projection, Readout, Statistics};

use super::background::Waker;

use super::compiler::{Compiler, Job, Outcome};
use super::consent::Consent;
use super::document::{Document, Side};
use super::fitting::Fitting;
use super::meter::Speed;
use super::problem::Problem;
use super::profile::Profile;
use super::runner::{Cells, Finding, Load, Order, Past, Progress, Query, Report, Runner, Task};
use super::watcher::Watcher;

const TYPING_PAUSE: Duration = Duration::from_millis(350);
/// Between the reloads of a number that is being dragged.
const DRAG_PAUSE: Duration = Duration::from_millis(50);
/// Lets the writes of one save settle.
const SAVE_PAUSE: Duration = Duration::from_millis(40);
/// A save in place begins by emptying the file, and loading that would drop every field.
const EMPTY_FILE_PAUSE: Duration = Duration::from_secs(1);
const MAX_CONSOLE_LINES: usize = 2000;
const WITHHELD: &str = "not run, as it reads files outside its folder; reload to be asked about them";

/// What outlives a session.
#[derive(Clone)]
pub struct Services {
    pub engine: Engine,
    pub waker: Waker,
}

/// The latest answers to the panels' queries.
#[derive(Default)]
pub struct Findings {
    pub readouts: Vec<Readout>,
    pub statistics: Vec<(String, Statistics)>,
    pub window: Option<Cells>,
    pub activity: Vec<(Cells, u64)>,
    pub is_nan_drawn: bool,
    /// Changes whenever a window or an activity comes.
    pub version: u64,
}

pub struct Session {
    pub document: Document,
    /// The used files that have been opened.
    pub modules: Vec<Document>,
    /// Which of those the code pane shows, if any.
    tab: Option<usize>,
    strokes_written: u64,
    pub runner: Runner,
    /// The last good program.
    pub program: Option<Program>,
    /// Parallel to the program's parameters.
    pub param_values: Vec<Vec<Const>>,
    pub picture: Option<Canvas>,
    /// Of that picture.
    pub projection: Option<Projection>,
    /// The slices in the picture.
    pub cuts: Vec<Cut>,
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
    module_trouble: Option<Problem>,
    pub printed: VecDeque<Printed>,
    pub charts: Charts,
    pub profile: Profile,
    pub past: Past,
    pub findings: Findings,
    /// What the panels ask in this layout.
    pub queries: Vec<Query>,
    pub is_profiling: bool,
    pub task: Option<Progress>,
    /// With the `load_count` of its program.
    pub fitting: Option<(Fitting, u64)>,
    /// The last one that was recorded or opened.
    pub take: Option<Arc<Take>>,
    /// Whether no file holds it.
    pub is_take_unsaved: bool,
    pub consent: Consent,
    /// Where the NaN finder found the first one.
    pub first_nan: Option<Problem>,
    /// What was last done, for the status line.
    pub notice: Option<String>,
    /// Why something that the user asked for was not done, until they are told.
    pub failure: Option<String>,
    pub pinned: Vec<String>,
    /// Changes with the program.
    pub load_count: u64,
    pub services: Services,
    /// What to tell the next program that is put in place.
    after_load: Vec<Order>,
    /// Counts faults, so that each is brought into view once.
    pub fault_count: u64,
    compiler: Compiler,
    /// Of runners whose device was lost. One may still be finishing a recording.
    last_reports: Vec<Receiver<Report>>,
    watcher: Result<Watcher, Problem>,
    /// Those that the scene reads.
    files: Vec<PathBuf>,
    compile_at: Option<Instant>,
    /// When the files last changed, until they have been read.
    files_changed_at: Option<Instant>,
    read_at: Option<Instant>,
}

impl Session {
    pub fn new(document: Document, options: Options, services: &Services, is_playing: bool) -> Session {
        let mut session = Session {
            document,
            modules: Vec::new(),
            tab: None,
            strokes_written: 0,
            projection: None,
            cuts: Vec::new(),
            runner: Runner::new(services.engine.clone(), services.waker.clone(), is_playing),
            program: None,
            param_values: Vec::new(),
            picture: None,
            frame: 0,
            speed: None,
            summary: None,
            errors: Vec::new(),
            fault: None,
            file_trouble: None,
            module_trouble: None,
            printed: VecDeque::new(),
            charts: Charts::default(),
            profile: Profile::default(),
            past: Past::default(),
            findings: Findings::default(),
            queries: Vec::new(),
            is_profiling: false,
            task: None,
            fitting: None,
            take: None,
            is_take_unsaved: false,
            consent: Consent::new(&options),
            first_nan: None,
            notice: None,
            failure: None,
            pinned: Vec::new(),
            load_count: 0,
            services: services.clone(),
            after_load: Vec::new(),
            fault_count: 0,
            compiler: Compiler::new(options, services.waker.clone()),
            last_reports: Vec::new(),
            watcher: Watcher::new(services.waker.clone()).map_err(cannot_watch),
            files: Vec::new(),
            compile_at: None,
            files_changed_at: None,
            read_at: None,
        };
        session.compile(false);
        session
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        let watching = self.watcher.as_ref().err().filter(|_| self.document.file().is_some());
        let others = [&self.fault, &self.first_nan, &self.file_trouble, &self.module_trouble];
        self.errors.iter().chain(others.into_iter().flatten()).chain(watching)
    }

    pub fn can_run(&self) -> bool {
        self.program.is_some() && self.fault.is_none()
    }

    pub fn is_running(&self) -> bool {
        self.can_run() && self.runner.is_playing()
    }

    pub fn note_typing(&mut self) {
        // A reload would take away the notice that says why the text stays as it was.
        if !self.shows_a_built_in_module() {
            self.compile_at = Some(Instant::now() + TYPING_PAUSE);
        }
    }

    pub fn note_dragging(&mut self) {
        self.compile_at.get_or_insert(Instant::now() + DRAG_PAUSE);
    }

    /// The state goes along.
    pub fn set_backend(&mut self, backend: Backend) {
        self.services.engine = self.services.engine.with_backend(backend);
        self.move_to_engine();
    }

    /// Goes on from the last snapshot, after the device was lost.
    pub fn replace_engine(&mut self, engine: Engine, is_playing: bool) {
        let runner = Runner::new(engine.clone(), self.services.waker.clone(), is_playing && self.runner.is_playing());
        let mut lost = std::mem::replace(&mut self.runner, runner);
        self.last_reports.push(lost.divert_reports());
        super::background::spawn("closing", || drop(lost));
        // What was compiled for the lost device must not reach the new runner.
        self.compiler.start_over();
        self.fitting = None;
        self.consent.drop_withheld();
        let params = self.program.iter().flat_map(|program| program.scene().params()).zip(&self.param_values);
        let restore = self.past.latest.clone().map(Order::Restore);
        self.after_load = restore
            .into_iter()
            .chain(params.map(|(param, value)| Order::Set(param.name.clone(), value.clone())))
            .collect();
        self.after_load.push(Order::Pin(self.pinned.clone()));
        (self.services.engine, self.picture, self.fault, self.task) = (engine, None, None, None);
        self.move_to_engine();
    }

    fn move_to_engine(&mut self) {
        let running = self.program.as_ref().map(|program| program.scene().clone());
        self.compiler.submit(Job { running, ..self.job(true) });
    }

    fn job(&self, is_forced: bool) -> Job {
        Job {
            source: self.document.source(),
            module_texts: self.module_texts(),
            strokes_written: self.strokes_written,
            engine: self.services.engine.clone(),
            is_forced,
            running: None,
            began: Instant::now(),
        }
    }

    /// Reloads now, whether or not anything changed.
    pub fn reload(&mut self) {
        self.read_file();
        self.consent.drop_withheld();
        self.consent.forget_refusals();
        self.compile(true);
    }

    pub fn allow_outside_files(&mut self) {
        if let Some(program) = self.consent.allow() {
            self.load(program, self.strokes_written, Instant::now());
        }
    }

    /// Ends the run, and waits for a recording or a file that is being written.
    pub fn close(&mut self) {
        self.fitting = None;
        self.receive_reports();
        self.runner.close(self.task.is_some_and(|progress| progress.task == Task::Recording));
        self.receive_reports();
    }

    pub fn read_file(&mut self) {
        let outcome = self.document.read_again();
        self.note_reading(outcome);
    }

    fn note_reading(&mut self, outcome: std::io::Result<()>) {
        self.file_trouble =
            outcome.err().map(|it| Problem::general(format!("cannot read {}: {it}", self.document.name())));
        self.module_trouble = self.read_modules();
    }

    pub fn resolve_conflict(&mut self, winner: Side) {
        self.documents_mut().find(|it| it.has_conflict()).into_iter().for_each(|it| it.resolve_conflict(winner));
        self.compile(false);
    }

    pub fn save_to(&mut self, path: &Path) -> std::io::Result<()> {
        self.write_values();
        self.document.save_to(path)?;
        self.file_trouble = None;
        self.compile(false);
        Ok(())
    }

    fn compile(&mut self, is_forced: bool) {
        self.compile_at = None;
        self.compiler.submit(self.job(is_forced));
    }

    /// Takes in the threads' news. Returns whether there is anything new to show.
    pub fn receive(&mut self) -> bool {
        let mut has_news = false;
        while let Some(outcome) = self.compiler.take_outcome() {
            self.accept_outcome(outcome);
            has_news = true;
        }
        has_news |= self.receive_reports();
        has_news |= self.follow_fit();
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

    fn receive_reports(&mut self) -> bool {
        let outlives_a_device = |report: &Report| {
            matches!(report, Report::Taken(_) | Report::TakeSaved(_) | Report::Done(_) | Report::Failed(_))
        };
        let last = self.last_reports.iter().flat_map(Receiver::try_iter).filter(outlives_a_device);
        let mut last = last.collect::<Vec<_>>().into_iter();
        let mut has_news = false;
        while let Some(report) = last.next().or_else(|| self.runner.take_report()) {
            self.accept_report(report);
            has_news = true;
        }
        has_news
    }

    /// When [`Session::receive`] is next due, if no thread has news before then.
    pub fn next_deadline(&mut self) -> Option<Instant> {
        [self.compile_at, self.read_at, self.runner.hurry(Instant::now())].into_iter().flatten().min()
    }

    fn follow_files(&mut self, now: Instant) {
        // A folder may have gone, or been made again.
        self.watch();
        let read = self.document.file().map(read_text);
        match self.files_changed_at.take().map(|at| at + EMPTY_FILE_PAUSE) {
            Some(later) if later > now && matches!(&read, Some(Ok(text)) if text.is_empty()) => {
                self.read_at = Some(later)
            }
            _ => {
                let outcome = read.map_or(Ok(()), |read| self.document.accept_file(read));
                self.note_reading(outcome);
                self.compile(false);
            }
        }
    }

    fn accept_outcome(&mut self, outcome: Outcome) {
        self.files = outcome.files;
        self.watch();
        self.consent.drop_withheld();
        match outcome.result.map(|program| self.consent.admit(program)) {
            Ok(Some(program)) => self.load(program, outcome.strokes_written, outcome.began),
            Ok(None) => self.errors = vec![Problem::general(WITHHELD)],
            Err(errors) => self.errors = errors,
        }
    }

    fn load(&mut self, program: Program, strokes_written: u64, began: Instant) {
        self.errors.clear();
        self.runner.load(Load { program, strokes_written, began }, std::mem::take(&mut self.after_load));
    }

    fn watch(&mut self) {
        if let (Ok(watcher), Some(_)) = (&mut self.watcher, self.document.file())
            && let Err(error) = watcher
                .watch(&Vec::from_iter(self.files.iter().filter(|it| !vortica_services::is_built_in(it)).cloned()))
        {
            self.watcher = Err(cannot_watch(error));
        }
    }

    fn accept_report(&mut self, report: Report) {
        match report {
            Report::Loaded(program, values) => {
                self.charts.follow(program.scene());
                (self.program, self.param_values, self.summary) = (Some(program), values, None);
                (self.profile, self.first_nan, self.notice) = (Profile::default(), None, None);
                self.load_count += 1;
            }
            Report::Summary(text, took) => self.summary = Some((text, took)),
            Report::ParamValues(values) => self.param_values = values,
            Report::Progress(frame, speed) => (self.frame, self.speed) = (frame, speed),
            Report::Past(past) => self.past = past,
            Report::Profiled(launches) => {
                self.program.iter().for_each(|program| self.profile.add_frame(&launches, program.scene().sources()));
            }
            Report::Answered(answer) => self.findings.accept(answer),
            Report::Task(task) => self.task = task,
            Report::Taken(take) => (self.take, self.is_take_unsaved) = (Some(take), true),
            Report::TakeOpened(take) => (self.take, self.is_take_unsaved) = (Some(take), false),
            Report::TakeSaved(saved) => {
                self.is_take_unsaved &= !self.take.as_ref().is_some_and(|take| Arc::ptr_eq(take, &saved));
            }
            Report::WritingEnded => {}
            Report::Found(problem) => {
                self.notice = Some(problem.message.clone());
                (self.first_nan, self.fault_count) = (Some(problem), self.fault_count + 1);
            }
            Report::BegunAnew => {
                let was_found = self.first_nan.take().is_some();
                self.notice.take_if(|_| was_found);
                self.findings.is_nan_drawn = false;
            }
            Report::Done(what) => self.notice = Some(what),
            // Each may say where a result was kept.
            Report::Failed(why) => match &mut self.failure {
                Some(earlier) if !earlier.contains(&why) => *earlier += &format!("\n\n{why}"),
                Some(_) => {}
                None => self.failure = Some(why),
            },
            Report::Printed(lines) => {
                for printed in lines {
                    self.printed
                        .extend(printed.text.split('\n').map(|line| Printed { text: line.into(), ..printed.clone() }));
                }
                self.printed.drain(..self.printed.len().saturating_sub(MAX_CONSOLE_LINES));
            }
            Report::Plotted(frame, readings) => self.charts.add(frame, &readings, Charts::LIVE_FRAMES),
            Report::Picture(canvas, projection, cuts) => {
                self.cuts = cuts;
                self.projection = Some(projection);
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

impl Findings {
    fn accept(&mut self, answer: Finding) {
        match answer {
            Finding::Readouts(readouts) => self.readouts = readouts,
            Finding::IsNanDrawn(is_drawn) => self.is_nan_drawn = is_drawn,
            Finding::Statistics(statistics) => self.statistics = statistics,
            Finding::Window(cells) => (self.window, self.version) = (Some(cells), self.version + 1),
            Finding::Activity(activity) => (self.activity, self.version) = (activity, self.version + 1),
        }
    }
}

fn cannot_watch(error: notify::Error) -> Problem {
    Problem::general(format!("saves from other editors are not noticed ({error}); reload to read them"))
}
