// What every shader knows of the layer being drawn. The renderer's `uniforms.rs` mirrors these structs.

const MAX_DIGITS = 32;
const MAX_CODES = 128;

// What kind of layer it is, as bits of `TRAITS`.
const IS_3D = 1u;
const HAS_INDICES = 2u;
const IS_COLORED_BY_ELEMENT = 4u;
const HAS_HEIGHTS = 8u;
const IS_SEGMENT = 16u;

override TRAITS: u32;

struct Digit {
    axis: u32,
    divisor: u32,
    count: u32,
    stride: u32,
}

// Where up to four scalars come from. Offsets and strides are in bytes.
struct Source {
    // Of each scalar of the first element; in a fixed source, the bits of the values themselves.
    offsets: vec4u,
    types: vec4u,
    // Of the axes that are a single digit. The others are in `digits`.
    strides: vec3u,
    digit_count: u32,
    digits: array<Digit, MAX_DIGITS>,
}

struct Camera {
    // Right, up and forward.
    basis: mat3x3f,
    eye: vec3f,
    near: f32,
    // The tangents of half the field of view.
    @size(16) lens: vec2f,
}

// One line of text, or a colour bar. All in pixels.
struct Label {
    origin: vec2f,
    cell: vec2f,
    // The share of the line that lies left of `origin`.
    alignment: f32,
    length: u32,
    @align(16) codes: array<vec4u, MAX_CODES / 4>,
}

struct Layer {
    // The ends of the colormap: the complement of the low end's `ordered` key, and the high end's key.
    range: vec2u,
    // The same for the lengths of arrows.
    lengths: vec2u,
    // Of the positions or the grid.
    shape: vec3u,
    // How many things there are along the first axis, before `count`.
    elements: u32,
    color_shape: vec3u,
    // How much of the last picture's range is kept.
    range_memory: f32,
    // From view coordinates to pixels; for an image, from pixels to texture coordinates.
    scale: vec2f,
    shift: vec2f,
    // The cells that an image's texture covers.
    first_cell: vec2u,
    cells_per_texel: vec2f,
    target_size: vec2f,
    opacity: f32,
    colormap: u32,
    // The box that a grid fills.
    low: vec3f,
    // The layer's one measure: `width`, `scale`, `density` or `level`.
    measure: f32,
    high: vec3f,
    // The cells from one arrow to the next.
    every: u32,
    is_additive: u32,
    @size(12) is_wireframe: u32,
    camera: Camera,
    label: Label,
    sources: array<Source, 4>,
}

@group(0) @binding(4) var<uniform> layer: Layer;

fn has(bits: u32) -> bool {
    return (TRAITS & bits) != 0u;
}
