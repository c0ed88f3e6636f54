// Finds the least and greatest finite value of a layer's colours or of its subject. A range of magnitudes runs from
// zero, and a logarithmic one holds only what is above zero.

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

@group(1) @binding(0) var<storage, read_write> listed_levels: array<f32, MAX_LEVELS>;

// Into the form of `Layer.levels`, which is quicker to read than a field. No contour is near one that is not finite.
@compute @workgroup_size(MAX_LEVELS)
fn list_levels(@builtin(local_invocation_index) k: u32) {
    let level = load(DETAIL, locate(DETAIL, along(min(k, layer.number - 1u))), 0u);
    listed_levels[k] = select(3e38, to_finite(level), is_finite(level));
}

fn search(source: u32, is_vector: bool, shape: vec3u, first: u32, invocations: u32) {
    let columns = shape.y * shape.z;
    // Stepping with a carry spares a division for each element.
    let advance = vec2u(invocations / columns, invocations % columns);
    var index = vec2u(first / columns, first % columns);
    var found = vec2u();
    while index.x < shape.x {
        var place = vec3u(index, 0u);
        if IS_3D { place = vec3u(index.x, index.y / shape.z, index.y % shape.z); }
        let element = locate(source, place);
        var bits = load(source, element, 0u);
        var is_counted = is_finite(bits);
        if is_vector {
            let y = load(source, element, 1u);
            var z = 0u;
            if IS_3D && source == POSITION { z = load(source, element, 2u); }
            is_counted = is_counted && is_finite(y) && is_finite(z);
            bits = bitcast<u32>(magnitude(vec2f(magnitude(vec2f(to_finite(bits), to_finite(y))), to_finite(z))));
            if !IS_LOGARITHMIC { found = max(found, vec2u(~ordered(0u), ordered(0u))); }
        }
        if is_counted && (!IS_LOGARITHMIC || to_finite(bits) > 1e-37) {
            found = max(found, vec2u(~ordered(bits), ordered(bits)));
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
    let is_counted = !HAS_INDICES || IS_COLORED_BY_ELEMENT;
    let shape = vec3u(select(layer.color_shape.x, counted(layer.color_shape.x), is_counted), layer.color_shape.yz);
    search(COLOR, COLORING == COMPLEX, shape, id.x, workgroups.x * WORKGROUP_SIZE);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn find_lengths(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    search(POSITION, true, vec3u(drawn_count(), layer.shape.yz), id.x, workgroups.x * WORKGROUP_SIZE);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn find_levels(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    search(POSITION, false, layer.shape, id.x, workgroups.x * WORKGROUP_SIZE);
}

fn warped_ends(keys: vec2u) -> vec2f {
    return vec2f(warped(ends_of(keys).x), warped(ends_of(keys).y));
}

// The range widens at once, so that nothing is cut off, and narrows slowly, so that it does not flicker.
@compute @workgroup_size(1)
fn settle() {
    let keys = vec2u(atomicLoad(&extremes.found[0]), atomicLoad(&extremes.found[1]));
    let found = warped_ends(keys);
    let held = warped_ends(extremes.held);
    let is_huge = any(abs(vec4f(ends_of(keys), ends_of(extremes.held))) > vec4f(1e37));
    extremes.held = keys;
    if layer.range_memory == 0.0 || is_huge { return; }
    let faded = max((held - found) * vec2f(-1.0, 1.0), vec2f()) * layer.range_memory;
    let slack = min(faded, vec2f(MOST_SLACK * (found.y - found.x)));
    let ends = bitcast<vec2u>(vec2f(unwarped(found.x - slack.x), unwarped(found.y + slack.y)));
    extremes.held = select(keys, vec2u(~ordered(ends.x), ordered(ends.y)), slack > vec2f());
}
