//! The local memory of a kernel: which of its arrays can share room, and how they are filled.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::{Function, Inst, Operand, Reg, Ty};

/// Memory for arrays of one type and length, of which one at a time is in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Room {
    pub ty: Ty,
    pub length: u32,
}

#[derive(Default)]
pub struct Locals {
    pub rooms: Vec<Room>,
    homes: FxHashMap<Reg, usize>,
}

impl Locals {
    /// Unrolling a loop repeats its arrays, so each takes the room of an earlier one that is no longer needed.
    pub fn of(function: &Function) -> Locals {
        let mut lives = Lives::default();
        function.body.insts.iter().for_each(|inst| lives.inst(inst));
        let (mut locals, mut taken_until) = (Locals::default(), Vec::new());
        for (array, length) in lives.arrays {
            let (room, life) = (Room { ty: function.types[array.index()], length }, &lives.spans[&array]);
            let free = (0..locals.rooms.len()).find(|&k| locals.rooms[k] == room && taken_until[k] < life.start);
            let home = free.unwrap_or_else(|| {
                locals.rooms.push(room);
                taken_until.push(0);
                locals.rooms.len() - 1
            });
            taken_until[home] = life.end;
            locals.homes.insert(array, home);
        }
        locals
    }

    /// The number of an array's room.
    pub fn home(&self, array: Reg) -> usize {
        self.homes[&array]
    }
}

/// The positions of each row of equal items, which a loop can store.
pub fn runs(items: &[Operand]) -> impl Iterator<Item = (Range<usize>, Operand)> {
    items.chunk_by(PartialEq::eq).scan(0, |end, run| {
        *end += run.len();
        Some((*end - run.len()..*end, run[0]))
    })
}

#[derive(Default)]
struct Lives {
    /// In order, with their lengths.
    arrays: Vec<(Reg, u32)>,
    /// From each array's declaration to its last use, in positions that count through the instructions.
    spans: FxHashMap<Reg, Range<usize>>,
    position: usize,
}

impl Lives {
    fn inst(&mut self, inst: &Inst) {
        self.position += 1;
        let start = self.position;
        if let Inst::Array(array, items) = inst {
            self.arrays.push((*array, items.len() as u32));
            self.spans.insert(*array, start..start);
        } else if let Some((array, _)) = inst.item() {
            self.spans.get_mut(&array).expect("verified to be declared").end = start;
        }
        inst.blocks().flat_map(|block| &block.insts).for_each(|inner| self.inst(inner));
        if matches!(inst, Inst::Loop(_)) {
            // What a pass takes from outside the loop, the next pass needs too.
            let crossing = self.spans.values_mut().filter(|span| span.contains(&start));
            crossing.for_each(|span| span.end = self.position);
        }
    }
}
