//! The functions that are written in the scene language, parsed once.

use std::sync::LazyLock;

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

pub static LIBRARY: LazyLock<FxHashMap<String, LibraryFunction>> = LazyLock::new(|| {
    let mut functions = FxHashMap::default();
    for file in vortica_assets::LIBRARY.iter().filter(|file| file.dialect != Dialect::Signatures) {
        for (decl, _) in functions_of(file) {
            let earlier = functions.insert(decl.name.text.clone(), LibraryFunction { decl, dialect: file.dialect });
            assert!(earlier.is_none(), "the library's {} declares a name again", file.name);
        }
    }
    functions
});
