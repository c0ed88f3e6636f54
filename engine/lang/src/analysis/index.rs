//! What the names and the typed tree say of one text, as symbols by place. Nothing is lowered for it but constants.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use vortica_ir::Span;

use super::{Analysis, Symbol, SymbolKind};
use crate::check::{Checker, check};
use crate::names::{Global, GlobalKind, Names};
use crate::syntax::lexer::{self, Token};
use crate::typed::{Binding, Notes};
use crate::values::{BOOL, F32, Shape, Type, Value};
use crate::{Options, SourceFile, Sources, load, normalise};

pub(super) struct Index {
    pub sources: Arc<Sources>,
    pub tokens: Vec<Token>,
    /// As they are declared, each with the text in which it can be named.
    locals: Vec<(Symbol, Span)>,
    /// Those that the scene's own file sees, by name.
    globals: Vec<Symbol>,
    /// Those that `layer` declares, in any of the files.
    pub layers: Vec<Symbol>,
    /// Of what stands before the dot, by where the name after it starts.
    members: FxHashMap<usize, Arc<[Symbol]>>,
    /// Each name in any of the files, with where it is declared, in order. A declaration is its own.
    pub uses: Vec<(Span, Span)>,
    pub mistakes: usize,
}

impl Index {
    pub fn of(analysis: &Analysis) -> Index {
        crate::with_stack(|| Index::checked(analysis))
    }

    fn checked(analysis: &Analysis) -> Index {
        let (options, mut diagnostics) = (Options::default(), Vec::new());
        let (sources, scene) = load::load(analysis.path, analysis.text, analysis.loader, &options, &mut diagnostics);
        let names = Names::resolve(&scene, &mut diagnostics);
        let checker = Checker::new(&names, &sources, analysis.measurer, &options);
        let notes = check(&checker).notes;
        let mistakes = diagnostics.len() + checker.into_diagnostics().len();
        let reader = Reader { sources: &sources, names: &names, notes: &notes };
        let own = names.resolutions.scopes.iter().filter(|(declared, _)| declared.file == 0);
        let locals = own.map(|&(declared, visible)| (reader.local(declared), visible)).collect();
        let (globals, members) = (reader.seen_from(0), reader.members());
        let uses = super::uses::all(&names, &sources, &members);
        Index {
            tokens: lexer::tokens(analysis.text),
            locals,
            globals,
            layers: scene.declarations.iter().filter_map(super::layers::declared).collect(),
            members,
            uses,
            mistakes,
            sources: sources.into(),
        }
    }

    /// Whether it was made from that text, and from what the files that it uses hold now.
    pub fn is_current(&self, analysis: &Analysis) -> bool {
        let (own, used) = self.sources.files.split_first().expect("the scene's own file is one");
        // One that could not be read is listed as empty, and is tried again by checking anew.
        let is_same = |file: &SourceFile| {
            file.is_built_in()
                || !file.text.is_empty()
                    && (analysis.loader)(&file.path).is_ok_and(|text| normalise(&text) == file.text)
        };
        own.path == analysis.path && own.text == analysis.text && used.iter().all(is_same)
    }

    /// The scene's names that can stand at a byte, the nearest first.
    pub fn declared_at(&self, offset: usize) -> impl Iterator<Item = &Symbol> {
        let holds = move |span: Span| (span.start as usize..=span.end as usize).contains(&offset);
        let locals = self
            .locals
            .iter()
            .rev()
            .filter(move |(local, visible)| holds(*visible) || local.definition.is_some_and(holds));
        locals.map(|(local, _)| local).chain(&self.globals)
    }

    pub fn members_at(&self, offset: usize) -> Option<Vec<Symbol>> {
        self.members.get(&offset).map(|members| members.to_vec())
    }
}

struct Reader<'a> {
    sources: &'a Sources,
    names: &'a Names<'a>,
    notes: &'a Notes,
}

