//! The code pane: the scene's text with line numbers, colours and its problems underlined.

mod completion;
mod edits;
mod find;
mod highlight;
mod keys;
mod meaning;
mod numbers;
mod page;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use egui::text::{CCursorRange, LayoutJob};
use egui::text_edit::TextEditOutput;
use egui::{
    Align, EventFilter, Frame, Galley, Id, Label, Margin, Response, RichText, ScrollArea, TextBuffer, TextEdit, Ui,
    vec2,
};
use vortica_services::lexer::TokenKind;
use vortica_services::normalise;

use self::completion::Completion;
use self::edits::Buffer;
use self::page::{Page, cursor_at, offset_of};
use crate::editor::background::Waker;
use crate::editor::document::Document;
use crate::editor::session::Session;
use crate::editor::theme::{self, Ink};

/// More would only slow the painting.
const MAX_SHADED_MATCHES: usize = 500;

/// Leaves room for the time of each line.
const PROFILE_MARGIN: i8 = 116;

/// A byte of a text, to ask the compiler about.
#[derive(Clone, PartialEq)]
struct Spot {
    path: PathBuf,
    text: String,
    offset: usize,
}

impl Spot {
    fn new(document: &Document, offset: usize) -> Spot {
        let source = document.source();
        Spot { offset: source.text.floor_char_boundary(offset), path: source.path, text: source.text }
    }
}

pub struct CodePane {
    has_been_shown: bool,
    highlighted: Option<(&'static Ink, LayoutJob)>,
    /// In bytes, as of the last layout.
    selection: Range<usize>,
    /// The byte to put the cursor at.
    destination: Option<usize>,
    faults_shown: u64,
    keys: keys::Keys,
    find: find::Find,
    completion: Completion,
    meanings: meaning::Meanings,
    number: numbers::NumberDrag,
}

fn id() -> Id {
    Id::unique("code")
}

fn select(ui: &Ui, id: Id, text: &str, bytes: Range<usize>) {
    let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::two(cursor_at(text, bytes.start), cursor_at(text, bytes.end))));
    state.store(ui.ctx(), id);
}

impl CodePane {
    pub fn new(waker: &Waker) -> CodePane {
        CodePane {
            has_been_shown: false,
            highlighted: None,
            selection: 0..0,
            destination: None,
            faults_shown: 0,
            keys: Default::default(),
            find: Default::default(),
            completion: Completion::new(waker),
            meanings: meaning::Meanings::new(waker),
            number: Default::default(),
        }
    }

    pub fn go_to(&mut self, offset: usize) {
        self.destination = Some(offset);
    }

    pub fn open_find(&mut self) {
        self.find.open();
    }

    pub fn cursor(&self) -> usize {
        self.selection.start
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, is_blocked: bool, is_profiled: bool) {
        let mut area = ScrollArea::vertical().auto_shrink(false);
        if !std::mem::replace(&mut self.has_been_shown, true) {
            // Or undo would bring back the text of the scene before.
            TextEdit::store_state(ui.ctx(), id(), Default::default());
            area = area.vertical_scroll_offset(0.0);
        }
        if is_blocked {
            ui.memory_mut(|memory| memory.surrender_focus(id()));
        }
        header(ui, &session.document);
        let before = session.document.text.clone();
        let has_moved = self.edit_by_hand(ui, &mut session.document);
        let height = ui.available_height();
        area.show(ui, |ui| {
            let output =
                self.text_box(ui, &mut session.document.text, height, if is_profiled { PROFILE_MARGIN } else { 8 });
            if session.document.text != before {
                session.document.text = normalise(&session.document.text);
                session.note_typing();
            }
            self.selection = self.selected_in(ui, &session.document.text);
            let page = Page { galley: &output.galley, origin: output.galley_pos };
            page.number_lines(ui, output.cursor_range.map(|range| range.primary));
            self.shade_matches(ui, &page);
            if is_profiled {
                page.show_times(ui, &session.profile);
            }
            if !page.mark_problems(ui, session) || ui.input(|input| input.modifiers.command) {
                self.follow_pointer(ui, &output.response.response, &page, session);
            }
            self.complete(ui, &output.response.response, &page, session);
            self.move_into_view(ui, &page, session, has_moved);
        });
    }

