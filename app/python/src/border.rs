//! What every call from Python needs: no GIL, a way to be interrupted, no panic, and no hang after a fork.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use vortica_app::panics::contain_panic;
use vortica_services::exchange::watch;

use crate::errors::to_python;

const BETWEEN_LOOKS: Duration = Duration::from_millis(100);
/// After Ctrl-C, a frame has this long to end whole.
const GRACE: Duration = Duration::from_secs(1);

static FORKS: AtomicU32 = AtomicU32::new(0);
/// It changes only under the GIL, which a fork holds too.
static CALLS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
/// Then locks may be held by threads that this process does not have.
static WAS_FORKED_IN_A_CALL: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// When to ask Python about signals again. None on a thread that gets no signals.
    static NEXT_LOOK: Cell<Option<Instant>> = const { Cell::new(None) };
    /// What a signal's handler raised, and when the work is cut off for it.
    static INTERRUPT: RefCell<Option<(PyErr, Instant)>> = const { RefCell::new(None) };
    static IS_IN_CALL: Cell<bool> = const { Cell::new(false) };
    static HAS_OWN_POOL: Cell<bool> = const { Cell::new(false) };
}

pub fn note_fork() {
    FORKS.fetch_add(1, Relaxed);
    WAS_FORKED_IN_A_CALL.fetch_or(CALLS_UNDER_WAY.load(Relaxed) > 0, Relaxed);
}

/// How many forks lie between the first process and this one.
pub fn forks() -> u32 {
    FORKS.load(Relaxed)
}

pub fn cross<T: Send>(py: Python, work: impl FnOnce() -> anyhow::Result<T> + Send) -> PyResult<T> {
    if WAS_FORKED_IN_A_CALL.load(Relaxed) {
        return Err(PyRuntimeError::new_err(
            "this process was forked while another thread was in Vortica; start it with the method \"spawn\"",
        ));
    } else if IS_IN_CALL.replace(true) {
        return Err(PyRuntimeError::new_err("a signal's handler cannot use Vortica while that is at work"));
    }
    CALLS_UNDER_WAY.fetch_add(1, Relaxed);
    let outcome = py.detach(|| {
        if forks() > 0 && !HAS_OWN_POOL.replace(true) {
            // Rayon's global pool has lost its threads, so this one does that work itself.
            std::mem::forget(rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build());
        }
        NEXT_LOOK.set(Some(Instant::now() + BETWEEN_LOOKS));
        let outer = watch(Some(is_to_be_cut_off));
        let outcome = contain_panic(work);
        watch(outer);
        outcome
    });
    CALLS_UNDER_WAY.fetch_sub(1, Relaxed);
    IS_IN_CALL.set(false);
    match INTERRUPT.take() {
        Some((interrupt, _)) => Err(interrupt),
        None => outcome.map_err(PyRuntimeError::new_err)?.map_err(|error| to_python(py, &error)),
    }
}

fn is_to_be_cut_off() -> bool {
    let Some(next_look) = NEXT_LOOK.get() else { return false };
    let now = Instant::now();
    if now >= next_look {
        // A handler may run any code, which must not come back here.
        NEXT_LOOK.set(None);
        Python::try_attach(|py| look_for_signals(py, now));
    }
    INTERRUPT.with_borrow(|interrupt| interrupt.as_ref().is_some_and(|&(_, deadline)| now >= deadline))
}

fn look_for_signals(py: Python, now: Instant) {
    let is_main_thread = || {
        let threading = py.import("threading")?;
        PyResult::Ok(threading.call_method0("current_thread")?.is(threading.call_method0("main_thread")?))
    };
    // Python code runs the handlers too, so an error of either is an interrupt.
    let outcome = py.check_signals().and_then(|()| is_main_thread());
    NEXT_LOOK.set((!matches!(outcome, Ok(false))).then(|| Instant::now() + BETWEEN_LOOKS));
    if let Err(interrupt) = outcome {
        let is_second = INTERRUPT.take().is_some();
        INTERRUPT.set(Some((interrupt, if is_second { now } else { now + GRACE })));
    }
}
