// Draws a grid in two steps, so that a field is decoded once for each cell and not four times for each pixel.
//
// A texel holds a scalar's level and whether it is NaN, so that smoothing stays on the colormap; or else sRGB times
// alpha, so that a clear cell lends no colour to its neighbours.

@group(1) @binding(0) var grid: texture_2d<f32>;
@group(1) @binding(1) var grid_sampler: sampler;

@fragment
fn resolve(@builtin(position) texel: vec4f) -> @location(0) vec4f {
    let index = vec3u(min(layer.first_cell + vec2u(texel.xy * layer.cells_per_texel), layer.shape.xy - 1u), 0u);
    if COLORING == SCALAR {
        let value = load(COLOR, locate(COLOR, index), 0u);
        return select(vec4f(level(to_finite(value)), 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), is_nan(value));
    }
    let color = color_at(index);
    return vec4f(color.rgb * color.a, color.a);
}

fn grid_color(pixel: vec2f) -> vec4f {
    let texel = textureSampleLevel(grid, grid_sampler, pixel * layer.scale + layer.shift, 0.0);
    if COLORING == SCALAR {
        // Dividing takes the share of NaN cells out of the mean.
        return select(colormap(saturate(texel.r / max(1.0 - texel.g, 0.5))), MAGENTA, texel.g > 0.5);
    }
    if COLORING == RGBA { return vec4f(saturate(texel.rgb / max(texel.a, 1e-4)), texel.a); }
    return vec4f(texel.rgb, 1.0);
}

@fragment
fn paint_opaque(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return grid_color(pixel.xy);
}

@fragment
fn paint_translucent(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return premultiplied_light(grid_color(pixel.xy));
}

// Here the texture is the stage, which holds premultiplied light.
@fragment
fn paint_stage(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return textureLoad(grid, vec2u(pixel.xy), 0);
}
