//! The backward code of a branch takes the same side. The forward code hands it the registers that it needs.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Reverse;
use super::versions::Versions;
use crate::{Block, FieldId, If, Inst, Operand, Reg};

struct Side {
    forward: Block,
    backward: Block,
    /// The adjoints of outer registers.
    given: BTreeMap<Reg, Operand>,
    live: BTreeSet<FieldId>,
}

impl Reverse<'_, '_> {
    /// Gives the forward code.
    pub fn branch(&mut self, branch: &If, versions: &mut Versions) -> Vec<Inst> {
        let adjoints: Vec<_> = branch.results.iter().map(|result| self.terms.remove(result)).collect();
        let live = self.live.clone();
        let side = |this: &mut Self, block: &Block, versions: &mut Versions| {
            let outer = std::mem::take(&mut this.terms);
            this.live = live.clone();
            this.work.out.open();
            block
                .yields
                .iter()
                .zip(&adjoints)
                .for_each(|(&value, term)| term.iter().for_each(|&term| this.give(value, term)));
            let forward = Block { insts: this.block(&block.insts, versions), yields: block.yields.clone() };
            let given = this.leave(outer);
            Side { forward, backward: this.work.out.close(Vec::new()), given, live: std::mem::take(&mut this.live) }
        };
        // What the first side wants of the memory before it is saved outside, where a loop's checkpoint may serve.
        let mut second = Versions { overwritten: versions.overwritten.clone(), wanted: BTreeMap::new() };
        let mut sides = [side(self, &branch.then, versions), side(self, &branch.otherwise, &mut second)];
        sides[1].forward.insts.splice(0..0, self.saves(&mut second, |_| true));
        versions.overwritten.extend(second.overwritten);

        self.live = &sides[0].live | &sides[1].live;
        let receivers: BTreeSet<Reg> = sides.iter().flat_map(|side| side.given.keys().copied()).collect();
        let mut results = branch.results.clone();
        for k in 0..2 {
            let zeros = self.zeros(&self.live - &sides[k].live);
            self.work.out.reopen(std::mem::take(&mut sides[k].backward.insts));
            self.emit(zeros, &[], versions);
            let yields =
                receivers.iter().map(|reg| sides[k].given.get(reg).copied().unwrap_or(self.work.zero(*reg))).collect();
            sides[k].backward = self.work.out.close(yields);
            for (inner, outer) in self.export(&mut sides[k]) {
                results.push(outer);
                sides[k].forward.yields.push(inner.into());
                sides[1 - k].forward.yields.push(self.work.zero(inner));
            }
        }
        let [then, otherwise] = sides;
        let sums = self.work.out.branch(branch.cond, then.backward, otherwise.backward);
        receivers.into_iter().zip(sums).for_each(|(reg, sum)| self.give(reg.into(), sum.into()));
        vec![Inst::If(Box::new(If { cond: branch.cond, then: then.forward, otherwise: otherwise.forward, results }))]
    }

    /// Lets the backward code use new registers in place of those of the forward code, and lists the pairs.
    fn export(&mut self, side: &mut Side) -> Vec<(Reg, Reg)> {
        let defined: FxHashSet<Reg> = side.forward.insts.iter().flat_map(Inst::results).collect();
        let (mut pairs, mut outer) = (Vec::new(), FxHashMap::default());
        side.backward.each_use_mut(&mut |operand| {
            if let Some(inner) = operand.reg().filter(|reg| defined.contains(reg)) {
                *operand = Operand::Reg(*outer.entry(inner).or_insert_with(|| {
                    pairs.push((inner, self.work.out.reg(self.work.out.ty(inner.into()))));
                    pairs[pairs.len() - 1].1
                }));
            }
        });
        pairs
    }
}
