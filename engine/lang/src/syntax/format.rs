//! Sets the indentation and the spaces of a scene's text. Its tokens, comments and line breaks stay as they are.

use std::path::Path;

use super::lexer::{self, DECLARATION_WORDS, Token, TokenKind};
use super::parser::parse_file;
use crate::{Diagnostic, SourceFile, Sources, diagnostic, normalise};

const INDENT: &str = "    ";
/// Names after which an expression begins, though they are not reserved.
const LEADING_WORDS: [&str; 4] = ["by", "against", "capacity", "order"];

/// The text, normalised and formatted. One with a mistake of syntax gives its mistakes, as it cannot be read safely.
pub fn formatted(path: &Path, text: &str) -> Result<String, (Sources, Vec<Diagnostic>)> {
    let (text, mut mistakes) = (normalise(text), Vec::new());
    crate::with_stack(|| drop(parse_file(&text, 0, &mut mistakes)));
    if !mistakes.is_empty() {
        let files = vec![SourceFile { path: path.into(), text, is_override: false }];
        return Err((Sources { files, ..Sources::default() }, diagnostic::tidy(mistakes)));
    }
    let (tokens, mut printer) = (lexer::tokens(&text), Printer { text: &text, ..Printer::default() });
    let is_break = |token: &Token| matches!(token.kind, TokenKind::Newline | TokenKind::End);
    tokens.split(is_break).for_each(|line| printer.line(line));
    Ok(printer.out)
}

#[derive(Default)]
struct Printer<'a> {
    text: &'a str,
    out: String,
    /// Each open bracket, with the level of the line that its construct began in.
    open: Vec<(&'a str, usize)>,
    /// How many `<` of types are open.
    angles: usize,
    /// The last token that is no comment, if its statement goes on.
    last: Option<(&'a Token, Role)>,
    /// Of the line in which the statement began.
    statement_level: usize,
    has_blank_line: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It can end an expression.
    Operand,
    /// An operator, a comma or a word that a space follows.
    Spaced,
    /// No space follows it.
    Tight,
}

impl<'a> Printer<'a> {
    fn word(&self, token: &Token) -> &'a str {
        &self.text[token.range.clone()]
    }

    fn line(&mut self, tokens: &'a [Token]) {
        let Some(first) = tokens.first() else { return self.has_blank_line = true };
        let closes = matches!(self.word(first), ")" | "]" | "}");
        if std::mem::take(&mut self.has_blank_line) && !self.out.is_empty() && !closes && !self.out.ends_with("{\n") {
            self.out.push('\n');
        }
        let level = self.level(closes);
        self.out += &INDENT.repeat(level);
        for (k, token) in tokens.iter().enumerate() {
            let gap = k.checked_sub(1).map(|before| &self.text[tokens[before].range.end..token.range.start]);
            self.token(token, gap, level);
        }
        self.out.truncate(self.out.trim_end().len());
        self.out.push('\n');
        if self.is_in_block() {
            let text = self.text;
            self.last.take_if(|(token, role)| *role == Role::Operand || !goes_on(&text[token.range.clone()]));
        }
    }

    fn is_in_block(&self) -> bool {
        self.open.last().is_none_or(|&(bracket, _)| bracket == "{")
    }

    fn level(&mut self, closes: bool) -> usize {
        let inside = self.open.last().map_or(0, |&(_, level)| level + usize::from(!closes));
        if !self.is_in_block() {
            return inside;
        }
        self.statement_level = inside;
        inside + usize::from(self.last.is_some() && !closes)
    }

    /// `gap` is what stood before it, unless it begins its line.
    fn token(&mut self, token: &'a Token, gap: Option<&str>, level: usize) {
        let word = self.word(token);
        if token.kind == TokenKind::Comment {
            // Comments that are lined up stay so.
            self.out += &" ".repeat(gap.map_or(0, |gap| gap.chars().count().max(2)));
            return self.out += word;
        }
        let (before, role_before) = self.last.map_or(("", Role::Tight), |(token, role)| (self.word(token), role));
        let had_space = gap.is_some_and(|gap| !gap.is_empty());
        let is_after_operand = role_before == Role::Operand && !(had_space && self.may_lead(before));
        let (takes_space, role) = match word {
            "(" | "[" => (!is_after_operand && !matches!(before, "fn" | "kernel"), Role::Tight),
            "{" => (true, Role::Spaced),
            ")" | "]" => (false, Role::Operand),
            "}" => (before != "{" || had_space, Role::Operand),
            "," | ";" | ":" => (false, Role::Spaced),
            "." | ".." | "..=" => (!is_after_operand, Role::Tight),
            "<" if !had_space && matches!(before, "vec" | "mat" | "complex") => {
                self.angles += 1;
                (false, Role::Tight)
            }
            ">" | ">>" | ">=" | ">>=" if self.angles > 0 => {
                self.angles = self.angles.saturating_sub(word.matches('>').count());
                (false, if word.ends_with('=') { Role::Spaced } else { Role::Operand })
            }
            "-" | "+" | "~" if !is_after_operand && !self.is_spaced_operator(token, role_before) => (true, Role::Tight),
            "true" | "false" => (true, Role::Operand),
            _ if matches!(token.kind, TokenKind::Symbol | TokenKind::Keyword) => (true, Role::Spaced),
            _ => (true, Role::Operand),
        };
        let is_step = word == "by" && before == "..";
        if gap.is_some() && ((takes_space && (role_before != Role::Tight || is_step)) || would_join(before, word)) {
            self.out.push(' ');
        }
        self.out += word;
        match word {
            "{" if self.is_in_block() => self.open.push((word, self.statement_level)),
            "(" | "[" | "{" => self.open.push((word, level)),
            ")" | "]" | "}" => drop(self.open.pop()),
            _ => {}
        }
        self.last = Some((token, role));
    }

    /// Such a name may also be a value's, so the author's space after it is kept.
    fn may_lead(&self, word: &str) -> bool {
        LEADING_WORDS.contains(&word)
            || word.starts_with('"')
            || (self.open.is_empty() && DECLARATION_WORDS.contains(&word))
    }

    /// As in `by - 1`, where `by` is a value.
    fn is_spaced_operator(&self, token: &Token, role_before: Role) -> bool {
        role_before == Role::Operand && self.text[token.range.end..].starts_with(' ')
    }
}

