//! Compiles on a thread of its own. The newest text wins, and text that was compiled last time yields nothing.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::Instant;

use vortica_runtime::{Diagnostic, Engine, Options, Program, Scene, Sources};

use super::background::{self, Waker};
use super::problem::Problem;
use crate::panics::contain_panic;
use crate::scene_source::SceneSource;

pub struct Compiler {
    jobs: Option<Sender<Job>>,
    outcomes: Receiver<Outcome>,
    thread: JoinHandle<()>,
    options: Options,
    waker: Waker,
}

pub struct Job {
    pub source: SceneSource,
    pub engine: Engine,
    /// Whether it has an outcome even if nothing changed.
    pub is_forced: bool,
    /// What runs now, if that must move to this engine even though the text has errors.
    pub running: Option<Scene>,
    pub began: Instant,
}

pub struct Outcome {
    /// Every file that the scene is made of, also when it has errors.
    pub files: Vec<PathBuf>,
    pub result: Result<Program, Vec<Problem>>,
    pub began: Instant,
}

impl Compiler {
    pub fn new(options: Options, waker: Waker) -> Compiler {
        let (jobs, inbox) = mpsc::channel();
        let (outbox, outcomes) = mpsc::channel();
        let worker = Worker { options: options.clone(), inbox, outbox, waker: waker.clone(), reported: None };
        Compiler { jobs: Some(jobs), outcomes, thread: background::spawn("compiler", || worker.run()), options, waker }
    }

    /// Forgets the jobs so far, and their outcomes.
    pub fn start_over(&mut self) {
        let old = std::mem::replace(self, Compiler::new(self.options.clone(), self.waker.clone()));
        background::spawn("closing", || drop(old));
    }

    pub fn submit(&self, job: Job) {
        if let Some(jobs) = &self.jobs {
            jobs.send(job).expect("the compiler outlives its handle");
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
    data: Vec<(PathBuf, vortica_files::Stamp)>,
    diagnostics: Vec<Diagnostic>,
}

impl Fingerprint {
    fn new(sources: &Sources, diagnostics: &[Diagnostic]) -> Fingerprint {
        let files = sources.files.iter().filter(|file| !file.is_override);
        let files = files.map(|file| (file.path.clone(), file.text.clone())).collect();
        let data = sources.data.iter().map(|path| (path.clone(), vortica_files::stamp(path))).collect();
        Fingerprint { files, data, diagnostics: diagnostics.to_vec() }
    }
}

struct Worker {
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
            if let Err(message) = contain_panic(|| while !self.attempt(&mut job) {}) {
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
        let texts = fingerprint.files.iter().map(|(path, _)| path);
        let files: Vec<PathBuf> = texts.chain(fingerprint.data.iter().map(|(path, _)| path)).cloned().collect();
        let prepare =
            |scene: &Scene| job.engine.prepare(scene).map_err(|error| vec![Problem::of_error(&error, scene.sources())]);
        let result = match compiled {
            Ok(scene) => prepare(&scene),
            Err(error) => {
                if let Some(running) = &job.running {
                    self.report(Outcome { files: files.clone(), result: prepare(running), began: job.began });
                }
                Err(error.diagnostics.iter().map(|it| Problem::of_diagnostic(it, &error.sources)).collect())
            }
        };
        if self.catch_up(job) {
            return false;
        }
        self.reported = Some(fingerprint);
        self.report(Outcome { files, result, began: job.began });
        true
    }

    /// Replaces `job` with the newest one that waits, if there is any.
    fn catch_up(&self, job: &mut Job) -> bool {
        let mut is_replaced = false;
        for newer in self.inbox.try_iter() {
            *job = Job {
                is_forced: job.is_forced || newer.is_forced,
                running: newer.running.or(job.running.take()),
                ..newer
            };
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
