//! A plot with its axes and its legend, in a picture or on a page of its own.

use std::collections::VecDeque;

use glam::{DVec2, DVec3};
use vortica_ir::{Layer, LayerShape};

use super::axes::Axes;
use super::{Figure, Ink, Scale, Text, rule_width};
use crate::label::fixed_color;
use crate::view::Viewport;
use crate::{Picture, font};

/// They tell apart on a dark backdrop and on a pale one.
const SERIES_COLORS: [u32; 8] = [0x3d8fe0, 0xf28e2b, 0x45ad68, 0xe15759, 0xa97bd6, 0x3fb8c4, 0xc9a81c, 0xd878b0];
/// Where a chart with no `box` lies, in shares of the view with y down.
const USUAL_PLACE: [DVec2; 2] = [DVec2::new(0.58, 0.63), DVec2::new(0.985, 0.975)];
/// Of each chart on a page, in the size of its letters.
const PAGE: DVec2 = DVec2::new(50.0, 30.0);

/// What a scene has plotted so far.
#[derive(Clone)]
pub struct Chart {
    pub name: String,
    pub series: Vec<Series>,
    /// Whether the others are charted against the last series.
    pub has_abscissa: bool,
    /// Of the horizontal axis and the vertical one.
    pub is_logarithmic: [bool; 2],
}

#[derive(Clone)]
pub struct Series {
    pub name: String,
    /// Whether it is a field of rank 1, and not a number for each frame.
    pub is_row: bool,
    /// The frame or the index, and the value.
    pub points: VecDeque<[f64; 2]>,
}

impl Chart {
    pub fn abscissa(&self) -> Option<&Series> {
        self.series.last().filter(|_| self.has_abscissa)
    }

    /// Those on the vertical axis.
    pub fn shown(&self) -> &[Series] {
        &self.series[..self.series.len() - usize::from(self.has_abscissa)]
    }

    /// Of one of [`Chart::shown`]. A point that the axes have no place for is none.
    pub fn points_of<'a>(&'a self, series: &'a Series) -> impl Iterator<Item = Option<[f64; 2]>> {
        // Either may be the younger, after a reload.
        let (across, column) = self.abscissa().map_or((series, 0), |abscissa| (abscissa, 1));
        let count = across.points.len().min(series.points.len());
        let latest = move |series: &'a Series| series.points.range(series.points.len() - count..);
        let has_place = |value: f64, axis: usize| value.is_finite() && (value > 0.0 || !self.is_logarithmic[axis]);
        let points = latest(across).zip(latest(series)).map(move |(x, y)| [x[column], y[1]]);
        points.map(move |point @ [x, y]| (has_place(x, 0) && has_place(y, 1)).then_some(point))
    }

    fn scale(&self, axis: usize) -> Scale {
        let values = self.shown().iter().flat_map(|series| self.points_of(series)).flatten().map(|point| point[axis]);
        let ends = values.map(|value| [value; 2]).reduce(|[low, high], [value, _]| [low.min(value), high.max(value)]);
        let scale = Scale { ends: ends.unwrap_or([1.0; 2]), is_logarithmic: self.is_logarithmic[axis] };
        let [low, high] = scale.ends.map(|end| scale.warped(end));
        let slack = match high - low > 1e-12 * high.abs() {
            true => (high / 20.0 - low / 20.0) * f64::from(u8::from(axis == 1 || self.has_abscissa)),
            false if scale.is_logarithmic || high == 0.0 => 1.0,
            false => high.abs() / 10.0,
        };
        Scale { ends: [low - slack, high + slack].map(|end| scale.unwarped(end).clamp(f64::MIN, f64::MAX)), ..scale }
    }

    /// Gives the height that it takes, with the name.
    fn draw_legend(&self, figure: &mut Figure, [start, end]: [DVec2; 2], size: f64, ink: Ink) -> f64 {
        figure.write(Text::new(&shortened(&self.name, (end.x - start.x) / size), start, [0.0; 2], size), ink);
        let mut pen = start + DVec2::new(font::width(&self.name) + 1.2, font::DIGIT_HEIGHT / 2.0) * size;
        for (k, series) in self.shown().iter().enumerate() {
            let name = shortened(&series.name, (end.x - start.x) / size - 1.6);
            let width = (font::width(&name) + 1.6) * size;
            if pen.x + width > end.x {
                pen = DVec2::new(start.x, pen.y + 1.25 * size);
            }
            figure.path(vec![pen, pen + DVec2::X * 1.2 * size], line_width(size), series_ink(k, ink));
            figure.write(Text::new(&name, pen + DVec2::X * 1.6 * size, [0.0, 0.5], size), ink);
            pen.x += width + size;
        }
        pen.y + 1.1 * size - start.y
    }

    fn draw(&self, figure: &mut Figure, [start, end]: [DVec2; 2], size: f64, ink: Ink) {
        let (start, end, scales @ [x, y]) =
            (start + 0.7 * size, end - DVec2::new(1.3, 0.5) * size, [0, 1].map(|axis| self.scale(axis)));
        let counted = if self.series.iter().all(|series| series.is_row) { "index" } else { "frame" };
        let title = shortened(self.abscissa().map_or(counted, |series| &series.name), (end.x - start.x) / size - 4.0);
        let (titles, top) = ([&*title, ""], start.y + self.draw_legend(figure, [start, end], size, ink));
        let bottom = end.y - Axes::margins(&titles, y, 0.0).y * size;
        let left = start.x + Axes::margins(&titles, y, (bottom - top) / size).x * size;
        let corners @ [start, end] = [DVec2::new(left, top).round(), end.with_y(bottom).round()];
        if start.cmpge(end).any() {
            return;
        }
        let grid = ink.faded(if ink.is_dark() { 0.2 } else { 0.05 });
        Axes { titles: &titles, letter_size: size, ink }.draw_around(figure, corners, scales, Some(grid));
        let pixel =
            |point: [f64; 2]| start + DVec2::new(x.share_of(point[0]), 1.0 - y.share_of(point[1])) * (end - start);
        for (k, series) in self.shown().iter().enumerate() {
            let pixels: Vec<Option<DVec2>> = self.points_of(series).map(|point| point.map(pixel)).collect();
            for run in pixels.split(Option::is_none).filter(|run| !run.is_empty()) {
                figure.path(thinned(run.iter().flatten().copied().collect()), line_width(size), series_ink(k, ink));
            }
        }
    }
}

