//! What the scene prints.

use egui::{Button, CursorIcon, Label, Rect, RichText, Sense, TextStyle, Ui, vec2};

use super::widgets;
use crate::editor::command::Command;
use crate::editor::problem::Mark;
use crate::editor::session::Session;

pub fn show(ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) {
    if session.printed.is_empty() {
        return widgets::placeholder(ui, "What the scene prints appears here.");
    }
    let corner = ui.available_rect_before_wrap().right_top();
    let area = widgets::scroll_area("console").hscroll(true).stick_to_bottom(true);
    area.show_rows(ui, ui.text_style_height(&TextStyle::Monospace), session.printed.len(), |ui, rows| {
        for line in session.printed.range(rows) {
            let row = ui
                .add(Label::new(RichText::new(&line.text).monospace()).extend().selectable(true).sense(Sense::click()));
            if let Some(mark) =
                line.span.and_then(|span| row.clicked().then(|| Mark::new(span, &line.sources))).flatten()
            {
                commands.push(Command::GoTo(mark));
            }
            row.on_hover_cursor(CursorIcon::PointingHand);
        }
    });
    if ui.place(Rect::from_min_size(corner - vec2(66.0, 0.0), vec2(52.0, 22.0)), Button::new("Clear")).clicked() {
        session.printed.clear();
    }
}
