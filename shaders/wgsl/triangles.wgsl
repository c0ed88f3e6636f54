// Draws meshes and surfaces on the multisampled stage.

// In pixels.
const WIRE_WIDTH = 1.25;

struct Corner {
    @builtin(position) clip: vec4f,
    // In the eye's coordinates.
    @location(0) point: vec3f,
    // A mesh: the weights of its corners. A surface: its normal.
    @location(1) detail: vec3f,
    // At the centroid, as a colour that is carried past an edge may leave its range.
    @location(2) @interpolate(perspective, centroid) light: vec4f,
}

fn corner_at(point: vec3f, detail: vec3f, light: vec4f) -> Corner {
    if !has(IS_3D) { return Corner(pixel_to_clip(to_pixel(point.xy)), vec3f(), detail, light); }
    let seen = from_eye(point);
    return Corner(eye_to_clip(seen), seen, detail, light);
}

@vertex
fn place_triangle(@builtin(vertex_index) vertex: u32) -> Corner {
    let hidden = Corner(NOWHERE, vec3f(), vec3f(), vec4f());
    let k = vertex / 3u;
    if k >= drawn_count() { return hidden; }
    let triangle = locate(DETAIL, along(k));
    let corners = vec3u(load_index(triangle, 0u), load_index(triangle, 1u), load_index(triangle, 2u));
    if any(corners >= layer.shape.xxx) { return hidden; }
    let a = point_at(POSITION, along(corners.x));
    let b = point_at(POSITION, along(corners.y));
    let c = point_at(POSITION, along(corners.z));
    if !(a.is_finite && b.is_finite && c.is_finite) { return hidden; }
    let weights = vec3f(vec3u(vertex % 3u) == vec3u(0u, 1u, 2u));
    let colored = select(corners[vertex % 3u], k, has(IS_COLORED_BY_ELEMENT));
    return corner_at(mat3x3f(a.at, b.at, c.at) * weights, weights, light_at(along(colored)));
}

@fragment
fn paint_triangle(corner: Corner) -> Covered {
    let across = dpdx(corner.point);
    let down = dpdy(corner.point);
    let weights_across = dpdx(corner.detail);
    let weights_down = dpdy(corner.detail);
    var light = corner.light;
    if has(IS_3D) { light = lit(light, cross(normalize(across), normalize(down)), corner.point); }
    let to_edges = abs(corner.detail) / sqrt(weights_across * weights_across + weights_down * weights_down + 1e-20);
    let wire = WIRE_WIDTH + 0.5 - min(to_edges.x, min(to_edges.y, to_edges.z));
    return Covered(light, covered_samples(select(1.0, wire, layer.is_wireframe != 0u)));
}

// Heights stand on the floor of the view box, with i along x and j away from the viewer.
fn node_at(index: vec2u) -> Point {
    if !has(HAS_HEIGHTS) { return point_at(POSITION, vec3u(index, 0u)); }
    let height = load(POSITION, locate(POSITION, vec3u(index, 0u)), 0u);
    let share = vec2f(index) / vec2f(layer.shape.xy - 1u);
    let y = select(0.0, to_finite(height) * layer.measure, is_finite(height));
    let ground = mix(vec2f(layer.low.x, layer.high.z), vec2f(layer.high.x, layer.low.z), share);
    return Point(vec3f(ground.x, y, ground.y), is_finite(height));
}

fn node_or(index: vec2u, otherwise: vec3f) -> vec3f {
    let node = node_at(index);
    return select(otherwise, node.at, node.is_finite);
}

@vertex
fn place_patch(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Corner {
    let hidden = Corner(NOWHERE, vec3f(), vec3f(), vec4f());
    let last = layer.shape.xy - 1u;
    let k = quad_index(vertex, instance);
    if k >= last.x * last.y { return hidden; }
    let first = vec2u(k / last.y, k % last.y);
    for (var other = 0u; other < 4u; other++) {
        if !node_at(first + quad_corner(other)).is_finite { return hidden; }
    }
    let index = first + quad_corner(vertex);
    let point = node_at(index).at;
    let before = max(index, vec2u(1u)) - 1u;
    let after = min(index + 1u, last);
    let along_i = node_or(vec2u(after.x, index.y), point) - node_or(vec2u(before.x, index.y), point);
    let along_j = node_or(vec2u(index.x, after.y), point) - node_or(vec2u(index.x, before.y), point);
    let normal = cross(along_i / max(length(along_i), 1e-30), along_j / max(length(along_j), 1e-30));
    return corner_at(point, normal * layer.camera.basis, light_at(vec3u(index, 0u)));
}

@fragment
fn paint_patch(corner: Corner) -> @location(0) vec4f {
    return lit(corner.light, corner.detail, corner.point);
}
