// Draws meshes and surfaces.

// In pixels.
const WIRE_WIDTH = 1.25;
// The cosine of 40°. Triangles that meet at a greater angle keep a sharp crease.
const CREASE = 0.766;
// A vertex with more triangles is a sharp point.
const MOST_AROUND = 32u;

struct Shape {
    @builtin(position) corner: vec4f,
    // In the eye's coordinates.
    @location(0) point: vec3f,
    // With `IS_SMOOTH`.
    @location(1) normal: vec3f,
    // Of a triangle's corners, for a wireframe.
    @location(2) weights: vec3f,
    // At the centroid, as a colour that is carried past an edge may leave its range.
    @location(3) @interpolate(perspective, centroid) light: vec4f,
}

const HIDDEN = Shape(NOWHERE, vec3f(), vec3f(), vec3f(), vec4f());

// The corners that meet at each vertex, as linked lists. A link is a corner's number plus 1.
@group(1) @binding(0) var<storage, read_write> new_first_corners: array<atomic<u32>>;
@group(1) @binding(1) var<storage, read_write> new_corners: array<vec2u>;
@group(1) @binding(0) var<storage> first_corners: array<u32>;
// The next link, and the triangle's normal with the angle at this corner. That word is zero if the triangle is hidden.
@group(1) @binding(1) var<storage> corners: array<vec2u>;

struct Triangle {
    vertices: vec3u,
    points: mat3x3f,
    is_shown: bool,
}

fn triangle_at(k: u32) -> Triangle {
    if k >= drawn_count() { return Triangle(); }
    let element = locate(DETAIL, along(k));
    let vertices = vec3u(load_index(element, 0u), load_index(element, 1u), load_index(element, 2u));
    if any(vertices >= layer.shape.xxx) { return Triangle(); }
    let a = point_at(POSITION, along(vertices.x));
    let b = point_at(POSITION, along(vertices.y));
    let c = point_at(POSITION, along(vertices.z));
    return Triangle(vertices, mat3x3f(a.at, b.at, c.at), a.is_finite && b.is_finite && c.is_finite);
}

fn link_corner(corner: u32, vertex: u32, normal: u32, cosine: f32, is_shown: bool) {
    var entry = vec2u();
    if is_shown { entry = vec2u(atomicExchange(&new_first_corners[vertex], corner + 1u), normal | (1u + u32(acos(clamp(cosine, -1.0, 1.0)) * 80.0))); }
    new_corners[corner] = entry;
}

@compute @workgroup_size(64)
fn link_corners(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    let k = id.y * workgroups.x * 64u + id.x;
    if k >= layer.elements { return; }
    let triangle = triangle_at(k);
    let a = unit_or(triangle.points[1] - triangle.points[0], vec3f());
    let b = unit_or(triangle.points[2] - triangle.points[1], vec3f());
    let c = unit_or(triangle.points[0] - triangle.points[2], vec3f());
    let place = vec2u(folded(unit_or(cross(a, b), vec3f(0.0, 1.0, 0.0))) * 4094.0 + 0.5);
    let normal = (place.x << 20u) | (place.y << 8u);
    let is_shown = triangle.is_shown && any(cross(a, b) != vec3f());
    link_corner(3u * k, triangle.vertices.x, normal, -dot(c, a), is_shown);
    link_corner(3u * k + 1u, triangle.vertices.y, normal, -dot(a, b), is_shown);
    link_corner(3u * k + 2u, triangle.vertices.z, normal, -dot(b, c), is_shown);
}

fn normal_in(word: u32) -> vec3f {
    return unfolded(vec2f(vec2u(word >> 20u, (word >> 8u) & 4095u)) / 4094.0);
}

