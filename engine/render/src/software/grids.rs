//! Paints images and contours. The shaders of those names explain their measures.

use glam::{DVec2, UVec2, UVec3, Vec4};
use vortica_ir::Levels;

use super::layers::{Brush, saturate};
use super::sheet::Sheet;
use super::texels::Texels;
use super::values::Values;
use crate::Scale;
use crate::grid::GridFit;
use crate::sight::Sight;
use crate::view::PixelRect;

/// A [`GridFit`] in plain numbers, for use at each pixel.
pub struct Fit {
    area: PixelRect,
    first_cell: UVec2,
    cells_per_texel: UVec2,
    texels: UVec2,
    scale: DVec2,
    shift: DVec2,
    is_reduced: bool,
    is_interpolated: bool,
}

impl Fit {
    /// Nothing if none of the grid is in view.
    pub fn of(brush: &Brush) -> Option<Fit> {
        let fit = GridFit::new(&Sight::known(brush.picture, brush.viewport), brush.layer);
        Some(Fit {
            area: fit.area.known()?,
            first_cell: fit.first_cell.whole(),
            cells_per_texel: fit.cells_per_texel.whole(),
            texels: fit.texels.whole(),
            scale: fit.scale.known(),
            shift: fit.shift.known(),
            is_reduced: fit.is_reduced.holds(),
            is_interpolated: fit.is_interpolated.holds(),
        })
    }
}

/// With what `texel` makes of the mean of each block of cells.
fn resolved(values: &Values, fit: &Fit, texel: impl Fn(glam::DVec4) -> Vec4) -> Texels {
    let shape = UVec3::from(values.shape).truncate();
    Texels::new(fit.texels, |place| {
        let first = fit.first_cell + place * fit.cells_per_texel;
        texel(values.block_mean(first, fit.cells_per_texel.min(shape - first)))
    })
}

pub fn image(brush: &Brush, sheet: &mut Sheet, fit: &Fit) {
    let colors = &brush.colors;
    let texels = resolved(&colors.values, fit, |value| colors.texel(value));
    sheet.fill(&fit.area.corners(), 0.0, |pixel| match pixel * fit.scale + fit.shift {
        place if fit.is_reduced => colors.light_of(texels.mean_around(place, fit.scale.abs()), 0.1),
        place if fit.is_interpolated => colors.light_of(texels.bilinear(place), 0.5),
        place => colors.light_of(texels.nearest(place), 0.5),
    });
}

/// The value at a pixel, and its slope for each pixel. Near a NaN they are NaN.
fn height_at(texels: &Texels, fit: &Fit, pixel: DVec2) -> (f64, DVec2) {
    let (place, last) = (pixel * fit.scale + fit.shift - 0.5, texels.size - 1);
    let first = place.as_uvec2().min(last.saturating_sub(UVec2::ONE));
    let [a, b, c, d] =
        [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE].map(|it| f64::from(texels.at((first + it).min(last)).x));
    let share = place - first.as_dvec2();
    let slope = DVec2::new(b - a, c - a) + (d - c - b + a) * DVec2::new(share.y, share.x);
    (a + (b - a) * share.x + slope.y * share.y, slope * fit.scale)
}

/// `scale` is the range that a count of levels divides.
pub fn contours(brush: &Brush, sheet: &mut Sheet, fit: &Fit, levels: &Levels, scale: Scale, width: f64) {
    let texels = resolved(&brush.subject, fit, |value| Vec4::splat(value.x.clamp(-1e37, 1e37) as f32));
    let nearest_level = |value: f64| match levels {
        Levels::Count(count) => {
            let count = Some(brush.picture.number(*count).floor()).filter(|&count| count >= 1.0)?;
            Some(scale.value_at((scale.share_of(value) * (count + 1.0)).round().clamp(1.0, count) / (count + 1.0)))
        }
        Levels::Given(_) => {
            let levels = (0..brush.detail.elements()).map(|k| brush.detail.get(k, 0)).filter(|level| level.is_finite());
            levels.min_by(|a, b| (a - value).abs().total_cmp(&(b - value).abs()))
        }
    };
    sheet.fill(&fit.area.corners(), 0.0, |pixel| {
        let (value, slope) = height_at(&texels, fit, pixel);
        let Some(level) = nearest_level(value) else { return Vec4::ZERO };
        let distance = (value - level).abs() / slope.length();
        let coverage = saturate(width.max(1.0) / 2.0 + 0.5 - distance) * saturate(width);
        let beyond = || pixel + slope.normalize() * if value < level { 1.0 } else { -1.0 } * (1.25 * distance + 0.5);
        match coverage > 0.0 && (height_at(&texels, fit, beyond()).0 < level) != (value < level) {
            true => brush.light_in_box(brush.viewport.to_point(pixel)) * coverage,
            false => Vec4::ZERO,
        }
    });
}
