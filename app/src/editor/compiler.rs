//! Compiles on a thread of its own. The newest text wins, and text that was compiled last time yields nothing.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::Instant;

use vortica_runtime::{Diagnostic, Engine, Options, Program, Sources};

use super::background::{self, Waker};
use super::problem::Problem;
use crate::scene_source::SceneSource;

pub struct Compiler {
    jobs: Option<Sender<Job>>,
    outcomes: Receiver<Outcome>,
    thread: JoinHandle<()>,
}

struct Job {
    source: SceneSource,
    is_forced: bool,
    began: Instant,
}

pub struct Outcome {
    /// Every file that the scene is made of, also when it has errors.
    pub files: Vec<PathBuf>,
    pub result: Result<Program, Vec<Problem>>,
    pub began: Instant,
}

impl Compiler {
    pub fn new(engine: Engine, options: Options, waker: Waker) -> Compiler {
        let (jobs, inbox) = mpsc::channel();
        let (outbox, outcomes) = mpsc::channel();
        let worker = Worker { engine, options, inbox, outbox, waker, reported: None };
        Compiler { jobs: Some(jobs), outcomes, thread: background::spawn("compiler", || worker.run()) }
    }

    /// A forced job has an outcome even if nothing changed.
    pub fn submit(&self, source: SceneSource, is_forced: bool) {
        if let Some(jobs) = &self.jobs {
            jobs.send(Job { source, is_forced, began: Instant::now() }).expect("the compiler outlives its handle");
        }
    }

    pub fn take_outcome(&self) -> Option<Outcome> {
        self.outcomes.try_recv().ok()
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        self.jobs = None;
        background::await_end(&self.thread, || {});
    }
}

/// All that an outcome depends on. The diagnostics tell a missing file from an empty one.
#[derive(PartialEq)]
struct Fingerprint {
    files: Vec<(PathBuf, String)>,
    diagnostics: Vec<Diagnostic>,
}

impl Fingerprint {
    fn new(sources: &Sources, diagnostics: &[Diagnostic]) -> Fingerprint {
        let files = sources.files.iter().filter(|file| !file.is_override);
        let files = files.map(|file| (file.path.clone(), file.text.clone())).collect();
        Fingerprint { files, diagnostics: diagnostics.to_vec() }
    }
}

struct Worker {
    engine: Engine,
    options: Options,
    inbox: Receiver<Job>,
    outbox: Sender<Outcome>,
    waker: Waker,
    reported: Option<Fingerprint>,
}

impl Worker {
    fn run(mut self) {
        while let Ok(mut job) = self.inbox.recv() {
            self.catch_up(&mut job);
            if let Err(message) = background::contain_panic(|| while !self.attempt(&mut job) {}) {
                self.reported = None;
                let result = Err(vec![Problem::general(message)]);
                self.report(Outcome { files: vec![job.source.path], result, began: job.began });
            }
        }
    }

    /// Whether the job is done with. If not, it has become a newer one.
    fn attempt(&mut self, job: &mut Job) -> bool {
        let compiled = job.source.compile(&self.options);
        let fingerprint = match &compiled {
            Ok(scene) => Fingerprint::new(scene.sources(), &[]),
            Err(error) => Fingerprint::new(&error.sources, &error.diagnostics),
        };
        if !job.is_forced && self.reported.as_ref() == Some(&fingerprint) {
            return true;
        }
        if self.catch_up(job) {
            return false;
        }
        let result = match compiled {
            Ok(scene) => self.engine.prepare(&scene).map_err(|error| vec![Problem::of_error(&error, scene.sources())]),
            Err(error) => Err(error.diagnostics.iter().map(|it| Problem::of_diagnostic(it, &error.sources)).collect()),
        };
        if self.catch_up(job) {
            return false;
        }
        let files = fingerprint.files.iter().map(|(path, _)| path.clone()).collect();
        self.reported = Some(fingerprint);
        self.report(Outcome { files, result, began: job.began });
        true
    }

    /// Replaces `job` with the newest one that waits, if there is any.
    fn catch_up(&self, job: &mut Job) -> bool {
        let mut is_replaced = false;
        for newer in self.inbox.try_iter() {
            *job = Job { is_forced: job.is_forced || newer.is_forced, ..newer };
            is_replaced = true;
        }
        is_replaced
    }

    fn report(&self, outcome: Outcome) {
        if self.outbox.send(outcome).is_ok() {
            self.waker.wake();
        }
    }
}
