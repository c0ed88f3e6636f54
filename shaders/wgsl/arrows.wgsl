// Draws an arrow through the middle of some of a grid's cells, or from each particle. Each is one quad that faces the eye.

// In pixels.
const MAX_LENGTH = 1e5;

struct Shape {
    @builtin(position) corner: vec4f,
    // In pixels from its middle: toward the tip, and across.
    @location(0) local: vec2f,
    // Its length, its head's length and half its shaft's width.
    @location(1) @interpolate(flat) size: vec3f,
    @location(2) @interpolate(flat) light: vec4f,
}

fn index_of(k: u32) -> vec3u {
    if HAS_POSITIONS { return along(k); }
    let counts = (layer.shape + layer.number - 1u) / layer.number;
    let margin = (layer.shape - (counts - 1u) * layer.number) / 2u;
    return margin + vec3u(k / counts.z / counts.y, k / counts.z % counts.y, k % counts.z) * layer.number;
}

@vertex
fn place_arrow(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Shape {
    let hidden = Shape(NOWHERE, vec2f(), vec3f(), vec4f());
    let index = index_of(quad_index(vertex, instance));
    if index.x >= drawn_count() { return hidden; }
    let vector = point_at(POSITION, index).at;
    let size = magnitude(vec2f(magnitude(vector.xy), vector.z));
    var anchor = Point(mix(layer.low, layer.high, (vec3f(index) + 0.5) / vec3f(layer.shape)), true);
    if HAS_POSITIONS { anchor = point_at(DETAIL, index); }
    if size == 0.0 || !anchor.is_finite { return hidden; }

    // Without a `scale`, the longest arrow just about reaches the next.
    let automatic = size / max(from_ordered(layer.subject_range.y), size) * layer.gap * 1.1;
    let reach = select(size * layer.measure * select(abs(layer.scale.y), 1.0, IS_3D), automatic, layer.measure == 0.0);
    let before = select(0.5, 0.0, HAS_POSITIONS);
    var whole = vector.xy / size * sign(layer.scale) * clamp(reach, -MAX_LENGTH, MAX_LENGTH);
    var tail = to_pixel(anchor.at.xy) - before * whole;
    var depths = vec2f();
    var gap = layer.gap;
    if IS_3D {
        let a = to_clip(anchor.at - vector / size * reach * before);
        let b = to_clip(anchor.at + vector / size * reach * (1.0 - before));
        if min(a.w, b.w) <= layer.camera.near { return hidden; }
        tail = clip_to_pixel(a);
        whole = clip_to_pixel(b) - tail;
        depths = vec2f(a.z / a.w, b.z / b.w) * 1.002;
        gap /= pixel_width(b.w);
    }
    let span = magnitude(whole);
    let forward = whole / max(span, 1e-20);
    let head = min(0.5 * span, 0.36 * gap);
    let shaft = max(0.11 * head, 0.5 * layer.pixel);
    let local = quad_side(vertex) * (vec2f(span / 2.0, 0.45 * head + shaft) + layer.pixel + 1.0);
    let corner = tail + whole / 2.0 + forward * local.x + vec2f(-forward.y, forward.x) * local.y;
    let clip = vec4f(pixel_to_clip(corner).xy, min(select(depths.x, depths.y, local.x > 0.0), 1.0), 1.0);
    return Shape(clip, local, vec3f(span, head, shaft), light_at(index));
}

fn surface_of(arrow: Shape) -> Surface {
    let from_tip = vec2f(arrow.size.x / 2.0 - arrow.local.x, abs(arrow.local.y));
    let head = max(dot(from_tip, normalize(vec2f(-0.42, 1.0))), from_tip.x - arrow.size.y);
    let shaft = max(from_tip.y - arrow.size.z, max(from_tip.x - arrow.size.x, 0.5 * arrow.size.y - from_tip.x));
    let outside = min(head, shaft);
    let coverage = saturate(0.5 - outside);
    let fade = saturate(arrow.size.x / 3.0 / layer.pixel);
    if IS_3D { return Surface(arrow.light, vec3f(), arrow.corner.z, coverage * fade); }
    // A dark edge sets it off from any image below.
    let halo = 0.45 * saturate(0.5 + layer.pixel - outside) * (1.0 - coverage);
    return Surface(arrow.light * coverage + vec4f(0.0, 0.0, 0.0, arrow.light.a * halo), vec3f(), 0.0, fade);
}
