// Finds the least and greatest finite colour value of a layer. A complex layer's range runs from zero.

const WORKGROUP_SIZE = 64u;

// As `Layer.range`. Both only grow, so they start from a cleared buffer.
@group(1) @binding(0) var<storage, read_write> extremes: array<atomic<u32>, 2>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn find_range(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    let columns = layer.shape.y;
    let rows = drawn_count();
    let invocations = workgroups.x * WORKGROUP_SIZE;
    // Stepping with a carry spares a division for each element.
    let advance = vec2u(invocations / columns, invocations % columns);
    var index = vec2u(id.x / columns, id.x % columns);
    var found = vec2u();
    while index.x < rows {
        let element = locate(COLOR, index);
        let x = load(COLOR, element, 0u);
        if COLORING == COMPLEX {
            let y = load(COLOR, element, 1u);
            let key = ordered(bitcast<u32>(magnitude(vec2f(to_finite(x), to_finite(y)))));
            found = max(found, vec2u(~ordered(0u), select(0u, key, is_finite(x) && is_finite(y))));
        } else if is_finite(x) {
            found = max(found, vec2u(~ordered(x), ordered(x)));
        }
        index += advance;
        index = select(index, vec2u(index.x + 1u, index.y - columns), index.y >= columns);
    }
    atomicMax(&extremes[0], found.x);
    atomicMax(&extremes[1], found.y);
}
