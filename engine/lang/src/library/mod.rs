//! What a scene can call with no declaration: the functions of `assets/lib`, and those that the compiler provides.

mod built_in;
mod computations;

use std::ops::Index;
use std::sync::{Arc, LazyLock, OnceLock};

pub use built_in::*;
pub use computations::*;
use rustc_hash::FxHashMap;
use vortica_assets::LibraryFile;
use vortica_ir::{Operation, Span};

use crate::names::{self, Resolutions};
use crate::source::FIRST_LIBRARY_FILE;
use crate::syntax::ast::{Decl, DeclKind, FunctionDecl, Parameter};
use crate::syntax::parser::parse_file;
use crate::values::Type;

/// The values that need no declaration.
pub const VALUES: [&str; 8] = ["pi", "tau", "inf", "frame", "time", "mouse", "camera", "brush"];

pub struct LibraryFunction {
    pub decl: Arc<FunctionDecl>,
    /// What the IR knows it as, if that is more than its definition.
    pub operation: Option<Operation>,
}

impl LibraryFunction {
    pub fn name(&self) -> &str {
        &self.decl.name.text
    }

    pub fn is_public(&self) -> bool {
        !self.name().starts_with('_')
    }
}

/// Stands for a parameter's type in the library. The arguments so marked widen to one kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    /// `number`.
    Number,
    /// `real`, which makes integers real too.
    Real,
    /// `float`, `float2` or `float3`: a real or a vector of that size, in any width.
    Float(usize),
}

impl Mark {
    pub fn named(word: &str) -> Option<Mark> {
        Some(match word {
            "number" => Mark::Number,
            "real" => Mark::Real,
            "float" => Mark::Float(1),
            "float2" => Mark::Float(2),
            "float3" => Mark::Float(3),
            _ => return None,
        })
    }

    pub fn of(param: &Parameter) -> Option<Mark> {
        Mark::named(param.ty.as_ref()?.word()?)
    }
}

/// Each with its doc. `number` is the file's place in the library.
pub fn functions_of(number: usize) -> Vec<(Arc<FunctionDecl>, String)> {
    let (file, mut diagnostics) = (&vortica_assets::LIBRARY[number], Vec::new());
    let declarations = parse_file(file.text, FIRST_LIBRARY_FILE + number as u32, &mut diagnostics);
    assert!(diagnostics.is_empty(), "the library's {} does not parse: {diagnostics:?}", file.name);
    let function = |declaration: Decl| match declaration.kind {
        DeclKind::Function(decl) => Some((decl, declaration.doc)),
        _ => None,
    };
    declarations.into_iter().filter_map(function).collect()
}

/// A file is parsed when a scene first needs one of its functions, since most scenes need few.
pub struct Library {
    /// The number of the file that declares each name.
    places: FxHashMap<&'static str, usize>,
    files: Vec<OnceLock<Parsed>>,
}

struct Parsed {
    functions: FxHashMap<String, LibraryFunction>,
    resolutions: Resolutions,
}

pub static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let mut places = FxHashMap::default();
    for (place, file) in vortica_assets::LIBRARY.iter().enumerate() {
        // What the compiler provides is declared only for its doc.
        for name in
            declared_names(file).filter(|name| BuiltIn::find(name).is_none() && Computation::find(name).is_none())
        {
            assert!(places.insert(name, place).is_none(), "the library's {} declares `{name}` again", file.name);
        }
    }
    Library { places, files: vortica_assets::LIBRARY.iter().map(|_| OnceLock::new()).collect() }
});

/// Each declaration of the library begins a line.
fn declared_names(file: &LibraryFile) -> impl Iterator<Item = &'static str> {
    file.text.lines().filter_map(|line| {
        let line = line.trim_start_matches("unchecked ").trim_start_matches("each ");
        Some(line.strip_prefix("fn ").or(line.strip_prefix("kernel "))?.split_once('(')?.0)
    })
}

impl Library {
    pub fn get(&self, name: &str) -> Option<&LibraryFunction> {
        self.file(*self.places.get(name)?).functions.get(name)
    }

    /// Those of the file that a span of the library is in.
    pub fn resolutions(&self, span: Span) -> &Resolutions {
        &self.file((span.file - FIRST_LIBRARY_FILE) as usize).resolutions
    }

    fn file(&self, number: usize) -> &Parsed {
        self.files[number].get_or_init(|| {
            let declarations: Vec<_> = functions_of(number).into_iter().map(|(decl, _)| decl).collect();
            let resolutions = names::resolve_library(&declarations);
            let function = |decl: Arc<FunctionDecl>| {
                let operation =
                    Operation::ALL.iter().copied().find(|it| it.name() == decl.name.text.trim_start_matches('_'));
                (decl.name.text.clone(), LibraryFunction { decl, operation })
            };
            Parsed { functions: declarations.into_iter().map(function).collect(), resolutions }
        })
    }
}

impl Index<&str> for Library {
    type Output = LibraryFunction;

    fn index(&self, name: &str) -> &LibraryFunction {
        self.get(name).expect("the library has what the compiler calls")
    }
}

/// Whether something of that name can be called with no declaration, by the library at least.
pub fn has_function(name: &str) -> bool {
    LIBRARY.places.contains_key(name)
        || BuiltIn::find(name).is_some()
        || Computation::find(name).is_some()
        || Type::named(name).is_some()
        || vortica_ir::Small::named(name).is_some()
}

/// Those that a scene can call, but for the types.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    let built_in = BUILT_INS.iter().map(|built_in| built_in.name).chain(COMPUTATIONS.iter().map(|it| it.name));
    LIBRARY.places.keys().copied().chain(built_in).filter(|name| !name.starts_with('_'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_parses_to_the_functions_that_its_lines_begin_and_names_nothing_unknown() {
        for (number, file) in vortica_assets::LIBRARY.iter().enumerate() {
            let mut parsed: Vec<&str> = LIBRARY.file(number).functions.keys().map(String::as_str).collect();
            let mut declared: Vec<&str> = declared_names(file).collect();
            parsed.sort_unstable();
            declared.sort_unstable();
            assert_eq!(parsed, declared, "{}", file.name);
        }
    }

    #[test]
    fn every_operation_of_the_ir_has_one_definition() {
        for &operation in Operation::ALL {
            let names = [operation.name().to_owned(), format!("_{}", operation.name())];
            assert_eq!(names.iter().filter_map(|name| LIBRARY.get(name)).count(), 1, "{operation:?}");
        }
    }
}
