//! Draws a scene's layers to a texture.
//!
//! Takes a [`Picture`]: the drawing, its settings and the buffers that hold its fields. Paints a [`Target`].
//!
//! Invariant: no field is read back. Nothing here knows a window or egui.

mod colormap;
mod error;
mod image;
mod particles;
mod picture;
mod pipelines;
mod range;
mod renderer;
mod source;
mod target;
mod uniforms;
mod view;

pub use error::RenderError;
pub use picture::{FieldData, Picture, drawn_fields};
pub use renderer::Renderer;
pub use target::Target;
pub use view::ViewMap;
