//! A team is one thread here: its memory is on the stack, and each of its loops runs in lanes.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, StackSlotData, StackSlotKind, types};
use vortica_ir::{Axis, Forall, Ty};

use super::vectors::Lane;
use super::{Emitter, Frame};
use crate::abi::GUARD_BYTES;

const CACHE_LINE: u64 = 64;
/// Between two fields, so that the same index of each falls in another cache set.
const GAP_BYTES: u64 = 11 * CACHE_LINE;

impl Frame<'_, '_> {
    pub(super) fn make_team_memory(&mut self) {
        let own: Vec<usize> = (0..self.fields.len()).filter(|&field| self.kernel.in_team[field]).collect();
        if own.is_empty() {
            return;
        }
        let pitch = |field: usize| self.kernel.fields[field].extent().next_multiple_of(CACHE_LINE) + GAP_BYTES;
        let bytes = own.iter().map(|&field| pitch(field)).sum::<u64>() + 2 * GUARD_BYTES as u64 + CACHE_LINE;
        let slot = self.b.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, bytes as u32, 4));
        let start = self.b.ins().stack_addr(types::I64, slot, (GUARD_BYTES as u64 + CACHE_LINE) as i32);
        let mut next = self.b.ins().band_imm_s(start, -(CACHE_LINE as i64));
        for field in own {
            self.fields[field] = next;
            next = self.b.ins().iadd_imm_s(next, pitch(field) as i64);
        }
    }
}

impl Emitter<'_, '_, '_> {
    pub(super) fn team_loop(&mut self, forall: &Forall) {
        let count = |axis: &Axis| axis.count.integer().expect("a team's loop has constant counts");
        if forall.axes.iter().any(|axis| count(axis) <= 0) {
            return;
        }
        let mut axes = forall.axes.clone();
        let in_lanes = axes.remove(forall.lane_axis());
        let mut loops: Vec<(ir::Block, ir::Value, i64, i64)> = Vec::new();
        for (axis, step) in axes.iter().map(|axis| (axis, 1)).chain([(&in_lanes, self.lane_count() as i64)]) {
            let zero = self.frame.int(0);
            let (top, index) = self.frame.begin_loop(&[zero]);
            self.set(axis.index, if step == 1 { Lane::Uniform(index[0]) } else { Lane::Linear(index[0], 1) });
            loops.push((top, index[0], step, count(axis)));
        }
        if count(&in_lanes) % self.lane_count() as i64 != 0 {
            let (index, end) = (self.vectors(in_lanes.index.into()), self.vectors(in_lanes.count));
            self.mask = Some(
                self.zip(&index, &end, |this, index, end| this.binary(vortica_ir::BinaryOp::Lt, Ty::I32, index, end)),
            );
        }
        let outer = self.counter.replace(in_lanes.index);
        self.block(&forall.body);
        (self.counter, self.mask) = (outer, None);
        for (top, index, step, end) in loops.into_iter().rev() {
            let next = self.ins().iadd_imm_s(index, step);
            let has_more = self.ins().icmp_imm_s(IntCC::SignedLessThan, next, end);
            self.frame.repeat_if(has_more, top, &[next]);
        }
    }
}
