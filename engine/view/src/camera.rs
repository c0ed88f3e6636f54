//! The orbit camera of a 3D scene.

use std::f64::consts::FRAC_PI_2;

use glam::{DVec2, DVec3};

use crate::Picture;

const DEFAULT_FOV_DEGREES: f64 = 35.0;
/// From the target to the eye: from the front, a little to the right and above.
const DEFAULT_DIRECTION: DVec3 = DVec3::new(0.55, 0.5, 1.0);
/// Straight up or down, the picture would have no top.
const MAX_PITCH: f64 = FRAC_PI_2 - 1e-3;

pub struct Camera {
    pub eye: DVec3,
    pub right: DVec3,
    pub up: DVec3,
    pub forward: DVec3,
    /// The tangents of half the field of view.
    pub lens: DVec2,
    /// Nothing nearer is drawn.
    pub near: f64,
}

impl Camera {
    /// `aspect` is the picture's width over its height.
    pub fn new(picture: &Picture, aspect: f64) -> Camera {
        let drawing = &picture.module.drawing;
        let ([low, high], start) =
            (if drawing.is_3d() { picture.space() } else { [DVec3::ZERO, DVec3::ONE] }, drawing.camera.as_ref());
        let point = |axes: [_; 3]| DVec3::from(axes.map(|axis| picture.number(axis)));
        let fov = start.and_then(|start| start.fov).map_or(DEFAULT_FOV_DEGREES, |fov| picture.number(fov));
        let lens = (fov.clamp(1.0, 170.0).to_radians() / 2.0).tan() * DVec2::new(aspect, 1.0);
        let target = start.and_then(|start| start.target).map_or(low.midpoint(high), point);
        let given = start.and_then(|start| start.position).map(|position| point(position) - target);
        let offset = given.filter(|offset| offset.length() > 0.0).unwrap_or_else(|| framing(high - low, lens));

        let yaw = offset.x.atan2(offset.z) + picture.orbit.yaw;
        let pitch = (offset.y.atan2(offset.x.hypot(offset.z)) + picture.orbit.pitch).clamp(-MAX_PITCH, MAX_PITCH);
        let distance = offset.length() * (-picture.orbit.zoom).exp();
        let forward = -DVec3::new(yaw.sin() * pitch.cos(), pitch.sin(), yaw.cos() * pitch.cos());
        let [right, up] = sides(forward);
        Camera { eye: target - forward * distance, right, up, forward, lens, near: distance * 1e-3 }
    }

    /// As [`vortica_ir::Inputs::camera`].
    pub fn inputs(&self) -> [[f32; 3]; 4] {
        [self.eye, self.forward, self.right * self.lens.x, self.up * self.lens.y].map(|vector| vector.as_vec3().into())
    }
}

fn sides(forward: DVec3) -> [DVec3; 2] {
    let right = forward.cross(DVec3::Y).normalize();
    [right, right.cross(forward)]
}

/// From a box's centre to the nearest eye in the default direction that sees all its corners.
fn framing(extent: DVec3, lens: DVec2) -> DVec3 {
    let back = DEFAULT_DIRECTION.normalize();
    let [right, up] = sides(-back);
    let distance = |k: u32| {
        let corner = (DVec3::from([1, 2, 4].map(|bit| f64::from(u8::from(k & bit != 0)))) - 0.5) * extent;
        corner.dot(back) + (DVec2::new(corner.dot(right), corner.dot(up)).abs() / lens).max_element()
    };
    back * (0..8).map(distance).fold(0.0, f64::max) * 1.02
}
