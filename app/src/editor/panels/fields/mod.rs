//! The scene's fields, with their live figures.

mod viewer;

use egui::{Grid, Label, RichText, Ui};
use vortica_services::{FieldInfo, Statistics, describe_fields};

use self::viewer::Viewer;
use super::widgets;
use crate::editor::command::Command;
use crate::editor::file_dialog::Purpose;
use crate::editor::panels::figures;
use crate::editor::runner::{Order, Query};
use crate::editor::session::Session;
use crate::editor::theme;

#[derive(Default)]
pub struct FieldsPane {
    viewer: Option<Viewer>,
}

fn fields(session: &Session) -> Vec<FieldInfo> {
    session.program.iter().flat_map(|program| describe_fields(program.scene())).collect()
}

impl FieldsPane {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) {
        let fields = fields(session);
        if fields.is_empty() {
            return widgets::placeholder(ui, "The scene's fields appear here.");
        }
        session.queries.push(Query::Statistics);
        ui.spacing_mut().item_spacing = egui::vec2(4.0, 2.0);
        ui.spacing_mut().button_padding = egui::vec2(6.0, 1.0);
        ui.spacing_mut().interact_size.y = 18.0;
        for field in &fields {
            ui.add_space(3.0);
            ui.push_id(&field.name, |ui| {
                widgets::from_right(ui, |ui| self.heading(ui, field, session, commands));
                let statistics = session.findings.statistics.iter().find(|(name, _)| *name == field.name);
                figures(ui, field, statistics.map(|(_, statistics)| statistics));
            });
            ui.separator();
        }
    }

    fn heading(&mut self, ui: &mut Ui, field: &FieldInfo, session: &mut Session, commands: &mut Vec<Command>) {
        let small = |label: &str| RichText::new(label).small();
        let mut export = |part: &String| commands.push(Command::Browse(Purpose::Export(part.clone())));
        match &field.parts[..] {
            [whole] => {
                if ui.button(small("Export")).clicked() {
                    export(whole)
                }
            }
            parts => drop(ui.menu_button(small("Export"), |ui| {
                parts.iter().filter(|part| ui.button(*part).clicked()).for_each(export)
            })),
        }
        let is_pinned = session.pinned.contains(&field.name);
        let pin = ui.add(egui::Button::new(small("Pin")).selected(is_pinned));
        if pin.on_hover_text("A pinned field is put back after every reload and reset").clicked() {
            session.pinned.retain(|name| *name != field.name);
            session.pinned.extend((!is_pinned).then(|| field.name.clone()));
            session.runner.order(Order::Pin(session.pinned.clone()));
        }
        if ui.button(small("View")).clicked() {
            self.viewer = Some(Viewer::new(field.clone()));
        }
        let name = RichText::new(&field.name).monospace().color(theme::ink(ui).strong);
        widgets::from_left(ui, |ui| ui.add(Label::new(name).truncate()));
    }

    /// In a window of its own, whichever tab is open.
    pub fn show_viewer(&mut self, ui: &mut Ui, session: &mut Session) {
        self.viewer.take_if(|viewer| !(fields(session).contains(&viewer.field) && viewer.show(ui, session)));
    }
}

fn figures(ui: &mut Ui, field: &FieldInfo, statistics: Option<&Statistics>) {
    let ink = theme::ink(ui);
    let stored = statistics.map(|statistics| format!("{} stored", statistics.stored_elements));
    let size = field.bytes.map(figures::bytes).or(stored).unwrap_or_default();
    ui.add(Label::new(RichText::new(format!("{} · {size}", field.description)).small().color(ink.muted)).truncate());
    let Some(statistics) = statistics else { return };
    let columns = [("min", statistics.min), ("mean", statistics.mean), ("max", statistics.max)];
    Grid::new("figures")
        .min_col_width((ui.available_width() - 12.0) / 3.0)
        .min_row_height(12.0)
        .spacing([4.0, 0.0])
        .show(ui, |ui| {
            columns.iter().for_each(|(name, _)| drop(ui.label(RichText::new(*name).size(10.5).color(ink.faint))));
            ui.end_row();
            columns
                .iter()
                .for_each(|&(_, value)| drop(ui.label(RichText::new(figures::number(value)).monospace().size(11.0))));
        });
    if statistics.not_finite > 0 {
        ui.label(
            RichText::new(format!("{} NaN or infinite; F8 finds the first", statistics.not_finite))
                .small()
                .color(ink.error),
        );
    }
}
