//! How far apart arrows stand, and how finely a liquid is worked out.

use vortica_ir::{Layer, LayerShape};

use crate::score::{Num, Vector};
use crate::sight::Sight;

/// Along a grid's longest side in 2D and in 3D, unless `every` is given.
const ARROWS_ACROSS: [u32; 2] = [32, 10];
/// The pixels of a picture with no more than these are all worked out one by one.
const MOST_FINE_PIXELS: u32 = 200 * 200;

pub struct Arrows {
    /// The cells from one to the next.
    pub every: Num,
    /// Along each axis.
    pub counts: Vector<3>,
    /// From one to the next: in pixels, or in 3D in the scene.
    pub gap: Num,
}

impl Arrows {
    pub fn of(sight: &Sight, layer: &Layer) -> Arrows {
        let LayerShape::Arrows { vectors, positions, every, .. } = &layer.shape else { unreachable!("it has none") };
        let (shape, is_3d, [low, high]) =
            (Vector::from(sight.shape(vectors)), layer.shape.is_3d(), sight.box_in_space(layer));
        let extent = (high - low).abs() * if is_3d { Vector::splat(1) } else { sight.scale.abs().resized(0) };
        if positions.is_some() {
            let across = shape[0].pow(if is_3d { 1.0 / 3.0 } else { 0.5 }).clamp(if is_3d { 12 } else { 24 }, 40);
            return Arrows { every: Num::ONE, counts: shape, gap: extent.greatest() / across };
        }
        let usual = (shape.greatest() / ARROWS_ACROSS[usize::from(is_3d)]).ceil();
        let every = every.map_or(usual, |every| sight.number(every).floor()).clamp(1, shape.greatest());
        let cell = extent / shape;
        let narrowest = if is_3d { cell.least() } else { cell[0].min(cell[1]) };
        Arrows { every, counts: shape.div_ceil(every), gap: narrowest * every }
    }
}

/// The side of the blocks of pixels for which smooth things, such as shade or a liquid's body, are worked out once.
pub fn block_side(size: Vector<2>) -> Num {
    size.product().is_above(MOST_FINE_PIXELS).choose(2, 1)
}

/// The same for how deep a 2D liquid is.
pub fn depth_block_side(size: Vector<2>) -> Num {
    (size[1] / 90).ceil()
}