    /// The text box forgets its selection when the keyboard goes elsewhere, as to the search field.
    fn selected_in(&self, ui: &Ui, text: &str) -> Range<usize> {
        let cursors = TextEdit::load_state(ui.ctx(), id()).and_then(|state| state.cursor.char_range());
        let [start, end] = match cursors.filter(|_| ui.memory(|memory| memory.has_focus(id()))) {
            Some(cursors) => cursors.sorted_cursors().map(|cursor| offset_of(text, cursor)),
            None => [self.selection.start, self.selection.end].map(|offset| text.floor_char_boundary(offset)),
        };
        start..end
    }

    /// Does what egui's text box cannot. Returns whether that moved the cursor.
    fn edit_by_hand(&mut self, ui: &mut Ui, document: &mut Document) -> bool {
        let before = self.selected_in(ui, &document.text);
        let mut buffer = Buffer { text: &mut document.text, selection: before.clone() };
        if self.find.is_open() {
            theme::bar(ui).show(ui, |ui| self.find.show(ui, &mut buffer));
            if !self.find.is_open() {
                select(ui, id(), buffer.text, buffer.selection.clone());
                ui.memory_mut(|memory| memory.request_focus(id()));
            }
        }
        let seeks =
            ui.memory(|memory| memory.has_focus(id())) && self.keys.handle(ui, &mut buffer, &mut self.completion);
        let after = buffer.selection;
        if seeks {
            self.meanings.sought = Some(Spot::new(document, after.start));
        }
        self.selection = after.clone();
        (after != before).then(|| select(ui, id(), &document.text, after)).is_some()
    }

    fn text_box(&mut self, ui: &mut Ui, text: &mut String, height: f32, right: i8) -> TextEditOutput {
        let (column_width, ink) = (ui.fonts_mut(|fonts| fonts.glyph_width(&theme::CODE_FONT, '0')), theme::ink(ui));
        let digits = (text.matches('\n').count() + 1).ilog10().max(2) + 1;
        let margin = Margin { left: (digits as f32 * column_width) as i8 + 18, right, top: 4, bottom: 8 };
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, wrap_width: f32| -> Arc<Galley> {
            self.highlighted.take_if(|(used, job)| job.text != text.as_str() || *used != ink);
            let highlight = || (ink, highlight::layout_job(text.as_str(), column_width, ink));
            let mut job = self.highlighted.get_or_insert_with(highlight).1.clone();
            job.wrap.max_width = wrap_width;
            ui.fonts_mut(|fonts| fonts.layout_job(job))
        };
        let output = TextEdit::multiline(text)
            .id(id())
            .code_editor()
            .event_filter(EventFilter { tab: true, horizontal_arrows: true, vertical_arrows: true, escape: true })
            .frame(Frame::NONE.inner_margin(margin))
            .desired_width(f32::INFINITY)
            .min_size(vec2(0.0, height))
            .layouter(&mut layouter)
            .show(ui);
        ui.ctx().accesskit_node_builder(id(), |node| node.set_label("Code"));
        output
    }

    fn shade_matches(&self, ui: &Ui, page: &Page) {
        for found in self.find.matches(page.galley.text()).into_iter().take(MAX_SHADED_MATCHES) {
            let strength = if found == self.selection { 0.5 } else { 0.2 };
            page.shade(ui, found, theme::ink(ui).warning.gamma_multiply(strength));
        }
    }

