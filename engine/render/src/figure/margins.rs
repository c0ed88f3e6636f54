//! What stands around a panel's view: its title, its axes, and the colour bars that have titles. Lengths are in the size
//! of the letters.

use glam::{DVec2, DVec3};
use vortica_ir::{Layer, LayerShape};
use vortica_view::Camera;

use super::axes::Axes;
use super::{Figure, Ink, Scale, Text, rule_width};
use crate::label::{can_have_bar, fixed_color};
use crate::view::Viewport;
use crate::{Picture, colormap};

const LETTERS_A_PICTURE: f64 = 36.0;
const LEAST_LETTER_PIXELS: f64 = 11.0;
const PADDING: f64 = 0.9;
const TITLE: f64 = 1.7;
/// Across a colour bar: where its title's middle is, where its colours start and end, and where its numbers end.
const BAR: [f64; 4] = [1.6, 2.6, 3.5, 7.6];

pub struct Margins {
    /// In pixels.
    pub letter_size: f64,
    /// What is left for a 2D view.
    pub room: [DVec2; 2],
    /// Whether the view keeps its outline as it is zoomed.
    pub is_framed: bool,
}

/// A colour bar with a title.
pub struct Bar<'a> {
    pub layer: &'a Layer,
    /// Of its colours.
    pub corners: [DVec2; 2],
}

impl Bar<'_> {
    /// Whether the layer has any colour bar.
    pub fn is_wanted(picture: &Picture, layer: &Layer) -> bool {
        picture.flag(layer.has_colorbar) && can_have_bar(layer)
    }
}

fn titled<'a>(picture: &Picture<'a>) -> impl Iterator<Item = &'a Layer> {
    let is_titled = |layer: &&Layer| layer.colorbar_title.is_some() && Bar::is_wanted(picture, layer);
    picture.panel.layers.iter().filter(|layer| picture.shows(layer)).filter(is_titled)
}

/// The layer, its titles, and how much it scales the letters.
fn axes_of<'a>(picture: &Picture<'a>) -> Option<(&'a Layer, [&'a str; 3], f64)> {
    picture.panel.layers.iter().rev().filter(|layer| picture.shows(layer)).find_map(|layer| match &layer.shape {
        LayerShape::Axes { titles, size } => {
            Some((layer, titles.each_ref().map(String::as_str), picture.number(*size)))
        }
        _ => None,
    })
}

impl Margins {
    pub fn of(picture: &Picture, size: DVec2) -> Margins {
        let (axes, bars, [start, end]) = (axes_of(picture), titled(picture).count() as f64, picture.flat_view());
        let factor = axes.map(|(.., factor)| factor).filter(|factor| *factor > 0.0).unwrap_or(1.0);
        let usual = (size.min_element() / LETTERS_A_PICTURE).max(LEAST_LETTER_PIXELS) * factor.min(10.0);
        let is_framed = axes.is_some() || bars > 0.0 || !picture.panel.title.is_empty();
        let taken = axes.map_or(DVec2::ZERO, |(_, titles, _)| {
            // How many ticks there are, and so how long their numbers, is known only once the view has its place.
            let heights = [0.0, 0.4 * size.y / usual, size.y / usual];
            heights
                .map(|it| Axes::margins(&titles, Scale::linear([start.y, end.y]), it))
                .into_iter()
                .fold(DVec2::ZERO, DVec2::max)
        });
        let padding = if is_framed { PADDING } else { 0.0 };
        let before = DVec2::new(taken.x, if picture.panel.title.is_empty() { 0.0 } else { TITLE }) + padding;
        let after = DVec2::new((bars * BAR[3] - PADDING).max(0.0) + f64::from(u8::from(axes.is_some())) * 0.5, taken.y)
            + padding;
        // In a small picture the letters shrink, so that the view keeps some of it.
        let letter_size = usual.min((0.55 * size / (before + after)).min_element());
        Margins { letter_size, room: [before * letter_size, size - after * letter_size], is_framed }
    }
}

/// In 2D they stand beside the view, and in 3D over its right edge.
pub fn bars<'a>(picture: &Picture<'a>, viewport: &Viewport) -> impl Iterator<Item = Bar<'a>> {
    let (size, [start, end]) = (viewport.letter_size, viewport.room);
    let (left, length) = match picture.panel.is_3d() {
        true => (end.x - titled(picture).count() as f64 * BAR[3] * size, 0.6 * end.y),
        false => (end.x, (end.y - start.y).max((10.0 * size).min(0.8 * viewport.target_size.y))),
    };
    let (top, bottom) = ((start.y + end.y - length) / 2.0, (start.y + end.y + length) / 2.0);
    (0..).zip(titled(picture)).map(move |(k, layer)| {
        let across = |at: f64| left + (f64::from(k) * BAR[3] + at) * size;
        Bar { layer, corners: [DVec2::new(across(BAR[1]), top).round(), DVec2::new(across(BAR[2]), bottom).round()] }
    })
}

/// All of it but the ticks of the bars, whose range only the device may know.
pub fn surround(picture: &Picture, viewport: &Viewport) -> Figure {
    let (size, room @ [start, end], ink) = (viewport.letter_size, viewport.room, Ink::new(picture.ink()));
    let mut figure = Figure { size: viewport.target_size, items: Vec::new() };
    if let Some((layer, titles, _)) = axes_of(picture) {
        let ink = Ink::new(fixed_color(picture, layer)).faded(picture.fraction(layer.opacity));
        let axes = Axes { titles: &titles, letter_size: size, ink };
        if picture.panel.is_3d() {
            axes.draw_in_space(&mut figure, picture.space(), &Camera::new(picture, end.x / end.y));
        } else {
            // The frame is rounded to pixels, which must not cost the ticks at its ends.
            let [a, b] = [DVec2::new(start.x, end.y), DVec2::new(end.x, start.y)].map(|pixel| viewport.to_point(pixel));
            let [low, high] = if picture.orbit == Default::default() { viewport.corners } else { [a, b] };
            axes.draw_around(&mut figure, room, [0, 1].map(|axis| Scale::linear([low[axis], high[axis]])), None);
        }
    }
    let baseline = if picture.panel.is_3d() { TITLE * size } else { start.y - 0.7 * size };
    figure.write(Text::new(&picture.panel.title, start.midpoint(end).with_y(baseline), [0.5, 1.0], 1.15 * size), ink);
    bars(picture, viewport).for_each(|bar| draw_bar(&mut figure, bar, size, ink));
    figure
}

fn draw_bar(figure: &mut Figure, Bar { layer, corners: corners @ [start, end] }: Bar, size: f64, ink: Ink) {
    let rows = (end.y - start.y) as u32;
    for row in 0..rows {
        let [r, g, b, _] = colormap::sample(layer.colormap, 1.0 - (row as f32 + 0.5) / rows as f32).map(f64::from);
        let top = start.y + f64::from(row);
        figure.fill([start.with_y(top), end.with_y(top + 1.0)], Ink::new(DVec3::new(r, g, b) / 255.0));
    }
    figure.frame(corners, rule_width(size), ink);
    let at = DVec2::new(start.x - (BAR[1] - BAR[0]) * size, start.y.midpoint(end.y));
    let title = Text::new(layer.colorbar_title.as_deref().unwrap_or_default(), at, [0.5; 2], size);
    figure.write(Text { is_turned: true, ..title }, ink);
}
