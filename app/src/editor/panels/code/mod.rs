//! The code pane: the scene's text with line numbers, colours and its problems underlined.

mod brackets;
mod completion;
mod edits;
mod find;
mod highlight;
mod keys;
mod meaning;
mod numbers;
mod page;
mod signature;
mod symbols;
mod tabs;

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use egui::text::{CCursorRange, LayoutJob};
use egui::text_edit::TextEditOutput;
use egui::{
    Align, Button, EventFilter, Frame, Galley, Id, Margin, Panel, Response, RichText, ScrollArea, TextBuffer, TextEdit,
    Ui, ViewportCommand, vec2,
};
use vortica_services::analysis::Analysis;
use vortica_services::drawing::stroke_count;
use vortica_services::lexer::TokenKind;
use vortica_services::{analyse, normalise, split_drawing};

use self::completion::Completion;
use self::edits::Buffer;
use self::page::{Page, cursor_at, offset_of};
use crate::editor::background::Waker;
use crate::editor::command::Command;
use crate::editor::document::Document;
use crate::editor::edit::Edit;
use crate::editor::session::Session;
use crate::editor::theme::{self, Ink};
use crate::scene_source::read_among;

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
    module_texts: Vec<(PathBuf, String)>,
}

impl Spot {
    fn new(session: &Session, offset: usize) -> Spot {
        Spot::of(session.shown(), session, offset)
    }

    fn of(document: &Document, session: &Session, offset: usize) -> Spot {
        let (source, module_texts) = (document.source(), session.module_texts());
        Spot { offset: source.text.floor_char_boundary(offset), path: source.path, text: source.text, module_texts }
    }

    fn ask<T>(&self, question: impl FnOnce(&Analysis) -> T) -> T {
        question(&Analysis { loader: &|path| read_among(&self.module_texts, path), ..analyse(&self.path, &self.text) })
    }
}

#[derive(Clone, Copy)]
pub struct Look {
    pub is_blocked: bool,
    pub is_profiled: bool,
    pub wraps: bool,
}

pub struct CodePane {
    /// The module that was shown last, once anything has been.
    tab: Option<Option<PathBuf>>,
    /// Of the other tabs.
    selections: HashMap<Option<PathBuf>, Range<usize>>,
    /// Whether the `setup` at the end of the text is shown.
    is_unfolded: bool,
    edits: VecDeque<Edit>,
    /// The byte at which an undone change ends.
    changed_at: Option<usize>,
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
    signature: signature::SignatureHelp,
    symbols: symbols::Symbols,
}

