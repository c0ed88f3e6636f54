//! A grip on each slice, by which it is dragged along its axis.

use egui::{Color32, Event, Painter, PointerButton, Pos2};
use vortica_runtime::{Const, Control};
use vortica_services::Cut;
use vortica_services::staging::{SliceControl, slice_control, with_slice_at};

use super::{Easel, Point};
use crate::editor::runner::Order;
use crate::editor::session::Session;

/// In points of the screen.
const RADIUS: f32 = 6.0;
const REACH: f32 = 12.0;

#[derive(Default)]
pub(super) struct Slices(Option<Held>);

struct Held {
    cut: Cut,
    control: SliceControl,
    /// As it was when the drag began.
    text: String,
}

/// The grip runs along the upper edge of the view that is parallel to the slice's axis, or for y along the left one.
fn rail(easel: &Easel, axis: usize) -> [Point; 2] {
    let [low, high] = easel.projection.view;
    [low, high].map(|end| std::array::from_fn(|k| if k == axis { end[k] } else { [low[0], high[1], high[2]][k] }))
}

fn place_of(easel: &Easel, axis: usize, share: f32) -> Option<Pos2> {
    let [start, end] = rail(easel, axis);
    easel.place_of(std::array::from_fn(|k| start[k] + (end[k] - start[k]) * share))
}

/// The text must be what runs, as the places in it are otherwise unknown.
fn grips<'a>(session: &'a Session, easel: &'a Easel) -> impl Iterator<Item = (Cut, SliceControl, Pos2)> + 'a {
    let scene = session.scene().filter(|scene| scene.sources().files[0].text == session.document.text);
    session
        .cuts
        .iter()
        .filter_map(move |&cut| Some((cut, slice_control(scene?, cut.layer)?, place_of(easel, cut.axis, cut.share)?)))
}

impl Slices {
    /// Returns whether the event was for one.
    pub fn take(&mut self, event: &Event, easel: &Easel, session: &mut Session) -> bool {
        match (event, &mut self.0) {
            (&Event::PointerButton { pos, button: PointerButton::Primary, pressed: true, .. }, _) => {
                let near = grips(session, easel).find(|(.., place)| place.distance(pos) <= REACH);
                self.0 = near.map(|(cut, control, _)| Held { cut, control, text: session.document.text.clone() });
                self.0.is_some()
            }
            (&Event::PointerMoved(at), Some(held)) => {
                let distance =
                    |share: f32| place_of(easel, held.cut.axis, share).map_or(f32::MAX, |place| place.distance(at));
                let shares = (0..=200u8).map(|step| f32::from(step) / 200.0);
                held.cut.share = shares.min_by(|&a, &b| distance(a).total_cmp(&distance(b))).expect("there are some");
                match held.control {
                    SliceControl::Param(position) => set_param(session, position, held.cut.share),
                    SliceControl::Number(span) => {
                        session.rewrite_gradually(with_slice_at(&held.text, span, held.cut.share))
                    }
                }
                true
            }
            (Event::PointerButton { pressed: false, .. } | Event::WindowFocused(false), _) => self.0.take().is_some(),
            _ => false,
        }
    }

    /// Returns whether one is held or pointed at.
    pub fn paint(&self, painter: &Painter, easel: &Easel, session: &Session, pointer: Option<Pos2>) -> bool {
        let held = self.0.iter().filter_map(|Held { cut, .. }| Some((*cut, place_of(easel, cut.axis, cut.share)?)));
        let free = grips(session, easel).filter(|_| self.0.is_none()).map(|(cut, _, place)| (cut, place));
        let mut is_any_active = false;
        for (cut, place) in held.chain(free) {
            let is_active = self.0.is_some() || pointer.is_some_and(|at| at.distance(place) <= REACH);
            if let [Some(start), Some(end)] =
                [0.0, 1.0].map(|share| place_of(easel, cut.axis, share).filter(|_| is_active))
            {
                painter.line_segment([start, end], (1.0, Color32::WHITE));
            }
            let square = egui::Rect::from_center_size(place, egui::Vec2::splat(2.0 * RADIUS));
            let fill = Color32::from_white_alpha(if is_active { 220 } else { 110 });
            painter.rect(square, 2.0, fill, (1.5, Color32::from_black_alpha(170)), egui::StrokeKind::Outside);
            is_any_active |= is_active;
        }
        is_any_active
    }
}

fn set_param(session: &mut Session, position: usize, share: f32) {
    let Some(param) = session.scene().and_then(|scene| scene.params().get(position)).cloned() else { return };
    let [low, high] = if let Control::Range { low, high, .. } = param.control { [low, high] } else { [0.0, 1.0] };
    let value = vec![param.converted(Const::from(f64::from(share).max(low).min(high)))];
    session.param_values[position].clone_from(&value);
    session.runner.order(Order::Set(param.name, value));
}
