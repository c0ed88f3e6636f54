//! The names that need no declaration, read from the library's own text, for editors and for the manual.

use std::sync::LazyLock;

use std::sync::Arc;

use vortica_assets::LIBRARY;

use super::{Symbol, SymbolKind};
use crate::library::functions_of;
use crate::syntax::ast::FunctionDecl;
use crate::syntax::lexer::{DECLARATION_WORDS, KEYWORDS};
use crate::syntax::parser::heading;

/// The name, type and doc of each.
const VALUES: [(&str, &str, &str); 8] = [
    ("pi", "f64", "Half a turn, in radians."),
    ("tau", "f64", "A whole turn, in radians."),
    ("inf", "f64", "Infinity."),
    ("frame", "i32", "The frames finished so far."),
    ("time", "f32", "`frame / 60`."),
    (
        "mouse",
        "struct",
        "`pos` and `delta` in view coordinates, `left` and `right` while held, `pressed` and `released` for one \
         frame, and `ray`.",
    ),
    ("camera", "struct", "Its `position`, and `ray(uv)`: the origin and direction through a point of the picture."),
    (
        "brush",
        "struct",
        "In an `on tool`, the stroke: its `start`, `end` and `radius`, whether it `erases`, and `distance(p)`, the \
         signed distance from a point of the view to its shape.",
    ),
];

#[rustfmt::skip]
const TYPES: [&str; 29] = [
    "bool", "i32", "u32", "f32", "f64", "complex", "vec", "vec2", "vec3", "vec4", "ivec2", "ivec3", "ivec4", "dvec2",
    "dvec3", "dvec4", "mat", "mat2", "mat3", "mat4", "dmat2", "dmat3", "dmat4", "u8", "i8", "u16", "i16", "f16",
    "TreeNode",
];

/// `number` is the file's place in the library.
fn functions(number: usize) -> impl Iterator<Item = Symbol> {
    let symbol = move |(decl, doc): (Arc<FunctionDecl>, String)| {
        // The library's marks are no types of the language.
        let written = &LIBRARY[number].text[decl.name.span.start as usize..decl.body.span.start as usize];
        let marks = [(": number", ""), (": real", ""), ("float2", "vec2"), ("float3", "vec3"), ("float", "f32")];
        let plain = marks.into_iter().fold(written.to_owned(), |text, (mark, shown)| text.replace(mark, shown));
        let signature = plain.split_whitespace().collect::<Vec<_>>().join(" ");
        Symbol { doc, ..Symbol::new(&decl.name.text, SymbolKind::Function, signature) }
    };
    functions_of(number).into_iter().filter(|(decl, _)| !decl.name.text.starts_with('_')).map(symbol)
}

fn values() -> impl Iterator<Item = Symbol> {
    let symbol = |(name, ty, doc): (&str, &str, &str)| Symbol {
        doc: doc.into(),
        ..Symbol::new(name, SymbolKind::Constant, format!("{name}: {ty}"))
    };
    VALUES.into_iter().map(symbol)
}

pub(super) fn symbols() -> &'static [Symbol] {
    static SYMBOLS: LazyLock<Vec<Symbol>> = LazyLock::new(|| {
        let words =
            KEYWORDS.iter().chain(&DECLARATION_WORDS).map(|word| Symbol::new(word, SymbolKind::Keyword, String::new()));
        let types = TYPES.map(|name| Symbol::new(name, SymbolKind::Type, format!("type {name}")));
        let mut symbols: Vec<Symbol> =
            values().chain((0..LIBRARY.len()).flat_map(functions)).chain(types).chain(words).collect();
        symbols.sort_by(|a, b| a.name.cmp(&b.name));
        symbols
    });
    &SYMBOLS
}

/// The library's reference, in Markdown.
pub fn library_page() -> String {
    let table = |heading: &str, symbols: Vec<Symbol>| {
        let cell = |text: &str| text.replace('\n', " ").replace('|', "\\|");
        let rows = symbols.iter().map(|symbol| format!("| `{}` | {} |\n", cell(&symbol.signature), cell(&symbol.doc)));
        format!("\n## {heading}\n\n| Name | Meaning |\n|---|---|\n{}", rows.collect::<String>())
    };
    let sections = LIBRARY.iter().enumerate().filter_map(|(number, file)| {
        let ((title, description), symbols) = (heading(file.text)?, functions(number).collect::<Vec<_>>());
        (!symbols.is_empty()).then(|| table(format!("{title}\n\n{description}").trim_end(), symbols))
    });
    let introduction = "# The library\n\nEvery scene can use these names, and its own hide them. Most are written in \
                        the scene language, in\n[`assets/lib`](../assets/lib). `vortica reference` makes this page \
                        from those definitions.\n";
    [introduction.into(), table("Values", values().collect())].into_iter().chain(sections).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_function_that_a_scene_can_call_has_a_doc() {
        for name in crate::library::function_names() {
            assert!(symbols().iter().any(|symbol| symbol.name == name && !symbol.doc.is_empty()), "{name}");
        }
    }
}
