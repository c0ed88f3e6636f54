//! Notes what the names around one place in the text mean, as lowering passes it.

use vortica_ir::Span;

use super::Lowerer;
use super::globals::{Global, Resolution};
use super::names::{Declared, Use};
use super::scope::Binding;
use crate::analysis::{Symbol, SymbolKind};
use crate::types::{Shape, Type};
use crate::value::Value;

#[derive(Default)]
pub struct Probe {
    /// A byte of the scene's own file. Without it, nothing is noted.
    pub offset: Option<u32>,
    /// The outermost first.
    pub locals: Vec<Symbol>,
    /// Of what stands before the dot, if the place is after one.
    pub members: Option<Vec<Symbol>>,
    pub globals: Vec<Symbol>,
}

impl Lowerer<'_> {
    fn is_probed(&self, span: Span) -> bool {
        span.file == 0 && self.probe.offset.is_some_and(|offset| (span.start..=span.end).contains(&offset))
    }

    pub(super) fn probe_scope(&mut self, span: Span) {
        if self.is_probed(span) {
            self.note_locals(self.body.locals.len());
        }
    }

    /// For the place where one of the locals from `first` on is declared.
    pub(super) fn probe_definitions(&mut self, first: usize) {
        if let Some(local) = (first..self.body.locals.len()).find(|&k| self.is_probed(self.body.locals[k].span)) {
            self.note_locals(local + 1);
        }
    }

    /// A real with no width is described as an `f32`, which is only what it is when left alone.
    fn width_note(&self, value: &Value) -> &'static str {
        let is_open = self.as_field(value).map_or(value.ty.is_open(), |field| field.element.is_open());
        if is_open { "  # or f64, where it meets one" } else { "" }
    }

    fn note_locals(&mut self, end: usize) {
        let locals = self.body.locals[self.body.frame().first_local..end].iter().filter(|local| local.name != "_");
        let symbols = locals.map(|local| {
            let word = match local.binding {
                Binding::Let => "let ",
                Binding::Var => "var ",
                Binding::Parameter | Binding::Untyped | Binding::Index => "",
            };
            let ty = local
                .value
                .as_ref()
                .map(|value| format!(": {}{}", self.describe(value), self.width_note(value)))
                .unwrap_or_default();
            let signature = format!("{word}{}{ty}", local.name);
            Symbol { definition: Some(local.span), ..Symbol::new(local.name, SymbolKind::Local, signature) }
        });
        self.probe.locals = symbols.collect();
    }

    pub(super) fn probe_members(&mut self, ty: &Type, member: Span) {
        if !self.is_probed(member) {
            return;
        }
        let symbol = |name: &str, ty: &Type| Symbol::new(name, SymbolKind::Member, format!("{name}: {ty}"));
        self.probe.members = Some(match ty {
            Type::Struct(structure) => {
                let declared = match self.global(&structure.name, member) {
                    Some(Global::Struct(members)) => members,
                    _ => &[],
                };
                let definition = |k: usize| declared.get(k).map(|(name, _)| name.span);
                let members = structure.members.iter().enumerate();
                members.map(|(k, (name, ty))| Symbol { definition: definition(k), ..symbol(name, ty) }).collect()
            }
            &Type::Number(shape, scalar) if scalar.is_complex => {
                ["re", "im"].map(|name| symbol(name, &Type::Number(shape, scalar.kind.into()))).into()
            }
            &Type::Number(Shape::Vector(size), scalar) => {
                ["x", "y", "z", "w"].iter().take(size).map(|name| symbol(name, &scalar.kind.into())).collect()
            }
            _ => Vec::new(),
        });
    }

    pub(super) fn probe_globals(&mut self) {
        if self.probe.offset.is_none() {
            return;
        }
        let declarations = &self.scene.declarations;
        let symbol = |(name, Declared { global, span }): (&str, &Declared)| {
            self.names.find(name, Span::default(), Use::Named).filter(|seen| seen.span == *span)?;
            let is_around = |around: Span| around.file == span.file && (around.start..around.end).contains(&span.start);
            let declaration = declarations.iter().find(|declaration| is_around(declaration.span))?;
            let whole = declaration.span;
            let text = |end: u32| self.sources.file(whole).text[whole.start as usize..end as usize].trim().to_owned();
            let value = match self.resolved.get(span) {
                Some(Resolution::Done(Ok(value))) => Some(value),
                _ => None,
            };
            let (kind, signature) = match (global, value) {
                (Global::Field { .. }, Some(value)) => {
                    (SymbolKind::Field, format!("field {name}: {}", self.describe(value)))
                }
                (Global::Const { .. }, Some(value))
                    if let [atom] = &value.atoms[..]
                        && value.ty.kind().is_some_and(|kind| kind != crate::types::BOOL) =>
                {
                    let number = atom.constant().unwrap_or_default();
                    let shown = if value.ty.kind() == Some(crate::types::F32) {
                        (number as f32).to_string()
                    } else {
                        number.to_string()
                    };
                    (SymbolKind::Constant, format!("const {name}: {} = {shown}", value.ty))
                }
                (Global::Const { .. }, Some(value)) => (SymbolKind::Constant, format!("const {name}: {}", value.ty)),
                (Global::Param { decl, .. }, Some(value)) => {
                    let rest = &self.sources.file(whole).text[decl.value.span.start as usize..whole.end as usize];
                    (SymbolKind::Parameter, format!("param {name}: {} = {rest}{}", value.ty, self.width_note(value)))
                }
                (Global::Function(decl), _) => (SymbolKind::Function, text(decl.body.span.start)),
                (Global::Formula(_), _) => (SymbolKind::Function, text(whole.end)),
                (Global::Struct(_), _) => (SymbolKind::Type, text(whole.end)),
                _ => (SymbolKind::Constant, text(span.end)),
            };
            Some(Symbol { doc: declaration.doc.clone(), definition: Some(*span), ..Symbol::new(name, kind, signature) })
        };
        self.probe.globals = self.names.all().filter_map(symbol).collect();
        self.probe.globals.sort_by(|a, b| a.name.cmp(&b.name));
    }
}
