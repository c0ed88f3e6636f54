//! The loops over a chunk's rows and columns.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, types};
use vortica_ir::plan::Source;

use super::{Emitter, Frame};

/// An `f32` sum is moved to 64 bits after this many terms in each lane, which keeps its error under 4e-6.
const MAX_SUMMED_PASSES: i64 = 128;

impl Frame<'_, '_> {
    pub(super) fn rows(&mut self, lane_axis: usize, [first, end]: [ir::Value; 2], columns: [ir::Value; 2]) {
        let outer: Vec<usize> = (0..self.kernel.counts.len()).filter(|&axis| axis != lane_axis).collect();
        let mut indices = vec![columns[0]; self.kernel.counts.len()];
        if outer.is_empty() {
            return self.row(lane_axis, indices, columns);
        }
        let (top, row) = self.begin_loop(&[first]);
        let mut rest = row[0];
        for &axis in outer[1..].iter().rev() {
            let count = match self.kernel.counts[axis] {
                Source::Const(count) => self.b.ins().iconst(types::I64, count.as_i64().max(1)),
                _ => self.word(types::I64, axis),
            };
            let digit = self.b.ins().urem(rest, count);
            indices[axis] = self.b.ins().ireduce(types::I32, digit);
            rest = self.b.ins().udiv(rest, count);
        }
        indices[outer[0]] = self.b.ins().ireduce(types::I32, rest);
        self.row(lane_axis, indices, columns);
        let next = self.b.ins().iadd_imm_s(row[0], 1);
        let has_more = self.b.ins().icmp(IntCC::UnsignedLessThan, next, end);
        self.repeat_if(has_more, top, &[next]);
    }

    /// Takes runs of whole vectors where the interior allows, and single steps of the border elsewhere.
    fn row(&mut self, lane_axis: usize, mut indices: Vec<ir::Value>, [first, end]: [ir::Value; 2]) {
        let (strategy, width) = (self.strategy, self.strategy.inner.lanes() as i64);
        let interior_end = self.interior_end(lane_axis, &indices, end);
        let last_start = self.b.ins().iadd_imm_s(interior_end, -width);
        let (top, column) = self.begin_loop(&[first]);
        let (column, stepped) = (column[0], self.block_like(&[first]));
        let border = strategy.border.as_ref().map(|version| (version, self.b.create_block()));
        if let Some((_, block)) = border {
            let fits = self.b.ins().icmp(IntCC::SignedLessThanOrEqual, column, last_start);
            let is_past_border =
                self.b.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, column, strategy.interior[lane_axis].low);
            let is_inside = self.b.ins().band(fits, is_past_border);
            self.proceed_if(is_inside, block, &[]);
        }
        let next = self.run_interior(lane_axis, indices.clone(), column, last_start);
        self.jump(stepped, &[next]);
        if let Some((version, block)) = border {
            self.enter(block);
            indices[lane_axis] = column;
            let mut emitter = Emitter::new(self, version, false);
            // Chunks and the interior start at whole vectors, so only the row's own end can cut one.
            let count = emitter.frame.kernel.constant_counts()[lane_axis];
            emitter.iteration(&indices, count.is_none_or(|count| count % version.lanes() as i64 != 0).then_some(end));
            emitter.add_to_totals();
            let next = self.b.ins().iadd_imm_s(column, version.lanes() as i64);
            self.jump(stepped, &[next]);
        }
        let next = self.enter(stepped)[0];
        let has_more = self.b.ins().icmp(IntCC::UnsignedLessThan, next, end);
        self.repeat_if(has_more, top, &[next]);
    }

    /// Where the interior ends in this row: at 0 if the row is outside it.
    fn interior_end(&mut self, lane_axis: usize, indices: &[ir::Value], end: ir::Value) -> ir::Value {
        let (interior, whole) = (&self.strategy.interior, self.kernel.axis_intervals());
        let bound = self.int(interior[lane_axis].high + 1);
        let mut end = self.b.ins().smin(end, bound);
        for axis in (0..indices.len()).filter(|&axis| axis != lane_axis && interior[axis] != whole[axis]) {
            let above = self.b.ins().iadd_imm_s(indices[axis], -interior[axis].low);
            let is_inside = self.b.ins().icmp_imm_s(
                IntCC::UnsignedLessThanOrEqual,
                above,
                interior[axis].high - interior[axis].low,
            );
            let zero = self.int(0);
            end = self.b.ins().select(is_inside, end, zero);
        }
        end
    }

    /// The hot loop. Gives the column after it.
    fn run_interior(
        &mut self,
        lane_axis: usize,
        mut indices: Vec<ir::Value>,
        first: ir::Value,
        mut last_start: ir::Value,
    ) -> ir::Value {
        let (strategy, width) = (self.strategy, self.strategy.inner.lanes() as i64);
        if self.kernel.reductions.iter().any(|reduction| reduction.op.accumulator(reduction.ty) != reduction.ty) {
            let latest = self.b.ins().iadd_imm_s(first, (MAX_SUMMED_PASSES - 1) * width);
            last_start = self.b.ins().umin(last_start, latest);
        }
        let mut emitter = Emitter::new(self, &strategy.inner, true);
        let (top, column) = emitter.frame.begin_loop(&[first]);
        indices[lane_axis] = column[0];
        emitter.iteration(&indices, None);
        let next = emitter.ins().iadd_imm_s(column[0], width);
        let has_more = emitter.ins().icmp(IntCC::SignedLessThanOrEqual, next, last_start);
        emitter.frame.repeat_if(has_more, top, &[next]);
        emitter.add_to_totals();
        next
    }
}
