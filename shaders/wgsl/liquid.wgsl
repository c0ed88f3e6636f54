// Draws particles in 3D as one surface, after van der Laan, Green and Sainz (2009). At a lower resolution, they give the
// nearest depth, which is then smoothed, and the thickness behind it.

// In radii: how far a drop reaches, and the thickness at the outline. A lone drop then comes out at its own radius.
const DROP_REACH = 1.7;
const OUTLINE = 1.05;
const SMOOTHING_TAPS = 4;

// How far ahead the surface is, or 0, and the radius of the drop there.
@group(1) @binding(0) var surface: texture_2d<f32>;
// The two parts of `Body`.
@group(1) @binding(1) var body: texture_2d<f32>;
@group(1) @binding(2) var tints: texture_2d<f32>;
// The normal in the eye's coordinates, and the share of the sun.
@group(1) @binding(3) var normals: texture_2d<f32>;
@group(1) @binding(4) var behind: texture_2d<f32>;
@group(1) @binding(5) var depths: texture_depth_multisampled_2d;
@group(1) @binding(6) var bilinear: sampler;

struct Drop {
    @builtin(position) corner: vec4f,
    // In the eye's coordinates, with the radius last.
    @location(0) @interpolate(flat) ball: vec4f,
    @location(1) @interpolate(flat) light: vec4f,
}

