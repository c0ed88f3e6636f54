//! Strokes and the drawing plane as lines over the picture.

use egui::{Color32, Painter, Pos2, Shape, Vec2};
use vortica_runtime::{Stroke, StrokeShape};

use super::{Easel, Point};

/// A stroke on the screen.
pub(super) struct Figure {
    points: Vec<Pos2>,
    is_closed: bool,
    radius: f32,
}

impl Figure {
    pub fn of(stroke: &Stroke, easel: &Easel) -> Figure {
        let is_closed = matches!(stroke.shape, StrokeShape::Box | StrokeShape::Polygon);
        let corners = (stroke.shape == StrokeShape::Box).then(|| rectangle(stroke.points[0], stroke.points[1]));
        let points = corners.as_ref().map_or(&stroke.points[..], |corners| corners);
        Figure {
            points: points.iter().filter_map(|&point| easel.place_of(point)).collect(),
            is_closed,
            radius: if is_closed { 0.0 } else { stroke.radius / easel.scale_at(stroke.points[0]) },
        }
    }

    fn sides(&self) -> impl Iterator<Item = (Pos2, Pos2)> {
        let last = self.points.last().zip(if self.is_closed { self.points.first() } else { self.points.last() });
        self.points.windows(2).map(|pair| (pair[0], pair[1])).chain(last.map(|(&a, &b)| (a, b)))
    }

    pub fn is_within(&self, reach: f32, at: Pos2) -> bool {
        let is_near = |(a, b): (Pos2, Pos2)| {
            let share = ((at - a).dot(b - a) / (b - a).length_sq().max(1e-6)).clamp(0.0, 1.0);
            at.distance(a.lerp(b, share)) <= self.radius + reach
        };
        let crosses =
            |&(a, b): &(Pos2, Pos2)| (a.y > at.y) != (b.y > at.y) && at.x < a.lerp(b, (at.y - a.y) / (b.y - a.y)).x;
        self.sides().any(is_near) || (self.is_closed && self.sides().filter(crosses).count() % 2 == 1)
    }
}

/// Two opposite sides run along the first axis on which the corners differ.
fn rectangle(a: Point, b: Point) -> [Point; 4] {
    let axis = (0..3).find(|&axis| a[axis] != b[axis]).unwrap_or(0);
    let (mut second, mut fourth) = (a, b);
    (second[axis], fourth[axis]) = (b[axis], a[axis]);
    [a, second, b, fourth]
}

/// A light line in a dark one shows on any picture.
fn inks(colour: Color32) -> [egui::Stroke; 2] {
    [egui::Stroke::new(3.0, Color32::from_black_alpha(110)), egui::Stroke::new(1.2, colour)]
}

pub(super) fn stroke(painter: &Painter, easel: &Easel, stroke: &Stroke) {
    let figure = Figure::of(stroke, easel);
    for ink in inks(if stroke.erases { Color32::LIGHT_RED } else { Color32::WHITE }) {
        for (a, b) in figure.sides() {
            let aside =
                if figure.points.len() == 2 { (b - a).normalized().rot90() * figure.radius } else { Vec2::ZERO };
            painter.extend([aside, -aside].map(|aside| Shape::line_segment([a + aside, b + aside], ink)));
        }
        for &end in figure.points.first().into_iter().chain(figure.points.last()).filter(|_| !figure.is_closed) {
            painter.circle_stroke(end, figure.radius, ink);
        }
    }
}

pub(super) fn plane(painter: &Painter, easel: &Easel, axis: usize) {
    let [low, high] = easel.projection.view.map(|mut corner| {
        corner[axis] = easel.plane.point[axis];
        corner
    });
    let corners: Option<Vec<Pos2>> = rectangle(low, high).into_iter().map(|corner| easel.place_of(corner)).collect();
    let ink = egui::Stroke::new(1.0, Color32::from_white_alpha(110));
    painter.extend(corners.map(|corners| Shape::convex_polygon(corners, Color32::from_white_alpha(6), ink)));
}
