//! A team is one thread here: its fields are in the thread's own memory, and each of its loops runs in lanes.

use vortica_ir::{Axis, BinaryOp, Forall};

use super::lanes::Lane;
use super::{Emitter, Frame};
use crate::abi::{CACHE_LINE, GUARD_BYTES};
use crate::vector::Builder;

/// Between two fields, so that the same index of each falls in another cache set.
const GAP_BYTES: usize = 11 * CACHE_LINE;

impl Frame<'_> {
    pub(super) fn place_team_fields(&mut self, b: &mut Builder) {
        let mut end = GUARD_BYTES;
        for field in (0..self.fields.len()).filter(|&field| self.kernel.in_team[field]) {
            self.fields[field] = b.binary_with(BinaryOp::Add, self.locals, end as i64);
            end += (self.kernel.fields[field].extent() as usize).next_multiple_of(CACHE_LINE) + GAP_BYTES;
            self.team_bytes = end + GUARD_BYTES;
        }
    }
}

impl Emitter<'_, '_> {
    pub(super) fn team_loop(&mut self, forall: &Forall) {
        let count = |axis: &Axis| axis.count.integer().expect("a team's loop has constant counts");
        if forall.axes.iter().any(|axis| count(axis) <= 0) {
            return;
        }
        let (mut axes, mut loops) = (forall.axes.clone(), Vec::new());
        let in_lanes = axes.remove(forall.lane_axis());
        for (axis, step) in axes.iter().map(|axis| (axis, 1)).chain([(&in_lanes, self.lane_count() as i64)]) {
            let mut index = self.code.b.scalar(0);
            if count(axis) > step {
                index = self.code.b.open_loop(&[index])[0];
                loops.push((index, step, count(axis)));
            }
            self.set(axis.index, if step == 1 { Lane::Uniform(index) } else { Lane::Linear(index, 1) });
        }
        if count(&in_lanes) % self.lane_count() as i64 != 0 {
            let (index, end) = (self.parts(in_lanes.index.into()), self.parts(in_lanes.count));
            self.mask = Some(self.code.zip(BinaryOp::Lt, &index, &end));
        }
        self.block(&forall.body);
        self.mask = None;
        for (index, step, end) in loops.into_iter().rev() {
            let b = &mut self.code.b;
            let next = b.binary_with(BinaryOp::Add, index, step);
            let has_more = b.binary_with(BinaryOp::Lt, next, end);
            b.leave_unless(has_more, &[]);
            b.close_loop(vec![next]);
        }
    }
}
