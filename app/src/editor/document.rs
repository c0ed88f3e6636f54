//! The text being edited, and how it stands to its file. Neither is ever overwritten with the other unasked.

use std::io;
use std::path::{Path, PathBuf};

use vortica_runtime::read_text;
use vortica_services::drawing::carried_over;
use vortica_services::normalise;

use super::recovery::{self, Draft};
use super::undo::{Pace, Undo};
use crate::scene_source::{Encoding, SceneSource};

pub struct Document {
    /// Normalised.
    pub text: String,
    path: PathBuf,
    is_built_in: bool,
    /// The file as it was last read or written, normalised.
    saved: String,
    encoding: Encoding,
    is_missing: bool,
    /// What another program wrote while there were edits here, until the user chooses a side.
    rival: Option<String>,
    undo: Undo,
}

impl Document {
    pub fn new(source: SceneSource) -> Document {
        let text = normalise(&source.text);
        Document {
            saved: text.clone(),
            undo: Undo::new(&text),
            text,
            path: source.path,
            is_built_in: source.is_built_in,
            encoding: Encoding::of(&source.text),
            is_missing: false,
            rival: None,
        }
    }

    /// Goes on with a draft. If its file has changed since, that is a conflict.
    pub fn recovered(draft: Draft) -> Document {
        let source = SceneSource { path: draft.path, text: draft.saved, is_built_in: draft.is_built_in };
        let mut document = Document::new(source);
        document.replace_text(normalise(&draft.text));
        document
    }

    /// Of whatever has been done to the text since this was last called.
    pub fn note_edit(&mut self, pace: Pace) {
        self.undo.note(&self.text, pace);
    }

    /// As one step for Undo.
    pub fn replace_text(&mut self, text: String) {
        self.note_edit(Pace::Gradual);
        self.text = text;
        self.note_edit(Pace::AtOnce);
    }

    /// Gives the byte at which the change ends.
    pub fn undo(&mut self, redoes: bool) -> Option<usize> {
        self.undo.step(&mut self.text, redoes)
    }

    /// What a crash would lose.
    pub fn draft(&self) -> Option<Draft> {
        let path = self.file().and_then(|file| std::path::absolute(file).ok()).unwrap_or_else(|| self.path.clone());
        let (is_built_in, text, saved) = (self.is_built_in, self.text.clone(), self.saved.clone());
        self.is_unsaved().then(|| Draft {
            version: recovery::VERSION,
            path: path.to_string_lossy().into_owned().into(),
            is_built_in,
            text,
            saved,
        })
    }

    pub fn source(&self) -> SceneSource {
        SceneSource { path: self.path.clone(), text: self.text.clone(), is_built_in: self.is_built_in }
    }

    /// `None` for a new scene, or a copy from the gallery.
    pub fn file(&self) -> Option<&Path> {
        (!self.is_built_in).then_some(&self.path)
    }

    /// Of its file, or else what messages call it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Whether closing would lose anything.
    pub fn is_unsaved(&self) -> bool {
        self.is_missing || self.text != self.saved
    }

    pub fn has_conflict(&self) -> bool {
        self.rival.is_some()
    }

    /// Takes the file's text if another program changed it; with edits here other than strokes, that is a conflict instead.
    pub fn read_again(&mut self) -> io::Result<()> {
        self.file().map(read_text).map_or(Ok(()), |result| self.accept_file(result))
    }

    /// The same, for what has been read.
    pub fn accept_file(&mut self, result: io::Result<String>) -> io::Result<()> {
        self.is_missing = result.is_err();
        self.rival = None;
        let raw = match result {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            result => result?,
        };
        let on_disk = normalise(&raw);
        if on_disk == self.saved {
            self.encoding = Encoding::of(&raw);
            return Ok(());
        }
        self.rival = Some(raw);
        if self.text == self.saved || self.text == on_disk {
            self.resolve_conflict(Side::File);
        } else if let Some(merged) = carried_over(&self.saved, &self.text, &on_disk) {
            self.resolve_conflict(Side::Editor);
            self.replace_text(merged);
        }
        Ok(())
    }

    pub fn resolve_conflict(&mut self, winner: Side) {
        let Some(raw) = self.rival.take() else { return };
        self.saved = normalise(&raw);
        self.encoding = Encoding::of(&raw);
        if winner == Side::File {
            self.replace_text(self.saved.clone());
        }
    }

    pub fn save_to(&mut self, path: &Path) -> io::Result<()> {
        vortica_files::replace(path, self.encoding.apply(&self.text).as_bytes())?;
        self.path = path.into();
        self.saved.clone_from(&self.text);
        (self.is_built_in, self.is_missing, self.rival) = (false, false, None);
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Editor,
    File,
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn document_of(raw: &str) -> (tempfile::TempDir, PathBuf, Document) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("scene.vort");
        fs::write(&path, raw).unwrap();
        let document = Document::new(SceneSource { path: path.clone(), text: raw.into(), is_built_in: false });
        (folder, path, document)
    }

    #[test]
    fn saving_keeps_the_byte_order_mark_and_line_ends() {
        let (_folder, path, mut document) = document_of("\u{feff}a\r\n");
        document.text.push_str("b\n");
        document.save_to(&path).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "\u{feff}a\r\nb\r\n");
        assert!(!document.is_unsaved());
    }

    #[test]
    fn a_change_on_disk_never_replaces_edits_unasked() {
        let (_folder, path, mut document) = document_of("first");
        fs::write(&path, "second").unwrap();
        document.read_again().unwrap();
        assert_eq!(document.text, "second");

        document.text = "mine".into();
        fs::write(&path, "theirs").unwrap();
        document.read_again().unwrap();
        assert!(document.has_conflict());
        document.resolve_conflict(Side::Editor);
        document.read_again().unwrap();
        assert!(document.text == "mine" && document.is_unsaved() && !document.has_conflict());
    }

    #[test]
    fn text_whose_file_is_gone_is_unsaved() {
        let (_folder, path, mut document) = document_of("first");
        fs::remove_file(&path).unwrap();
        document.read_again().unwrap();
        assert!(document.text == "first" && document.is_unsaved());
    }
}
