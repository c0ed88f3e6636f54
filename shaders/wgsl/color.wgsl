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

// Where a value lies in the range, from 0 to 1. A constant field lies at the low end.
fn level(value: f32) -> f32 {
    let low = from_ordered(~layer.range.x);
    let high = from_ordered(layer.range.y);
    if low == high { return f32(value > high); }
    // Huge ends are shrunk first, as their difference could overflow.
    let shrink = select(1.0, 0.0625, max(abs(low), abs(high)) > 1e37);
    return saturate((value * shrink - low * shrink) / (high * shrink - low * shrink));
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

fn color_at(index: vec3u) -> vec4f {
    let element = locate(COLOR, index);
    let x = load(COLOR, element, 0u);
    if COLORING == SCALAR { return select(colormap(level(to_finite(x))), MAGENTA, is_nan(x)); }
    let y = load(COLOR, element, 1u);
    if COLORING == COMPLEX {
        let z = vec2f(to_finite(x), to_finite(y));
        return select(vec4f(phase_hue(z) * level(magnitude(z)), 1.0), MAGENTA, is_nan(x) || is_nan(y));
    }
    let z = load(COLOR, element, 2u);
    var alpha = bitcast<u32>(1.0f);
    if COLORING == RGBA { alpha = load(COLOR, element, 3u); }
    let color = saturate(vec4f(to_finite(x), to_finite(y), to_finite(z), to_finite(alpha)));
    return select(color, MAGENTA, is_nan(x) || is_nan(y) || is_nan(z) || is_nan(alpha));
}

fn to_light(color: vec3f) -> vec3f {
    return select(pow((color + 0.055) / 1.055, vec3f(2.4)), color / 12.92, color <= vec3f(0.04045));
}

// Linear light times alpha, as blending takes it.
fn premultiplied_light(color: vec4f) -> vec4f {
    // Light that hides nothing is added.
    return vec4f(to_light(color.rgb), f32(layer.is_additive == 0u)) * (color.a * layer.opacity);
}

fn light_at(index: vec3u) -> vec4f {
    return premultiplied_light(color_at(index));
}
