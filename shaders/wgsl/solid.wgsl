// The three ways to paint a solid: on the stage if it is opaque, into the lists of veils if it is not, and on the shadow
// map. A module that follows gives the struct `Shape`, which its vertex shaders make, and `surface_of(shape)`.

// What a shape has at one pixel.
struct Surface {
    // Premultiplied.
    light: vec4f,
    // In the eye's coordinates, of any length, on the side that is seen.
    normal: vec3f,
    depth: f32,
    coverage: f32,
}

// As `Packed`.
struct Staged {
    @location(0) color: vec4f,
    @location(1) finish: vec4f,
    @builtin(sample_mask) samples: u32,
}

struct StagedWithDepth {
    @location(0) color: vec4f,
    @location(1) finish: vec4f,
    @builtin(sample_mask) samples: u32,
    @builtin(frag_depth) depth: f32,
}

// A 2D shape whose edges only multisampling can smooth.
struct Covered {
    @location(0) light: vec4f,
    @builtin(sample_mask) samples: u32,
}

// First how many veils there are, then the latest at each pixel of the rows that are being drawn.
@group(2) @binding(2) var<storage, read_write> latest_veils: array<atomic<u32>>;
// The one before and its samples, the depth, and the light. `veils.wgsl` reads them.
@group(2) @binding(3) var<storage, read_write> veils: array<vec4u>;

fn unit_normal(surface: Surface) -> vec3f {
    return unit_or(surface.normal, vec3f(0.0, 0.0, -1.0));
}

fn staged(surface: Surface, samples: u32) -> StagedWithDepth {
    let material = Material(surface.light.rgb, select(0.0, max(layer.roughness, 0.01), IS_LIT), layer.metal);
    let sample = packed(material, select(vec3f(0.0, 0.0, -1.0), unit_normal(surface), IS_LIT), IS_GROUND);
    return StagedWithDepth(sample.color, sample.finish, samples, surface.depth);
}

@fragment
fn stage(shape: Shape) -> Staged {
    let surface = surface_of(shape);
    let all = staged(surface, covered_samples(surface.coverage));
    return Staged(all.color, all.finish, all.samples);
}

@fragment
fn stage_with_depth(shape: Shape) -> StagedWithDepth {
    let surface = surface_of(shape);
    return staged(surface, covered_samples(surface.coverage));
}

// A translucent solid shades only some texels of each four.
fn casts_shadow(surface: Surface, texel: vec2f) -> bool {
    let corner = vec2u(texel) & vec2u(1u);
    return surface.light.a * surface.coverage > (f32(2u * (corner.x ^ corner.y) + corner.y) + 0.5) / 4.0;
}

@fragment
fn shadow(shape: Shape) {
    if !casts_shadow(surface_of(shape), shape.corner.xy) { discard; }
}

@fragment
fn shadow_with_depth(shape: Shape) -> @builtin(frag_depth) f32 {
    let surface = surface_of(shape);
    return select(0.0, surface.depth, casts_shadow(surface, shape.corner.xy));
}

fn veil_light(surface: Surface, pixel: vec2f) -> vec4f {
    let point = pixel_ray(pixel) * ahead_of(surface.depth);
    var light = surface.light;
    if IS_LIT {
        let normal = unit_normal(surface);
        let material = Material(light.rgb / max(light.a, 1e-6), layer.roughness, layer.metal);
        let sunlight = sunlight_at(to_scene(point + 2.0 * layer.lighting.texel * normal));
        light = vec4f(lit(material, normal, point, vec2f(sunlight, 1.0)), 1.0) * light.a;
    }
    return light * surface.coverage * select(1.0, ground_fade(to_scene(point)), IS_GROUND);
}

// Gives what there was no room for.
fn add_veil(light: vec4f, depth: f32, pixel: vec2f, samples: u32) -> vec4f {
    if light.a < 1e-4 || samples == 0u { return vec4f(); }
    let k = atomicAdd(&latest_veils[0], 1u) + 1u;
    if k >= arrayLength(&veils) { return light; }
    let slot = (u32(pixel.y) * u32(layer.target_size.x) + u32(pixel.x)) % (arrayLength(&latest_veils) - 1u);
    let before = atomicExchange(&latest_veils[slot + 1u], k);
    veils[k] = vec4u((before << 4u) | samples, bitcast<u32>(depth), pack2x16unorm(light.rg), pack2x16unorm(light.ba));
    return vec4f();
}

@fragment
fn veil(shape: Shape, @builtin(sample_mask) samples: u32) -> @location(0) vec4f {
    let surface = surface_of(shape);
    let left = add_veil(veil_light(surface, shape.corner.xy), surface.depth, shape.corner.xy, samples & 15u);
    if left.a == 0.0 { discard; }
    return left;
}

// For a 2D layer that finds its own edge.
@fragment
fn paint_flat(shape: Shape) -> @location(0) vec4f {
    let surface = surface_of(shape);
    return surface.light * surface.coverage;
}

@fragment
fn stage_flat(shape: Shape) -> Covered {
    let surface = surface_of(shape);
    return Covered(surface.light, covered_samples(surface.coverage));
}
