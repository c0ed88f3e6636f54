// Draws the marks of a figure, one quad for each. The renderer's `figure/marks.rs` makes them.

const STROKE = 0u;
const BOX = 1u;

// All in pixels.
struct Mark {
    // A stroke's two ends, or two corners.
    ends: vec4f,
    light: vec4f,
    kind: u32,
    width: f32,
    // Where a glyph's rows begin among the coverages.
    @size(8) first_byte: u32,
}

@group(1) @binding(0) var<storage> marks: array<Mark>;
@group(1) @binding(1) var<storage> coverages: array<u32>;

struct Placed {
    @builtin(position) corner: vec4f,
    @location(0) @interpolate(flat) ends: vec4f,
    @location(1) @interpolate(flat) light: vec4f,
    @location(2) @interpolate(flat) width: f32,
    @location(3) @interpolate(flat) kind_and_byte: vec2u,
}

@vertex
fn place_mark(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Placed {
    let k = quad_index(vertex, instance);
    let mark = marks[min(k, arrayLength(&marks) - 1u)];
    var corner = select(mark.ends.xy, mark.ends.zw, quad_corner(vertex) == vec2u(1u));
    if mark.kind == STROKE {
        let forward = unit_or(vec3f(mark.ends.zw - mark.ends.xy, 0.0), vec3f(1.0, 0.0, 0.0)).xy;
        let outward = quad_side(vertex) * (mark.width / 2.0 + 1.0);
        corner = select(mark.ends.xy, mark.ends.zw, outward.x > 0.0) + forward * outward.x + vec2f(-forward.y, forward.x) * outward.y;
    }
    let clip = select(NOWHERE, pixel_to_clip(corner), k < arrayLength(&marks));
    return Placed(clip, mark.ends, mark.light, mark.width, vec2u(mark.kind, mark.first_byte));
}

@fragment
fn paint_mark(mark: Placed) -> @location(0) vec4f {
    let offset = mark.corner.xy - mark.ends.xy;
    let whole = mark.ends.zw - mark.ends.xy;
    if mark.kind_and_byte.x == BOX { return mark.light; }
    if mark.kind_and_byte.x == STROKE {
        let outside = offset - whole * saturate(dot(offset, whole) / max(dot(whole, whole), 1e-20));
        return mark.light * saturate(mark.width / 2.0 + 0.5 - length(outside));
    }
    let byte = mark.kind_and_byte.y + u32(offset.y) * u32(whole.x) + u32(offset.x);
    return mark.light * unpack4x8unorm(coverages[byte / 4u] >> (8u * (byte % 4u))).x;
}
