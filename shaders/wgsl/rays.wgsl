// Rays through a texture that `voxels.wgsl` has made, and that fills the layer's box.

const MAX_STEPS = 1024;

@group(1) @binding(0) var voxels: texture_3d<f32>;
@group(1) @binding(1) var voxel_sampler: sampler;

// A point is `origin + ahead * direction`, from 0 to 1 across the box.
struct Ray {
    origin: vec3f,
    direction: vec3f,
    enters: f32,
    leaves: f32,
    // How far ahead it goes for each voxel.
    voxel: f32,
}

// The point and the way are in the scene's coordinates.
fn ray_from(point: vec3f, way: vec3f, nearest: f32) -> Ray {
    let extent = layer.high - layer.low;
    let origin = (point - layer.low) / extent;
    let direction = select(way / extent, vec3f(1e-20), abs(way / extent) < vec3f(1e-20));
    let near = min(-origin / direction, (1.0 - origin) / direction);
    let far = max(-origin / direction, (1.0 - origin) / direction);
    let voxel = 1.0 / length(direction * vec3f(textureDimensions(voxels)));
    return Ray(origin, direction, max(brightest(near), nearest), -brightest(-far), voxel);
}

// Its `ahead` is measured along the camera's axis.
fn ray_through(pixel: vec2f) -> Ray {
    return ray_from(layer.camera.eye, layer.camera.basis * pixel_ray(pixel), layer.camera.near);
}

fn voxel_at(ray: Ray, ahead: f32) -> vec4f {
    return textureSampleLevel(voxels, voxel_sampler, ray.origin + ahead * ray.direction, 0.0);
}

// A volume's density counts for this length.
fn longest_side() -> f32 {
    return brightest(abs(layer.high - layer.low));
}
