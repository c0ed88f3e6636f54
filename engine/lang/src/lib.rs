//! The scene language: text in, a [`Module`] or diagnostics out. It knows no back end.
//!
//! `syntax` parses, `names` resolves, and `check` makes the `typed` tree. `lower`, `formula`, `layout` and `drawing`
//! read that tree and write the IR through `emit`, and [`analysis`] reads it for an editor.

pub mod analysis;
mod check;
mod diagnostic;
mod drawing;
mod emit;
mod formula;
mod layout;
mod library;
mod load;
mod lower;
mod names;
mod source;
mod syntax;
mod typed;
mod values;

use std::path::{Path, PathBuf};

pub use diagnostic::{Diagnostic, Note, printable};
pub use load::{MAX_SOURCE_BYTES, built_in_module, is_same_file};
pub use source::{Location, SourceFile, Sources, normalise, split_drawing};
pub use syntax::format::formatted;
pub use syntax::lexer;
pub use values::inputs::FRAMES_A_SECOND;
use vortica_ir::{Module, Span};

use self::check::Checker;
use self::names::Names;

/// Expressions and scalars, over the whole scene, with every call in its place.
const MAX_WORK: usize = 3_000_000;

#[derive(Clone, Debug, PartialEq)]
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
    /// It is no part of the promised API.
    #[doc(hidden)]
    pub calls: Vec<CallText>,
}

/// A call that a program makes of a scene. It sees the scene's names, and gets an entry point of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct CallText {
    /// One line.
    pub expression: String,
    /// A `param` for each number that it is given, and a `field` for each array.
    pub declarations: String,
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
            calls: Vec::new(),
        }
    }
}

/// Gives the text of a file that a scene uses.
pub type Loader<'a> = &'a (dyn Fn(&Path) -> std::io::Result<String> + Sync);

/// Gives the shape of a file's data, for a field of such elements and with those sizes, or says what is wrong with it.
pub type Measurer<'a> = &'a (dyn Fn(&Path, &vortica_ir::Element, &[Option<u32>]) -> Result<Vec<u64>, String> + Sync);

/// What the name of a data file or a module begins with, if it comes with the program.
pub const BUILT_IN: &str = "built-in:";

pub fn is_built_in(path: &Path) -> bool {
    path.to_str().is_some_and(|path| path.starts_with(BUILT_IN))
}

/// Whether a word means something with no declaration.
pub fn is_known_word(word: &str) -> bool {
    library::has_function(word) || library::VALUES.contains(&word) || syntax::lexer::KEYWORDS.contains(&word)
}

pub struct Compilation {
    /// All that was read, also when there are errors.
    pub sources: Sources,
    pub result: Result<Module, Vec<Diagnostic>>,
    pub names: DeclaredNames,
}

/// What a scene declares that its module does not list.
#[derive(Clone, Default)]
pub struct DeclaredNames {
    pub constants: Vec<String>,
    /// With the kernels and the formulas.
    pub functions: Vec<String>,
}

pub fn compile(path: &Path, text: &str, loader: Loader, measurer: Measurer, options: &Options) -> Compilation {
    with_stack(|| {
        let mut diagnostics = Vec::new();
        let (sources, scene) = load::load(path, text, loader, options, &mut diagnostics);
        let names = Names::resolve(&scene, &mut diagnostics);
        let checker = Checker::new(&names, &sources, measurer, options);
        let (module, mistakes) = lower::lower(&check::check(&checker), &checker, options);
        diagnostics.extend(checker.into_diagnostics().into_iter().chain(mistakes));
        let result = if diagnostics.is_empty() { Ok(module) } else { Err(diagnostic::tidy(diagnostics)) };
        Compilation { sources, result, names: names.globals.declared_names() }
    })
}

/// Runs one more level of a recursion over the text, on more stack if this thread's runs low. What is kept free is
/// enough to clone or drop the deepest tree, as those do not come through here.
fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(4 << 20, 16 << 20, step)
}

fn too_large(span: Span) -> Diagnostic {
    Diagnostic::new(span, format!("the scene is larger than {MAX_WORK} operations once its calls are inlined"))
        .hint("call large functions from a loop, not many times over")
}

fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::new(span, "this is nested too deeply, counting each `else if` and call that leads here")
}
