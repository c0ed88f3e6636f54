//! Makes the launches of a derivative quicker, and leaves their results as they are, but for rounding.

use rustc_hash::{FxHashMap, FxHashSet};

use super::haste::skip_gates;
use super::memory::{Memories, Memory, each_touch, written};
use super::work::Work;
use crate::{Block, Inst, Operand, Reg};

pub(super) fn tune(work: &mut Work, body: &mut Block) {
    body.walk_mut(&mut |inst| {
        if let Inst::Forall(forall) = inst
            && forall.body.any(&mut |inst| work.is_gate(inst))
        {
            sink(work, &written(work.module, &forall.body.insts), &mut forall.body);
            let uses = forall.body.use_counts(work.out.types.len());
            skip_gates(work, &uses, &mut forall.body);
        }
    });
}

/// Computes each value just before it is needed. A backward sweep otherwise begins with all of them in registers.
fn sink(work: &Work, changed: &Memories, block: &mut Block) {
    let mut is_fixed = |inst: &Inst| {
        let mut is_touched = false;
        each_touch(work.module, inst, &mut |memory, _| {
            is_touched |= changed.contains(&memory) || matches!(memory, Memory::Array(_))
        });
        is_touched || !inst.only_computes()
    };
    join_branches(&block.use_counts(work.out.types.len()), block, &mut is_fixed);
    block
        .insts
        .iter_mut()
        .filter(|inst| matches!(inst, Inst::If(_)))
        .flat_map(Inst::blocks_mut)
        .for_each(|side| sink(work, changed, side));
    let mut waiting: Vec<Option<Inst>> = std::mem::take(&mut block.insts).into_iter().map(Some).collect();
    let definitions =
        waiting.iter().flatten().enumerate().flat_map(|(k, inst)| inst.results().into_iter().map(move |reg| (reg, k)));
    let positions: FxHashMap<Reg, usize> = definitions.collect();
    // Adjoints stay where they are, as to put off a sum would keep all its terms.
    let mut adjoints = FxHashSet::<Reg>::default();
    for root in 0..waiting.len() {
        let Some(inst) = &waiting[root] else { continue };
        let mut is_adjoint = inst.any(&mut |inst| work.is_gate(inst));
        inst.each_use(&mut |operand| is_adjoint |= operand.reg().is_some_and(|reg| adjoints.contains(&reg)));
        adjoints.extend(inst.results().into_iter().filter(|_| is_adjoint));
        if !is_adjoint && !inst.any(&mut is_fixed) {
            continue;
        }
        let (mut needed, mut pending) = (Vec::new(), vec![root]);
        while let Some(position) = pending.pop() {
            let Some(inst) = waiting[position].take() else { continue };
            inst.each_use(&mut |operand| pending.extend(operand.reg().and_then(|reg| positions.get(&reg))));
            needed.push((position, inst));
        }
        needed.sort_unstable_by_key(|&(position, _)| position);
        block.insts.extend(needed.into_iter().map(|(_, inst)| inst));
    }
    block.insts.extend(waiting.into_iter().flatten());
}

/// Moves a branch that only computes into a later one on the same condition, if nothing else needs its results.
fn join_branches(uses: &[u32], block: &mut Block, is_fixed: &mut impl FnMut(&Inst) -> bool) {
    let mut joined: Vec<Inst> = Vec::new();
    for mut inst in std::mem::take(&mut block.insts) {
        if let Inst::If(later) = &mut inst {
            let mut inside = FxHashMap::<Operand, u32>::default();
            [&later.then, &later.otherwise]
                .iter()
                .for_each(|side| side.each_use(&mut |it| *inside.entry(it).or_default() += 1));
            let is_only_for_later = |reg: &Reg| inside.get(&Operand::Reg(*reg)) == Some(&uses[reg.index()]);
            let fits = |it: &Inst| matches!(it, Inst::If(it) if it.cond == later.cond && it.results.iter().all(is_only_for_later));
            let position = joined.iter().rposition(|it| fits(it) && !it.any(is_fixed));
            if let Some(Inst::If(earlier)) = position.map(|position| joined.remove(position)) {
                for (first, second) in [(earlier.then, &mut later.then), (earlier.otherwise, &mut later.otherwise)] {
                    let given: FxHashMap<Operand, Operand> =
                        earlier.results.iter().map(|&it| it.into()).zip(first.yields).collect();
                    second.each_use_mut(&mut |operand| *operand = *given.get(operand).unwrap_or(operand));
                    second.insts.splice(0..0, first.insts);
                }
            }
        }
        joined.push(inst);
    }
    block.insts = joined;
}
