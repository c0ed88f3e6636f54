//! Where a name is used, and giving it another.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use vortica_ir::Span;

use super::calls::open_call;
use super::index::Index;
use super::{Analysis, Symbol};
use crate::names::{GlobalKind, Meaning, Names};
use crate::syntax::ast::Name;
use crate::syntax::lexer::{self, TokenKind};
use crate::{Sources, is_same_file};

pub struct Uses {
    pub declaration: Span,
    /// In order, with the declaration among them.
    pub spans: Vec<Span>,
    pub sources: Arc<Sources>,
}

impl Uses {
    pub fn name(&self) -> &str {
        text_of(&self.sources, self.declaration)
    }

    /// The text of each file that has any of them, with `name` in their places.
    pub fn replaced(&self, name: &str) -> Vec<(&Path, String)> {
        let replace = |spans: &[Span]| {
            let file = self.sources.file(spans[0]);
            let mut text = file.text.clone();
            spans.iter().rev().for_each(|span| text.replace_range(span.start as usize..span.end as usize, name));
            (file.path.as_path(), text)
        };
        self.spans.chunk_by(|a, b| a.file == b.file).map(replace).collect()
    }
}

fn text_of(sources: &Sources, span: Span) -> &str {
    &sources.file(span).text[span.start as usize..span.end as usize]
}

/// See [`Index::uses`].
pub(super) fn all(names: &Names, sources: &Sources, members: &FxHashMap<usize, Arc<[Symbol]>>) -> Vec<(Span, Span)> {
    let declared = |meaning: Meaning| match meaning {
        Meaning::Local(span) => Some(span),
        Meaning::Global(id) => Some(names.globals[id].name.span),
        _ => None,
    };
    let named = names.resolutions.meanings.iter().filter_map(|(&span, &meaning)| Some((span, declared(meaning)?)));
    // A path has a meaning as a whole too.
    let mut uses: Vec<_> = named.filter(|&(span, _)| !text_of(sources, span).contains('.')).collect();
    let globals = names.globals.all().flat_map(|global| slots(&global.kind).into_iter().chain([global.name]));
    let declarations = globals.map(|name| name.span).chain(names.resolutions.scopes.iter().map(|scope| scope.0));
    uses.extend(declarations.map(|span| (span, span)));
    for (file, source) in (0..).zip(&sources.files) {
        let (text, tokens) = (&source.text, lexer::tokens(&source.text));
        let span_of = |k: usize| Span { file, start: tokens[k].range.start as u32, end: tokens[k].range.end as u32 };
        for k in (0..tokens.len()).filter(|&k| tokens[k].kind == TokenKind::Name) {
            let word = &text[tokens[k].range.clone()];
            let is_member = k > 0 && text[tokens[k - 1].range.clone()] == *".";
            let member = || match members.get(&tokens[k].range.start).filter(|_| file == 0) {
                Some(known) => known.iter().find(|it| it.name == word)?.definition,
                None if is_member && !names.resolutions.module_members.contains_key(&span_of(k)) => {
                    only_member(names, word)
                }
                None => None,
            };
            let named_argument = || {
                let call = (text[tokens[k + 1].range.clone()] == *":").then(|| open_call(text, &tokens[..k]))??;
                let slots = slots(&names.global(span_of(call.callee))?.kind);
                Some(slots.into_iter().find(|slot| slot.text == word)?.span)
            };
            uses.extend(member().or_else(named_argument).map(|declaration| (span_of(k), declaration)));
        }
    }
    uses.sort_unstable();
    uses.dedup();
    uses
}

/// For code whose types are not known, such as a function that nothing calls: the one member that it can mean.
fn only_member(names: &Names, word: &str) -> Option<Span> {
    let structs = names.globals.all().filter(|global| matches!(global.kind, GlobalKind::Struct(_)));
    let mut members = structs.flat_map(|global| slots(&global.kind)).filter(|member| member.text == word);
    let may_be_built_in = word.chars().all(|letter| "xyzw".contains(letter)) || matches!(word, "re" | "im");
    members.next().filter(|_| members.next().is_none() && !may_be_built_in).map(|member| member.span)
}

/// The names that a call's arguments can have.
fn slots<'a>(kind: &GlobalKind<'a>) -> Vec<&'a Name> {
    match *kind {
        GlobalKind::Function(function) => function.params.iter().map(|param| &param.name).collect(),
        GlobalKind::Struct(members) => members.iter().map(|(name, _)| name).collect(),
        _ => Vec::new(),
    }
}

impl Analysis<'_> {
    /// Of the name at a byte of the scene's own file or of one that it uses. None for what the scene does not declare.
    pub fn uses(&self, path: &Path, offset: usize) -> Option<Uses> {
        let index = self.index();
        let file = index.sources.files.iter().position(|file| is_same_file(&file.path, path))? as u32;
        let is_here = |span: Span| span.file == file && (span.start as usize..=span.end as usize).contains(&offset);
        let &(_, declaration) = index.uses.iter().find(|&&(span, _)| is_here(span))?;
        let spans = index.uses.iter().filter(|(_, declared)| *declared == declaration).map(|&(span, _)| span).collect();
        Some(Uses { declaration, spans, sources: index.sources.clone() })
    }

    /// Says why these cannot be given that name, if they cannot. No name may come to mean something else by it.
    pub fn check_renaming(&self, uses: &Uses, name: &str) -> Result<(), String> {
        if !matches!(&lexer::tokens(name)[..], [only, _] if only.kind == TokenKind::Name && only.range.len() == name.len())
        {
            return Err(format!("`{name}` cannot be a name"));
        }
        if uses.spans.iter().any(|&span| uses.sources.file(span).is_built_in()) {
            return Err(format!("a built-in module names `{}`, so it cannot be renamed", uses.name()));
        }
        let (before, texts) = (self.index(), uses.replaced(name));
        let changed = |path: &Path| texts.iter().find(|(known, _)| *known == path).map(|(_, text)| text);
        let loader = |path: &Path| changed(path).cloned().map_or_else(|| (self.loader)(path), Ok);
        let after =
            Index::of(&Analysis { text: changed(self.path).map_or(self.text, |text| text), loader: &loader, ..*self });
        let growth = name.len() as i32 - uses.name().len() as i32;
        let moved = |span: Span| {
            let before = |at: u32| uses.spans.iter().filter(|it| it.file == span.file && it.end <= at).count() as i32;
            let [start, end] = [span.start, span.end].map(|at| at.wrapping_add_signed(growth * before(at)));
            Span { start, end, ..span }
        };
        let expected = before.uses.iter().map(|&(span, declared)| (moved(span), moved(declared)));
        if after.mistakes > before.mistakes || !expected.eq(after.uses.iter().copied()) {
            return Err(format!("`{name}` means something else where `{}` is used, or would hide that", uses.name()));
        }
        Ok(())
    }
}
