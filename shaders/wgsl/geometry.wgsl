// Positions, their projection to the target, and lighting.

override QUADS_PER_INSTANCE: u32;

// A shape whose corners all lie here covers nothing.
const NOWHERE = vec4f(-2.0, -2.0, 0.0, 1.0);
const SAMPLES = 4.0;

struct Point {
    at: vec3f,
    is_finite: bool,
}

// What a shape on the multisampled stage gives for a pixel, if it finds its own edge.
struct Covered {
    @location(0) light: vec4f,
    @builtin(sample_mask) samples: u32,
}

// The same, if it finds its own depth too.
struct Hit {
    @location(0) light: vec4f,
    @builtin(frag_depth) depth: f32,
    @builtin(sample_mask) samples: u32,
}

// One triangle over the whole target.
fn covering_corner(vertex: u32) -> vec4f {
    return vec4f(vec2f(vec2u(vertex & 1u, vertex >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@vertex
fn cover(@builtin(vertex_index) vertex: u32) -> @builtin(position) vec4f {
    return covering_corner(vertex);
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
    if has(IS_3D) { bits.z = load(source, element, 2u); }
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

// The normal and the point are in the eye's coordinates, and the lamps move with it, so no view is a dark one.
fn lit(light: vec4f, any_normal: vec3f, point: vec3f) -> vec4f {
    let to_eye = -normalize(point);
    let size = length(any_normal);
    let unit = select(to_eye, any_normal / size, size > 1e-30);
    let normal = select(-unit, unit, dot(unit, to_eye) >= 0.0);
    let key = normalize(vec3f(-0.5, 0.7, -0.5));
    let fill = normalize(vec3f(0.8, -0.1, -0.4));
    let sky = mix(vec3f(0.07, 0.065, 0.08), vec3f(0.2, 0.22, 0.27), 0.5 + 0.5 * normal.y);
    let diffuse = sky + vec3f(0.85, 0.8, 0.72) * max(dot(normal, key), 0.0) + 0.2 * max(dot(normal, fill), 0.0);
    let gloss = 0.18 * pow(max(dot(normal, normalize(key + to_eye)), 1e-4), 48.0);
    let rim = 0.06 * pow(max(1.0 - dot(normal, to_eye), 1e-4), 4.0);
    return vec4f(light.rgb * diffuse + light.a * (gloss + rim), light.a);
}
