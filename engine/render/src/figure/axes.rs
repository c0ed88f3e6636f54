//! Ticks, numbers and titles around a box, in the plane and in space. Lengths are in the size of the letters.

use glam::{DVec2, DVec3};
use vortica_view::Camera;

use super::{Figure, Ink, Scale, Text, Tick, rule_width};
use crate::font;

const TICK: f64 = 0.35;
/// From a tick to its number.
const GAP: f64 = 0.3;
const TITLE: f64 = 1.55;

pub struct Axes<'a> {
    pub titles: &'a [&'a str],
    pub letter_size: f64,
    pub ink: Ink,
}

fn widest(ticks: &[Tick]) -> f64 {
    ticks.iter().map(|tick| font::width(&tick.label)).fold(0.0, f64::max)
}

/// As many as fit along that length, if their numbers stand side by side or else one above another.
fn ticks_along(scale: Scale, length: f64, is_level: bool) -> Vec<Tick> {
    let pitch = if is_level { (widest(&scale.ticks(8.0)) + 1.5).max(3.5) } else { 2.4 };
    let fitting = (length / pitch).clamp(2.0, 10.0).floor();
    // One number alone gives no scale.
    Some(scale.ticks(fitting)).filter(|ticks| ticks.len() > 1).unwrap_or_else(|| scale.ticks(fitting + 2.0))
}

impl Axes<'_> {
    /// What they take left of and below a box of that height.
    pub fn margins(titles: &[&str], y: Scale, height: f64) -> DVec2 {
        let title = |axis: usize| if titles[axis].is_empty() { 0.0 } else { TITLE };
        DVec2::new(widest(&ticks_along(y, height, false)) + title(1), font::DIGIT_HEIGHT + title(0)) + TICK + GAP
    }

    /// `grid` is the ink of lines across the box.
    pub fn draw_around(&self, figure: &mut Figure, [start, end]: [DVec2; 2], [x, y]: [Scale; 2], grid: Option<Ink>) {
        let (size, width, extent) = (self.letter_size, rule_width(self.letter_size), end - start);
        let corner = DVec2::new(start.x, end.y);
        let sides = [(x, extent * DVec2::X, DVec2::Y, [0.5, 0.0]), (y, -extent * DVec2::Y, -DVec2::X, [1.0, 0.5])];
        for (scale, along, outward, anchor) in sides {
            for Tick { value, label, .. } in ticks_along(scale, along.length() / size, outward == DVec2::Y) {
                let at = corner + along * scale.share_of(value);
                grid.into_iter().for_each(|grid| figure.rule([at, at - outward * extent], width, grid));
                figure.rule([at + outward * width, at + outward * TICK * size], width, self.ink);
                figure.write(Text::new(&label, at + outward * (TICK + GAP) * size, anchor, size), self.ink);
            }
        }
        figure.frame([start, end], width, self.ink);
        let (reach, middle) = ((Axes::margins(self.titles, y, extent.y / size) - 0.2) * size, start.midpoint(end));
        figure.write(Text::new(self.titles[0], middle.with_y(end.y + reach.y), [0.5, 1.0], size), self.ink);
        let title = Text::new(self.titles[1], middle.with_x(start.x - reach.x), [0.0, 0.5], size);
        figure.write(Text { is_turned: true, ..title }, self.ink);
    }

    /// Only on the box's outline, which nothing inside it can hide.
    pub fn draw_in_space(&self, figure: &mut Figure, [low, high]: [DVec3; 2], camera: &Camera) {
        let (size, width) = (figure.size, rule_width(self.letter_size));
        let pixel = |point: DVec3| camera.place_of(point).map(|place| place * size);
        let Some(centre) = pixel(low.midpoint(high)) else { return };
        for axis in 0..3 {
            let mut outline = Vec::new();
            for corner in 0..4 {
                let (mut start, mut seen_faces) = (low, 0);
                for (other, is_high) in [((axis + 1) % 3, corner & 1 == 1), ((axis + 2) % 3, corner & 2 == 2)] {
                    start[other] = if is_high { high[other] } else { low[other] };
                    let outward = start[other] - low[other].midpoint(high[other]);
                    seen_faces += u8::from((camera.eye[other] - start[other]) * outward > 0.0);
                }
                let end = start + DVec3::AXES[axis] * (high - low);
                if let Some((a, b)) = pixel(start).zip(pixel(end)).filter(|_| seen_faces == 1) {
                    figure.path(vec![a, b], width, self.ink.faded(0.25));
                    outline.push(([start, end], [a, b]));
                }
            }
            // The upright axis goes on the left, and the others below.
            let favour = |[a, b]: [DVec2; 2]| if axis == 1 { -a.x - b.x } else { a.y + b.y };
            let Some((ends, [a, b])) = outline.into_iter().max_by(|p, q| favour(p.1).total_cmp(&favour(q.1))) else {
                continue;
            };
            let outward = (b - a).perp().normalize_or_zero() * (b - a).perp_dot(a - centre).signum();
            let scale = Scale::linear([low[axis], high[axis]]);
            self.mark_edge(figure, axis, scale, outward, |share| pixel(ends[0].lerp(ends[1], share)).unwrap_or(a));
        }
    }

    fn mark_edge(&self, figure: &mut Figure, axis: usize, scale: Scale, outward: DVec2, at: impl Fn(f64) -> DVec2) {
        let (size, width, length) = (self.letter_size, rule_width(self.letter_size), at(0.0).distance(at(1.0)));
        figure.path(vec![at(0.0), at(1.0)], width, self.ink);
        if length < 2.0 * size {
            return;
        }
        let ticks = ticks_along(scale, 0.8 * length / size, outward.y.abs() > 0.7);
        let anchor = (0.5 - 0.5 * outward / outward.abs().max_element()).into();
        for Tick { value, label, .. } in &ticks {
            let at = at(scale.share_of(*value));
            figure.path(vec![at, at + outward * TICK * size], width, self.ink);
            figure.write_if_clear(Text::new(label, at + outward * (TICK + GAP) * size, anchor, size), self.ink);
        }
        let reach = DVec2::new(widest(&ticks), font::DIGIT_HEIGHT).dot(outward.abs()) + TICK + GAP + 0.7;
        let title = Text::new(self.titles[axis], at(0.5) + outward * reach * size, anchor, size);
        figure.write(Text { is_turned: axis == 1 && title.letters.chars().count() > 2, ..title }, self.ink);
    }
}
