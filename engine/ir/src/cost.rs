//! Rough estimates of the work in a block, for decisions that need only its order of magnitude.

use crate::{Block, Forall, Inst, Loop, Operand, ReductionId};

/// A memory access is many instructions on a device, and a software GPU takes minutes to compile thousands.
pub const ACCESS_SIZE: u64 = 16;
/// What a loop is taken to run when its count is not a constant.
const UNKNOWN_PASSES: f64 = 16.0;

/// What an axis of a `forall` is taken to count when that is not a constant.
const UNKNOWN_COUNT: i64 = 1024;

pub fn iterations(forall: &Forall) -> f64 {
    forall.axes.iter().map(|axis| axis.count.integer().unwrap_or(UNKNOWN_COUNT).max(0) as f64).product()
}

pub fn passes(repeat: &Loop) -> f64 {
    repeat.count.and_then(Operand::integer).map_or(UNKNOWN_PASSES, |count| count.max(0) as f64)
}

/// Visits each instruction with the number of times that it runs for one run of the block, taking every branch.
pub fn weigh<'a>(block: &'a Block, times: f64, visit: &mut impl FnMut(&'a Inst, f64)) {
    for inst in &block.insts {
        visit(inst, times);
        let inner = match inst {
            Inst::Loop(repeat) => times * passes(repeat),
            Inst::Forall(forall) => times * iterations(forall),
            _ => times,
        };
        inst.blocks().for_each(|block| weigh(block, inner, visit));
    }
}

/// How many instructions the block holds.
pub fn size(block: &Block) -> usize {
    let mut size = 0;
    block.walk(&mut |_| size += 1);
    size
}

/// How many instructions one run of the block executes.
pub fn instructions(block: &Block) -> f64 {
    let mut total = 1.0;
    weigh(block, 1.0, &mut |inst, times| {
        total += times * if let Inst::Array(_, items) = inst { items.len() as f64 } else { 1.0 };
    });
    total
}

/// Whether one run of the block gives a reduction so many terms that a plain `f32` sum of them could drift.
pub fn reduces_many_terms(block: &Block, reduction: ReductionId) -> bool {
    let mut terms = 0.0;
    weigh(block, 1.0, &mut |inst, times| {
        terms += if matches!(inst, Inst::Reduce(id, _) if *id == reduction) { times } else { 0.0 };
    });
    terms > 2.0
}
