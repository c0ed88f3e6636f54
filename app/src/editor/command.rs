//! What the user can ask for by menu, button or key.

use std::path::PathBuf;

use egui::{Event, Key, KeyboardShortcut, Modifiers};
use vortica_runtime::Backend;

use super::edit::Edit;
use super::file_dialog::Purpose;
use super::problem::Mark;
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
    StepBack,
    /// Back to that frame.
    Seek(i32),
    Edit(Edit),
    /// Puts the cursor there.
    GoTo(Mark),
    Reset,
    FindNan,
    AddCameraKey,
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
    /// In place of the stage.
    Editor,
    ToggleCode,
    ToggleFullScreen,
    HomeView,
}

const SHORTCUTS: [(Command, Modifiers, Key); 21] = {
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
        (StepBack, Modifiers::SHIFT, Key::F10),
        (Step, NONE, Key::F10),
        (Reset, NONE, Key::F5),
        (FindNan, NONE, Key::F8),
        (AddCameraKey, CTRL, Key::K),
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
        if let Command::Edit(edit) = self {
            return edit.shortcut();
        }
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
        let mut commands: Vec<Command> = presses.collect();
        // A text box deals with these itself, in their order among what is typed.
        if context.memory(|memory| memory.focused()).is_none_or(|id| egui::TextEdit::load_state(context, id).is_none())
        {
            let edit_of = |event: &Event| match *event {
                Event::Key { key, pressed: true, modifiers, .. } => {
                    Edit::of_key(key, modifiers).filter(|it| it.is_of_whole_text())
                }
                _ => None,
            };
            let take = |event: &Event| edit_of(event).map(|edit| commands.push(Command::Edit(edit))).is_none();
            context.input_mut(|input| input.events.retain(take));
        }
        commands
    }
}