@vertex
fn place_drop(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Drop {
    let k = quad_index(vertex, instance);
    let particle = particle_at(k);
    let centre = from_eye(particle.centre);
    let radius = max(particle.radius, MIN_RADIUS * pixel_width(centre.z));
    if particle.radius <= 0.0 || centre.z - DROP_REACH * radius <= layer.camera.near { return Drop(NOWHERE, vec4f(), vec4f()); }
    return Drop(ball_corner(vertex, centre, DROP_REACH * radius), vec4f(centre, radius), light_at(along(k)));
}

// In radii.
fn miss_of(drop: Drop) -> f32 {
    return length(to_ray(drop.ball.xyz, normalize(pixel_ray(drop.corner.xy)))) / drop.ball.w;
}

struct Nearest {
    @location(0) surface: vec4f,
    @builtin(frag_depth) depth: f32,
}

// Past its radius a drop has a skirt that falls away, so that there is a depth wherever there is thickness.
@fragment
fn find_surface(drop: Drop) -> Nearest {
    let miss = miss_of(drop);
    let ahead = drop.ball.z + drop.ball.w * select(2.0 * (miss - 1.1), -sqrt(max(1.21 - miss * miss, 0.0)), miss < 1.1);
    if miss > DROP_REACH { discard; }
    return Nearest(vec4f(ahead, drop.ball.w, 0.0, 0.0), layer.camera.near / ahead);
}

struct Body {
    // The thickness in radii of the drops and of the scene, the optical depth, and the first times the opacity.
    @location(0) sums: vec4f,
    // The colour times that last one.
    @location(1) tint: vec4f,
}

@fragment
fn add_body(drop: Drop) -> Body {
    let left = max(1.0 - miss_of(drop) * miss_of(drop) / (DROP_REACH * DROP_REACH), 0.0);
    let thickness = 2.0 * left * sqrt(left);
    // The smooth drop holds more than its sphere.
    let length = 0.55 * thickness * drop.ball.w;
    let optical = length * layer.measure / brightest(abs(layer.high - layer.low));
    let sums = vec4f(thickness, length / layer.lighting.radius, optical, thickness * drop.light.a);
    return Body(sums, vec4f(drop.light.rgb * thickness, 0.0));
}

fn surface_at(texel: vec2i) -> vec2f {
    return textureLoad(surface, clamp(texel, vec2i(), vec2i(textureDimensions(surface)) - 1), 0).xy;
}

// A pair of texels counts if it is nearly on one plane with the middle, which keeps one body apart from another.
fn smoothed(texel: vec2i, way: vec2i, radii: f32) -> vec4f {
    let own = surface_at(texel);
    let stride = max(radii * own.y / pixel_width(max(own.x, 1e-20)) / f32(SMOOTHING_TAPS), 1.0);
    var total = vec2f(0.0, 1.0);
    for (var k = 1; k <= select(0, SMOOTHING_TAPS, own.x > 0.0); k++) {
        let step = way * i32(stride * f32(k) + 0.5);
        let pair = vec2f(surface_at(texel - step).x, surface_at(texel + step).x);
        let bend = pair.x + pair.y - 2.0 * own.x;
        let share = f32(k) / f32(SMOOTHING_TAPS);
        let weight = exp(-1.5 * share * share) * saturate(2.0 - abs(bend) / own.y / 16.0) * f32(all(pair > vec2f()));
        total += weight * vec2f(clamp(bend, -8.0 * own.y, 8.0 * own.y), 2.0);
    }
    return vec4f(own.x + total.x / total.y, own.y, 0.0, 0.0);
}

// Both go along x, and then with `IS_LATER` along y.
@fragment
fn smooth_widely(@builtin(position) texel: vec4f) -> @location(0) vec4f {
    return smoothed(vec2i(texel.xy), select(vec2i(1, 0), vec2i(0, 1), IS_LATER), 4.5);
}

@fragment
fn smooth_finely(@builtin(position) texel: vec4f) -> @location(0) vec4f {
    return smoothed(vec2i(texel.xy), select(vec2i(1, 0), vec2i(0, 1), IS_LATER), 1.6);
}

// Toward the neighbour on the same body.
fn tangent(texel: vec2i, way: vec2i, point: vec3f) -> vec3f {
    let before = point - pixel_ray(vec2f(texel - way) + 0.5) * surface_at(texel - way).x;
    let after = pixel_ray(vec2f(texel + way) + 0.5) * surface_at(texel + way).x - point;
    let weights = 1.0 / (vec2f(before.z * before.z, after.z * after.z) / (pixel_width(point.z) * pixel_width(point.z)) + 4.0);
    return unit_or(before * weights.x * weights.x + after * weights.y * weights.y, vec3f());
}

@fragment
fn find_normals(@builtin(position) texel: vec4f) -> @location(0) vec4f {
    let own = surface_at(vec2i(texel.xy));
    var found = vec4f();
    if own.x > 0.0 {
        let point = pixel_ray(texel.xy) * own.x;
        let normal = cross(tangent(vec2i(texel.xy), vec2i(1, 0), point), tangent(vec2i(texel.xy), vec2i(0, 1), point));
        found = vec4f(unit_or(normal, vec3f(0.0, 0.0, -1.0)), sunlight_at(to_scene(point) + 5.0 * own.y * toward_sun()));
    }
    return found;
}

// Between the texels that have one.
fn surface_ahead(place: vec2f) -> f32 {
    var total = vec2f();
    for (var k = 0u; k < 4u; k++) {
        let ahead = surface_at(vec2i(floor(place - 0.5)) + vec2i(quad_corner(k))).x;
        let weights = select(1.0 - fract(place - 0.5), fract(place - 0.5), quad_corner(k) == vec2u(1u));
        total += vec2f(ahead, 1.0) * (weights.x * weights.y + 1e-4) * f32(ahead > 0.0);
    }
    return total.x / max(total.y, 1e-20);
}

fn liquid_light(pixel: vec2f, share: vec2f, sums: vec4f, point: vec3f, room: f32) -> vec4f {
    let found = textureSampleLevel(normals, bilinear, share, 0.0);
    let normal = unit_or(found.xyz, vec3f(0.0, 0.0, -1.0));
    let whole = sums.y * layer.lighting.radius;
    let thickness = min(whole, room);
    let way = normalize(point);
    let shift = (refract(way, normal, 0.75) - way).xy * min(thickness, 0.25 * layer.lighting.radius) / pixel_width(point.z);
    let bent = clamp(pixel + vec2f(shift.x, -shift.y), vec2f(0.5), layer.target_size - 0.5);
    // What is in front of the liquid is not seen through it.
    let is_behind = ahead_of(textureLoad(depths, vec2u(bent), 0)) > point.z;
    let seen = textureSampleLevel(behind, bilinear, select(pixel, bent, is_behind) / layer.target_size, 0.0);

    let color = textureSampleLevel(tints, bilinear, share, 0.0).rgb / max(sums.w, 1e-4);
    let optical = sums.z * thickness / max(whole, 1e-20);
    let scene_normal = layer.camera.basis * normal;
    let to_eye = layer.camera.basis * -way;
    let daylight = layer.lighting.ambient + layer.lighting.color * found.w * (0.4 + 0.35 * dot(scene_normal, toward_sun()));
    let clearness = exp(-optical - 0.12);
    let passed = seen.rgb * pow(max(color, vec3f(1e-3)), vec3f(0.6 * optical + 0.1));
    let inside = mix(vec4f(color * daylight, 1.0), vec4f(passed, seen.a), clearness);
    let mirrored = fresnel(vec3f(0.03), vec3f(0.7), dot(scene_normal, to_eye)).x;
    let glint = layer.lighting.color * found.w * 0.03 * highlight(scene_normal, to_eye, 0.16);
    let light = mix(inside, vec4f(surroundings(reflect(-to_eye, scene_normal), 0.1), 1.0), mirrored);
    return vec4f(toned(light.rgb + glint), max(light.a, min(brightest(glint), 1.0)));
}

// It replaces what the target held, of which `behind` is a copy.
@fragment
fn paint_liquid(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let place = pixel.xy / f32(layer.number);
    let share = place / vec2f(textureDimensions(body));
    let sums = textureSampleLevel(body, bilinear, share, 0.0);
    let inside = saturate((sums.x - OUTLINE) / max(length(vec2f(dpdx(sums.x), dpdy(sums.x))), 1e-6) + 0.5);
    var light = textureLoad(behind, vec2u(pixel.xy), 0);
    if inside > 0.0 && sums.x > 0.0 {
        let ahead = surface_ahead(place);
        let rooms = layer.camera.near / max(sample_depths(depths, vec2u(pixel.xy)), vec4f(1e-12)) - ahead;
        let seen = dot(saturate(rooms / pixel_width(ahead) / 2.0), vec4f(0.25)) * f32(ahead > 0.0);
        let room = max(max(brightest(rooms.xyz), rooms.w), 0.0);
        let liquid = liquid_light(pixel.xy, share, sums, pixel_ray(pixel.xy) * max(ahead, layer.camera.near), room);
        light = mix(light, liquid, inside * seen * sums.w / sums.x);
    }
    return light;
}
