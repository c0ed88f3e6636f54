//! The menus, the buttons that play, pause, step, reset and record, and the choice of back end.

use egui::{Button, MenuBar, Theme, Ui};
use vortica_runtime::Backend;

use super::figures;
use super::icon::{self, Icon};
use crate::editor::command::{Command, Showing};
use crate::editor::edit::EDITS;
use crate::editor::file_dialog::Purpose;
use crate::editor::panes::{Side, Surroundings};
use crate::editor::runner::Order;
use crate::editor::session::Session;

const REWIND_MEBIBYTES: [u32; 5] = [0, 64, 256, 1024, 4096];

/// Each with whether it can be used now.
fn transport(session: &Session) -> [(&'static str, Icon, Command, bool); 4] {
    let (play_label, play_icon) = if session.is_running() { ("Pause", Icon::Pause) } else { ("Play", Icon::Play) };
    [
        (play_label, play_icon, Command::TogglePlay, session.can_run()),
        ("Step back one frame", Icon::StepBack, Command::StepBack, session.frame > 0),
        ("Step one frame", Icon::Step, Command::Step, session.can_run()),
        ("Reset", Icon::Reset, Command::Reset, session.program.is_some()),
    ]
}

pub fn transport_buttons(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    for (label, icon, command, is_enabled) in transport(session) {
        let label = format!("{label} ({})", shortcut_text(ui, &command));
        if ui.add_enabled_ui(is_enabled, |ui| icon::button(ui, icon, &label)).inner.clicked() {
            commands.push(command);
        }
    }
}

/// Also the context menu of the code.
pub fn edit_menu(ui: &mut Ui, commands: &mut Vec<Command>) {
    for group in EDITS {
        group.iter().for_each(|&(edit, label, ..)| entry(ui, label, Command::Edit(edit), commands));
        ui.separator();
    }
    entry(ui, "Find and replace", Command::Show(Showing::Find), commands);
}

/// `side` is the panel that is open beside the picture.
pub fn show(ui: &mut Ui, session: &mut Session, around: &mut Surroundings, side: &mut Option<Side>) {
    MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 8.0;
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.menu_button("File", |ui| file_menu(ui, around));
        ui.menu_button("Edit", |ui| edit_menu(ui, around.commands));
        ui.menu_button("Scene", |ui| {
            for (label, _, command, is_enabled) in transport(session) {
                ui.add_enabled_ui(is_enabled, |ui| item(ui, label, command, around));
            }
            item(ui, "Record…", Command::Show(Showing::Record), around);
            scene_menu(ui, session, around);
        });
        ui.menu_button("View", |ui| view_menu(ui, around));
        ui.menu_button("Help", |ui| item(ui, "Manual and keys", Command::Show(Showing::Help), around));
        around.commands.extend(ui.button("Gallery").clicked().then_some(Command::Show(Showing::Gallery)));
        ui.add(egui::Separator::default().spacing(16.0));
        transport_buttons(ui, session, around.commands);
        ui.add(egui::Separator::default().spacing(16.0));
        backend_menu(ui, session, around);
        super::widgets::from_right(ui, |ui| {
            let stage = ui.button("Present").on_hover_text("Fills the screen with the picture (F11)");
            around.commands.extend(stage.clicked().then_some(Command::Show(Showing::ToggleFullScreen)));
            for (panel, label) in [(Side::Record, "Record"), (Side::Fields, "Fields")] {
                if ui.add(Button::selectable(*side == Some(panel), label)).clicked() {
                    *side = Some(panel).filter(|&panel| *side != Some(panel));
                }
            }
        });
    });
}

fn shortcut_text(ui: &Ui, command: &Command) -> String {
    command.shortcut().map(|shortcut| ui.ctx().format_shortcut(&shortcut)).unwrap_or_default()
}

fn item(ui: &mut Ui, label: &str, command: Command, around: &mut Surroundings) {
    entry(ui, label, command, around.commands);
}