impl Reader<'_> {
    fn text(&self, span: Span) -> &str {
        self.sources.file(span).text[span.start as usize..span.end as usize].trim()
    }

    /// One in code that was not checked, such as the other side of an `if` on constants, has no type.
    fn local(&self, declared: Span) -> Symbol {
        let (name, note) = (self.text(declared), self.notes.locals.get(&declared));
        let word = match note.map(|(binding, _)| binding) {
            Some(Binding::Let) => "let ",
            Some(Binding::Var) => "var ",
            Some(Binding::Const) => "const ",
            Some(Binding::Field) => "field ",
            _ => "",
        };
        let ty = note.and_then(|(_, ty)| ty.as_ref()).map(|ty| format!(": {}{}", ty.describe(), width_note(ty)));
        Symbol {
            definition: Some(declared),
            ..Symbol::new(name, SymbolKind::Local, format!("{word}{name}{}", ty.unwrap_or_default()))
        }
    }

    fn seen_from(&self, file: u32) -> Vec<Symbol> {
        let globals = &self.names.globals;
        let is_seen = |global: &&Global| {
            globals.members(file, &global.name.text).first().is_some_and(|seen| seen.id == global.id)
        };
        let mut symbols: Vec<Symbol> = globals.all().filter(is_seen).map(|global| self.global(global)).collect();
        symbols.sort_by(|a, b| a.name.cmp(&b.name));
        symbols
    }

    fn global(&self, global: &Global) -> Symbol {
        let (name, whole) = (&global.name.text, global.declaration.span);
        let up_to = |end: u32| self.text(Span { end, ..whole }).to_owned();
        let (kind, signature) = match (&global.kind, &self.notes.globals[global.id.0]) {
            (GlobalKind::Field { .. }, Some(value)) => {
                (SymbolKind::Field, format!("field {name}: {}", value.ty.describe()))
            }
            (GlobalKind::Const { .. }, Some(value)) => {
                (SymbolKind::Constant, format!("const {name}: {}{}", value.ty, shown(value)))
            }
            (GlobalKind::Param { decl, .. }, Some(value)) => {
                let rest = self.text(decl.value.span.to(whole));
                (SymbolKind::Parameter, format!("param {name}: {} = {rest}{}", value.ty, width_note(&value.ty)))
            }
            (GlobalKind::Function(decl), _) => (SymbolKind::Function, up_to(decl.body.span.start)),
            (GlobalKind::Formula(_), _) => (SymbolKind::Function, up_to(whole.end)),
            (GlobalKind::Struct(_), _) => (SymbolKind::Type, up_to(whole.end)),
            _ => (SymbolKind::Constant, up_to(global.name.span.end)),
        };
        Symbol {
            doc: global.declaration.doc.clone(),
            definition: Some(global.name.span),
            ..Symbol::new(name, kind, signature)
        }
    }

    fn members(&self) -> FxHashMap<usize, Arc<[Symbol]>> {
        let (mut of_types, mut of_modules, mut members) =
            (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
        for (span, ty) in &self.notes.members {
            members.insert(
                span.start as usize,
                Arc::clone(of_types.entry(ty).or_insert_with(|| self.members_of(ty).into())),
            );
        }
        for (span, &file) in self.names.resolutions.module_members.iter().filter(|(span, _)| span.file == 0) {
            members.insert(
                span.start as usize,
                Arc::clone(of_modules.entry(file).or_insert_with(|| self.seen_from(file).into())),
            );
        }
        members
    }

    fn members_of(&self, ty: &Type) -> Vec<Symbol> {
        let symbol =
            |name: &str, ty: &Type| Symbol::new(name, SymbolKind::Member, format!("{name}: {}", ty.describe()));
        match ty {
            Type::Struct(structure) => {
                let declared = self.names.globals.all().find_map(|global| match global.kind {
                    GlobalKind::Struct(members) if global.name.span == structure.span => Some(members),
                    _ => None,
                });
                let definition = |k: usize| Some(declared?[k].0.span);
                structure
                    .members
                    .iter()
                    .enumerate()
                    .map(|(k, (name, ty))| Symbol { definition: definition(k), ..symbol(name, ty) })
                    .collect()
            }
            &Type::Number(shape, scalar) if scalar.is_complex => {
                ["re", "im"].map(|name| symbol(name, &Type::Number(shape, scalar.kind.into()))).into()
            }
            &Type::Number(Shape::Vector(size), scalar) => {
                ["x", "y", "z", "w"].iter().take(size).map(|name| symbol(name, &scalar.kind.into())).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// A real with no width is described as an `f32`, which is only what it is when left alone.
fn width_note(ty: &Type) -> &'static str {
    if ty.as_field().map_or(ty, |field| &field.element).is_open() { "  # or f64, where it meets one" } else { "" }
}

/// The value of a constant that is one number, after ` = `.
fn shown(value: &Value) -> String {
    match (value.ty.kind(), value.atoms.first().and_then(|atom| atom.constant())) {
        (Some(F32), Some(number)) => format!(" = {}", number as f32),
        (Some(kind), Some(number)) if kind != BOOL => format!(" = {number}"),
        _ => String::new(),
    }
}
