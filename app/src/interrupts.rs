//! Ctrl-C, SIGTERM and SIGHUP, which all ask the program to end, and leave no temporary file.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use vortica_files::leftovers;

use crate::status::Status;

/// A wrapper such as `timeout` passes one interrupt on twice, and a terminal that closes sends several.
const SAME_INTERRUPT: Duration = Duration::from_millis(500);

static INTERRUPTED_AT: OnceLock<Instant> = OnceLock::new();
static LISTENER: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();

/// From now on an interrupt cleans up before it ends the process.
pub fn catch() -> anyhow::Result<()> {
    ctrlc::set_handler(handle)?;
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGHUP, SIGTERM};
        let hang_up = (!ignores_hang_up()).then_some(SIGHUP);
        let mut signals = signal_hook::iterator::Signals::new(hang_up.into_iter().chain([SIGTERM]))?;
        std::thread::Builder::new().name("signals".into()).spawn(move || signals.forever().for_each(|_| handle()))?;
    }
    Ok(())
}

/// A run under `nohup` must go on. Asking the system takes `unsafe`, but a child inherits what is ignored.
#[cfg(unix)]
fn ignores_hang_up() -> bool {
    std::process::Command::new("/bin/sh").args(["-c", "kill -s HUP $$"]).status().is_ok_and(|status| status.success())
}

/// From now on the first interrupt only calls `listener`, and leaves the program time to finish its files.
pub fn defer(listener: impl Fn() + Send + Sync + 'static) {
    LISTENER.get_or_init(|| Box::new(listener));
}

pub fn has_come() -> bool {
    INTERRUPTED_AT.get().is_some()
}

fn handle() {
    let is_first = INTERRUPTED_AT.get_or_init(Instant::now).elapsed() <= SAME_INTERRUPT;
    match LISTENER.get() {
        Some(listener) if is_first => listener(),
        _ => {
            let _held = leftovers::clear();
            std::process::exit(Status::Interrupted as i32);
        }
    }
}
