//! Pixels in linear light.

use std::sync::LazyLock;

use glam::{DVec2, UVec2, Vec3, Vec4};

use crate::view::PixelRect;

/// Enough that the darkest step of sRGB spans several.
const LIGHT_LEVELS: usize = 1 << 14;

static ENCODED: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let encode = |light: f64| if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
    (0..=LIGHT_LEVELS).map(|level| (encode(level as f64 / LIGHT_LEVELS as f64) * 255.0).round() as u8).collect()
});

pub fn to_light(color: Vec3) -> Vec3 {
    color.map(|channel| if channel <= 0.04045 { channel / 12.92 } else { ((channel + 0.055) / 1.055).powf(2.4) })
}

pub struct Sheet {
    width: u32,
    light: Vec<Vec3>,
    /// Nothing is painted outside it.
    area: Option<PixelRect>,
}

impl Sheet {
    pub fn new([width, height]: [u32; 2], background: [f64; 3], area: Option<PixelRect>) -> Sheet {
        let background = to_light(Vec3::from(background.map(|channel| channel as f32)));
        Sheet { width, light: vec![background; width as usize * height as usize], area }
    }

    /// Blends what `shade` gives, as premultiplied light, for the centre of each pixel in the box around the points.
    pub fn fill(&mut self, points: &[DVec2], margin: f64, mut shade: impl FnMut(DVec2) -> Vec4) {
        let Some(area) = self.area.filter(|_| points.iter().all(|point| point.is_finite())) else { return };
        let low = points.iter().copied().fold(DVec2::INFINITY, DVec2::min) - margin;
        let high = points.iter().copied().fold(DVec2::NEG_INFINITY, DVec2::max) + margin;
        let (start, end) =
            (low.round().as_uvec2().max(area.origin), high.round().as_uvec2().min(area.origin + area.size));
        for y in start.y..end.y {
            for x in start.x..end.x {
                let (light, pixel) =
                    (shade(UVec2::new(x, y).as_dvec2() + 0.5), y as usize * self.width as usize + x as usize);
                self.light[pixel] = (light.truncate() + self.light[pixel] * (1.0 - light.w)).min(Vec3::ONE);
            }
        }
    }

    pub fn into_rgba(self) -> Vec<u8> {
        let encode = |light: f32| ENCODED[((light * LIGHT_LEVELS as f32 + 0.5) as usize).min(LIGHT_LEVELS)];
        self.light.into_iter().flat_map(|light| [encode(light.x), encode(light.y), encode(light.z), u8::MAX]).collect()
    }
}
