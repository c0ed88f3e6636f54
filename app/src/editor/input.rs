//! Holds the mouse and keys between frames of the simulation, so that a press shorter than a frame is still seen.

use vortica_runtime::Controls;

#[derive(Clone, Copy)]
pub enum MouseButton {
    Left,
    Right,
}

/// Positions run from 0 to 1 across the picture, with y down.
#[derive(Default)]
pub struct InputLatch {
    position: Option<[f32; 2]>,
    /// Where the next frame's movement is measured from.
    origin: Option<[f32; 2]>,
    held_buttons: [bool; 2],
    /// Where each button went down, if it did since the last frame.
    presses: [Option<[f32; 2]>; 2],
    held_keys: u64,
    tapped_keys: u64,
    /// What the last frame saw, without its movement.
    last: Controls,
}

impl InputLatch {
    pub fn move_to(&mut self, position: [f32; 2]) {
        self.position = Some(position);
        self.origin.get_or_insert(position);
    }

    /// The pointer is elsewhere, and its return must not count as a movement.
    pub fn leave(&mut self) {
        self.origin = None;
    }

    pub fn press(&mut self, button: MouseButton, position: [f32; 2]) {
        (self.position, self.origin) = (Some(position), Some(position));
        self.held_buttons[button as usize] = true;
        self.presses[button as usize] = Some(position);
    }

    pub fn release(&mut self, button: MouseButton) {
        self.held_buttons[button as usize] = false;
    }

    pub fn is_dragging(&self) -> bool {
        self.held_buttons.contains(&true)
    }

    /// Bits as in [`Controls::keys`].
    pub fn hold_keys(&mut self, keys: u64) {
        self.tapped_keys |= keys & !self.held_keys;
        self.held_keys = keys;
    }

    /// Drops what is over, such as a click made during a pause.
    pub fn forget_past(&mut self) {
        (self.presses, self.tapped_keys, self.origin) = ([None; 2], 0, None);
    }

    /// What the next frame sees.
    pub fn take(&mut self, to_view: impl Fn([f32; 2]) -> [f32; 2]) -> Controls {
        // A second click needs a frame without the button first, or it would pass for the same one.
        if std::mem::take(&mut self.last.mouse_left) && self.presses[0].is_some() {
            return self.last;
        }
        let [mouse_left, mouse_right] = [0, 1].map(|k| self.held_buttons[k] || self.presses[k].is_some());
        // A click that is over counts where it happened, however far the pointer has gone since.
        let click = (0..2).find_map(|k| self.presses[k].filter(|_| !self.held_buttons[k]));
        let mouse_pos = click.or(self.position).map(&to_view).unwrap_or_default();
        let from = self.origin.filter(|_| click.is_none()).map_or(mouse_pos, &to_view);
        let keys = self.held_keys | self.tapped_keys;
        (self.presses, self.tapped_keys, self.origin) = ([None; 2], 0, self.origin.and(self.position));
        let mouse_delta = [0, 1].map(|axis| mouse_pos[axis] - from[axis]);
        let controls = Controls { mouse_pos, mouse_delta, mouse_left, mouse_right, keys };
        self.last = Controls { mouse_delta: [0.0; 2], ..controls };
        controls
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_click_and_tap_are_seen_for_one_frame_where_they_happened() {
        let mut latch = InputLatch::default();
        latch.press(MouseButton::Left, [0.25, 0.5]);
        latch.release(MouseButton::Left);
        latch.move_to([1.0, 1.0]);
        latch.hold_keys(4);
        latch.hold_keys(0);
        let seen = Controls { mouse_pos: [0.25, 0.5], mouse_left: true, keys: 4, ..Controls::default() };
        assert_eq!(latch.take(|uv| uv), seen);
        assert_eq!(latch.take(|uv| uv), Controls { mouse_pos: [1.0, 1.0], ..Controls::default() });
    }

    #[test]
    fn clicks_in_two_frames_running_stay_two() {
        let mut latch = InputLatch::default();
        let mut seen = Vec::new();
        for clicks in [true, true, false, false] {
            if clicks {
                latch.press(MouseButton::Left, [0.0; 2]);
                latch.release(MouseButton::Left);
            }
            seen.push(latch.take(|uv| uv).mouse_left);
        }
        assert_eq!(seen, [true, false, true, false]);
    }

    #[test]
    fn movement_is_in_view_coordinates_and_leaves_out_jumps() {
        let to_view = |[u, v]: [f32; 2]| [4.0 * u, 1.0 - v];
        let mut latch = InputLatch::default();
        latch.move_to([0.0, 0.0]);
        latch.move_to([0.25, 0.5]);
        assert_eq!(latch.take(to_view).mouse_delta, [1.0, -0.5]);
        latch.leave();
        latch.move_to([1.0, 1.0]);
        assert_eq!(latch.take(to_view).mouse_delta, [0.0, 0.0]);
    }
}
