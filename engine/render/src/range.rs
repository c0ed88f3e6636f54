//! What a layer's colour values mean, and where the ends of its colormap come from.

use vortica_ir::{Attribute, Layer, LayerShape, Module, Setting};

/// How much of an automatic range's slack is left after a frame.
const MEMORY: f32 = 0.96;

/// Numbered as in `color.wgsl`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Coloring {
    Scalar,
    Complex,
    #[default]
    Rgb,
    Rgba,
}

impl Coloring {
    pub fn of(layer: &Layer) -> Coloring {
        match layer.color.components() {
            1 => Coloring::Scalar,
            2 => Coloring::Complex,
            3 => Coloring::Rgb,
            _ => Coloring::Rgba,
        }
    }
}

/// The layer's own range, or else 0..1.
pub fn given<N: From<f64>>(layer: &Layer, number: impl Fn(Setting) -> N) -> [N; 2] {
    layer.range.map_or([0.0, 1.0].map(N::from), |ends| ends.map(number))
}

/// One value for the whole layer has no range of its own, and is shown against 0..1.
pub fn follows_data(module: &Module, layer: &Layer) -> bool {
    layer.range.is_none()
        && matches!(Coloring::of(layer), Coloring::Scalar | Coloring::Complex)
        && layer.color.shape(module) != [1; 3]
}

/// How much of the last picture's slack is kept. A picture of the same frame or an earlier one starts afresh, and
/// contours divide just the range that the data has.
pub fn memory(layer: &Layer, last_frame: Option<i32>, frame: i32) -> f32 {
    let last_frame = last_frame.filter(|&last| last < frame && !matches!(layer.shape, LayerShape::Contours { .. }));
    last_frame.map_or(0.0, |last| MEMORY.powi(frame.saturating_sub(last)))
}

/// A layer's pairs or triangles.
pub fn indices(layer: &Layer) -> Option<&Attribute> {
    match &layer.shape {
        LayerShape::Lines { pairs, .. } => pairs.as_ref(),
        LayerShape::Mesh { triangles, .. } => Some(triangles),
        _ => None,
    }
}
