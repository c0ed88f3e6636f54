//! What the Edit menu offers, with its keys.

use egui::{Key, KeyboardShortcut, Modifiers};

#[derive(Clone, Copy, PartialEq)]
pub enum Edit {
    Undo,
    Redo,
    Cut,
    Copy,
    Paste,
    SelectAll,
    Comment,
    MoveUp,
    MoveDown,
    Duplicate,
    Format,
    Definition,
    Uses,
    Rename,
    Outline,
}

const CTRL: Modifiers = Modifiers::COMMAND;

/// In the groups of the menu.
pub const EDITS: [&[(Edit, &str, Modifiers, Key)]; 4] = [
    &[(Edit::Undo, "Undo", CTRL, Key::Z), (Edit::Redo, "Redo", CTRL.plus(Modifiers::SHIFT), Key::Z)],
    &[
        (Edit::Cut, "Cut", CTRL, Key::X),
        (Edit::Copy, "Copy", CTRL, Key::C),
        (Edit::Paste, "Paste", CTRL, Key::V),
        (Edit::SelectAll, "Select all", CTRL, Key::A),
    ],
    &[
        (Edit::Comment, "Comment or uncomment", CTRL, Key::Slash),
        (Edit::MoveUp, "Move the lines up", Modifiers::ALT, Key::ArrowUp),
        (Edit::MoveDown, "Move the lines down", Modifiers::ALT, Key::ArrowDown),
        (Edit::Duplicate, "Duplicate the lines", CTRL, Key::D),
        (Edit::Format, "Format", Modifiers::ALT.plus(Modifiers::SHIFT), Key::F),
    ],
    &[
        (Edit::Definition, "Go to the definition", CTRL, Key::B),
        (Edit::Uses, "Find uses", CTRL, Key::U),
        (Edit::Rename, "Rename", Modifiers::NONE, Key::F2),
        (Edit::Outline, "Outline", CTRL, Key::T),
    ],
];

impl Edit {
    /// None for the keys of the clipboard and for selecting all, which the text box knows by itself.
    pub fn of_key(key: Key, held: Modifiers) -> Option<Edit> {
        // The later ones have more modifiers, and Shift may be part of typing a key.
        let mut all = EDITS.into_iter().flatten().chain(&[(Edit::Redo, "", CTRL, Key::Y)]).rev();
        let edit = all.find(|&&(_, _, modifiers, known)| known == key && held.matches_logically(modifiers))?.0;
        Some(edit).filter(|edit| !matches!(edit, Edit::Cut | Edit::Copy | Edit::Paste | Edit::SelectAll))
    }

    pub fn shortcut(self) -> Option<KeyboardShortcut> {
        let found = EDITS.into_iter().flatten().find(|known| known.0 == self);
        found.map(|&(_, _, modifiers, key)| KeyboardShortcut::new(modifiers, key))
    }

    /// Whether it needs no cursor, and so works from anywhere in the window.
    pub fn is_of_whole_text(self) -> bool {
        matches!(self, Edit::Undo | Edit::Redo | Edit::Format)
    }
}
