// The light of the sun and the sky on a surface.


// In radii of the scene: the ground is whole up to the first, and has faded into the backdrop by the second.
const GROUND_REACH = vec2f(0.8, 4.0);

@group(2) @binding(0) var shadow_map: texture_depth_2d;
@group(2) @binding(1) var shadow_sampler: sampler_comparison;

struct Material {
    color: vec3f,
    roughness: f32,
    metal: f32,
}

// What the stage holds for a sample. Both are plain bytes, which a software adapter handles fastest.
struct Packed {
    // The root of the light, and how far it faces the sun, which tells the two sides of a crease apart.
    color: vec4f,
    // The `folded` normal in 10 bits each, 4 bits of metal, 7 of roughness, and whether it is the ground.
    finish: vec4f,
}

// A roughness of 0 says that it is not lit.
fn packed(material: Material, normal: vec3f, is_ground: bool) -> Packed {
    let parts = vec4u(vec4f(folded(normal) * 1022.0, material.metal * 15.0, material.roughness * 127.0) + 0.5);
    let bytes = vec4u(parts.xy >> vec2u(2u), (parts.x & 3u) | ((parts.y & 3u) << 2u) | (parts.z << 4u), (parts.w << 1u) | u32(is_ground));
    let facing = 0.55 + 0.45 * dot(layer.camera.basis * normal, toward_sun());
    return Packed(vec4f(sqrt(material.color), select(0.0, facing, parts.w > 0u)), vec4f(bytes) / 255.0);
}

fn bytes_of(finish: vec4f) -> vec4u {
    return vec4u(finish * 255.0 + 0.5);
}

fn packed_normal(bytes: vec4u) -> vec3f {
    return unfolded(vec2f((bytes.xy << vec2u(2u)) | (vec2u(bytes.z, bytes.z >> 2u) & vec2u(3u))) / 1022.0);
}

fn packed_material(color: vec3f, bytes: vec4u) -> Material {
    return Material(color, f32(bytes.w >> 1u) / 127.0, f32(bytes.z >> 4u) / 15.0);
}

fn toward_sun() -> vec3f {
    return -layer.lighting.sun.basis[2];
}

fn to_scene(from_the_eye: vec3f) -> vec3f {
    return layer.camera.eye + layer.camera.basis * from_the_eye;
}

// Where a point is on the shadow map, from 0 to 1, and how far it is from the sun.
fn under_sun(point: vec3f) -> vec3f {
    let seen = (point - layer.lighting.sun.eye) * layer.lighting.sun.basis;
    return vec3f(0.5 + vec2f(0.5, -0.5) * seen.xy / layer.lighting.sun.lens / seen.z, seen.z);
}

// Shadows fade out toward the edge of the map.
fn faded_sunlight(place: vec3f, sunlight: f32) -> f32 {
    let inside = saturate(8.0 - 16.0 * max(abs(place.x - 0.5), abs(place.y - 0.5)));
    return 1.0 - (1.0 - sunlight) * inside * layer.lighting.shadowing;
}

// A plain look at the shadow map. It spans the two texels a side over which a translucent shadow is dithered.
fn sunlight_at(point: vec3f) -> f32 {
    let place = under_sun(point + 3.0 * layer.lighting.texel * toward_sun());
    let half_texel = 0.5 / vec2f(textureDimensions(shadow_map));
    var total = 0.0;
    for (var k = 0u; k < 4u; k++) {
        let at = place.xy + quad_side(k) * half_texel;
        total += textureSampleCompareLevel(shadow_map, shadow_sampler, at, layer.lighting.sun.near / place.z) / 4.0;
    }
    return faded_sunlight(place, total);
}

fn ground_fade(point: vec3f) -> f32 {
    let distance = length((point - layer.lighting.centre).xz) / layer.lighting.radius;
    let left = 1.0 - smoothstep(GROUND_REACH.x, GROUND_REACH.y, distance);
    return left * left;
}

// What a surface mirrors: a sky that is brightest at the horizon, over a dim floor.
fn surroundings(way: vec3f, roughness: f32) -> vec3f {
    let blur = 0.03 + 1.4 * roughness * roughness;
    let sky = layer.lighting.ambient * (2.4 - 1.3 * saturate(way.y));
    return mix(layer.lighting.ambient * (0.5 + 0.3 * way.y), sky, smoothstep(-blur, blur, way.y));
}

fn fresnel(head_on: vec3f, at_edge: vec3f, cosine: f32) -> vec3f {
    let away = 1.0 - saturate(cosine);
    return mix(head_on, at_edge, away * away * away * away * away);
}

// The sun's highlight, by the GGX distribution. All three ways have length 1.
fn highlight(normal: vec3f, to_eye: vec3f, roughness: f32) -> f32 {
    let spread = roughness * roughness + 0.3 * layer.lighting.softness + 0.005;
    let middle = dot(normal, normalize(toward_sun() + to_eye));
    let peak = spread / (middle * middle * (spread * spread - 1.0) + 1.0);
    let cosines = max(vec2f(dot(normal, toward_sun()), dot(normal, to_eye)), vec2f(0.0, 0.01));
    return peak * peak * 0.5 * cosines.x / mix(2.0 * cosines.x * cosines.y, cosines.x + cosines.y, spread);
}

// Light past white is pressed in and pales, so a bright colour keeps its hue.
fn toned(light: vec3f) -> vec3f {
    let peak = max(brightest(light), 0.8);
    let pressed = 1.0 - 0.04 / (peak - 0.6);
    return mix(light * pressed / peak, vec3f(pressed), (peak - pressed) / (peak - pressed + 2.5));
}

// The normal and the point are in the eye's coordinates. `reach` is how much of the sun and of the sky gets there.
fn lit(material: Material, eye_normal: vec3f, eye_point: vec3f, reach: vec2f) -> vec3f {
    let normal = layer.camera.basis * eye_normal;
    let to_eye = layer.camera.basis * -normalize(eye_point);
    let facing = saturate(dot(normal, to_eye));
    let sun = layer.lighting.color * reach.x;
    // Some light comes from the eye, so that no view is a dark one.
    let ambient = layer.lighting.ambient * reach.y * (0.56 + 0.32 * normal.y + 0.3 * facing);
    let diffuse = material.color * (1.0 - material.metal) * (sun * saturate(dot(normal, toward_sun())) + ambient);
    let head_on = mix(vec3f(0.04 - 0.03 * material.roughness), material.color, material.metal);
    let mirrored = fresnel(head_on, max(head_on, vec3f(0.8 - material.roughness)), facing) * reach.y;
    let gloss = mirrored * surroundings(reflect(-to_eye, normal), material.roughness);
    return toned(diffuse + gloss + head_on * sun * highlight(normal, to_eye, material.roughness));
}
