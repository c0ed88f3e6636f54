//! Reductions: in a register for each thread, then within the workgroup, then over the workgroups by a second
//! dispatch. There is no atomic in that, so the order of a sum is the same on every run.

use vortica_ir::plan::KernelReduction;
use vortica_ir::{Operand, ReduceOp, ReductionId, Ty, cost};

use super::expressions::{binary, from_words, is_nan, literal, to_words};
use super::{Writer, emit};
use crate::interface::MAX_PARTIALS;

/// A long `f32` sum is kept in three levels, each of which takes this many terms from the one below.
const TERMS_A_LEVEL: u32 = 128;

fn combine(reduction: &KernelReduction, a: &str, b: &str) -> String {
    binary(reduction.op.binary(), reduction.ty, a, b)
}

impl<'a> Writer<'a> {
    fn reductions(&self) -> impl Iterator<Item = (usize, &'a KernelReduction)> + use<'a> {
        self.interface.kernel.reductions.iter().enumerate()
    }

    pub(super) fn reduces_in_subgroups(&self) -> bool {
        self.interface.abilities.has_subgroups && self.reductions().any(|(_, reduction)| reduction.ty != Ty::F64)
    }

    pub(super) fn workgroup_memory(&mut self) {
        for ty in [Ty::I32, Ty::U32, Ty::F32, Ty::F64] {
            if self.reductions().any(|(_, reduction)| reduction.ty == ty) {
                emit!(self, "var<workgroup> parts_{ty}: array<{ty}, {}>;", self.interface.workgroup_size);
            }
        }
    }

    /// Whether one thread may add so many terms that a plain `f32` sum would drift.
    fn is_long_sum(&self, index: usize) -> bool {
        let reduction = self.interface.kernel.reductions[index];
        let has_many_terms = cost::reduces_many_terms(&self.function.body, ReductionId(index as u32));
        reduction.op.accumulator(reduction.ty) != reduction.ty && (has_many_terms || self.interface.is_blind())
    }

    pub(super) fn begin_accumulators(&mut self) {
        for (k, reduction) in self.reductions() {
            emit!(self, "var part{k} = {};", literal(reduction.op.identity(reduction.ty)));
            if self.is_long_sum(k) {
                emit!(self, "var middle{k} = 0.0f; var top{k} = 0.0f; var terms{k} = 0u;");
            }
        }
    }

    pub(super) fn reduce(&mut self, k: usize, value: Operand) {
        let reduction = &self.interface.kernel.reductions[k];
        emit!(self, "part{k} = {};", combine(reduction, &format!("part{k}"), &self.term(reduction.op.binary(), value)));
        if self.is_long_sum(k) {
            emit!(self, "terms{k} += 1u;");
            emit!(self, "if (terms{k} % {TERMS_A_LEVEL}u == 0u) {{ middle{k} += part{k}; part{k} = 0.0f; }}");
            emit!(self, "if (terms{k} % {}u == 0u) {{ top{k} += middle{k}; middle{k} = 0.0f; }}", TERMS_A_LEVEL.pow(2));
        }
    }

    /// Combines every thread's `part{k}`, and has the first thread store the result at `position` of the scratch.
    fn reduce_workgroup(&mut self, k: usize, reduction: &KernelReduction, position: &str) {
        let (parts, part) = (format!("parts_{}", reduction.ty), format!("part{k}"));
        if self.reduces_in_subgroups() && reduction.ty != Ty::F64 {
            let function = match reduction.op {
                ReduceOp::Add => "subgroupAdd",
                ReduceOp::Min => "subgroupMin",
                ReduceOp::Max => "subgroupMax",
                _ => unreachable!("only an atomic update"),
            };
            if reduction.ty == Ty::F32 && reduction.op != ReduceOp::Add {
                let nan = format!("subgroupOr(select(0u, 0x7fc00000u, {}))", is_nan(Ty::F32, &part));
                emit!(self, "{part} = bitcast<f32>(bitcast<u32>({function}({part})) | {nan});");
            } else {
                emit!(self, "{part} = {function}({part});");
            }
            emit!(self, "if (lane == 0u) {{ {parts}[subgroup] = {part}; }}");
            self.line("workgroupBarrier();");
            self.line("if (thread == 0u) {");
            emit!(self, "{part} = {parts}[0];");
            emit!(
                self,
                "for (var k = 1u; k < subgroup_count; k += 1u) {{ {part} = {}; }}",
                combine(reduction, &part, &format!("{parts}[k]"))
            );
        } else {
            emit!(self, "{parts}[thread] = {part};");
            for half in (0..self.interface.workgroup_size.ilog2()).rev().map(|level| 1 << level) {
                self.line("workgroupBarrier();");
                let combined = combine(reduction, &part, &format!("{parts}[thread + {half}u]"));
                emit!(self, "if (thread < {half}u) {{ {part} = {combined}; {parts}[thread] = {part}; }}");
            }
            self.line("if (thread == 0u) {");
        }
        let [low, high] = to_words(reduction.ty, &part);
        emit!(self, "scratch[{position}] = {low}; scratch[{position} + 1u] = {high};");
        self.line("}");
        self.line("workgroupBarrier();");
    }

    pub(super) fn write_partials(&mut self) {
        for (k, reduction) in self.reductions() {
            if self.is_long_sum(k) {
                emit!(self, "part{k} += middle{k} + top{k};");
            }
            self.reduce_workgroup(k, reduction, &partial(k, "group"));
        }
    }

    pub(super) fn finish_entry(&mut self) {
        self.begin_entry("finish");
        for (k, reduction) in self.reductions() {
            emit!(self, "var part{k} = {};", literal(reduction.op.identity(reduction.ty)));
            emit!(
                self,
                "for (var group = thread; group < group_count; group += {}u) {{",
                self.interface.workgroup_size
            );
            let stored =
                from_words(reduction.ty, [0, 1].map(|half| format!("scratch[{} + {half}u]", partial(k, "group"))));
            emit!(self, "part{k} = {};", combine(reduction, &format!("part{k}"), &stored));
            self.line("}");
            self.reduce_workgroup(k, reduction, &format!("{}u", 2 * reduction.slot.0));
        }
        self.line("}");
    }
}

/// Where in the scratch a workgroup leaves its part of reduction `k`.
fn partial(k: usize, group: &str) -> String {
    format!("first_partial + {}u + 2u * {group}", 2 * k as u32 * MAX_PARTIALS)
}
