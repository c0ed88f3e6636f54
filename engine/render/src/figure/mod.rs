//! What the host lays out: axes, titles, the frames of colour bars, and charts.
//!
//! A [`Figure`] is lines, boxes and text in pixels. It is made once, for the shaders, the software renderer and SVG.

mod axes;
mod chart;
mod margins;
mod marks;
mod scale;
mod svg;

use glam::{DVec2, DVec3, Vec4};

pub use self::chart::{Chart, Series, of_layer as chart_of};
pub use self::margins::{Bar, Margins, bars, surround};
pub use self::marks::{Mark, Marks, Shape};
pub use self::scale::{Scale, Tick};
use crate::font;
use crate::score::Vector;

#[derive(Clone, Copy, PartialEq)]
pub struct Ink {
    /// In sRGB.
    color: DVec3,
    alpha: f64,
}

impl Ink {
    pub fn new(color: DVec3) -> Ink {
        Ink { color, alpha: 1.0 }
    }

    fn faded(self, share: f64) -> Ink {
        Ink { alpha: self.alpha * share, ..self }
    }

    pub fn is_dark(&self) -> bool {
        Vector::from(self.color).to_light().greatest().known() < 0.1
    }

    /// Premultiplied.
    pub fn light(&self) -> Vec4 {
        (Vector::from(self.color).to_light().known::<DVec3>().extend(1.0) * self.alpha).as_vec4()
    }
}

#[derive(Clone)]
struct Text {
    letters: String,
    at: DVec2,
    /// The place in the box around it that lies at `at`, from 0 to 1 with y down.
    anchor: DVec2,
    size: f64,
    /// Whether it runs upward.
    is_turned: bool,
}

impl Text {
    fn new(letters: &str, at: DVec2, anchor: [f64; 2], size: f64) -> Text {
        Text { letters: letters.into(), at, anchor: anchor.into(), size, is_turned: false }
    }

    /// Around its digits and capitals.
    fn corners(&self) -> [DVec2; 2] {
        let [width, height] = [font::width(&self.letters), font::DIGIT_HEIGHT].map(|length| length * self.size);
        let extent = if self.is_turned { DVec2::new(height, width) } else { DVec2::new(width, height) };
        [self.at - self.anchor * extent, self.at + (1.0 - self.anchor) * extent]
    }

    /// The start of its baseline.
    fn pen(&self) -> DVec2 {
        let [start, end] = self.corners();
        if self.is_turned { end } else { DVec2::new(start.x, end.y) }
    }
}

enum Item {
    Path { points: Vec<DVec2>, width: f64 },
    Box([DVec2; 2]),
    Text(Text),
}

#[derive(Default)]
pub struct Figure {
    size: DVec2,
    items: Vec<(Item, Ink)>,
}

/// Of the lines that go with letters of that size.
pub fn rule_width(letter_size: f64) -> f64 {
    (letter_size / 16.0).round().max(1.0)
}

impl Figure {
    pub fn size(&self) -> [u32; 2] {
        self.size.as_uvec2().into()
    }

    fn path(&mut self, points: Vec<DVec2>, width: f64, ink: Ink) {
        self.items.push((Item::Path { points, width }, ink));
    }

    fn fill(&mut self, [a, b]: [DVec2; 2], ink: Ink) {
        self.items.push((Item::Box([a.min(b).round(), a.max(b).round()]), ink));
    }

    /// A level or upright line that covers whole pixels, so that it is sharp.
    fn rule(&mut self, [a, b]: [DVec2; 2], width: f64, ink: Ink) {
        self.fill([(a.min(b) - width / 2.0).round(), (a.max(b) - width / 2.0).round() + width], ink);
    }

    /// Just outside the corners.
    fn frame(&mut self, [start, end]: [DVec2; 2], width: f64, ink: Ink) {
        let (outer_start, outer_end) = (start - width, end + width);
        self.fill([outer_start, outer_end.with_y(start.y)], ink);
        self.fill([outer_start.with_y(end.y), outer_end], ink);
        self.fill([start.with_x(outer_start.x), end.with_x(start.x)], ink);
        self.fill([start.with_x(end.x), end.with_x(outer_end.x)], ink);
    }

    fn write(&mut self, text: Text, ink: Ink) {
        self.items.extend((!text.letters.is_empty()).then_some((Item::Text(text), ink)));
    }

    /// Unless it would run into a text that is there.
    fn write_if_clear(&mut self, text: Text, ink: Ink) {
        let [start, end] = text.corners();
        let meets =
            |[a, b]: [DVec2; 2]| (a - 0.3 * text.size).cmplt(end).all() && (start - 0.3 * text.size).cmplt(b).all();
        if !self.items.iter().any(|(item, _)| matches!(item, Item::Text(other) if meets(other.corners()))) {
            self.write(text, ink);
        }
    }
}
