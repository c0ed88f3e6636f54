//! The scene language: text in, a [`Module`] or diagnostics out. It knows no back end.
//!
//! Checking and lowering are one walk. Every call is inlined, so a function with untyped parameters is checked for
//! each call, and the IR needs no calls, vectors or structs.

pub mod analysis;
mod ast;
mod diagnostic;
pub mod lexer;
mod library;
mod load;
mod lower;
mod parser;
mod source;
mod types;
mod value;

use std::path::{Path, PathBuf};

pub use diagnostic::{Diagnostic, Note, printable};
pub use load::MAX_SOURCE_BYTES;
pub use source::{Location, SourceFile, Sources, normalise};
use vortica_ir::Module;

/// The compiler recurses over the text, within limits that this much stack is enough for.
const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Debug)]
pub struct Options {
    /// Names of constants or parameters, each with an expression that replaces its value.
    pub overrides: Vec<(String, String)>,
    /// How often one `while` may pass in a row.
    pub loop_budget: u32,
    /// Names of fields, each with a file that replaces the one after its `from`.
    pub loads: Vec<(String, PathBuf)>,
    /// A kernel or formula that gets an entry point of its own, if it takes no arguments, so that its code can be
    /// listed.
    pub listed: Option<String>,
    /// Whether a NaN or an infinity in a field is a fault.
    pub stops_on_nan: bool,
    /// Whether the interpreter faults where the order of two iterations would matter. Other back ends ignore it.
    pub checks_races: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            overrides: Vec::new(),
            loop_budget: 1 << 24,
            loads: Vec::new(),
            listed: None,
            stops_on_nan: false,
            checks_races: false,
        }
    }
}

/// Gives the text of a file that a scene uses.
pub type Loader<'a> = &'a (dyn Fn(&Path) -> std::io::Result<String> + Sync);

/// Gives the shape of a file's data, for a field of integers or of other numbers, or says what is wrong with it.
pub type Measurer<'a> = &'a (dyn Fn(&Path, bool) -> Result<Vec<u64>, String> + Sync);

pub struct Compilation {
    /// All that was read, also when there are errors.
    pub sources: Sources,
    pub result: Result<Module, Vec<Diagnostic>>,
}

pub fn compile(path: &Path, text: &str, loader: Loader, measurer: Measurer, options: &Options) -> Compilation {
    compile_with_probe(path, text, loader, measurer, options, &mut lower::Probe::default())
}

fn compile_with_probe(
    path: &Path,
    text: &str,
    loader: Loader,
    measurer: Measurer,
    options: &Options,
    probe: &mut lower::Probe,
) -> Compilation {
    let work = || {
        let mut diagnostics = Vec::new();
        let (sources, scene) = load::load(path, text, loader, options, &mut diagnostics);
        let module = lower::lower(&scene, &sources, measurer, options, probe, &mut diagnostics);
        let result = if diagnostics.is_empty() { Ok(module) } else { Err(diagnostic::tidy(diagnostics)) };
        Compilation { sources, result }
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
