//! The scene's title and description, a control for each `param`, and a button for each `on button`.

use egui::{
    Align, Button, ComboBox, DragValue, Label, Layout, Response, RichText, ScrollArea, Slider, SliderClamping, Ui, vec2,
};
use vortica_runtime::{Const, Control, Param, Ty};

use super::icon::{self, Icon};
use super::prose;
use crate::editor::session::Session;
use crate::editor::theme;

const NUMBER_WIDTH: f32 = 66.0;

pub fn show(ui: &mut Ui, session: &mut Session) {
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let Some(scene) = session.program.as_ref().map(|program| program.scene()) else { return };
        ui.add_space(2.0);
        let title = scene.title().map_or_else(|| session.document.name(), String::from);
        ui.label(RichText::new(title).heading().color(theme::STRONG));
        if !scene.description().is_empty() {
            ui.label(prose::layout_job(scene.description(), theme::MUTED));
        }
        if !scene.params().is_empty() {
            section(ui, "PARAMETERS");
        }
        for (param, value) in scene.params().iter().zip(&mut session.param_values) {
            let before = value.clone();
            ui.push_id(&param.name, |ui| control(ui, param, value));
            if *value != before {
                session.runner.set_param(&param.name, value);
            }
        }
        let buttons = scene.buttons();
        if !buttons.is_empty() {
            section(ui, "ACTIONS");
        }
        for button in buttons {
            let widget = Button::new((egui::Atom::grow(), &button.label, egui::Atom::grow())).wrap();
            let response = ui.add_enabled(session.can_run(), widget.min_size(vec2(ui.available_width(), 26.0)));
            if explained(response, &button.doc).clicked() {
                session.runner.press(button.label);
            }
        }
    });
}

fn section(ui: &mut Ui, title: &str) {
    ui.add_space(10.0);
    ui.label(RichText::new(title).small().extra_letter_spacing(1.0).color(theme::MUTED));
}

fn explained(response: Response, doc: &str) -> Response {
    if doc.is_empty() { response } else { response.on_hover_text(prose::layout_job(doc, theme::TEXT)) }
}

fn control(ui: &mut Ui, param: &Param, value: &mut [Const]) {
    ui.spacing_mut().item_spacing = vec2(6.0, 2.0);
    let is_single = value.len() == 1 && !matches!(param.control, Control::Choice(_));
    row(ui, |ui| {
        if is_single {
            explained(component(ui, param, 0, &mut value[0]), &param.doc);
        }
        ui.scope(|ui| {
            if *value == *param.default {
                ui.set_invisible();
            }
            let default = param.default.iter().map(Const::to_string).collect::<Vec<_>>().join(", ");
            if icon::button(ui, Icon::Reset, vec2(22.0, 22.0)).on_hover_text(format!("Reset to {default}")).clicked() {
                value.copy_from_slice(&param.default);
            }
        });
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            explained(ui.add(Label::new(&param.name).truncate()), &param.doc);
        });
    });
    match (&param.control, value) {
        (Control::Choice(names), [value]) => drop(explained(choice(ui, names, value), &param.doc)),
        (_, [value]) => slider(ui, param, value),
        (_, vector) => {
            let count = vector.len();
            for (index, value) in vector.iter_mut().enumerate() {
                row(ui, |ui| {
                    explained(component(ui, param, index, value), &param.doc);
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        let name = if count <= 4 { ["x", "y", "z", "w"][index].into() } else { index.to_string() };
                        ui.label(RichText::new(name).monospace().color(theme::MUTED));
                        slider(ui, param, value);
                    });
                });
            }
        }
    }
}

/// Filled from the right.
fn row(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let size = vec2(ui.available_width(), ui.spacing().interact_size.y);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), contents);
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
    let (scale, range) = match param.control {
        Control::Range { low, high, logarithmic } => {
            (if logarithmic { now.abs() * 4.0 } else { high - low }, low..=high)
        }
        _ => (if default == 0.0 { 2.0 } else { default.abs() * 2.0 }, f64::NEG_INFINITY..=f64::INFINITY),
    };
    let speed = if ty.is_integer() { (scale / 200.0).max(0.1) } else { scale / 200.0 };
    let mut field = DragValue::from_get_set(accessor(value))
        .speed(speed)
        .range(range)
        .clamp_existing_to_range(false)
        .update_while_editing(false)
        .custom_formatter(move |number, _| format_number(number, ty))
        .min_size(vec2(NUMBER_WIDTH, 20.0));
    if ty.is_integer() {
        field = field.max_decimals(0);
    }
    ui.spacing_mut().interact_size.x = NUMBER_WIDTH;
    ui.spacing_mut().button_padding.x = 4.0;
    ui.add(field)
}

/// Nothing for a parameter without a range.
fn slider(ui: &mut Ui, param: &Param, value: &mut Const) {
    let Control::Range { low, high, logarithmic } = param.control else { return };
    let ty = value.ty;
    if ty == Ty::Bool {
        return;
    }
    ui.spacing_mut().slider_width = ui.available_width();
    ui.spacing_mut().interact_size.y = 16.0;
    let slider = Slider::from_get_set(low..=high, accessor(value)).logarithmic(logarithmic).show_value(false);
    let slider = if ty.is_integer() { slider.integer() } else { slider };
    explained(ui.add(slider.clamping(SliderClamping::Edits)), &param.doc);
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

/// Short enough for its box: five significant digits, with an exponent if very large or small.
fn format_number(number: f64, ty: Ty) -> String {
    if ty.is_integer() {
        return format!("{number:.0}");
    }
    let rounded: f64 = format!("{number:.4e}").parse().unwrap_or(number);
    if rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs()) { format!("{rounded}") } else { format!("{rounded:e}") }
}
