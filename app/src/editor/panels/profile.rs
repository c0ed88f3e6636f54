//! The time and the memory traffic of each launch.

use egui::{CursorIcon, Grid, Label, RichText, Sense, Ui, vec2};

use super::{figures, widgets};
use crate::editor::command::Command;
use crate::editor::session::Session;
use crate::editor::theme;

pub fn show(ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) {
    session.is_profiling = true;
    let (profile, ink) = (&session.profile, theme::ink(ui));
    if profile.rows.is_empty() {
        return widgets::placeholder(ui, "Play or step to time each launch. The interpreter has none.");
    }
    let bar_width = (ui.available_width() - 400.0).clamp(30.0, 240.0);
    widgets::scroll_area("profile").hscroll(true).show(ui, |ui| {
        ui.spacing_mut().interact_size.y = 16.0;
        Grid::new("launches").spacing([14.0, 1.0]).show(ui, |ui| {
            let total = format!("{} a frame", figures::milliseconds(profile.seconds()));
            for heading in ["launch", "line", "runs", "time", "GB/s", &total] {
                ui.label(RichText::new(heading).small().color(ink.muted));
            }
            ui.end_row();
            for row in &profile.rows {
                let name =
                    ui.add(Label::new(RichText::new(&row.name).monospace().color(ink.call)).sense(Sense::click()));
                if let Some(mark) =
                    row.mark.as_ref().filter(|_| name.on_hover_cursor(CursorIcon::PointingHand).clicked())
                {
                    commands.push(Command::GoTo(mark.clone()));
                }
                ui.monospace(format!("{:>3}", row.line));
                ui.monospace(format!("{:>3.0}", row.runs));
                ui.monospace(format!("{:>8}", figures::milliseconds(row.seconds)));
                ui.monospace(format!("{:>6.1}", row.gigabytes_a_second()));
                let (mut bar, _) = ui.allocate_exact_size(vec2(bar_width, 8.0), Sense::hover());
                ui.painter().rect_filled(bar, 2.0, ink.control);
                bar.set_width(bar_width * (row.seconds / profile.seconds().max(1e-12)) as f32);
                ui.painter().rect_filled(bar, 2.0, ink.accent);
                ui.end_row();
            }
        });
    });
}
