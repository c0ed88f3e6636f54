//! The parameters that are points to drag.

use egui::{Align2, Color32, Event, FontId, Painter, PointerButton, Pos2, Vec2, vec2};
use vortica_runtime::{Const, Control, Param, Stroke, StrokeShape};

use super::{Easel, Point};
use crate::editor::runner::Order;
use crate::editor::session::Session;

/// In points of the screen.
const RADIUS: f32 = 7.0;
const REACH: f32 = 12.0;

/// The name of the one that is held, and how far its centre is from the pointer.
#[derive(Default)]
pub(super) struct Handles(Option<(String, Vec2)>);

struct Handle<'a> {
    position: usize,
    param: &'a Param,
    /// With the plane that it moves in.
    easel: Easel,
    place: Pos2,
}

fn all<'a>(session: &'a Session, easel: &Easel) -> impl Iterator<Item = Handle<'a>> {
    let params = session.scene().map_or(&[][..], |scene| scene.params());
    params.iter().zip(&session.param_values).enumerate().filter_map(|(position, (param, value))| {
        matches!(param.control, Control::Handle(_)).then_some(())?;
        let point: Point = [0, 1, 2].map(|k| value.get(k).map_or(0.0, |number| number.as_f64() as f32));
        let projection = if value.len() == 3 { easel.projection } else { easel.projection.flat() };
        let easel = Easel { projection, plane: projection.facing(point), ..*easel };
        Some(Handle { position, param, easel, place: easel.place_of(point)? })
    })
}

fn nearest<'a>(session: &'a Session, easel: &Easel, at: Pos2) -> Option<Handle<'a>> {
    let near = all(session, easel).filter(|handle| handle.place.distance(at) <= REACH);
    near.min_by(|a, b| a.place.distance(at).total_cmp(&b.place.distance(at)))
}

impl Handles {
    /// Returns whether the event was for one.
    pub fn take(&mut self, event: &Event, easel: &Easel, session: &mut Session) -> bool {
        match (event, &self.0) {
            (&Event::PointerButton { pos, button: PointerButton::Primary, pressed: true, .. }, _) => {
                self.0 = nearest(session, easel, pos).map(|handle| (handle.param.name.clone(), handle.place - pos));
                self.0.is_some()
            }
            (&Event::PointerMoved(at), Some((name, offset))) => {
                move_to(session, easel, name, easel.rect.clamp(at + *offset));
                true
            }
            (Event::PointerButton { pressed: false, .. } | Event::WindowFocused(false), _) => self.0.take().is_some(),
            _ => false,
        }
    }

    /// Returns whether one is held or pointed at.
    pub fn paint(&self, painter: &Painter, easel: &Easel, session: &Session, pointer: Option<Pos2>) -> bool {
        let pointed = pointer.and_then(|at| nearest(session, easel, at)).map(|handle| &handle.param.name);
        let active = self.0.as_ref().map(|(name, _)| name).or(pointed);
        for Handle { param, place, .. } in all(session, easel) {
            let is_active = active == Some(&param.name);
            painter.circle_stroke(place, RADIUS, (4.0, Color32::from_black_alpha(150)));
            painter.circle(
                place,
                RADIUS,
                Color32::from_white_alpha(if is_active { 200 } else { 40 }),
                (1.8, Color32::WHITE),
            );
            for (shift, colour) in [(1.0, Color32::BLACK), (0.0, Color32::WHITE)].into_iter().filter(|_| is_active) {
                let at = place + vec2(REACH + shift, shift);
                painter.text(at, Align2::LEFT_CENTER, &param.name, FontId::proportional(13.0), colour);
            }
        }
        active.is_some()
    }
}

fn move_to(session: &mut Session, easel: &Easel, name: &str, at: Pos2) -> Option<()> {
    let Handle { position, param, easel, .. } = all(session, easel).find(|handle| handle.param.name == name)?;
    let dot = Stroke { shape: StrokeShape::Disc, points: vec![easel.point_at(at)?], ..Stroke::default() };
    let [low, high] = if let Control::Handle(Some(range)) = param.control { range } else { [f64::MIN, f64::MAX] };
    let moved =
        |number: f32| Const::number(param.default[0].ty, param.converted(number.into()).as_f64().clamp(low, high));
    let numbers = easel.thinned(dot).points[0].map(moved);
    let value = &mut session.param_values[position];
    // Seen flat, a point keeps its depth.
    let axes = value.len().min(2 + usize::from(easel.projection.is_3d()));
    value[..axes].copy_from_slice(&numbers[..axes]);
    session.runner.order(Order::Set(name.into(), value.clone()));
    Some(())
}
