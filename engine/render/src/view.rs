//! Fits each panel's view into a target, and maps between view coordinates (y up) and pixels (y down).

use glam::{DVec2, UVec2};
use vortica_ir::{Layer, LayerShape};
use vortica_view::MAX_MARGIN;

use crate::figure::Margins;
use crate::{Picture, RenderError};

/// How a picture is made, whatever it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Look {
    /// Each pixel is the mean of at least so many, in a square.
    pub samples: u32,
    /// Whether the backdrop is left out.
    pub is_transparent: bool,
    /// Whether speed counts for more than the finer points of light.
    pub is_draft: bool,
}

impl Default for Look {
    fn default() -> Look {
        Look { samples: 1, is_transparent: false, is_draft: false }
    }
}

impl Look {
    pub const MAX_SAMPLES: u32 = 64;

    pub(crate) fn samples_a_side(&self) -> u32 {
        (self.samples.max(1) - 1).isqrt() + 1
    }

    /// Fails unless a picture of that size can be drawn on sheets of at most `limit` pixels a side.
    pub fn check_size(&self, [width, height]: [u32; 2], limit: u32) -> Result<(), RenderError> {
        match (width.min(height), width.max(height)) {
            (shorter, longer) if shorter == 0 || longer > limit => {
                Err(RenderError::TargetSize { width, height, limit })
            }
            (_, longer) if longer > limit / self.samples_a_side() => {
                Err(RenderError::TooManySamples { width, height, most: (limit / longer).pow(2) })
            }
            _ => Ok(()),
        }
    }
}

/// Says what lies under a point of a drawn target, in its first panel. The default spreads the unit square over it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ViewMap {
    top_left: DVec2,
    extent: DVec2,
}

impl Default for ViewMap {
    fn default() -> ViewMap {
        ViewMap { top_left: DVec2::Y, extent: DVec2::new(1.0, -1.0) }
    }
}

impl ViewMap {
    /// `uv` is 0..1 across the target, y down. Gives view coordinates, also outside the view box.
    pub fn to_view(&self, uv: [f32; 2]) -> [f32; 2] {
        (self.top_left + DVec2::from(uv.map(f64::from)) * self.extent).as_vec2().into()
    }
}

/// Whole pixels of a target; never empty.
#[derive(Clone, Copy, PartialEq)]
pub struct PixelRect {
    pub origin: UVec2,
    pub size: UVec2,
}

impl PixelRect {
    /// The pixels whose centres lie between two corners.
    pub fn between([a, b]: [DVec2; 2]) -> Option<PixelRect> {
        let (origin, end) = (a.min(b).round().as_uvec2(), a.max(b).round().as_uvec2());
        (a.is_finite() && b.is_finite() && origin.cmplt(end).all()).then(|| PixelRect { origin, size: end - origin })
    }

    /// The top left and the bottom right.
    pub fn corners(&self) -> [DVec2; 2] {
        [self.origin, self.origin + self.size].map(|corner| corner.as_dvec2())
    }

    pub fn shared_with(&self, other: PixelRect) -> Option<PixelRect> {
        let (origin, end) = (self.origin.max(other.origin), (self.origin + self.size).min(other.origin + other.size));
        origin.cmplt(end).all().then(|| PixelRect { origin, size: end - origin })
    }
}

/// A panel, which is drawn on a sheet of its own.
pub struct Frame<'a> {
    pub picture: Picture<'a>,
    /// In the target.
    pub place: PixelRect,
    pub viewport: Viewport,
    /// How many layers the panels before it have.
    pub first_layer: usize,
}

