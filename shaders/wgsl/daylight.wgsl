// Lights what is on the stage. How much of the sun and the sky reaches it is found for blocks of pixels, with rays that
// differ within each 4×4 of those, and is then blurred over just that many.

// In pixels. The renderer's `daylight.rs` knows it too.
const TILE_SIDE = 24;
const SEARCH_TAPS = 6u;
const SHADOW_TAPS = 6u;
const SKY_TAPS = 6u;
const VOLUME_TAPS = 6;
// In radii of the scene: how far things hide the sky, and the farthest caster that softens a shadow fully.
const SKY_REACH = 0.25;
const FARTHEST_CASTER = 1.0;

@group(1) @binding(2) var depths: texture_depth_multisampled_2d;
@group(1) @binding(3) var finishes: texture_multisampled_2d<f32>;
@group(1) @binding(4) var colors: texture_multisampled_2d<f32>;
// The shares of the sun and of the sky, and the `nearness`.
@group(1) @binding(5) var reaches: texture_2d<f32>;

// Whether anything is on each tile of the stage. The passes here leave out the others.
@group(1) @binding(6) var tiles: texture_2d<f32>;

@fragment
fn find_tiles(@builtin(position) tile: vec4f) -> @location(0) vec4f {
    var nearest = 0.0;
    for (var y = -1; y <= TILE_SIDE; y++) {
        for (var x = -1; x <= TILE_SIDE; x++) {
            let pixel = clamp(vec2i(tile.xy) * TILE_SIDE + vec2i(x, y), vec2i(), vec2i(layer.target_size) - 1);
            nearest = max(nearest, textureLoad(depths, pixel, 0));
        }
    }
    return vec4f(f32(nearest > 0.0));
}

