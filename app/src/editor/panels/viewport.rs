//! The viewport: shows the last finished picture, and passes the mouse and keys on to the scene.

use std::collections::HashMap;

use egui::emath::GuiRounding as _;
use egui::{
    Align2, Color32, Event, EventFilter, FontId, Key, Modifiers, PointerButton, Popup, Pos2, Rect, Response, RichText,
    Role, Sense, TextureId, Ui, Vec2, WidgetInfo, pos2, vec2,
};
use vortica_runtime::{KEY_NAMES, Orbit};
use vortica_services::{Readout, layer_counts};

use super::figures;
use super::icon::{self, Icon};
use super::sketch::Sketch;
use crate::editor::command::{Command, Showing};
use crate::editor::input::{InputLatch, MouseButton};
use crate::editor::runner::{Framing, Query};
use crate::editor::session::Session;
use crate::editor::theme;

const RADIANS_A_POINT: f64 = 0.008;
const ZOOM_A_POINT: f64 = 0.002;

#[derive(Default)]
pub struct ViewportPane {
    /// The bit of each held key, by its place on the keyboard, as Shift may rename a key before it is released.
    held_keys: HashMap<Key, u64>,
    orbit: Orbit,
    pub sketch: Sketch,
    /// Whether the note about the NaN that is drawn now has been closed.
    is_nan_dismissed: bool,
}

/// How the picture is to be shown.
#[derive(Clone, Copy)]
pub struct Presentation {
    pub texture: Option<TextureId>,
    /// Whether something lies over the whole window, and has the mouse and keys.
    pub is_blocked: bool,
    /// That of a recording, if the picture is to show just what that will.
    pub aspect: Option<f32>,
    pub has_readouts: bool,
}

