// Draws anti-aliased discs, rings and spheres, one quad for each.

// In pixels. A smaller disc would flicker as it crossed pixel centres, so it fades instead.
const MIN_RADIUS = 0.75;
// In pixels. Past this, squared distances overflow.
const MAX_RADIUS = 1e18;

struct Particle {
    centre: vec3f,
    // Zero if it is hidden.
    radius: f32,
}

struct Disc {
    @builtin(position) corner: vec4f,
    @location(0) from_centre: vec2f,
    // In pixels.
    @location(1) @interpolate(flat) radius: f32,
    @location(2) @interpolate(flat) light: vec4f,
}

struct Sphere {
    @builtin(position) corner: vec4f,
    // In the eye's coordinates, with the radius last.
    @location(0) @interpolate(flat) ball: vec4f,
    @location(1) @interpolate(flat) light: vec4f,
}

fn particle_at(k: u32) -> Particle {
    if k >= drawn_count() { return Particle(); }
    let centre = point_at(POSITION, along(k));
    let radius = load(DETAIL, locate(DETAIL, along(k)), 0u);
    return Particle(centre.at, select(0.0, to_finite(radius), centre.is_finite && is_finite(radius)));
}

@vertex
fn place_disc(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Disc {
    let k = quad_index(vertex, instance);
    let particle = particle_at(k);
    let radius = min(particle.radius * abs(layer.scale.y), MAX_RADIUS);
    if radius <= 0.0 { return Disc(NOWHERE, vec2f(), 0.0, vec4f()); }

    let centre = to_pixel(particle.centre.xy);
    let shown = max(radius, MIN_RADIUS);
    let fade = radius / shown;
    let reach = shown + 0.5 + layer.measure / 2.0;
    let corner = clamp(centre + quad_side(vertex) * reach, vec2f(), layer.target_size);
    return Disc(pixel_to_clip(corner), corner - centre, shown, light_at(along(k)) * fade * fade);
}

@fragment
fn paint_disc(disc: Disc) -> @location(0) vec4f {
    return disc.light * saturate(disc.radius + 0.5 - length(disc.from_centre));
}

@fragment
fn paint_ring(disc: Disc) -> @location(0) vec4f {
    return disc.light * saturate(layer.measure / 2.0 + 0.5 - abs(length(disc.from_centre) - disc.radius));
}

@vertex
fn place_sphere(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Sphere {
    let k = quad_index(vertex, instance);
    let particle = particle_at(k);
    let centre = from_eye(particle.centre);
    if particle.radius <= 0.0 || centre.z - particle.radius <= layer.camera.near {
        return Sphere(NOWHERE, vec4f(), vec4f());
    }

    let pixel = pixel_width(centre.z);
    let radius = max(particle.radius, MIN_RADIUS * pixel);
    let fade = select(1.0, particle.radius / radius, layer.is_additive != 0u);
    // The slopes of the two tangents from the eye, along each axis.
    let reach = radius + pixel;
    let room = max(centre.z * centre.z - reach * reach, 1e-30);
    let slope = (centre.xy * centre.z + quad_side(vertex) * reach * sqrt(centre.xy * centre.xy + room)) / room;
    return Sphere(eye_to_clip(vec3f(slope, 1.0) * centre.z), vec4f(centre, radius), light_at(along(k)) * fade * fade);
}

// From a sphere's centre to the nearest point of a ray.
fn to_ray(sphere: Sphere, ray: vec3f) -> vec3f {
    return ray * dot(sphere.ball.xyz, ray) - sphere.ball.xyz;
}

fn sphere_coverage(sphere: Sphere, miss: vec3f) -> f32 {
    return saturate((sphere.ball.w - length(miss)) / pixel_width(sphere.ball.z) + 0.5);
}

@fragment
fn paint_sphere(sphere: Sphere) -> Hit {
    let ray = normalize(pixel_ray(sphere.corner.xy));
    let miss = to_ray(sphere, ray);
    let outward = miss - ray * sqrt(max(sphere.ball.w * sphere.ball.w - dot(miss, miss), 0.0));
    let point = sphere.ball.xyz + outward;
    let light = lit(sphere.light, outward / sphere.ball.w, point);
    return Hit(light, layer.camera.near / point.z, covered_samples(sphere_coverage(sphere, miss)));
}

@fragment
fn paint_glow(sphere: Sphere) -> @location(0) vec4f {
    return sphere.light * sphere_coverage(sphere, to_ray(sphere, normalize(pixel_ray(sphere.corner.xy))));
}
