//! Finds the declaration that each name means, once, on both sides of every `if`. It knows no type.

mod globals;
mod walk;

use std::sync::Arc;

pub use globals::{Global, GlobalId, GlobalKind, Globals, Usage};
use rustc_hash::{FxHashMap, FxHashSet};
use vortica_ir::Span;

use self::walk::Walk;
use crate::Diagnostic;
use crate::diagnostic::suggestion;
use crate::library::{self, LIBRARY};
use crate::load::Scene;
use crate::source::is_in_library;
use crate::syntax::ast::FunctionDecl;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// The local that is declared there.
    Local(Span),
    Global(GlobalId),
    /// A function, value or type that needs no declaration.
    BuiltIn,
    /// Nothing, which has been reported.
    Invalid,
    /// Nothing, in a formula or a `--set`, where that may be an index or a choice.
    Undeclared,
}

/// What was found in some files.
#[derive(Default)]
pub struct Resolutions {
    /// By the span of a name, or of a path such as `grid.relax` and of its last name.
    pub meanings: FxHashMap<Span, Meaning>,
    /// The outer locals that each closure uses, by the span of its first word.
    pub captures: FxHashMap<Span, Vec<Span>>,
    /// The file of the module that stands before the dot, by the name after it.
    pub module_members: FxHashMap<Span, u32>,
    /// The locals that derivatives are taken by.
    pub varied: FxHashSet<Span>,
    /// Each local, with the text in which it can be named.
    pub scopes: Vec<(Span, Span)>,
}

pub struct Names<'a> {
    pub globals: Globals<'a>,
    pub resolutions: Resolutions,
}

impl<'a> Names<'a> {
    pub fn resolve(scene: &'a Scene, diagnostics: &mut Vec<Diagnostic>) -> Names<'a> {
        let globals = Globals::declare(scene, diagnostics);
        let mut walk = Walk::new(Some(&globals), diagnostics);
        scene.declarations.iter().for_each(|declaration| walk.declaration(declaration));
        scene.overrides.iter().flat_map(|setting| &setting.value).for_each(|value| walk.leniently(value));
        scene.calls.iter().for_each(|call| walk.expr(call));
        let resolutions = walk.finish();
        Names { globals, resolutions }
    }

    fn around(&self, span: Span) -> &Resolutions {
        if is_in_library(span) { LIBRARY.resolutions(span) } else { &self.resolutions }
    }

    /// None for an expression that is no name and no path.
    pub fn meaning(&self, span: Span) -> Option<Meaning> {
        self.around(span).meanings.get(&span).copied()
    }

    pub fn global(&self, span: Span) -> Option<&Global<'a>> {
        if let Some(Meaning::Global(id)) = self.meaning(span) { Some(&self.globals[id]) } else { None }
    }

    /// Of the local that is declared there.
    pub fn is_varied(&self, declared: Span) -> bool {
        self.around(declared).varied.contains(&declared)
    }

    pub fn captures(&self, closure: &FunctionDecl) -> &[Span] {
        self.around(closure.name.span).captures.get(&closure.name.span).map_or(&[], Vec::as_slice)
    }

    /// The declarations that the text uses, however indirectly, in a fixed order.
    pub fn reached_from(&self, text: Span) -> Vec<GlobalId> {
        let global = |(&span, &meaning): (&Span, &Meaning)| {
            if let Meaning::Global(id) = meaning { Some((span, id)) } else { None }
        };
        let mut uses: Vec<(Span, GlobalId)> = self.resolutions.meanings.iter().filter_map(global).collect();
        uses.sort_unstable_by_key(|&(span, _)| span);
        let (mut reached, mut pending) = (Vec::new(), vec![text]);
        let mut is_reached = vec![false; self.globals.all().count()];
        while let Some(text) = pending.pop() {
            let first = uses.partition_point(|(span, _)| (span.file, span.start) < (text.file, text.start));
            for &(_, id) in uses[first..].iter().take_while(|(span, _)| span.file == text.file && span.start < text.end)
            {
                if !std::mem::replace(&mut is_reached[id.0], true) {
                    reached.push(id);
                    let global = &self.globals[id];
                    let is_code = matches!(global.kind, GlobalKind::Function(_) | GlobalKind::Formula(_));
                    pending.extend(is_code.then_some(global.declaration.span));
                }
            }
        }
        reached
    }
}

pub fn resolve_library(functions: &[Arc<FunctionDecl>]) -> Resolutions {
    let mut diagnostics = Vec::new();
    let mut walk = Walk::new(None, &mut diagnostics);
    functions.iter().for_each(|decl| walk.function(decl));
    let resolutions = walk.finish();
    assert!(diagnostics.is_empty(), "the library names what it lacks: {diagnostics:?}");
    resolutions
}

/// What other languages call things that have another name here.
const FOREIGN_NAMES: [(&str, &str); 11] = [
    ("mod", "write `x % y`"),
    ("lerp", "it is called `mix`"),
    ("norm", "it is called `length`"),
    ("rand", "it is called `random`"),
    ("float", "the type is `f32`"),
    ("double", "the type is `f64`"),
    ("int", "the type is `i32`"),
    ("True", "write `true`"),
    ("False", "write `false`"),
    ("range", "a range is written `0..n`"),
    ("_", "`_` names a value that is not read"),
];

/// The mistake of a name that nothing declares, with the closest of those that are `known` or built in.
pub fn unknown<'k>(what: &str, name: &str, span: Span, known: impl Iterator<Item = &'k str>) -> Diagnostic {
    let values = [
        "frame", "time", "mouse", "camera", "brush", "f32", "f64", "i32", "u32", "bool", "complex", "vec2", "vec3",
        "ivec2",
    ];
    let built_in = library::function_names().chain(values).map(|name| -> &'k str { name });
    let foreign = FOREIGN_NAMES.iter().find(|(foreign, _)| *foreign == name).map(|(_, hint)| hint.to_string());
    let hint = foreign.or_else(|| suggestion(name, known.chain(built_in)));
    Diagnostic { hint, ..Diagnostic::new(span, format!("no {what} is called `{name}`")) }
}
