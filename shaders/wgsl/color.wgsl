// Turns a layer's colour values into sRGB with straight alpha.

const SCALAR = 0u;
const COMPLEX = 1u;
const RGBA = 3u;

const MAGENTA = vec4f(1.0, 0.0, 1.0, 1.0);
const TAU = 6.2831853;

override COLORING: u32;

// A row of 256 colours for each colormap.
@group(0) @binding(5) var colormaps: texture_2d<f32>;

// A key that sorts as the float does.
fn ordered(bits: u32) -> u32 {
    return select(bits | SIGN, ~bits, bits >= SIGN);
}

fn from_ordered(key: u32) -> f32 {
    return to_finite(select(~key, key & ~SIGN, key >= SIGN));
}

fn ends_of(keys: vec2u) -> vec2f {
    return vec2f(from_ordered(~keys.x), from_ordered(keys.y));
}

// Onto the scale along which the colormap is even.
fn warped(value: f32) -> f32 {
    if IS_LOGARITHMIC { return log2(max(value, 1e-37)); }
    return value;
}

fn unwarped(value: f32) -> f32 {
    if IS_LOGARITHMIC { return exp2(value); }
    return value;
}

// Where a value lies between two ends, from 0 to 1. A constant field lies at the low end.
fn share_between(ends: vec2f, value: f32) -> f32 {
    let low = warped(ends.x);
    let high = warped(ends.y);
    // Huge ends are shrunk first, as their difference could overflow.
    let shrink = select(1.0, 0.0625, max(abs(low), abs(high)) > 1e37);
    let share = saturate((warped(value) * shrink - low * shrink) / (high * shrink - low * shrink));
    return select(share, f32(value > ends.y), low == high);
}

fn level(value: f32) -> f32 {
    return share_between(ends_of(layer.range), value);
}

fn colormap(position: f32) -> vec4f {
    return textureLoad(colormaps, vec2u(u32(position * 255.0 + 0.5), layer.colormap), 0);
}

// Unlike `length`, it squares nothing that could overflow or vanish.
fn magnitude(z: vec2f) -> f32 {
    let larger = max(abs(z.x), abs(z.y));
    return select(larger * length(z / larger), 0.0, larger == 0.0);
}

fn phase_hue(z: vec2f) -> vec3f {
    let turns = select(atan2(z.y, z.x) / TAU, 0.0, all(z == vec2f()));
    return saturate(abs(fract(turns + vec3f(3.0, 2.0, 1.0) / 3.0) * 6.0 - 3.0) - 1.0);
}

// An element in the form that can be averaged: a scalar, a complex number, or sRGB times alpha.
struct Value {
    numbers: vec4f,
    is_nan: bool,
}

fn value_at(source: u32, index: vec3u) -> Value {
    let element = locate(source, index);
    let x = load(source, element, 0u);
    if source != COLOR || COLORING == SCALAR { return Value(vec4f(to_finite(x), 0.0, 0.0, 0.0), is_nan(x)); }
    let y = load(COLOR, element, 1u);
    if COLORING == COMPLEX { return Value(vec4f(to_finite(x), to_finite(y), 0.0, 0.0), is_nan(x) || is_nan(y)); }
    let z = load(COLOR, element, 2u);
    var alpha = bitcast<u32>(1.0f);
    if COLORING == RGBA { alpha = load(COLOR, element, 3u); }
    let color = saturate(vec4f(to_finite(x), to_finite(y), to_finite(z), to_finite(alpha)));
    return Value(vec4f(color.rgb * color.a, color.a), is_nan(x) || is_nan(y) || is_nan(z) || is_nan(alpha));
}

fn color_of(value: Value) -> vec4f {
    var color = vec4f(value.numbers.rgb, 1.0);
    if COLORING == SCALAR { color = colormap(level(value.numbers.x)); }
    if COLORING == COMPLEX { color = vec4f(phase_hue(value.numbers.xy) * level(magnitude(value.numbers.xy)), 1.0); }
    if COLORING == RGBA { color = vec4f(value.numbers.rgb / max(value.numbers.a, 1e-20), value.numbers.a); }
    return select(color, MAGENTA, value.is_nan);
}

fn to_light(color: vec3f) -> vec3f {
    return select(pow((color + 0.055) / 1.055, vec3f(2.4)), color / 12.92, color <= vec3f(0.04045));
}

// Linear light times alpha, as blending takes it.
fn premultiplied_light(color: vec4f) -> vec4f {
    // Light that hides nothing is added.
    return vec4f(to_light(color.rgb), f32(!IS_ADDITIVE)) * (color.a * layer.opacity);
}

fn light_at(index: vec3u) -> vec4f {
    return premultiplied_light(color_of(value_at(COLOR, index)));
}
