//! Local arrays, as variables of the entry point.

use vortica_ir::locals::runs;
use vortica_ir::{Operand, Reg};

use super::{Writer, emit};

/// A loop that fills an array stores this many items in a pass, since lavapipe limits the passes of a thread.
const ITEMS_A_PASS: usize = 16;

impl Writer<'_> {
    pub(super) fn declare_rooms(&mut self) {
        for (k, room) in self.locals.rooms.clone().into_iter().enumerate() {
            emit!(self, "var local{k}: array<{}, {}>;", room.ty, room.length);
        }
    }

    pub(super) fn item(&self, array: Operand, index: Operand) -> String {
        let home = self.locals.home(array.reg().expect("verified to name an array"));
        // After a failed check the index may be outside, and WGSL refuses a constant one that is.
        let last = self.locals.rooms[home].length - 1;
        match index.integer() {
            Some(index) => format!("local{home}[{}]", (index as u32).min(last)),
            None => format!("local{home}[min(u32({}), {last}u)]", self.operand(index)),
        }
    }

    pub(super) fn fill_array(&mut self, array: Reg, items: &[Operand]) {
        let home = self.locals.home(array);
        for (mut positions, item) in runs(items) {
            let item = self.operand(item);
            if positions.len() >= 4 * ITEMS_A_PASS {
                let (start, end) = (positions.start, positions.end - positions.len() % ITEMS_A_PASS);
                emit!(self, "for (var at = {start}u; at < {end}u; at += {ITEMS_A_PASS}u) {{");
                (0..ITEMS_A_PASS).for_each(|k| emit!(self, "local{home}[at + {k}u] = {item};"));
                self.line("}");
                (self.has_loops, positions.start) = (true, end);
            }
            positions.for_each(|position| emit!(self, "local{home}[{position}] = {item};"));
        }
    }
}
