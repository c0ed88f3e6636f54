//! Pixels in premultiplied linear light.

use std::sync::LazyLock;

use glam::{DVec2, UVec2, Vec3, Vec4};

use super::texels::Texels;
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

/// As sRGB with straight alpha. Light that was added hides nothing, but a file needs an alpha to show it.
pub fn encoded(light: Vec4) -> [u8; 4] {
    let alpha = light.max_element();
    let level =
        |channel: f32| ENCODED[((channel / alpha.max(1e-6) * LIGHT_LEVELS as f32 + 0.5) as usize).min(LIGHT_LEVELS)];
    [level(light.x), level(light.y), level(light.z), (alpha * 255.0 + 0.5) as u8]
}

pub struct Sheet {
    pub light: Texels,
    /// Nothing is painted outside it.
    pub area: Option<PixelRect>,
}

impl Sheet {
    pub fn new(size: UVec2, backdrop: Vec4) -> Sheet {
        Sheet { light: Texels::filled(size, backdrop), area: Some(PixelRect { origin: UVec2::ZERO, size }) }
    }

    /// Blends what `shade` gives for the centre of each pixel in the box around the points.
    pub fn fill(&mut self, points: &[DVec2], margin: f64, mut shade: impl FnMut(DVec2) -> Vec4) {
        self.change(points, margin, |pixel, before| {
            let light = shade(pixel);
            (light + before * (1.0 - light.w)).min(Vec4::ONE)
        });
    }

    /// The same, but `shade` is given what is there, and replaces it.
    pub fn change(&mut self, points: &[DVec2], margin: f64, mut shade: impl FnMut(DVec2, Vec4) -> Vec4) {
        let Some(area) = self.area.filter(|_| points.iter().all(|point| point.is_finite())) else { return };
        let low = points.iter().copied().fold(DVec2::INFINITY, DVec2::min) - margin;
        let high = points.iter().copied().fold(DVec2::NEG_INFINITY, DVec2::max) + margin;
        let (start, end) =
            (low.round().as_uvec2().max(area.origin), high.round().as_uvec2().min(area.origin + area.size));
        for y in start.y..end.y {
            for x in start.x..end.x {
                let light = self.light.at_mut(UVec2::new(x, y));
                *light = shade(UVec2::new(x, y).as_dvec2() + 0.5, *light);
            }
        }
    }

    /// Writes the mean of each square of samples into its place among rows of RGBA that are `width` pixels long.
    pub fn develop(&self, rgba: &mut [[u8; 4]], width: u32, place: PixelRect) {
        let side = self.light.size.x / place.size.x;
        for y in 0..place.size.y {
            let row = &mut rgba[(place.origin.y + y) as usize * width as usize + place.origin.x as usize..];
            for (x, pixel) in (0..place.size.x).zip(row) {
                let mut total = Vec4::ZERO;
                for down in side * y..side * (y + 1) {
                    total +=
                        (side * x..side * (x + 1)).map(|across| self.light.at(UVec2::new(across, down))).sum::<Vec4>();
                }
                *pixel = encoded(total / (side * side) as f32);
            }
        }
    }
}
