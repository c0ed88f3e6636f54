//! Paints lines of all kinds, and arrows. The shaders of those names explain their measures.

use glam::{DVec2, UVec2, UVec3, Vec4};

use super::layers::{Brush, saturate};
use super::sheet::Sheet;
use crate::sight::Sight;
use crate::spacing::Arrows;

/// In pixels.
pub struct Stroke {
    pub ends: [DVec2; 2],
    pub lights: [Vec4; 2],
    pub width: f64,
    pub is_round: bool,
}

impl Stroke {
    pub fn paint(&self, sheet: &mut Sheet) {
        let (&Stroke { ends: [start, end], lights: [first, last], width, is_round }, reach) =
            (self, self.width.max(1.0) / 2.0 + 0.5);
        sheet.fill(&self.ends, reach, |pixel| {
            let along = (pixel - start).dot(end - start) / start.distance_squared(end).max(f64::MIN_POSITIVE);
            let (share, is_on) = (along.clamp(0.0, 1.0), is_round || (along > 0.0 && along <= 1.0));
            let coverage = saturate(width) * saturate(reach - pixel.distance(start.lerp(end, share)));
            first.lerp(last, share as f32) * coverage * f32::from(u8::from(is_on))
        });
    }
}

pub fn streamlines(brush: &Brush, sheet: &mut Sheet, width: f64) {
    for k in 1..brush.subject.elements() {
        let points = [k - 1, k].map(|k| brush.subject.point(k));
        if points.iter().all(|point| point.is_finite()) {
            let (ends, lights) =
                (points.map(|it| brush.viewport.to_pixel(it)), points.map(|it| brush.light_in_box(it)));
            Stroke { ends, lights, width, is_round: false }.paint(sheet);
        }
    }
}

pub fn trails(brush: &Brush, sheet: &mut Sheet, width: f64) {
    let ([particles, slots, _], [low, high]) = (brush.subject.shape.map(|size| size as usize), brush.viewport.corners);
    let newest = brush.picture.frame.rem_euclid(slots as i32) as usize;
    for (particle, age) in (0..particles).flat_map(|particle| (1..slots).rev().map(move |age| (particle, age))) {
        let elements = [age, age - 1].map(|age| particle * slots + (newest + slots - age) % slots);
        let [first, second] = elements.map(|element| brush.subject.point(element));
        let has_leapt = (second - first).abs().cmpgt((high - low).abs() / 2.0).any();
        if elements.iter().all(|&element| brush.subject.get(element, 2) != 0.0) && !has_leapt {
            let light = brush.colors.light(particle);
            let lights = [age, age - 1].map(|age| light * (1.0 - age as f32 / (slots - 1) as f32).powi(2));
            Stroke { ends: elements.map(|element| brush.pixel(element)), lights, width, is_round: false }.paint(sheet);
        }
    }
}

/// `scale` is the one given, or else the length of the longest vector.
pub fn arrows(brush: &Brush, sheet: &mut Sheet, has_positions: bool, scale: Result<f64, f64>) {
    let (viewport, shape) = (brush.viewport, UVec3::from(brush.subject.shape).truncate());
    let Arrows { every, counts, gap } = Arrows::of(&Sight::known(brush.picture, viewport), brush.layer);
    let (every, counts, gap) = (every.whole(), counts.whole::<UVec3>(), gap.known());
    let (margin, [low, high]) =
        ((shape - (counts.truncate() - 1) * every) / 2, viewport.box_of(brush.picture, brush.layer));
    let scale = scale.map_or_else(|longest| 1.1 * gap / longest, |scale| scale * viewport.scale.y.abs());
    for k in (0..counts.element_product()).take(brush.count) {
        let index = margin + UVec2::new(k / counts.y, k % counts.y) * every;
        let element = index.x as usize * shape.y as usize + index.y as usize;
        let vector = brush.subject.point(element) * scale * viewport.scale.signum();
        let tip = match has_positions {
            true => viewport.to_pixel(brush.detail.point(element)) + vector,
            false => viewport.to_pixel(low + (index.as_dvec2() + 0.5) / shape.as_dvec2() * (high - low)) + vector / 2.0,
        };
        arrow(sheet, tip, vector, [gap, viewport.pixel], brush.colors.light(element));
    }
}

/// All lengths are in pixels. `halo` is one of the finished picture.
fn arrow(sheet: &mut Sheet, tip: DVec2, vector: DVec2, [gap, halo]: [f64; 2], light: Vec4) {
    let Some(forward) = vector.try_normalize() else { return };
    let span = vector.length();
    let (head, light) = ((0.5 * span).min(0.36 * gap), light * saturate(span / 3.0 / halo));
    let shaft = (0.11 * head).max(0.5 * halo);
    sheet.fill(&[tip, tip - vector], 0.45 * head + shaft + halo + 1.0, |pixel| {
        let from_tip = DVec2::new((tip - pixel).dot(forward), (tip - pixel).perp_dot(forward).abs());
        let outside_head = from_tip.dot(DVec2::new(-0.42, 1.0).normalize()).max(from_tip.x - head);
        let outside = outside_head.min((from_tip.y - shaft).max(from_tip.x - span).max(0.5 * head - from_tip.x));
        let coverage = saturate(0.5 - outside);
        light * coverage + Vec4::W * light.w * 0.45 * saturate(0.5 + halo - outside) * (1.0 - coverage)
    });
}
