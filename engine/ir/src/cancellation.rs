//! How work under way learns that it should stop.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

/// Says whether to cancel the work that this thread is doing.
pub type Watcher = fn() -> bool;

thread_local! {
    static WATCHER: Cell<Option<Watcher>> = const { Cell::new(None) };
}

/// For a host that can learn of an interrupt only on the thread that does the work, as Python does. The watcher is
/// asked often, so it must be quick. This gives the earlier one.
pub fn watch(watcher: Option<Watcher>) -> Option<Watcher> {
    WATCHER.replace(watcher)
}

pub fn is_cancelled(flag: &AtomicBool) -> bool {
    if WATCHER.get().is_some_and(|watcher| watcher()) {
        flag.store(true, Ordering::Relaxed);
    }
    flag.load(Ordering::Relaxed)
}
