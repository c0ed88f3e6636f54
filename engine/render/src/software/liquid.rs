//! Paints a 2D liquid, as `flat_liquid.wgsl` does and explains.

use glam::{DVec2, Vec3, Vec4};

use super::layers::{Brush, MIN_RADIUS, saturate};
use super::sheet::Sheet;
use super::texels::Texels;
use crate::spacing;

const DROP_REACH: f64 = 2.4;
const OUTLINE: f64 = 0.564;
const FULL: f64 = 1.15;
const DEPTH_TAPS: u32 = 64;
const DEPTH_REACH: f64 = 0.4;
const BEND: f64 = 0.012;

fn heights(brush: &Brush, block: u32) -> Texels {
    let mut sheet = Sheet::new((brush.viewport.size() + block - 1) / block, Vec4::ZERO);
    for k in 0..brush.subject.elements().min(brush.count) {
        let radius = brush.detail.get(k, 0) * brush.viewport.scale.y.abs();
        if radius > 0.0 && radius.is_finite() {
            let (centre, light) = (brush.pixel(k) / f64::from(block), brush.colors.light(k));
            let (reach, color) = (DROP_REACH * (radius / f64::from(block)).max(MIN_RADIUS), light / light.w.max(1e-6));
            let bump = |texel: DVec2| (1.0 - texel.distance_squared(centre) / (reach * reach)).max(0.0).powi(3) as f32;
            sheet.change(&[centre], reach, |texel, sum| sum + color.with_w(1.0) * bump(texel));
        }
    }
    sheet.light
}

pub fn paint(brush: &Brush, sheet: &mut Sheet, density: f64) {
    let (viewport, size) = (brush.viewport, brush.viewport.size());
    let [block, depth_block] = [spacing::block_side, spacing::depth_block_side].map(|side| side(size.into()).whole());
    let (heights, view_height) =
        (heights(brush, block), ((viewport.corners[1] - viewport.corners[0]) * viewport.scale).y.abs());
    let sums_at = |pixel: DVec2| heights.bilinear(pixel / f64::from(block));
    let height_at = |pixel: DVec2| f64::from(sums_at(pixel).w);
    let depths = Texels::new((size + depth_block - 1) / depth_block, |texel| {
        let tap = |k: f64| {
            let (up, across) = ((k + 0.5) / f64::from(DEPTH_TAPS), (k * 0.618034).fract() - 0.5);
            let offset = DVec2::new(across, -1.0) * up * up * DEPTH_REACH * view_height;
            saturate(height_at((texel.as_dvec2() + 0.5) * f64::from(depth_block) + offset))
        };
        Vec4::splat((0..DEPTH_TAPS).map(f64::from).map(tap).sum::<f32>() / DEPTH_TAPS as f32)
    });
    let (behind, step, opacity) =
        (sheet.light.clone(), f64::from(block), brush.picture.fraction(brush.layer.opacity) as f32);
    sheet.change(&[DVec2::ZERO, viewport.target_size], 0.0, |pixel, before| {
        let Some(sums) = Some(sums_at(pixel)).filter(|sums| sums.w > 0.05) else { return before };
        let rise =
            DVec2::from([DVec2::X, DVec2::Y].map(|way| height_at(pixel + way * step) - height_at(pixel - way * step)));
        let (steepness, above) = (rise.length().max(1e-6), f64::from(sums.w) - OUTLINE);
        let share = (above / (FULL - OUTLINE)).clamp(0.0, 1.0);
        let rim = 1.0 - share * share * (3.0 - 2.0 * share);
        let (tilt, depth) = (-rise / (steepness + 0.02) * rim, depths.bilinear(pixel / f64::from(depth_block)).x);
        let (seen, color): (_, Vec3) = (behind.bilinear(pixel - tilt * BEND * view_height), sums.truncate() / sums.w);
        let clearness = (-density as f32 * (0.16 + 0.45 * depth * depth)).exp();
        let body = (color * (1.25 - 0.9 * depth)).extend(1.0).lerp(seen * color.map(f32::sqrt).extend(1.0), clearness);
        let shine = 0.6 * saturate(tilt.dot(DVec2::new(-0.45, -0.89))).powi(3) + 0.1 * (rim * rim) as f32;
        before
            .lerp(body.lerp(Vec4::ONE, shine), saturate(above / steepness * 2.0 * step + 0.5) * opacity)
            .min(Vec4::ONE)
    });
}
