//! What an editor asks about a place in a scene: what could stand there, and what the name there means.
//!
//! The text is checked once, into an index, so the answers are the compiler's own. It need not be free of errors.

mod calls;
mod index;
mod layers;
mod outline;
mod reference;
mod uses;

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

use vortica_ir::Span;

pub use self::calls::Signature;
use self::index::Index;
pub use self::outline::{Heading, outline};
pub use self::reference::library_page;
pub use self::uses::Uses;
use crate::syntax::lexer::{self, Token, TokenKind};
use crate::{Loader, Measurer, Sources};

/// Stands after a dot where nothing has been typed yet.
const PLACEHOLDER: &str = "_";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    /// As a declaration, with the type.
    pub signature: String,
    pub doc: String,
    /// None for what the library declares.
    pub definition: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Local,
    Member,
    Field,
    Parameter,
    Constant,
    Function,
    Type,
    Keyword,
    /// Of a layer.
    Option,
    Colormap,
}

impl Symbol {
    pub(crate) fn new(name: &str, kind: SymbolKind, signature: String) -> Symbol {
        Symbol { name: name.into(), kind, signature, doc: String::new(), definition: None }
    }
}

pub struct Completions {
    /// The bytes that a choice replaces.
    pub typed: Range<usize>,
    /// The nearest declarations first.
    pub symbols: Vec<Symbol>,
}

pub struct Meaning {
    /// The bytes of the name.
    pub range: Range<usize>,
    pub symbol: Symbol,
    /// Which the definition is in.
    pub sources: Arc<Sources>,
}

/// Keeps what was found in the last text, so that more questions about it are only looked up.
#[derive(Default)]
pub struct Memo(Mutex<Option<Arc<Index>>>);

/// A scene's text, normalised, with the means to read what it names.
pub struct Analysis<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    pub loader: Loader<'a>,
    pub measurer: Measurer<'a>,
    pub memo: &'a Memo,
}

