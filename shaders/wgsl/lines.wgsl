// Draws anti-aliased segments with round ends, one quad for each.

struct Stroke {
    @builtin(position) corner: vec4f,
    // In pixels from its start: along it, and across.
    @location(0) local: vec2f,
    @location(1) @interpolate(flat) span: f32,
    @location(2) light: vec4f,
}

fn to_clip(point: vec3f) -> vec4f {
    if has(IS_3D) { return eye_to_clip(from_eye(point)); }
    return pixel_to_clip(to_pixel(point.xy));
}

@vertex
fn place_stroke(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Stroke {
    let hidden = Stroke(NOWHERE, vec2f(), 0.0, vec4f());
    let k = quad_index(vertex, instance);
    var ends = vec2u(k, k + u32(!has(IS_SEGMENT)));
    if select(ends.y, k, has(HAS_INDICES)) >= drawn_count() { return hidden; }
    if has(HAS_INDICES) {
        let pair = locate(DETAIL, along(k));
        ends = vec2u(load_index(pair, 0u), load_index(pair, 1u));
    }
    if any(ends >= layer.shape.xx) { return hidden; }
    let first = point_at(POSITION, along(ends.x));
    let second = point_at(select(POSITION, DETAIL, has(IS_SEGMENT)), along(ends.y));
    if !(first.is_finite && second.is_finite) { return hidden; }

    // What lies behind the eye is cut off.
    let a = to_clip(first.at);
    let b = to_clip(second.at);
    let ahead = vec2f(a.w - a.z, b.w - b.z);
    if all(ahead < vec2f()) { return hidden; }
    let kept = select(vec2f(0.0, 1.0), vec2f(ahead.x / (ahead.x - ahead.y)), ahead < vec2f());
    let start = clip_to_pixel(mix(a, b, kept.x));
    let end = clip_to_pixel(mix(a, b, kept.y));

    let side = quad_side(vertex);
    let share = select(kept.x, kept.y, side.x > 0.0);
    let span = magnitude(end - start);
    let forward = select((end - start) / span, vec2f(1.0, 0.0), span == 0.0);
    let outward = side * (max(layer.measure, 1.0) / 2.0 + 1.0);
    let pixel = select(start, end, side.x > 0.0) + forward * outward.x + vec2f(-forward.y, forward.x) * outward.y;
    let clip = mix(a, b, share);
    // A line that lies on a surface is pulled in front of it.
    let corner = vec4f(pixel_to_clip(pixel).xy, min(clip.z / clip.w * 1.002, 1.0), 1.0);
    let colored = select(ends, vec2u(k), has(IS_COLORED_BY_ELEMENT));
    let light = mix(light_at(along(colored.x)), light_at(along(colored.y)), share) * saturate(layer.measure);
    return Stroke(corner, outward + vec2f(select(0.0, span, side.x > 0.0), 0.0), span, light);
}

fn stroke_coverage(stroke: Stroke) -> f32 {
    let outside = stroke.local - vec2f(clamp(stroke.local.x, 0.0, stroke.span), 0.0);
    return saturate(max(layer.measure, 1.0) / 2.0 + 0.5 - length(outside));
}

@fragment
fn paint_stroke(stroke: Stroke) -> @location(0) vec4f {
    return stroke.light * stroke_coverage(stroke);
}

@fragment
fn paint_staged_stroke(stroke: Stroke) -> Covered {
    return Covered(stroke.light, covered_samples(stroke_coverage(stroke)));
}
