//! A texture, and the ways in which the shaders read one. Places are in texels.

use glam::{DVec2, UVec2, Vec4};

#[derive(Clone)]
pub struct Texels {
    pub size: UVec2,
    /// By rows.
    values: Vec<Vec4>,
}

impl Texels {
    pub fn filled(size: UVec2, value: Vec4) -> Texels {
        Texels { size, values: vec![value; size.x as usize * size.y as usize] }
    }

    pub fn new(size: UVec2, value: impl Fn(UVec2) -> Vec4) -> Texels {
        Texels {
            size,
            values: (0..size.y).flat_map(|y| (0..size.x).map(move |x| UVec2::new(x, y))).map(value).collect(),
        }
    }

    pub fn at(&self, texel: UVec2) -> Vec4 {
        self.values[texel.y as usize * self.size.x as usize + texel.x as usize]
    }

    pub fn at_mut(&mut self, texel: UVec2) -> &mut Vec4 {
        &mut self.values[texel.y as usize * self.size.x as usize + texel.x as usize]
    }

    pub fn nearest(&self, place: DVec2) -> Vec4 {
        self.at(place.as_uvec2().min(self.size - 1))
    }

    pub fn bilinear(&self, place: DVec2) -> Vec4 {
        let (first, weight) = ((place - 0.5).floor(), (place - 0.5).fract_gl().as_vec2());
        let row = |first: DVec2| self.nearest(first).lerp(self.nearest(first + DVec2::X), weight.x);
        row(first).lerp(row(first + DVec2::Y), weight.y)
    }

    /// As `mean_around` in `texels.wgsl`.
    pub fn mean_around(&self, middle: DVec2, size: DVec2) -> Vec4 {
        let is_wide = size.cmpgt(DVec2::ONE);
        let (part, first) =
            (DVec2::select(is_wide, size / 2.0, DVec2::ONE), DVec2::select(is_wide, middle, middle + 0.5));
        let second = DVec2::select(is_wide, middle + part, first);
        let mean_up_to = |end: DVec2| self.bilinear(end.floor() - 0.5 + (end.fract_gl() / part).min(DVec2::ONE));
        [first, first.with_y(second.y), second.with_y(first.y), second].map(mean_up_to).iter().sum::<Vec4>() / 4.0
    }
}
