//! The text as it lies on the screen, and what is painted around and over it.

use std::ops::Range;

use egui::text::CCursor;
use egui::{Align2, Color32, FontId, Galley, Id, Pos2, Rect, Shape, Stroke, Ui, pos2, vec2};
use vortica_services::lexer::{self, Token};

use super::highlight::LINE_HEIGHT;
use crate::editor::panels::figures;
use crate::editor::problem::Mark;
use crate::editor::session::Session;
use crate::editor::theme;

/// The byte at which a character begins.
pub fn offset_of(text: &str, cursor: CCursor) -> usize {
    text.char_indices().nth(cursor.index.into()).map_or(text.len(), |(offset, _)| offset)
}

pub fn cursor_at(text: &str, offset: usize) -> CCursor {
    CCursor { prefer_next_row: true, ..CCursor::new(text[..text.floor_char_boundary(offset)].chars().count()) }
}

pub struct Page<'a> {
    pub galley: &'a Galley,
    pub origin: Pos2,
}

impl Page<'_> {
    /// With the place of its first row.
    pub fn token_under(&self, pointer: Pos2) -> Option<(Token, Rect)> {
        let text = self.galley.text();
        let offset = offset_of(text, self.galley.cursor_from_pos(pointer - self.origin));
        let near =
            lexer::tokens(text).into_iter().filter(|token| token.range.start <= offset && offset <= token.range.end);
        near.filter_map(|token| {
            Some((*self.rects_of(token.range.clone()).iter().find(|rect| rect.contains(pointer))?, token))
        })
        .map(|(rect, token)| (token, rect))
        .next()
    }

    pub fn shade(&self, ui: &Ui, range: Range<usize>, colour: Color32) {
        self.rects_of(range).into_iter().for_each(|rect| _ = ui.painter().rect_filled(rect, 2.0, colour));
    }

    /// At the right end of each line that starts launches.
    pub fn show_times(&self, ui: &Ui, session: &Session) {
        let (profile, is_here) = (&session.profile, |mark: &&Mark| mark.is_in(session.shown_module()));
        let mut lines: Vec<(f32, f64, f64)> = Vec::new();
        for (row, mark) in profile.rows.iter().filter_map(|row| Some((row, row.mark.as_ref().filter(is_here)?))) {
            let y = self.rect_at(mark.range_in(self.galley.text()).start).center().y;
            let traffic = row.gigabytes_a_second() * row.seconds;
            match lines.last_mut().filter(|line| line.0 == y) {
                Some(line) => *line = (y, line.1 + row.seconds, line.2 + traffic),
                None => lines.push((y, row.seconds, traffic)),
            }
        }
        let ink = theme::ink(ui);
        for (y, seconds, traffic) in lines {
            let text = format!("{} · {:.1} GB/s", figures::milliseconds(seconds), traffic / seconds.max(1e-12));
            let heat = ink.control.lerp_to_gamma(ink.warning, 0.6 * (seconds / profile.seconds().max(1e-12)) as f32);
            let galley = ui.painter().layout_no_wrap(text, FontId::proportional(10.5), ink.strong);
            let rect = Align2::RIGHT_CENTER.anchor_size(pos2(ui.clip_rect().right() - 16.0, y), galley.size());
            ui.painter().rect_filled(rect.expand2(vec2(5.0, 1.0)), 6.0, heat);
            ui.painter().galley(rect.min, galley, ink.strong);
        }
    }

    pub fn rect_at(&self, offset: usize) -> Rect {
        self.galley.pos_from_cursor(cursor_at(self.galley.text(), offset)).translate(self.origin.to_vec2())
    }

    pub fn number_lines(&self, ui: &Ui, cursor: Option<CCursor>) {
        let rows = &self.galley.rows;
        let cursor_row = cursor.map(|cursor| self.galley.layout_from_cursor(cursor).row);
        let mut first_row = 0;
        for (number, line) in (1..).zip(rows.split_inclusive(|row| row.ends_with_newline)) {
            let is_current = cursor_row.is_some_and(|row| (first_row..first_row + line.len()).contains(&row));
            let anchor = self.origin + vec2(-12.0, line[0].rect().center().y);
            if ui.clip_rect().y_range().expand(LINE_HEIGHT).contains(anchor.y) {
                let colour = if is_current { theme::ink(ui).text } else { theme::ink(ui).faint };
                ui.painter().text(anchor, Align2::RIGHT_CENTER, number, theme::CODE_FONT, colour);
            }
            first_row += line.len();
        }
    }

    /// Returns whether the pointer is on one.
    pub fn mark_problems(&self, ui: &Ui, session: &Session) -> bool {
        let mut is_pointed_at = false;
        for problem in session.problems() {
            let Some(range) = problem.range_in(session.shown_module(), self.galley.text()) else { continue };
            for rect in self.rects_of(range) {
                let band = Rect::from_x_y_ranges(ui.clip_rect().x_range(), rect.y_range());
                ui.painter().rect_filled(band, 0.0, theme::ink(ui).error.gamma_multiply(0.08));
                squiggle(ui, rect);
                if ui.rect_contains_pointer(rect) && !std::mem::replace(&mut is_pointed_at, true) {
                    let id = Id::unique("problem under the pointer");
                    egui::Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), id, rect).show(|ui| {
                        ui.label(&problem.message);
                        problem.details.iter().for_each(|detail| drop(ui.weak(detail)));
                    });
                }
            }
        }
        is_pointed_at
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

fn squiggle(ui: &Ui, rect: Rect) {
    let corners = (0..=(rect.width() / 2.0) as usize)
        .map(|k| pos2(rect.left() + 2.0 * k as f32, rect.bottom() - if k % 2 == 0 { 1.0 } else { 3.0 }));
    ui.painter().add(Shape::line(corners.collect(), Stroke::new(1.0, theme::ink(ui).error)));
}
