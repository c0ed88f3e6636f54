//! The gallery, embedded so that the binary needs no files beside it.

use std::path::Path;

use include_dir::{Dir, File, include_dir};

static GALLERY: Dir = include_dir!("$CARGO_MANIFEST_DIR/gallery");

/// The gallery's folders, in the order in which they are shown.
pub const TOPICS: [&str; 5] = ["fluids", "solids", "particles", "waves", "patterns"];

#[derive(Clone, Copy, Debug)]
pub struct GalleryScene {
    pub name: &'static str,
    pub topic: &'static str,
    /// Within the gallery.
    pub path: &'static Path,
    pub text: &'static str,
}

impl GalleryScene {
    fn of(topic: &'static str, file: &'static File) -> Option<GalleryScene> {
        let path = Some(file.path()).filter(|path| path.extension().is_some_and(|extension| extension == "vort"))?;
        Some(GalleryScene { name: path.file_stem()?.to_str()?, topic, path, text: file.contents_utf8()? })
    }

    /// The title, what to try, and then the method.
    pub fn heading(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.text.lines().map_while(|line| line.strip_prefix("## "))
    }

    /// A JPEG file.
    pub fn thumbnail(&self) -> Option<&'static [u8]> {
        GALLERY.get_file(self.path.with_extension("jpg")).map(File::contents)
    }
}

/// By name.
pub fn gallery() -> Vec<GalleryScene> {
    let files = |topic| GALLERY.get_dir(topic).into_iter().flat_map(Dir::files).map(move |file| (topic, file));
    let mut scenes: Vec<GalleryScene> =
        TOPICS.into_iter().flat_map(files).filter_map(|(topic, file)| GalleryScene::of(topic, file)).collect();
    scenes.sort_by_key(|scene| scene.name);
    scenes
}

/// What a new scene starts from.
pub const STARTER: &str = include_str!("../starter.vort");
