// Turns a grid of rank 3 into a texture, so that a ray takes one filtered sample for each step.

// In cells. Farther from an isosurface, the estimate of the distance means little.
const FARTHEST = 2.0;
const SHADOW_STEPS = 6;

@group(1) @binding(0) var voxels: texture_storage_3d<rgba16float, write>;

// A grid that is finer than the texture is thinned out.
fn value_at(source: u32, voxel: vec3i) -> u32 {
    let size = textureDimensions(voxels);
    let inside = vec3u(clamp(voxel, vec3i(), vec3i(size) - 1));
    let index = vec3u((vec3f(inside) + 0.5) * vec3f(layer.shape) / vec3f(size));
    return load(source, locate(source, min(index, layer.shape - 1u)), 0u);
}

// The level, whether it is NaN, and how much light reaches it from above.
@compute @workgroup_size(4, 4, 4)
fn resolve_volume(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(voxels);
    if any(id >= size) { return; }
    let value = value_at(COLOR, vec3i(id));
    var depth = 0.0;
    for (var step = 1; step <= SHADOW_STEPS; step++) {
        let reach = 0.008 * f32(step * step);
        let voxel = vec3i(floor(vec3f(id) + 0.5 + vec3f(-0.4, 0.85, 0.35) * reach * vec3f(size)));
        let is_inside = all(voxel >= vec3i()) && all(voxel < vec3i(size));
        depth += select(0.0, level(to_finite(value_at(COLOR, voxel))), is_inside) * 0.016 * f32(step);
    }
    let brightness = 0.3 + 0.7 * exp(-0.5 * layer.measure * depth);
    textureStore(voxels, id, select(vec4f(level(to_finite(value)), 0.0, brightness, 0.0), vec4f(1.0), is_nan(value)));
}

fn above_level(voxel: vec3i) -> f32 {
    let value = value_at(POSITION, voxel);
    return select(clamp(to_finite(value) - layer.measure, -1e37, 1e37), -1e37, is_nan(value));
}

fn neighbours(voxel: vec3i, way: i32) -> vec3f {
    let step = vec2i(way, 0);
    return vec3f(above_level(voxel + step.xyy), above_level(voxel + step.yxy), above_level(voxel + step.yyx));
}

// The gradient's direction, and about how many cells away the isosurface is. Both suit 16 bits, whatever the values.
@compute @workgroup_size(4, 4, 4)
fn resolve_isosurface(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(voxels);
    if any(id >= size) { return; }
    let voxel = vec3i(id);
    let here = above_level(voxel);
    let after = neighbours(voxel, 1);
    let before = neighbours(voxel, -1);
    let steps = max(abs(after - here), abs(here - before));
    let steepest = max(max(steps.x, steps.y), max(steps.z, 1e-36));
    let gradient = (after - before) / steepest * select(vec3f(0.5), vec3f(1.0), (id == vec3u()) | (id == size - 1u));
    let slope = max(length(gradient), 0.5);
    textureStore(voxels, id, vec4f(gradient / slope, clamp(here / steepest / slope, -FARTHEST, FARTHEST)));
}
