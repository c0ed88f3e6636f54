//! The sun and the sky.

use glam::DVec3;

use crate::passes::uniforms::LightingUniform;
use crate::score::{Num, Vector};
use crate::sight::{Eye, Sight};

/// From above, the left and the front.
const DEFAULT_DIRECTION: DVec3 = DVec3::new(-0.45, 0.8, 0.5);
const DEFAULT_COLOR: DVec3 = DVec3::new(1.0, 0.97, 0.92);
/// Dark enough for glowing particles and light ink.
const DEFAULT_SKY: DVec3 = DVec3::new(0.13, 0.17, 0.26);
const DEFAULT_SOFTNESS_DEGREES: f64 = 8.0;
/// In radii of the scene: how far away the sun is, and how far to each side its shadow map reaches.
const SUN_DISTANCE: f64 = 64.0;
const SHADOW_REACH: f64 = 1.4;

/// With a shadow map of that many texels a side.
pub fn lighting(sight: &Sight, shadow_side: Num) -> LightingUniform {
    let (light, (centre, radius)) = (&sight.module.drawing.light, ball_around(sight));
    let color = |given: Option<_>, default: DVec3| given.map_or(default.into(), |color| sight.color(color));
    let amount = |given: Option<_>, default: f64| given.map_or(default.into(), |it| sight.number(it).clamp(0, 1e3));
    let direction = light.direction.map_or(DEFAULT_DIRECTION.into(), |axes| Vector(axes.map(|it| sight.number(it))));
    let sky = color(light.sky, DEFAULT_SKY);
    let hue = (sky.to_light() + 1e-3) / (sky.to_light().greatest() + 1e-3);
    LightingUniform {
        sun: sun(centre, direction.normalized_or(DEFAULT_DIRECTION.normalize()), radius),
        color: color(light.color, DEFAULT_COLOR).to_light() * 0.85 * amount(light.strength, 1.0),
        softness: (amount(light.softness, DEFAULT_SOFTNESS_DEGREES).min(60) * 0.5f64.to_radians()).tan(),
        sky,
        texel: radius * (2.0 * SHADOW_REACH) / shadow_side,
        ambient: (hue * 0.35 + 0.65) * 0.4 * amount(light.ambient, 1.0),
        radius,
        centre,
        shadowing: light.has_shadows.map_or(Num::ONE, |flag| sight.flag(flag)),
    }
}

/// The centre and the radius of what matters of the scene. One that sets a camera and no view is wherever the camera
/// first looks.
fn ball_around(sight: &Sight) -> (Vector<3>, Num) {
    if sight.panel.depth.is_some() || sight.panel.camera.is_empty() {
        let [low, high] = sight.space();
        return ((low + high) / 2, (high - low).length() / 2);
    }
    let first = sight.first_camera();
    (first.target, first.reach() * 1.3)
}

fn sun(centre: Vector<3>, toward: Vector<3>, radius: Num) -> Eye {
    let (forward, distance) = (toward * -1, radius * SUN_DISTANCE);
    let right = forward.cross(DVec3::Y.into()).normalized_or(DVec3::X);
    Eye {
        place: centre + toward * distance,
        target: centre,
        basis: [right, right.cross(forward), forward],
        lens: Vector::splat(SHADOW_REACH / SUN_DISTANCE),
        near: distance * 1e-3,
    }
}
