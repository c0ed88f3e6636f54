//! Reductions stay in registers, a partial result in each lane, and join the chunk's totals after a run of iterations.

use std::mem::offset_of;

use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};
use cranelift_frontend::Variable;
use vortica_ir::{Block, Operand, ReductionId, Ty, UnaryOp, cost};

use super::vectors::{Vectors, vector_type};
use super::{Emitter, Frame, scalar_type};
use crate::abi::Report;

pub(super) struct Accumulator {
    ty: Ty,
    /// Vectors, or one scalar.
    parts: Vec<Variable>,
}

impl Frame<'_, '_> {
    fn variable(&mut self, value: ir::Value) -> Variable {
        let variable = self.b.declare_var(self.b.func.dfg.value_type(value));
        self.b.def_var(variable, value);
        variable
    }

    pub(super) fn begin_totals(&mut self) {
        for reduction in &self.kernel.reductions {
            let identity = self.constant(reduction.op.identity(reduction.op.accumulator(reduction.ty)));
            let total = self.variable(identity);
            self.totals.push(total);
        }
    }

    pub(super) fn write_totals(&mut self) {
        for (k, &total) in (0..).zip(&self.totals) {
            let totals =
                self.b.ins().load(types::I64, MemFlagsData::trusted(), self.report, offset_of!(Report, totals) as i32);
            let total = self.b.use_var(total);
            self.b.ins().store(MemFlagsData::trusted(), total, totals, 8 * k);
        }
    }
}

impl Emitter<'_, '_, '_> {
    pub(super) fn begin_accumulators(&mut self, body: &Block) {
        for (k, reduction) in (0..).zip(&self.frame.kernel.reductions) {
            // An iteration that adds many terms could round too often before its run ends, so it sums in 64 bits.
            let is_long = cost::reduces_many_terms(body, ReductionId(k));
            let ty = if is_long { reduction.op.accumulator(reduction.ty) } else { reduction.ty };
            let identities = self.parts(reduction.op.identity(ty).into());
            let parts = identities.into_iter().map(|identity| self.frame.variable(identity)).collect();
            self.accumulators.push(Accumulator { ty, parts });
        }
    }

    /// The value's vectors, or in scalar code the value itself.
    pub(super) fn parts(&mut self, value: Operand) -> Vectors {
        if self.groups == 0 { Vectors::from_elem(self.scalar(value), 1) } else { self.vectors(value) }
    }

    pub(super) fn reduce(&mut self, index: usize, value: Operand) {
        let (reduction, ty) = (self.frame.kernel.reductions[index], self.accumulators[index].ty);
        let mut terms = self.parts(value);
        if let Some(mask) = self.mask.clone() {
            let identity = self.vectors(reduction.op.identity(reduction.ty).into());
            terms = self.blend(&mask, &terms, &identity);
        }
        if ty != reduction.ty && self.groups == 0 {
            terms[0] = self.unary(UnaryOp::Convert(ty), reduction.ty, terms[0]);
        } else if ty != reduction.ty {
            terms = self.vector_unary(UnaryOp::Convert(ty), reduction.ty, &terms);
        }
        for (part, term) in self.accumulators[index].parts.clone().into_iter().zip(terms) {
            let so_far = self.frame.b.use_var(part);
            // In this order, a least or a greatest tests the term for NaN, which the next pass need not wait for.
            let combined = self.binary(reduction.op.binary(), ty, term, so_far);
            self.frame.b.def_var(part, combined);
        }
    }

    pub(super) fn add_to_totals(&mut self) {
        for (index, accumulator) in std::mem::take(&mut self.accumulators).into_iter().enumerate() {
            let (op, ty, variable) = (self.frame.kernel.reductions[index].op, accumulator.ty, self.frame.totals[index]);
            let parts: Vectors = accumulator.parts.iter().map(|&part| self.frame.b.use_var(part)).collect();
            let mut part = parts.into_iter().reduce(|a, b| self.binary(op.binary(), ty, a, b)).expect("at least one");
            if self.type_of(part) != scalar_type(ty) {
                let lanes: Vectors =
                    (0..vector_type(ty).lane_count()).map(|lane| self.ins().extractlane(part, lane as u8)).collect();
                part = lanes.into_iter().reduce(|a, b| self.binary(op.binary(), ty, a, b)).expect("at least one");
            }
            let wide = op.accumulator(ty);
            let part = if wide == ty { part } else { self.unary(UnaryOp::Convert(wide), ty, part) };
            let total = self.frame.b.use_var(variable);
            let total = self.binary(op.binary(), wide, total, part);
            self.frame.b.def_var(variable, total);
        }
    }
}
