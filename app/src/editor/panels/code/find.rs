//! Find and replace.

use std::ops::Range;

use egui::{Id, Key, Modifiers, RichText, TextEdit, Ui};

use super::super::icon::{self, Icon};
use super::super::widgets;
use super::edits::Buffer;
use crate::editor::theme;

#[derive(Default)]
pub struct Find {
    wanted: String,
    replacement: String,
    matches_case: bool,
    is_open: bool,
    is_opening: bool,
}

impl Find {
    pub fn open(&mut self) {
        (self.is_open, self.is_opening) = (true, true);
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn matches(&self, text: &str) -> Vec<Range<usize>> {
        let [text, wanted] =
            [text, &self.wanted].map(|it| if self.matches_case { it.into() } else { it.to_ascii_lowercase() });
        let found = text.match_indices(&wanted).filter(|_| self.is_open && !wanted.is_empty());
        found.map(|(start, _)| start..start + wanted.len()).collect()
    }

    pub fn show(&mut self, ui: &mut Ui, buffer: &mut Buffer) {
        let id = Id::unique("find");
        if std::mem::take(&mut self.is_opening) {
            let selected = &buffer.text[buffer.selection.clone()];
            if !selected.is_empty() && !selected.contains('\n') {
                self.wanted = selected.into();
            }
            super::select(ui, id, &self.wanted, 0..self.wanted.len());
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        ui.spacing_mut().item_spacing = egui::vec2(3.0, 3.0);
        widgets::from_right(ui, |ui| self.find_row(ui, id, buffer));
        widgets::from_right(ui, |ui| self.replace_row(ui, buffer));
        self.is_open &= !ui.input(|input| input.key_pressed(Key::Escape));
    }

    fn find_row(&mut self, ui: &mut Ui, id: Id, buffer: &mut Buffer) {
        let has_focus = ui.memory(|memory| memory.has_focus(id));
        let enter = |ui: &Ui, modifiers| has_focus && ui.input_mut(|input| input.consume_key(modifiers, Key::Enter));
        self.is_open &= !icon::button(ui, Icon::Close, "Close (Escape)").clicked();
        let goes_back = enter(ui, Modifiers::SHIFT);
        let goes_on = icon::button(ui, Icon::Down, "Next (Enter)").clicked() | enter(ui, Modifiers::NONE);
        let goes_back = icon::button(ui, Icon::Up, "Previous (Shift+Enter)").clicked() | goes_back;
        ui.toggle_value(&mut self.matches_case, "Aa").on_hover_text("Match letter case");
        let matches = self.matches(buffer.text);
        let place = matches.iter().position(|found| *found == buffer.selection).map(|k| format!("{} of ", k + 1));
        ui.label(
            RichText::new(format!("{}{}", place.unwrap_or_default(), matches.len()))
                .small()
                .color(theme::ink(ui).muted),
        );
        let field = TextEdit::singleline(&mut self.wanted).id(id).font(theme::CODE_FONT).hint_text("Find");
        if ui.add(field.desired_width(ui.available_width())).changed() {
            self.select_next(buffer, buffer.selection.start);
        } else if goes_on {
            self.select_next(buffer, buffer.selection.end);
        } else if let Some(found) =
            matches.iter().rfind(|it| it.end <= buffer.selection.start).or(matches.last()).filter(|_| goes_back)
        {
            buffer.selection = found.clone();
        }
    }

    fn replace_row(&mut self, ui: &mut Ui, buffer: &mut Buffer) {
        let matches = self.matches(buffer.text);
        if ui.button("All").on_hover_text("Replace all").clicked() {
            matches.into_iter().rev().for_each(|found| buffer.replace(found, &self.replacement));
        }
        if ui.button("Replace").clicked() {
            if self.matches(buffer.text).contains(&buffer.selection) {
                buffer.replace(buffer.selection.clone(), &self.replacement);
            }
            self.select_next(buffer, buffer.selection.end);
        }
        let field = TextEdit::singleline(&mut self.replacement).font(theme::CODE_FONT).hint_text("Replace with");
        ui.add(field.desired_width(ui.available_width()));
    }

    fn select_next(&self, buffer: &mut Buffer, from: usize) {
        let matches = self.matches(buffer.text);
        if let Some(found) = matches.iter().find(|found| found.start >= from).or(matches.first()) {
            buffer.selection = found.clone();
        }
    }
}
