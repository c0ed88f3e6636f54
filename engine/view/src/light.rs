//! The sun and the sky.

use glam::DVec3;

use crate::Picture;

/// From above, the left and the front.
const DEFAULT_DIRECTION: DVec3 = DVec3::new(-0.45, 0.8, 0.5);
const DEFAULT_COLOR: DVec3 = DVec3::new(1.0, 0.97, 0.92);
/// Dark enough for glowing particles and light ink.
const DEFAULT_SKY: DVec3 = DVec3::new(0.13, 0.17, 0.26);
const DEFAULT_SOFTNESS_DEGREES: f64 = 8.0;

/// Colours but the sky's are in linear light.
pub struct Lighting {
    /// Of length 1.
    pub toward_sun: DVec3,
    pub sun: DVec3,
    /// The tangent of half the sun's width.
    pub softness: f64,
    pub has_shadows: bool,
    /// As it shows overhead, in sRGB.
    pub sky: DVec3,
    /// What the sky gives a surface that faces up.
    pub ambient: DVec3,
}

/// From sRGB.
pub fn to_light(color: DVec3) -> DVec3 {
    color.map(|channel| if channel <= 0.04045 { channel / 12.92 } else { ((channel + 0.055) / 1.055).powf(2.4) })
}

impl Lighting {
    pub fn new(picture: &Picture) -> Lighting {
        let light = &picture.module.drawing.light;
        let color = |given: Option<_>, default| given.map_or(default, |color| picture.color(color));
        let amount = |given: Option<_>, default: f64| given.map_or(default, |it| picture.number(it).max(0.0)).min(1e3);
        let (sky, direction) = (color(light.sky, DEFAULT_SKY), light.direction.map(|it| picture.point(it)));
        let hue = (to_light(sky) + 1e-3) / (to_light(sky).max_element() + 1e-3);
        Lighting {
            toward_sun: direction.and_then(DVec3::try_normalize).unwrap_or(DEFAULT_DIRECTION.normalize()),
            sun: to_light(color(light.color, DEFAULT_COLOR)) * 0.85 * amount(light.strength, 1.0),
            softness: (amount(light.softness, DEFAULT_SOFTNESS_DEGREES).min(60.0).to_radians() / 2.0).tan(),
            has_shadows: light.has_shadows.is_none_or(|flag| picture.flag(flag)),
            sky,
            ambient: DVec3::ONE.lerp(hue, 0.35) * 0.4 * amount(light.ambient, 1.0),
        }
    }
}
