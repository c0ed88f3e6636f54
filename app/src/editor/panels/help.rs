//! The keys and gestures that no menu shows.

use egui::{Frame, Grid, Id, Modal, RichText, Ui};

use super::icon::{self, Icon};
use super::widgets;
use crate::editor::theme;

const CODE: [(&str, &str); 7] = [
    ("Tab or Enter", "Take a completion; Ctrl+Space asks for them"),
    ("Hover a name", "Its type and doc"),
    ("Ctrl+click, Ctrl+B", "Go to its definition"),
    ("Ctrl+drag a number", "Change it, and see the effect"),
    ("Ctrl+/", "Comment or uncomment"),
    ("Tab, Shift+Tab", "Indent, outdent"),
    ("Ctrl+Z, Ctrl+Shift+Z", "Undo, redo"),
];

const PICTURE: [(&str, &str); 4] = [
    ("Left and right buttons", "Go to the scene, as do keys"),
    ("Wheel", "Zoom"),
    ("Middle or Alt+drag", "Pan, or orbit in 3D"),
    ("Hover", "The index and value there"),
];

/// Returns whether it stays open.
pub fn show(ui: &Ui) -> bool {
    let modal = Modal::new(Id::unique("help")).frame(Frame::popup(ui.style()).inner_margin(20)).show(ui.ctx(), |ui| {
        ui.set_width(450.0);
        let is_closed = widgets::from_right(ui, |ui| {
            let is_closed = icon::button(ui, Icon::Close, "Close").clicked();
            widgets::from_left(ui, |ui| ui.heading(concat!("Vortica ", env!("CARGO_PKG_VERSION"))));
            is_closed
        });
        for (title, rows) in [("In the code", &CODE[..]), ("In the picture", &PICTURE)] {
            widgets::section(ui, title);
            Grid::new(title).min_col_width(150.0).min_row_height(16.0).show(ui, |ui| {
                for (keys, effect) in rows {
                    let keys = if cfg!(target_os = "macos") { keys.replace("Ctrl", "Cmd") } else { keys.to_string() };
                    ui.label(RichText::new(keys).color(theme::ink(ui).strong));
                    ui.weak(*effect);
                    ui.end_row();
                }
            });
        }
        is_closed
    });
    !(modal.inner || modal.should_close())
}
