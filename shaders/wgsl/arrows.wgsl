// Draws an arrow through the middle of some of a grid's cells, one quad for each.

// In pixels.
const MAX_LENGTH = 1e5;
const HALO = 1.0;

struct Arrow {
    @builtin(position) corner: vec4f,
    // In pixels from its middle: toward the tip, and across.
    @location(0) local: vec2f,
    // Its length, its head's length and half its shaft's width.
    @location(1) @interpolate(flat) size: vec3f,
    @location(2) @interpolate(flat) light: vec4f,
}

@vertex
fn place_arrow(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Arrow {
    let hidden = Arrow(NOWHERE, vec2f(), vec3f(), vec4f());
    let counts = (layer.shape.xy + layer.every - 1u) / layer.every;
    let k = quad_index(vertex, instance);
    if k >= counts.x * counts.y { return hidden; }
    let margin = (layer.shape.xy - (counts - 1u) * layer.every) / 2u;
    let index = vec3u(margin + vec2u(k / counts.y, k % counts.y) * layer.every, 0u);
    let vector = point_at(POSITION, index).at.xy;
    let size = magnitude(vector);
    if size == 0.0 { return hidden; }

    let cell = (layer.high.xy - layer.low.xy) / vec2f(layer.shape.xy);
    let gaps = abs(cell * layer.scale) * f32(layer.every);
    let gap = min(gaps.x, gaps.y);
    // Without a `scale`, the longest arrow just about reaches the next.
    let automatic = size / max(from_ordered(layer.lengths.y), size) * gap * 1.1;
    let span = min(select(size * abs(layer.measure * layer.scale.y), automatic, layer.measure == 0.0), MAX_LENGTH);
    let forward = vector / size * sign(layer.scale) * select(1.0, -1.0, layer.measure < 0.0);
    let head = min(0.5 * span, 0.36 * gap);
    let shaft = max(0.11 * head, 0.5);
    let local = quad_side(vertex) * (vec2f(span / 2.0, 0.45 * head + shaft) + HALO + 1.0);
    let middle = to_pixel(layer.low.xy + (vec2f(index.xy) + 0.5) * cell);
    let corner = middle + forward * local.x + vec2f(-forward.y, forward.x) * local.y;
    return Arrow(pixel_to_clip(corner), local, vec3f(span, head, shaft), light_at(index) * saturate(span / 3.0));
}

@fragment
fn paint_arrow(arrow: Arrow) -> @location(0) vec4f {
    let from_tip = vec2f(arrow.size.x / 2.0 - arrow.local.x, abs(arrow.local.y));
    let head = max(dot(from_tip, normalize(vec2f(-0.42, 1.0))), from_tip.x - arrow.size.y);
    let shaft = max(from_tip.y - arrow.size.z, max(from_tip.x - arrow.size.x, 0.5 * arrow.size.y - from_tip.x));
    let outside = min(head, shaft);
    let coverage = saturate(0.5 - outside);
    // A dark edge sets it off from any image below.
    let halo = 0.45 * saturate(0.5 + HALO - outside) * (1.0 - coverage);
    return arrow.light * coverage + vec4f(0.0, 0.0, 0.0, arrow.light.a * halo);
}
