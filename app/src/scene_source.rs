//! A scene's text, from a file or from the gallery.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use vortica_runtime::{CompileError, Options, Scene, read_text};
use vortica_scenes::{GalleryScene, gallery};
use vortica_services::is_same_file;
use walkdir::WalkDir;

/// It wrote version 1 of checkpoints and takes.
pub const FIRST_RELEASE: &str = "0.1.0";

/// `NAME`, or `NAME@0.1.0` for the scene as that release had it.
fn in_gallery(name: &str) -> Option<GalleryScene> {
    let earlier = name.strip_suffix(FIRST_RELEASE).and_then(|rest| rest.strip_suffix('@'));
    let scene = gallery().into_iter().find(|scene| scene.name == earlier.unwrap_or(name))?;
    earlier.and_then(|_| scene.as_released(FIRST_RELEASE)).or(Some(scene))
}

#[derive(Clone)]
pub struct SceneSource {
    pub path: PathBuf,
    /// As it is on disk.
    pub text: String,
    pub is_built_in: bool,
}

impl SceneSource {
    /// A file of that name comes before a gallery scene.
    pub fn find(name_or_path: &Path) -> anyhow::Result<SceneSource> {
        match name_or_path.to_str().and_then(in_gallery) {
            Some(scene) if !name_or_path.is_file() => return Ok(SceneSource::built_in(&scene)),
            None if !name_or_path.exists() => {
                bail!(
                    "there is no file or gallery scene called `{}`; `vortica list` names the gallery",
                    name_or_path.display()
                )
            }
            _ => {}
        }
        let text = read_text(name_or_path).with_context(|| format!("cannot read {}", name_or_path.display()))?;
        Ok(SceneSource { path: name_or_path.into(), text, is_built_in: false })
    }

    pub fn built_in(scene: &GalleryScene) -> SceneSource {
        SceneSource { path: scene.path.into(), text: scene.text.into(), is_built_in: true }
    }

    /// Of a gallery scene that has changed since the first release.
    pub fn as_first_released(&self) -> Option<SceneSource> {
        let scene = gallery().into_iter().find(|scene| self.is_built_in && scene.path == self.path)?;
        scene.as_released(FIRST_RELEASE).as_ref().map(SceneSource::built_in)
    }

    pub fn starter() -> SceneSource {
        SceneSource { path: "untitled.vort".into(), text: vortica_scenes::STARTER.into(), is_built_in: true }
    }

    pub fn compile(&self, options: &Options) -> Result<Scene, CompileError> {
        Scene::compile(&self.path, &self.text, options)
    }
}

/// What normalising takes away and saving puts back.
#[derive(Clone, Copy)]
pub struct Encoding {
    has_bom: bool,
    has_crlf: bool,
}

impl Encoding {
    pub fn of(raw: &str) -> Encoding {
        let has_crlf = raw.split_once('\n').is_some_and(|(first_line, _)| first_line.ends_with('\r'));
        Encoding { has_bom: raw.starts_with('\u{feff}'), has_crlf }
    }

    pub fn apply(self, text: &str) -> String {
        let bom = if self.has_bom { "\u{feff}" } else { "" };
        bom.to_owned() + &text.replace('\n', if self.has_crlf { "\r\n" } else { "\n" })
    }
}

/// A text that is open comes before its file.
pub fn read_among(open: &[(PathBuf, String)], path: &Path) -> std::io::Result<String> {
    let known = open.iter().find(|(known, _)| is_same_file(known, path));
    known.map_or_else(|| read_text(path), |(_, text)| Ok(text.clone()))
}

/// With the scenes under each folder in its place.
pub fn scene_paths(paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push(path.clone());
            continue;
        }
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let entry = entry.with_context(|| format!("cannot list {}", path.display()))?;
            let is_scene = entry.file_type().is_file()
                && entry.path().extension().is_some_and(|end| end.eq_ignore_ascii_case("vort"));
            found.extend(is_scene.then(|| entry.into_path()));
        }
    }
    Ok(found)
}
