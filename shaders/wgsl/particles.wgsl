// Draws anti-aliased discs, one quad for each.

override QUADS_PER_INSTANCE: u32;

// In pixels. A smaller disc would flicker as it crossed pixel centres, so it fades instead.
const MIN_RADIUS = 0.75;
// In pixels. Past this, squared distances overflow.
const MAX_RADIUS = 1e18;

struct Disc {
    @builtin(position) corner: vec4f,
    @location(0) from_centre: vec2f,
    // The distance in pixels at which coverage ends.
    @location(1) @interpolate(flat) reach: f32,
    @location(2) @interpolate(flat) light: vec4f,
}

@vertex
fn place_disc(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Disc {
    // A quad whose corners coincide covers nothing.
    let hidden = Disc(vec4f(-2.0, -2.0, 0.0, 1.0), vec2f(), 0.0, vec4f());
    let index = vec2u(instance * QUADS_PER_INSTANCE + (vertex >> 2u), 0u);
    if index.x >= drawn_count() { return hidden; }

    let element = locate(POSITION, index);
    let x = load(POSITION, element, 0u);
    let y = load(POSITION, element, 1u);
    let size = load(RADIUS, locate(RADIUS, index), 0u);
    if !(is_finite(x) && is_finite(y) && is_finite(size)) { return hidden; }

    let centre = bitcast<vec2f>(vec2u(x, y)) * layer.scale + layer.shift;
    let radius = min(bitcast<f32>(size) * abs(layer.scale.x), MAX_RADIUS);
    if radius <= 0.0 { return hidden; }

    let reach = max(radius, MIN_RADIUS) + 0.5;
    let fade = min(radius / MIN_RADIUS, 1.0);
    let side = vec2f(vec2u(vertex, vertex >> 1u) & vec2u(1u)) * 2.0 - 1.0;
    let corner = clamp(centre + side * reach, vec2f(), layer.target_size);
    let clip = (corner / layer.target_size * 2.0 - 1.0) * vec2f(1.0, -1.0);
    return Disc(vec4f(clip, 0.0, 1.0), corner - centre, reach, premultiplied_light(color_at(index)) * fade * fade);
}

@fragment
fn paint_disc(disc: Disc) -> @location(0) vec4f {
    return disc.light * saturate(disc.reach - length(disc.from_centre));
}
