// Reads the texture to which `image.wgsl` has resolved a grid.
//
// A texel holds a scalar's level and whether it is NaN, so that smoothing stays on the colormap; or else sRGB times
// alpha, so that a clear cell lends no colour to its neighbours.

@group(1) @binding(0) var grid: texture_2d<f32>;
@group(1) @binding(1) var grid_sampler: sampler;

// `place` is in texels.
fn texel_at(place: vec2f) -> vec4f {
    return textureSampleLevel(grid, grid_sampler, place / vec2f(textureDimensions(grid)), 0.0);
}

// The exact mean of a box of at most one texel a side, from one filtered read.
fn mean_up_to(end: vec2f, size: vec2f) -> vec4f {
    return texel_at(floor(end) - 0.5 + saturate(fract(end) / size));
}

// Of a box of at most two texels a side. Along an axis where it is narrower than one, this interpolates.
fn mean_around(middle: vec2f, size: vec2f) -> vec4f {
    let is_wide = size > vec2f(1.0);
    let part = select(vec2f(1.0), size / 2.0, is_wide);
    let first = select(middle + 0.5, middle, is_wide);
    let second = select(first, middle + part, is_wide);
    let mixed = mean_up_to(vec2f(first.x, second.y), part) + mean_up_to(vec2f(second.x, first.y), part);
    return (mean_up_to(first, part) + mixed + mean_up_to(second, part)) / 4.0;
}

fn texel_color(texel: vec4f) -> vec4f {
    if COLORING == SCALAR {
        // Dividing takes the share of NaN cells out of the mean. Where cells are too small to see, any NaN shows.
        let is_nan = texel.g > select(0.5, 0.1, IS_REDUCED);
        return select(colormap(saturate(texel.r / max(1.0 - texel.g, 0.5))), MAGENTA, is_nan);
    }
    if COLORING == RGBA { return vec4f(saturate(texel.rgb / max(texel.a, 1e-4)), texel.a); }
    return vec4f(texel.rgb, 1.0);
}
