//! The gallery, embedded so that the binary needs no files beside it.

use std::path::Path;

use include_dir::{Dir, include_dir};

static GALLERY: Dir = include_dir!("$CARGO_MANIFEST_DIR/gallery");

#[derive(Clone, Copy, Debug)]
pub struct GalleryScene {
    pub name: &'static str,
    /// Within the gallery.
    pub path: &'static Path,
    pub text: &'static str,
}

/// By name.
pub fn gallery() -> Vec<GalleryScene> {
    let scene = |file: &'static include_dir::File| {
        Some(GalleryScene { name: file.path().file_stem()?.to_str()?, path: file.path(), text: file.contents_utf8()? })
    };
    let mut scenes: Vec<GalleryScene> = GALLERY.files().filter_map(scene).collect();
    scenes.sort_by_key(|scene| scene.name);
    scenes
}

/// What a new scene starts from.
pub const STARTER: &str = include_str!("../starter.vort");
