//! Updates of scalars that other lanes or threads may update too.

use vortica_ir::{Access, BinaryOp, Component, Expr, Inst, Operand, ReduceOp, Small, Ty, UnaryOp};

use super::Emitter;
use super::addresses::Address;
use super::code::Parts;
use super::runs::Run;
use super::stores::value_of;
use crate::strategy::Scatter;
use crate::vector::{Kind, Op, Value};

impl Emitter<'_, '_> {
    /// Whether no other thread updates the memory that this one sees as the field.
    pub(super) fn has_field_alone(&self, access: &Access) -> bool {
        self.frame.strategy.scatters[access.field.index()] != Scatter::Atomic
    }

    pub(super) fn update(&mut self, run: &Run) {
        let Inst::Atomic { op, ref access, old, .. } = *run[0].1.plain() else { unreachable!("an update") };
        let (address, component, is_alone) =
            (self.address(run[0].1), self.component(access), self.has_field_alone(access));
        let values: Vec<Operand> = run.iter().map(|(_, inst)| value_of(inst)).collect();
        let by_lanes = |this: &mut Self| {
            this.each_running_lane(old.map(|_| component.ty), |this, lane| {
                let (mut own, mut before) = (address.of_lane(this.code, lane), None);
                for &value in &values {
                    let change = this.extract(value, lane);
                    let update = if is_alone { Self::update_plainly } else { Self::update_atomically };
                    before = Some(update(this, op, component, change, &own));
                    own.displacement += 4;
                }
                before
            })
        };
        let is_plain = is_alone && self.groups > 0 && component.small.is_none() && component.ty != Ty::Bool;
        let is_counter =
            op == ReduceOp::Add && component.ty.is_integer() && component.small.is_none() && self.groups > 0;
        match old {
            Some(old) if is_counter && address.stride() == Some(0) && self.lanes.is_uniform(values[0]) => {
                let olds = self.draw_from_counter(&address, component, values[0], is_alone);
                self.set_parts(old, olds);
            }
            Some(old) => {
                let olds = by_lanes(self);
                self.set_parts(old, olds);
            }
            // Neighbours cannot meet.
            None if is_plain && address.stride() == Some(component.bytes() as i64) => {
                let (op, change) = match values[0].reg().and_then(|reg| self.definitions[reg.index()]) {
                    Some(&Expr::Unary(UnaryOp::Neg, opposite)) if op == ReduceOp::Add => (BinaryOp::Sub, opposite),
                    _ => (op.binary(), values[0]),
                };
                let (before, change) = (self.read_stream(&address, component.ty, None), self.parts(change));
                let after = self.code.binary(op, &before, &change);
                self.store_stream(run[0].1, &address, &after, |this| drop(by_lanes(this)));
            }
            None if is_plain && op == ReduceOp::Add && address.has_pieces() => {
                self.whole_or_by_lanes(|this| this.scatter(&address, &values, true), |this| drop(by_lanes(this)));
            }
            None => drop(by_lanes(self)),
        }
    }

    /// All lanes add the same to one integer, so each group of them needs only one update. Gives what each lane found.
    fn draw_from_counter(&mut self, address: &Address, component: Component, step: Operand, is_alone: bool) -> Parts {
        let (step, mask, mut olds) = (self.scalar(step), self.mask.clone(), Parts::new());
        for group in 0..self.groups {
            let b = &mut self.code.b;
            let running = match &mask {
                Some(mask) => b.pure(Kind::Scalar(Ty::U32), Op::Bits(mask[group])),
                None => b.scalar(u32::MAX >> (32 - b.features.width)),
            };
            let (lower, everywhere) = (b.words(Ty::U32, |lane| (1 << lane) - 1), b.splat(running));
            let earlier = b.binary(BinaryOp::And, everywhere, lower);
            let [total, before] = [running, earlier].map(|lanes| {
                let count = self.code.unary(UnaryOp::CountOnes, &[lanes]);
                let (count, step) =
                    (self.code.cast(&count, component.ty), self.code.spread(step, self.code.groups(&count)));
                self.code.zip(BinaryOp::Mul, &count, &step)[0]
            });
            let update = if is_alone { Self::update_plainly } else { Self::update_atomically };
            let first = update(self, ReduceOp::Add, component, total, address);
            let first = self.code.b.splat(first);
            olds.push(self.code.b.binary(BinaryOp::Add, first, before));
        }
        olds
    }

    /// A small integer stays as it is if the result does not fit.
    fn updated(&mut self, op: ReduceOp, component: Component, before: Value, change: Value) -> Value {
        let after = self.code.binary(op.binary(), &[before], &[change])[0];
        let Some(range) = component.limits() else { return after };
        let b = &mut self.code.b;
        let above = b.binary_with(BinaryOp::Sub, after, (*range.start()).into());
        let fits = b.binary_with(BinaryOp::Below, above, i64::from(range.end() - range.start()) + 1);
        b.select(fits, after, before)
    }

    /// Gives what was there, with a `bool` as 0 or 1.
    fn update_plainly(&mut self, op: ReduceOp, component: Component, change: Value, address: &Address) -> Value {
        let before = self.read_scalar(address, self.code.b.kind(change).ty(), component.small)[0];
        let after = self.updated(op, component, before, change);
        self.write(address, &[after], component.small, None);
        before
    }

    fn update_atomically(&mut self, op: ReduceOp, component: Component, change: Value, address: &Address) -> Value {
        let (pointer, kind) = (address.pointer(0), self.code.b.kind(change));
        if op == ReduceOp::Add && kind.ty().is_integer() && component.small.is_none() {
            return self.code.b.access(kind, Op::AtomicAdd(pointer, change));
        }
        let bits = if kind.ty() == Ty::F64 { Kind::Address } else { Kind::Scalar(Ty::U32) };
        let small = component.small.map(|small| if small.bytes() == 1 { Small::U8 } else { Small::U16 });
        let guess = self.code.b.access(bits, Op::Load(pointer, small));
        let expected = self.code.b.open_loop(&[guess])[0];
        let before = self.code.decode(&[expected], kind.ty(), component.small)[0];
        let after = self.updated(op, component, before, change);
        let new = match component.small {
            Some(small) => self.code.encode(&[after], small)[0],
            None => self.code.b.pure(bits, Op::Cast(after)),
        };
        let b = &mut self.code.b;
        // Most updates of a least, a greatest or a set of bits change nothing, and need not own the cache line.
        let changes = b.binary(BinaryOp::Ne, new, expected);
        b.leave_unless(changes, &[before]);
        let found = b.access(bits, Op::CompareExchange { pointer, expected, new, small });
        let has_failed = b.binary(BinaryOp::Ne, found, expected);
        b.leave_unless(has_failed, &[before]);
        b.close_loop(vec![found])[0]
    }
}
