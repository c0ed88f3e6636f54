//! The functions that are written in the scene language, parsed once.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::ast::{DeclKind, FunctionDecl};
use crate::parser::parse_file;

/// The file of every span in the library. An error there is shown at the scene's call.
pub const FILE: u32 = u32::MAX;

pub struct LibraryFunction {
    pub decl: FunctionDecl,
    /// Written for scalars, and applied to each component of vectors and matrices.
    pub is_by_component: bool,
}

pub static LIBRARY: LazyLock<FxHashMap<String, LibraryFunction>> = LazyLock::new(|| {
    let mut functions = FxHashMap::default();
    for file in vortica_assets::LIBRARY {
        let mut diagnostics = Vec::new();
        for declaration in parse_file(file.text, FILE, &mut diagnostics) {
            if let DeclKind::Function(decl) = declaration.kind {
                functions
                    .insert(decl.name.text.clone(), LibraryFunction { decl, is_by_component: file.is_by_component });
            }
        }
        assert!(diagnostics.is_empty(), "the library's {} does not parse: {diagnostics:?}", file.name);
    }
    functions
});
