//! How far apart arrows stand, and how finely a liquid is worked out.

use glam::{DVec3, UVec2, UVec3};
use vortica_ir::{Layer, LayerShape};

use crate::Picture;
use crate::view::Viewport;

/// Along a grid's longest side in 2D and in 3D, unless `every` is given.
const ARROWS_ACROSS: [u32; 2] = [32, 10];
/// The pixels of a picture with no more than these are all worked out one by one.
const MOST_FINE_PIXELS: u32 = 200 * 200;

pub struct Arrows {
    /// The cells from one to the next.
    pub every: u32,
    /// Along each axis.
    pub counts: UVec3,
    /// From one to the next: in pixels, or in 3D in the scene.
    pub gap: f64,
}

impl Arrows {
    pub fn of(picture: &Picture, layer: &Layer, viewport: &Viewport) -> Arrows {
        let LayerShape::Arrows { vectors, positions, every, .. } = &layer.shape else { unreachable!("it has none") };
        let (shape, is_3d, [low, high]) =
            (UVec3::from(picture.shape(vectors)), layer.shape.is_3d(), viewport.box_in_space(picture, layer));
        let extent = (high - low).abs() * if is_3d { DVec3::ONE } else { viewport.scale.abs().extend(0.0) };
        if positions.is_some() {
            let across = f64::from(shape.x)
                .powf(if is_3d { 1.0 / 3.0 } else { 0.5 })
                .clamp(if is_3d { 12.0 } else { 24.0 }, 40.0);
            return Arrows { every: 1, counts: shape, gap: extent.max_element() / across };
        }
        let usual = shape.max_element().div_ceil(ARROWS_ACROSS[usize::from(is_3d)]);
        let every = every.map_or(usual, |every| picture.number(every) as u32).clamp(1, shape.max_element());
        let cell = extent / shape.as_dvec3();
        let narrowest = if is_3d { cell.min_element() } else { cell.truncate().min_element() };
        Arrows { every, counts: (shape + every - 1) / every, gap: narrowest * f64::from(every) }
    }
}

/// The side of the blocks of pixels for which smooth things, such as shade or a liquid's body, are worked out once.
pub fn block_side(size: UVec2) -> u32 {
    if size.element_product() > MOST_FINE_PIXELS { 2 } else { 1 }
}

/// The same for how deep a 2D liquid is.
pub fn depth_block_side(size: UVec2) -> u32 {
    size.y.div_ceil(90)
}
