// What every shader knows of the layer being drawn. The renderer's `uniforms.rs` mirrors these structs.

const MAX_DIGITS = 32;

struct Digit {
    axis: u32,
    divisor: u32,
    count: u32,
    stride: u32,
}

// Where up to four scalars come from. Offsets and strides are in words.
struct Source {
    // Of each scalar of the first element; in a fixed source, the bits of the values themselves.
    offsets: vec4u,
    types: vec4u,
    // Of the axes that are a single digit. The others are in `digits`.
    strides: vec2u,
    digit_count: u32,
    @align(16) digits: array<Digit, MAX_DIGITS>,
}

struct Layer {
    // The ends of the colormap: the complement of the low end's `ordered` key, and the high end's key.
    range: vec2u,
    shape: vec2u,
    // Particles: from view coordinates to pixels. Images: from pixels to texture coordinates.
    scale: vec2f,
    shift: vec2f,
    // The cells that an image's texture covers.
    first_cell: vec2u,
    cells_per_texel: vec2f,
    target_size: vec2f,
    opacity: f32,
    colormap: u32,
    sources: array<Source, 4>,
}

@group(0) @binding(4) var<uniform> layer: Layer;
