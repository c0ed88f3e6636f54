// Mixes translucent solids and volumes along each pixel's ray, from front to back.

// In voxels.
const VOLUME_STEP = 0.8;
// The veils behind so many are blended in no order.
const MOST_SORTED = 32;

@group(1) @binding(2) var depths: texture_depth_multisampled_2d;
// The veils for which the lists had no room.
@group(1) @binding(3) var leftovers: texture_multisampled_2d<f32>;
// How far ahead a liquid's surface is, at a lower resolution.
@group(1) @binding(4) var liquid: texture_2d<f32>;
// As `solid.wgsl` has filled them.
@group(1) @binding(5) var<storage> latest_veils: array<u32>;
@group(1) @binding(6) var<storage> veils: array<vec4u>;

struct Mix {
    light: vec3f,
    // How much still gets through, for each sample.
    clearness: vec4f,
    // How far ahead the opaque solids are, for each sample.
    ends: vec4f,
    // The clearness of the volumes alone, were they wholly opaque.
    through_volumes: f32,
}

var<private> mixed: Mix;

// `shares` says how much of each sample it covers.
fn add(light: vec4f, shares: vec4f) {
    mixed.light += light.rgb * dot(mixed.clearness, shares) / SAMPLES;
    mixed.clearness *= 1.0 - light.a * shares;
}

fn is_clear() -> bool {
    return any(mixed.clearness > vec4f(0.004));
}

fn add_volume(ray: Ray, pixel: vec2f, start: f32, end: f32) {
    let stride = select(VOLUME_STEP, 2.0 * VOLUME_STEP, IS_DRAFT) * ray.voxel;
    let leaves = min(min(end, ray.leaves), max(brightest(mixed.ends.xyz), mixed.ends.w));
    let scale = length(pixel_ray(pixel)) / longest_side();
    var ahead = max(start, ray.enters);
    for (var k = 0; k < MAX_STEPS && ahead < leaves && is_clear(); k++) {
        let step = min(stride, leaves - ahead);
        let voxel = voxel_at(ray, ahead + step / 2.0);
        let before = mixed.through_volumes;
        mixed.through_volumes *= exp(-voxel.a * scale * step);
        let absorbed = layer.opacity * (before - mixed.through_volumes) / max(mix(1.0, before, layer.opacity), 1e-6);
        add(vec4f(voxel.rgb / max(voxel.a, 1e-4), 1.0) * absorbed, saturate((mixed.ends - ahead) / step));
        ahead += stride;
    }
}

fn light_of(veil: vec4u) -> vec4f {
    return vec4f(unpack2x16unorm(veil.z), unpack2x16unorm(veil.w));
}

fn shares_of(veil: vec4u) -> vec4f {
    let is_covered = (vec4u(veil.x) & vec4u(1u, 2u, 4u, 8u)) != vec4u();
    return vec4f(is_covered & (vec4f(ahead_of(bitcast<f32>(veil.y))) <= mixed.ends * 1.0001));
}

// A veil's place in the order is its depth's bits and its number: of two at one depth, the later is in front.
fn is_before(a: vec2u, b: vec2u) -> bool {
    return a.x > b.x || (a.x == b.x && a.y > b.y);
}

// Its number is 0 if there is none.
fn next_behind(place: vec2u, latest: u32, farthest: u32) -> vec2u {
    var next = vec2u(farthest, 0u);
    for (var k = latest; k != 0u; k = veils[k].x >> 4u) {
        let other = vec2u(veils[k].y, k);
        next = select(next, other, is_before(place, other) && is_before(other, next));
    }
    return next;
}

fn add_unsorted(place: vec2u, latest: u32, farthest: u32) {
    var total = vec4f();
    var clearness = 1.0;
    for (var k = latest; k != 0u; k = veils[k].x >> 4u) {
        let veil = veils[k];
        let is_left = is_before(place, vec2u(veil.y, k)) && veil.y >= farthest;
        let light = light_of(veil) * dot(shares_of(veil), vec4f(0.25)) * f32(is_left);
        total += light;
        clearness *= 1.0 - light.a;
    }
    add(total / max(total.a, 1e-6) * (1.0 - clearness), vec4f(1.0));
}

@fragment
fn mix_veils(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let index = vec2u(pixel.xy);
    mixed = Mix(vec3f(), vec4f(1.0), layer.camera.near / max(sample_depths(depths, index), vec4f(1e-12)), 1.0);
    // A liquid is painted between what is behind its surface and what is before it.
    var span = vec2f(layer.camera.near, 1e30);
    if IS_BEHIND_LIQUID || IS_BEFORE_LIQUID {
        let surface = textureLoad(liquid, index / layer.number, 0).x;
        let ahead = select(span.y, surface, surface > 0.0);
        span = select(vec2f(span.x, ahead), vec2f(ahead, span.y), IS_BEHIND_LIQUID);
    }
    let ray = ray_through(pixel.xy);
    let farthest = bitcast<u32>(layer.camera.near / span.y);
    var place = vec2u(bitcast<u32>(layer.camera.near / span.x), 0u);
    var latest = 0u;
    if HAS_VEILS { latest = latest_veils[(index.y * u32(layer.target_size.x) + index.x) % (arrayLength(&latest_veils) - 1u) + 1u]; }
    for (var k = 0; k <= MOST_SORTED && is_clear(); k++) {
        var next = vec2u(farthest, 0u);
        if HAS_VEILS { next = next_behind(place, select(latest, 0u, k == MOST_SORTED), farthest); }
        if HAS_VEILS { add_unsorted(place, select(0u, latest, k == MOST_SORTED), farthest); }
        if HAS_VOLUME { add_volume(ray, pixel.xy, ahead_of(bitcast<f32>(place.x)), ahead_of(bitcast<f32>(next.x))); }
        if next.y == 0u { break; }
        add(light_of(veils[next.y]), shares_of(veils[next.y]));
        place = next;
    }
    if HAS_VEILS && !IS_BEHIND_LIQUID {
        for (var sample = 0; sample < 4; sample++) { add(textureLoad(leftovers, index, sample), vec4f(vec4i(sample) == vec4i(0, 1, 2, 3))); }
    }
    return vec4f(mixed.light, 1.0 - dot(mixed.clearness, vec4f(0.25)));
}
