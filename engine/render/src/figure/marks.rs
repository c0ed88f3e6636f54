//! A figure as the few shapes that both renderers can paint.

use glam::{DVec2, Vec4};

use super::{Figure, Ink, Item, Text};
use crate::font::{self, Setting, Stamp};

pub enum Shape {
    /// With round ends.
    Stroke {
        width: f64,
    },
    Box,
    /// Where its rows begin among the coverages.
    Glyph {
        first_byte: usize,
    },
}

pub struct Mark {
    pub shape: Shape,
    /// A stroke's two ends, or the top left and the bottom right.
    pub ends: [DVec2; 2],
    /// Premultiplied.
    pub light: Vec4,
}

#[derive(Default)]
pub struct Marks {
    pub all: Vec<Mark>,
    pub coverages: Vec<u8>,
}

impl Marks {
    pub fn of(figure: &Figure) -> Marks {
        let mut marks = Marks::default();
        for (item, ink) in &figure.items {
            let light = ink.light();
            match *item {
                Item::Path { ref points, width } => {
                    let stroke = |&ends: &[DVec2; 2]| Mark { shape: Shape::Stroke { width }, ends, light };
                    marks.all.extend(points.array_windows().map(stroke));
                }
                Item::Box(ends) => marks.all.push(Mark { shape: Shape::Box, ends, light }),
                Item::Text(ref text) => marks.write(text, ink),
            }
        }
        marks.all.retain(|mark| mark.ends.iter().all(|end| end.is_finite()));
        marks
    }

    fn write(&mut self, text: &Text, ink: &Ink) {
        let (pen, setting) = (text.pen().round(), Setting { is_monospaced: false, is_dark: ink.is_dark() });
        let (forward, mut along) = (if text.is_turned { -DVec2::Y } else { DVec2::X }, 0f64);
        for letter in text.letters.chars() {
            let upright = Stamp::new(letter, text.size as f32, along.fract() as f32, setting);
            let stamp = if text.is_turned { upright.turned() } else { upright };
            let start = pen + forward * along.floor() + stamp.offset.as_dvec2();
            let shape = Shape::Glyph { first_byte: self.coverages.len() };
            self.all.push(Mark { shape, ends: [start, start + stamp.size.as_dvec2()], light: ink.light() });
            self.coverages.extend(stamp.coverages);
            along += font::advance(letter) * text.size;
        }
    }
}
