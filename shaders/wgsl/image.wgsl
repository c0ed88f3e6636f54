// Draws a grid in two steps, so that a field is decoded once for each cell and not four times for each pixel.

// The mean of the cells that a texel of a grid of rank 2 stands for.
fn mean_for(source: u32, texel: vec2f) -> Value {
    let first = layer.first_cell + vec2u(texel) * layer.cells_per_texel;
    return block_mean(source, vec3u(first, 0u), vec3u(min(layer.cells_per_texel, layer.shape.xy - first), 1u));
}

fn texel_of(value: Value) -> vec4f {
    if COLORING == SCALAR { return select(vec4f(level(value.numbers.x), 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), value.is_nan); }
    let color = color_of(value);
    return vec4f(color.rgb * color.a, color.a);
}

@fragment
fn resolve(@builtin(position) texel: vec4f) -> @location(0) vec4f {
    return texel_of(mean_for(COLOR, texel.xy));
}

// The texture's axes are the two after the slice's own, in turn.
@fragment
fn resolve_slice(@builtin(position) texel: vec4f) -> @location(0) vec4f {
    let axes = (layer.number + vec3u(0u, 1u, 2u)) % 3u;
    let last = layer.shape[axes.x] - 1u;
    let place = clamp(layer.measure * f32(last + 1u) - 0.5, 0.0, f32(last));
    let weight = select(round(fract(place)), fract(place), IS_SMOOTH);
    var first = vec3u();
    var size = vec3u(1u);
    for (var k = 0; k < 2; k++) {
        first[axes[k + 1]] = u32(texel[k]) * layer.cells_per_texel[k];
        size[axes[k + 1]] = layer.cells_per_texel[k];
    }
    size = min(size, layer.shape - first);
    first[axes.x] = u32(place);
    let near = joined(Value(), block_mean(COLOR, first, size), 1.0 - weight);
    first[axes.x] = min(u32(place) + 1u, last);
    return texel_of(joined(near, block_mean(COLOR, first, size), weight));
}

fn grid_color(pixel: vec2f) -> vec4f {
    let place = pixel * layer.texel_scale + layer.texel_shift;
    if IS_REDUCED { return texel_color(mean_around(place, abs(layer.texel_scale))); }
    return texel_color(texel_at(place));
}

@fragment
fn paint_opaque(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return grid_color(pixel.xy);
}

@fragment
fn paint_translucent(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return premultiplied_light(grid_color(pixel.xy));
}
