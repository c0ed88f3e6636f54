//! Paints each kind of 2D layer. The shader of the same name explains its measures.

use glam::{DVec2, DVec3, Vec4};
use vortica_ir::{Layer, LayerShape};

use super::colors::Colors;
use super::sheet::Sheet;
use super::strokes::{self, Stroke};
use super::values::Values;
use super::{grids, liquid};
use crate::view::Viewport;
use crate::{Picture, Scale, range};

/// A mesh is painted in bands of so many pixels, whose samples take 64 bytes each.
const MAX_SAMPLED_PIXELS: f64 = 250_000.0;
pub const MIN_RADIUS: f64 = 0.75;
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

pub fn saturate(value: f64) -> f32 {
    value.clamp(0.0, 1.0) as f32
}

impl Brush<'_> {
    /// `settle` steadies the range of the lengths of arrows.
    pub fn paint(&self, sheet: &mut Sheet, settle: impl FnOnce(Scale) -> Scale) {
        let (picture, points) = (self.picture, self.subject.elements().min(self.count));
        let (faces, pixels) =
            (self.detail.elements().min(self.count), |width| picture.number(width) * self.viewport.pixel);
        let fit = || grids::Fit::of(self).into_iter();
        match self.layer.shape {
            LayerShape::Image { .. } => fit().for_each(|fit| grids::image(self, sheet, &fit)),
            LayerShape::Contours { ref levels, width, .. } => {
                let given = Scale { ends: range::given(self.layer, |end| picture.number(end)), ..self.colors.scale };
                let scale = if self.layer.range.is_some() {
                    given
                } else {
                    self.subject.extremes(usize::MAX, given.is_logarithmic)
                };
                fit().for_each(|fit| grids::contours(self, sheet, &fit, levels, scale, pixels(width)));
            }
            LayerShape::Particles { additive, .. } => (0..points).for_each(|k| self.disc(sheet, k, None, additive)),
            LayerShape::Liquid { density, .. } => liquid::paint(self, sheet, picture.number(density).max(0.0)),
            LayerShape::Circle { width, .. } => self.disc(sheet, 0, Some(pixels(width)), false),
            LayerShape::Arrows { scale, ref positions, .. } => {
                let longest = || settle(self.subject.extremes(self.count, false)).ends[1];
                strokes::arrows(
                    self,
                    sheet,
                    positions.is_some(),
                    scale.map(|scale| picture.number(scale)).ok_or_else(longest),
                );
            }
            LayerShape::Lines { ref pairs, width, .. } => {
                for k in 0..if pairs.is_some() { faces } else { points.saturating_sub(1) } {
                    let Some(ends) = (if pairs.is_some() { self.corners(k) } else { Some([k, k + 1]) }) else {
                        continue;
                    };
                    let (lights, ends) = (ends.map(|end| self.light(end, k)), ends.map(|end| self.pixel(end)));
                    Stroke { ends, lights, width: pixels(width), is_round: true }.paint(sheet);
                }
            }
            LayerShape::Streamlines { width, .. } => strokes::streamlines(self, sheet, pixels(width)),
            LayerShape::Trails { width, .. } => strokes::trails(self, sheet, pixels(width)),
            LayerShape::Segment { width, .. } => {
                let ends = [self.pixel(0), self.viewport.to_pixel(self.detail.point(0))];
                Stroke { ends, lights: [self.colors.light(0); 2], width: pixels(width), is_round: true }.paint(sheet);
            }
            LayerShape::Mesh { wireframe, .. } => self.mesh(sheet, faces, picture.flag(wireframe)),
            _ => {}
        }
    }

    pub fn pixel(&self, vertex: usize) -> DVec2 {
        self.viewport.to_pixel(self.subject.point(vertex))
    }

    /// At a point of the view, for a layer whose `color` is one colour or a grid over its box.
    pub fn light_in_box(&self, point: DVec2) -> Vec4 {
        let [low, high] = self.viewport.box_of(self.picture, self.layer);
        self.colors.light_of(self.colors.texel(self.colors.values.between_cells((point - low) / (high - low))), 0.5)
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
                        && (!is_wireframe || (weights * heights).min_element() < WIRE_WIDTH * self.viewport.pixel)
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
