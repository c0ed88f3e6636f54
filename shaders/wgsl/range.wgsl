// Finds the least and greatest finite value of a layer's colours, or of its arrows' lengths. A range of magnitudes
// runs from zero.

const WORKGROUP_SIZE = 64u;
// A range never reaches farther past the data than this share of the data's own span.
const MOST_SLACK = 0.5;

// Each as `Layer.range`.
struct Extremes {
    // Both only grow, so they start from zero.
    found: array<atomic<u32>, 2>,
    held: vec2u,
}

@group(1) @binding(0) var<storage, read_write> extremes: Extremes;

fn search(source: u32, is_planar: bool, shape: vec3u, first: u32, invocations: u32) {
    let columns = shape.y * shape.z;
    // Stepping with a carry spares a division for each element.
    let advance = vec2u(invocations / columns, invocations % columns);
    var index = vec2u(first / columns, first % columns);
    var found = vec2u();
    while index.x < shape.x {
        var place = vec3u(index, 0u);
        if has(IS_3D) { place = vec3u(index.x, index.y / shape.z, index.y % shape.z); }
        let element = locate(source, place);
        let x = load(source, element, 0u);
        if is_planar {
            let y = load(source, element, 1u);
            let key = ordered(bitcast<u32>(magnitude(vec2f(to_finite(x), to_finite(y)))));
            found = max(found, vec2u(~ordered(0u), select(0u, key, is_finite(x) && is_finite(y))));
        } else if is_finite(x) {
            found = max(found, vec2u(~ordered(x), ordered(x)));
        }
        index += advance;
        index = select(index, vec2u(index.x + 1u, index.y - columns), index.y >= columns);
    }
    atomicMax(&extremes.found[0], found.x);
    atomicMax(&extremes.found[1], found.y);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn find_colors(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    // `count` counts pairs or triangles, where there are such, and not their vertices.
    let is_counted = !has(HAS_INDICES) || has(IS_COLORED_BY_ELEMENT);
    let shape = vec3u(select(layer.color_shape.x, drawn_count(), is_counted), layer.color_shape.yz);
    search(COLOR, COLORING == COMPLEX, shape, id.x, workgroups.x * WORKGROUP_SIZE);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn find_lengths(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    search(POSITION, true, layer.shape, id.x, workgroups.x * WORKGROUP_SIZE);
}

fn ends_of(keys: vec2u) -> vec2f {
    return vec2f(from_ordered(~keys.x), from_ordered(keys.y));
}

// The range widens at once, so that nothing is cut off, and narrows slowly, so that it does not flicker.
@compute @workgroup_size(1)
fn settle() {
    let keys = vec2u(atomicLoad(&extremes.found[0]), atomicLoad(&extremes.found[1]));
    let found = ends_of(keys);
    let held = ends_of(extremes.held);
    extremes.held = keys;
    if layer.range_memory == 0.0 || any(abs(vec4f(found, held)) > vec4f(1e37)) { return; }
    let faded = max((held - found) * vec2f(-1.0, 1.0), vec2f()) * layer.range_memory;
    let slack = min(faded, vec2f(MOST_SLACK * (found.y - found.x)));
    extremes.held = vec2u(~ordered(bitcast<u32>(found.x - slack.x)), ordered(bitcast<u32>(found.y + slack.y)));
}
