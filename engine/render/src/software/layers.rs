//! Paints each kind of 2D layer. The shader of the same name explains its measures.

use glam::{DVec2, DVec3, UVec3, Vec4};
use vortica_ir::{Layer, LayerShape};

use super::colors::Colors;
use super::sheet::Sheet;
use super::values::Values;
use crate::view::Viewport;
use crate::{Picture, shapes};

/// A mesh is painted in bands of so many pixels, whose samples take 64 bytes each.
const MAX_SAMPLED_PIXELS: f64 = 250_000.0;
const MIN_RADIUS: f64 = 0.75;
const WIRE_WIDTH: f64 = 1.25;
/// From a pixel's centre, as multisampling has them.
const SAMPLES: [[f64; 2]; 4] = [[-0.125, -0.375], [0.375, -0.125], [-0.375, 0.125], [0.125, 0.375]];

/// One layer, with its numbers.
pub struct Brush<'a> {
    pub picture: &'a Picture<'a>,
    pub layer: &'a Layer,
    pub viewport: &'a Viewport,
    pub colors: Colors,
    pub subject: Values,
    pub detail: Values,
    pub count: usize,
}

fn saturate(value: f64) -> f32 {
    value.clamp(0.0, 1.0) as f32
}

impl Brush<'_> {
    /// `settle` steadies the range of the lengths of arrows.
    pub fn paint(&self, sheet: &mut Sheet, settle: impl FnOnce(DVec2) -> DVec2) {
        let (picture, points) = (self.picture, self.subject.elements().min(self.count));
        let faces = self.detail.elements().min(self.count);
        match self.layer.shape {
            LayerShape::Image { smooth, bounds } => {
                self.image(sheet, self.viewport.box_of(picture, bounds), picture.flag(smooth))
            }
            LayerShape::Particles { additive, .. } => (0..points).for_each(|k| self.disc(sheet, k, None, additive)),
            LayerShape::Circle { width, .. } => self.disc(sheet, 0, Some(picture.number(width)), false),
            LayerShape::Arrows { every, scale, bounds, .. } => {
                let scale =
                    scale.map(|scale| picture.number(scale)).ok_or_else(|| settle(self.subject.extremes(usize::MAX)).y);
                let every = shapes::arrow_spacing(picture, every, self.subject.shape);
                self.arrows(sheet, self.viewport.box_of(picture, bounds), every, scale);
            }
            LayerShape::Lines { ref pairs, width, .. } => {
                for k in 0..if pairs.is_some() { faces } else { points.saturating_sub(1) } {
                    let Some(ends) = (if pairs.is_some() { self.corners(k) } else { Some([k, k + 1]) }) else {
                        continue;
                    };
                    stroke(
                        sheet,
                        ends.map(|end| self.pixel(end)),
                        ends.map(|end| self.light(end, k)),
                        picture.number(width),
                    );
                }
            }
            LayerShape::Segment { width, .. } => {
                let ends = [self.pixel(0), self.viewport.to_pixel(self.detail.point(0))];
                stroke(sheet, ends, [self.colors.light(0); 2], picture.number(width));
            }
            LayerShape::Mesh { wireframe, .. } => self.mesh(sheet, faces, picture.flag(wireframe)),
            _ => {}
        }
    }

    fn pixel(&self, vertex: usize) -> DVec2 {
        self.viewport.to_pixel(self.subject.point(vertex))
    }

    fn light(&self, vertex: usize, face: usize) -> Vec4 {
        self.colors.light(if self.layer.is_colored_by_element { face } else { vertex })
    }

    /// Nothing if one of them is no vertex.
    fn corners<const N: usize>(&self, face: usize) -> Option<[usize; N]> {
        let corners: [f64; N] = std::array::from_fn(|k| self.detail.get(face, k));
        let vertices = 0.0..self.subject.elements() as f64;
        corners.iter().all(|corner| vertices.contains(corner)).then(|| corners.map(|corner| corner as usize))
    }

    fn image(&self, sheet: &mut Sheet, corners: [DVec2; 2], is_smooth: bool) {
        let ([start, end], shape) =
            (corners.map(|corner| self.viewport.to_pixel(corner)), UVec3::from(self.colors.values.shape).truncate());
        let texels: Vec<Vec4> = (0..self.colors.values.elements()).map(|cell| self.colors.texel(cell)).collect();
        let texel = |place: DVec2| {
            let cell = place.as_uvec2().min(shape - 1);
            texels[cell.x as usize * shape.y as usize + cell.y as usize]
        };
        sheet.fill(&[start, end], 0.0, |pixel| {
            let place = (pixel - start) / (end - start) * shape.as_dvec2();
            if !is_smooth {
                return self.colors.light_of(texel(place));
            }
            let (first, weight) = ((place - 0.5).floor(), (place - 0.5).fract_gl().as_vec2());
            let row = |first: DVec2| texel(first).lerp(texel(first + DVec2::X), weight.x);
            self.colors.light_of(row(first).lerp(row(first + DVec2::Y), weight.y))
        });
    }

    fn disc(&self, sheet: &mut Sheet, k: usize, ring_width: Option<f64>, is_additive: bool) {
        let (centre, radius) = (self.pixel(k), self.detail.get(k, 0) * self.viewport.scale.y.abs());
        if !(radius > 0.0 && radius.is_finite()) {
            return;
        }
        let shown = radius.max(MIN_RADIUS);
        let light = self.colors.light(k) * (radius / shown).powi(2) as f32;
        let light = if is_additive { light.with_w(0.0) } else { light };
        sheet.fill(&[centre], shown + 0.5 + ring_width.unwrap_or(0.0) / 2.0, |pixel| {
            let outside = pixel.distance(centre) - shown;
            light * saturate(0.5 - ring_width.map_or(outside, |width| outside.abs() - width / 2.0))
        });
    }

    /// `scale` is the one given, or else the length of the longest vector.
    fn arrows(&self, sheet: &mut Sheet, [low, high]: [DVec2; 2], every: u32, scale: Result<f64, f64>) {
        let shape = UVec3::from(self.subject.shape).truncate();
        let (counts, cell) = ((shape + every - 1) / every, (high - low) / shape.as_dvec2());
        let (margin, gap) =
            ((shape - (counts - 1) * every) / 2, (cell * self.viewport.scale).abs().min_element() * f64::from(every));
        let scale = scale.map_or_else(|longest| 1.1 * gap / longest, |scale| scale * self.viewport.scale.y.abs());
        for k in 0..counts.element_product() {
            let index = margin + glam::UVec2::new(k / counts.y, k % counts.y) * every;
            let element = index.x as usize * shape.y as usize + index.y as usize;
            let middle = self.viewport.to_pixel(low + (index.as_dvec2() + 0.5) * cell);
            arrow(
                sheet,
                middle,
                self.subject.point(element) * scale * self.viewport.scale.signum(),
                gap,
                self.colors.light(element),
            );
        }
    }

    /// Each sample is painted on its own, so that no seam shows between triangles.
    fn mesh(&self, sheet: &mut Sheet, faces: usize, is_wireframe: bool) {
        let size = self.viewport.target_size;
        let rows = (MAX_SAMPLED_PIXELS / size.x).floor().clamp(1.0, size.y);
        for top in (0..size.y as u32).step_by(rows as usize) {
            let band = [f64::from(top), size.y.min(f64::from(top) + rows)];
            self.mesh_between(sheet, band, faces, is_wireframe);
        }
    }

    fn mesh_between(&self, sheet: &mut Sheet, [top, bottom]: [f64; 2], faces: usize, is_wireframe: bool) {
        let width = self.viewport.target_size.x;
        let mut samples = vec![[Vec4::ZERO; 4]; (width * (bottom - top)) as usize];
        let at = |pixel: DVec2| (pixel.y - top) as usize * width as usize + pixel.x as usize;
        for (face, corners) in (0..faces).filter_map(|face| Some((face, self.corners::<3>(face)?))) {
            let ([a, b, c], lights) = (corners.map(|k| self.pixel(k)), corners.map(|k| self.light(k, face)));
            let (edges, area) = ([(b, c), (c, a), (a, b)], (b - a).perp_dot(c - a));
            let heights = area.abs() / DVec3::from(edges.map(|(from, to)| from.distance(to)));
            let (low, high) = (a.min(b).min(c) - 1.0, a.max(b).max(c) + 1.0);
            sheet.fill(&[low.with_y(low.y.clamp(top, bottom)), high.with_y(high.y.clamp(top, bottom))], 0.0, |pixel| {
                for (sample, offset) in samples[at(pixel)].iter_mut().zip(SAMPLES) {
                    let weights =
                        DVec3::from(edges.map(|(from, to)| (to - from).perp_dot(pixel + DVec2::from(offset) - from)))
                            / area;
                    if weights.cmpge(DVec3::ZERO).all()
                        && (!is_wireframe || (weights * heights).min_element() < WIRE_WIDTH)
                    {
                        let light: Vec4 = (0..3).map(|k| lights[k] * weights[k] as f32).sum();
                        *sample = light + *sample * (1.0 - light.w);
                    }
                }
                Vec4::ZERO
            });
        }
        sheet.fill(&[DVec2::new(0.0, top), DVec2::new(width, bottom)], 0.0, |pixel| {
            samples[at(pixel)].iter().sum::<Vec4>() / 4.0
        });
    }
}

