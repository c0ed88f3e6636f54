//! Colours a scene's text by its tokens.

use egui::text::{LayoutJob, LayoutSection};
use egui::{Color32, TextFormat};
use vortica_services::lexer::{self, DECLARATION_WORDS, Token, TokenKind};

use crate::editor::theme::{self, Ink};

pub const LINE_HEIGHT: f32 = 17.0;

/// A line that wraps goes on a little to the right of its own indentation.
pub fn layout_job(text: &str, column_width: f32, ink: &Ink) -> LayoutJob {
    let tokens = lexer::tokens(text);
    let mut job = LayoutJob { text: text.into(), keep_trailing_whitespace: true, ..LayoutJob::default() };
    let (mut start, mut wrap_indent) = (0, 0.0);
    for (index, token) in tokens.iter().enumerate() {
        if index == 0 || tokens[index - 1].kind == TokenKind::Newline {
            wrap_indent = (token.range.start - start + 2).min(18) as f32 * column_width;
        }
        if start < token.range.end || text.is_empty() {
            let plain = TextFormat::simple(theme::CODE_FONT, colour(text, &tokens, index, ink));
            let format = TextFormat { line_height: Some(LINE_HEIGHT), ..plain };
            job.sections.push(LayoutSection {
                wrap_indent,
                ..LayoutSection::new(start.into()..token.range.end.into(), format)
            });
        }
        start = token.range.end;
    }
    job
}

fn colour(text: &str, tokens: &[Token], index: usize, ink: &Ink) -> Color32 {
    let word_at = |index: usize| tokens.get(index).map_or("", |token| &text[token.range.clone()]);
    let begins_line =
        |index: usize| tokens[index].range.start == 0 || text[..tokens[index].range.start].ends_with('\n');
    let word = word_at(index);
    match tokens[index].kind {
        TokenKind::Keyword => ink.keyword,
        TokenKind::Name if begins_line(index) && DECLARATION_WORDS.contains(&word) => ink.keyword,
        TokenKind::Name if index > 0 && word_at(index - 1) == "on" && begins_line(index - 1) => ink.keyword,
        TokenKind::Name if is_type(word) => ink.type_name,
        TokenKind::Name if word_at(index + 1) == "(" => ink.call,
        TokenKind::Name | TokenKind::Newline | TokenKind::End => ink.text,
        TokenKind::Number => ink.number,
        TokenKind::Text => ink.string,
        TokenKind::Symbol => ink.muted,
        TokenKind::Comment if word.starts_with("##") => ink.doc,
        TokenKind::Comment => ink.comment,
        TokenKind::Invalid => ink.error,
    }
}

fn is_type(word: &str) -> bool {
    let family = word.strip_suffix(['2', '3', '4']).unwrap_or(word);
    ["bool", "i32", "u32", "f32", "f64", "complex", "u8", "i8", "u16", "i16", "f16"].contains(&word)
        || ["vec", "ivec", "dvec", "mat", "dmat"].contains(&family)
}
