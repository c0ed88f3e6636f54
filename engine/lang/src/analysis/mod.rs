//! What an editor asks about a place in a scene: what could stand there, and what the name there means.
//!
//! Each question compiles the text with a probe at that place, so the answers are the compiler's own. The text need
//! not be free of errors.

mod reference;

use std::ops::Range;
use std::path::Path;

use vortica_ir::Span;

pub use self::reference::library_page;
use crate::lexer::{self, Token, TokenKind};
use crate::lower::Probe;
use crate::{Loader, Measurer, Options, Sources};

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
    pub sources: Sources,
}

/// A scene's text, normalised, with the means to read what it names.
pub struct Analysis<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    pub loader: Loader<'a>,
    pub measurer: Measurer<'a>,
}

impl Analysis<'_> {
    /// The names that go on from what is typed before `offset`.
    pub fn complete(&self, offset: usize) -> Completions {
        let tokens = lexer::tokens(self.text);
        let before = tokens.iter().rfind(|token| token.range.start < offset && offset <= token.range.end);
        let typed = match before {
            Some(token) if is_word(token) => token.range.start..offset,
            Some(Token { kind: TokenKind::Symbol | TokenKind::Newline, .. }) | None => offset..offset,
            Some(_) => return Completions { typed: offset..offset, symbols: Vec::new() },
        };
        let start = self.text[typed.clone()].to_lowercase();
        let mut symbols = self.symbols_at(&tokens, typed.clone()).0;
        symbols.retain(|symbol| {
            let is_being_declared =
                symbol.definition.is_some_and(|at| at.file == 0 && at.start as usize == typed.start);
            !is_being_declared && symbol.name.to_lowercase().starts_with(&start)
        });
        Completions { typed, symbols }
    }

    /// Of the name that `offset` is in or at the end of.
    pub fn meaning(&self, offset: usize) -> Option<Meaning> {
        let tokens = lexer::tokens(self.text);
        let is_here =
            |token: &&Token| token.kind == TokenKind::Name && token.range.start <= offset && offset <= token.range.end;
        let range = tokens.iter().find(is_here)?.range.clone();
        let (symbols, sources) = self.symbols_at(&tokens, range.clone());
        let symbol = symbols.into_iter().find(|symbol| symbol.name == self.text[range.clone()])?;
        (symbol.kind != SymbolKind::Keyword).then_some(Meaning { range, symbol, sources })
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
                ("on", "button") => kernel = Some(word(k + 2).trim_matches('"')),
                ("kernel" | "formula" | "on", name) => kernel = Some(name),
                (name @ ("draw" | "plot"), _) => kernel = Some(name),
                _ => kernel = None,
            }
        }
        kernel.map(String::from)
    }

    /// All that the word in `range` could be, without those that others hide.
    fn symbols_at(&self, tokens: &[Token], range: Range<usize>) -> (Vec<Symbol>, Sources) {
        let (probe, sources) = self.probe(self.text, range.start);
        let earlier = &tokens[..tokens.partition_point(|token| token.range.start < range.start)];
        let word_before = earlier.last().map_or("", |token| &self.text[token.range.clone()]);
        if word_before == "." {
            let members = probe.members.filter(|_| !range.is_empty());
            return (members.or_else(|| self.members_when_mended(earlier, range)).unwrap_or_default(), sources);
        }
        let mut seen = std::collections::HashSet::new();
        let all = probe.locals.into_iter().rev().chain(probe.globals).chain(reference::symbols().iter().cloned());
        (all.filter(|symbol| seen.insert(symbol.name.clone())).collect(), sources)
    }

    fn probe(&self, text: &str, offset: usize) -> (Probe, Sources) {
        let mut probe = Probe { offset: Some(offset as u32), ..Probe::default() };
        let options = Options::default();
        let compiled = crate::compile_with_probe(self.path, text, self.loader, self.measurer, &options, &mut probe);
        (probe, compiled.sources)
    }

    /// A half-typed line does not parse, so its type before the dot is unknown. This tries the line with a member
    /// put in, and then with nothing but the expression before the dot.
    fn members_when_mended(&self, earlier: &[Token], member: Range<usize>) -> Option<Vec<Symbol>> {
        let (text, word) = (self.text, |token: &Token| &self.text[token.range.clone()]);
        let filled = format!("{}{PLACEHOLDER}{}", &text[..member.start], &text[member.end..]);
        if let Some(members) = self.probe(&filled, member.start).0.members {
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
        self.probe(&format!("{front}{PLACEHOLDER}{close}\n{braces}\n{tail}"), front.len()).0.members.map(|members| {
            // What lies after the mended line has moved.
            let is_in_place = |span: &Span| span.file != 0 || span.end as usize <= head.len();
            members.into_iter().map(|it| Symbol { definition: it.definition.filter(is_in_place), ..it }).collect()
        })
    }
}

fn is_word(token: &Token) -> bool {
    matches!(token.kind, TokenKind::Name | TokenKind::Keyword)
}