impl Analysis<'_> {
    /// Checks the text now, so that no question about it has to wait.
    pub fn prepare(&self) {
        self.index();
    }

    /// The names that go on from what is typed before `offset`.
    pub fn complete(&self, offset: usize) -> Completions {
        let index = self.index();
        let before = index.tokens.iter().rfind(|token| token.range.start < offset && offset <= token.range.end);
        if let Some(typed) = self.colormap_at(&index, offset).map(|name| name.start..offset) {
            let symbols = layers::colormaps().filter(|it| it.name.starts_with(&self.text[typed.clone()])).collect();
            return Completions { typed, symbols };
        }
        let typed = match before {
            Some(token) if is_word(token) => token.range.start..offset,
            Some(Token { kind: TokenKind::Symbol | TokenKind::Newline, .. }) | None => offset..offset,
            Some(_) => return Completions { typed: offset..offset, symbols: Vec::new() },
        };
        let start = self.text[typed.clone()].to_lowercase();
        let symbols = self.symbols_at(&index, typed.clone(), |symbol| {
            let is_being_declared =
                symbol.definition.is_some_and(|at| at.file == 0 && at.start as usize == typed.start);
            !is_being_declared && symbol.name.to_lowercase().starts_with(&start)
        });
        Completions { typed, symbols }
    }

    /// Of the name that `offset` is in or at the end of.
    pub fn meaning(&self, offset: usize) -> Option<Meaning> {
        let index = self.index();
        if let Some(range) = self.colormap_at(&index, offset) {
            let symbol = layers::colormaps().find(|it| it.name == self.text[range.clone()])?;
            return Some(Meaning { range, symbol, sources: index.sources.clone() });
        }
        let is_here =
            |token: &&Token| token.kind == TokenKind::Name && token.range.start <= offset && offset <= token.range.end;
        let range = index.tokens.iter().find(is_here)?.range.clone();
        let is_meant = |symbol: &Symbol| symbol.name == self.text[range.clone()] && symbol.kind != SymbolKind::Keyword;
        let symbol = self.symbols_at(&index, range.clone(), is_meant).pop()?;
        Some(Meaning { range, symbol, sources: index.sources.clone() })
    }

    /// The kernel, formula or entry point whose text `offset` is in, by the name that its launches have.
    pub fn kernel_at(&self, offset: usize) -> Option<String> {
        let tokens = lexer::tokens(self.text);
        let word = |k: usize| tokens.get(k).map_or("", |token| &self.text[token.range.clone()]);
        let (mut depth, mut kernel) = (0, None);
        for k in (0..tokens.len()).take_while(|&k| tokens[k].range.start <= offset) {
            let begins_declaration =
                depth == 0 && tokens[k].kind != TokenKind::Newline && (k == 0 || word(k - 1) == "\n");
            match (word(k), word(k + 1)) {
                ("{" | "(" | "[", _) => depth += 1,
                ("}" | ")" | "]", _) => depth -= 1,
                _ if !begins_declaration => {}
                ("on", "button" | "tool") => kernel = Some(word(k + 2).trim_matches('"')),
                ("kernel" | "formula" | "on", name) => kernel = Some(name),
                (name @ ("draw" | "plot"), _) => kernel = Some(name),
                _ => kernel = None,
            }
        }
        kernel.map(String::from)
    }

    fn index(&self) -> Arc<Index> {
        let mut last = self.memo.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let current = last.take().filter(|index| index.is_current(self));
        last.insert(current.unwrap_or_else(|| Index::of(self).into())).clone()
    }

    /// The wanted ones of all that the word in `range` could be, without those that others hide.
    fn symbols_at(&self, index: &Index, range: Range<usize>, is_wanted: impl Fn(&Symbol) -> bool) -> Vec<Symbol> {
        let earlier = &index.tokens[..index.tokens.partition_point(|token| token.range.start < range.start)];
        if earlier.last().is_some_and(|token| self.text[token.range.clone()] == *".") {
            let members = index.members_at(range.start).filter(|_| !range.is_empty());
            return members
                .or_else(|| self.members_when_mended(earlier, range))
                .into_iter()
                .flatten()
                .filter(is_wanted)
                .collect();
        }
        if self.ends_with_draw(earlier) {
            return index.layers.iter().cloned().chain(layers::layers()).filter(is_wanted).collect();
        }
        let (options, after) = (self.options_after(earlier), self.text[range.end..].trim_start_matches(' '));
        // With no colon after it, a whole word is a value.
        let is_value = |option: &&Symbol| option.name == self.text[range.clone()] && !after.starts_with(':');
        let mut seen = rustc_hash::FxHashSet::default();
        let options = options.iter().filter(|option| !is_value(option));
        let all = options.chain(index.declared_at(range.start)).chain(reference::symbols());
        all.filter(|symbol| seen.insert(&symbol.name) && is_wanted(symbol)).cloned().collect()
    }

    fn members_in(&self, text: &str, offset: usize) -> Option<Vec<Symbol>> {
        Index::of(&Analysis { text, ..*self }).members_at(offset)
    }

    /// A half-typed line does not parse, so its type before the dot is unknown. This tries the line with a member
    /// put in, and then with nothing but the expression before the dot.
    fn members_when_mended(&self, earlier: &[Token], member: Range<usize>) -> Option<Vec<Symbol>> {
        let (text, word) = (self.text, |token: &Token| &self.text[token.range.clone()]);
        let filled = format!("{}{PLACEHOLDER}{}", &text[..member.start], &text[member.end..]);
        if let Some(members) = self.members_in(&filled, member.start) {
            return Some(members);
        }
        let mut depth = 0;
        let chain = earlier.iter().rev().take_while(|token| {
            depth += i32::from(matches!(word(token), ")" | "]")) - i32::from(matches!(word(token), "(" | "["));
            let is_link = token.kind == TokenKind::Name || matches!(word(token), "." | "(" | "[");
            depth > 0 || (depth == 0 && is_link)
        });
        let receiver = &text[chain.last()?.range.start..member.start];
        let statement = earlier.iter().rfind(|token| matches!(word(token), "{" | "}" | ";" | "\n"));
        let head = &text[..statement.map_or(0, |token| token.range.end)];
        let (rest_of_line, tail) = text[member.end..].split_once('\n').unwrap_or((&text[member.end..], ""));
        let braces =
            rest_of_line.chars().filter(|c| matches!(c, '{' | '}')).collect::<String>().replace('{', "if true {");
        let count = |brace: &str| earlier.iter().filter(|token| word(token) == brace).count();
        let (open, close) = if count("{") > count("}") { ("", "") } else { ("test \"\" {", "}") };
        let front = format!("{head}\n{open}let _ = {receiver}");
        self.members_in(&format!("{front}{PLACEHOLDER}{close}\n{braces}\n{tail}"), front.len()).map(|members| {
            // What lies after the mended line has moved.
            let is_in_place = |span: &Span| span.file != 0 || span.end as usize <= head.len();
            members.into_iter().map(|it| Symbol { definition: it.definition.filter(is_in_place), ..it }).collect()
        })
    }
}

fn is_word(token: &Token) -> bool {
    matches!(token.kind, TokenKind::Name | TokenKind::Keyword)
}