    fn follow_pointer(&mut self, ui: &Ui, response: &Response, page: &Page, session: &mut Session) {
        let (pointer, modifiers) = ui.input(|input| (input.pointer.latest_pos(), input.modifiers));
        let is_current = page.galley.text() == session.document.text;
        let pointed = pointer.filter(|_| response.contains_pointer() && is_current).and_then(|at| page.token_under(at));
        let of_kind =
            |kind| pointed.clone().filter(|(token, _)| token.kind == kind).map(|(token, rect)| (token.range, rect));
        let number = of_kind(TokenKind::Number).filter(|_| modifiers.command || modifiers.alt);
        if self.number.show(ui, &mut session.document.text, number) {
            session.note_dragging();
            ui.ctx().request_repaint();
        }
        let Some((name, rect)) = of_kind(TokenKind::Name) else { return };
        let spot = Spot::new(&session.document, name.start);
        if modifiers.command && response.clicked() {
            self.meanings.sought = Some(spot);
        } else if !self.completion.is_active && !ui.input(|input| input.pointer.any_down()) {
            self.meanings.hover(ui, spot, rect);
        }
    }

    fn complete(&mut self, ui: &Ui, response: &Response, page: &Page, session: &mut Session) {
        let is_on_list =
            ui.input(|input| input.pointer.any_down() || input.pointer.any_released()) && !response.contains_pointer();
        self.completion.is_active &= !response.is_pointer_button_down_on() && (response.has_focus() || is_on_list);
        if self.completion.is_active && self.completion.show(ui, page, Spot::new(&session.document, self.selection.end))
        {
            let mut buffer = Buffer { text: &mut session.document.text, selection: self.selection.clone() };
            self.completion.accept(&mut buffer);
            select(ui, id(), buffer.text, buffer.selection);
            ui.memory_mut(|memory| memory.request_focus(id()));
            session.note_typing();
        }
    }

    /// A new fault scrolls to its line but leaves the cursor alone, as the user may be typing.
    fn move_into_view(&mut self, ui: &mut Ui, page: &Page, session: &mut Session, has_moved: bool) {
        match self.meanings.take_definition() {
            Some(Ok(offset)) => self.destination = Some(offset),
            Some(Err(why)) => session.notice = Some(why),
            None => {}
        }
        let is_fault_new = std::mem::replace(&mut self.faults_shown, session.fault_count) != session.fault_count;
        let fault = session
            .first_nan
            .as_ref()
            .or(session.fault.as_ref().filter(|_| !ui.memory(|memory| memory.has_focus(id()))));
        if let Some(offset) = self.destination.take() {
            select(ui, id(), page.galley.text(), offset..offset);
            ui.memory_mut(|memory| memory.request_focus(id()));
            ui.scroll_to_rect(page.rect_at(offset), Some(Align::Center));
            ui.ctx().request_repaint();
        } else if has_moved {
            ui.scroll_to_rect(page.rect_at(self.selection.end).expand(20.0), None);
        } else if let Some(range) = fault.filter(|_| is_fault_new).and_then(|fault| fault.range_in(page.galley.text()))
        {
            ui.scroll_to_rect(page.rect_at(range.start), Some(Align::Center));
        }
    }
}

fn header(ui: &mut Ui, document: &Document) {
    Frame::NONE.inner_margin(Margin { left: 14, right: 14, top: 6, bottom: 0 }).show(ui, |ui| {
        ui.horizontal(|ui| {
            let name = ui.add(Label::new(RichText::new(document.name()).color(theme::ink(ui).strong)).truncate());
            let (state, colour) = match document.file() {
                _ if document.is_unsaved() => ("unsaved", theme::ink(ui).warning),
                None => ("a copy, with no file yet", theme::ink(ui).faint),
                Some(_) => ("", theme::ink(ui).faint),
            };
            ui.add(Label::new(RichText::new(state).size(12.5).color(colour)).truncate());
            if let Some(file) = document.file() {
                name.on_hover_text(file.display().to_string());
            }
        });
    });
}
