//! Turns a layer's values into light.

use std::f64::consts::TAU;

use glam::{DVec2, DVec4, Vec3, Vec4};
use vortica_ir::Layer;

use super::sheet::to_light;
use super::values::Values;
use crate::range::{self, Coloring};
use crate::{Picture, Scale, colormap};

const MAGENTA: Vec4 = Vec4::new(1.0, 0.0, 1.0, 1.0);

/// A range never reaches farther past the data than this share of the data's own span.
const MOST_SLACK: f64 = 0.5;

/// A range that widens at once and narrows slowly.
#[derive(Default)]
pub struct Held(DVec2);

impl Held {
    pub fn settle(&mut self, scale: Scale, memory: f32) -> Scale {
        let (outward, found) = (DVec2::new(-1.0, 1.0), DVec2::from(scale.ends.map(|end| scale.warped(end))));
        let slack = (((self.0 - found) * outward).max(DVec2::ZERO) * f64::from(memory))
            .min(DVec2::splat(MOST_SLACK * (found.y - found.x)));
        self.0 = if slack.is_finite() { found + slack * outward } else { found };
        if self.0 == found { scale } else { Scale { ends: self.0.to_array().map(|end| scale.unwarped(end)), ..scale } }
    }
}

pub struct Colors {
    pub values: Values,
    pub scale: Scale,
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
        settle: impl FnOnce(Scale) -> Scale,
    ) -> Colors {
        let is_logarithmic = picture.flag(layer.is_logarithmic);
        let scale = if range::follows_data(picture.module, layer) {
            let is_counted = range::indices(layer).is_none() || layer.is_colored_by_element;
            settle(values.extremes(if is_counted { count } else { usize::MAX }, is_logarithmic))
        } else {
            Scale { ends: range::given(layer, |end| picture.number(end)), is_logarithmic }
        };
        let level = |k: u32| {
            let color = colormap::sample(layer.colormap, k as f32 / (colormap::LEVELS - 1) as f32);
            to_light(Vec4::from(color.map(f32::from)).truncate() / 255.0)
        };
        let (opacity, levels) = (picture.fraction(layer.opacity) as f32, (0..colormap::LEVELS).map(level).collect());
        Colors { values, scale, coloring: Coloring::of(layer), opacity, levels }
    }

    fn level(&self, value: f64) -> f32 {
        self.scale.share_of(value).clamp(0.0, 1.0) as f32
    }

    pub fn colormap(&self, level: f32) -> Vec3 {
        self.levels[(level * (colormap::LEVELS - 1) as f32).round() as usize]
    }

    /// What smoothing blends: a scalar's level and whether it is NaN, or else sRGB times alpha.
    pub fn texel(&self, value: DVec4) -> Vec4 {
        match self.coloring {
            Coloring::Scalar if value.is_nan() => Vec4::Y,
            Coloring::Scalar => Vec4::X * self.level(value.x),
            _ if value.is_nan() => MAGENTA,
            Coloring::Complex => {
                let turns = (value.y.atan2(value.x) / TAU) as f32;
                let hue = ((turns + Vec3::new(3.0, 2.0, 1.0) / 3.0).fract_gl() * 6.0 - 3.0).abs() - 1.0;
                (hue.clamp(Vec3::ZERO, Vec3::ONE) * self.level(value.x.hypot(value.y))).extend(1.0)
            }
            Coloring::Rgb | Coloring::Rgba => value.as_vec4(),
        }
    }

    /// Premultiplied. It shows a NaN if more than that share of the texel is one.
    pub fn light_of(&self, texel: Vec4, most_nan: f32) -> Vec4 {
        self.opacity
            * match self.coloring {
                Coloring::Scalar if texel.y > most_nan => MAGENTA,
                Coloring::Scalar => self.colormap((texel.x / (1.0 - texel.y)).min(1.0)).extend(1.0),
                _ => to_light(texel.truncate() / texel.w.max(1e-4)).extend(1.0) * texel.w,
            }
    }

    pub fn light(&self, element: usize) -> Vec4 {
        self.light_of(self.texel(self.values.value(element)), 0.5)
    }
}
