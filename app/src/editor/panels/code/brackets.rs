//! Brackets and quotes come in pairs. Typing a closing one steps over it, so text can still be typed out in full.

use vortica_services::lexer::{self, TokenKind};

use super::edits::Buffer;

const PAIRS: [(&str, &str); 4] = [("(", ")"), ("[", "]"), ("{", "}"), ("\"", "\"")];

impl Buffer<'_> {
    /// The kind of the comment or string that the cursor is in.
    fn prose_at_cursor(&self) -> Option<TokenKind> {
        let last = lexer::tokens(self.before_cursor()).into_iter().rev().nth(1)?;
        let is_open_string = last.kind == TokenKind::Invalid && self.before_cursor()[last.range].starts_with('"');
        (last.kind == TokenKind::Comment).then_some(last.kind).or(is_open_string.then_some(TokenKind::Text))
    }

    /// Whether the line's code before the cursor ends in an opening bracket.
    pub(super) fn is_after_opening(&self) -> bool {
        let (line, is_code) = (self.before_cursor(), |kind| !matches!(kind, TokenKind::Comment | TokenKind::End));
        let last = lexer::tokens(line).into_iter().rfind(|token| is_code(token.kind));
        last.is_some_and(|token| matches!(&line[token.range], "(" | "[" | "{"))
    }

    /// How many more of `open` than of `close` the code has.
    fn surplus(&self, open: &str, close: &str) -> i32 {
        let words = lexer::tokens(self.text).into_iter().map(|token| &self.text[token.range]);
        words.map(|word| i32::from(word == open) - i32::from(word == close)).sum()
    }

    /// Returns whether that has dealt with what was typed.
    pub(super) fn type_bracket(&mut self, typed: &str) -> bool {
        let Some(&(open, close)) = PAIRS.iter().find(|&&(open, close)| typed == open || typed == close) else {
            return false;
        };
        let (cursor, after) = (self.selection.clone(), &self.text[self.selection.end..]);
        // A block's brace may have gone to a line of its own.
        let is_on_blank_line = self.before_cursor().trim().is_empty();
        let gap = if is_on_blank_line { after.len() - after.trim_start().len() } else { 0 };
        let is_at_close = typed == close && cursor.is_empty() && after[gap..].starts_with(close);
        let has_room = after.chars().next().is_none_or(|next| next.is_whitespace() || ")]},;".contains(next));
        match self.prose_at_cursor() {
            Some(TokenKind::Text) if is_at_close && close == "\"" && !self.before_cursor().ends_with('\\') => {
                self.replace(cursor.start..cursor.end + 1, close)
            }
            Some(_) => return false,
            None if is_at_close && open != close && self.surplus(open, close) <= 0 => {
                let line = after[..gap].rfind('\n').map(|newline| after[newline + 1..gap].to_owned() + close);
                let start = if line.is_some() { self.line_start() } else { cursor.start };
                self.replace(start..cursor.end + gap + 1, line.as_deref().unwrap_or(close));
            }
            None if typed == open && cursor.is_empty() && has_room && self.surplus(open, close) >= 0 => {
                self.replace(cursor, open);
                self.text.insert_str(self.selection.end, close);
            }
            None => return false,
        }
        true
    }

    /// Returns whether the cursor was inside an empty pair.
    pub(super) fn delete_pair(&mut self) -> bool {
        let (before, after) = self.text.split_at(self.selection.start);
        let is_inside = self.selection.is_empty()
            && PAIRS.iter().any(|(open, close)| before.ends_with(open) && after.starts_with(close));
        is_inside.then(|| self.replace(self.selection.start - 1..self.selection.end + 1, "")).is_some()
    }
}
