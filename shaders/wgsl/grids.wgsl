// Averages and interpolates grids. A NaN in any cell that counts makes the result one.

// Of a larger block, so many cells along each axis are taken, evenly spread.
const MOST_TAKEN = vec2u(128u, 16u);

fn joined(total: Value, more: Value, weight: f32) -> Value {
    let numbers = clamp(total.numbers + select(more.numbers * weight, vec4f(), more.is_nan), vec4f(-3.4e38), vec4f(3.4e38));
    return Value(numbers, total.is_nan || (more.is_nan && weight > 0.0));
}

fn block_mean(source: u32, first: vec3u, size: vec3u) -> Value {
    if !IS_REDUCED { return value_at(source, first); }
    // A helper invocation past the texture's edge has an empty block, and would never end the loop.
    let counts = clamp(size, vec3u(1u), vec3u(select(MOST_TAKEN.x, MOST_TAKEN.y, IS_3D)));
    let stride = vec3f(size) / vec3f(counts);
    let weight = 1.0 / f32(counts.x * counts.y * counts.z);
    var total = Value();
    var step = vec3u();
    while step.x < counts.x {
        total = joined(total, value_at(source, first + vec3u((vec3f(step) + 0.5) * stride)), weight);
        // Stepping with a carry makes one loop of three.
        step.z++;
        step = select(step, vec3u(step.x, step.y + 1u, 0u), step.z == counts.z);
        step = select(step, vec3u(step.x + 1u, 0u, 0u), step.y == counts.y);
    }
    return total;
}

// `share` runs from 0 to 1 across the grid.
fn between_cells(source: u32, shape: vec3u, share: vec3f) -> Value {
    let place = clamp(share * vec3f(shape) - 0.5, vec3f(), vec3f(shape - 1u));
    var total = Value();
    for (var k = 0u; k < select(4u, 8u, IS_3D); k++) {
        let corner = vec3u(k, k >> 1u, k >> 2u) & vec3u(1u);
        let weights = select(1.0 - fract(place), fract(place), corner == vec3u(1u));
        total = joined(total, value_at(source, min(vec3u(place) + corner, shape - 1u)), weights.x * weights.y * weights.z);
    }
    return total;
}

// For a layer whose `color` is one colour, or a grid over its box.
fn light_in_box(share: vec3f) -> vec4f {
    if is_among(FIXED_SOURCES, COLOR) { return light_at(vec3u()); }
    return premultiplied_light(color_of(between_cells(COLOR, layer.color_shape, share)));
}
