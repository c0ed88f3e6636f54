//! Simulates on a thread of its own. Requests wait in a mailbox, where a newer one replaces an older; reports come
//! back in order.
//!
//! Two canvases go back and forth: the window shows one while the other is drawn into.

mod worker;

use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use vortica_runtime::{Canceller, Canvas, Const, Gpu, Orbit, Program, Reading};

use super::background::{self, Waker, lock};
use super::input::InputLatch;
use super::meter::Speed;
use super::problem::Problem;

/// How long a reload waits for the running frame. Cutting a frame short leaves its fields half updated.
const RELOAD_PATIENCE: Duration = Duration::from_secs(1);
/// A cancel that comes just before a frame begins is missed, so it is repeated.
const CANCEL_INTERVAL: Duration = Duration::from_millis(20);

pub enum Report {
    /// This program is now in place.
    Loaded(Program, Vec<Vec<Const>>),
    /// What a start or reload did, and the time from the text to here.
    Summary(String, Duration),
    ParamValues(Vec<Vec<Const>>),
    Progress(i32, Option<Speed>),
    Printed(Vec<String>),
    /// What is plotted at this frame.
    Plotted(i32, Vec<Reading>),
    /// To be given back once another is shown.
    Picture(Canvas),
    /// A new program could not be put in place, and the old one goes on.
    Refused(Problem),
    /// Nothing runs until a reload or a reset.
    Halted(Problem),
    Recovered,
}

/// How the scene is to be seen.
#[derive(Clone, Copy, PartialEq)]
pub struct View {
    pub size: [u32; 2],
    pub orbit: Orbit,
}

struct Load {
    program: Program,
    began: Instant,
}

/// Requests that are carried out once.
#[derive(Default)]
struct Errands {
    load: Option<Load>,
    reset: bool,
    params: Vec<(String, Vec<Const>)>,
    presses: Vec<String>,
}

impl Errands {
    fn replace_the_run(&self) -> bool {
        self.load.is_some() || self.reset
    }

    fn is_empty(&self) -> bool {
        !self.replace_the_run() && self.params.is_empty() && self.presses.is_empty()
    }
}

#[derive(Default)]
struct Requests {
    errands: Errands,
    is_playing: bool,
    single_steps: u32,
    is_closed: bool,
    input: InputLatch,
    view: Option<View>,
    /// The canvases that the window is not showing. `None` is one that is yet to be made.
    free_canvases: Vec<Option<Canvas>>,
    /// Used only under the lock while an errand waits, so that it cannot hit that errand itself.
    canceller: Option<Canceller>,
}

impl Requests {
    fn cancel_running_work(&self) {
        if let Some(canceller) = &self.canceller {
            canceller.cancel();
        }
    }
}

struct Mailbox {
    requests: Mutex<Requests>,
    changed: Condvar,
}

pub struct Runner {
    mailbox: Arc<Mailbox>,
    reports: Receiver<Report>,
    cancel_at: Option<Instant>,
    thread: JoinHandle<()>,
}

impl Runner {
    pub fn new(gpu: Gpu, waker: Waker) -> Runner {
        let requests = Requests { is_playing: true, free_canvases: vec![None, None], ..Requests::default() };
        let mailbox = Arc::new(Mailbox { requests: Mutex::new(requests), changed: Condvar::new() });
        let (outbox, reports) = mpsc::channel();
        let shared = Arc::clone(&mailbox);
        let thread = background::spawn("simulation", move || worker::run(&gpu, &shared, outbox, &waker));
        Runner { mailbox, reports, cancel_at: None, thread }
    }

    fn request(&self, change: impl FnOnce(&mut Requests)) {
        change(&mut lock(&self.mailbox.requests));
        self.mailbox.changed.notify_one();
    }

    pub fn load(&mut self, program: Program, began: Instant) {
        self.request(|requests| requests.errands.load = Some(Load { program, began }));
        self.cancel_at.get_or_insert(Instant::now() + RELOAD_PATIENCE);
    }

    pub fn reset(&mut self) {
        self.request(|requests| (requests.errands.reset, requests.single_steps) = (true, 0));
        self.cancel_at = Some(Instant::now());
    }

    pub fn is_playing(&self) -> bool {
        lock(&self.mailbox.requests).is_playing
    }

    pub fn set_playing(&self, is_playing: bool) {
        self.request(|requests| {
            (requests.is_playing, requests.single_steps) = (is_playing, 0);
            requests.input.forget_past();
        });
    }

    /// Pauses, and runs one frame.
    pub fn step(&self) {
        self.request(|requests| (requests.is_playing, requests.single_steps) = (false, requests.single_steps + 1));
    }

    pub fn set_param(&self, name: &str, value: &[Const]) {
        self.request(|requests| {
            requests.errands.params.retain(|(other, _)| other != name);
            requests.errands.params.push((name.into(), value.into()));
        });
    }

    pub fn press(&self, label: String) {
        self.request(|requests| requests.errands.presses.push(label));
    }

    pub fn update_input(&self, update: impl FnOnce(&mut InputLatch)) {
        update(&mut lock(&self.mailbox.requests).input);
    }

    pub fn set_view(&self, view: View) {
        if lock(&self.mailbox.requests).view.replace(view) != Some(view) {
            self.mailbox.changed.notify_one();
        }
    }

    pub fn give_back(&self, canvas: Canvas) {
        self.request(|requests| requests.free_canvases.push(Some(canvas)));
    }

    pub fn take_report(&self) -> Option<Report> {
        // Values that newer edits have overtaken would make a slider jump back.
        let has_newer_edits = || !lock(&self.mailbox.requests).errands.params.is_empty();
        self.reports.try_iter().find(|report| !(matches!(report, Report::ParamValues(_)) && has_newer_edits()))
    }

    /// Cuts short whatever keeps a reload or a reset waiting. Returns when to call it again.
    pub fn hurry(&mut self, now: Instant) -> Option<Instant> {
        let requests = lock(&self.mailbox.requests);
        if !requests.errands.replace_the_run() {
            self.cancel_at = None;
        } else if self.cancel_at.is_some_and(|at| at <= now) {
            requests.cancel_running_work();
            self.cancel_at = Some(now + CANCEL_INTERVAL);
        }
        self.cancel_at
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.request(|requests| requests.is_closed = true);
        background::await_end(&self.thread, || lock(&self.mailbox.requests).cancel_running_work());
    }
}
