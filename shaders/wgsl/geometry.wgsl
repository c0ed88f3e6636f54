// Positions, and their projection to the target.

override QUADS_PER_INSTANCE: u32;

// A shape whose corners all lie here covers nothing.
const NOWHERE = vec4f(-2.0, -2.0, 0.0, 1.0);
const SAMPLES = 4.0;

struct Point {
    at: vec3f,
    is_finite: bool,
}

// One triangle over the whole target.
@vertex
fn cover(@builtin(vertex_index) vertex: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(vertex & 1u, vertex >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

fn quad_index(vertex: u32, instance: u32) -> u32 {
    return instance * QUADS_PER_INSTANCE + (vertex >> 2u);
}

fn quad_corner(vertex: u32) -> vec2u {
    return vec2u(vertex, vertex >> 1u) & vec2u(1u);
}

fn quad_side(vertex: u32) -> vec2f {
    return vec2f(quad_corner(vertex)) * 2.0 - 1.0;
}

fn point_at(source: u32, index: vec3u) -> Point {
    let element = locate(source, index);
    var bits = vec3u(load(source, element, 0u), load(source, element, 1u), 0u);
    if IS_3D { bits.z = load(source, element, 2u); }
    let is_whole = is_finite(bits.x) && is_finite(bits.y) && is_finite(bits.z);
    return Point(bitcast<vec3f>(select(vec3u(), bits, is_whole)), is_whole);
}

// Right, up and ahead of the eye.
fn from_eye(point: vec3f) -> vec3f {
    return (point - layer.camera.eye) * layer.camera.basis;
}

// Depth is 1 at the near plane and falls to 0 far away, which spends a float's precision evenly.
fn eye_to_clip(point: vec3f) -> vec4f {
    return vec4f(point.xy / layer.camera.lens, layer.camera.near, point.z);
}

fn pixel_to_clip(pixel: vec2f) -> vec4f {
    return vec4f((pixel / layer.target_size * 2.0 - 1.0) * vec2f(1.0, -1.0), 0.0, 1.0);
}

fn clip_to_pixel(clip: vec4f) -> vec2f {
    return (clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5) * layer.target_size;
}

fn to_pixel(point: vec2f) -> vec2f {
    return point * layer.scale + layer.shift;
}

// In the eye's coordinates, one step ahead.
fn pixel_ray(pixel: vec2f) -> vec3f {
    return vec3f(pixel_to_clip(pixel).xy * layer.camera.lens, 1.0);
}

// How wide a pixel is at that distance ahead.
fn pixel_width(ahead: f32) -> f32 {
    return 2.0 * ahead * layer.camera.lens.y / layer.target_size.y;
}

fn covered_samples(coverage: f32) -> u32 {
    return (1u << u32(saturate(coverage) * SAMPLES + 0.5)) - 1u;
}

fn to_clip(point: vec3f) -> vec4f {
    if IS_3D { return eye_to_clip(from_eye(point)); }
    return pixel_to_clip(to_pixel(point.xy));
}

// How far ahead a depth is. Where there is nothing, that is very far.
fn ahead_of(depth: f32) -> f32 {
    return layer.camera.near / max(depth, 1e-12);
}

fn sample_depths(depths: texture_depth_multisampled_2d, pixel: vec2u) -> vec4f {
    return vec4f(textureLoad(depths, pixel, 0), textureLoad(depths, pixel, 1), textureLoad(depths, pixel, 2), textureLoad(depths, pixel, 3));
}

fn brightest(color: vec3f) -> f32 {
    return max(color.r, max(color.g, color.b));
}

fn unit_or(vector: vec3f, otherwise: vec3f) -> vec3f {
    let largest = brightest(abs(vector));
    return select(otherwise, normalize(vector / largest), largest > 1e-30);
}

// A unit vector as a point of the unit square, by way of an octahedron.
fn folded(unit: vec3f) -> vec2f {
    let flat = unit.xy / dot(abs(unit), vec3f(1.0));
    return 0.5 + 0.5 * select(flat, (1.0 - abs(flat.yx)) * select(vec2f(-1.0), vec2f(1.0), flat >= vec2f()), unit.z > 0.0);
}

fn unfolded(place: vec2f) -> vec3f {
    let flat = 2.0 * place - 1.0;
    let z = abs(flat.x) + abs(flat.y) - 1.0;
    return normalize(vec3f(flat - max(z, 0.0) * select(vec2f(-1.0), vec2f(1.0), flat >= vec2f()), z));
}

// The `k`th of `count` points that fill the unit disc evenly, turned by an angle's cosine and sine.
fn spiral(k: u32, count: u32, turn: vec2f) -> vec2f {
    let way = vec2f(cos(2.3999632 * f32(k)), sin(2.3999632 * f32(k)));
    return sqrt((f32(k) + 0.5) / f32(count)) * (way * turn.x + vec2f(-way.y, way.x) * turn.y);
}
