// Ray-traces a sphere in each quad.

struct Shape {
    @builtin(position) corner: vec4f,
    // In the eye's coordinates, with the radius last.
    @location(0) @interpolate(flat) ball: vec4f,
    @location(1) @interpolate(flat) light: vec4f,
}

@group(1) @binding(0) var stage_depths: texture_depth_multisampled_2d;

@vertex
fn place_sphere(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Shape {
    let k = quad_index(vertex, instance);
    let particle = particle_at(k);
    let centre = from_eye(particle.centre);
    if particle.radius <= 0.0 || centre.z - particle.radius <= layer.camera.near { return Shape(NOWHERE, vec4f(), vec4f()); }
    let pixel = pixel_width(centre.z);
    let radius = max(particle.radius, MIN_RADIUS * pixel);
    let fade = select(1.0, particle.radius / radius, IS_ADDITIVE);
    return Shape(ball_corner(vertex, centre, radius + 0.5 * pixel), vec4f(centre, radius), light_at(along(k)) * fade * fade);
}

fn surface_of(sphere: Shape) -> Surface {
    let ray = normalize(pixel_ray(sphere.corner.xy));
    let miss = to_ray(sphere.ball.xyz, ray);
    let outward = miss - ray * sqrt(max(sphere.ball.w * sphere.ball.w - dot(miss, miss), 0.0));
    let coverage = saturate((sphere.ball.w - length(miss)) / pixel_width(sphere.ball.z) + 0.5);
    return Surface(sphere.light, outward, layer.camera.near / (sphere.ball.z + outward.z), coverage);
}

// Light that is added needs no order, so it goes straight to the target.
@fragment
fn paint_glow(sphere: Shape) -> @location(0) vec4f {
    let is_seen = !IS_LATER || sphere.corner.z >= textureLoad(stage_depths, vec2u(sphere.corner.xy), 0);
    return sphere.light * surface_of(sphere).coverage * f32(is_seen);
}
