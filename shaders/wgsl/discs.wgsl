// Draws anti-aliased discs and rings, one quad for each.

// In pixels. Past this, squared distances overflow.
const MAX_RADIUS = 1e18;

struct Disc {
    @builtin(position) corner: vec4f,
    @location(0) from_centre: vec2f,
    // In pixels.
    @location(1) @interpolate(flat) radius: f32,
    @location(2) @interpolate(flat) light: vec4f,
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
