//! Cuts text into tokens. It never fails: what it cannot read becomes an `Invalid` token for the parser to report.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Name,
    Keyword,
    Number,
    /// With its quotes.
    Text,
    Symbol,
    Comment,
    Newline,
    Invalid,
    End,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub range: Range<usize>,
}

pub const KEYWORDS: [&str; 20] = [
    "let", "var", "if", "else", "for", "forall", "in", "while", "break", "continue", "return", "and", "or", "not",
    "true", "false", "assert", "fn", "kernel", "const",
];

/// What a declaration begins with. Most are not reserved.
#[rustfmt::skip]
pub const DECLARATION_WORDS: [&str; 20] = [
    "const", "param", "field", "layout", "formula", "struct", "fn", "kernel", "on", "test", "use", "draw", "plot",
    "camera", "light", "view", "background", "panel", "setup", "layer",
];

/// Longest first. Those that only other languages have are read too, so that the parser can say what to write.
const SYMBOLS: [&str; 51] = [
    "..=", "//=", "<<=", ">>=", "..", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+=", "-=", "*=", "/=", "%=",
    "&=", "|=", "^=", "->", "&&", "||", "+", "-", "*", "/", "%", "@", "&", "|", "^", "~", "<", ">", "=", "(", ")", "[",
    "]", "{", "}", ",", ":", ";", ".", "!", "?", "'", "\\",
];

pub fn tokens(text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut start = 0;
    loop {
        let rest = text[start..].trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
        start = text.len() - rest.len();
        let (kind, length) = next(rest);
        tokens.push(Token { kind, range: start..start + length });
        if kind == TokenKind::End {
            return tokens;
        }
        start += length;
    }
}

fn next(rest: &str) -> (TokenKind, usize) {
    let Some(first) = rest.chars().next() else { return (TokenKind::End, 0) };
    match first {
        '\n' => (TokenKind::Newline, 1),
        '#' => (TokenKind::Comment, rest.find('\n').unwrap_or(rest.len())),
        '"' => text(rest),
        '0'..='9' => (TokenKind::Number, number(rest)),
        '.' if rest[1..].starts_with(|c: char| c.is_ascii_digit()) => (TokenKind::Number, number(rest)),
        _ if first == '_' || unicode_ident::is_xid_start(first) => {
            let length = word(rest);
            (if KEYWORDS.contains(&&rest[..length]) { TokenKind::Keyword } else { TokenKind::Name }, length)
        }
        _ => {
            match SYMBOLS.iter().find(|symbol| symbol.as_bytes()[0] == rest.as_bytes()[0] && rest.starts_with(**symbol))
            {
                Some(symbol) => (TokenKind::Symbol, symbol.len()),
                None => (TokenKind::Invalid, first.len_utf8()),
            }
        }
    }
}

fn word(rest: &str) -> usize {
    rest.find(|c: char| !unicode_ident::is_xid_continue(c)).unwrap_or(rest.len())
}

/// Takes any letters that follow too, so that `12px` is one bad number.
fn number(rest: &str) -> usize {
    let mut end = word(rest);
    if rest.starts_with("0x") || rest.starts_with("0X") {
        return end;
    }
    if rest[end..].starts_with('.') && !rest[end..].starts_with("..") {
        end += 1 + word(&rest[end + 1..]);
    }
    if rest[..end].ends_with(['e', 'E']) && rest[end..].starts_with(['+', '-']) {
        end += 1 + word(&rest[end + 1..]);
    }
    end
}

fn text(rest: &str) -> (TokenKind, usize) {
    let mut is_escaped = false;
    for (at, c) in rest.char_indices().skip(1) {
        match c {
            '\n' => return (TokenKind::Invalid, at),
            '"' if !is_escaped => return (TokenKind::Text, at + 1),
            _ => is_escaped = c == '\\' && !is_escaped,
        }
    }
    (TokenKind::Invalid, rest.len())
}
