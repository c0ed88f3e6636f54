//! Local arrays and tables of constants, as variables and constants or in the scratch.
//!
//! In the scratch the threads of a workgroup take turns, word by word, so that their accesses to one item coalesce.

use vortica_ir::locals::runs;
use vortica_ir::{Operand, Reg};

use super::expressions::from_words;
use super::{Writer, emit, uniform_word};
use crate::spill::{MAX_VARIABLE_ITEMS, table_words};

/// A loop that fills an array stores this many items in a pass, since lavapipe limits the passes of a thread.
const ITEMS_A_PASS: usize = 8;

impl Writer<'_> {
    pub(super) fn declare_rooms(&mut self) {
        let spill = &self.interface.spill;
        if !spill.is_empty() {
            let [tables, arrays] = [0, 1].map(|k| uniform_word(self.interface.spill_word() + k));
            let group_words = spill.words_a_thread * u64::from(self.interface.workgroup_size);
            emit!(self, "let first_table = {tables};");
            emit!(self, "let first_local = {arrays} + group_id.x * {group_words}u + thread;");
        }
        for (k, room) in self.locals.rooms.clone().into_iter().enumerate().filter(|&(k, _)| spill.rooms[k].is_none()) {
            emit!(self, "var local{k}: array<{}, {}>;", room.ty, room.length);
        }
    }

    /// The room, and the index as a `u32`. After a failed check the index may be outside, so it is clamped.
    fn locate_item(&self, array: Operand, index: Operand) -> (usize, String) {
        let home = self.locals.home(array.reg().expect("verified to name an array"));
        let last = self.locals.rooms[home].length - 1;
        match index.integer() {
            Some(index) => (home, format!("{}u", (index as u32).min(last))),
            None => (home, format!("min(u32({}), {last}u)", self.operand(index))),
        }
    }

    /// The low and the high word of an item, if its room is in the scratch.
    fn spilled_item(&self, home: usize, index: &str) -> Option<[String; 2]> {
        let (first, threads) = (self.interface.spill.rooms[home]?, u64::from(self.interface.workgroup_size));
        let stride = self.locals.rooms[home].ty.bytes() / 4 * threads;
        Some([0, 1].map(|half| format!("scratch[first_local + {index} * {stride}u + {}u]", (first + half) * threads)))
    }

    pub(super) fn item(&self, array: Operand, index: Operand) -> String {
        let (home, index) = self.locate_item(array, index);
        match self.spilled_item(home, &index) {
            Some(words) => from_words(self.ty(array), words),
            None => format!("local{home}[{index}]"),
        }
    }

    pub(super) fn set_item(&mut self, array: Operand, index: Operand, value: Operand) {
        let (home, index) = self.locate_item(array, index);
        self.write_item(home, &index, value);
    }

    fn write_item(&mut self, home: usize, index: &str, value: Operand) {
        let Some(places) = self.spilled_item(home, index) else {
            return emit!(self, "local{home}[{index}] = {};", self.operand(value));
        };
        let words = places.into_iter().zip(self.words_of(value)).take(self.ty(value).bytes() as usize / 4);
        words.for_each(|(place, word)| emit!(self, "{place} = {word};"));
    }

    pub(super) fn fill_array(&mut self, array: Reg, items: &[Operand]) {
        let home = self.locals.home(array);
        for (mut positions, item) in runs(items) {
            if items.len() > MAX_VARIABLE_ITEMS as usize && positions.len() >= 2 * ITEMS_A_PASS {
                let (start, end) = (positions.start, positions.end - positions.len() % ITEMS_A_PASS);
                emit!(self, "for (var at = {start}u; at < {end}u; at += {ITEMS_A_PASS}u) {{");
                (0..ITEMS_A_PASS).for_each(|k| self.write_item(home, &format!("(at + {k}u)"), item));
                self.line("}");
                (self.has_loops, positions.start) = (true, end);
            }
            positions.for_each(|position| self.write_item(home, &format!("{position}u"), item));
        }
    }

    pub(super) fn look_up(&mut self, index: Operand, constants: &[Operand]) -> String {
        let (ty, words) = (self.ty(constants[0]), table_words(constants));
        let first = format!("min(u32({}), {}u) * {}u", self.operand(index), constants.len() - 1, ty.bytes() / 4);
        if let Some(start) = self.interface.spill.position_of(&words) {
            return from_words(ty, [0, 1].map(|half| format!("scratch[first_table + {first} + {}u]", start + half)));
        }
        let words: Vec<String> = words.iter().map(|word| format!("{word}u")).collect();
        let contents = format!("array<u32, {}>({})", words.len(), words.join(", "));
        let table = self.tables.iter().position(|known| *known == contents).unwrap_or_else(|| {
            self.tables.push(contents);
            self.tables.len() - 1
        });
        from_words(ty, [0, 1].map(|half| format!("table{table}[{first} + {half}u]")))
    }
}