impl<'a> Frame<'a> {
    /// Those that have any pixels.
    pub fn all(picture: &Picture<'a>, size: [u32; 2], look: Look) -> Result<Vec<Frame<'a>>, RenderError> {
        let (size, mut frames, mut first_layer) = (UVec2::from(size).as_dvec2(), Vec::new(), 0);
        for (picture, corners) in picture.panels(size.x / size.y) {
            if let Some(place) = PixelRect::between(corners.map(|corner| corner * size)) {
                let viewport = Viewport::fit(&picture, place.size, look.samples_a_side())?;
                frames.push(Frame { picture, place, viewport, first_layer });
            }
            first_layer += picture.panel.layers.len();
        }
        Ok(frames)
    }

    /// Whether its sheet can be the target itself.
    pub fn is_all_of(&self, size: [u32; 2], look: Look) -> bool {
        self.place.size == size.into() && look.samples_a_side() == 1 && !look.is_transparent
    }

    pub fn map(&self, size: [u32; 2]) -> ViewMap {
        let Viewport { scale, shift, pixel, .. } = self.viewport;
        let top_left = (-self.place.origin.as_dvec2() * pixel - shift) / scale;
        ViewMap { top_left, extent: UVec2::from(size).as_dvec2() * pixel / scale }
    }
}

/// The view box on one sheet; in a 3D scene, the unit square stretched over it. A point's pixel is `point * scale +
/// shift`.
pub struct Viewport {
    pub corners: [DVec2; 2],
    pub scale: DVec2,
    pub shift: DVec2,
    pub target_size: DVec2,
    /// The width of a pixel of the finished picture, in those of the sheet.
    pub pixel: f64,
    /// What the margins leave for the view.
    pub room: [DVec2; 2],
    /// Of titles and ticks, in pixels.
    pub letter_size: f64,
}

fn view_corners(picture: &Picture) -> [DVec2; 2] {
    if picture.panel.is_3d() { [DVec2::ZERO, DVec2::ONE] } else { picture.flat_view() }
}

impl Viewport {
    fn fit(picture: &Picture, size: UVec2, samples_a_side: u32) -> Result<Viewport, RenderError> {
        let ([start, end], pixel) = (picture.flat_view(), f64::from(samples_a_side));
        let (extent, target_size, corners) = (end - start, size.as_dvec2() * pixel, view_corners(picture));
        if !extent.is_finite() || !extent.recip().is_finite() {
            return Err(RenderError::EmptyView { x: [start.x, end.x], y: [start.y, end.y] });
        }
        let Margins { letter_size, room, is_framed } = Margins::of(picture, size.as_dvec2());
        let (letter_size, mut room) = (letter_size * pixel, room.map(|corner| corner * pixel));
        if picture.panel.is_3d() {
            let (scale, shift) = (target_size * DVec2::new(1.0, -1.0), target_size * DVec2::Y);
            return Ok(Viewport {
                corners,
                scale,
                shift,
                target_size,
                pixel,
                room: [DVec2::ZERO, target_size],
                letter_size,
            });
        }
        let (fitting, middle) = (((room[1] - room[0]) / extent.abs()).min_element(), room[0].midpoint(room[1]));
        if is_framed {
            room = [-0.5, 0.5].map(|side| ((middle + side * fitting * extent.abs()) / pixel).round() * pixel);
        }
        let zoom = picture.orbit.zoom.exp();
        let scale = zoom * fitting * extent.signum() * DVec2::new(1.0, -1.0);
        let reach = (extent * scale).abs() / 2.0 + MAX_MARGIN * (room[1] - room[0]);
        let centre = middle + (zoom * target_size.y * DVec2::from(picture.orbit.pan)).min(reach).max(-reach);
        Ok(Viewport {
            corners,
            scale,
            shift: centre - start.midpoint(end) * scale,
            target_size,
            pixel,
            room,
            letter_size,
        })
    }

    pub fn size(&self) -> UVec2 {
        self.target_size.as_uvec2()
    }

    /// The corners of the box that a 2D layer fills.
    pub fn box_of(&self, picture: &Picture, layer: &Layer) -> [DVec2; 2] {
        layer.shape.bounds().map_or(self.corners, |bounds| picture.corners(bounds))
    }

    pub fn to_pixel(&self, point: DVec2) -> DVec2 {
        point * self.scale + self.shift
    }

    pub fn to_point(&self, pixel: DVec2) -> DVec2 {
        (pixel - self.shift) / self.scale
    }

    /// The pixels whose centres lie in both the given box and the view box.
    pub fn clip(&self, corners: [DVec2; 2]) -> Option<PixelRect> {
        let within = |corners: [DVec2; 2]| {
            let ends = corners.map(|corner| self.to_pixel(corner));
            let is_finite = ends.iter().all(|end| end.is_finite());
            PixelRect::between(ends.map(|end| end.clamp(self.room[0], self.room[1]))).filter(|_| is_finite)
        };
        within(corners)?.shared_with(within(self.corners)?)
    }
}

/// The index of the cell of an `image` layer that lies at a point of the view.
pub fn cell_at(picture: &Picture, layer: &Layer, point: [f32; 2]) -> Option<[u32; 2]> {
    let LayerShape::Image { bounds, .. } = layer.shape else { return None };
    let [start, end] = bounds.map_or(view_corners(picture), |bounds| picture.corners(bounds));
    let share = (DVec2::from(point.map(f64::from)) - start) / (end - start);
    let [width, height, _] = picture.shape(&layer.color);
    let is_inside = share.to_array().iter().all(|share| (0.0..1.0).contains(share));
    is_inside.then(|| (share * UVec2::new(width, height).as_dvec2()).as_uvec2().into())
}
