//! Writes a scene as one web page, which runs its kernels and the renderer's shaders on WebGPU.
//!
//! A page holds the player of the folder `player`, the scene's host functions as JavaScript, and a *manifest* of all
//! else that the player must know, as `player/types.d.ts` describes it. The three are compressed.
//!
//! Invariant: a scene's text gets into a page only as escaped HTML or inside the manifest, and never into its script.

mod controls;
mod drawing;
mod fields;
mod html;
mod kernels;
mod memory;
mod player;
mod program;
mod script;
mod sources;

use serde_json::json;
use vortica_runtime::{CompileError, Const, Error, Scene, Snapshot};

pub use self::html::{Card, index};
use self::memory::Blob;
use self::program::WebProgram;

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// The web cannot run it.
    #[error(transparent)]
    Refused(CompileError),
    #[error(transparent)]
    Run(#[from] Error),
    #[error(transparent)]
    Drawing(#[from] vortica_render::RenderError),
}

/// How a page begins, and goes back to at each reset.
#[derive(Clone, Copy, Default)]
pub struct Opening<'a> {
    pub seed: u64,
    /// In place of `on start`.
    pub checkpoint: Option<&'a Snapshot>,
    /// In place of the defaults, in the order of the scene's parameters.
    pub params: Option<&'a [Vec<Const>]>,
}

/// A scene that the web can run, with its fields as they begin.
pub struct Page {
    scene: Scene,
    packed: Vec<u8>,
}

impl Page {
    pub fn new(scene: &Scene, opening: Opening) -> Result<Page, ExportError> {
        let (program, mut blob) = (WebProgram::new(scene).map_err(ExportError::Refused)?, Blob::default());
        let beginning = memory::beginning(scene, &program, opening, &mut blob)?;
        let manifest = json!({
            "code": kernels::describe(&program, &mut blob),
            "sites": sources::sites(scene, &program),
            "fields": fields::describe(&program),
            "controls": controls::describe(scene, &program),
            "drawing": drawing::describe(scene, &program, &mut blob)?,
            "beginning": beginning,
        });
        let head = json!({ "manifest": manifest, "player": player::linked_with(&script::of(&program)) });
        Ok(Page { scene: scene.clone(), packed: blob.packed_with(&head) })
    }

    /// `still` is a JPEG file, which shows until the scene runs, and where it cannot.
    pub fn html(&self, still: Option<&[u8]>) -> String {
        html::page(self, still)
    }
}
