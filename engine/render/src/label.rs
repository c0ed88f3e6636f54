//! Where a picture's lines of text and colour bars go, and what they say.

use glam::{DVec2, UVec2};
use vortica_ir::{Layer, LayerShape, Symbol};

use crate::source::Coloring;
use crate::view::{PixelRect, Viewport};
use crate::{Picture, font};

pub const BAR_CELLS: u32 = 20;
/// In a smaller area, a colour bar would hide too much.
const LEAST_ROOM_FOR_BAR: UVec2 = UVec2::new(240, 120);
const LINES_A_PICTURE: f64 = 30.0;
const LINE_HEIGHTS: std::ops::RangeInclusive<f64> = 14.0..=256.0;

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
    /// A pixel on the line's top edge.
    pub origin: DVec2,
    /// The share of the line that lies left of `origin`.
    pub alignment: f64,
    pub cell: UVec2,
}

/// Keeps the labels of one picture off each other.
#[derive(Default)]
pub struct Labeller {
    /// How far down the lines at the top left reach.
    lines_height: f64,
    bars: Vec<DVec2>,
}

fn cell(viewport: &Viewport, size: f64) -> UVec2 {
    let usual = (viewport.target_size.min_element() / LINES_A_PICTURE).max(*LINE_HEIGHTS.start());
    font::cell(((usual * size).min(*LINE_HEIGHTS.end()).round() as u32).max(4))
}

impl Labeller {
    /// The layer's line of text, or else its colour bar if it shows one.
    pub fn label(&mut self, picture: &Picture, layer: &Layer, viewport: &Viewport) -> Option<Label> {
        let space = Mark::Symbol(Symbol::Letter(' '));
        let view = viewport.clip(viewport.corners)?;
        let area = match &layer.shape {
            LayerShape::Text { symbols, at, size, .. } => {
                let marks = [vec![space], symbols.iter().copied().map(Mark::Symbol).collect(), vec![space]].concat();
                let cell = cell(viewport, picture.number(*size));
                let Some(at) = at else { return Some(self.next_line(marks, cell, view)) };
                let middle = viewport.to_pixel(DVec2::from(at.map(|axis| picture.number(axis))));
                let origin = (middle - DVec2::Y * f64::from(cell.y) / 2.0).round();
                return origin.is_finite().then_some(Label { marks, origin, alignment: 0.5, cell });
            }
            LayerShape::Image { bounds: Some(bounds), .. } => viewport.clip(picture.corners(*bounds))?,
            _ => view,
        };
        if !picture.flag(layer.has_colorbar)
            || Coloring::of(layer) != Coloring::Scalar
            || area.size.cmplt(LEAST_ROOM_FOR_BAR).any()
        {
            return None;
        }
        let (cell, [low, high]) = (cell(viewport, 1.0), [0, 1].map(|end| vec![space, Mark::RangeEnd(end), space]));
        let marks = [low, (0..BAR_CELLS).map(Mark::Bar).collect(), high].concat();
        let line = f64::from(cell.y);
        let mut origin =
            (area.origin.as_dvec2() + area.size.as_dvec2() * DVec2::new(0.5, 1.0) - DVec2::Y * 1.5 * line).round();
        let reach = DVec2::new(f64::from(2 * BAR_CELLS * cell.x), line);
        while self.bars.iter().any(|other| (other - origin).abs().cmplt(reach).all()) {
            origin.y -= line;
        }
        self.bars.push(origin);
        Some(Label { marks, origin, alignment: 0.5, cell })
    }

    fn next_line(&mut self, marks: Vec<Mark>, cell: UVec2, view: PixelRect) -> Label {
        let margin = (f64::from(view.size.min_element()) / 60.0).round();
        let origin = view.origin.as_dvec2() + margin + DVec2::Y * self.lines_height;
        self.lines_height += f64::from(cell.y);
        Label { marks, origin, alignment: 0.0, cell }
    }
}
