//! Simulates on a thread of its own. Requests wait in a mailbox, where a newer one replaces an older; reports come
//! back in order.
//!
//! Two canvases go back and forth: the window shows one while the other is drawn into.

mod inspector;
mod messages;
mod orders;
mod picture;
mod strokes;
mod tasks;
mod worker;

use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use vortica_runtime::{Canceller, Engine, FRAMES_A_SECOND, Program};
use vortica_services::Canvas;

pub use self::inspector::{Cells, Finding, Query};
pub use self::messages::{Capture, Framing, Order, Past, Progress, Report, Task};
use super::background::{self, Waker, lock};
use super::input::InputLatch;

/// How long a reload waits for the running frame. Cutting a frame short leaves its fields half updated.
const RELOAD_PATIENCE: Duration = Duration::from_secs(1);
/// A cancel that comes just before a frame begins is missed, so it is repeated.
const CANCEL_INTERVAL: Duration = Duration::from_millis(20);

pub struct Load {
    pub program: Program,
    /// Into its text.
    pub strokes_written: u64,
    pub began: Instant,
}

/// Requests that are carried out once.
#[derive(Default)]
struct Errands {
    load: Option<Load>,
    reset: bool,
    orders: Vec<Order>,
}

impl Errands {
    fn replace_the_run(&self) -> bool {
        self.load.is_some() || self.reset || self.orders.iter().any(Order::goes_back)
    }

    fn is_empty(&self) -> bool {
        !self.replace_the_run() && self.orders.is_empty()
    }
}

#[derive(Default)]
struct Requests {
    errands: Errands,
    is_playing: bool,
    single_steps: u32,
    is_closed: bool,
    input: InputLatch,
    framing: Option<Framing>,
    /// In frames a second.
    pace: f64,
    queries: Vec<Query>,
    is_profiling: bool,
    /// The canvases that the window is not showing. `None` is one that is yet to be made.
    free_canvases: Vec<Option<Canvas>>,
    /// Used only under the lock while an errand waits, so that it cannot hit that errand itself.
    canceller: Option<Canceller>,
    replay_canceller: Option<Canceller>,
}

impl Requests {
    fn cancel_running_work(&self) {
        self.canceller.iter().for_each(Canceller::cancel);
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
    /// Those that were ordered, and have not been reported on.
    files_to_write: usize,
    thread: JoinHandle<()>,
}

impl Runner {
    pub fn new(engine: Engine, waker: Waker, is_playing: bool) -> Runner {
        let requests =
            Requests { is_playing, pace: FRAMES_A_SECOND, free_canvases: vec![None, None], ..Requests::default() };
        let mailbox = Arc::new(Mailbox { requests: Mutex::new(requests), changed: Condvar::new() });
        let (outbox, reports) = mpsc::channel();
        let shared = Arc::clone(&mailbox);
        let thread = background::spawn("simulation", move || worker::run(&engine, &shared, outbox, &waker));
        Runner { mailbox, reports, cancel_at: None, files_to_write: 0, thread }
    }

    fn request(&self, change: impl FnOnce(&mut Requests)) {
        change(&mut lock(&self.mailbox.requests));
        self.mailbox.changed.notify_one();
    }

    /// `orders` are for the first program of all.
    pub fn load(&mut self, load: Load, orders: Vec<Order>) {
        self.request(|requests| {
            requests.errands.load = Some(load);
            requests.errands.orders.extend(orders);
        });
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

    pub fn order(&mut self, order: Order) {
        self.files_to_write += usize::from(order.writes_a_file());
        if order.goes_back() {
            self.set_playing(false);
            self.cancel_at.get_or_insert(Instant::now() + RELOAD_PATIENCE);
        }
        self.request(|requests| {
            // Of the steps of a drag, only the last matters.
            requests.errands.orders.retain(|waiting| match (waiting, &order) {
                (Order::Set(name, _), Order::Set(again, _)) => name != again,
                (waiting, order) => !matches!((waiting, order), (Order::Rewind(_), Order::Rewind(_))),
            });

            requests.errands.orders.push(order);
        });
    }

    pub fn set_pace(&self, frames_a_second: f64) {
        self.request(|requests| requests.pace = frames_a_second);
    }

    /// What the panels now show, for as long as they do.
    pub fn set_interest(&self, queries: Vec<Query>, is_profiling: bool) {
        let mut requests = lock(&self.mailbox.requests);
        requests.is_profiling = is_profiling;
        if requests.queries != queries {
            requests.queries = queries;
            self.mailbox.changed.notify_one();
        }
    }

    pub fn update_input(&self, update: impl FnOnce(&mut InputLatch)) {
        update(&mut lock(&self.mailbox.requests).input);
    }

    pub fn set_framing(&self, framing: Framing) {
        if lock(&self.mailbox.requests).framing.replace(framing) != Some(framing) {
            self.mailbox.changed.notify_one();
        }
    }

    pub fn give_back(&self, canvas: Canvas) {
        self.request(|requests| requests.free_canvases.push(Some(canvas)));
    }

    pub fn take_report(&mut self) -> Option<Report> {
        // Values that newer edits have overtaken would make a slider jump back.
        let has_newer_edits =
            || lock(&self.mailbox.requests).errands.orders.iter().any(|it| matches!(it, Order::Set(..)));
        let report = self.reports.try_iter().find(|it| !(matches!(it, Report::ParamValues(_)) && has_newer_edits()));
        self.files_to_write -= usize::from(matches!(report, Some(Report::WritingEnded)));
        report
    }

    /// For a runner that is about to be dropped, whose last reports still matter.
    pub fn divert_reports(&mut self) -> Receiver<Report> {
        std::mem::replace(&mut self.reports, mpsc::channel().1)
    }

    pub fn is_writing(&self) -> bool {
        self.files_to_write > 0
    }

    /// Cuts the running frame short, and waits for the thread: for a moment, or for as long as a file takes.
    pub fn close(&mut self, is_recording: bool) {
        self.ask_to_end();
        while (is_recording || self.is_writing()) && !self.thread.is_finished() {
            self.ask_to_end();
        }
    }

    fn ask_to_end(&self) {
        self.request(|requests| requests.is_closed = true);
        background::await_end(&self.thread, || {
            let requests = lock(&self.mailbox.requests);
            requests.cancel_running_work();
            requests.replay_canceller.iter().for_each(Canceller::cancel);
        });
    }

    /// Cuts short whatever keeps a reload, a rewind, a reset or a cancel waiting. Returns when to call it again.
    pub fn hurry(&mut self, now: Instant) -> Option<Instant> {
        let requests = lock(&self.mailbox.requests);
        if requests.errands.orders.iter().any(|order| matches!(order, Order::CancelTask)) {
            requests.replay_canceller.iter().for_each(Canceller::cancel);
            if !requests.errands.replace_the_run() {
                return Some(now + CANCEL_INTERVAL);
            }
        }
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
        self.ask_to_end();
    }
}
