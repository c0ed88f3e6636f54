//! Tapes, which keep one scalar for each time that an instruction runs inside one launch.

use rustc_hash::FxHashSet;

use super::work::Work;
use crate::{Axis, Block, Emit, Field, FieldId, Inst, Operand, Reg, Ty};

/// The loops around an instruction, from the launch inwards.
#[derive(Clone, Default)]
pub(super) struct Nest {
    /// Each counter, with its count if that is known before the launch.
    loops: Vec<(Reg, Option<Operand>)>,
}

pub(super) const UNBOUNDED_HINT: &str = "give that loop a count that is the same in all iterations and leave it with \
                                         `break`, or keep the value in a `var` and write it after the loop";

impl Nest {
    /// Replaces each instruction without blocks with what `rewrite` adds to the work. The block is the body of a
    /// `forall` with these axes, or serial code.
    pub fn rewrite(work: &mut Work, axes: &[Axis], block: &mut Block, rewrite: &mut dyn FnMut(&mut Work, Inst, &Nest)) {
        let mut inner: FxHashSet<Reg> = axes.iter().map(|axis| axis.index).collect();
        block.walk_mut(&mut |inst| inst.each_definition_mut(|reg| _ = inner.insert(*reg)));
        // The axes come last in a position, so that neighbouring iterations write neighbouring scalars.
        let mut nest = Nest { loops: axes.iter().rev().map(|axis| (axis.index, Some(axis.count))).collect() };
        nest.block(work, &inner, block, rewrite);
    }

    fn block(
        &mut self,
        work: &mut Work,
        inner: &FxHashSet<Reg>,
        block: &mut Block,
        rewrite: &mut dyn FnMut(&mut Work, Inst, &Nest),
    ) {
        work.out.open();
        for mut inst in std::mem::take(&mut block.insts) {
            let outer = self.loops.len();
            if let Inst::Loop(repeat) = &inst {
                let count = repeat.count.filter(|count| count.reg().is_none_or(|reg| !inner.contains(&reg)));
                self.loops.push((repeat.counter, count));
            }
            inst.blocks_mut().for_each(|block| self.block(work, inner, block, rewrite));
            self.loops.truncate(outer);
            if inst.blocks().next().is_some() { work.out.push(inst) } else { rewrite(work, inst, self) }
        }
        block.insts = work.out.close(Vec::new()).insts;
    }

    /// None if there is no bound, or if it is beyond any field.
    fn counts(&self) -> Option<Vec<Operand>> {
        let counts: Vec<Operand> = self.loops.iter().map(|&(_, count)| count).collect::<Option<_>>()?;
        let least: f64 = counts.iter().filter_map(|count| count.integer()).map(|count| count as f64).product();
        (least <= Field::MAX_AXIS.into()).then_some(counts)
    }

    pub fn is_bounded(&self) -> bool {
        self.counts().is_some()
    }

    /// How many scalars a tape needs. It is computed before the launch.
    pub fn size(&self, work: &mut Work) -> Operand {
        let counts = self.counts().unwrap_or_default();
        let (mut size, mut exact) = (Operand::from(1), Operand::from(1f32));
        for count in counts {
            let count = work.greatest(count, 0);
            let real = work.out.convert(count, Ty::F32);
            (size, exact) = (work.mul(size, count), work.mul(exact, real));
        }
        let fits = work.less(exact, Field::MAX_AXIS as f32);
        if fits.reg().is_some() {
            work.fault_unless(fits, "a derivative would keep more than 2,000,000,000 values of one loop");
        }
        size
    }

    /// A tape, which must be reserved for [`Nest::size`] before the launch.
    pub fn tape(&self, work: &mut Work, ty: Ty) -> FieldId {
        work.out.open();
        let size = self.size(work);
        work.out.close(Vec::new());
        work.row("tape", ty, size)
    }

    /// Of the running instruction, in a tape.
    pub fn position(&self, work: &mut Work) -> Operand {
        self.loops.iter().rev().fold(0.into(), |outer, &(counter, count)| {
            let first = work.mul(outer, count.unwrap_or(1.into()));
            work.add(first, counter)
        })
    }
}
