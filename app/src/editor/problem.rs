//! An error or a fault as the panels show it, with a place that follows the text as it is edited.

use std::ops::Range;
use std::path::{Path, PathBuf};

use vortica_runtime::{Diagnostic, Error, Location, Sources, Span};
use vortica_services::{is_same_file, split_drawing};

pub struct Problem {
    pub location: Option<Location>,
    pub message: String,
    /// Notes and the hint.
    pub details: Vec<String>,
    /// Of a fault.
    pub frame: Option<i32>,
    /// Its own place, and then those of its notes.
    pub marks: Vec<Mark>,
}

/// Bytes of one of the scene's files, as its text was then.
#[derive(Clone)]
pub struct Mark {
    /// None for the scene's own.
    pub module: Option<PathBuf>,
    range: Range<usize>,
    /// Without the drawing at its end, unless the mark is in that.
    text: String,
    is_in_drawing: bool,
}

impl Mark {
    /// Its bytes in `text`, a later version of the file.
    pub fn range_in(&self, text: &str) -> Range<usize> {
        let text = if self.is_in_drawing { text } else { split_drawing(text).0 };
        let start = follow(self.range.start, &self.text, text);
        start..follow(self.range.end, &self.text, text).max(start)
    }

    /// None in a `--set`.
    pub fn new(span: Span, sources: &Sources) -> Option<Mark> {
        let file = sources.files.get(span.file as usize).filter(|file| !file.is_override)?;
        Some(Mark::in_text((span.file > 0).then_some(&file.path), &file.text, span.start as usize..span.end as usize))
    }

    pub fn in_text(module: Option<&Path>, text: &str, range: Range<usize>) -> Mark {
        let code = split_drawing(text).0;
        let is_in_drawing = range.end > code.len();
        Mark {
            module: module.map(PathBuf::from),
            range,
            text: if is_in_drawing { text } else { code }.into(),
            is_in_drawing,
        }
    }

    pub fn is_in(&self, module: Option<&Path>) -> bool {
        self.module.as_deref().zip(module).map_or(self.module.as_deref() == module, |(a, b)| is_same_file(a, b))
    }
}

impl Problem {
    pub fn general(message: impl Into<String>) -> Problem {
        Problem { location: None, message: message.into(), details: Vec::new(), frame: None, marks: Vec::new() }
    }

    pub fn of_diagnostic(diagnostic: &Diagnostic, sources: &Sources) -> Problem {
        let notes = diagnostic.notes.iter().map(|note| format!("{}: {}", brief(&sources.locate(note.span)), note.text));
        let spans = [diagnostic.span].into_iter().chain(diagnostic.notes.iter().map(|note| note.span));
        Problem {
            location: Some(sources.locate(diagnostic.span)),
            message: diagnostic.message.clone(),
            details: notes.chain(diagnostic.hint.clone()).collect(),
            frame: None,
            marks: spans.filter_map(|span| Mark::new(span, sources)).collect(),
        }
    }

    pub fn of_error(error: &Error, sources: &Sources) -> Problem {
        let (Error::Fault(fault) | Error::LoopsCut(fault)) = error else { return Problem::general(error.to_string()) };
        Problem {
            location: Some(fault.location.clone()),
            message: format!("{} (frame {})", fault.message, fault.frame),
            details: Vec::new(),
            frame: Some(fault.frame),
            marks: Mark::new(fault.span, sources).into_iter().collect(),
        }
    }

    /// The bytes that it is about in `text`, a later version of that module or of the scene's own file.
    pub fn range_in(&self, module: Option<&Path>, text: &str) -> Option<Range<usize>> {
        Some(self.marks.iter().find(|mark| mark.is_in(module))?.range_in(text))
    }
}

/// `name:line:column`, without the folders.
pub fn brief(location: &Location) -> String {
    let name = location.path.file_name().unwrap_or_default().to_string_lossy();
    format!("{name}:{}:{}", location.line, location.column)
}

/// Where `offset` in `old` lies in `new`, taking their difference for one replacement.
fn follow(offset: usize, old: &str, new: &str) -> usize {
    let same_start = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let same_end = old.bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count();
    let same_end = same_end.min(old.len().min(new.len()) - same_start);
    let from_end = old.len().saturating_sub(offset);
    let moved = if from_end <= same_end { new.len() - from_end } else { offset.min(new.len() - same_end) };
    new.floor_char_boundary(moved)
}

#[cfg(test)]
mod tests {
    use super::follow;

    #[test]
    fn a_place_follows_edits() {
        assert_eq!(follow(4, "a = bad", "# note\na = bad"), 11);
        assert_eq!(follow(4, "a = bad", "a = bad + 1"), 4);
        assert_eq!(follow(4, "a = bad", ""), 0);
        assert_eq!(follow(1, "ab", "ρ"), 0);
    }
}
