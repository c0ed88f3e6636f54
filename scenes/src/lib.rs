//! The gallery, embedded so that the binary needs no files beside it.

use std::path::Path;

use include_dir::{Dir, File, include_dir};

static GALLERY: Dir = include_dir!("$CARGO_MANIFEST_DIR/gallery");

/// The gallery scenes that have changed since a release, as they were. Checkpoints and takes of that time need them.
static RELEASED: Dir = include_dir!("$CARGO_MANIFEST_DIR/released");

/// The gallery's folders, in the order in which they are shown.
pub const TOPICS: [&str; 6] = ["fluids", "solids", "particles", "waves", "patterns", "learning"];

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

    /// What it shows, in the words that someone might look for.
    pub fn keywords(&self) -> Option<&'static str> {
        self.text.lines().find_map(|line| line.strip_prefix("# Keywords: "))
    }

    /// Whether each word of a search is in its heading, its keywords, its name or its topic.
    pub fn is_about(&self, search: &str) -> bool {
        let texts: Vec<&str> = self.heading().chain(self.keywords()).chain([self.name, self.topic]).collect();
        let known = texts.join(" ").to_lowercase();
        search.to_lowercase().split_whitespace().all(|word| known.contains(word))
    }

    /// As that release had it, without its tests, if it has changed since.
    pub fn as_released(&self, release: &str) -> Option<GalleryScene> {
        GalleryScene::of(self.topic, RELEASED.get_file(format!("{release}/{}.vort", self.name))?)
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
