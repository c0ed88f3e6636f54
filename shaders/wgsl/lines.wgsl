// Draws anti-aliased segments, one quad for each. Their ends are round, but those of a path are square, so that its
// pieces do not overlap.

struct Shape {
    @builtin(position) corner: vec4f,
    // In pixels from its start: along it, and across.
    @location(0) local: vec2f,
    @location(1) @interpolate(flat) span: f32,
    @location(2) light: vec4f,
}

const HIDDEN = Shape(NOWHERE, vec2f(), 0.0, vec4f());

fn is_at_end(vertex: u32) -> bool {
    return quad_corner(vertex).x == 1u;
}

// `light` is that of the vertex's own end.
fn stroke_between(vertex: u32, first: Point, second: Point, light: vec4f) -> Shape {
    // What lies behind the eye is cut off.
    let a = to_clip(first.at);
    let b = to_clip(second.at);
    let ahead = vec2f(a.w - a.z, b.w - b.z);
    if !(first.is_finite && second.is_finite) || all(ahead < vec2f()) { return HIDDEN; }
    let kept = select(vec2f(0.0, 1.0), vec2f(ahead.x / (ahead.x - ahead.y)), ahead < vec2f());
    let start = clip_to_pixel(mix(a, b, kept.x));
    let end = clip_to_pixel(mix(a, b, kept.y));

    let span = magnitude(end - start);
    let forward = select((end - start) / span, vec2f(1.0, 0.0), span == 0.0);
    let outward = quad_side(vertex) * (max(layer.measure, 1.0) / 2.0 + 1.0) * vec2f(f32(!IS_PATH), 1.0);
    let pixel = select(start, end, is_at_end(vertex)) + forward * outward.x + vec2f(-forward.y, forward.x) * outward.y;
    let clip = mix(a, b, select(kept.x, kept.y, is_at_end(vertex)));
    // A line that lies on a surface is pulled in front of it.
    let corner = vec4f(pixel_to_clip(pixel).xy, min(clip.z / clip.w * (1.0 + layer.gap), 1.0), 1.0);
    return Shape(corner, outward + vec2f(select(0.0, span, is_at_end(vertex)), 0.0), span, light);
}

@vertex
fn place_stroke(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Shape {
    let k = quad_index(vertex, instance);
    var ends = vec2u(k, k + u32(!IS_SEGMENT));
    if select(ends.y, k, HAS_INDICES) >= drawn_count() { return HIDDEN; }
    if HAS_INDICES {
        let pair = locate(DETAIL, along(k));
        ends = vec2u(load_index(pair, 0u), load_index(pair, 1u));
    }
    if any(ends >= layer.shape.xx) { return HIDDEN; }
    let second = point_at(select(POSITION, DETAIL, IS_SEGMENT), along(ends.y));
    let colored = select(select(ends.x, ends.y, is_at_end(vertex)), k, IS_COLORED_BY_ELEMENT);
    return stroke_between(vertex, point_at(POSITION, along(ends.x)), second, light_at(along(colored)));
}

@vertex
fn place_streamline(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Shape {
    let k = quad_index(vertex, instance);
    if k + 1u >= layer.elements { return HIDDEN; }
    let first = point_at(POSITION, along(k));
    let second = point_at(POSITION, along(k + 1u));
    let share = (select(first.at, second.at, is_at_end(vertex)) - layer.low) / (layer.high - layer.low);
    return stroke_between(vertex, first, second, light_in_box(select(vec3f(share.xy, 0.0), share, IS_3D)));
}

fn past_point(particle: u32, age: u32) -> Point {
    let index = vec3u(particle, (layer.number + layer.shape.y - age) % layer.shape.y, 0u);
    let point = point_at(POSITION, index);
    return Point(point.at, point.is_finite && load(POSITION, locate(POSITION, index), select(2u, 3u, IS_3D)) != 0u);
}

@vertex
fn place_trail(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Shape {
    let length = layer.shape.y - 1u;
    let k = quad_index(vertex, instance);
    if k / length >= layer.elements { return HIDDEN; }
    let age = length - k % length;
    let first = past_point(k / length, age);
    let second = past_point(k / length, age - 1u);
    // A particle that leaps over half the view has wrapped around, or has been put somewhere new.
    if any(abs(second.at - first.at) > abs(layer.high - layer.low) / 2.0) { return HIDDEN; }
    let youth = 1.0 - f32(age - u32(is_at_end(vertex))) / f32(length);
    return stroke_between(vertex, first, second, light_at(along(k / length)) * youth * youth);
}

fn surface_of(stroke: Shape) -> Surface {
    let outside = stroke.local - vec2f(clamp(stroke.local.x, 0.0, stroke.span), 0.0);
    let coverage = saturate(max(layer.measure, 1.0) / 2.0 + 0.5 - length(outside)) * saturate(layer.measure);
    return Surface(stroke.light, vec3f(), stroke.corner.z, coverage);
}
