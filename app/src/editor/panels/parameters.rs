//! The scene's title and description, a control for each `param`, and a button for each `on button`.

use std::ops::Range;

use egui::{ComboBox, DragValue, Label, Response, RichText, Slider, SliderClamping, Ui, vec2};
use vortica_runtime::{Const, Control, Param, Scene, Ty};

use super::icon::{self, Icon};
use super::widgets::{self, explained};
use super::{figures, prose};
use crate::editor::runner::Order;
use crate::editor::session::Session;
use crate::editor::theme;

const NUMBER_WIDTH: f32 = 66.0;

const LEAST_COLUMN_WIDTH: f32 = 200.0;

/// Where there is room for columns, the first has the description and the buttons, and the others the controls.
pub fn show(ui: &mut Ui, session: &mut Session) {
    let Some(scene) = session.scene().cloned() else { return };
    let (columns, count) = ((ui.available_width() / LEAST_COLUMN_WIDTH) as usize, scene.params().len());
    if columns < 2 {
        describe(ui, session, &scene);
        controls(ui, session, &scene, 0..count);
        return buttons(ui, session, &scene);
    }
    ui.spacing_mut().item_spacing.x = 22.0;
    let words = (ui.available_width() * 0.36).max(LEAST_COLUMN_WIDTH);
    ui.horizontal_top(|ui| {
        ui.vertical(|ui| {
            ui.set_width(words);
            describe(ui, session, &scene);
        });
        let columns = ((ui.available_width() / LEAST_COLUMN_WIDTH * 1.25) as usize).max(1);
        let rows = (count + scene.buttons().len().div_ceil(2)).div_ceil(columns);
        ui.columns(columns, |all| {
            for (k, ui) in all.iter_mut().enumerate() {
                let end = if k + 1 == columns { count } else { count.min((k + 1) * rows) };
                controls(ui, session, &scene, count.min(k * rows)..end);
            }
            buttons(&mut all[columns - 1], session, &scene);
        });
    });
}

fn describe(ui: &mut Ui, session: &Session, scene: &Scene) {
    let title = scene.title().map_or_else(|| session.document.name(), String::from);
    ui.label(RichText::new(title).heading().color(theme::ink(ui).strong));
    if !scene.description().is_empty() {
        ui.label(prose::layout_job(ui, scene.description(), theme::ink(ui).muted));
    }
    if scene.params().is_empty() {
        widgets::placeholder(ui, "A line such as `param speed = 1 in 0..2` adds a slider.");
    }
}

fn controls(ui: &mut Ui, session: &mut Session, scene: &Scene, positions: Range<usize>) {
    for (param, value) in scene.params().iter().zip(&mut session.param_values).take(positions.end).skip(positions.start)
    {
        let before = value.clone();
        ui.push_id(&param.name, |ui| control(ui, param, value));
        if *value != before {
            session.runner.order(Order::Set(param.name.clone(), value.clone()));
        }
    }
}

fn buttons(ui: &mut Ui, session: &mut Session, scene: &Scene) {
    for button in scene.buttons() {
        if explained(ui.add_enabled(session.can_run(), widgets::wide_button(ui, &button.label)), &button.doc).clicked()
        {
            session.runner.order(Order::Press(button.label));
        }
    }
    let mut values = scene.params().iter().zip(&session.param_values);
    if values.any(|(param, value)| param.span.file == 0 && param.default != *value) {
        let button = ui.add(widgets::wide_button(ui, "Write these values into the source"));
        if button.on_hover_text("Saving does this too").clicked() {
            session.write_values();
        }
    }
    super::fit::show(ui, session, scene);
}

/// The ends of its slider, and whether that is logarithmic.
fn range_of(param: &Param) -> Option<(f64, f64, bool)> {
    match param.control {
        Control::Range { low, high, logarithmic } => Some((low, high, logarithmic)),
        Control::Handle(range) => range.map(|[low, high]| (low, high, false)),
        _ => None,
    }
}

