//! The texts of a session: the scene's own, and those of the used files that have been opened in tabs.

use std::io;
use std::path::{Path, PathBuf};

use vortica_runtime::read_text;
use vortica_services::staging::with_camera_key;
use vortica_services::{built_in_module, formatted, is_built_in, is_same_file, with_defaults};

use super::Session;
use crate::editor::document::Document;
use crate::editor::problem::Problem;
use crate::editor::undo::Pace;
use crate::scene_source::SceneSource;

impl Session {
    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        [&self.document].into_iter().chain(&self.modules)
    }

    pub fn documents_mut(&mut self) -> impl Iterator<Item = &mut Document> {
        [&mut self.document].into_iter().chain(&mut self.modules)
    }

    /// The one in the code pane.
    pub fn shown(&self) -> &Document {
        self.tab.map_or(&self.document, |module| &self.modules[module])
    }

    pub fn shown_mut(&mut self) -> &mut Document {
        self.tab.map_or(&mut self.document, |module| &mut self.modules[module])
    }

    pub(super) fn shows_a_built_in_module(&self) -> bool {
        self.tab.is_some() && self.shown().file().is_none()
    }

    /// None for the scene's own.
    pub fn shown_module(&self) -> Option<&Path> {
        Some(self.modules[self.tab?].path())
    }

    /// The files that the scene uses, and those that it used and that still matter.
    pub fn module_paths(&self) -> Vec<PathBuf> {
        let is_text =
            |path: &&PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vort"));
        // The parts of a built-in module would crowd the tabs, and open when a name leads there.
        let is_part = |path: &Path| is_built_in(path) && path.components().count() > 1;
        let used: Vec<PathBuf> = self.files.iter().skip(1).filter(is_text).filter(|it| !is_part(it)).cloned().collect();
        let kept = self.modules.iter().filter(|module| module.is_unsaved()).filter_map(Document::file);
        let mut kept: Vec<&Path> =
            kept.chain(self.shown_module()).filter(|path| !used.iter().any(|it| it == path)).collect();
        kept.dedup();
        used.iter().map(PathBuf::as_path).chain(kept).map(PathBuf::from).collect()
    }

    /// Those of the open modules, which come before their files.
    pub fn module_texts(&self) -> Vec<(PathBuf, String)> {
        self.modules.iter().map(Document::source).map(|source| (source.path, source.text)).collect()
    }

    /// Gives its position among the modules.
    pub fn open_module(&mut self, path: &Path) -> io::Result<usize> {
        let known = self.modules.iter().position(|module| is_same_file(module.path(), path));
        known.map(Ok).unwrap_or_else(|| {
            self.modules.push(Document::new(SceneSource {
                path: path.into(),
                text: built_in_module(path).map_or_else(|| read_text(path), |text| Ok(text.into()))?,
                is_built_in: is_built_in(path),
            }));
            Ok(self.modules.len() - 1)
        })
    }

    /// Returns whether it could be read. None is the scene's own text.
    pub fn show_tab(&mut self, module: Option<&Path>) -> bool {
        match module.map(|path| self.open_module(path).map_err(|error| (path, error))).transpose() {
            Ok(tab) => self.tab = tab,
            Err((path, error)) => self.failure = Some(format!("cannot read {}: {error}", path.display())),
        }
        module.is_none() || self.tab.is_some() && self.failure.is_none()
    }

    /// One whose file cannot be read is not written over.
    pub(super) fn read_modules(&mut self) -> Option<Problem> {
        let unreadable = |module: &mut Document| Some((module.read_again().err()?, module.name()));
        let (error, name) = self.modules.iter_mut().filter_map(unreadable).last()?;
        Some(Problem::general(format!("cannot read {name}: {error}")))
    }

    /// Says why one was not saved.
    pub fn save_modules(&mut self) -> Result<(), String> {
        self.modules.iter_mut().filter(|module| module.is_unsaved()).try_for_each(|module| {
            let path = module.source().path;
            let saved =
                module.read_again().and_then(|()| if module.has_conflict() { Ok(()) } else { module.save_to(&path) });
            saved.map_err(|error| format!("cannot write {}: {error}", path.display()))
        })
    }

    /// An edit of the scene's own text that Undo takes back as one.
    pub fn rewrite(&mut self, text: String) {
        self.document.replace_text(text);
        self.tab = None;
        self.compile(false);
    }

    /// One step of a drag, all of which Undo takes back as one.
    pub fn rewrite_gradually(&mut self, text: String) {
        if text != self.document.text {
            self.document.text = text;
            self.document.note_edit(Pace::Gradual);
            self.compile(false);
        }
    }

    /// Writes where the camera is now as a key for this frame. Returns whether that could be done.
    pub fn add_camera_key(&mut self) -> bool {
        let scene = self.scene().filter(|scene| scene.sources().files[0].text == self.document.text);
        let text = scene.zip(self.projection).and_then(|(scene, it)| with_camera_key(scene, it.shot, self.frame));
        if text.is_none() {
            self.notice = Some("a camera key needs a 3D scene that runs as it is written".into());
        }
        text.map(|text| self.rewrite(text)).is_some()
    }

    /// Writes the lines that load and draw it. The user chose the file, so it may lie outside the scene's folder.
    pub fn add_data_file(&mut self, path: &Path) -> Result<(), String> {
        let file = path.canonicalize().map_err(|error| format!("{}: {error}", path.display()))?;
        let folder = self.document.file().map(|scene| Path::new(".").join(scene.with_file_name("")));
        let text = vortica_services::data_files::with_data_file(&self.document.text, folder.as_deref(), &file)
            .map_err(|error| error.to_string())?;
        self.consent.allowed.push(file);
        self.rewrite(text);
        Ok(())
    }

    /// Gives the byte of the shown text at which the change ends.
    pub fn undo(&mut self, redoes: bool) -> Option<usize> {
        self.shown_mut().undo(redoes).inspect(|_| self.compile(false))
    }

    pub fn format(&mut self) {
        match formatted(Path::new(""), &self.shown().text) {
            Ok(text) => self.shown_mut().replace_text(text),
            Err(_) => self.notice = Some("the text cannot be formatted until its syntax is mended".into()),
        }
        self.compile(false);
    }

    /// Makes the sliders' and the handles' values their defaults.
    pub fn write_values(&mut self) {
        let scene = self.program.as_ref().map(|program| program.scene());
        if let Some(text) = scene.and_then(|scene| with_defaults(scene, &self.param_values, &self.document.text)) {
            self.document.replace_text(text);
            self.compile(false);
        }
    }

    /// To be called once the shown text is whole again, after the code pane has worked on it.
    pub fn note_edits(&mut self) {
        if self.shows_a_built_in_module() && self.shown().is_unsaved() {
            let module = self.shown_mut();
            module.text = built_in_module(module.path()).unwrap_or_default().into();
            self.notice =
                Some("a built-in module cannot be changed; `vortica module NAME` prints it, for a copy".into());
        }
        self.shown_mut().note_edit(Pace::Gradual);
    }
}
