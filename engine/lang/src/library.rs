//! The functions that are written in the scene language, parsed once.

use std::ops::Index;
use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;
use vortica_assets::{Dialect, LibraryFile};

use crate::ast::{DeclKind, FunctionDecl};
use crate::parser::parse_file;

/// The file of every span in the library. An error there is shown at the scene's call.
pub const FILE: u32 = u32::MAX;

pub struct LibraryFunction {
    pub decl: FunctionDecl,
    pub dialect: Dialect,
}

/// Each with its doc.
pub fn functions_of(file: &LibraryFile) -> Vec<(FunctionDecl, String)> {
    let mut diagnostics = Vec::new();
    let declarations = parse_file(file.text, FILE, &mut diagnostics);
    assert!(diagnostics.is_empty(), "the library's {} does not parse: {diagnostics:?}", file.name);
    let function = |declaration: crate::ast::Decl| match declaration.kind {
        DeclKind::Function(decl) => Some((decl, declaration.doc)),
        _ => None,
    };
    declarations.into_iter().filter_map(function).collect()
}

/// A file is parsed when a scene first needs one of its functions, since most scenes need few.
pub struct Library {
    /// The number of the file that declares each name.
    places: FxHashMap<&'static str, usize>,
    parsed: Vec<OnceLock<FxHashMap<String, LibraryFunction>>>,
}

pub static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let mut places = FxHashMap::default();
    for (place, file) in
        vortica_assets::LIBRARY.iter().enumerate().filter(|(_, file)| file.dialect != Dialect::Signatures)
    {
        for name in declared_names(file) {
            assert!(places.insert(name, place).is_none(), "the library's {} declares `{name}` again", file.name);
        }
    }
    Library { places, parsed: vortica_assets::LIBRARY.iter().map(|_| OnceLock::new()).collect() }
});

/// Each declaration of the library begins a line.
fn declared_names(file: &LibraryFile) -> impl Iterator<Item = &'static str> {
    file.text
        .lines()
        .filter_map(|line| Some(line.strip_prefix("fn ").or(line.strip_prefix("kernel "))?.split_once('(')?.0))
}

impl Library {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.places.keys().copied()
    }

    pub fn has(&self, name: &str) -> bool {
        self.places.contains_key(name)
    }

    pub fn get(&self, name: &str) -> Option<&LibraryFunction> {
        let place = *self.places.get(name)?;
        let file = &vortica_assets::LIBRARY[place];
        let function = |(decl, _): (FunctionDecl, String)| {
            (decl.name.text.clone(), LibraryFunction { decl, dialect: file.dialect })
        };
        self.parsed[place].get_or_init(|| functions_of(file).into_iter().map(function).collect()).get(name)
    }
}

impl Index<&str> for Library {
    type Output = LibraryFunction;

    fn index(&self, name: &str) -> &LibraryFunction {
        self.get(name).expect("the library has what the compiler calls")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_parses_to_the_functions_that_its_lines_begin() {
        for file in vortica_assets::LIBRARY {
            let parsed: Vec<String> = functions_of(file).into_iter().map(|(decl, _)| decl.name.text).collect();
            assert_eq!(parsed, declared_names(file).collect::<Vec<_>>(), "{}", file.name);
        }
    }
}
