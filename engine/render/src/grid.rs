//! Fits a grid of rank 2 to the pixels that show it. The cells in view become texels, each the mean of a block of them.

use glam::{DVec2, UVec2, UVec3};
use vortica_ir::{Layer, LayerShape};

use crate::Picture;
use crate::view::{PixelRect, Viewport};

/// With more cells than this to a pixel, interpolating would miss some.
const MOST_INTERPOLATED: f64 = 1.5;

pub struct GridFit {
    pub area: PixelRect,
    pub first_cell: UVec2,
    pub cells_per_texel: UVec2,
    pub texels: UVec2,
    /// A pixel's place among the texels is `pixel * scale + shift`.
    pub scale: DVec2,
    pub shift: DVec2,
    /// Whether a pixel shows the mean of the cells under it.
    pub is_reduced: bool,
    pub is_interpolated: bool,
}

impl GridFit {
    /// Of an image or of contours. Nothing if none of the grid is in view.
    pub fn new(picture: &Picture, layer: &Layer, viewport: &Viewport) -> Option<GridFit> {
        let (grid, texels_per_pixel, is_smooth) = match &layer.shape {
            LayerShape::Image { smooth, .. } => (&layer.color, 2.0, picture.flag(*smooth)),
            LayerShape::Contours { grid, .. } => (grid, 1.0, true),
            _ => unreachable!("it has no such grid"),
        };
        let corners = viewport.box_of(picture, layer);
        let (area, shape) = (viewport.clip(corners)?, UVec3::from(picture.shape(grid)).truncate().as_dvec2());
        let [start, end] = corners.map(|corner| viewport.to_pixel(corner));
        let cells_per_pixel = shape / (end - start);
        let block = (cells_per_pixel.abs() / texels_per_pixel).ceil().clamp(DVec2::ONE, shape);
        let [a, b] = area.corners().map(|pixel| (pixel - start) * cells_per_pixel / block);
        // Smoothing reaches past the edge of the view.
        let blocks = (shape / block).ceil();
        let first = (a.min(b).floor() - 2.0).clamp(DVec2::ZERO, blocks - 1.0);
        let texels = (a.max(b).ceil() + 2.0).clamp(first + 1.0, blocks) - first;
        let densest = cells_per_pixel.abs().max_element();
        Some(GridFit {
            area,
            first_cell: (first * block).as_uvec2(),
            cells_per_texel: block.as_uvec2(),
            texels: texels.as_uvec2(),
            scale: cells_per_pixel / block,
            shift: -start * cells_per_pixel / block - first,
            is_reduced: densest > MOST_INTERPOLATED || block != DVec2::ONE,
            is_interpolated: is_smooth || densest > 1.001,
        })
    }
}
