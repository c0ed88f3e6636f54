//! Removes what has no effect and gives no value that is needed.

use crate::{Block, Function, Inst, Operand, ReductionId, Reg};

pub fn remove(function: &mut Function) {
    let mut liveness = Liveness { live: vec![false; function.types.len()], dead_reductions: Vec::new(), changed: true };
    function.body.yields.iter().for_each(|&value| liveness.need(value));
    // A loop's next values become needed only once its body is seen to need the variable.
    while std::mem::take(&mut liveness.changed) {
        liveness.mark(&function.body);
    }
    liveness.sweep(&mut function.body);
}

struct Liveness {
    live: Vec<bool>,
    /// Of the `forall` being walked.
    dead_reductions: Vec<ReductionId>,
    changed: bool,
}

impl Liveness {
    fn is_live(&self, reg: Reg) -> bool {
        self.live[reg.index()]
    }

    fn need(&mut self, operand: Operand) {
        if let Some(reg) = operand.reg() {
            self.changed |= !std::mem::replace(&mut self.live[reg.index()], true);
        }
    }

    fn note_reductions(&mut self, inst: &Inst) {
        if let Inst::Forall(forall) = inst {
            let dead = forall.reductions.iter().filter(|reduction| !self.is_live(reduction.total));
            self.dead_reductions = dead.map(|reduction| reduction.id).collect();
        }
    }

    /// Whether the instruction must stay, whatever is in its blocks.
    fn matters(&self, inst: &Inst) -> bool {
        match inst {
            _ if inst.only_computes() => inst.results().iter().any(|&reg| self.is_live(reg)),
            Inst::SetItem { array, .. } => array.reg().is_some_and(|reg| self.is_live(reg)),
            Inst::Reduce(id, _) => !self.dead_reductions.contains(id),
            _ => true,
        }
    }

    /// Marks what the block needs, and says whether anything in it stays.
    fn mark(&mut self, block: &Block) -> bool {
        let mut any_stays = false;
        for inst in block.insts.iter().rev() {
            self.note_reductions(inst);
            self.mark_yields(inst);
            let inner: Vec<&Block> = inst.blocks().collect();
            if !inner.into_iter().rev().fold(self.matters(inst), |stays, block| self.mark(block) | stays) {
                continue;
            }
            any_stays = true;
            match inst {
                Inst::Loop(repeat) => {
                    repeat.count.into_iter().chain([repeat.header.yields[0]]).for_each(|value| self.need(value));
                }
                _ => inst.each_operand(|operand| self.need(operand)),
            }
        }
        any_stays
    }

    fn mark_yields(&mut self, inst: &Inst) {
        match inst {
            Inst::If(branch) => {
                for (k, &result) in branch.results.iter().enumerate() {
                    if self.is_live(result) {
                        self.need(branch.then.yields[k]);
                        self.need(branch.otherwise.yields[k]);
                    }
                }
            }
            Inst::Loop(repeat) => {
                for (carried, &next) in repeat.carried.iter().zip(&repeat.body.yields) {
                    if self.is_live(carried.result) || self.is_live(carried.param) {
                        [carried.param.into(), carried.init, next].into_iter().for_each(|value| self.need(value));
                    }
                }
            }
            _ => {}
        }
    }

    fn sweep(&mut self, block: &mut Block) {
        block.insts.retain_mut(|inst| {
            self.note_reductions(inst);
            inst.blocks_mut().for_each(|block| self.sweep(block));
            match inst.plain_mut() {
                Inst::Atomic { old, .. } => *old = old.filter(|&reg| self.is_live(reg)),
                Inst::If(branch) => {
                    let kept: Vec<bool> = branch.results.iter().map(|&reg| self.is_live(reg)).collect();
                    keep(&mut branch.results, &kept);
                    keep(&mut branch.then.yields, &kept);
                    keep(&mut branch.otherwise.yields, &kept);
                }
                Inst::Loop(repeat) => {
                    let kept: Vec<bool> = repeat.carried.iter().map(|carried| self.is_live(carried.param)).collect();
                    keep(&mut repeat.carried, &kept);
                    keep(&mut repeat.body.yields, &kept);
                }
                Inst::Forall(forall) => forall.reductions.retain(|reduction| self.is_live(reduction.total)),
                _ => {}
            }
            self.matters(inst) || inst.blocks().any(|block| !block.insts.is_empty())
        });
    }
}

fn keep<T>(items: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    items.retain(|_| *kept.next().expect("a flag for each item"));
}