fn line_width(letter_size: f64) -> f64 {
    (letter_size / 8.0).max(1.5)
}

fn series_ink(k: usize, ink: Ink) -> Ink {
    let [_, r, g, b] = SERIES_COLORS[k % SERIES_COLORS.len()].to_be_bytes().map(f64::from);
    Ink { color: DVec3::new(r, g, b) / 255.0, ..ink }
}

/// To a width in the size of its letters.
fn shortened(text: &str, room: f64) -> String {
    if font::width(text) <= room {
        return text.into();
    }
    let mut left = room - font::advance('…');
    let fits = |&letter: &char| {
        left -= font::advance(letter);
        left >= 0.0
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// Of points that follow each other within half a pixel's column, only the ends and the extremes show.
fn thinned(pixels: Vec<DVec2>) -> Vec<DVec2> {
    let extremes = |column: &[DVec2]| {
        let by_height = |&a: &usize, &b: &usize| column[a].y.total_cmp(&column[b].y);
        let [least, greatest] =
            [(0..column.len()).min_by(by_height), (0..column.len()).max_by(by_height)].map(|k| k.unwrap_or(0));
        [0, least.min(greatest), least.max(greatest), column.len() - 1].map(|k| column[k])
    };
    let mut kept: Vec<DVec2> =
        pixels.chunk_by(|a, b| (2.0 * a.x).floor() == (2.0 * b.x).floor()).flat_map(extremes).collect();
    kept.dedup();
    // A lone point is a dot.
    kept.resize(kept.len().max(2), pixels[0]);
    kept
}

/// That of a `chart` layer.
pub fn of_layer(picture: &Picture, layer: &Layer, viewport: &Viewport, charts: &[Chart]) -> Option<Figure> {
    let LayerShape::Chart { plot, bounds, size } = layer.shape else { return None };
    let [start, end] = viewport.clip(viewport.box_of(picture, layer))?.corners();
    let corners @ [start, end] =
        if bounds.is_some() { [start, end] } else { USUAL_PLACE.map(|share| (start + share * (end - start)).round()) };
    let fitting = ((end - start) / DVec2::new(20.0, 12.0)).min_element().max(7.0 * viewport.pixel);
    let size = (0.85 * viewport.letter_size).min(fitting) * picture.number(size).clamp(0.1, 10.0);
    let (mut figure, opacity) =
        (Figure { size: viewport.target_size, items: Vec::new() }, picture.fraction(layer.opacity));
    let ink = Ink::new(fixed_color(picture, layer)).faded(opacity);
    let backing = if ink.is_dark() {
        Ink::new(DVec3::ONE).faded(0.92)
    } else {
        Ink::new(DVec3::new(0.05, 0.05, 0.08)).faded(0.96)
    };
    figure.fill(corners, backing.faded(opacity));
    figure.frame(corners, rule_width(size), ink.faded(0.15));
    charts.get(plot).filter(|_| size.is_finite())?.draw(&mut figure, corners, size, ink);
    Some(figure)
}

impl Figure {
    /// Black on white, one above another. `letter_size` is in pixels.
    pub fn of_charts(charts: &[Chart], letter_size: f64) -> Figure {
        let page = PAGE * letter_size;
        let mut figure = Figure { size: page * DVec2::new(1.0, charts.len() as f64), items: Vec::new() };
        figure.fill([DVec2::ZERO, figure.size], Ink::new(DVec3::ONE));
        for (k, chart) in (0..).zip(charts) {
            let top = DVec2::Y * page * f64::from(k);
            chart.draw(&mut figure, [top + 0.3 * letter_size, top + page], letter_size, Ink::new(DVec3::ZERO));
        }
        figure
    }
}
