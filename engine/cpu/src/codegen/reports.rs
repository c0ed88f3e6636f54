//! What leaves a kernel other than through fields: faults, printed lines and slots.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, Signature, StackSlotData, StackSlotKind, types};
use vortica_ir::{Operand, SiteId, Slot, Ty};

use super::{Emitter, unchecked};
use crate::abi::{MAX_LANES, Report, Words};

impl Emitter<'_, '_, '_> {
    /// A failure ends the chunk at once, so no lane goes on with a bad index.
    pub(super) fn check(&mut self, holds: Operand, site: SiteId, values: &[Operand]) {
        let failure = self.frame.b.create_block();
        let vectors = (!self.lanes.is_uniform(holds)).then(|| self.vectors(holds));
        let failed = vectors.as_ref().map(|holds| {
            let fails = self.invert(holds);
            self.running_in(fails)
        });
        let all_hold = match (&vectors, &failed) {
            (Some(holds), _) if self.mask.is_none() => self.all(holds),
            (_, Some(failed)) => {
                let any_failed = self.any(failed);
                self.ins().icmp_imm_u(IntCC::Equal, any_failed, 0)
            }
            _ => self.scalar(holds),
        };
        let after = self.frame.branch_unless(all_hold, failure, &[]);
        self.frame.b.set_cold_block(failure);
        self.frame.enter(failure);
        let lanes = match failed.or(self.mask.clone()) {
            Some(mask) => self.bits(&mask),
            None => self.frame.int(1),
        };
        let report = self.frame.report;
        self.ins().store(unchecked(), lanes, report, offset_of!(Report, failed_lanes) as i32);
        for (k, &value) in values.iter().enumerate() {
            for (group, part) in self.parts(value).into_iter().enumerate() {
                self.ins().store(
                    unchecked(),
                    part,
                    report,
                    (offset_of!(Report, values) + 4 * MAX_LANES * k + 16 * group) as i32,
                );
            }
        }
        let status = self.frame.int((values.len() as i64) << 24 | (i64::from(site.0) + 1));
        self.ins().return_(&[status]);
        self.frame.enter(after);
    }

    /// One lane of a value as zero-extended bits.
    fn word_of(&mut self, value: Operand, lane: usize) -> ir::Value {
        let scalar = self.extract(value, lane);
        let bits = self.cast(scalar, self.type_of(scalar).as_int());
        if self.ty(value) == Ty::F64 { bits } else { self.ins().uextend(types::I64, bits) }
    }

    pub(super) fn set_slot(&mut self, slot: Slot, value: Operand) {
        let (slots, word) = (self.frame.word(types::I64, Words::of(self.frame.kernel).slots), self.word_of(value, 0));
        self.ins().store(unchecked(), word, slots, 8 * slot.0 as i32);
    }

    pub(super) fn print(&mut self, site: SiteId, values: &[Operand]) {
        let mut signature = Signature::new(self.frame.isa.default_call_conv());
        signature.params = [types::I64, types::I32, types::I64, types::I32].map(AbiParam::new).into();
        let signature = self.frame.b.import_signature(signature);
        let empty = StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3);
        let buffer = *self.frame.print_slot.get_or_insert_with(|| self.frame.b.create_sized_stack_slot(empty));
        let size = &mut self.frame.b.func.sized_stack_slots[buffer].size;
        *size = (*size).max(8 * values.len() as u32);
        self.each_running_lane(&[], |this, lane| {
            let address = this.ins().stack_addr(types::I64, buffer, 0);
            for (k, &value) in (0..).zip(values) {
                let word = this.word_of(value, lane);
                this.ins().store(unchecked(), word, address, 8 * k);
            }
            let printer = this.frame.word(types::I64, Words::of(this.frame.kernel).printer);
            let args = [printer, this.frame.int(site.0.into()), address, this.frame.int(values.len() as i64)];
            let callee = this.ins().iconst(types::I64, crate::jit::print as *const () as i64);
            this.ins().call_indirect(signature, callee, &args);
            Vec::new()
        });
    }
}
