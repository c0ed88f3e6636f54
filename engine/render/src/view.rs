//! Fits the view box into a target, and maps between view coordinates (y up) and pixels (y down).

use glam::{DVec2, UVec2};
use vortica_ir::{Bounds, Layer, LayerShape};
use vortica_view::MAX_MARGIN;

use crate::{Picture, RenderError};

/// Says what lies under a point of a drawn target. The default spreads the unit square over it.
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

/// The view box in one target; in a 3D scene, the unit square stretched over it. A point's pixel is `point * scale +
/// shift`.
pub struct Viewport {
    pub corners: [DVec2; 2],
    pub scale: DVec2,
    pub shift: DVec2,
    pub target_size: DVec2,
}

/// Whole pixels of a target; never empty.
#[derive(Clone, Copy)]
pub struct PixelRect {
    pub origin: UVec2,
    pub size: UVec2,
}

impl Viewport {
    pub fn fit(picture: &Picture, target_size: [u32; 2]) -> Result<Viewport, RenderError> {
        let corners @ [start, end] = picture.flat_view();
        let target_size = UVec2::from(target_size).as_dvec2();
        let extent = end - start;
        if !extent.is_finite() || !extent.recip().is_finite() {
            return Err(RenderError::EmptyView { x: [start.x, end.x], y: [start.y, end.y] });
        }
        if picture.module.drawing.is_3d() {
            let (scale, shift) = (target_size * DVec2::new(1.0, -1.0), target_size * DVec2::Y);
            return Ok(Viewport { corners: [DVec2::ZERO, DVec2::ONE], scale, shift, target_size });
        }
        let zoom = picture.orbit.zoom.exp();
        let scale = zoom * (target_size / extent.abs()).min_element() * extent.signum() * DVec2::new(1.0, -1.0);
        let reach = (extent * scale).abs() / 2.0 + MAX_MARGIN * target_size;
        let centre = target_size / 2.0 + (zoom * target_size.y * DVec2::from(picture.orbit.pan)).min(reach).max(-reach);
        Ok(Viewport { corners, scale, shift: centre - start.midpoint(end) * scale, target_size })
    }

    /// The corners of the box that a grid fills.
    pub fn box_of(&self, picture: &Picture, given: Option<Bounds>) -> [DVec2; 2] {
        given.map_or(self.corners, |bounds| picture.corners(bounds))
    }

    pub fn to_pixel(&self, point: DVec2) -> DVec2 {
        point * self.scale + self.shift
    }

    /// The pixels whose centres lie in both the given box and the view box.
    pub fn clip(&self, corners: [DVec2; 2]) -> Option<PixelRect> {
        let [a, b] = corners.map(|corner| self.to_pixel(corner));
        let [c, d] = self.corners.map(|corner| self.to_pixel(corner));
        let origin = a.min(b).max(c.min(d)).round().as_uvec2();
        let end = a.max(b).min(c.max(d)).min(self.target_size).round().as_uvec2();
        (a.is_finite() && b.is_finite() && origin.cmplt(end).all()).then(|| PixelRect { origin, size: end - origin })
    }

    pub fn map(&self) -> ViewMap {
        ViewMap { top_left: -self.shift / self.scale, extent: self.target_size / self.scale }
    }
}

/// The index of the cell of an `image` layer that lies at a point of the view.
pub fn cell_at(picture: &Picture, layer: &Layer, point: [f32; 2]) -> Option<[u32; 2]> {
    let LayerShape::Image { bounds, .. } = layer.shape else { return None };
    let [start, end] = Viewport::fit(picture, [1, 1]).ok()?.box_of(picture, bounds);
    let share = (DVec2::from(point.map(f64::from)) - start) / (end - start);
    let [width, height, _] = picture.shape(&layer.color);
    let is_inside = share.to_array().iter().all(|share| (0.0..1.0).contains(share));
    is_inside.then(|| (share * UVec2::new(width, height).as_dvec2()).as_uvec2().into())
}
