//! What the user can ask for by menu, button or key.

use std::path::PathBuf;

use egui::{Key, KeyboardShortcut, Modifiers};
use vortica_runtime::Backend;

use super::file_dialog::Purpose;
use super::recovery::Orphan;
use super::runner::Capture;
use crate::scene_source::SceneSource;

#[derive(Clone)]
pub enum Command {
    New,
    /// Asks for a file.
    Browse(Purpose),
    OpenFile(PathBuf),
    OpenSource(SceneSource),
    Recover(Orphan),
    Save,
    Screenshot,
    Record {
        capture: Capture,
        seconds: f64,
        from_start: bool,
    },
    Quit,
    Reload,
    TogglePlay,
    Step,
    Reset,
    FindNan,
    SetBackend(Backend),
    RestartDevice,
    Show(Showing),
}

/// What only changes the panels.
#[derive(Clone, Copy, PartialEq)]
pub enum Showing {
    Gallery,
    Help,
    Record,
    Find,
    ToggleCode,
    ToggleFullScreen,
    HomeView,
    /// A byte of the text.
    Place(usize),
}

const SHORTCUTS: [(Command, Modifiers, Key); 19] = {
    use Command::*;
    const CTRL: Modifiers = Modifiers::COMMAND;
    const NONE: Modifiers = Modifiers::NONE;
    [
        (New, CTRL, Key::N),
        (Browse(Purpose::Open), CTRL, Key::O),
        // A shortcut also matches with Shift held, so this comes before `Save`.
        (Browse(Purpose::Save), CTRL.plus(Modifiers::SHIFT), Key::S),
        (Save, CTRL, Key::S),
        (Quit, CTRL, Key::Q),
        (Reload, CTRL, Key::Enter),
        (TogglePlay, NONE, Key::F6),
        (Step, NONE, Key::F10),
        (Reset, NONE, Key::F5),
        (FindNan, NONE, Key::F8),
        (Screenshot, NONE, Key::F12),
        (Show(Showing::Gallery), CTRL, Key::G),
        (Show(Showing::Help), NONE, Key::F1),
        (Show(Showing::Record), CTRL, Key::R),
        (Show(Showing::Find), CTRL, Key::F),
        (Show(Showing::Find), CTRL, Key::H),
        (Show(Showing::ToggleCode), NONE, Key::F9),
        (Show(Showing::ToggleFullScreen), NONE, Key::F11),
        (Show(Showing::HomeView), NONE, Key::F4),
    ]
};

impl Command {
    pub fn shortcut(&self) -> Option<KeyboardShortcut> {
        let is_this = |other: &Command| match (self, other) {
            (Command::Browse(a), Command::Browse(b)) => a == b,
            (Command::Show(a), Command::Show(b)) => a == b,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        };
        SHORTCUTS
            .iter()
            .find(|(command, ..)| is_this(command))
            .map(|&(_, modifiers, key)| KeyboardShortcut::new(modifiers, key))
    }

    /// The commands whose keys were pressed. No panel sees those presses.
    pub fn take_pressed(context: &egui::Context) -> Vec<Command> {
        let presses = SHORTCUTS.into_iter().flat_map(|(command, modifiers, key)| {
            std::iter::repeat_n(command, context.input_mut(|input| input.count_and_consume_key(modifiers, key)))
        });
        presses.collect()
    }
}
