//! The orbit camera of a 3D scene.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DVec2, DVec3};
use vortica_ir::CameraKey;

use crate::{Picture, path};

const DEFAULT_FOV_DEGREES: f64 = 35.0;
/// From the target to the eye: from the front, a little to the right and above.
const DEFAULT_DIRECTION: DVec3 = DVec3::new(0.55, 0.5, 1.0);
/// How much farther the default camera stands from a view that has axes around it.
const ROOM_FOR_AXES: f64 = 1.14;
/// Straight up or down, the picture would have no top.
const MAX_PITCH: f64 = FRAC_PI_2 - 1e-3;

/// Where the camera is, in the numbers that change smoothly as it goes around its target: the target's three, the yaw,
/// the pitch, the logarithm of the distance, and the field of view.
type Pose = [f64; 7];
const YAW: usize = 3;

#[derive(Clone, Copy)]
pub struct Camera {
    pub eye: DVec3,
    pub target: DVec3,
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
        let [x, y, z, yaw, pitch, log_distance, fov] = pose_now(picture, aspect);
        let (yaw, pitch) = (yaw + picture.orbit.yaw, (pitch + picture.orbit.pitch).clamp(-MAX_PITCH, MAX_PITCH));
        let forward = -DVec3::new(yaw.sin() * pitch.cos(), pitch.sin(), yaw.cos() * pitch.cos());
        Camera::looking(DVec3::new(x, y, z), forward, (log_distance - picture.orbit.zoom).exp(), lens_of(fov, aspect))
    }

    /// `forward` has length 1.
    fn looking(target: DVec3, forward: DVec3, distance: f64, lens: DVec2) -> Camera {
        let [right, up] = sides(forward);
        Camera { eye: target - forward * distance, target, right, up, forward, lens, near: distance * 1e-3 }
    }

    pub fn fov_degrees(&self) -> f64 {
        2.0 * self.lens.y.atan().to_degrees()
    }

    /// From 0 to 1 across the picture, with y down. None behind the camera.
    pub fn place_of(&self, point: DVec3) -> Option<DVec2> {
        let offset = point - self.eye;
        let ahead = Some(offset.dot(self.forward)).filter(|&ahead| ahead > self.near)?;
        Some(0.5 + 0.5 * DVec2::new(offset.dot(self.right), -offset.dot(self.up)) / self.lens / ahead)
    }

    /// As [`vortica_ir::Inputs::camera`].
    pub fn inputs(&self) -> [[f32; 3]; 4] {
        [self.eye, self.forward, self.right * self.lens.x, self.up * self.lens.y].map(|vector| vector.as_vec3().into())
    }
}

fn lens_of(fov_degrees: f64, aspect: f64) -> DVec2 {
    (fov_degrees.clamp(1.0, 170.0).to_radians() / 2.0).tan() * DVec2::new(aspect, 1.0)
}

fn pose_now(picture: &Picture, aspect: f64) -> Pose {
    let keys = &picture.panel.camera;
    if keys.len() < 2 {
        return pose_at(picture, keys.first(), aspect);
    }
    let mut poses: Vec<Pose> = keys.iter().map(|key| pose_at(picture, Some(key), aspect)).collect();
    // The camera goes the shorter way round.
    for k in 1..poses.len() {
        poses[k][YAW] -= ((poses[k][YAW] - poses[k - 1][YAW]) / TAU).round() * TAU;
    }
    std::array::from_fn(|number| {
        let points: Vec<_> = keys.iter().zip(&poses).map(|(key, pose)| (key.frame.into(), pose[number])).collect();
        path::value_at(&points, picture.frame.into())
    })
}

fn pose_at(picture: &Picture, key: Option<&CameraKey>, aspect: f64) -> Pose {
    let [low, high] = if picture.panel.is_3d() { picture.space() } else { [DVec3::ZERO, DVec3::ONE] };
    let fov = key.and_then(|key| key.fov).map_or(DEFAULT_FOV_DEGREES, |fov| picture.number(fov));
    let target = key.and_then(|key| key.target).map_or(low.midpoint(high), |target| picture.point(target));
    let given = key.and_then(|key| key.position).map(|position| picture.point(position) - target);
    let has_axes = picture.panel.layers.iter().any(|layer| matches!(layer.shape, vortica_ir::LayerShape::Axes { .. }));
    let framed = || framing(high - low, lens_of(fov, aspect)) * if has_axes { ROOM_FOR_AXES } else { 1.02 };
    let offset = given.filter(|offset| offset.length() > 0.0).unwrap_or_else(framed);
    let (yaw, pitch) = (offset.x.atan2(offset.z), offset.y.atan2(offset.x.hypot(offset.z)));
    [target.x, target.y, target.z, yaw, pitch, offset.length().ln(), fov]
}

fn sides(forward: DVec3) -> [DVec3; 2] {
    let right = forward.cross(DVec3::Y).normalize_or(DVec3::X);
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
    back * (0..8).map(distance).fold(0.0, f64::max)
}