// The mean of the normals around a vertex that are near this one, whichever way their triangles wind. It is summed in
// integers, as the order of a list differs from run to run.
fn smooth_normal(vertex: u32, own: vec3f) -> vec3f {
    var total = vec3i();
    var link = first_corners[vertex];
    for (var k = 0u; k < MOST_AROUND && link != 0u; k++) {
        let entry = corners[link - 1u];
        let other = normal_in(entry.y);
        let cosine = dot(other, own);
        // The weight fades, so that nothing flashes as a crease forms.
        total += vec3i(other * sign(cosine) * smoothstep(CREASE, CREASE + 0.05, abs(cosine)) * f32(entry.y & 255u) * 4096.0);
        link = entry.x;
    }
    return select(own, unit_or(vec3f(total), own), link == 0u);
}

fn corner_at(point: vec3f, normal: vec3f, weights: vec3f, light: vec4f) -> Shape {
    return Shape(to_clip(point), from_eye(point), normal * layer.camera.basis, weights, light);
}

@vertex
fn place_triangle(@builtin(vertex_index) corner: u32) -> Shape {
    let triangle = triangle_at(corner / 3u);
    if !triangle.is_shown { return HIDDEN; }
    let weights = vec3f(vec3u(corner % 3u) == vec3u(0u, 1u, 2u));
    let colored = select(triangle.vertices[corner % 3u], corner / 3u, IS_COLORED_BY_ELEMENT);
    return corner_at(triangle.points * weights, vec3f(), weights, light_at(along(colored)));
}

// After `link_corners`, which has checked the triangles.
@vertex
fn place_linked_triangle(@builtin(vertex_index) corner: u32) -> Shape {
    let word = corners[corner].y;
    if word == 0u { return HIDDEN; }
    let vertex = load_index(locate(DETAIL, along(corner / 3u)), corner % 3u);
    var normal = vec3f();
    if IS_SMOOTH { normal = smooth_normal(vertex, normal_in(word)); }
    let weights = vec3f(vec3u(corner % 3u) == vec3u(0u, 1u, 2u));
    let light = light_at(along(select(vertex, corner / 3u, IS_COLORED_BY_ELEMENT)));
    return corner_at(point_at(POSITION, along(vertex)).at, normal, weights, light);
}

// Heights stand on the floor of the view box, with i along x and j away from the viewer.
fn node_at(index: vec2u) -> Point {
    if !HAS_HEIGHTS { return point_at(POSITION, vec3u(index, 0u)); }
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
fn place_patch(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Shape {
    let last = layer.shape.xy - 1u;
    let k = quad_index(vertex, instance);
    if k >= last.x * last.y { return HIDDEN; }
    let first = vec2u(k / last.y, k % last.y);
    for (var other = 0u; other < 4u; other++) {
        if !node_at(first + quad_corner(other)).is_finite { return HIDDEN; }
    }
    let index = first + quad_corner(vertex);
    let point = node_at(index).at;
    var normal = vec3f();
    if IS_SMOOTH {
        let before = max(index, vec2u(1u)) - 1u;
        let after = min(index + 1u, last);
        let along_i = node_or(vec2u(after.x, index.y), point) - node_or(vec2u(before.x, index.y), point);
        let along_j = node_or(vec2u(index.x, after.y), point) - node_or(vec2u(index.x, before.y), point);
        normal = cross(unit_or(along_i, vec3f()), unit_or(along_j, vec3f()));
    }
    return corner_at(point, normal, vec3f(), light_at(vec3u(index, 0u)));
}

fn surface_of(shape: Shape) -> Surface {
    var normal = cross(unit_or(dpdx(shape.point), vec3f()), unit_or(dpdy(shape.point), vec3f()));
    normal = select(normal, -normal, dot(normal, shape.point) > 0.0);
    if IS_SMOOTH { normal = select(shape.normal, -shape.normal, dot(shape.normal, normal) < 0.0); }
    let across = dpdx(shape.weights);
    let down = dpdy(shape.weights);
    let to_edges = abs(shape.weights) / sqrt(across * across + down * down + 1e-20);
    let wire = saturate(WIRE_WIDTH * layer.pixel + 0.5 - min(to_edges.x, min(to_edges.y, to_edges.z)));
    return Surface(shape.light, normal, shape.corner.z, select(1.0, wire, IS_WIREFRAME));
}