fn control(ui: &mut Ui, param: &Param, value: &mut [Const]) {
    ui.spacing_mut().item_spacing = vec2(6.0, 2.0);
    ui.spacing_mut().interact_size.x = NUMBER_WIDTH;
    let is_single = value.len() == 1 && !matches!(param.control, Control::Choice(_));
    widgets::from_right(ui, |ui| {
        if is_single {
            explained(component(ui, param, 0, &mut value[0]), &param.doc);
        }
        if param.control == Control::Color {
            explained(colour(ui, value), &param.doc);
        }
        // The scope stays, so that the slider keeps its id while it is dragged.
        ui.scope(|ui| {
            let default = param.default.iter().map(Const::to_string).collect::<Vec<_>>().join(", ");
            if *value != *param.default && icon::button(ui, Icon::Reset, &format!("Reset to {default}")).clicked() {
                value.copy_from_slice(&param.default);
            }
        });
        widgets::from_left(ui, |ui| {
            explained(ui.add(Label::new(&param.name).truncate()), &param.doc);
        });
    });
    match (&param.control, value) {
        (Control::Color, _) => {}
        (Control::Choice(names), [value]) => drop(explained(choice(ui, names, value), &param.doc)),
        (_, [value]) => slider(ui, param, value),
        (Control::Handle(None), point) => widgets::from_right(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            ui.spacing_mut().interact_size.x = NUMBER_WIDTH.min(ui.available_width() / point.len() as f32 - 2.0);
            point
                .iter_mut()
                .enumerate()
                .rev()
                .for_each(|(k, value)| drop(explained(component(ui, param, k, value), &param.doc)));
        }),
        (_, vector) => {
            let count = vector.len();
            for (index, value) in vector.iter_mut().enumerate() {
                widgets::from_right(ui, |ui| {
                    explained(component(ui, param, index, value), &param.doc);
                    widgets::from_left(ui, |ui| {
                        let name = if count <= 4 { ["x", "y", "z", "w"][index].into() } else { index.to_string() };
                        ui.label(RichText::new(name).monospace().color(theme::ink(ui).muted));
                        slider(ui, param, value);
                    });
                });
            }
        }
    }
}

fn colour(ui: &mut Ui, value: &mut [Const]) -> Response {
    let mut rgb = [0, 1, 2].map(|k| (value[k].as_f64() * 255.0).round() as u8);
    let response = ui.color_edit_button_srgb(&mut rgb);
    if response.changed() {
        value
            .iter_mut()
            .zip(rgb)
            .for_each(|(value, channel)| *value = Const::number(value.ty, f64::from(channel) / 255.0));
    }
    response
}

/// A checkbox, or a number to drag or type.
fn component(ui: &mut Ui, param: &Param, index: usize, value: &mut Const) -> Response {
    let ty = value.ty;
    if ty == Ty::Bool {
        let mut is_on = value.is_true();
        let response = ui.add(egui::Checkbox::without_text(&mut is_on));
        *value = is_on.into();
        return response;
    }
    let (now, default) = (value.as_f64(), param.default[index].as_f64());
    // Dragging across about 200 points covers the range, or the size of the default.
    let (scale, range) = match range_of(param) {
        Some((low, high, logarithmic)) => (if logarithmic { now.abs() * 4.0 } else { high - low }, low..=high),
        _ => (if default == 0.0 { 2.0 } else { default.abs() * 2.0 }, f64::NEG_INFINITY..=f64::INFINITY),
    };
    let speed = if ty.is_integer() { (scale / 200.0).max(0.1) } else { scale / 200.0 };
    let mut field = DragValue::from_get_set(accessor(value))
        .speed(speed)
        .range(range)
        .clamp_existing_to_range(false)
        .update_while_editing(false)
        .custom_formatter(|number, _| figures::number(number))
        .min_size(vec2(ui.spacing().interact_size.x, 20.0));
    if ty.is_integer() {
        field = field.max_decimals(0);
    }
    ui.spacing_mut().button_padding.x = 4.0;
    ui.add(field)
}

/// Nothing for a parameter without a range.
fn slider(ui: &mut Ui, param: &Param, value: &mut Const) {
    let Some((low, high, logarithmic)) = range_of(param) else { return };
    let ty = value.ty;
    if ty == Ty::Bool {
        return;
    }
    ui.spacing_mut().slider_width = ui.available_width();
    ui.spacing_mut().interact_size.y = 16.0;
    let slider = Slider::from_get_set(low..=high, accessor(value)).logarithmic(logarithmic);
    let slider = if ty.is_integer() { slider.integer() } else { slider };
    explained(widgets::slider(ui, &param.name, slider.clamping(SliderClamping::Edits)), &param.doc);
}

fn choice(ui: &mut Ui, names: &[String], value: &mut Const) -> Response {
    let mut index = value.as_i64() as usize;
    let menu = ComboBox::from_id_salt("choice").width(ui.available_width()).truncate();
    let response = menu.show_index(ui, &mut index, names.len(), |index| names.get(index).map_or("", String::as_str));
    *value = Const::integer(value.ty, index as i64);
    response
}

/// Reads and writes a number of any type, in the form that egui's widgets take.
fn accessor(value: &mut Const) -> impl FnMut(Option<f64>) -> f64 {
    |new| {
        if let Some(new) = new.filter(|new| new.is_finite()) {
            *value = Const::number(value.ty, if value.ty.is_integer() { new.round() } else { new });
        }
        value.as_f64()
    }
}
