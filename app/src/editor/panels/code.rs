//! The code pane: the scene's text with line numbers, colours and its problems underlined.

use std::ops::Range;
use std::sync::Arc;

use egui::text::{CCursor, CCursorRange, LayoutJob};
use egui::text_edit::TextEditOutput;
use egui::{
    Align, Align2, Event, Frame, Galley, Id, Key, Label, Margin, Painter, Rect, RichText, ScrollArea, Shape, Stroke,
    TextBuffer, TextEdit, Ui, pos2, vec2,
};
use vortica_runtime::normalise;

use super::highlight::{self, LINE_HEIGHT};
use crate::editor::document::Document;
use crate::editor::session::Session;
use crate::editor::theme;

const INDENT: &str = "    ";

#[derive(Default)]
pub struct CodePane {
    has_been_shown: bool,
    highlighted: Option<LayoutJob>,
    /// The byte to put the cursor at.
    destination: Option<usize>,
    faults_shown: u64,
}

impl CodePane {
    pub fn go_to(&mut self, offset: usize) {
        self.destination = Some(offset);
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, is_blocked: bool) {
        let id = Id::unique("code");
        let mut area = ScrollArea::vertical().auto_shrink(false);
        if !std::mem::replace(&mut self.has_been_shown, true) {
            // Or undo would bring back the text of the scene before.
            TextEdit::store_state(ui.ctx(), id, Default::default());
            area = area.vertical_scroll_offset(0.0);
        }
        if is_blocked {
            ui.memory_mut(|memory| memory.surrender_focus(id));
        } else if ui.memory(|memory| memory.has_focus(id)) {
            ui.input_mut(|input| input.events.iter_mut().for_each(indent_with_spaces));
        }
        header(ui, &session.document);
        let height = ui.available_height();
        area.show(ui, |ui| {
            let output = self.edit(ui, id, &mut session.document.text, height);
            if output.response.response.changed() {
                session.document.text = normalise(&session.document.text);
                session.note_typing();
            }
            let page = Page { galley: &output.galley, origin: output.galley_pos };
            page.number_lines(ui, output.cursor_range.map(|range| range.primary));
            page.mark_problems(ui, session);
            self.move_into_view(ui, id, &page, session);
        });
    }

    fn edit(&mut self, ui: &mut Ui, id: Id, text: &mut String, height: f32) -> TextEditOutput {
        let column_width = ui.fonts_mut(|fonts| fonts.glyph_width(&theme::CODE_FONT, '0'));
        let digits = (text.matches('\n').count() + 1).ilog10().max(2) + 1;
        let margin = Margin { left: (digits as f32 * column_width) as i8 + 18, right: 8, top: 4, bottom: 8 };
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, wrap_width: f32| -> Arc<Galley> {
            self.highlighted.take_if(|job| job.text != text.as_str());
            let mut job =
                self.highlighted.get_or_insert_with(|| highlight::layout_job(text.as_str(), column_width)).clone();
            job.wrap.max_width = wrap_width;
            ui.fonts_mut(|fonts| fonts.layout_job(job))
        };
        TextEdit::multiline(text)
            .id(id)
            .code_editor()
            .frame(Frame::NONE.inner_margin(margin))
            .desired_width(f32::INFINITY)
            .min_size(vec2(0.0, height))
            .layouter(&mut layouter)
            .show(ui)
    }

    /// A new fault scrolls to its line but leaves the cursor alone, as the user may be typing.
    fn move_into_view(&mut self, ui: &mut Ui, id: Id, page: &Page, session: &Session) {
        let is_fault_new = std::mem::replace(&mut self.faults_shown, session.fault_count) != session.fault_count;
        if let Some(offset) = self.destination.take() {
            let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
            state.cursor.set_char_range(Some(CCursorRange::one(page.cursor_at(offset))));
            state.store(ui.ctx(), id);
            ui.memory_mut(|memory| memory.request_focus(id));
            ui.scroll_to_rect(page.rect_at(offset), Some(Align::Center));
        } else if is_fault_new
            && !ui.memory(|memory| memory.has_focus(id))
            && let Some(range) = session.fault.as_ref().and_then(|fault| fault.range_in(page.galley.text()))
        {
            ui.scroll_to_rect(page.rect_at(range.start), Some(Align::Center));
        }
    }
}

