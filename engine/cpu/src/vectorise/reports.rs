//! What leaves a kernel other than through fields: faults, printed lines and slots.

use std::mem::offset_of;

use vortica_ir::{Operand, SiteId, Slot, Ty, UnaryOp};

use super::Emitter;
use super::addresses::Address;
use super::lanes::OneLane;
use crate::abi::{Call, MAX_LANES, Words};
use crate::vector::{Inst, Kind, Pointer, Region};

impl Emitter<'_, '_> {
    /// A failure ends the chunk at once, so no lane goes on with a bad index.
    pub(super) fn check(&mut self, holds: Operand, site: SiteId, values: &[Operand]) {
        let failed = |this: &mut Self| {
            let holds = this.parts(holds);
            let fails = this.invert(&holds);
            this.running_in(fails)
        };
        let all_hold = if self.lanes.is_uniform(holds) {
            self.scalar(holds)
        } else if self.mask.is_none() {
            let holds = self.parts(holds);
            self.code.all(&holds)
        } else {
            let failed = failed(self);
            let any_failed = self.code.any(&failed);
            self.code.b.unary(UnaryOp::Not, any_failed)
        };
        self.code.b.open_failure();
        let call = self.frame.call;
        let at = |offset: usize| Address { displacement: offset as i64, ..Address::at(call, Region::Call) };
        let failed = failed(self);
        self.write(&at(offset_of!(Call, has_failed)), &failed, None, None);
        for (k, &value) in values.iter().enumerate() {
            let parts = self.parts(value);
            self.write(&at(offset_of!(Call, values) + 4 * MAX_LANES * k), &parts, None, None);
        }
        let status = self.code.b.scalar((values.len() as u32) << 24 | (site.0 + 1));
        let failure = self.code.b.close(vec![status]);
        self.code.b.push(Inst::Check { holds: all_hold, failure });
    }

    /// One lane of a value as 64 zero-extended bits.
    fn write_word(&mut self, pointer: Pointer, value: Operand, lane: Option<OneLane>) {
        let (scalar, zero) = (self.extract(value, lane), self.code.b.scalar(0));
        self.code.b.store(pointer, scalar);
        if self.ty(value) != Ty::F64 {
            self.code.b.store(pointer.plus(4), zero);
        }
    }

    pub(super) fn set_slot(&mut self, slot: Slot, value: Operand) {
        let slots = self.frame.word(&mut self.code.b, Kind::Address, Words::of(self.frame.kernel).slots);
        self.write_word(Pointer::new(slots, 8 * slot.0 as usize, Region::Call), value, None);
    }

    /// The line stands after the local arrays: its site, the number of its values, and those.
    pub(super) fn print(&mut self, site: SiteId, values: &[Operand]) {
        let start = self.local_memory.end;
        self.frame.local_bytes = self.frame.local_bytes.max(start + 8 * (2 + values.len()));
        let words = [&[site.0.into(), (values.len() as u32).into()], values].concat();
        self.each_running_lane(None, |this, lane| {
            let line = this.code.b.binary_with(vortica_ir::BinaryOp::Add, this.frame.locals, start as i64);
            for (k, &word) in words.iter().enumerate() {
                this.write_word(Pointer::new(line, 8 * k, Region::Locals), word, lane);
            }
            let printer = this.frame.word(&mut this.code.b, Kind::Address, Words::of(this.frame.kernel).printer);
            this.code.b.push(Inst::Print([printer, line]));
            None
        });
    }
}
