//! Picks one of the strokes in the text, to move or delete it.

use egui::{Event, Key, Painter, PointerButton, Pos2};
use vortica_runtime::Stroke;

use super::outline::{self, Figure};
use super::{Easel, Point};
use crate::editor::session::Session;

/// In points of the screen: how near a click must be, and how far a drag must go.
const REACH: f32 = 4.0;

#[derive(Default)]
pub(super) struct Picking {
    /// Its position among the text's strokes, and itself, to tell when it is no longer there.
    picked: Option<(usize, Stroke)>,
    /// Where a drag began, and where it is.
    drag: Option<[Pos2; 2]>,
}

/// The topmost.
fn stroke_at(session: &Session, easel: &Easel, at: Pos2) -> Option<(usize, Stroke)> {
    let strokes = session.own_strokes();
    let position = strokes.iter().rposition(|(stroke, _)| Figure::of(stroke, easel).is_within(REACH, at))?;
    Some((position, strokes[position].0.clone()))
}

impl Picking {
    fn picked(&self, session: &Session) -> Option<&(usize, Stroke)> {
        self.picked
            .as_ref()
            .filter(|(position, picked)| session.own_strokes().get(*position).is_some_and(|it| it.0 == *picked))
    }

    /// As far as it has been dragged, in the plane through its first point.
    fn moved(&self, stroke: &Stroke, easel: &Easel) -> Option<Stroke> {
        let ends = self.drag.filter(|[from, to]| from.distance(*to) >= REACH)?;
        let easel = Easel { plane: vortica_services::Plane { point: stroke.points[0], ..easel.plane }, ..*easel };
        let (from, to) = (easel.point_at(ends[0])?, easel.point_at(ends[1])?);
        let moved =
            |point: &Point| [0, 1, 2].map(|k| if k < stroke.axes() { point[k] + (to[k] - from[k]) } else { 0.0 });
        Some(easel.thinned(Stroke { points: stroke.points.iter().map(moved).collect(), ..stroke.clone() }))
    }

    /// Returns whether the event was for it.
    pub fn take(&mut self, event: &Event, easel: &Easel, session: &mut Session) -> bool {
        match *event {
            Event::PointerButton { pos, button: PointerButton::Primary, pressed: true, .. } => {
                (self.picked, self.drag) = (stroke_at(session, easel, pos), Some([pos; 2]));
            }
            Event::PointerMoved(at) if let Some(drag) = &mut self.drag => drag[1] = at,
            Event::PointerButton { pressed: false, .. } => {
                let moved =
                    self.picked(session).and_then(|(position, stroke)| Some((*position, self.moved(stroke, easel)?)));
                if let Some((position, stroke)) = &moved {
                    session.replace_stroke(*position, stroke);
                }
                (self.picked, self.drag) = (moved.or(self.picked.take()), None);
            }
            Event::Key { key: Key::Delete | Key::Backspace, pressed: true, .. }
                if let Some(&(position, _)) = self.picked(session) =>
            {
                session.delete_strokes(position..position + 1);
                self.picked = None;
            }
            _ => return matches!(event, Event::PointerButton { .. }),
        }
        true
    }

    pub fn paint(&self, painter: &Painter, easel: &Easel, session: &Session, pointer: Option<Pos2>) {
        let picked =
            self.picked(session).map(|(_, stroke)| self.moved(stroke, easel).unwrap_or_else(|| stroke.clone()));
        let pointed = pointer.filter(|_| self.drag.is_none()).and_then(|at| stroke_at(session, easel, at));
        picked.into_iter().chain(pointed.map(|(_, stroke)| stroke)).for_each(|it| outline::stroke(painter, easel, &it));
    }
}
