//! Fits a grid of rank 2 to the pixels that show it. The cells in view become texels, each the mean of a block of them.

use vortica_ir::{Layer, LayerShape};

use crate::score::{Area, Num, Vector};
use crate::sight::Sight;

/// With more cells than this to a pixel, interpolating would miss some.
const MOST_INTERPOLATED: f64 = 1.5;

/// If its area has no pixels, the rest means nothing.
pub struct GridFit {
    pub area: Area,
    pub first_cell: Vector<2>,
    pub cells_per_texel: Vector<2>,
    pub texels: Vector<2>,
    /// A pixel's place among the texels is `pixel * scale + shift`.
    pub scale: Vector<2>,
    pub shift: Vector<2>,
    /// Whether a pixel shows the mean of the cells under it.
    pub is_reduced: Num,
    pub is_interpolated: Num,
}

impl GridFit {
    /// Of an image or of contours.
    pub fn new(sight: &Sight, layer: &Layer) -> GridFit {
        let (grid, texels_per_pixel, is_smooth) = match &layer.shape {
            LayerShape::Image { smooth, .. } => (&layer.color, 2, sight.flag(*smooth)),
            LayerShape::Contours { grid, .. } => (grid, 1, Num::ONE),
            _ => unreachable!("it has no such grid"),
        };
        let corners = sight.box_of(layer);
        let (area, shape) = (sight.clip(corners), Vector::from(sight.shape(grid)).resized(0));
        let [start, end] = corners.map(|corner| sight.to_pixel(corner));
        let cells_per_pixel = shape / (end - start);
        let block = cells_per_pixel.abs().div_ceil(texels_per_pixel).clamp(1, shape);
        let [a, b] = [area.start, area.end].map(|pixel| (pixel - start) * cells_per_pixel / block);
        // Smoothing reaches past the edge of the view.
        let blocks = shape.div_ceil(block);
        let first = (a.min(b).map(Num::floor) - 2).clamp(0, blocks - 1);
        let densest = cells_per_pixel.abs().greatest();
        GridFit {
            area,
            first_cell: first * block,
            cells_per_texel: block,
            texels: (a.max(b).map(Num::ceil) + 2).clamp(first + 1, blocks) - first,
            scale: cells_per_pixel / block,
            shift: start * -1 * cells_per_pixel / block - first,
            is_reduced: densest.is_above(MOST_INTERPOLATED) | block.greatest().is_above(1),
            is_interpolated: is_smooth | densest.is_above(1.001),
        }
    }
}
