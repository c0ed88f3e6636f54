//! A scene's text, from a file or from the gallery.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use vortica_runtime::{CompileError, Options, Scene, read_text};
use vortica_scenes::{GalleryScene, gallery};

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
        match gallery().iter().find(|scene| Path::new(scene.name) == name_or_path) {
            Some(scene) if !name_or_path.is_file() => return Ok(SceneSource::built_in(scene)),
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

    pub fn starter() -> SceneSource {
        SceneSource { path: "untitled.vort".into(), text: vortica_scenes::STARTER.into(), is_built_in: true }
    }

    pub fn compile(&self, options: &Options) -> Result<Scene, CompileError> {
        Scene::compile(&self.path, &self.text, options)
    }
}
