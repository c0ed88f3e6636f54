//! Removes the operations whose values nothing uses.

use super::{Block, Function, Inst};

pub(super) fn remove(function: &mut Function) {
    sweep(&mut function.body, &mut vec![false; function.kinds.len()]);
}

fn sweep(block: &mut Block, is_used: &mut [bool]) {
    block.yields.iter().for_each(|value| is_used[value.index()] = true);
    for inst in block.insts.iter_mut().rev() {
        match inst {
            Inst::Let(value, op) if !is_used[value.index()] && !op.is_atomic() => continue,
            Inst::If(branch) => [&mut branch.then, &mut branch.otherwise].into_iter().for_each(|it| sweep(it, is_used)),
            Inst::Loop(repeat) => sweep(&mut repeat.body, is_used),
            Inst::Check { failure, .. } => sweep(failure, is_used),
            _ => {}
        }
        inst.each_operand(&mut |value| is_used[value.index()] = true);
    }
    block.insts.retain(|inst| !matches!(inst, Inst::Let(value, op) if !is_used[value.index()] && !op.is_atomic()));
}
