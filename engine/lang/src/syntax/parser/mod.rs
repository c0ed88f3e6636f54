//! A recursive-descent parser that recovers: a mistake costs its statement or declaration, and parsing goes on.
//!
//! This file moves through the tokens and skips past mistakes; the others hold the grammar.

mod declarations;
mod docs;
mod expressions;

mod literals;
mod statements;
mod types;

pub use docs::heading;
use vortica_ir::Span;

use crate::diagnostic::MAX_DIAGNOSTICS;
use crate::source::FIRST_LIBRARY_FILE;
use crate::syntax::ast::{Decl, Expr, Name};
use crate::syntax::lexer::{self, Token, TokenKind};
use crate::{Diagnostic, with_stack};

/// Of brackets, blocks and operators applied to each other.
const MAX_DEPTH: usize = 1000;

type Parsed<T> = Result<T, Box<Diagnostic>>;

pub fn parse_file(text: &str, file: u32, diagnostics: &mut Vec<Diagnostic>) -> Vec<Decl> {
    Parser::new(text, file, diagnostics).declarations()
}

/// A text that is one expression.
pub fn parse_expression(text: &str, file: u32, diagnostics: &mut Vec<Diagnostic>) -> Option<Expr> {
    let mut parser = Parser::new(text, file, diagnostics);
    let parsed = parser.expression().and_then(|expr| match parser.kind() {
        TokenKind::End => Ok(expr),
        _ => Err(parser.unexpected("the end of the value")),
    });
    parsed.map_err(|error| diagnostics.push(*error)).ok()
}