/// Whether a statement goes on in the next line after that token.
fn goes_on(word: &str) -> bool {
    !matches!(word, "{" | ";" | "break" | "continue" | "return")
}

/// Whether the two would be read as other tokens with no space between them, as `1. ..2` or `> >` would.
fn would_join(before: &str, word: &str) -> bool {
    let can_join = |text: &str| !matches!(text, "" | "(" | ")" | "[" | "]" | ",");
    can_join(before) && can_join(word) && {
        let tokens = lexer::tokens(&format!("{before}{word}"));
        tokens.len() != 3 || tokens[0].range.end != before.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spaces_and_indentation_are_set_and_comments_stay() {
        let cases = [
            (
                "const  A=-1+2*- 3 #c\n\n\n\n## d\nparam p=1 in 0 .. 2 log",
                "const A = -1 + 2 * -3  #c\n\n## d\nparam p = 1 in 0..2 log\n",
            ),
            ("field a : vec<3,f16>[4 ,4]wrap,clamp", "field a: vec<3, f16>[4, 4] wrap, clamp\n"),
            ("view -1..1,-2. ..2", "view -1..1, -2. ..2\n"),
            (
                "on frame{\n\nif a<b and\nc{\n\t# why\nx[ .. ,1..by -2]=f (1,k:fn(y){y})\n}else{g(1,\n2)}\n\n}",
                "on frame {\n    if a < b and\n        c {\n        # why\n        x[.., 1.. by -2] = f(1, k: fn(y) { y })\n    } else { g(1,\n        2) }\n}\n",
            ),
            (
                "\u{feff}on start {\r\nlet a = [\r\n1,\r\n]\r\n}\r\n",
                "on start {\n    let a = [\n        1,\n    ]\n}\n",
            ),
            ("", ""),
        ];
        for (written, expected) in cases {
            assert_eq!(formatted("a.vort".as_ref(), written).ok().as_deref(), Some(expected));
            assert_eq!(formatted("a.vort".as_ref(), expected).ok().as_deref(), Some(expected));
        }
        assert!(formatted("a.vort".as_ref(), "on frame { (").is_err());
    }
}
