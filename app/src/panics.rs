//! Outliving a bug in the engine.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Turns a panic into a message, so that it does not cost the author their text.
pub fn contain_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        format!("Vortica met a bug of its own: {}", text.unwrap_or("no details"))
    })
}