// `layer.texel_scale` takes pixels to shares of what is painted on.
@vertex
fn cover_tiles(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> @builtin(position) vec4f {
    let k = quad_index(vertex, instance);
    let count = textureDimensions(tiles);
    let tile = vec2u(k % count.x, k / count.x);
    if tile.y >= count.y || textureLoad(tiles, tile, 0).r == 0.0 { return NOWHERE; }
    return pixel_to_clip(vec2f(tile + quad_corner(vertex)) * f32(TILE_SIDE) * layer.texel_scale * layer.target_size);
}

// A depth in a range that suits 16 bits. It is linear across any plane.
fn nearness(depth: f32) -> f32 {
    return depth * 1e3;
}

// How far a texel of the shadow map lies toward the sun from a plane through `place`.
fn height_over(place: vec3f, slope: vec2f, offset: vec2f) -> f32 {
    let size = vec2f(textureDimensions(shadow_map));
    // Of the four texels over which a translucent shadow is dithered, the first is always shaded.
    let block = select(1.0, 2.0, HAS_VEILS);
    let texel = clamp(floor((place.xy * size + offset) / block) * block, vec2f(), size - 1.0);
    let caster = layer.lighting.sun.near / max(textureLoad(shadow_map, vec2i(texel), 0), 1e-12);
    return place.z + dot(slope, texel + 0.5 - place.xy * size) - caster;
}

fn is_open_at(place: vec3f, slope: vec2f, offset: vec2f) -> f32 {
    let margin = 0.3 * layer.lighting.texel * length(offset);
    if !HAS_VEILS { return f32(height_over(place, slope, offset) < margin); }
    let size = vec2f(textureDimensions(shadow_map));
    let corner = round(place.xy * size + offset);
    let plane = place.z + dot(slope, corner - place.xy * size) - margin - length(slope);
    return textureSampleCompareLevel(shadow_map, shadow_sampler, corner / size, layer.lighting.sun.near / plane);
}

// A shadow is the softer the farther its caster is, as in Fernando's percentage-closer soft shadows (2005).
fn soft_sunlight(point: vec3f, normal: vec3f, turn: vec2f) -> f32 {
    let texel = layer.lighting.texel;
    let place = under_sun(point + 2.0 * texel * normal + texel * toward_sun());
    let tilt = normal * layer.lighting.sun.basis;
    let slope = vec2f(tilt.x, -tilt.y) / max(-tilt.z, 0.3) * texel;
    let spread = layer.lighting.softness / texel;
    let widest = max(spread * FARTHEST_CASTER * layer.lighting.radius, 1.0);
    var casters = vec2f();
    for (var k = 0u; k < SEARCH_TAPS; k++) {
        let offset = spiral(k, SEARCH_TAPS, turn) * f32(k) / f32(SEARCH_TAPS - 1u) * widest;
        let height = height_over(place, slope, offset);
        casters += select(vec2f(), vec2f(height, 1.0), height * spread > 0.5 * length(offset));
    }
    let width = clamp(casters.x / max(casters.y, 1.0) * spread, 1.2, max(widest, 1.2));
    var total = 0.0;
    for (var k = 0u; k < SHADOW_TAPS; k++) { total += is_open_at(place, slope, spiral(k, SHADOW_TAPS, turn) * width); }
    return faded_sunlight(place, total / f32(SHADOW_TAPS));
}

fn through_volumes(point: vec3f, chance: f32) -> f32 {
    let ray = ray_from(point, toward_sun(), 0.0);
    let step = max(ray.leaves - ray.enters, 0.0) / f32(VOLUME_TAPS);
    var total = 0.0;
    for (var k = 0; k < VOLUME_TAPS; k++) { total += voxel_at(ray, ray.enters + (f32(k) + chance) * step).a; }
    let thickness = total * step / longest_side() * layer.lighting.shadowing;
    return 0.7 * exp(-thickness) + 0.3 * exp(-0.15 * thickness);
}

// From the depths around the pixel. The point and the normal are in the eye's coordinates.
fn openness(pixel: vec2f, point: vec3f, normal: vec3f, turn: vec2f, chance: f32) -> f32 {
    let reach = SKY_REACH * layer.lighting.radius;
    let pixels = min(reach / pixel_width(point.z), 0.2 * layer.target_size.y);
    var hidden = 0.0;
    for (var k = 0u; k < SKY_TAPS; k++) {
        let share = (f32(k) + chance) / f32(SKY_TAPS);
        let at = floor(pixel + normalize(spiral(k, SKY_TAPS, turn)) * (2.0 + share * share * pixels));
        let depth = textureLoad(depths, vec2i(clamp(at, vec2f(), layer.target_size - 1.0)), 0);
        let way = (pixel_ray(at + 0.5) * ahead_of(depth) - point) / reach;
        let square = dot(way, way);
        let is_seen = all(at >= vec2f()) && all(at < layer.target_size);
        hidden += f32(is_seen) * saturate(dot(way, normal) * inverseSqrt(square + 1e-8) - 0.12) * saturate(1.0 - square / 2.0);
    }
    return saturate(1.0 - 2.4 * hidden / f32(SKY_TAPS));
}

@fragment
fn find_reach(@builtin(position) block: vec4f) -> @location(0) vec4f {
    let index = vec2u(block.xy) * layer.number;
    let depth = textureLoad(depths, index, 0);
    var reach = vec2f(1.0);
    if depth > 0.0 {
        let pixel = vec2f(index) + 0.5;
        let point = pixel_ray(pixel) * ahead_of(depth);
        let normal = packed_normal(bytes_of(textureLoad(finishes, index, 0)));
        let cell = vec2u(block.xy) & vec2u(3u);
        let angle = f32((cell.x + 4u * cell.y) * 7u % 16u) * TAU / 16.0;
        let turn = vec2f(cos(angle), sin(angle));
        let chance = (f32((4u * cell.x + cell.y) * 5u % 16u) + 0.5) / 16.0;
        reach.x = soft_sunlight(to_scene(point), layer.camera.basis * normal, turn);
        if HAS_VOLUME { reach.x *= through_volumes(to_scene(point), chance); }
        if !IS_DRAFT { reach.y = openness(pixel, point, normal, turn, chance); }
    }
    return vec4f(reach, nearness(depth), 0.0);
}

fn reach_at(block: vec2i) -> vec3f {
    return textureLoad(reaches, clamp(block, vec2i(), vec2i(textureDimensions(reaches)) - 1), 0).xyz;
}

// Two blocks count if they are on one plane with the middle, and each alone if it is about as near.
fn blurred_pair(own: vec3f, block: vec2i, step: vec2i) -> vec3f {
    let before = reach_at(block - step);
    let after = reach_at(block + step);
    let gaps = vec2f(before.z, after.z) - own.z;
    let weights = vec2f(min(abs(gaps), vec2f(abs(gaps.x + gaps.y))) < vec2f(0.008 * own.z));
    return vec3f(before.xy, 1.0) * weights.x + vec3f(after.xy, 1.0) * weights.y;
}

// Along x, and then with `IS_LATER` along y.
@fragment
fn blur_reach(@builtin(position) block: vec4f) -> @location(0) vec4f {
    let step = select(vec2i(1, 0), vec2i(0, 1), IS_LATER);
    let own = reach_at(vec2i(block.xy));
    let total = vec3f(own.xy, 1.0) + blurred_pair(own, vec2i(block.xy), step) + 0.5 * blurred_pair(own, vec2i(block.xy), 2 * step);
    return vec4f(total.xy / total.z, own.z, 0.0);
}

// From the two blocks that the pixel lies between, of which one at another depth hardly counts.
fn reach_of(pixel: vec2f, depth: f32) -> vec2f {
    let place = floor(pixel) / f32(layer.number);
    let first = reach_at(vec2i(place));
    let second = reach_at(vec2i(ceil(place)));
    let gaps = vec2f(first.z, second.z) / nearness(depth) - 1.0;
    let weights = 1.0 / (gaps * gaps + 2e-5);
    return (first.xy * weights.x + second.xy * weights.y) / (weights.x + weights.y);
}

// It takes and gives the root of the light.
fn sample_light(pixel: vec2f, root: vec3f, bytes: vec4u, depth: f32) -> vec4f {
    let point = pixel_ray(pixel) * ahead_of(depth);
    let reach = reach_of(pixel, depth);
    let material = packed_material(root * root, bytes);
    // A crevice hides some of the sun too.
    let light = lit(material, packed_normal(bytes), point, reach * vec2f(0.65 + 0.35 * reach.y, 1.0));
    let fade = select(1.0, ground_fade(to_scene(point)), IS_GROUND && (bytes.w & 1u) == 1u);
    return vec4f(select(root, sqrt(max(light, vec3f())), IS_LIT && material.roughness > 0.0), 1.0) * fade;
}

// Four samples give few steps, so an edge looks smooth only if those are even to the eye. That takes a mean of roots, and
// a coverage that is bent to suit the backdrop, whose root is `layer.measure`, or below zero if there is none.
fn resolved(roots: vec4f) -> vec4f {
    let root = roots.rgb / max(roots.a, 1e-6);
    let own = dot(root, vec3f(0.25, 0.65, 0.1)) + 0.02;
    let backdrop = select(own, layer.measure + 0.02, layer.measure >= 0.0);
    return vec4f(root * root, 1.0) * roots.a * (roots.a * own + (2.0 - roots.a) * backdrop) / (own + backdrop);
}

// Samples that are alike are lit as one.
@fragment
fn light_stage(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let index = vec2u(pixel.xy);
    let all_depths = sample_depths(depths, index);
    let roots = transpose(mat4x4f(textureLoad(colors, index, 0), textureLoad(colors, index, 1), textureLoad(colors, index, 2), textureLoad(colors, index, 3)));
    
    var total = vec4f();
    var is_left = all_depths > vec4f();
    loop {
        let sample = select(select(select(3u, 2u, is_left.z), 1u, is_left.y), 0u, is_left.x);
        let chosen = vec4f(vec4u(sample) == vec4u(0u, 1u, 2u, 3u));
        let depth = dot(all_depths, chosen);
        let is_alike = is_left & (abs(roots[3] - dot(roots[3], chosen)) < vec4f(0.05)) & (abs(all_depths - depth) <= vec4f(0.01 * depth));
        let count = dot(vec4f(is_alike), vec4f(1.0));
        let light = sample_light(pixel.xy, (vec4f(is_alike) * roots).rgb / count, bytes_of(textureLoad(finishes, index, sample)), depth);
        total += select(vec4f(), light * count / SAMPLES, count > 0.0);
        is_left = is_left & !is_alike & (chosen == vec4f());
        continuing { break if !any(is_left); }
    }
    return resolved(total);
}

// In sRGB.
@fragment
fn paint_sky(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let ray = layer.camera.basis * pixel_ray(pixel.xy);
    let sky = layer.lighting.sky;
    let horizon = mix(sky, vec3f(1.0), 0.7 * brightest(sky) * brightest(sky));
    let haze = dot(ray, ray) / (dot(ray, ray) + 14.0 * ray.y * ray.y);
    // A little noise hides the steps of 8 bits.
    let noise = (fract(dot(pixel.xy, vec2f(0.7548777, 0.5698403))) - 0.5) / 255.0;
    return vec4f(mix(select(sky, sky * 0.5, ray.y < 0.0), horizon, haze) + noise, 1.0);
}
