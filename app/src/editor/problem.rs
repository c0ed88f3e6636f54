//! An error or a fault as the panels show it, with a place that follows the text as it is edited.

use std::ops::Range;

use vortica_runtime::{Diagnostic, Error, Location, Sources, Span};

pub struct Problem {
    pub location: Option<Location>,
    pub message: String,
    /// Notes and the hint.
    pub details: Vec<String>,
    mark: Option<Mark>,
}

/// Bytes of the scene's own file, as its text was when it was compiled.
pub struct Mark {
    range: Range<usize>,
    text: String,
}

impl Mark {
    /// Its bytes in `text`, a later version of the file.
    pub fn range_in(&self, text: &str) -> Range<usize> {
        let start = follow(self.range.start, &self.text, text);
        start..follow(self.range.end, &self.text, text).max(start)
    }

    pub fn new(span: Span, sources: &Sources) -> Option<Mark> {
        let range = span.start as usize..span.end as usize;
        (span.file == 0).then(|| Mark { range, text: sources.file(span).text.clone() })
    }
}

impl Problem {
    pub fn general(message: impl Into<String>) -> Problem {
        Problem { location: None, message: message.into(), details: Vec::new(), mark: None }
    }

    pub fn of_diagnostic(diagnostic: &Diagnostic, sources: &Sources) -> Problem {
        let notes = diagnostic.notes.iter().map(|note| format!("{}: {}", brief(&sources.locate(note.span)), note.text));
        let mut spans = [diagnostic.span].into_iter().chain(diagnostic.notes.iter().map(|note| note.span));
        Problem {
            location: Some(sources.locate(diagnostic.span)),
            message: diagnostic.message.clone(),
            details: notes.chain(diagnostic.hint.clone()).collect(),
            mark: spans.find_map(|span| Mark::new(span, sources)),
        }
    }

    pub fn of_error(error: &Error, sources: &Sources) -> Problem {
        let (Error::Fault(fault) | Error::LoopsCut(fault)) = error else { return Problem::general(error.to_string()) };
        Problem {
            location: Some(fault.location.clone()),
            message: format!("{} (frame {})", fault.message, fault.frame),
            details: Vec::new(),
            mark: Mark::new(fault.span, sources),
        }
    }

    /// The bytes that it is about in `text`, a later version of the scene's own file.
    pub fn range_in(&self, text: &str) -> Option<Range<usize>> {
        Some(self.mark.as_ref()?.range_in(text))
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
