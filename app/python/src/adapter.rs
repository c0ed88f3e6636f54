//! The one adapter that all simulations of a process share. Drivers allow few devices, and none after a fork.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use vortica_runtime::{Backend, Engine, EngineOptions, Error};
use vortica_services::{Gpu, engine_on, gpu_of};

static OPENER: OnceLock<Engine> = OnceLock::new();
static IS_INHERITED: AtomicBool = AtomicBool::new(false);

pub fn note_fork() {
    IS_INHERITED.store(OPENER.get().is_some(), Ordering::Relaxed);
}

pub fn is_inherited() -> bool {
    IS_INHERITED.load(Ordering::Relaxed)
}

pub fn lost_in_fork() -> Error {
    Error::Device(
        "a forked process cannot use the GPU that its parent opened; start it with the method \"spawn\"".into(),
    )
}

pub fn adapter() -> Result<&'static Gpu, Error> {
    if is_inherited() {
        Err(Error::NoAdapter)
    } else {
        gpu_of(OPENER.get_or_init(|| Engine::new(EngineOptions::default())))
    }
}

pub fn engine(options: EngineOptions) -> Result<Engine, Error> {
    Ok(match options.backend {
        Backend::Cpu | Backend::Interp => Engine::new(options),
        Backend::Gpu if is_inherited() => return Err(lost_in_fork()),
        Backend::Gpu => engine_on(adapter()?, false, options),
        Backend::Auto => match adapter() {
            Ok(gpu) => engine_on(gpu, false, options),
            Err(_) => Engine::new(EngineOptions { backend: Backend::Cpu, ..options }),
        },
    })
}

pub fn backend_named(name: &str) -> Result<Backend, Error> {
    let known = [("auto", Backend::Auto), ("gpu", Backend::Gpu), ("cpu", Backend::Cpu), ("interp", Backend::Interp)];
    let backend = known.into_iter().find(|(known, _)| *known == name).map(|(_, backend)| backend);
    backend.ok_or_else(|| Error::Request(format!("the back ends are auto, gpu, cpu and interp, and not `{name}`")))
}
