//! Shares the keyboard between our own edits and egui's text box, and keeps the keys in their order.

use std::collections::VecDeque;

use egui::{Event, Key, Modifiers, Ui};

use super::completion::Completion;
use super::edits::Buffer;
use crate::editor::edit::Edit;

/// Those that came behind one that the text box has yet to handle.
#[derive(Default)]
pub struct Keys(VecDeque<Event>);

impl Keys {
    /// Carries out the keys that are ours, and leaves the next others for the text box. It stops at one that
    /// is in the Edit menu, and gives that.
    pub fn handle(&mut self, ui: &Ui, buffer: &mut Buffer, completion: &mut Completion) -> Option<Edit> {
        let is_keyboard = |event: &mut Event| {
            matches!(event, Event::Text(_) | Event::Key { .. } | Event::Paste(_) | Event::Cut | Event::Copy)
        };
        ui.input_mut(|input| self.0.extend(input.events.extract_if(.., is_keyboard)));
        let (mut left_over, mut is_box_due, mut edit) = (Vec::new(), false, None);
        while let Some(event) = self.0.pop_front() {
            let is_ours = match &event {
                _ if edit.is_some() || (is_box_due && may_be_ours(&event)) => {
                    self.0.push_front(event);
                    ui.ctx().request_repaint();
                    break;
                }
                Event::Text(typed) => {
                    buffer.type_text(typed);
                    completion.note_typing(typed);
                    true
                }
                &Event::Key { key, pressed: true, modifiers, .. } if !is_box_due => {
                    edit = Edit::of_key(key, modifiers);
                    // With Alt, a letter's key also types it.
                    self.0.pop_front_if(|next| edit.is_some() && matches!(next, Event::Text(_)));
                    edit.is_some() || press(key, modifiers, buffer, completion)
                }
                _ => false,
            };
            if !is_ours && matches!(event, Event::Key { key: Key::Escape, pressed: true, .. }) {
                // Left to egui, it would take the keyboard away before the keys that came first.
                ui.memory_mut(|memory| memory.surrender_focus(super::id()));
                left_over.extend([event].into_iter().chain(self.0.drain(..)));
            } else if !is_ours {
                is_box_due |= edits_or_moves(&event);
                completion.is_active &= !edits_or_moves(&event);
                left_over.push(event);
            }
        }
        ui.input_mut(|input| input.events.extend(left_over));
        edit
    }
}

fn may_be_ours(event: &Event) -> bool {
    match *event {
        Event::Key { key, pressed: true, modifiers, .. } => {
            matches!(key, Key::Enter | Key::Tab | Key::Escape) || Edit::of_key(key, modifiers).is_some()
        }
        _ => matches!(event, Event::Text(_)),
    }
}

/// Returns whether the key was ours.
fn press(key: Key, modifiers: Modifiers, buffer: &mut Buffer, completion: &mut Completion) -> bool {
    if modifiers.is_none() && completion.take_key(key, buffer) {
        return true;
    }
    match key {
        Key::Enter => buffer.break_line(),
        Key::Tab if modifiers.shift => buffer.outdent(),
        Key::Tab => buffer.indent(),
        Key::Backspace if modifiers.is_none() && buffer.delete_pair() => {}
        Key::Space if modifiers.ctrl => {}
        _ => return false,
    }
    completion.is_active = key == Key::Space;
    true
}

/// A letter's key does nothing by itself: its text follows it.
fn edits_or_moves(event: &Event) -> bool {
    use Key::*;
    match event {
        &Event::Key { key, pressed, modifiers, .. } => {
            let moves = matches!(key, ArrowLeft | ArrowRight | ArrowUp | ArrowDown | Home | End | PageUp | PageDown);
            pressed && (moves || matches!(key, Backspace | Delete) || modifiers.command || modifiers.ctrl)
        }
        _ => true,
    }
}
