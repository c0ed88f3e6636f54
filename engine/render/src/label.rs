//! Where a panel's lines of text and the numbers of its colour bars go, and what they say. The numbers' values may be on
//! a device, so a label is a row of cells, which can be filled in there.

use glam::{DVec2, DVec3, UVec2, Vec4};
use vortica_ir::{Attribute, Drawing, Layer, LayerShape, Symbol};

use crate::Picture;
use crate::figure::{Bar, Ink, bars};
use crate::font::{Cells, Setting};
use crate::range::Coloring;
use crate::view::{PixelRect, Viewport};

pub const BAR_CELLS: u32 = 20;
/// In a smaller area, a colour bar would hide too much.
const LEAST_ROOM_FOR_BAR: UVec2 = UVec2::new(240, 120);
const LINES_A_PICTURE: f64 = 30.0;
const LINE_HEIGHTS: std::ops::RangeInclusive<f64> = 14.0..=256.0;
const BAR_INK: Vec4 = Vec4::new(0.85, 0.87, 0.9, 1.0);

#[derive(Clone, Copy)]
pub enum Mark {
    Symbol(Symbol),
    /// The low or the high one.
    RangeEnd(u32),
    /// One cell of a colour bar.
    Bar(u32),
}

pub struct Label {
    pub marks: Vec<Mark>,
    /// A pixel on the line's top edge. A text with `at` finds its own, and ticks go up from it.
    pub origin: DVec2,
    /// The share of the line that lies left of `origin`.
    pub alignment: f64,
    pub cells: Cells,
    /// Premultiplied light. A text has its layer's colour instead.
    pub ink: Vec4,
    /// In place of the marks.
    pub ticks: Option<Ticks>,
}

#[derive(Clone, Copy)]
pub struct Ticks {
    /// Of the bar, in pixels.
    pub length: f64,
    pub most_steps: f64,
    pub line_width: f64,
}

/// Keeps the labels of one panel off each other.
#[derive(Default)]
pub struct Labeller {
    /// How far down the lines at the top left reach.
    lines_height: f64,
    bars: Vec<DVec2>,
}

fn cells(viewport: &Viewport, size: f64, is_dark: bool) -> Cells {
    let usual = (viewport.target_size.min_element() / viewport.pixel / LINES_A_PICTURE).max(*LINE_HEIGHTS.start());
    let height = ((usual * size).min(*LINE_HEIGHTS.end()).round() as u32).max(4);
    Cells::of_height(height * viewport.pixel as u32, Setting { is_monospaced: true, is_dark })
}

fn line(marks: Vec<Mark>, origin: DVec2, alignment: f64, cells: Cells) -> Label {
    Label { marks, origin, alignment, cells, ink: BAR_INK, ticks: None }
}

pub fn can_have_bar(layer: &Layer) -> bool {
    Coloring::of(layer) == Coloring::Scalar && !matches!(layer.shape, LayerShape::Volume { tint: Some(_), .. })
}

/// What the layer's label says, if it has one.
pub fn marks_of(layer: &Layer) -> Vec<Mark> {
    let spaced = |marks: Vec<Mark>| {
        let space = vec![Mark::Symbol(Symbol::Letter(' '))];
        [space.clone(), marks, space].concat()
    };
    match &layer.shape {
        LayerShape::Text { symbols, .. } => spaced(symbols.iter().copied().map(Mark::Symbol).collect()),
        _ if layer.colorbar_title.is_some() => Vec::new(),
        _ => {
            let [low, high] = [0, 1].map(|end| spaced(vec![Mark::RangeEnd(end)]));
            [low, (0..BAR_CELLS).map(Mark::Bar).collect(), high].concat()
        }
    }
}

impl Labeller {
    /// The layer's line of text, or else its colour bar if it shows one.
    pub fn label(&mut self, picture: &Picture, layer: &Layer, viewport: &Viewport) -> Option<Label> {
        let view = viewport.clip(viewport.corners)?;
        let area = match &layer.shape {
            LayerShape::Text { at, size, .. } => {
                let marks = marks_of(layer);
                let cells = cells(viewport, picture.number(*size), Ink::new(fixed_color(picture, layer)).is_dark());
                return Some(if at.is_some() {
                    line(marks, DVec2::ZERO, 0.5, cells)
                } else {
                    self.next_line(marks, cells, view)
                });
            }
            _ if layer.colorbar_title.is_some() => {
                return bars(picture, viewport)
                    .find(|bar| std::ptr::eq(bar.layer, layer))
                    .map(|it| ticks(picture, viewport, it));
            }
            LayerShape::Image { .. } => viewport.clip(viewport.box_of(picture, layer))?,
            _ => view,
        };
        if !Bar::is_wanted(picture, layer) || area.size.cmplt(LEAST_ROOM_FOR_BAR * viewport.pixel as u32).any() {
            return None;
        }
        let (cells, marks) = (cells(viewport, 1.0, false), marks_of(layer));
        let height = f64::from(cells.size.y);
        let mut origin =
            (area.origin.as_dvec2() + area.size.as_dvec2() * DVec2::new(0.5, 1.0) - DVec2::Y * 1.5 * height).round();
        let reach = DVec2::new(f64::from(2 * BAR_CELLS * cells.size.x), height);
        while self.bars.iter().any(|other| (other - origin).abs().cmplt(reach).all()) {
            origin.y -= height;
        }
        self.bars.push(origin);
        Some(line(marks, origin, 0.5, cells))
    }

    fn next_line(&mut self, marks: Vec<Mark>, cells: Cells, view: PixelRect) -> Label {
        let margin = (f64::from(view.size.min_element()) / 60.0).round();
        let origin = view.origin.as_dvec2() + margin + DVec2::Y * self.lines_height;
        self.lines_height += f64::from(cells.size.y);
        line(marks, origin, 0.0, cells)
    }
}

/// In sRGB. If it comes from a field or a colormap, the usual ink stands in for it.
pub fn fixed_color(picture: &Picture, layer: &Layer) -> DVec3 {
    match &layer.color {
        Attribute::Fixed(channels) if let Some(&channels) = channels.first_chunk() => picture.color(channels),
        _ => Drawing::INKS[0].map(f64::from).into(),
    }
}

fn ticks(picture: &Picture, viewport: &Viewport, Bar { corners: [start, end], .. }: Bar) -> Label {
    let (ink, length) = (Ink::new(picture.ink()), end.y - start.y);
    let cells =
        Cells::of_font_size(viewport.letter_size as f32, Setting { is_monospaced: false, is_dark: ink.is_dark() });
    let most_steps = (length / viewport.letter_size / 2.5).clamp(2.0, 8.0).floor();
    let ticks = Ticks { length, most_steps, line_width: crate::figure::rule_width(viewport.letter_size) };
    Label { marks: Vec::new(), origin: end, alignment: 0.0, cells, ink: ink.light(), ticks: Some(ticks) }
}