struct Parser<'a> {
    text: &'a str,
    file: u32,
    tokens: Vec<Token>,
    at: usize,
    /// Where the last token taken ends.
    taken_end: usize,
    /// False directly inside `( )` and `[ ]`.
    newlines_count: bool,
    depth: usize,
    /// Whether the text has as many `}` as `{`.
    is_balanced: bool,
    /// The names that the statement or declaration being parsed has declared so far.
    declared: Vec<Name>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, file: u32, diagnostics: &'a mut Vec<Diagnostic>) -> Parser<'a> {
        let mut tokens = lexer::tokens(text);
        tokens.retain(|token| token.kind != TokenKind::Comment);
        tokens.dedup_by(|later, earlier| later.kind == TokenKind::Newline && earlier.kind == TokenKind::Newline);
        let count = |brace: &str| tokens.iter().filter(|token| text[token.range.clone()] == *brace).count();
        let (is_balanced, declared) = (count("{") == count("}"), Vec::new());
        Parser {
            is_balanced,
            text,
            file,
            tokens,
            at: 0,
            taken_end: 0,
            newlines_count: true,
            depth: 0,
            declared,
            diagnostics,
        }
    }

    /// The index of the next token that counts.
    fn position(&self) -> usize {
        self.at + usize::from(!self.newlines_count && self.tokens[self.at].kind == TokenKind::Newline)
    }

    fn kind(&self) -> TokenKind {
        self.tokens[self.position()].kind
    }

    fn word_at(&self, position: usize) -> &'a str {
        self.tokens.get(position).map_or("", |token| &self.text[token.range.clone()])
    }

    fn word(&self) -> &'a str {
        self.word_at(self.position())
    }

    fn span(&self) -> Span {
        let range = &self.tokens[self.position()].range;
        Span { file: self.file, start: range.start as u32, end: range.end as u32 }
    }

    /// From `start` to the last token taken.
    fn since(&self, start: Span) -> Span {
        Span { end: start.start.max(self.taken_end as u32), ..start }
    }

    fn take(&mut self) -> Span {
        let span = self.span();
        self.at = (self.position() + 1).min(self.tokens.len() - 1);
        self.taken_end = span.end as usize;
        span
    }

    fn eat(&mut self, word: &str) -> bool {
        let is_next = self.word() == word;
        if is_next {
            self.take();
        }
        is_next
    }

    /// Takes a word after which the line may go on.
    fn eat_continuing(&mut self, word: &str) -> bool {
        let is_next = self.eat(word);
        if is_next {
            self.skip_newline();
        }
        is_next
    }

    fn skip_newline(&mut self) {
        self.at += usize::from(self.tokens[self.at].kind == TokenKind::Newline);
    }

    fn expect(&mut self, word: &str) -> Parsed<Span> {
        if self.word() == word { Ok(self.take()) } else { Err(self.unexpected(&format!("`{word}`"))) }
    }

    fn name(&mut self, what: &str) -> Parsed<Name> {
        match self.kind() {
            TokenKind::Name => Ok(Name { text: self.word().into(), span: self.take() }),
            TokenKind::Keyword => {
                Err(Box::new(self.unexpected(what).hint(format!("`{}` is a reserved word", self.word()))))
            }
            _ => Err(self.unexpected(what)),
        }
    }

    /// A string's contents.
    fn string(&mut self, what: &str) -> Parsed<Name> {
        if self.kind() != TokenKind::Text {
            return Err(self.unexpected(what));
        }
        let (written, span) = (self.word(), self.take());
        Ok(Name { text: literals::string(written, span)?, span })
    }

    /// Takes a word that means something only in the library.
    fn eat_in_library(&mut self, word: &str) -> bool {
        self.file >= FIRST_LIBRARY_FILE && self.eat(word)
    }

    /// A name that is being declared.
    fn new_name(&mut self, what: &str) -> Parsed<Name> {
        self.name(what).inspect(|name| self.declared.push(name.clone()))
    }

    fn unexpected(&self, wanted: &str) -> Box<Diagnostic> {
        let word = self.word();
        let message = match self.kind() {
            TokenKind::End => format!("expected {wanted}, but the text ends"),
            TokenKind::Newline => format!("expected {wanted}, but the line ends"),
            TokenKind::Invalid if word.starts_with('"') => "this string has no closing `\"`".into(),
            TokenKind::Invalid => format!("the character {word:?} has no meaning here"),
            _ => format!("expected {wanted}, found `{}`", word.chars().take(40).collect::<String>()),
        };
        let hint = match word {
            "&&" => Some("write `and`"),
            "||" => Some("write `or`"),
            "!" => Some("write `not`"),
            "?" => Some("write `if c { a } else { b }`"),
            "//" | "/" => Some("a comment starts with `#`"),
            "'" | "“" | "”" => Some("strings take straight double quotes"),
            "−" | "–" => Some("write a plain `-`"),
            "=" if wanted == "`{`" => Some("write `==` to compare"),
            ":" if wanted == "`{`" => Some("a block goes in braces"),
            ".." | "..=" => {
                Some("a range can stand in a loop's head, an index, a `param`, a `view` or a named argument")
            }
            "+" | "*" => Some("to go on in the next line, end this one with the operator"),
            "\n" if wanted == "`{`" => Some("the `{` goes at the end of this line"),
            _ if self.word_at(self.at.saturating_sub(2)) == "//" => Some("`//` divides; a comment starts with `#`"),
            _ => None,
        };
        Box::new(Diagnostic { hint: hint.map(String::from), ..Diagnostic::new(self.span(), message) })
    }

    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            let error = Diagnostic::new(self.span(), format!("this is nested more than {MAX_DEPTH} levels deep"));
            return Err(Box::new(error.hint("give some parts a name with `let`")));
        }
        Ok(())
    }

    /// Runs `parse` one level deeper, where newlines count or do not.
    fn nested<T>(&mut self, newlines_count: bool, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = (self.depth, std::mem::replace(&mut self.newlines_count, newlines_count));
        let parsed = self.deepen().and_then(|()| with_stack(|| parse(self)));
        (self.depth, self.newlines_count) = outer;
        parsed
    }

    /// Items parted by commas between two brackets.
    fn bracketed<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let opening = self.expect(open)?;
        self.nested(false, |parser| {
            let mut items = Vec::new();
            while !parser.eat(close) {
                items.push(item(parser)?);
                if !parser.eat(",") && parser.word() != close {
                    let error = parser.unexpected(&format!("`,` or `{close}`"));
                    let has_left_line = parser.position() > parser.at || parser.kind() == TokenKind::End;
                    let unclosed = Diagnostic::new(opening, format!("this `{open}` is never closed"));
                    return Err(if has_left_line { Box::new(unclosed.note(error.span, error.message)) } else { error });
                }
            }
            Ok(items)
        })
    }

    /// One or more items parted by commas.
    fn commas<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat_continuing(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn at_line_end(&self) -> bool {
        matches!(self.kind(), TokenKind::Newline | TokenKind::End) || matches!(self.word(), ";" | "}")
    }

    fn skip_separators(&mut self) {
        while self.eat("\n") || self.eat(";") {}
    }

    /// Parses one statement or declaration. After a mistake, reports it, skips to the next, and gives the names
    /// declared.
    fn line<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Result<T, Vec<Name>> {
        let (start, outer) = (self.at, std::mem::take(&mut self.declared));
        let parsed = parse(self)
            .and_then(|item| if self.at_line_end() { Ok(item) } else { Err(self.unexpected("the end of the line")) });
        let declared = std::mem::replace(&mut self.declared, outer);
        parsed.map_err(|error| {
            self.diagnostics.push(*error);
            self.recover(start);
            declared
        })
    }

    /// Moves to the first line after the mistake that starts a new statement in the same block.
    fn recover(&mut self, start: usize) {
        let failed_at = self.at;
        let (mut braces, mut brackets) = (0, 0);
        for position in start..self.tokens.len() {
            self.at = position;
            match self.word_at(position) {
                "{" => braces += 1,
                "}" if braces == 0 && position > start => return,
                "}" => braces = (braces - 1).max(0),
                "(" | "[" => brackets += 1,
                ")" | "]" => brackets -= 1,
                ";" if braces == 0 && brackets <= 0 && position >= failed_at => return,
                "\n" if position + 1 >= failed_at && self.diagnostics.len() < MAX_DIAGNOSTICS => {
                    let goes_on = matches!(self.word_at(position + 1), "else" | "{")
                        || (brackets > 0 && matches!(self.word_at(position - 1), "," | "(" | "["))
                        || (brackets > 0 && matches!(self.word_at(position + 1), ")" | "]"));
                    if (braces == 0 && !goes_on) || self.starts_declaration(position + 1) {
                        return;
                    }
                }
                _ => {}
            }
        }
    }

    /// Whether a declaration plainly starts there, at the margin.
    fn starts_declaration(&self, position: usize) -> bool {
        let Some(token) = self.tokens.get(position) else { return false };
        let next = self.tokens.get(position + 1).map(|token| token.kind);
        let is_word = crate::syntax::lexer::DECLARATION_WORDS.contains(&self.word_at(position));
        is_word
            && matches!(next, Some(TokenKind::Name | TokenKind::Text))
            && self.text[..token.range.start].ends_with('\n')
    }
}
