// Finds where rays cross an isosurface. One pass marches a ray for each pixel. Only where that shows an outline does the
// next march one for each sample.

// In voxels.
const SHORTEST_STEP = 0.4;
const LONGEST_STEP = 1.5;
const MISS = 1e30;
// Of a translucent one.
const MOST_CROSSINGS = 6;

// How far ahead each pixel's ray first crosses it, and for a translucent one how often it does.
@group(1) @binding(2) var crossings: texture_2d<f32>;

struct Shape {
    @builtin(position) corner: vec4f,
    // At an outline, the first triangle takes the samples of the nearer side, and the second those of the farther.
    @location(0) @interpolate(flat) is_farther: u32,
}

@vertex
fn cover_twice(@builtin(vertex_index) vertex: u32) -> Shape {
    return Shape(vec4f(vec2f(quad_corner(vertex % 3u)) * 4.0 - 1.0, 1.0, 1.0), vertex / 3u);
}

fn crossing_after(ray: Ray, start: f32) -> f32 {
    var ahead = max(start, ray.enters);
    var gap = voxel_at(ray, ahead).a;
    var is_hit = false;
    for (var k = 0; k < MAX_STEPS && ahead < ray.leaves && !is_hit; k++) {
        let next = min(ahead + clamp(0.8 * abs(gap), SHORTEST_STEP, LONGEST_STEP) * ray.voxel, ray.leaves);
        let next_gap = voxel_at(ray, next).a;
        is_hit = (gap < 0.0) != (next_gap < 0.0);
        ahead = select(next, mix(ahead, next, gap / (gap - next_gap)), is_hit);
        gap = next_gap;
    }
    return select(MISS, ahead, is_hit);
}

// The ray has crossed it so often before.
fn surface_at(ray: Ray, ahead: f32, crossed: i32) -> Surface {
    let is_below = (voxel_at(ray, ray.enters).a < 0.0) != (crossed % 2 == 1);
    let cells = vec3f(textureDimensions(voxels)) / (layer.high - layer.low) * select(1.0, -1.0, is_below);
    let is_hit = ahead < MISS;
    let there = select(0.0, ahead, is_hit);
    let light = light_in_box(ray.origin + there * ray.direction);
    return Surface(light, voxel_at(ray, there).xyz * cells * layer.camera.basis, layer.camera.near / ahead, f32(is_hit));
}

fn surface_of(shape: Shape) -> Surface {
    let ray = ray_through(shape.corner.xy);
    return surface_at(ray, crossing_after(ray, 0.0), 0);
}

@fragment
fn march(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let ray = ray_through(pixel.xy);
    let first = crossing_after(ray, 0.0);
    var count = 0;
    if HAS_VEILS {
        for (var ahead = first; ahead < MISS && count < MOST_CROSSINGS; count++) { ahead = next_crossing(ray, ahead); }
    }
    return vec4f(first, f32(count), 0.0, 0.0);
}

fn next_crossing(ray: Ray, ahead: f32) -> f32 {
    return crossing_after(ray, ahead + SHORTEST_STEP * ray.voxel);
}

struct Neighbourhood {
    own: f32,
    nearest: f32,
    is_outline: bool,
}

fn neighbourhood(pixel: vec2f) -> Neighbourhood {
    let here = vec2i(pixel);
    let own = textureLoad(crossings, here, 0).xy;
    if IS_DRAFT { return Neighbourhood(own.x, own.x, false); }
    let last = vec2i(textureDimensions(crossings)) - 1;
    let left = textureLoad(crossings, max(here - vec2i(1, 0), vec2i()), 0).xy;
    let up = textureLoad(crossings, max(here - vec2i(0, 1), vec2i()), 0).xy;
    let right = textureLoad(crossings, min(here + vec2i(1, 0), last), 0).xy;
    let down = textureLoad(crossings, min(here + vec2i(0, 1), last), 0).xy;
    let nearest = min(min(min(left.x, right.x), min(up.x, down.x)), own.x);
    let bend = max(abs((left - own) + (right - own)), abs((up - own) + (down - own)));
    return Neighbourhood(own.x, nearest, bend.x > 4.0 * pixel_width(nearest) || bend.y > 0.0);
}

// As multisampling places them.
fn sample_ray(pixel: vec2f, sample: u32) -> Ray {
    let offset = vec2f((vec2u(0x5173u, 0x7531u) >> vec2u(4u * sample)) & vec2u(7u)) / 8.0 - 0.5;
    return ray_through(pixel + offset);
}

@fragment
fn stage_isosurface(shape: Shape) -> StagedWithDepth {
    let pixel = shape.corner.xy;
    let around = neighbourhood(pixel);
    var aheads = vec4f(around.own);
    for (var sample = 0u; sample < select(0u, 4u, around.is_outline); sample++) {
        let ray = sample_ray(pixel, sample);
        aheads = select(aheads, vec4f(crossing_after(ray, around.nearest - 2.0 * ray.voxel)), vec4u(sample) == vec4u(0u, 1u, 2u, 3u));
    }
    let nearest = min(min(aheads.x, aheads.y), min(aheads.z, aheads.w));
    let is_near = aheads < vec4f(nearest + 8.0 * pixel_width(nearest));
    let is_taken = (is_near == vec4(shape.is_farther == 0u)) & (aheads < vec4f(MISS));
    let taken = select(vec4f(MISS), aheads, is_taken);
    let surface = surface_at(ray_through(pixel), min(min(taken.x, taken.y), min(taken.z, taken.w)), 0);
    return staged(surface, dot(vec4u(is_taken), vec4u(1u, 2u, 4u, 8u)));
}

@fragment
fn veil_isosurface(shape: Shape) -> @location(0) vec4f {
    let pixel = shape.corner.xy;
    let around = neighbourhood(pixel);
    var left = vec4f();
    for (var sample = 0u; sample < select(u32(around.own < MISS), 4u, around.is_outline); sample++) {
        var ray = ray_through(pixel);
        if around.is_outline { ray = sample_ray(pixel, sample); }
        var ahead = crossing_after(ray, around.nearest - 2.0 * ray.voxel);
        for (var k = 0; k < MOST_CROSSINGS && ahead < MISS; k++) {
            let surface = surface_at(ray, ahead, k);
            let samples = select(15u, 1u << sample, around.is_outline);
            let more = add_veil(veil_light(surface, pixel), surface.depth, pixel, samples);
            left += (1.0 - left.a) * more * select(1.0, 0.25, around.is_outline);
            ahead = next_crossing(ray, ahead);
        }
    }
    return left;
}
