// Marches a ray for each pixel through the texture that `voxels.wgsl` made.

// In voxels.
const VOLUME_STEP = 0.8;
const SHORTEST_STEP = 0.4;
const LONGEST_STEP = 1.0;
const MAX_STEPS = 1024;

@group(1) @binding(0) var voxels: texture_3d<f32>;
@group(1) @binding(1) var voxel_sampler: sampler;
@group(1) @binding(2) var depths: texture_depth_multisampled_2d;

// A point is `origin + ahead * direction`, from 0 to 1 across the box. `ahead` is measured along the camera's axis.
struct Ray {
    origin: vec3f,
    direction: vec3f,
    enters: f32,
    leaves: f32,
    // How far ahead it goes for each voxel.
    voxel: f32,
}

fn ray_through(pixel: vec2f) -> Ray {
    let extent = layer.high - layer.low;
    let origin = (layer.camera.eye - layer.low) / extent;
    let exact = layer.camera.basis * pixel_ray(pixel) / extent;
    let direction = select(exact, vec3f(1e-20), abs(exact) < vec3f(1e-20));
    let near = min(-origin / direction, (1.0 - origin) / direction);
    let far = max(-origin / direction, (1.0 - origin) / direction);
    let enters = max(max(near.x, near.y), max(near.z, layer.camera.near));
    let voxel = 1.0 / length(direction * vec3f(textureDimensions(voxels)));
    return Ray(origin, direction, enters, min(far.x, min(far.y, far.z)), voxel);
}

fn voxel_at(ray: Ray, ahead: f32) -> vec4f {
    return textureSampleLevel(voxels, voxel_sampler, ray.origin + ahead * ray.direction, 0.0);
}

@fragment
fn paint_volume(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let ray = ray_through(pixel.xy);
    let leaves = min(ray.leaves, layer.camera.near / max(textureLoad(depths, vec2u(pixel.xy), 0), 1e-20));
    let extent = abs(layer.high - layer.low);
    let density = layer.measure * length(pixel_ray(pixel.xy)) / max(extent.x, max(extent.y, extent.z));
    var total = vec4f();
    var ahead = ray.enters;
    for (var k = 0; k < MAX_STEPS && ahead < leaves && total.a < 0.99; k++) {
        let step = min(VOLUME_STEP * ray.voxel, leaves - ahead);
        let voxel = voxel_at(ray, ahead + step / 2.0);
        let color = select(colormap(saturate(voxel.r)), MAGENTA, voxel.g > 0.5).rgb;
        let absorbed = 1.0 - exp(-density * voxel.r * step);
        // Squaring is near enough to sRGB's curve, and is done at every step.
        total += (1.0 - total.a) * absorbed * vec4f(color * color * voxel.b, 1.0);
        ahead += VOLUME_STEP * ray.voxel;
    }
    return total * layer.opacity;
}

fn light_between_cells(point: vec3f) -> vec4f {
    if is_among(FIXED_SOURCES, COLOR) { return light_at(vec3u()); }
    let place = clamp(point * vec3f(layer.shape) - 0.5, vec3f(), vec3f(layer.shape - 1u));
    var total = vec4f();
    for (var k = 0u; k < 8u; k++) {
        let corner = vec3u(k, k >> 1u, k >> 2u) & vec3u(1u);
        let weights = select(1.0 - fract(place), fract(place), corner == vec3u(1u));
        total += weights.x * weights.y * weights.z * color_at(min(vec3u(place) + corner, layer.shape - 1u));
    }
    return premultiplied_light(total);
}

// An input that is interpolated for each sample makes the shader run for each, which smooths every edge.
struct Sample {
    @builtin(position) corner: vec4f,
    @location(0) @interpolate(perspective, sample) pixel: vec2f,
}

@vertex
fn cover_samples(@builtin(vertex_index) vertex: u32) -> Sample {
    return Sample(covering_corner(vertex), clip_to_pixel(covering_corner(vertex)));
}

@fragment
fn paint_isosurface(sample: Sample) -> Hit {
    let ray = ray_through(sample.pixel);
    var ahead = ray.enters;
    var gap = voxel_at(ray, ahead).a;
    var is_hit = false;
    for (var k = 0; k < MAX_STEPS && ahead < ray.leaves && !is_hit; k++) {
        let next = min(ahead + clamp(abs(gap), SHORTEST_STEP, LONGEST_STEP) * ray.voxel, ray.leaves);
        let next_gap = voxel_at(ray, next).a;
        is_hit = (gap < 0.0) != (next_gap < 0.0);
        ahead = select(next, mix(ahead, next, gap / (gap - next_gap)), is_hit);
        gap = next_gap;
    }
    var light = vec4f();
    if is_hit {
        let cells = vec3f(textureDimensions(voxels)) / (layer.high - layer.low);
        let normal = voxel_at(ray, ahead).xyz * cells * layer.camera.basis;
        light = lit(light_between_cells(ray.origin + ahead * ray.direction), normal, pixel_ray(sample.pixel) * ahead);
    }
    return Hit(light, layer.camera.near / ahead, covered_samples(f32(is_hit)));
}
