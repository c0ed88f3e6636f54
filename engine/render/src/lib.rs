//! Draws a scene's layers to a texture, or in software.
//!
//! A [`Renderer`] takes a [`Picture`] and the buffers that hold its fields, and paints a [`Target`]: `passes` composes a
//! [`score`], and `gpu` plays it. What they and `software` need to know of a picture is worked out once, in the modules
//! beside them.
//!
//! Invariant: no field is read back. Nothing here knows a window or egui.

mod colormap;
mod error;
mod figure;
mod font;
mod gpu;
mod grid;
mod label;
mod passes;
mod range;
pub mod score;
mod sight;
mod software;
mod spacing;
mod view;

pub use colormap::{row as colormap_row, sample as colormap_sample, texels as colormap_texels};
pub use error::RenderError;
pub use figure::{Chart, Figure, Scale, Series, Tick};
pub use gpu::{FieldData, Readback, Renderer, Target};
pub use label::can_have_bar;
pub use passes::{Limits, letters_of, open_score};
pub use software::SoftwareRenderer;
pub use view::{Look, ViewMap, cell_at};
pub use vortica_view::Picture;
