// What discs, spheres and drops of liquid share.

// In pixels. A smaller one would flicker as it crossed pixel centres, so it fades instead.
const MIN_RADIUS = 0.75;

struct Particle {
    centre: vec3f,
    // Zero if it is hidden.
    radius: f32,
}

fn particle_at(k: u32) -> Particle {
    if k >= drawn_count() { return Particle(); }
    let centre = point_at(POSITION, along(k));
    let radius = load(DETAIL, locate(DETAIL, along(k)), 0u);
    return Particle(centre.at, select(0.0, to_finite(radius), centre.is_finite && is_finite(radius)));
}

// A corner of the quad that just covers a ball, whose centre is in the eye's coordinates.
fn ball_corner(vertex: u32, centre: vec3f, reach: f32) -> vec4f {
    // The slopes of the two tangents from the eye, along each axis.
    let room = max(centre.z * centre.z - reach * reach, 1e-30);
    let slope = (centre.xy * centre.z + quad_side(vertex) * reach * sqrt(centre.xy * centre.xy + room)) / room;
    return eye_to_clip(vec3f(slope, 1.0) * centre.z);
}

// From a ball's centre to the nearest point of a ray of length 1.
fn to_ray(centre: vec3f, ray: vec3f) -> vec3f {
    return ray * dot(centre, ray) - centre;
}
