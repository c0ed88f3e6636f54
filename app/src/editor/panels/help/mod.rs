//! The manual and the library's reference, with a search.

mod manual;

use egui::{Align, Button, Frame, Id, Label, Layout, Modal, RichText, TextEdit, Ui, Vec2, vec2};

use self::manual::{Block, SECTIONS, Section};
use super::code::highlighted;
use super::icon::{self, Icon};
use super::{prose, widgets};
use crate::editor::theme;

const LIST_WIDTH: f32 = 240.0;
/// The section that it opens at.
const FIRST: &str = "Keys and gestures";

pub struct Help {
    query: String,
    words: Vec<String>,
    /// The positions of the sections that are listed, and of the one that is shown.
    found: Vec<usize>,
    shown: usize,
    /// Whether the first line that has the words is yet to be brought into view.
    is_new: bool,
}

impl Default for Help {
    fn default() -> Help {
        let shown = SECTIONS.iter().position(|section| section.title == FIRST).unwrap_or(0);
        Help { query: String::new(), words: Vec::new(), found: manual::search(&[]), shown, is_new: true }
    }
}

impl Help {
    /// Returns whether it stays open.
    pub fn show(&mut self, ui: &Ui) -> bool {
        let room = ui.ctx().content_rect().size() - Vec2::splat(90.0);
        let modal =
            Modal::new(Id::unique("help")).frame(Frame::popup(ui.style()).inner_margin(18)).show(ui.ctx(), |ui| {
                ui.set_width(room.x.min(1040.0));
                ui.set_height(room.y);
                let is_closed = widgets::from_right(ui, |ui| self.show_heading(ui));
                let (size, layout) = (ui.available_size(), Layout::top_down(Align::Min));
                ui.horizontal_top(|ui| {
                    ui.allocate_ui_with_layout(vec2(LIST_WIDTH, size.y), layout, |ui| self.show_list(ui));
                    ui.allocate_ui_with_layout(vec2(ui.available_width(), size.y), layout, |ui| {
                        let area = widgets::scroll_area("section");
                        let area = if self.is_new { area.vertical_scroll_offset(0.0) } else { area };
                        area.show(ui, |ui| self.show_section(ui, &SECTIONS[self.shown]));
                    });
                });
                is_closed
            });
        !(modal.inner || modal.should_close())
    }

    /// Returns whether it was closed.
    fn show_heading(&mut self, ui: &mut Ui) -> bool {
        let is_closed = icon::button(ui, Icon::Close, "Close").clicked();
        let field = ui.add(TextEdit::singleline(&mut self.query).hint_text("Search").desired_width(220.0));
        if !field.has_focus() {
            field.request_focus();
        }
        if field.changed() {
            self.words = self.query.split_whitespace().map(str::to_lowercase).collect();
            self.found = manual::search(&self.words);
            (self.shown, self.is_new) = (self.found.first().copied().unwrap_or(self.shown), true);
        }
        widgets::from_left(ui, |ui| ui.heading(concat!("Vortica ", env!("CARGO_PKG_VERSION"))));
        is_closed
    }

    fn show_list(&mut self, ui: &mut Ui) {
        if self.found.is_empty() {
            widgets::placeholder(ui, "No section has all of those words.");
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        widgets::scroll_area("sections").show(ui, |ui| {
            for (k, &position) in self.found.iter().enumerate() {
                let Section { page, title, .. } = &SECTIONS[position];
                if k == 0 || SECTIONS[self.found[k - 1]].page != *page {
                    widgets::section(ui, page);
                }
                if ui.add(Button::selectable(self.shown == position, title).truncate()).clicked() {
                    (self.shown, self.is_new) = (position, true);
                }
            }
        });
    }

    fn show_section(&mut self, ui: &mut Ui, section: &Section) {
        let ink = theme::ink(ui);
        ui.add_space(8.0);
        ui.label(RichText::new(&section.title).heading().color(ink.strong));
        for block in &section.blocks {
            let is_found = !self.words.is_empty() && self.words.iter().all(|word| block.has(word));
            let fill = if matches!(block, Block::Code { .. }) { ink.well } else { ink.panel };
            let frame = Frame::NONE.fill(if is_found { fill.lerp_to_gamma(ink.warning, 0.1) } else { fill });
            let shown = frame.corner_radius(4).inner_margin(vec2(6.0, 2.0)).show(ui, |ui| show_block(ui, block));
            if is_found && std::mem::take(&mut self.is_new) {
                shown.response.scroll_to_me(None);
            }
        }
        self.is_new = false;
    }
}

fn show_block(ui: &mut Ui, block: &Block) {
    let ink = theme::ink(ui);
    ui.set_width(ui.available_width() - 12.0);
    let prose = |ui: &mut Ui, text: &str| {
        let colour = if matches!(block, Block::Row { is_head: true, .. }) { ink.accent } else { ink.text };
        drop(ui.add(Label::new(prose::layout_job(ui, text, colour)).selectable(true).wrap()))
    };
    match block {
        Block::Paragraph(text) => prose(ui, text),
        Block::Code { text, is_scene: true } => drop(ui.add(Label::new(highlighted(text, ink)).selectable(true))),
        Block::Code { text, .. } => drop(ui.add(Label::new(RichText::new(text).monospace()).selectable(true))),
        Block::Row { cells, .. } => {
            // The last cell is the one that explains.
            let (share, layout) = (ui.available_width() / (cells.len() + 1) as f32, Layout::top_down(Align::Min));
            ui.horizontal_top(|ui| {
                for (k, cell) in cells.iter().enumerate() {
                    let width = if k + 1 == cells.len() { ui.available_width() } else { share };
                    ui.allocate_ui_with_layout(vec2(width, 0.0), layout, |ui| {
                        ui.set_width(width);
                        prose(ui, cell);
                    });
                }
            });
        }
    }
}