pub fn highlighted(text: &str, ink: &Ink) -> LayoutJob {
    highlight::layout_job(text, 7.0, ink)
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
            tab: None,
            selections: HashMap::new(),
            is_unfolded: false,
            edits: VecDeque::new(),
            changed_at: None,
            signature: signature::SignatureHelp::new(waker),
            symbols: symbols::Symbols::new(waker),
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

    pub fn edit(&mut self, edit: Edit) {
        self.edits.push_back(edit);
    }

    pub fn follow_change(&mut self, end: usize) {
        self.changed_at = Some(end);
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, look: Look, commands: &mut Vec<Command>) {
        if look.is_blocked {
            ui.memory_mut(|memory| memory.surrender_focus(id()));
        }
        tabs::show(ui, session);
        let is_new = self.follow_tab(ui, session);
        if self.symbols.show(ui, session, commands) {
            self.destination = Some(self.selection.start);
        }
        let has_moved = self.edits.pop_front().is_some_and(|edit| self.carry_out(ui, edit, session));
        // While the drawing is folded away, the pane works on the text without it.
        let code_length = self.show_fold(ui, &session.shown().text);
        let drawing = session.shown_mut().text.split_off(code_length);
        let (before, has_moved) =
            (session.shown().text.clone(), has_moved | self.show_change(ui, &session.shown().text));
        let has_moved = self.edit_by_hand(ui, session.shown_mut(), commands) | has_moved;
        let area = ScrollArea::new([!look.wraps, true]).id_salt(&self.tab).auto_shrink(false);
        let height = ui.available_height();
        (if is_new { area.vertical_scroll_offset(0.0) } else { area }).show(ui, |ui| {
            let output = self.text_box(ui, &mut session.shown_mut().text, height, look);
            if session.shown().text != before {
                session.shown_mut().text = normalise(&session.shown().text);
                session.note_typing();
                self.signature.is_active = true;
            }
            self.selection = self.selected_in(ui, &session.shown().text);
            let (page, response) =
                (Page { galley: &output.galley, origin: output.galley_pos }, &output.response.response);
            page.number_lines(ui, output.cursor_range.map(|range| range.primary));
            self.shade_matches(ui, &page);
            if look.is_profiled {
                page.show_times(ui, session);
            }
            if !page.mark_problems(ui, session) || ui.input(|input| input.modifiers.command) {
                self.follow_pointer(ui, response, &page, session);
            }
            self.complete(ui, response, &page, session);
            response.context_menu(|ui| super::toolbar::edit_menu(ui, commands));
            self.move_into_view(ui, &page, session, has_moved, commands);
        });
        session.shown_mut().text += &drawing;
        session.note_edits();
    }

    /// Returns whether the tab has not been shown before.
    fn follow_tab(&mut self, ui: &Ui, session: &Session) -> bool {
        let tab = session.shown_module().map(PathBuf::from);
        if self.tab.as_ref() == Some(&tab) {
            return false;
        }
        let known = self.selections.remove(&tab);
        self.selections.extend(self.tab.replace(tab).map(|last| (last, self.selection.clone())));
        (self.selection, self.completion.is_active) = (known.clone().unwrap_or_default(), false);
        TextEdit::store_state(ui.ctx(), id(), Default::default());
        select(ui, id(), &session.shown().text, self.selection.clone());
        known.is_none()
    }

    /// Gives how many bytes of the text are shown.
    fn show_fold(&mut self, ui: &mut Ui, text: &str) -> usize {
        let (code, drawing) = split_drawing(text);
        if drawing.is_empty() {
            return text.len();
        }
        // What is being typed never folds away under the cursor.
        let is_inside = |offset: usize| offset > code.len();
        let is_typed_in = ui.memory(|memory| memory.has_focus(id())) && is_inside(self.selection.end);
        self.is_unfolded |= is_typed_in || self.destination.is_some_and(is_inside);
        let (count, verb) = (stroke_count(text), if self.is_unfolded { "Fold" } else { "Unfold" });
        let label = format!("{verb} setup {{ {count} stroke{} }}", if count == 1 { "" } else { "s" });
        Panel::bottom("fold").frame(theme::well(ui).inner_margin(Margin::symmetric(10, 2))).show(ui, |ui| {
            let button =
                Button::new(RichText::new(label).monospace().color(theme::ink(ui).muted)).frame_when_inactive(false);
            if ui.add(button).clicked() {
                (self.is_unfolded, self.selection) = (!self.is_unfolded, 0..0);
            }
        });
        if self.is_unfolded { text.len() } else { code.len() }
    }

    /// Returns whether the cursor moved to what was undone.
    fn show_change(&mut self, ui: &Ui, text: &str) -> bool {
        let end = self.changed_at.take().filter(|&end| end <= text.len() && ui.memory(|memory| memory.has_focus(id())));
        end.map(|end| select(ui, id(), text, end..end)).is_some()
    }

    /// Returns whether it may have moved the cursor.
    fn carry_out(&mut self, ui: &Ui, edit: Edit, session: &mut Session) -> bool {
        let selection = self.selected_in(ui, &session.shown().text);
        match edit {
            Edit::Definition => self.meanings.sought = Some(Spot::new(session, selection.start)),
            Edit::Uses | Edit::Rename => self.symbols.look_up(session, selection.start, edit == Edit::Rename),
            Edit::Outline => self.symbols.list_declarations(session),
            Edit::Paste => ui.ctx().send_viewport_cmd(ViewportCommand::RequestPaste),
            Edit::Cut | Edit::Copy => ui.ctx().copy_text(session.shown().text[selection.clone()].into()),
            _ => {}
        }
        let mut text = session.shown().text.clone();
        let drawing =
            text.split_off(if self.is_unfolded { text.len() } else { split_drawing(&text).0.len().max(selection.end) });
        let mut buffer = Buffer { text: &mut text, selection };
        match edit {
            Edit::Cut => buffer.replace(buffer.selection.clone(), ""),
            Edit::SelectAll => buffer.selection = 0..buffer.text.len(),
            Edit::Comment => buffer.toggle_comment(),
            Edit::MoveUp | Edit::MoveDown => buffer.move_lines(edit == Edit::MoveUp),
            Edit::Duplicate => buffer.duplicate_lines(),
            _ => {}
        }
        self.selection = buffer.selection;
        select(ui, id(), &text, self.selection.clone());
        ui.memory_mut(|memory| memory.request_focus(id()));
        ui.ctx().request_repaint();
        session.shown_mut().replace_text(text + &drawing);
        session.note_typing();
        true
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
    fn edit_by_hand(&mut self, ui: &mut Ui, document: &mut Document, commands: &mut Vec<Command>) -> bool {
        let before = self.selected_in(ui, &document.text);
        let mut buffer = Buffer { text: &mut document.text, selection: before.clone() };
        if self.find.is_open() {
            theme::bar(ui).show(ui, |ui| self.find.show(ui, &mut buffer));
            if !self.find.is_open() {
                select(ui, id(), buffer.text, buffer.selection.clone());
                ui.memory_mut(|memory| memory.request_focus(id()));
            }
        }
        if ui.memory(|memory| memory.has_focus(id())) {
            commands.extend(self.keys.handle(ui, &mut buffer, &mut self.completion).map(Command::Edit));
        }
        let after = buffer.selection;
        self.selection = after.clone();
        (after != before).then(|| select(ui, id(), &document.text, after)).is_some()
    }

    fn text_box(&mut self, ui: &mut Ui, text: &mut String, height: f32, look: Look) -> TextEditOutput {
        let right = if look.is_profiled { PROFILE_MARGIN } else { 8 };
        let (column_width, ink) = (ui.fonts_mut(|fonts| fonts.glyph_width(&theme::CODE_FONT, '0')), theme::ink(ui));
        let digits = (text.matches('\n').count() + 1).ilog10().max(2) + 1;
        let margin = Margin { left: (digits as f32 * column_width) as i8 + 18, right, top: 4, bottom: 8 };
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, wrap_width: f32| -> Arc<Galley> {
            self.highlighted.take_if(|(used, job)| job.text != text.as_str() || *used != ink);
            let highlight = || (ink, highlight::layout_job(text.as_str(), column_width, ink));
            let mut job = self.highlighted.get_or_insert_with(highlight).1.clone();
            job.wrap.max_width = if look.wraps { wrap_width } else { f32::INFINITY };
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
        let is_current = page.galley.text() == session.shown().text;
        let pointed = pointer.filter(|_| response.contains_pointer() && is_current).and_then(|at| page.token_under(at));
        let of_kind =
            |kind| pointed.clone().filter(|(token, _)| token.kind == kind).map(|(token, rect)| (token.range, rect));
        let number = of_kind(TokenKind::Number).filter(|_| modifiers.command || modifiers.alt);
        if self.number.show(ui, &mut session.shown_mut().text, number) {
            session.note_dragging();
            ui.ctx().request_repaint();
        }
        let Some((name, rect)) = of_kind(TokenKind::Name) else { return };
        let spot = Spot::new(session, name.start);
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
        let is_typed_on = |event: &egui::Event| {
            !matches!(event, egui::Event::Key { key: egui::Key::ArrowUp | egui::Key::ArrowDown, .. })
        };
        self.signature.is_active &= response.has_focus()
            && !response.is_pointer_button_down_on()
            && ui.input(|input| input.events.iter().all(is_typed_on));
        if self.signature.is_active {
            self.signature.show(ui, page, Spot::new(session, self.selection.end));
        }
        if self.completion.is_active && self.completion.show(ui, page, Spot::new(session, self.selection.end)) {
            let mut buffer = Buffer { text: &mut session.shown_mut().text, selection: self.selection.clone() };
            self.completion.accept(&mut buffer);
            select(ui, id(), buffer.text, buffer.selection);
            ui.memory_mut(|memory| memory.request_focus(id()));
            session.note_typing();
        }
    }

    /// A new fault scrolls to its line but leaves the cursor alone, as the user may be typing.
    fn move_into_view(
        &mut self,
        ui: &mut Ui,
        page: &Page,
        session: &mut Session,
        has_moved: bool,
        commands: &mut Vec<Command>,
    ) {
        match self.meanings.take_definition(session.shown_module()) {
            Some(Ok(mark)) => commands.push(Command::GoTo(mark)),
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
        } else if let Some(range) =
            fault.filter(|_| is_fault_new).and_then(|fault| fault.range_in(session.shown_module(), page.galley.text()))
        {
            ui.scroll_to_rect(page.rect_at(range.start), Some(Align::Center));
        }
    }
}
