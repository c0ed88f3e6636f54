//! Small parts that several panels share.

use egui::{Align, Button, CursorIcon, Label, Layout, ProgressBar, Response, RichText, ScrollArea, Sense, Slider, Ui};

use super::icon::{self, Icon};
use crate::editor::runner::{Order, Progress, Task};
use crate::editor::session::Session;
use crate::editor::theme;

pub fn tabs<T: Copy + PartialEq>(ui: &mut Ui, current: &mut T, tabs: impl IntoIterator<Item = (T, impl AsRef<str>)>) {
    ui.spacing_mut().item_spacing.x = 15.0;
    let ink = theme::ink(ui);
    for (tab, title) in tabs {
        let colour = if *current == tab { ink.strong } else { ink.muted };
        let response = ui.add(Button::new(RichText::new(title.as_ref()).color(colour)).frame(false));
        if *current == tab {
            ui.painter().hline(response.rect.x_range(), response.rect.bottom(), (1.5, ink.accent));
        }
        if response.on_hover_cursor(CursorIcon::PointingHand).clicked() {
            *current = tab;
        }
    }
}

pub fn scroll_area(name: &str) -> ScrollArea {
    ScrollArea::vertical().id_salt(name).auto_shrink(false).min_scrolled_height(0.0)
}

pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(10.0);
    ui.label(RichText::new(title.to_uppercase()).small().extra_letter_spacing(1.0).color(theme::ink(ui).muted));
}

/// What an empty panel says.
pub fn placeholder(ui: &mut Ui, text: &str) {
    ui.add(Label::new(super::prose::layout_job(ui, text, theme::ink(ui).faint)).wrap());
}

/// With a `##` comment as its tooltip.
pub fn explained(response: Response, doc: &str) -> Response {
    if doc.is_empty() {
        response
    } else {
        response.on_hover_ui(|ui| drop(ui.label(super::prose::layout_job(ui, doc, theme::ink(ui).text))))
    }
}

/// `label` is its name for a screen reader.
pub fn slider(ui: &mut Ui, label: &str, slider: Slider) -> Response {
    // A press and a release in one frame are a click and no drag, and egui's slider senses only drags.
    let response = ui.add(slider.show_value(false)).interact(Sense::CLICK);
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_label(label));
    response
}

pub fn wide_button<'a>(ui: &Ui, label: &'a str) -> Button<'a> {
    Button::new((egui::Atom::grow(), label, egui::Atom::grow())).wrap().min_size(egui::vec2(ui.available_width(), 26.0))
}

/// One row, filled from the right.
pub fn from_right<T>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> T) -> T {
    let size = egui::vec2(ui.available_width(), ui.spacing().interact_size.y);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), contents).inner
}

/// The rest of a row that was filled from the right.
pub fn from_left<T>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> T) -> T {
    ui.with_layout(Layout::left_to_right(Align::Center), contents).inner
}

/// Returns whether it was dismissed.
pub fn banner(ui: &mut Ui, text: &str) -> bool {
    from_right(ui, |ui| {
        let is_dismissed = icon::button(ui, Icon::Close, "Dismiss").clicked();
        from_left(ui, |ui| ui.add(Label::new(RichText::new(text).color(theme::ink(ui).warning)).wrap()));
        is_dismissed
    })
}

pub fn task(ui: &mut Ui, session: &mut Session, Progress { task, done, total }: Progress) {
    let verb = match task {
        Task::Recording => "Recording",
        Task::Rendering => "Rendering",
        Task::FindingNan => "Replaying",
    };
    let text = RichText::new(format!("{verb}: {done} of {total} frames")).color(theme::ink(ui).strong);
    ui.add(ProgressBar::new(done as f32 / total.max(1) as f32).corner_radius(4).text(text));
    ui.horizontal(|ui| {
        if task == Task::Recording && ui.button("Stop and keep").clicked() {
            session.runner.order(Order::FinishTask);
        }
        if ui.button("Cancel").clicked() {
            session.runner.order(Order::CancelTask);
        }
    });
}
