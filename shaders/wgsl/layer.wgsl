// What every shader knows of the layer being drawn. The renderer's `uniforms.rs` mirrors these structs.

const MAX_DIGITS = 32;
const MAX_CODES = 128;
const MAX_LEVELS = 64;

// What a pipeline is specialised for, as `Trait` in the renderer's `variant.rs` describes.
override IS_3D = false;
override HAS_INDICES = false;
override HAS_POSITIONS = false;
override HAS_HEIGHTS = false;
override IS_COLORED_BY_ELEMENT = false;
override IS_LOGARITHMIC = false;
override IS_SEGMENT = false;
override IS_PATH = false;
override IS_GROUND = false;
override IS_ADDITIVE = false;
override IS_WIREFRAME = false;
override IS_LIT = false;
override IS_SMOOTH = false;
override IS_REDUCED = false;
override IS_MAGNIFIED = false;
override IS_DRAFT = false;
override IS_LATER = false;
override HAS_VEILS = false;
override HAS_VOLUME = false;
override IS_BEHIND_LIQUID = false;
override IS_BEFORE_LIQUID = false;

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

// The sky's colour is in sRGB, and the others are in linear light.
struct Lighting {
    // The sun is a camera far away, whose depths are the shadow map.
    sun: Camera,
    color: vec3f,
    // The tangent of half the sun's width.
    softness: f32,
    sky: vec3f,
    // How wide a texel of the shadow map is in the scene.
    texel: f32,
    ambient: vec3f,
    // With `centre`, a ball that holds what matters of the scene.
    radius: f32,
    centre: vec3f,
    // 0 without shadows, and else 1.
    shadowing: f32,
}

// One line of text, or the ticks of a colour bar. All in pixels.
struct Label {
    origin: vec2f,
    cell: vec2f,
    // The share of the line that lies left of `origin`.
    alignment: f32,
    length: u32,
    // Of a bar with ticks: how far it reaches up from `origin`, and the most steps between them.
    bar_length: f32,
    most_steps: f32,
    // Premultiplied light, for all but a `text` layer.
    ink: vec4f,
    codes: array<vec4u, MAX_CODES / 4>,
}

struct Layer {
    // The ends of the colormap: the complement of the low end's `ordered` key, and the high end's key.
    range: vec2u,
    // The same for the subject: the lengths of arrows, or the values that contours divide.
    subject_range: vec2u,
    levels: array<vec4f, MAX_LEVELS / 4>,
    // Of the positions or the grid.
    shape: vec3u,
    // How many things there are along the first axis, before `count`.
    elements: u32,
    color_shape: vec3u,
    // How much of the last picture's range is kept.
    range_memory: f32,
    // From view coordinates to pixels.
    scale: vec2f,
    shift: vec2f,
    // From pixels to a grid's texels.
    texel_scale: vec2f,
    texel_shift: vec2f,
    // The cells that a grid's texture covers.
    first_cell: vec2u,
    cells_per_texel: vec2u,
    target_size: vec2f,
    opacity: f32,
    colormap: u32,
    // The box that a grid fills.
    low: vec3f,
    // The layer's one measure: `width`, `scale`, `density`, `level` or `at`.
    measure: f32,
    high: vec3f,
    // The layer's one count: `every`, `axis` or `levels`, the newest slot of a trail, or the pixels to a texel.
    number: u32,
    // How wide a pixel of the finished picture is, in those of the target.
    pixel: f32,
    // From one arrow to the next: in pixels, or in 3D in the scene. For lines, the share of their depth that they rise by.
    gap: f32,
    roughness: f32,
    metal: f32,
    // A volume's colour in linear light, or below zero for the colormap, and its glow.
    tint: vec4f,
    camera: Camera,
    lighting: Lighting,
    label: Label,
    sources: array<Source, 4>,
}

@group(0) @binding(4) var<uniform> layer: Layer;
