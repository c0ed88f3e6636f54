//! What the threads behind the window have in common: waking it, and ending.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// Makes the window's thread look at its channels.
#[derive(Clone)]
pub struct Waker {
    notify: Arc<dyn Fn() + Send + Sync>,
    wants_redraw: Arc<AtomicBool>,
}

impl Waker {
    pub fn new(notify: impl Fn() + Send + Sync + 'static) -> Waker {
        Waker { notify: Arc::new(notify), wants_redraw: Arc::default() }
    }

    pub fn wake(&self) {
        (self.notify)();
    }

    /// For news that a panel fetches by itself.
    pub fn redraw(&self) {
        self.wants_redraw.store(true, Ordering::Release);
        self.wake();
    }

    pub fn take_redraw(&self) -> bool {
        self.wants_redraw.swap(false, Ordering::Acquire)
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    // As much as a main thread has, so that the editor runs whatever the commands do.
    const STACK_BYTES: usize = 8 << 20;
    thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(work).expect("a thread can be started")
}

/// Gives a thread a moment to end, as some drivers crash if the process exits while a thread is inside them.
pub fn await_end(thread: &JoinHandle<()>, mut nudge: impl FnMut()) {
    let deadline = Instant::now() + Duration::from_secs(2);
    while !thread.is_finished() && Instant::now() < deadline {
        nudge();
        thread::sleep(Duration::from_millis(2));
    }
}
