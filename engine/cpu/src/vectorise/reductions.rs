//! Reductions stay in registers, a partial result in each lane, and join the chunk's totals after a run of iterations.

use vortica_ir::{Block, Operand, ReductionId, cost};

use super::Emitter;
use crate::vector::{Kind, Pointer, Region, Value};

impl Emitter<'_, '_> {
    pub(super) fn begin_accumulators(&mut self, body: &Block) {
        for (k, reduction) in (0..).zip(&self.frame.kernel.reductions) {
            // An iteration that adds many terms could round too often before its run ends, so it sums in 64 bits.
            let is_long = cost::reduces_many_terms(body, ReductionId(k));
            let ty = if is_long { reduction.op.accumulator(reduction.ty) } else { reduction.ty };
            let identities = self.parts(reduction.op.identity(ty).into());
            self.accumulators.push(identities);
        }
    }

    /// The parts of all accumulators.
    pub(super) fn sums(&self) -> Vec<Value> {
        self.accumulators.concat()
    }

    /// Takes such a list, or an empty one.
    pub(super) fn set_sums(&mut self, sums: &[Value]) {
        self.accumulators.iter_mut().flatten().zip(sums).for_each(|(part, &sum)| *part = sum);
    }

    pub(super) fn reduce(&mut self, index: usize, value: Operand) {
        let (reduction, mut terms) = (self.frame.kernel.reductions[index], self.parts(value));
        if let Some(mask) = &self.mask {
            let identity = self.code.constant(reduction.op.identity(reduction.ty), &terms);
            terms = self.code.blend(mask, &terms, &identity);
        }
        let so_far = &self.accumulators[index];
        let terms = self.code.convert(&terms, self.code.ty(so_far));
        // In this order, a least or a greatest tests the term for NaN, which the next pass need not wait for.
        self.accumulators[index] = self.code.binary(reduction.op.binary(), &terms, so_far);
    }

    pub(super) fn add_to_totals(&mut self) {
        for (index, parts) in std::mem::take(&mut self.accumulators).into_iter().enumerate() {
            let (op, code) = (self.frame.kernel.reductions[index].op, &mut *self.code);
            let (wide, pointer) =
                (op.accumulator(code.ty(&parts)), Pointer::new(self.frame.totals, 8 * index, Region::Call));
            let part = code.reduce(op.binary(), &parts);
            let (part, total) = (code.convert(&[part], wide), code.b.load(Kind::Scalar(wide), pointer));
            let total = code.binary(op.binary(), &[total], &part);
            code.b.store(pointer, total[0]);
        }
    }
}
