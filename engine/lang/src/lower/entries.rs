//! The scene's entry points, and the hash of the text that `on start` uses.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use vortica_ir::{Entry, EntryKind, Function, Module, Span, Tensor, Ty};

use super::globals::Global;
use super::names::{Declared, Use};
use super::scope::Purpose;
use super::statements::Want;
use super::{Failed, Lowerer, formula};
use crate::Diagnostic;
use crate::ast::{Block, DeclKind};
use crate::lexer::{self, TokenKind};
use crate::value::{Atom, Value};

impl<'a> Lowerer<'a> {
    pub(super) fn entries(&mut self) {
        for (kind, name) in [
            (EntryKind::Start, "on start"),
            (EntryKind::Frame, "on frame"),
            (EntryKind::Draw, "draw"),
            (EntryKind::Draw, "plot"),
            (EntryKind::Change, "on change"),
        ] {
            let (name, doc) = (name.into(), String::new());
            self.module.entries.push(Entry { kind, name, doc, span: Span::default(), function: Function::default() });
        }
        let mut seen: FxHashMap<(u8, &str), Span> = FxHashMap::default();
        for declaration in &self.scene.declarations {
            let DeclKind::Entry { kind, label, body } = &declaration.kind else { continue };
            let span = declaration.span;
            if let Some(first) = seen.insert((*kind as u8, label), span).filter(|_| *kind != EntryKind::Test) {
                self.report(Diagnostic::new(span, format!("`{label}` is declared twice")).note(first, "first here"));
            }
            self.used_text = FxHasher::default();
            self.note_text(span);
            let function = self.entry(*kind, label, body);
            let entry = Entry { kind: *kind, name: label.clone(), doc: declaration.doc.clone(), span, function };
            match kind {
                EntryKind::Start => {
                    (self.module.entries[Module::START], self.module.start_text) = (entry, self.used_text.finish())
                }
                EntryKind::Frame => self.module.entries[Module::FRAME] = entry,
                EntryKind::Change => self.module.entries[Module::CHANGE] = entry,
                _ => self.module.entries.push(entry),
            }
        }
        // Data from files must be scanned too.
        if self.options.stops_on_nan && !seen.contains_key(&(EntryKind::Start as u8, "on start")) {
            self.module.entries[Module::START].function = self.entry_point(EntryKind::Start, "on start", |this| {
                this.scan_all_for_nan(Span::default()).ok();
                Vec::new()
            });
        }
    }

    /// Spaces and comments do not count.
    pub(super) fn note_text(&mut self, span: Span) {
        if self.body.purpose != Purpose::Entry(EntryKind::Start) && self.body.purpose != Purpose::Constant {
            return;
        }
        let text = &self.sources.file(span).text[span.start as usize..span.end as usize];
        let words = lexer::tokens(text)
            .into_iter()
            .filter(|token| !matches!(token.kind, TokenKind::Comment | TokenKind::Newline));
        words.for_each(|token| text[token.range].hash(&mut self.used_text));
    }

    pub(super) fn note_value(&mut self, value: &Value) {
        if self.body.purpose == Purpose::Entry(EntryKind::Start) {
            let field = self.as_field(value).map(|field| {
                (
                    field.describe(),
                    field.edges.iter().map(|rule| rule.edge()).collect::<Vec<_>>(),
                    self.module[field.id].tensor().map(Tensor::format),
                )
            });
            format!("{:?}", field.ok_or(value)).hash(&mut self.used_text);
        }
    }

    pub(super) fn listed_entry(&mut self) {
        let Some(name) = self.options.listed.as_deref() else { return };
        let Some(Declared { global, span }) = self.names.find(name, Span::default(), Use::Called).cloned() else {
            return;
        };
        let kind = EntryKind::Listed;
        let mut is_listed = false;
        let function = self.entry_point(kind, name, |this| {
            let called = match global {
                Global::Formula(decl) => this.call_formula(decl, formula::Phase::Both, span),
                Global::Function(decl) if decl.is_kernel && decl.params.is_empty() => {
                    this.call_with(decl, Vec::new(), span)
                }
                _ => Err(Failed),
            };
            is_listed = called.is_ok();
            // What it returns is yielded, so that the code for it stays.
            let result = this.closed(&called.unwrap_or(Value::nothing()), Ty::F32);
            result
                .atoms
                .iter()
                .filter_map(|atom| if let Atom::Typed(operand) = atom { Some(*operand) } else { None })
                .collect()
        });
        self.module.entries.extend(is_listed.then(|| Entry {
            kind,
            name: name.into(),
            doc: String::new(),
            span,
            function,
        }));
    }

    fn entry(&mut self, kind: EntryKind, name: &'a str, body: &'a Block) -> Function {
        self.entry_point(kind, name, |this| {
            let start = Span { end: body.span.start + 1, ..body.span };
            this.statement_block(body, Want::Nothing).and_then(|_| this.scan_all_for_nan(start)).ok();
            Vec::new()
        })
    }
}
