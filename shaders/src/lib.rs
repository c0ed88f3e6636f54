//! Vortica's hand-written WGSL.

/// WGSL has no imports, so each module is the parts that all share, and then its own.
macro_rules! shaders {
    ($($(#[$doc:meta])* $name:ident: $($file:literal)+,)*) => {
        /// One whole shader module.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Shader {
            $($(#[$doc])* $name,)*
        }

        impl Shader {
            pub const ALL: &[Shader] = &[$(Shader::$name),*];

            pub fn wgsl(self) -> String {
                let own: &[&str] = match self {
                    $(Shader::$name => &[$(include_str!(concat!("../wgsl/", $file, ".wgsl"))),+],)*
                };
                [SHARED, own].concat().concat()
            }
        }
    };
}

const SHARED: &[&str] = &[
    include_str!("../wgsl/layer.wgsl"),
    include_str!("../wgsl/source.wgsl"),
    include_str!("../wgsl/color.wgsl"),
    include_str!("../wgsl/geometry.wgsl"),
];

shaders! {
    Range: "range",
    /// Images and contours, and the texture of a slice.
    Image: "grids" "texels" "image" "contours",
    Discs: "particles" "discs",
    Text: "text",
    /// What the host has laid out: axes, charts and titles.
    Marks: "marks",
    /// Copies from one sheet to another.
    Sheets: "sheets",
    Spheres: "lighting" "solid" "particles" "spheres",
    Arrows: "lighting" "solid" "arrows",
    Lines: "lighting" "solid" "grids" "lines",
    Triangles: "lighting" "solid" "triangles",
    /// Slices and the ground.
    Planes: "lighting" "solid" "texels" "planes",
    Isosurface: "lighting" "solid" "grids" "rays" "isosurface",
    /// Turns grids of rank 3 into textures.
    Voxels: "lighting" "grids" "voxels",
    /// Shadows and lights the opaque solids.
    Daylight: "lighting" "rays" "daylight",
    /// Mixes translucent solids and volumes, from front to back.
    Veils: "rays" "veils",
    Liquid: "lighting" "particles" "liquid",
    FlatLiquid: "particles" "flat_liquid",
}
