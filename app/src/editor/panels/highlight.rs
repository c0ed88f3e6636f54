//! Colours a scene's text by its tokens.

use egui::text::{LayoutJob, LayoutSection};
use egui::{Color32, TextFormat};
use vortica_runtime::lexer::{self, Token, TokenKind};

use crate::editor::theme;

pub const LINE_HEIGHT: f32 = 17.0;

const KEYWORD: Color32 = Color32::from_rgb(0xc3, 0x9b, 0xf0);
const CALL: Color32 = Color32::from_rgb(0x7d, 0xbd, 0xf2);
const TYPE: Color32 = Color32::from_rgb(0x6c, 0xcf, 0xc4);
const NUMBER: Color32 = Color32::from_rgb(0xed, 0xb0, 0x7a);
const STRING: Color32 = Color32::from_rgb(0xa5, 0xd0, 0x8a);
const COMMENT: Color32 = Color32::from_rgb(0x72, 0x7e, 0x91);
const DOC: Color32 = Color32::from_rgb(0x8a, 0xa3, 0x98);

/// Not reserved, and so special only where a line begins with them.
const DECLARATIONS: [&str; 12] =
    ["param", "field", "struct", "on", "test", "use", "draw", "view", "background", "layout", "plot", "camera"];

/// A line that wraps goes on a little to the right of its own indentation.
pub fn layout_job(text: &str, column_width: f32) -> LayoutJob {
    let tokens = lexer::tokens(text);
    let mut job = LayoutJob { text: text.into(), keep_trailing_whitespace: true, ..LayoutJob::default() };
    let (mut start, mut wrap_indent) = (0, 0.0);
    for (index, token) in tokens.iter().enumerate() {
        if index == 0 || tokens[index - 1].kind == TokenKind::Newline {
            wrap_indent = (token.range.start - start + 2).min(18) as f32 * column_width;
        }
        if start < token.range.end || text.is_empty() {
            let plain = TextFormat::simple(theme::CODE_FONT, colour(text, &tokens, index));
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

fn colour(text: &str, tokens: &[Token], index: usize) -> Color32 {
    let word_at = |index: usize| tokens.get(index).map_or("", |token| &text[token.range.clone()]);
    let begins_line =
        |index: usize| tokens[index].range.start == 0 || text[..tokens[index].range.start].ends_with('\n');
    let word = word_at(index);
    match tokens[index].kind {
        TokenKind::Keyword => KEYWORD,
        TokenKind::Name if begins_line(index) && DECLARATIONS.contains(&word) => KEYWORD,
        TokenKind::Name if index > 0 && word_at(index - 1) == "on" && begins_line(index - 1) => KEYWORD,
        TokenKind::Name if is_type(word) => TYPE,
        TokenKind::Name if word_at(index + 1) == "(" => CALL,
        TokenKind::Name | TokenKind::Newline | TokenKind::End => theme::TEXT,
        TokenKind::Number => NUMBER,
        TokenKind::Text => STRING,
        TokenKind::Symbol => theme::MUTED,
        TokenKind::Comment if word.starts_with("##") => DOC,
        TokenKind::Comment => COMMENT,
        TokenKind::Invalid => theme::ERROR,
    }
}

fn is_type(word: &str) -> bool {
    let family = word.strip_suffix(['2', '3', '4']).unwrap_or(word);
    ["bool", "i32", "u32", "f32", "f64", "complex"].contains(&word)
        || ["vec", "ivec", "dvec", "mat", "dmat"].contains(&family)
}
