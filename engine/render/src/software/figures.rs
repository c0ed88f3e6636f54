//! Paints what the host has laid out.

use glam::Vec4;

use super::sheet::Sheet;
use super::strokes::Stroke;
use crate::figure::{Figure, Mark, Marks, Shape};

pub fn paint(sheet: &mut Sheet, figure: &Figure) {
    let Marks { all, coverages } = Marks::of(figure);
    for Mark { shape, ends: ends @ [start, end], light } in all {
        match shape {
            Shape::Stroke { width } => Stroke { ends, lights: [light; 2], width, is_round: true }.paint(sheet),
            Shape::Box => sheet.fill(&ends, 0.0, |_| light),
            Shape::Glyph { first_byte } => sheet.fill(&ends, 0.0, |pixel| {
                let offset = (pixel - start).floor();
                light * f32::from(coverages[first_byte + (offset.y * (end.x - start.x) + offset.x) as usize]) / 255.0
            }),
        }
    }
}

impl Figure {
    /// Rows of RGBA, the top one first.
    pub fn to_rgba(&self) -> Vec<u8> {
        let (size, mut sheet) = (self.size(), Sheet::new(self.size().into(), Vec4::ZERO));
        paint(&mut sheet, self);
        let mut rgba = vec![[0; 4]; size[0] as usize * size[1] as usize];
        sheet.area.into_iter().for_each(|whole| sheet.develop(&mut rgba, size[0], whole));
        rgba.into_flattened()
    }
}
