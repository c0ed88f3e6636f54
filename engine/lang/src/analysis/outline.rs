//! A text's declarations, in order.

use std::ops::Range;

use vortica_ir::{EntryKind, Span};

use super::SymbolKind;
use crate::syntax::ast::{DeclKind, LayoutChild, LayoutNode, Name};
use crate::syntax::parser::parse_file;

pub struct Heading {
    pub name: String,
    pub kind: SymbolKind,
    /// The bytes of the name, within those of the whole declaration.
    pub at: Range<usize>,
    pub whole: Range<usize>,
}

/// The text must be normalised. It need not be free of errors.
pub fn outline(text: &str) -> Vec<Heading> {
    let bytes = |span: Span| span.start as usize..span.end as usize;
    let mut headings = Vec::new();
    crate::with_stack(|| {
        for declaration in parse_file(text, 0, &mut Vec::new()) {
            let whole = declaration.span;
            let unnamed = |text: String| vec![Name { text, span: Span { end: whole.start, ..whole } }];
            let (kind, names) = match &declaration.kind {
                DeclKind::Const { name, .. } => (SymbolKind::Constant, vec![name.clone()]),
                DeclKind::Param(param) => (SymbolKind::Parameter, vec![param.name.clone()]),
                DeclKind::Fields(fields) => (SymbolKind::Field, fields.names.clone()),
                DeclKind::Layout(node) => (SymbolKind::Field, fields_in(node)),
                DeclKind::Struct { name, .. } => (SymbolKind::Type, vec![name.clone()]),
                DeclKind::Function(function) => (SymbolKind::Function, vec![function.name.clone()]),
                DeclKind::Formula(formula) => (SymbolKind::Function, vec![formula.name.clone()]),
                DeclKind::Entry { kind, label, .. } => (SymbolKind::Keyword, unnamed(entry_name(*kind, label))),
                DeclKind::Draw { call, .. } => (SymbolKind::Keyword, unnamed(format!("draw {}", call.layer.text))),
                DeclKind::Layer { name, .. } => (SymbolKind::Keyword, unnamed(format!("layer {}", name.text))),
                DeclKind::Plot { name, .. } => (SymbolKind::Keyword, unnamed(format!("plot {:?}", name.text))),
                DeclKind::Setup(_) => (SymbolKind::Keyword, unnamed("setup".into())),
                _ => continue,
            };
            let heading = |name: Name| Heading { name: name.text, kind, at: bytes(name.span), whole: bytes(whole) };
            headings.extend(names.into_iter().map(heading));
        }
    });
    headings
}

fn entry_name(kind: EntryKind, label: &str) -> String {
    match kind {
        EntryKind::Button => format!("on button {label:?}"),
        EntryKind::Tool => format!("on tool {label:?}"),
        EntryKind::Test => format!("test {label:?}"),
        _ => label.into(),
    }
}

fn fields_in(node: &LayoutNode) -> Vec<Name> {
    let names = |child: &LayoutChild| match child {
        LayoutChild::Fields(fields) => fields.names.clone(),
        LayoutChild::Node(inner) => fields_in(inner),
    };
    node.children.iter().flat_map(names).collect()
}
