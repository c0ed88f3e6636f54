//! Turns a layer's values into light.

use super::sheet::to_light;
use super::values::Values;
use crate::source::{self, Coloring};
use crate::{Picture, colormap, range};
use glam::{DVec2, Vec3, Vec4};
use std::f64::consts::TAU;
use vortica_ir::Layer;

const MAGENTA: Vec4 = Vec4::new(1.0, 0.0, 1.0, 1.0);

/// A range never reaches farther past the data than this share of the data's own span.
const MOST_SLACK: f64 = 0.5;

/// A range that widens at once and narrows slowly.
#[derive(Default)]
pub struct Held(DVec2);

impl Held {
    pub fn settle(&mut self, found: DVec2, memory: f32) -> DVec2 {
        let outward = DVec2::new(-1.0, 1.0);
        let slack = (((self.0 - found) * outward).max(DVec2::ZERO) * f64::from(memory))
            .min(DVec2::splat(MOST_SLACK * (found.y - found.x)));
        self.0 = if slack.is_finite() { found + slack * outward } else { found };
        self.0
    }
}

pub struct Colors {
    pub values: Values,
    pub range: DVec2,
    coloring: Coloring,
    opacity: f32,
    /// The colormap, in linear light.
    levels: Vec<Vec3>,
}

impl Colors {
    pub fn new(
        picture: &Picture,
        layer: &Layer,
        values: Values,
        count: usize,
        settle: impl FnOnce(DVec2) -> DVec2,
    ) -> Colors {
        let range = if range::follows_data(picture, layer) {
            let is_counted = source::indices(layer).is_none() || layer.is_colored_by_element;
            settle(values.extremes(if is_counted { count } else { usize::MAX }))
        } else {
            layer.range.map_or(DVec2::Y, |ends| ends.map(|end| picture.number(end)).into())
        };
        let level = |k: u32| {
            let color = colormap::sample(layer.colormap, k as f32 / (colormap::LEVELS - 1) as f32);
            to_light(Vec4::from(color.map(f32::from)).truncate() / 255.0)
        };
        let (opacity, levels) = (picture.fraction(layer.opacity) as f32, (0..colormap::LEVELS).map(level).collect());
        Colors { values, range, coloring: Coloring::of(layer), opacity, levels }
    }

    fn level(&self, value: f64) -> f32 {
        let [low, high] = self.range.into();
        if low == high {
            f32::from(u8::from(value > high))
        } else {
            ((value - low) / (high - low)).clamp(0.0, 1.0) as f32
        }
    }

    pub fn colormap(&self, level: f32) -> Vec3 {
        self.levels[(level * (colormap::LEVELS - 1) as f32).round() as usize]
    }

    /// What smoothing blends: a scalar's level and whether it is NaN, or else sRGB times alpha.
    pub fn texel(&self, element: usize) -> Vec4 {
        let number = |component| self.values.get(element, component);
        let is_nan = (0..self.values.components).any(|component| number(component).is_nan());
        let channels = || Vec3::from([0, 1, 2].map(|k| number(k).clamp(0.0, 1.0) as f32)).extend(1.0);
        match self.coloring {
            Coloring::Scalar if is_nan => Vec4::Y,
            Coloring::Scalar => Vec4::X * self.level(number(0)),
            _ if is_nan => MAGENTA,
            Coloring::Complex => {
                let turns = (number(1).atan2(number(0)) / TAU) as f32;
                let hue = ((turns + Vec3::new(3.0, 2.0, 1.0) / 3.0).fract_gl() * 6.0 - 3.0).abs() - 1.0;
                (hue.clamp(Vec3::ZERO, Vec3::ONE) * self.level(number(0).hypot(number(1)))).extend(1.0)
            }
            Coloring::Rgb => channels(),
            Coloring::Rgba => channels() * number(3).clamp(0.0, 1.0) as f32,
        }
    }

    /// Premultiplied.
    pub fn light_of(&self, texel: Vec4) -> Vec4 {
        self.opacity
            * match self.coloring {
                Coloring::Scalar if texel.y > 0.5 => MAGENTA,
                Coloring::Scalar => self.colormap((texel.x / (1.0 - texel.y)).min(1.0)).extend(1.0),
                _ => to_light(texel.truncate() / texel.w.max(1e-4)).extend(1.0) * texel.w,
            }
    }

    pub fn light(&self, element: usize) -> Vec4 {
        self.light_of(self.texel(element))
    }
}
