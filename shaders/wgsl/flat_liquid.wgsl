// Draws particles in 2D as one body. Each adds a smooth bump to a texture, and the liquid is where their sum is high.
// The software renderer's `liquid.rs` repeats this.

// In radii: how far a bump reaches. `OUTLINE` is a lone one's height at its radius.
const DROP_REACH = 2.4;
const OUTLINE = 0.564;
// Above this the surface is flat.
const FULL = 1.15;
const DEPTH_TAPS = 64u;
// In heights of the view: how far above a point the liquid darkens it, and how far its rim bends light.
const DEPTH_REACH = 0.4;
const BEND = 0.012;

// The colour times the height, and the height.
@group(1) @binding(0) var heights: texture_2d<f32>;
@group(1) @binding(1) var bilinear: sampler;
// The share of what is above that is liquid.
@group(1) @binding(2) var depths: texture_2d<f32>;
@group(1) @binding(3) var behind: texture_2d<f32>;

struct Drop {
    @builtin(position) corner: vec4f,
    // From -1 to 1.
    @location(0) local: vec2f,
    @location(1) @interpolate(flat) color: vec3f,
}

fn texture_size(texture: texture_2d<f32>) -> vec2f {
    return vec2f(textureDimensions(texture));
}

// `layer.texel_scale` takes pixels to shares of `heights`.
@vertex
fn place_drop(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Drop {
    let k = quad_index(vertex, instance);
    let particle = particle_at(k);
    if particle.radius <= 0.0 { return Drop(NOWHERE, vec2f(), vec3f()); }
    let radius = clamp(particle.radius * abs(layer.scale.y), MIN_RADIUS * f32(layer.number), 1e5);
    let share = (to_pixel(particle.centre.xy) + quad_side(vertex) * DROP_REACH * radius) * layer.texel_scale;
    let color = to_light(color_of(value_at(COLOR, along(k))).rgb);
    return Drop(pixel_to_clip(share * layer.target_size), quad_side(vertex), color);
}

@fragment
fn add_drop(drop: Drop) -> @location(0) vec4f {
    let left = max(1.0 - dot(drop.local, drop.local), 0.0);
    return vec4f(drop.color, 1.0) * left * left * left;
}

fn heights_at(pixel: vec2f) -> vec4f {
    return textureSampleLevel(heights, bilinear, pixel * layer.texel_scale, 0.0);
}

fn view_height() -> f32 {
    return abs((layer.high.y - layer.low.y) * layer.scale.y);
}

// `layer.texel_shift` is the pixels to a texel of `depths`.
@fragment
fn find_depth(@builtin(position) texel: vec4f) -> @location(0) vec4f {
    var total = 0.0;
    for (var k = 0u; k < DEPTH_TAPS; k++) {
        let up = (f32(k) + 0.5) / f32(DEPTH_TAPS);
        let across = fract(f32(k) * 0.618034) - 0.5;
        total += saturate(heights_at(texel.xy * layer.texel_shift + vec2f(across, -1.0) * up * up * DEPTH_REACH * view_height()).a);
    }
    return vec4f(total / f32(DEPTH_TAPS));
}

// It replaces what the target held, of which `behind` is a copy.
@fragment
fn paint_liquid(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let here = heights_at(pixel.xy);
    var light = textureLoad(behind, vec2u(pixel.xy), 0);
    if here.a > 0.05 {
        let step = vec2f(f32(layer.number), 0.0);
        let rise = vec2f(heights_at(pixel.xy + step).a - heights_at(pixel.xy - step).a, heights_at(pixel.xy + step.yx).a - heights_at(pixel.xy - step.yx).a);
        let steepness = max(length(rise), 1e-6);
        let coverage = saturate((here.a - OUTLINE) / steepness * 2.0 * step.x + 0.5);
        let rim = 1.0 - smoothstep(OUTLINE, FULL, here.a);
        let tilt = -rise / (steepness + 0.02) * rim;
        let depth = textureSampleLevel(depths, bilinear, pixel.xy / layer.texel_shift / texture_size(depths), 0.0).r;
        let seen = textureSampleLevel(behind, bilinear, (pixel.xy - tilt * BEND * view_height()) / layer.target_size, 0.0);
        let color = here.rgb / here.a;
        let clearness = exp(-layer.measure * (0.16 + 0.45 * depth * depth));
        let body = mix(vec4f(color * (1.25 - 0.9 * depth), 1.0), vec4f(seen.rgb * sqrt(color), seen.a), clearness);
        let toward_light = saturate(dot(tilt, vec2f(-0.45, -0.89)));
        let shine = 0.6 * toward_light * toward_light * toward_light + 0.1 * rim * rim;
        light = mix(light, mix(body, vec4f(1.0), shine), coverage * layer.opacity);
    }
    return light;
}