fn entry(ui: &mut Ui, label: &str, command: Command, commands: &mut Vec<Command>) {
    ui.set_min_width(220.0);
    let button = Button::new(label);
    if ui
        .add(if command.shortcut().is_some() { button.shortcut_text(shortcut_text(ui, &command)) } else { button })
        .clicked()
    {
        commands.push(command);
    }
}

fn file_menu(ui: &mut Ui, around: &mut Surroundings) {
    item(ui, "New", Command::New, around);
    item(ui, "Open…", Command::Browse(Purpose::Open), around);
    let recent = around.settings.recent.clone();
    ui.add_enabled_ui(!recent.is_empty(), |ui| {
        ui.menu_button("Open recent", |ui| {
            recent.into_iter().for_each(|path| item(ui, &path.display().to_string(), Command::OpenFile(path), around));
        });
    });
    item(ui, "Open from the gallery…", Command::Show(Showing::Gallery), around);
    for orphan in around.orphans {
        let name = orphan.draft.path.file_name().unwrap_or_default().to_string_lossy();
        item(ui, &format!("Recover unsaved {name}"), Command::Recover(orphan.clone()), around);
    }
    ui.separator();
    item(ui, "Save", Command::Save, around);
    item(ui, "Save as…", Command::Browse(Purpose::Save), around);
    item(ui, "Save a screenshot", Command::Screenshot, around);
    item(ui, "Export a web page…", Command::Browse(Purpose::SavePage), around);
    ui.separator();
    item(ui, "Quit", Command::Quit, around);
}

fn scene_menu(ui: &mut Ui, session: &mut Session, around: &mut Surroundings) {
    ui.separator();
    item(ui, "Reload", Command::Reload, around);
    item(ui, "Find first NaN", Command::FindNan, around);
    ui.separator();
    item(ui, "Save a checkpoint…", Command::Browse(Purpose::SaveCheckpoint), around);
    item(ui, "Go on from a checkpoint…", Command::Browse(Purpose::OpenCheckpoint), around);
    ui.menu_button("Memory for rewinding", |ui| {
        for mebibytes in REWIND_MEBIBYTES {
            let label = if mebibytes == 0 { "None".into() } else { figures::bytes(u64::from(mebibytes) << 20) };
            if ui.radio_value(&mut around.settings.rewind_mebibytes, mebibytes, label).clicked() {
                session.runner.order(Order::Budget(around.settings.rewind_bytes()));
            }
        }
    });
}

fn view_menu(ui: &mut Ui, around: &mut Surroundings) {
    item(ui, "Show or hide the code", Command::Show(Showing::ToggleCode), around);
    ui.checkbox(&mut around.settings.wraps_lines, "Wrap long lines");
    item(ui, "Full screen", Command::Show(Showing::ToggleFullScreen), around);
    item(ui, "Undo zoom, pan and orbit", Command::Show(Showing::HomeView), around);
    item(ui, "Add a camera key", Command::AddCameraKey, around);
    ui.separator();
    for (is_light, theme, label) in [(false, Theme::Dark, "Dark"), (true, Theme::Light, "Light")] {
        if ui.radio_value(&mut around.settings.is_light, is_light, label).clicked() {
            ui.ctx().set_theme(theme);
        }
    }
    ui.separator();
    egui::gui_zoom::zoom_menu_buttons(ui);
}

fn backend_menu(ui: &mut Ui, session: &Session, around: &mut Surroundings) {
    let running = session.program.as_ref().map(|program| program.backend_name());
    let short = running.as_deref().and_then(|name| name.split(' ').next()).unwrap_or("Back end");
    let menu = ui.menu_button(format!("{short} ▾"), |ui| {
        let backends = [
            (Backend::Auto, "The best there is"),
            (Backend::Gpu, "GPU"),
            (Backend::Cpu, "CPU"),
            (Backend::Interp, "Interpreter (slow)"),
        ];
        for (backend, label) in backends {
            let is_chosen = session.services.engine.backend() == backend;
            around.commands.extend(ui.radio(is_chosen, label).clicked().then_some(Command::SetBackend(backend)));
        }
        ui.separator();
        item(ui, "Restart the graphics device", Command::RestartDevice, around);
    });
    menu.response.on_hover_text("What runs the scene. The state goes along.");
}
