//! The list of names that go on from what is being typed.

use egui::{Align2, Area, Button, Frame, Id, Key, Order, RichText, Ui};

use vortica_services::analysis::{Completions, Symbol, SymbolKind};

use super::edits::Buffer;
use super::page::Page;
use super::{Spot, meaning};
use crate::editor::background::Waker;
use crate::editor::clerk::Clerk;
use crate::editor::theme;

const ROWS: usize = 7;
/// With a long description. With less room than this below the word, the list goes above it.
const MAX_HEIGHT: f32 = 240.0;

pub struct Completion {
    clerk: Clerk<Spot, Completions>,
    pub is_active: bool,
    /// Where the word begins, and what the list shows for it.
    shown: (usize, Vec<Symbol>),
    selected: usize,
}

impl Completion {
    pub fn new(waker: &Waker) -> Completion {
        let clerk = Clerk::new(waker, |spot: &Spot| spot.ask(|analysis| analysis.complete(spot.offset)));
        Completion { clerk, is_active: false, shown: (0, Vec::new()), selected: 0 }
    }

    pub fn note_typing(&mut self, typed: &str) {
        (self.is_active, self.selected) = (typed.ends_with(|c: char| is_in_word(c) || matches!(c, '.' | '"')), 0);
        // Keys that were typed before the list caught up must not choose from it.
        self.shown.1.clear();
    }

    /// Returns whether the key was for the list.
    pub fn take_key(&mut self, key: Key, buffer: &mut Buffer) -> bool {
        let (start, symbols) = &self.shown;
        let Some(symbol) = symbols.get(self.selected).filter(|_| self.is_active) else { return false };
        let is_typed_out = buffer.text.get(*start..buffer.selection.end) == Some(&symbol.name);
        match key {
            Key::ArrowDown => self.selected = (self.selected + 1) % symbols.len(),
            Key::ArrowUp => self.selected = (self.selected + symbols.len() - 1) % symbols.len(),
            Key::Escape => self.is_active = false,
            Key::Tab | Key::Enter if !is_typed_out => self.accept(buffer),
            _ => return false,
        }
        true
    }

    pub fn accept(&mut self, buffer: &mut Buffer) {
        let (start, symbols) = &self.shown;
        if let Some(symbol) =
            symbols.get(self.selected).filter(|_| buffer.text.get(*start..buffer.selection.end).is_some())
        {
            let colon = if symbol.kind == SymbolKind::Option { ": " } else { "" };
            buffer.replace(*start..buffer.selection.end, &format!("{}{colon}", symbol.name));
        }
        self.is_active = false;
    }

    /// Returns whether an entry was clicked.
    pub fn show(&mut self, ui: &Ui, page: &Page, spot: Spot) -> bool {
        let before = &spot.text[..spot.offset];
        let start = before.trim_end_matches(is_in_word).len();
        let (typed, word) = (before[start..].to_owned(), page.rect_at(start));
        // An answer for less of the same word will do until the next one comes.
        let answer = self.clerk.ask(spot).filter(|(_, completions)| completions.typed.start == start);
        let symbols = answer.iter().flat_map(|(_, completions)| &completions.symbols);
        let mut symbols: Vec<Symbol> =
            symbols.filter(|it| it.name.to_lowercase().starts_with(&typed.to_lowercase())).cloned().collect();
        symbols.sort_by_key(|symbol| symbol.name != typed);
        self.selected = self.selected.min(symbols.len().saturating_sub(1));
        let is_done = symbols.iter().all(|symbol| symbol.name == typed);
        self.shown = (start, if is_done { Vec::new() } else { symbols });
        if is_done {
            return false;
        }
        let (pivot, anchor) = match word.bottom() + MAX_HEIGHT < ui.ctx().content_rect().bottom() {
            true => (Align2::LEFT_TOP, word.left_bottom() + egui::vec2(-9.0, 2.0)),
            false => (Align2::LEFT_BOTTOM, word.left_top() + egui::vec2(-9.0, -2.0)),
        };
        let area =
            Area::new(Id::unique("completions")).order(Order::Foreground).fade_in(false).pivot(pivot).fixed_pos(anchor);
        area.show(ui.ctx(), |ui| Frame::popup(ui.style()).inner_margin(3).show(ui, |ui| self.list(ui)).inner).inner
    }

    fn list(&mut self, ui: &mut Ui) -> bool {
        ui.set_width(340.0);
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.spacing_mut().button_padding = egui::vec2(5.0, 1.0);
        let (symbols, mut is_clicked) = (&self.shown.1, false);
        for (k, symbol) in symbols.iter().enumerate().skip((self.selected + 1).saturating_sub(ROWS)).take(ROWS) {
            let kind = RichText::new(format!("{:?}", symbol.kind).to_lowercase()).small().color(theme::ink(ui).muted);
            let row = Button::selectable(k == self.selected, RichText::new(&symbol.name).monospace()).right_text(kind);
            if ui.add(row.min_size(egui::vec2(ui.available_width(), 18.0)).sense(egui::Sense::CLICK)).clicked() {
                (self.selected, is_clicked) = (k, true);
            }
        }
        if !symbols[self.selected].signature.is_empty() {
            ui.separator();
            Frame::NONE.inner_margin(5).show(ui, |ui| meaning::describe(ui, &symbols[self.selected]));
        }
        is_clicked
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
