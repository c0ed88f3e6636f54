//! The call that a place is inside of, found from tokens alone, since it is usually half typed.

use std::ops::Range;

use super::Analysis;
use crate::syntax::lexer::{self, Token, TokenKind};

pub struct Signature {
    pub label: String,
    pub doc: String,
    /// The bytes of each in the label.
    pub parameters: Vec<Range<usize>>,
    pub active: Option<usize>,
}

pub(super) struct OpenCall {
    /// The position of the token that names what is called.
    pub callee: usize,
    pub earlier_arguments: usize,
    /// The position at which the last argument begins.
    pub argument: usize,
}

/// The innermost that is still open after these tokens.
pub(super) fn open_call(text: &str, tokens: &[Token]) -> Option<OpenCall> {
    let (mut depth, mut commas, mut argument) = (0, 0, None);
    for (k, token) in tokens.iter().enumerate().rev() {
        match (&text[token.range.clone()], depth) {
            (")" | "]" | "}", _) => depth += 1,
            ("{", 0) => return None,
            ("(", 0) if k > 0 && tokens[k - 1].kind == TokenKind::Name => {
                return Some(OpenCall {
                    callee: k - 1,
                    earlier_arguments: commas,
                    argument: argument.unwrap_or(k + 1),
                });
            }
            ("(" | "[", 0) => (commas, argument) = (0, None),
            ("(" | "[" | "{", _) => depth -= 1,
            (",", 0) => (commas, argument) = (commas + 1, argument.or(Some(k + 1))),
            _ => {}
        }
    }
    None
}

impl Analysis<'_> {
    /// Of the function, struct or layer whose arguments `offset` is among.
    pub fn signature(&self, offset: usize) -> Option<Signature> {
        let index = self.index();
        let earlier = &index.tokens[..index.tokens.partition_point(|token| token.range.start < offset)];
        let call = open_call(self.text, earlier)?;
        let symbol = self.meaning(earlier[call.callee].range.start)?.symbol;
        let label = symbol.signature.split_whitespace().collect::<Vec<_>>().join(" ");
        let parameters = parameters_of(&label)?;
        let mut written = index.tokens[call.argument..].iter().filter(|token| token.kind != TokenKind::Newline);
        let active = match [written.next(), written.next()].map(|token| token.map(|it| &self.text[it.range.clone()])) {
            [Some(name), Some(":")] => {
                parameters.iter().position(|range| label[range.clone()].split([':', ' ']).next() == Some(name))
            }
            _ => Some(call.earlier_arguments).filter(|&position| position < parameters.len()),
        };
        Some(Signature { label, doc: symbol.doc, parameters, active })
    }
}

fn parameters_of(label: &str) -> Option<Vec<Range<usize>>> {
    let tokens = lexer::tokens(label);
    let first = tokens.iter().position(|token| matches!(&label[token.range.clone()], "(" | "{"))?;
    let (mut depth, mut start, mut parameters) = (0, first + 1, Vec::new());
    for k in first + 1..tokens.len() {
        match (&label[tokens[k].range.clone()], depth) {
            (word @ ("," | ")" | "}"), 0) => {
                parameters.extend((start < k).then(|| tokens[start].range.start..tokens[k - 1].range.end));
                start = k + 1;
                if word != "," {
                    break;
                }
            }
            ("(" | "[" | "{" | "<", _) => depth += 1,
            (")" | "]" | "}" | ">", 1..) => depth -= 1,
            _ => {}
        }
    }
    Some(parameters)
}
