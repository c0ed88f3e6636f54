//! The loops over a chunk's rows and columns.

use std::mem::offset_of;

use vortica_ir::BinaryOp::*;
use vortica_ir::Ty;
use vortica_ir::plan::Source;

use super::code::Code;
use super::{Emitter, Frame};
use crate::abi::Call;
use crate::strategy::Version;
use crate::vector::{Builder, Kind, Pointer, Region, Value};

/// An `f32` sum is moved to 64 bits after this many terms in each lane, which keeps its error under 4e-6.
const MAX_SUMMED_PASSES: i64 = 128;
const INDEX: Kind = Kind::Scalar(Ty::I32);

impl<'a> Frame<'a> {
    pub(super) fn rows(&mut self, code: &mut Code, lane_axis: usize) {
        let (b, axes) = (&mut code.b, self.kernel.counts.len());
        let [start, rows] =
            [offset_of!(Call, start), offset_of!(Call, rows)].map(|at| self.of_call(b, Kind::Address, at));
        let mut indices: Vec<Value> =
            (0..axes).map(|axis| b.load(INDEX, Pointer::new(start, 4 * axis, Region::Call))).collect();
        let end = self.of_call(b, INDEX, offset_of!(Call, end_column));
        if axes == 1 {
            return self.row(code, lane_axis, indices, end);
        }
        let first_column = indices.remove(lane_axis);
        let mut state = b.open_loop(&[indices, vec![rows]].concat());
        let rows_left = state.pop().expect("the last variable");
        let mut indices = state.clone();
        indices.insert(lane_axis, first_column);
        self.row(code, lane_axis, indices, end);

        let b = &mut code.b;
        let rows_left = b.binary_with(Add, rows_left, -1);
        let has_more = b.binary_with(Ne, rows_left, 0);
        b.leave_unless(has_more, &[]);
        self.step(b, lane_axis, &mut state);
        b.close_loop([state, vec![rows_left]].concat());
    }

    /// Moves the indices of all axes but `lane_axis` on to the next row.
    fn step(&self, b: &mut Builder, lane_axis: usize, indices: &mut [Value]) {
        let [zero, one] = [0, 1].map(|number| b.scalar(number));
        let mut carry = one;
        for (position, index) in indices.iter_mut().enumerate().rev() {
            *index = b.binary(Add, *index, carry);
            if position > 0 {
                let axis = position + usize::from(position >= lane_axis);
                let count = match self.kernel.counts[axis] {
                    Source::Const(count) => b.scalar(count),
                    _ => self.word(b, INDEX, axis),
                };
                let is_within = b.binary(Lt, *index, count);
                (*index, carry) = (b.select(is_within, *index, zero), b.select(is_within, zero, one));
            }
        }
    }

    /// Takes runs of whole vectors where the interior allows, and single steps of the border elsewhere.
    fn row(&mut self, code: &mut Code, lane_axis: usize, mut indices: Vec<Value>, end: Value) {
        let (b, strategy) = (&mut code.b, self.strategy);
        let interior_end = self.interior_end(b, lane_axis, &indices, end);
        let last_start = b.binary_with(Add, interior_end, -(strategy.inner.lanes() as i64));
        let column = b.open_loop(&[indices[lane_axis]])[0];
        indices[lane_axis] = column;
        let next = match &strategy.border {
            None => self.run_interior(code, lane_axis, indices, last_start),
            Some(border) => {
                let low = b.scalar(strategy.interior[lane_axis].low as i32);
                let (fits, is_past_border) = (b.binary(Le, column, last_start), b.binary(Le, low, column));
                let is_inside = b.binary(And, fits, is_past_border);
                b.open();
                let next = self.run_interior(code, lane_axis, indices.clone(), last_start);
                let then = code.b.close(vec![next]);
                code.b.open();
                let next = self.step_border(code, border, lane_axis, &indices, end);
                let otherwise = code.b.close(vec![next]);
                code.b.branch(is_inside, then, otherwise)[0]
            }
        };
        let has_more = code.b.binary(Below, next, end);
        code.b.leave_unless(has_more, &[]);
        code.b.close_loop(vec![next]);
    }

    /// Where the interior ends in this row: at 0 if the row is outside it.
    fn interior_end(&self, b: &mut Builder, lane_axis: usize, indices: &[Value], end: Value) -> Value {
        let (interior, whole, zero) = (&self.strategy.interior, self.kernel.axis_intervals(), b.scalar(0));
        let mut end = b.binary_with(Min, end, interior[lane_axis].high + 1);
        for axis in (0..indices.len()).filter(|&axis| axis != lane_axis && interior[axis] != whole[axis]) {
            let above = b.binary_with(Add, indices[axis], -interior[axis].low);
            let is_inside = b.binary_with(Below, above, interior[axis].high - interior[axis].low + 1);
            end = b.select(is_inside, end, zero);
        }
        end
    }

    /// The hot loop. Gives the column after it.
    fn run_interior(
        &mut self,
        code: &mut Code,
        lane_axis: usize,
        mut indices: Vec<Value>,
        mut last_start: Value,
    ) -> Value {
        let (inner, first) = (&self.strategy.inner, indices[lane_axis]);
        let lanes = inner.lanes() as i64;
        if self.kernel.reductions.iter().any(|reduction| reduction.op.accumulator(reduction.ty) != reduction.ty) {
            let room = code.b.binary(Sub, last_start, first);
            let room = code.b.binary_with(Min, room, (MAX_SUMMED_PASSES - 1) * lanes);
            last_start = code.b.binary(Add, first, room);
        }
        let mut emitter = Emitter::new(self, code, inner, true);
        let state = emitter.code.b.open_loop(&[vec![first], emitter.sums()].concat());
        indices[lane_axis] = state[0];
        emitter.set_sums(&state[1..]);
        emitter.iteration(inner, &indices, None);
        let next = [vec![emitter.code.b.binary_with(Add, state[0], lanes)], emitter.sums()].concat();
        let b = &mut emitter.code.b;
        let has_more = b.binary(Le, next[0], last_start);
        b.leave_unless(has_more, &next);
        let after = b.close_loop(next);
        emitter.set_sums(&after[1..]);
        emitter.add_to_totals();
        after[0]
    }

    /// Gives the column after it.
    fn step_border(
        &mut self,
        code: &mut Code,
        border: &'a Version,
        lane_axis: usize,
        indices: &[Value],
        end: Value,
    ) -> Value {
        // Chunks and the interior start at whole vectors, so only the row's own end can cut one.
        let is_cut = self.kernel.constant_counts()[lane_axis].is_none_or(|count| count % border.lanes() as i64 != 0);
        let mut emitter = Emitter::new(self, code, border, false);
        emitter.iteration(border, indices, is_cut.then_some(end));
        emitter.add_to_totals();
        code.b.binary_with(Add, indices[lane_axis], border.lanes() as i64)
    }
}
