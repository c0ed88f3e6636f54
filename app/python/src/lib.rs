//! `vortica._native`. The package beside it checks names and converts arrays, and this takes plain bytes.
//!
//! Invariant: all work goes through [`border::cross`], which lets go of the GIL and lets no panic out.

mod adapter;
mod border;
mod calls;
mod errors;
mod fields;
mod run;
mod scene;
mod simulation;
mod sweep;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;
    use std::path::PathBuf;

    use anyhow::Context;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::scene::Scene;
    #[pymodule_export]
    use crate::simulation::{Recording, Simulation};
    #[pymodule_export]
    use crate::sweep::{Study, Sweep};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const MAX_RUNS: usize = vortica_app::sweep::MAX_RUNS;

    /// The `vortica` command. It gives the exit status.
    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        // As a Rust program's after a panic, whose message has been shown.
        const PANICKED: u8 = 101;
        let status = py.detach(|| vortica_app::panics::contain_panic(|| vortica_app::main(arguments)));
        std::io::stdout().flush().ok();
        status.unwrap_or(PANICKED)
    }

    #[pyfunction]
    fn gallery() -> Vec<&'static str> {
        vortica_scenes::gallery().iter().map(|scene| scene.name).collect()
    }

    #[pyfunction]
    fn is_built_in(name: &str) -> bool {
        vortica_services::exchange::is_known_word(name)
    }

    /// The earlier file stays until the new one is whole.
    #[pyfunction]
    fn replace_file(py: Python, path: PathBuf, contents: &[u8]) -> PyResult<()> {
        crate::border::cross(py, || {
            vortica_files::replace(&path, contents).with_context(|| format!("cannot write {}", path.display()))
        })
    }

    #[pyfunction]
    fn note_fork() {
        crate::border::note_fork();
        crate::adapter::note_fork();
    }
}
