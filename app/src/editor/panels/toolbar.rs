//! The menus, and the buttons that play, pause, step and reset.

use egui::{Button, MenuBar, RectAlign, ScrollArea, Tooltip, Ui, vec2};

use super::icon::{self, Icon};
use super::prose;
use crate::editor::command::Command;
use crate::editor::session::Session;
use crate::editor::theme;
use crate::scene_source::SceneSource;

pub fn show(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let (play_label, play_icon) = if session.is_running() { ("Pause", Icon::Pause) } else { ("Play", Icon::Play) };
    let transport = [
        (play_label, play_icon, Command::TogglePlay, session.can_run()),
        ("Step one frame", Icon::Step, Command::Step, session.can_run()),
        ("Reset", Icon::Reset, Command::Reset, session.program.is_some()),
    ];
    MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 8.0;
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.menu_button("File", |ui| {
            item(ui, "Open…", Command::Browse, commands);
            item(ui, "Save", Command::Save, commands);
            item(ui, "Save as…", Command::SaveAs, commands);
            ui.separator();
            item(ui, "Quit", Command::Quit, commands);
        });
        ui.menu_button("Scene", |ui| {
            for (label, _, command, is_enabled) in transport.clone() {
                ui.add_enabled_ui(is_enabled, |ui| item(ui, label, command, commands));
            }
            ui.separator();
            item(ui, "Reload", Command::Reload, commands);
        });
        ui.menu_button("View", |ui| item(ui, "Show or hide the code", Command::ToggleCode, commands));
        ui.menu_button("Gallery", |ui| gallery(ui, commands));
        ui.add(egui::Separator::default().spacing(16.0));
        for (label, icon, command, is_enabled) in transport {
            let button = ui.add_enabled_ui(is_enabled, |ui| icon::button(ui, icon, vec2(32.0, 22.0))).inner;
            if button.on_hover_text(format!("{label} ({})", shortcut_text(ui, &command))).clicked() {
                commands.push(command);
            }
        }
    });
}

fn shortcut_text(ui: &Ui, command: &Command) -> String {
    command.shortcut().map(|shortcut| ui.ctx().format_shortcut(&shortcut)).unwrap_or_default()
}

fn item(ui: &mut Ui, label: &str, command: Command, commands: &mut Vec<Command>) {
    ui.set_min_width(190.0);
    if ui.add(Button::new(label).shortcut_text(shortcut_text(ui, &command))).clicked() {
        commands.push(command);
    }
}

fn gallery(ui: &mut Ui, commands: &mut Vec<Command>) {
    ui.set_min_width(170.0);
    ScrollArea::vertical().max_height(ui.ctx().content_rect().height() - 80.0).show(ui, |ui| {
        for scene in vortica_scenes::gallery() {
            let mut heading = scene.text.lines().map_while(|line| line.strip_prefix("##")).map(str::trim);
            let entry = ui.button(heading.next().unwrap_or(scene.name));
            let description = heading.collect::<Vec<_>>().join("\n");
            if !description.is_empty() {
                // Beside the menu, where it hides no other entry.
                let mut tooltip = Tooltip::for_enabled(&entry).gap(12.0);
                tooltip.popup = tooltip.popup.align(RectAlign::RIGHT_START);
                tooltip.show(|ui| ui.label(prose::layout_job(&description, theme::TEXT)));
            }
            if entry.clicked() {
                commands.push(Command::OpenSource(SceneSource::built_in(&scene)));
            }
        }
    });
}
