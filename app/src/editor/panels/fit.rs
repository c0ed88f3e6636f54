//! Chooses a plotted scalar and some sliders, and has a fit lower the one by moving the others.

use std::collections::BTreeSet;

use egui::{Align2, ComboBox, DragValue, Id, Ui, Window};
use vortica_runtime::Scene;
use vortica_services::fit::{Goal, can_be_fitted, plotted_scalars};

use super::widgets;
use crate::editor::session::Session;

const FIRST_FRAMES: u32 = 60;
const MAX_FRAMES: u32 = 1_000_000;
const WIDTH: f32 = 280.0;

/// By names, so that it outlasts a reload.
#[derive(Clone)]
struct Choices {
    is_open: bool,
    series: String,
    params: BTreeSet<String>,
    frames: u32,
    is_mean: bool,
}

impl Default for Choices {
    fn default() -> Choices {
        Choices { is_open: false, series: String::new(), params: BTreeSet::new(), frames: FIRST_FRAMES, is_mean: false }
    }
}

/// A button and its window, or nothing for a scene that has no scalar to lower or no slider to move.
pub fn show(ui: &mut Ui, session: &mut Session, scene: &Scene) {
    let scalars = plotted_scalars(scene);
    if scalars.is_empty() || !scene.params().iter().any(can_be_fitted) {
        return;
    }
    let id = Id::unique("fit");
    let mut choices: Choices = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let button = ui.add(widgets::wide_button(ui, if session.fitting.is_some() { "Fitting…" } else { "Fit…" }));
    let mut is_open = choices.is_open ^ button.on_hover_text("Moves sliders to lower a plotted number").clicked();
    let window = Window::new("Fit").open(&mut is_open).collapsible(false).resizable(false).default_width(WIDTH);
    window.pivot(Align2::CENTER_CENTER).default_pos(ui.ctx().content_rect().center()).show(ui.ctx(), |ui| {
        let goal = ui.add_enabled_ui(session.fitting.is_none(), |ui| choose(ui, scene, &scalars, &mut choices)).inner;
        start_or_stop(ui, session, goal);
    });
    ui.data_mut(|data| data.insert_temp(id, Choices { is_open, ..choices }));
}

fn start_or_stop(ui: &mut Ui, session: &mut Session, goal: Goal) {
    if let Some((fitting, _)) = &session.fitting {
        let progress = fitting.best.as_ref().map(|best| format!("{:.4e} after {} runs", best.cost, best.runs));
        ui.label(progress.unwrap_or("The first runs are under way.".into()));
        if ui.add(widgets::wide_button(ui, "Stop the fit")).clicked() {
            session.end_fit();
        }
    } else {
        let can_start = session.program.is_some() && !goal.params.is_empty();
        let button = ui.add_enabled(can_start, widgets::wide_button(ui, "Start the fit"));
        if button.on_disabled_hover_text("Tick the sliders that it may move").clicked() {
            session.start_fit(goal);
        }
    }
}

fn choose(ui: &mut Ui, scene: &Scene, scalars: &[(usize, String)], choices: &mut Choices) -> Goal {
    let (series, name) = scalars.iter().find(|(_, name)| *name == choices.series).unwrap_or(&scalars[0]);
    ui.horizontal_wrapped(|ui| {
        ui.label("Lower");
        ComboBox::from_id_salt("series").selected_text(name).show_ui(ui, |ui| {
            scalars.iter().for_each(|(_, name)| drop(ui.selectable_value(&mut choices.series, name.clone(), name)));
        });
    });
    ui.horizontal_wrapped(|ui| {
        ui.selectable_value(&mut choices.is_mean, false, "after");
        ui.selectable_value(&mut choices.is_mean, true, "in the mean of");
        ui.add(DragValue::new(&mut choices.frames).range(1..=MAX_FRAMES).suffix(" frames"));
    });
    let mut params = Vec::new();
    for (position, param) in scene.params().iter().enumerate().filter(|(_, param)| can_be_fitted(param)) {
        let mut is_moved = choices.params.remove(&param.name);
        ui.checkbox(&mut is_moved, format!("Move {}", param.name));
        if is_moved {
            choices.params.insert(param.name.clone());
            params.push(position);
        }
    }
    Goal { series: *series, params, frames: choices.frames, is_mean: choices.is_mean }
}
