//! A mistake in a scene, in its author's words, and how it is shown.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use vortica_ir::Span;

use crate::Sources;

/// More errors than this at once help nobody.
pub(crate) const MAX_DIAGNOSTICS: usize = 50;
const MAX_MESSAGE_BYTES: usize = 1000;

/// A mistake that has been reported. What depends on it fails in silence, so one mistake gives one message.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Failed;

pub(crate) type Checked<T> = Result<T, Failed>;

/// Where mistakes go.
pub(crate) trait Report: Sized {
    fn report(&mut self, diagnostic: Diagnostic) -> Failed;

    fn error<T>(&mut self, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(self.report(Diagnostic::new(span, message)))
    }

    fn error_with_hint<T>(&mut self, span: Span, message: impl Into<String>, hint: impl Into<String>) -> Checked<T> {
        Err(self.report(Diagnostic::new(span, message).hint(hint)))
    }

    /// Runs `check` on every item, so that each mistake is reported, and fails if any did.
    fn each<I, T>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut check: impl FnMut(&mut Self, I) -> Checked<T>,
    ) -> Checked<Vec<T>> {
        let results: Vec<Checked<T>> = items.into_iter().map(|item| check(self, item)).collect();
        results.into_iter().collect()
    }
}

impl Report for Vec<Diagnostic> {
    fn report(&mut self, diagnostic: Diagnostic) -> Failed {
        self.push(diagnostic);
        Failed
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub span: Span,
    pub message: String,
    pub hint: Option<String>,
    pub notes: Vec<Note>,
}

/// Another place that has a part in the mistake.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub span: Span,
    pub text: String,
}

impl Diagnostic {
    pub fn new(span: Span, message: impl Into<String>) -> Diagnostic {
        let mut message = message.into();
        // It may quote a name of any length.
        if message.len() > MAX_MESSAGE_BYTES {
            message.replace_range(message.floor_char_boundary(MAX_MESSAGE_BYTES).., "…");
        }
        Diagnostic { span, message, hint: None, notes: Vec::new() }
    }

    pub fn hint(self, hint: impl Into<String>) -> Diagnostic {
        Diagnostic { hint: Some(hint.into()), ..self }
    }

    pub fn note(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.notes.push(Note { span, text: text.into() });
        self
    }

    /// `path:line:column: message`, then the source line with a caret, the notes and the hint.
    pub fn render(&self, sources: &Sources) -> String {
        let mark = |span: Span, kind: AnnotationKind, label: Option<&str>| {
            // Only the first line of a long construct is shown.
            let rest_of_line = sources.file(span).text[span.start as usize..].find('\n').unwrap_or(usize::MAX);
            let range = span.start as usize..span.start as usize + rest_of_line.min((span.end - span.start) as usize);
            kind.span(range).label(label.map(String::from))
        };
        let noted = |note: &Note| mark(note.span, AnnotationKind::Context, Some(&note.text));
        let excerpt = |span: Span| Snippet::source(&sources.file(span).text);
        let (near, far): (Vec<&Note>, _) = self.notes.iter().partition(|note| note.span.file == self.span.file);
        let own = excerpt(self.span).annotation(mark(self.span, AnnotationKind::Primary, None));
        let title = format!("{}: {}", sources.locate(self.span), self.message);
        let mut group =
            Level::ERROR.no_name().primary_title(title).element(own.annotations(near.into_iter().map(noted)));
        for note in far {
            let path = sources.file(note.span).path.display().to_string();
            group = group.element(excerpt(note.span).annotation(noted(note)).path(path));
        }
        group = group.elements(self.hint.iter().map(|hint| Level::HELP.with_name("hint").message(hint)));
        printable(&Renderer::plain().render(&[group]))
    }
}

/// Spells out what a terminal would obey and not show: control characters other than a newline or a tab, and the marks
/// that turn text around. The form is JSON's, so JSON stays valid.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let turns_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if turns_text || (character.is_control() && !matches!(character, '\n' | '\t')) {
            shown += &format!("\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown
}

/// In source order, and each once, though a function's body is checked for each of its instances.
pub(crate) fn tidy(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    diagnostics.dedup_by_key(|diagnostic| diagnostic.span);
    diagnostics.truncate(MAX_DIAGNOSTICS);
    diagnostics
}

/// "did you mean", if one of the `known` names is close to `name`.
pub(crate) fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let length = name.chars().count();
    let distance = |other: &str| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
    let similar = known.into_iter().filter(|other| other.chars().count().abs_diff(length) <= 3 && length < 100);
    let (distance, closest) = similar.map(|other| (distance(other), other)).min()?;
    (distance <= length / 3).then(|| format!("did you mean `{closest}`?"))
}
