//! When each temporary holds something, so that those whose lives do not overlap can share memory.

use std::ops::RangeInclusive;

use crate::effects::Reach;
use crate::{Block, Inst, Module};

/// In positions that count through the launches of all entry points.
pub type Lifetime = RangeInclusive<usize>;

/// Of each field that the code uses.
pub fn lifetimes(module: &Module) -> Vec<Option<Lifetime>> {
    let mut walk = Walk { uses: vec![None; module.fields.len()], position: 0, loops: Vec::new(), frames: Vec::new() };
    for entry in &module.entries {
        walk.block(&entry.function.body);
        walk.position += 1;
    }
    let widen = |(mut first, mut last): (usize, usize)| {
        // What lives across either end of a loop must last through all its passes.
        for &(start, end) in &walk.loops {
            if (start..=end).contains(&first) != (start..=end).contains(&last) {
                (first, last) = (first.min(start), last.max(end));
            }
        }
        let outlives_frame = walk.frames.iter().any(|frame| (first..=last).contains(frame));
        if outlives_frame { 0..=usize::MAX } else { first..=last }
    };
    walk.uses.iter().map(|uses| uses.map(widen)).collect()
}

struct Walk {
    /// The first and the last, of each field.
    uses: Vec<Option<(usize, usize)>>,
    position: usize,
    /// The inner ones first.
    loops: Vec<(usize, usize)>,
    /// Where a test runs another entry point.
    frames: Vec<usize>,
}

impl Walk {
    fn block(&mut self, block: &Block) {
        for inst in &block.insts {
            // Serial code is gathered into one launch, whose back end takes two fields for two places and may reorder
            // their accesses. So all of it has one position.
            let stands_alone = !matches!(inst, Inst::If(_)) && inst.needs_host();
            self.position += usize::from(stands_alone);
            let start = self.position;
            match inst {
                Inst::If(_) | Inst::Loop(_) => inst.blocks().for_each(|inner| self.block(inner)),
                Inst::Drive(_) => self.frames.push(start),
                _ => inst.walk(&mut |inst| {
                    for effect in inst.effects() {
                        if let Reach::Scalars(field, _) | Reach::Field(field) = effect.reach {
                            self.uses[field.index()].get_or_insert((start, start)).1 = start;
                        }
                    }
                }),
            }
            self.loops.extend(matches!(inst, Inst::Loop(_)).then_some((start, self.position)));
            self.position += usize::from(stands_alone);
        }
    }
}
