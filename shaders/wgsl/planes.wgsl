// Draws a slice or the ground, each as one quad.

struct Shape {
    @builtin(position) corner: vec4f,
    // From 0 to 1 across it.
    @location(0) share: vec2f,
}

@vertex
fn place_slice(@builtin(vertex_index) vertex: u32) -> Shape {
    let share = vec2f(quad_corner(vertex));
    var in_box = vec3f(layer.measure);
    in_box[(layer.number + 1u) % 3u] = share.x;
    in_box[(layer.number + 2u) % 3u] = share.y;
    return Shape(to_clip(mix(layer.low, layer.high, in_box)), share);
}

// It lies a little lower than it says, under whatever lies on it. From below it is not seen.
@vertex
fn place_ground(@builtin(vertex_index) vertex: u32) -> Shape {
    let corner = layer.lighting.centre.xz + quad_side(vertex) * GROUND_REACH.y * layer.lighting.radius;
    let point = vec3f(corner.x, layer.measure - 1e-3 * layer.lighting.radius, corner.y);
    return Shape(select(NOWHERE, to_clip(point), layer.camera.eye.y > point.y), vec2f());
}

fn surface_of(shape: Shape) -> Surface {
    if IS_GROUND { return Surface(light_at(vec3u()), vec3f(0.0, 1.0, 0.0) * layer.camera.basis, shape.corner.z, 1.0); }
    let color = texel_color(texel_at(shape.share * layer.texel_scale));
    return Surface(premultiplied_light(color), vec3f(), shape.corner.z, 1.0);
}
