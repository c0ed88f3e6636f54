//! Polls a device without a panic. wgpu's `poll` panics if it finds the device lost, and has no form that does not.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IS_POLLING: Cell<bool> = const { Cell::new(false) };
}

pub fn poll(device: &wgpu::Device, how: wgpu::PollType) -> Result<(), String> {
    // The hook would report a crash before the panic is caught. It still reports every other one.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_POLLING.get() {
                report(panic);
            }
        }));
    });
    IS_POLLING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| device.poll(how)));
    IS_POLLING.set(false);
    match outcome {
        Ok(polled) => polled.map(drop).map_err(|error| error.to_string()),
        Err(panic) => Err(panic.downcast::<String>().map_or("it cannot be polled".into(), |message| *message)),
    }
}
