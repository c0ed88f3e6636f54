//! Vortica's hand-written WGSL.

/// One whole shader module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shader {
    Range,
    Image,
    Particles,
    Arrows,
    Lines,
    Triangles,
    /// Turns a grid of rank 3 into a texture.
    Voxels,
    /// Marches through that texture.
    Rays,
    Text,
}

/// WGSL has no imports, so each module starts with the parts that all share.
macro_rules! layer_shader {
    ($file:literal) => {
        concat!(
            include_str!("../wgsl/layer.wgsl"),
            include_str!("../wgsl/source.wgsl"),
            include_str!("../wgsl/color.wgsl"),
            include_str!("../wgsl/geometry.wgsl"),
            include_str!($file),
        )
    };
}

impl Shader {
    pub const ALL: [Shader; 9] = {
        use Shader::*;
        [Range, Image, Particles, Arrows, Lines, Triangles, Voxels, Rays, Text]
    };

    pub fn wgsl(self) -> &'static str {
        match self {
            Shader::Range => layer_shader!("../wgsl/range.wgsl"),
            Shader::Image => layer_shader!("../wgsl/image.wgsl"),
            Shader::Particles => layer_shader!("../wgsl/particles.wgsl"),
            Shader::Arrows => layer_shader!("../wgsl/arrows.wgsl"),
            Shader::Lines => layer_shader!("../wgsl/lines.wgsl"),
            Shader::Triangles => layer_shader!("../wgsl/triangles.wgsl"),
            Shader::Voxels => layer_shader!("../wgsl/voxels.wgsl"),
            Shader::Rays => layer_shader!("../wgsl/rays.wgsl"),
            Shader::Text => layer_shader!("../wgsl/text.wgsl"),
        }
    }
}
