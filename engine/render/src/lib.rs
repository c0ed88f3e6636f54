//! Draws a scene's layers to a texture, or in software.
//!
//! A [`Renderer`] takes a [`Picture`] and the buffers that hold its fields, and paints a [`Target`].
//!
//! Invariant: no field is read back. Nothing here knows a window or egui.

mod colormap;
mod error;
mod font;
mod image;
mod label;
mod pass;
mod pipelines;
mod range;
mod renderer;
mod resources;
mod shapes;
mod software;
mod source;
mod stage;
mod target;
mod text;
mod uniforms;
mod view;
mod voxels;

pub use colormap::sample as colormap_sample;
pub use error::RenderError;
pub use renderer::Renderer;
pub use software::SoftwareRenderer;
pub use source::FieldData;
pub use target::{Readback, Target};
pub use view::{ViewMap, cell_at};
pub use vortica_view::Picture;
