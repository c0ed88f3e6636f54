// Draws the lines along which a grid equals some levels. Each pixel finds how far the nearest one is.

// The value, and whether it is NaN.
@fragment
fn resolve_values(@builtin(position) texel: vec4f) -> @location(0) vec4f {
    let value = mean_for(POSITION, texel.xy);
    return vec4f(select(clamp(value.numbers.x, -1e37, 1e37), 0.0, value.is_nan), f32(value.is_nan), 0.0, 0.0);
}

// The value, its slope for each pixel along x and y, and how many of the cells around are NaN.
fn height_at(pixel: vec2f) -> vec4f {
    let place = pixel * layer.texel_scale + layer.texel_shift - 0.5;
    let last = vec2i(textureDimensions(grid)) - 1;
    // Outside the last centres, the cell before goes on.
    let first = clamp(vec2i(floor(place)), vec2i(), max(last - 1, vec2i()));
    let next = min(first + 1, last);
    let a = textureLoad(grid, first, 0).xy;
    let b = textureLoad(grid, vec2i(next.x, first.y), 0).xy;
    let c = textureLoad(grid, vec2i(first.x, next.y), 0).xy;
    let d = textureLoad(grid, next, 0).xy;
    let share = place - vec2f(first);
    let twist = (d.x - c.x) - (b.x - a.x);
    let slope = vec2f(b.x - a.x, c.x - a.x) + twist * share.yx;
    return vec4f(a.x + (b.x - a.x) * share.x + slope.y * share.y, slope * layer.texel_scale, a.y + b.y + c.y + d.y);
}

// With `IS_SMOOTH` they are spread evenly inside the range, and else they are listed.
fn nearest_level(value: f32) -> f32 {
    let count = f32(layer.number);
    if IS_SMOOTH {
        let ends = ends_of(layer.subject_range);
        let share = clamp(round(share_between(ends, value) * (count + 1.0)), 1.0, count) / (count + 1.0);
        return unwarped(mix(warped(ends.x), warped(ends.y), share));
    }
    var nearest = layer.levels[0].x;
    for (var k = 1u; k < layer.number; k++) {
        let other = layer.levels[k / 4u][k % 4u];
        nearest = select(nearest, other, abs(other - value) < abs(nearest - value));
    }
    return nearest;
}

@fragment
fn paint_contours(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let here = height_at(pixel.xy);
    let wanted = nearest_level(here.x);
    let steepness = max(magnitude(here.yz), 1e-37);
    let distance = min(abs(here.x - wanted) / steepness, 1e6);
    // A slope that only nears the level has no line.
    let beyond = height_at(pixel.xy + here.yz / steepness * select(-1.0, 1.0, here.x < wanted) * (1.25 * distance + 0.5));
    let is_crossed = (beyond.x < wanted) != (here.x < wanted) && here.w == 0.0;
    let coverage = f32(is_crossed) * saturate(max(layer.measure, 1.0) / 2.0 + 0.5 - distance) * saturate(layer.measure);
    let share = ((pixel.xy - layer.shift) / layer.scale - layer.low.xy) / (layer.high.xy - layer.low.xy);
    return light_in_box(vec3f(share, 0.0)) * coverage;
}
