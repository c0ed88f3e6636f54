//! Compiles on a thread of its own. The newest text wins, and text that was compiled last time yields nothing.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::Instant;

use vortica_runtime::{Diagnostic, Engine, Options, Program, Scene, Sources};

use super::background::{self, Waker};
use super::problem::Problem;
use crate::panics::contain_panic;
use crate::scene_source::{SceneSource, read_among};

pub struct Compiler {
    jobs: Option<Sender<Job>>,
    outcomes: Receiver<Outcome>,
    thread: JoinHandle<()>,
    options: Options,
    waker: Waker,
}

pub struct Job {
    pub source: SceneSource,
    /// Those of the used files that are open.
    pub module_texts: Vec<(PathBuf, String)>,
    /// How many strokes have been written into the text.
    pub strokes_written: u64,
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
    pub strokes_written: u64,
    pub began: Instant,
}

impl Compiler {
    pub fn new(options: Options, waker: Waker) -> Compiler {
        let (jobs, inbox) = mpsc::channel();
        let (outbox, outcomes) = mpsc::channel();
        let worker =
            Worker { options: options.clone(), inbox, outbox, waker: waker.clone(), reported: None, last: None };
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
    /// A stroke that is undone before it is compiled leaves the text as it was, but not the run.
    strokes_written: u64,
}

impl Fingerprint {
    fn new(sources: &Sources, diagnostics: &[Diagnostic], job: &Job) -> Fingerprint {
        let files = sources.files.iter().filter(|file| !file.is_override);
        let files = files.map(|file| (file.path.clone(), file.text.clone())).collect();
        let data = sources.data.iter().map(|path| (path.clone(), vortica_files::stamp(path))).collect();
        Fingerprint { files, data, diagnostics: diagnostics.to_vec(), strokes_written: job.strokes_written }
    }
}

struct Worker {
    options: Options,
    inbox: Receiver<Job>,
    outbox: Sender<Outcome>,
    waker: Waker,
    reported: Option<Fingerprint>,
    /// Its code serves again if only the drawing changes.
    last: Option<Program>,
}

impl Worker {
    fn run(mut self) {
        while let Ok(mut job) = self.inbox.recv() {
            self.catch_up(&mut job);
            if let Err(message) = contain_panic(|| while !self.attempt(&mut job) {}) {
                self.reported = None;
                let result = Err(vec![Problem::general(message)]);
                self.report(vec![job.source.path.clone()], result, &job);
            }
        }
    }

    /// Whether the job is done with. If not, it has become a newer one.
    fn attempt(&mut self, job: &mut Job) -> bool {
        let compiled = Scene::compile_with(
            &job.source.path,
            &job.source.text,
            &|path| read_among(&job.module_texts, path),
            &self.options,
        );
        let fingerprint = match &compiled {
            Ok(scene) => Fingerprint::new(scene.sources(), &[], job),
            Err(error) => Fingerprint::new(&error.sources, &error.diagnostics, job),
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
            Ok(scene) => {
                let same = self.last.as_ref().filter(|_| !job.is_forced).and_then(|last| last.with_setup_of(&scene));
                same.map_or_else(|| prepare(&scene), Ok)
            }
            Err(error) => {
                if let Some(running) = &job.running {
                    self.report(files.clone(), prepare(running), job);
                }
                Err(error.diagnostics.iter().map(|it| Problem::of_diagnostic(it, &error.sources)).collect())
            }
        };
        if self.catch_up(job) {
            return false;
        }
        self.reported = Some(fingerprint);
        self.report(files, result, job);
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

    fn report(&mut self, files: Vec<PathBuf>, result: Result<Program, Vec<Problem>>, job: &Job) {
        self.last = result.as_ref().ok().cloned();
        let outcome = Outcome { files, result, strokes_written: job.strokes_written, began: job.began };
        if self.outbox.send(outcome).is_ok() {
            self.waker.wake();
        }
    }
}
