//! The viewport: shows the last finished picture, and passes the mouse and keys on to the scene.

use std::collections::HashMap;

use egui::{
    Align2, Color32, Event, EventFilter, FontId, Key, Modifiers, PointerButton, Popup, Pos2, Rect, Response, Sense,
    TextureId, Ui, emath::GuiRounding as _, pos2, vec2,
};
use vortica_runtime::{KEY_NAMES, Orbit};

use crate::editor::input::{InputLatch, MouseButton};
use crate::editor::runner::View;
use crate::editor::session::Session;
use crate::editor::theme;

const RADIANS_A_POINT: f64 = 0.008;
const ZOOM_A_POINT: f64 = 0.002;

#[derive(Default)]
pub struct ViewportPane {
    /// The bit of each held key, by its place on the keyboard, as Shift may rename a key before it is released.
    held_keys: HashMap<Key, u64>,
    orbit: Orbit,
}

impl ViewportPane {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, texture: Option<TextureId>, is_blocked: bool) {
        let rect = ui.available_rect_before_wrap().round_to_pixels(ui.pixels_per_point());
        let response = ui.allocate_rect(rect, Sense::click_and_drag());
        let max_side = ui.input(|input| input.max_texture_side) as u32;
        let pixels = rect.size() * ui.pixels_per_point();
        let is_3d = session.program.as_ref().is_some_and(|program| program.scene().is_3d());
        let is_orbiting = is_3d && ui.input(|input| input.modifiers.alt);
        if is_3d {
            self.move_camera(ui, &response, is_orbiting);
        }
        let size = [pixels.x, pixels.y].map(|side| (side.round() as u32).clamp(1, max_side));
        session.runner.set_view(View { size, orbit: self.orbit });
        paint(ui, rect, session, texture);

        let is_free = !is_blocked && !Popup::is_any_open(ui.ctx());
        let has_keys = hold_focus(ui, &response, is_free);
        let events = ui.input(|input| input.events.clone());
        session.runner.update_input(|latch| {
            let area = rect.shrink(theme::GRAB_RADIUS);
            events
                .iter()
                .for_each(|event| pass_mouse(event, rect, |at| is_free && !is_orbiting && area.contains(at), latch));
            if has_keys {
                self.pass_keys(&events, ui.input(|input| input.modifiers), latch);
            } else {
                self.held_keys.clear();
                latch.hold_keys(0);
            }
        });
    }

    fn move_camera(&mut self, ui: &Ui, response: &Response, is_orbiting: bool) {
        let is_dragged = is_orbiting || response.dragged_by(PointerButton::Middle);
        let turn = |points: f32| if is_dragged { f64::from(points) * RADIANS_A_POINT } else { 0.0 };
        let wheel = if response.hovered() { ui.input(|input| input.smooth_scroll_delta.y) } else { 0.0 };
        let drag = response.drag_delta();
        self.orbit = self.orbit.moved(turn(-drag.x), turn(drag.y), f64::from(wheel) * ZOOM_A_POINT);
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
    painter.rect_filled(rect, 0.0, theme::BACKDROP);
    let Some((texture, canvas)) = texture.zip(session.picture.as_ref()) else {
        let has_problems = !session.errors.is_empty() || session.fault.is_some();
        let message = if has_problems { "The scene starts once the problems below are mended." } else { "Starting…" };
        let galley = painter.layout(message.into(), FontId::proportional(14.0), theme::MUTED, rect.width() - 32.0);
        painter.galley(Align2::CENTER_CENTER.anchor_size(rect.center(), galley.size()).min, galley, theme::MUTED);
        return;
    };
    // After a resize the old picture keeps its proportions until a new one is finished.
    let [width, height] = canvas.size();
    let size = vec2(width as f32, height as f32);
    let place = Rect::from_center_size(rect.center(), size * (rect.size() / size).min_elem());
    painter.image(texture, place, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), Color32::WHITE);
}