impl ViewportPane {
    pub fn go_home(&mut self) {
        self.orbit = Orbit::default();
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, shown: Presentation, commands: &mut Vec<Command>) {
        let (Presentation { texture, is_blocked, .. }, room) = (shown, ui.available_rect_before_wrap());
        let framed = |aspect: f32| {
            vec2(aspect, 1.0) * ((room.size() - Vec2::splat(8.0)) / vec2(aspect, 1.0)).min_elem().max(1.0)
        };
        let rect = Rect::from_center_size(room.center(), shown.aspect.map_or(room.size(), framed));
        let rect = rect.round_to_pixels(ui.pixels_per_point());
        ui.painter().rect_filled(room, 0.0, theme::ink(ui).backdrop);
        if shown.aspect.is_some() {
            let colour = if session.task.is_some() { theme::ink(ui).error } else { theme::ink(ui).muted };
            ui.painter().rect_stroke(rect, 0.0, (1.5, colour), egui::StrokeKind::Outside);
        }
        let response = ui.allocate_rect(rect, Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Viewport"));
        let max_side = ui.input(|input| input.max_texture_side) as u32;
        let pixels = rect.size() * ui.pixels_per_point();
        let is_3d = session.program.as_ref().is_some_and(|program| program.scene().is_3d());
        let is_orbiting = ui.input(|input| input.modifiers.alt);
        self.move_camera(ui, &response, is_orbiting, is_3d);
        let size = [pixels.x, pixels.y].map(|side| (side.round() as u32).clamp(1, max_side));
        session.runner.set_framing(Framing { size, orbit: self.orbit });
        paint(ui, rect, session, texture);
        match response.hover_pos().filter(|_| shown.has_readouts && !is_3d && !response.dragged()) {
            Some(pointer) => session.queries.push(Query::Readouts(((pointer - rect.min) / rect.size()).into())),
            None => session.findings.readouts.clear(),
        }
        show_readouts(ui, rect, &session.findings.readouts);

        let is_free = !is_blocked && !Popup::is_any_open(ui.ctx());
        let has_keys = hold_focus(ui, &response, is_free);
        let notes = self.show_notes(ui, rect, session, commands);
        let mut events = ui.input(|input| input.events.clone());
        events.retain(|event| has_keys || !matches!(event, Event::Key { .. }));
        let is_uncovered =
            |at: Pos2| ui.ctx().layer_id_at(at).is_none_or(|layer| layer == ui.layer_id()) && !notes.contains(at);
        let is_on_picture =
            |at| is_free && !is_orbiting && rect.shrink(theme::GRAB_RADIUS).contains(at) && is_uncovered(at);
        self.sketch.show(ui, session, rect, &mut events, &is_on_picture);
        session.runner.update_input(|latch| {
            events.iter().for_each(|event| pass_mouse(event, rect, is_on_picture, latch));
            if has_keys {
                self.pass_keys(&events, ui.input(|input| input.modifiers), latch);
            } else {
                self.held_keys.clear();
                latch.hold_keys(0);
            }
        });
    }

    /// At the top, in the middle. Gives the room that they take.
    fn show_notes(&mut self, ui: &mut Ui, rect: Rect, session: &Session, commands: &mut Vec<Command>) -> Rect {
        let is_nan_new = session.findings.is_nan_drawn && session.first_nan.is_none() && session.task.is_none();
        self.is_nan_dismissed &= session.findings.is_nan_drawn;
        let is_orbited = session.projection.is_some_and(|it| it.has_own_camera) && self.orbit != Orbit::default();
        let (text, action, command) = match is_nan_new && !self.is_nan_dismissed {
            true => ("A drawn field has turned NaN.", "Find where it began", Command::FindNan),
            false if is_orbited => {
                ("You have taken over the camera.", "Hand it back", Command::Show(Showing::HomeView))
            }
            false => return Rect::NOTHING,
        };
        let place = Rect::from_center_size(rect.center_top() + vec2(0.0, 24.0), vec2(370.0, 32.0));
        let frame = egui::Frame::NONE.fill(theme::ink(ui).panel.gamma_multiply(0.9)).corner_radius(6).inner_margin(5);
        let row = |ui: &mut Ui| {
            ui.label(text);
            self.is_nan_dismissed |=
                matches!(command, Command::FindNan) && icon::button(ui, Icon::Close, "Dismiss").clicked();
            commands.extend(ui.button(action).clicked().then_some(command));
        };
        // With an id of its own, as a readout that comes between the press and the release would change a counted one.
        let mut note = ui.new_child(egui::UiBuilder::new().scope_id(egui::Id::unique("note")).max_rect(place));
        frame.show(&mut note, |ui| ui.horizontal(row)).response.rect
    }

    fn move_camera(&mut self, ui: &Ui, response: &Response, is_orbiting: bool, is_3d: bool) {
        let is_dragged = is_orbiting || response.dragged_by(PointerButton::Middle);
        let (rect, drag) = (response.rect, if is_dragged { response.drag_delta() } else { Vec2::ZERO });
        let (wheel, pinch) = ui.input(|input| (f64::from(input.smooth_scroll_delta.y), f64::from(input.zoom_delta())));
        let closer = if response.hovered() { wheel * ZOOM_A_POINT + pinch.ln() } else { 0.0 };
        let in_heights = |points: Vec2| [points.x, points.y].map(|length| f64::from(length / rect.height().max(1.0)));
        self.orbit = match is_3d {
            true => self.orbit.moved(f64::from(-drag.x) * RADIANS_A_POINT, f64::from(drag.y) * RADIANS_A_POINT, closer),
            false => {
                let anchor = response.hover_pos().map_or(Vec2::ZERO, |pointer| pointer - rect.center());
                self.orbit.panned(in_heights(drag), in_heights(anchor), closer, in_heights(rect.size())[0])
            }
        };
    }

    fn pass_keys(&mut self, events: &[Event], modifiers: Modifiers, latch: &mut InputLatch) {
        let bits = |held: &HashMap<Key, u64>, modifiers: Modifiers| {
            let named = [("shift", modifiers.shift), ("ctrl", modifiers.ctrl), ("alt", modifiers.alt)];
            let named = named.into_iter().filter(|(_, is_held)| *is_held).map(|(name, _)| bit_of(name));
            named.chain(held.values().copied()).fold(0, |all, bit| all | bit)
        };
        for event in events {
            match *event {
                Event::Key { key, physical_key, pressed, modifiers, .. } => {
                    let place = physical_key.unwrap_or(key);
                    if pressed {
                        self.held_keys.insert(place, bit_of(key.name()));
                    } else {
                        self.held_keys.remove(&place);
                    }
                    latch.hold_keys(bits(&self.held_keys, modifiers));
                }
                Event::ModifiersChanged(modifiers) => latch.hold_keys(bits(&self.held_keys, modifiers)),
                Event::WindowFocused(false) => self.held_keys.clear(),
                _ => {}
            }
        }
        latch.hold_keys(bits(&self.held_keys, modifiers));
    }
}

/// Nothing for a key that scenes cannot read.
fn bit_of(name: &str) -> u64 {
    KEY_NAMES.iter().position(|known| known.eq_ignore_ascii_case(name)).map_or(0, |index| 1 << index)
}

/// Takes the keyboard whenever nothing else wants it, so that Tab and the arrows reach the scene too.
fn hold_focus(ui: &Ui, response: &Response, is_free: bool) -> bool {
    let is_pressed = response.is_pointer_button_down_on() || response.clicked();
    ui.memory_mut(|memory| {
        if !is_free {
            memory.surrender_focus(response.id);
        } else if memory.has_focus(response.id) {
            let filter = EventFilter { tab: true, horizontal_arrows: true, vertical_arrows: true, escape: true };
            memory.set_focus_lock_filter(response.id, filter);
        } else if is_pressed || memory.focused().is_none() {
            memory.request_focus(response.id);
        }
        memory.has_focus(response.id)
    })
}

fn pass_mouse(event: &Event, rect: Rect, is_on_picture: impl Fn(Pos2) -> bool, latch: &mut InputLatch) {
    let across = |at: Pos2| ((at - rect.min) / rect.size()).into();
    match *event {
        Event::PointerMoved(at) if is_on_picture(at) || latch.is_dragging() => latch.move_to(across(at)),
        Event::PointerMoved(_) | Event::PointerGone => latch.leave(),
        Event::PointerButton { pos, button, pressed, .. } => {
            let button = match button {
                PointerButton::Primary => MouseButton::Left,
                PointerButton::Secondary => MouseButton::Right,
                _ => return,
            };
            if !pressed {
                latch.release(button);
            } else if is_on_picture(pos) {
                latch.press(button, across(pos));
            }
        }
        Event::WindowFocused(false) => {
            [MouseButton::Left, MouseButton::Right].into_iter().for_each(|it| latch.release(it))
        }
        _ => {}
    }
}

fn paint(ui: &Ui, rect: Rect, session: &Session, texture: Option<TextureId>) {
    let painter = ui.painter();

    let draws_nothing = session.program.as_ref().is_some_and(|program| layer_counts(program.scene()) == [0, 0]);
    let Some((texture, canvas)) = texture.zip(session.picture.as_ref()).filter(|_| !draws_nothing) else {
        let message = match session.problems().next() {
            _ if draws_nothing => "Nothing is drawn yet. Add a line such as:  draw image(heat)",
            Some(_) => "The scene starts once its problems are mended.",
            None => "Starting…",
        };
        let galley =
            painter.layout(message.into(), FontId::proportional(14.0), theme::ink(ui).muted, rect.width() - 32.0);
        painter.galley(
            Align2::CENTER_CENTER.anchor_size(rect.center(), galley.size()).min,
            galley,
            theme::ink(ui).muted,
        );
        return;
    };
    // After a resize the old picture keeps its proportions until a new one is finished.
    let [width, height] = canvas.size();
    let size = vec2(width as f32, height as f32);
    let place = Rect::from_center_size(rect.center(), size * (rect.size() / size).min_elem());
    painter.image(texture, place, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), Color32::WHITE);
}

/// In the top right corner, as a scene's own text takes the left.
fn show_readouts(ui: &mut Ui, rect: Rect, readouts: &[Readout]) {
    const MAX_NUMBERS: usize = 4;
    let line = |Readout { place, values }: &Readout| {
        let numbers: Vec<String> = values.iter().take(MAX_NUMBERS).map(|&value| figures::number(value)).collect();
        format!("{place} = {}{}", numbers.join(", "), if values.len() > MAX_NUMBERS { ", …" } else { "" })
    };
    let text = readouts.iter().map(line).collect::<Vec<_>>().join("\n");
    if text.is_empty() {
        return;
    }
    let layout = egui::Layout::right_to_left(egui::Align::Min);
    let mut corner = ui.new_child(egui::UiBuilder::new().max_rect(rect.shrink(6.0)).layout(layout));
    let frame = egui::Frame::NONE.fill(Color32::from_black_alpha(170)).corner_radius(4).inner_margin(5);
    let label = egui::Label::new(RichText::new(text).monospace().size(11.0).color(Color32::from_gray(230)));
    frame.show(&mut corner, |ui| ui.add(label.halign(egui::Align::Min).extend()));
}
