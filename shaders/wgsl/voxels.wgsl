// Turns a grid of rank 3 into a texture, so that a ray takes one filtered sample for each step. All volumes go into one
// texture, in which they mix.

// In cells. Farther from an isosurface, the estimate of the distance means little.
const FARTHEST = 2.0;
const SUN_STEPS = 8;
const SKY_STEPS = 3;

@group(1) @binding(0) var voxels: texture_storage_3d<rgba16float, write>;
// For a volume: what those before it have made. For an isosurface: nothing.
@group(1) @binding(1) var earlier: texture_3d<f32>;
@group(1) @binding(2) var voxel_sampler: sampler;

// A grid that is finer than the texture is averaged, and one that is coarser is interpolated.
fn value_for(source: u32, voxel: vec3i) -> Value {
    let size = textureDimensions(voxels);
    let inside = vec3u(clamp(voxel, vec3i(), vec3i(size) - 1));
    if IS_MAGNIFIED { return between_cells(source, layer.shape, (vec3f(inside) + 0.5) / vec3f(size)); }
    let first = inside * layer.shape / size;
    return block_mean(source, first, max((inside + 1u) * layer.shape / size - first, vec3u(1u)));
}

fn density_of(value: Value) -> f32 {
    return select(level(value.numbers.x), 1.0, value.is_nan) * layer.measure;
}

fn earlier_voxel(id: vec3u) -> vec4f {
    if IS_LATER { return textureLoad(earlier, id, 0); }
    return vec4f();
}

// First every volume adds its density to the last channel.
@compute @workgroup_size(4, 4, 4)
fn add_density(@builtin(global_invocation_id) id: vec3u) {
    if any(id >= textureDimensions(voxels)) { return; }
    textureStore(voxels, id, vec4f(vec3f(), min(earlier_voxel(id).a + density_of(value_for(COLOR, vec3i(id))), 6e4)));
}

// Of all volumes, on the way from a point of the box. The steps grow, as what is near matters most.
fn thickness_toward(start: vec3f, way: vec3f, steps: i32, reach: f32) -> f32 {
    let extent = layer.high - layer.low;
    let stride = way * brightest(abs(extent)) / extent;
    var total = 0.0;
    for (var k = 0; k < steps; k++) {
        let ends = reach * vec2f(f32(k * k), f32((k + 1) * (k + 1))) / f32(steps * steps);
        let at = start + stride * (ends.x + ends.y) / 2.0;
        let is_inside = all(at == saturate(at));
        total += select(0.0, textureSampleLevel(earlier, voxel_sampler, at, 0.0).a * (ends.y - ends.x), is_inside);
    }
    return total;
}

// Then every volume adds the light that it gives off, times its density.
@compute @workgroup_size(4, 4, 4)
fn add_light(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(voxels);
    if any(id >= size) { return; }
    let value = value_for(COLOR, vec3i(id));
    let density = density_of(value);
    let color = select(layer.tint.rgb, to_light(color_of(value).rgb), layer.tint.r < 0.0 || value.is_nan);
    var light = vec3f(1.0);
    if IS_LIT && density > 0.01 {
        let at = (vec3f(id) + 0.5) / vec3f(size);
        let to_sun = thickness_toward(at, toward_sun(), SUN_STEPS, 0.7);
        let to_sky = thickness_toward(at, vec3f(0.0, 1.0, 0.0), SKY_STEPS, 0.15);
        // Light that is scattered many times gets in deeper than that which comes straight.
        let sun = (0.7 * exp(-to_sun) + 0.3 * exp(-0.15 * to_sun)) * sunlight_at(mix(layer.low, layer.high, at));
        light = mix(layer.lighting.color * sun + layer.lighting.ambient * (0.3 + 0.7 * exp(-0.5 * to_sky)), light, layer.tint.a);
    }
    let before = textureLoad(earlier, id, 0);
    textureStore(voxels, id, vec4f(min(before.rgb + color * light * density, vec3f(6e4)), before.a));
}

fn above_level(voxel: vec3i) -> f32 {
    let value = value_for(POSITION, voxel);
    return select(clamp(value.numbers.x - layer.measure, -1e37, 1e37), -1e37, value.is_nan);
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
    // A measure of the slope that jumps from cell to cell would make the surface ragged. This one has no zeros at ridges.
    let ahead = (after - here) / steepest;
    let behind = (here - before) / steepest;
    let slope = max(max(sqrt((dot(ahead, ahead) + dot(behind, behind)) / 2.0), length(gradient)), 0.5);
    textureStore(voxels, id, vec4f(gradient / slope, clamp(here / steepest / slope, -FARTHEST, FARTHEST)));
}
