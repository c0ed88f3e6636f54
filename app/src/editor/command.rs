//! What the user can ask for by menu, button or key.

use std::path::PathBuf;

use egui::{Key, KeyboardShortcut, Modifiers};

use crate::scene_source::SceneSource;

#[derive(Clone)]
pub enum Command {
    Browse,
    OpenFile(PathBuf),
    OpenSource(SceneSource),
    Save,
    SaveAs,
    Quit,
    Reload,
    TogglePlay,
    Step,
    Reset,
    ToggleCode,
}

impl Command {
    pub fn shortcut(&self) -> Option<KeyboardShortcut> {
        let (modifiers, key) = match self {
            Command::Browse => (Modifiers::COMMAND, Key::O),
            Command::Save => (Modifiers::COMMAND, Key::S),
            Command::SaveAs => (Modifiers::COMMAND | Modifiers::SHIFT, Key::S),
            Command::Quit => (Modifiers::COMMAND, Key::Q),
            Command::Reload => (Modifiers::COMMAND, Key::Enter),
            Command::TogglePlay => (Modifiers::NONE, Key::F6),
            Command::Step => (Modifiers::NONE, Key::F10),
            Command::Reset => (Modifiers::NONE, Key::F5),
            Command::ToggleCode => (Modifiers::NONE, Key::F9),
            Command::OpenFile(_) | Command::OpenSource(_) => return None,
        };
        Some(KeyboardShortcut::new(modifiers, key))
    }

    /// The commands whose keys were pressed. No panel sees those presses.
    pub fn take_pressed(context: &egui::Context) -> Vec<Command> {
        use Command::*;
        let mut pressed = Vec::new();
        // A shortcut also matches with Shift held, so `SaveAs` comes before `Save`.
        for command in [Browse, SaveAs, Save, Quit, Reload, TogglePlay, Step, Reset, ToggleCode] {
            let Some(KeyboardShortcut { modifiers, logical_key }) = command.shortcut() else { continue };
            let count = context.input_mut(|input| input.count_and_consume_key(modifiers, logical_key));
            pressed.extend(std::iter::repeat_n(command, count));
        }
        pressed
    }
}
