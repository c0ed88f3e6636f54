//! One stroke, from the press that begins it until it is kept.

use egui::{Event, Key, Pos2};
use vortica_runtime::{Stroke, StrokeShape};

use super::{Easel, Point};
use crate::editor::runner::Order;
use crate::editor::session::Session;

/// In points of the screen: the shortest piece of a path, and how near a click must be to count as on a corner.
const LEAST_PIECE: f32 = 2.0;
const REACH: f32 = 6.0;

pub(super) struct Gesture {
    /// With the points that are settled.
    stroke: Stroke,
    /// Where the first and the last of those are on the screen.
    ends: [Pos2; 2],
    /// Where the pointer is, once it has left the last point.
    loose_end: Option<Point>,
}

impl Gesture {
    pub fn begin(stroke: Stroke, at: Pos2, session: &mut Session) -> Gesture {
        if stroke.shape == StrokeShape::Brush {
            session.runner.order(Order::BeginStroke);
            session.runner.order(Order::Draw(stroke.clone()));
        }
        Gesture { stroke, ends: [at; 2], loose_end: None }
    }

    /// What it would be if it ended now. Of a path, which the scene shows already, only the tip.
    pub fn shown(&self) -> Stroke {
        let (mut stroke, last) = (self.stroke.clone(), self.stroke.points[self.stroke.points.len() - 1]);
        match (stroke.shape, self.loose_end) {
            (StrokeShape::Brush, _) => stroke.points = vec![last],
            (StrokeShape::Disc, Some(rim)) => stroke.radius = (0..3).fold(0.0, |sum, k| (rim[k] - last[k]).hypot(sum)),
            (StrokeShape::Disc, None) => {}
            (_, end) => stroke.points.push(end.unwrap_or(last)),
        }
        stroke
    }

    /// None once it is over.
    pub fn after(mut self, event: &Event, easel: &Easel, session: &mut Session) -> Option<Gesture> {
        let (is_path, is_polygon) =
            (self.stroke.shape == StrokeShape::Brush, self.stroke.shape == StrokeShape::Polygon);
        let is_whole = match *event {
            Event::PointerMoved(at) => {
                self.follow(at, easel, session);
                false
            }
            Event::PointerButton { pos, pressed: true, .. } if is_polygon => {
                let closes = self.ends.iter().any(|end| end.distance(pos) < REACH);
                self.stroke.points.extend(easel.point_at(pos).filter(|_| !closes));
                (self.ends[1], self.loose_end) = (pos, None);
                closes
            }
            Event::PointerButton { pos, pressed: false, .. } if !is_polygon => {
                self.follow(pos, easel, session);
                true
            }
            Event::Key { key: Key::Enter, pressed: true, .. } => is_polygon,
            // A path is in the scene already, so it is kept.
            Event::Key { key: Key::Escape, pressed: true, .. } | Event::WindowFocused(false) if is_path => true,
            Event::Key { key: Key::Escape, pressed: true, .. } | Event::WindowFocused(false) => return None,
            _ => false,
        };
        if !is_whole && self.stroke.points.len() < Stroke::MAX_POINTS {
            return Some(self);
        }
        let next = (is_path && !is_whole).then(|| (self.shown(), self.ends[1]));
        self.finish(easel, session);
        next.map(|(stroke, at)| Gesture::begin(stroke, at, session))
    }

    fn follow(&mut self, at: Pos2, easel: &Easel, session: &mut Session) {
        let Some(point) = easel.point_at(at) else { return };
        let moved = at.distance(self.ends[1]);
        if self.stroke.shape != StrokeShape::Brush {
            self.loose_end = Some(point).filter(|_| moved >= REACH);
        } else if moved >= LEAST_PIECE {
            let mut piece = self.shown();
            piece.points.push(point);
            session.runner.order(Order::Draw(piece));
            self.stroke.points.push(point);
            self.ends[1] = at;
        }
    }

    fn finish(self, easel: &Easel, session: &mut Session) {
        let shape = self.stroke.shape;
        let is_empty = shape == StrokeShape::Box && self.loose_end.is_none();
        let stroke = easel.thinned(if matches!(shape, StrokeShape::Brush | StrokeShape::Polygon) {
            self.stroke
        } else {
            self.shown()
        });
        if is_empty || stroke.check().is_err() {
            return;
        }
        // As the text will say it.
        let has_radius = stroke.has_depth || !matches!(shape, StrokeShape::Box | StrokeShape::Polygon);
        let stroke = Stroke { radius: if has_radius { stroke.radius } else { Stroke::DEFAULT_RADIUS }, ..stroke };
        if shape != StrokeShape::Brush {
            session.runner.order(Order::BeginStroke);
            session.runner.order(Order::Draw(stroke.clone()));
        }
        session.keep_stroke(stroke);
    }
}