fn indent_with_spaces(event: &mut Event) {
    if matches!(event, Event::Key { key: Key::Tab, pressed: true, modifiers, .. } if modifiers.is_none()) {
        *event = Event::Text(INDENT.into());
    }
}

fn header(ui: &mut Ui, document: &Document) {
    Frame::NONE.inner_margin(Margin { left: 14, right: 14, top: 6, bottom: 0 }).show(ui, |ui| {
        ui.horizontal(|ui| {
            let name = ui.add(Label::new(RichText::new(document.name()).color(theme::STRONG)).truncate());
            let (state, colour) = match document.file() {
                _ if document.is_unsaved() => ("unsaved", theme::WARNING),
                None => ("a copy from the gallery", theme::FAINT),
                Some(_) => ("", theme::FAINT),
            };
            ui.add(Label::new(RichText::new(state).size(12.5).color(colour)).truncate());
            if let Some(file) = document.file() {
                name.on_hover_text(file.display().to_string());
            }
        });
    });
}

/// The text as it lies on the screen.
struct Page<'a> {
    galley: &'a Galley,
    origin: egui::Pos2,
}

impl Page<'_> {
    fn cursor_at(&self, offset: usize) -> CCursor {
        let text = self.galley.text();
        CCursor { prefer_next_row: true, ..CCursor::new(text[..text.floor_char_boundary(offset)].chars().count()) }
    }

    fn rect_at(&self, offset: usize) -> Rect {
        self.galley.pos_from_cursor(self.cursor_at(offset)).translate(self.origin.to_vec2())
    }

    fn number_lines(&self, ui: &Ui, cursor: Option<CCursor>) {
        let rows = &self.galley.rows;
        let cursor_row = cursor.map(|cursor| self.galley.layout_from_cursor(cursor).row);
        let mut first_row = 0;
        for (number, line) in (1..).zip(rows.split_inclusive(|row| row.ends_with_newline)) {
            let is_current = cursor_row.is_some_and(|row| (first_row..first_row + line.len()).contains(&row));
            let anchor = self.origin + vec2(-12.0, line[0].rect().center().y);
            if ui.clip_rect().y_range().expand(LINE_HEIGHT).contains(anchor.y) {
                let colour = if is_current { theme::TEXT } else { theme::FAINT };
                ui.painter().text(anchor, Align2::RIGHT_CENTER, number, theme::CODE_FONT, colour);
            }
            first_row += line.len();
        }
    }

    fn mark_problems(&self, ui: &Ui, session: &Session) {
        for problem in session.problems() {
            let Some(range) = problem.range_in(self.galley.text()) else { continue };
            for rect in self.rects_of(range) {
                let band = Rect::from_x_y_ranges(ui.clip_rect().x_range(), rect.y_range());
                ui.painter().rect_filled(band, 0.0, theme::ERROR.gamma_multiply(0.08));
                squiggle(ui.painter(), rect);
                if ui.rect_contains_pointer(rect) {
                    let id = Id::unique("problem under the pointer");
                    egui::Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), id, rect).show(|ui| {
                        ui.label(&problem.message);
                        problem.details.iter().for_each(|detail| drop(ui.weak(detail)));
                    });
                }
            }
        }
    }

    /// A rectangle for each row of the first line of `range`, at least a character wide.
    fn rects_of(&self, range: Range<usize>) -> Vec<Rect> {
        let text = self.galley.text();
        let line_end = text[range.start..].find('\n').map_or(text.len(), |length| range.start + length);
        let (first, last) = (self.rect_at(range.start), self.rect_at(range.end.clamp(range.start, line_end)));
        let rows = self.galley.rows.iter().map(|row| row.rect_without_leading_space().translate(self.origin.to_vec2()));
        let rows = rows.filter(|row| (first.top()..=last.bottom()).contains(&row.center().y));
        rows.map(|row| {
            let left = if row.y_range().contains(first.center().y) { first.left() } else { row.left() };
            let right = if row.y_range().contains(last.center().y) { last.right() } else { row.right() };
            Rect::from_x_y_ranges(left..=right.max(left + 7.0), row.y_range())
        })
        .collect()
    }
}

fn squiggle(painter: &Painter, rect: Rect) {
    let corners = (0..=(rect.width() / 2.0) as usize)
        .map(|k| pos2(rect.left() + 2.0 * k as f32, rect.bottom() - if k % 2 == 0 { 1.0 } else { 3.0 }));
    painter.add(Shape::line(corners.collect(), Stroke::new(1.0, theme::ERROR)));
}