fn stroke(sheet: &mut Sheet, ends @ [start, end]: [DVec2; 2], [first, last]: [Vec4; 2], width: f64) {
    let reach = width.max(1.0) / 2.0 + 0.5;
    sheet.fill(&ends, reach, |pixel| {
        let share =
            ((pixel - start).dot(end - start) / start.distance_squared(end).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        first.lerp(last, share as f32) * saturate(width) * saturate(reach - pixel.distance(start.lerp(end, share)))
    });
}

/// `vector` and `gap` are in pixels.
fn arrow(sheet: &mut Sheet, middle: DVec2, vector: DVec2, gap: f64, light: Vec4) {
    let Some(forward) = vector.try_normalize() else { return };
    let span = vector.length();
    let (head, light) = ((0.5 * span).min(0.36 * gap), light * saturate(span / 3.0));
    let (shaft, tip) = ((0.11 * head).max(0.5), middle + vector / 2.0);
    sheet.fill(&[tip, tip - vector], 0.45 * head + shaft + 2.0, |pixel| {
        let from_tip = DVec2::new((tip - pixel).dot(forward), (tip - pixel).perp_dot(forward).abs());
        let outside_head = from_tip.dot(DVec2::new(-0.42, 1.0).normalize()).max(from_tip.x - head);
        let outside = outside_head.min((from_tip.y - shaft).max(from_tip.x - span).max(0.5 * head - from_tip.x));
        let coverage = saturate(0.5 - outside);
        light * coverage + Vec4::W * light.w * 0.45 * saturate(1.5 - outside) * (1.0 - coverage)
    });
}
