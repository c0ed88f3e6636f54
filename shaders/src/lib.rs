//! Vortica's hand-written WGSL. Each constant is a whole shader module.

/// WGSL has no imports, so each module starts with the parts that all share.
macro_rules! layer_shader {
    ($file:literal) => {
        concat!(
            include_str!("../wgsl/layer.wgsl"),
            include_str!("../wgsl/source.wgsl"),
            include_str!("../wgsl/color.wgsl"),
            include_str!($file),
        )
    };
}

/// Finds the range of a layer's colour values.
pub const RANGE: &str = layer_shader!("../wgsl/range.wgsl");
/// Resolves a grid to a texture, and paints that.
pub const IMAGE: &str = layer_shader!("../wgsl/image.wgsl");
/// Paints discs.
pub const PARTICLES: &str = layer_shader!("../wgsl/particles.wgsl");
