//! The texts that a scene is made of, and positions in them.

use std::fmt;
use std::path::PathBuf;

use vortica_ir::Span;

/// The library's files are numbered from here. A mistake that shows in one is reported at the scene's call.
pub(crate) const FIRST_LIBRARY_FILE: u32 = 1 << 31;

pub(crate) fn is_in_library(span: Span) -> bool {
    span.file >= FIRST_LIBRARY_FILE
}

#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// The scene's own file first.
    pub files: Vec<SourceFile>,
    /// The data files that fields start with, as far as they were looked at.
    pub data: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    /// Normalised.
    pub text: String,
    /// Whether this is the value of a `--set`, and no file.
    pub is_override: bool,
}

impl SourceFile {
    /// Whether it is a module that comes with the program, and so lies on no disk.
    pub fn is_built_in(&self) -> bool {
        crate::is_built_in(&self.path)
    }
}

/// Lines and columns count from 1, in characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub path: PathBuf,
    pub line: usize,
    pub column: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.path.display(), self.line, self.column)
    }
}

/// The text without a byte order mark, and with plain newlines. Spans count bytes of this form.
pub fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

impl Sources {
    pub fn file(&self, span: Span) -> &SourceFile {
        &self.files[span.file as usize]
    }

    pub fn locate(&self, span: Span) -> Location {
        let file = self.file(span);
        let before = &file.text[..span.start as usize];
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        Location { path: file.path.clone(), line: before.matches('\n').count() + 1, column }
    }
}

/// Parts a text before the `setup` at its end, with the newline that comes before that. The second part is empty unless
/// the block is written as the editor writes it: `setup {` and `}` at the margin, and all between them indented.
pub fn split_drawing(text: &str) -> (&str, &str) {
    let is_block = |start: &usize| {
        let inside = text[start + "\nsetup {\n".len()..].trim_end().strip_suffix('}');
        inside.is_some_and(|it| {
            it.split_inclusive('\n').all(|line| line.starts_with([' ', '\t', '\n']) && line.ends_with('\n'))
        })
    };
    text.split_at(text.rfind("\nsetup {\n").filter(is_block).unwrap_or(text.len()))
}
