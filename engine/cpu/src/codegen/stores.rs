//! Stores and scatters. Idle lanes write nothing, unless it is what they read and no other thread can write there.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AtomicRmwOp, InstBuilder, MemFlagsData, types};
use vortica_ir::lanes::Pattern;
use vortica_ir::{Access, Const, Inst, Operand, ReduceOp, Ty};

use super::addresses::{Address, Pointer};
use super::vectors::{Lane, Vectors, vector_type};
use super::{Emitter, unchecked};
use crate::strategy::{GROUP, Scatter};

fn value_of(inst: &Inst) -> Operand {
    match *inst.plain() {
        Inst::Store(_, value) | Inst::Atomic { value, .. } => value,
        _ => unreachable!("a store or an update"),
    }
}

impl Emitter<'_, '_, '_> {
    /// Whether no other thread updates the memory that this one sees as the field.
    pub(super) fn has_field_alone(&self, access: &Access) -> bool {
        self.frame.strategy.scatters[access.field.index()] != Scatter::Atomic
    }

    pub(super) fn write(&mut self, value: ir::Value, (base, offset): Pointer) {
        self.ins().store(unchecked(), value, base, offset);
    }

    fn write_row(&mut self, mut row: ir::Value, words: usize, pointer: Pointer) {
        if words == 2 {
            let pairs = self.cast(row, types::F64X2);
            row = self.ins().extractlane(pairs, 0);
        }
        self.write(row, pointer);
    }

    /// As memory holds them.
    pub(super) fn stored_vectors(&mut self, value: Operand) -> Vectors {
        let (vectors, is_bool) = (self.vectors(value), self.ty(value) == Ty::Bool);
        vectors.into_iter().map(|vector| if is_bool { self.ins().ineg(vector) } else { vector }).collect()
    }

    /// What one lane writes for the whole run: a scalar, or a vector that starts with its two or four words.
    fn row(&mut self, run: &[Inst], lane: usize) -> ir::Value {
        if let [only] = run {
            return self.extract(value_of(only), lane);
        }
        let columns: Vec<ir::Value> =
            run.iter().map(|inst| self.stored_vectors(value_of(inst))[lane / GROUP]).collect();
        match columns[..] {
            [a, b, c, d] => self.transpose([a, b, c, d])[lane % GROUP],
            _ => {
                let pairs = self.widen(&columns[..1], &columns[1..], types::I32X4)[lane % GROUP / 2];
                if lane.is_multiple_of(2) { pairs } else { self.shuffle(pairs, pairs, [2, 3, 2, 3], types::I32X4) }
            }
        }
    }

    /// Stores to neighbouring words of one element.
    pub(super) fn store(&mut self, run: &[Inst]) {
        let (access, value) = (run[0].access().expect("a store"), value_of(&run[0]));
        let (address, ty) = (self.address(&run[0]), self.ty(value));
        if self.lanes.is_uniform(value) && self.lanes.pattern(&run[0]) == Some(Pattern::Broadcast) {
            let (value, pointer) = (self.extract(value, 0), self.pointer(&address, 0));
            return self.write(value, pointer);
        }
        let stream = match (run, address.stride()) {
            ([_], Some(stride)) if stride == ty.bytes() as i64 => self.stored_vectors(value),
            ([_, second], Some(8)) => {
                let (low, high) = (self.stored_vectors(value), self.stored_vectors(value_of(second)));
                self.widen(&low, &high, types::F64X2)
            }
            _ => return self.store_lanes(run, &address),
        };
        let can_blend =
            self.is_interior && run[0].selected().is_none() && self.frame.strategy.blends[access.field.index()];
        match self.mask.clone() {
            None => self.write_stream(&stream, &address),
            Some(mask)
                if can_blend && access.index.iter().filter(|&&index| !self.lanes.is_uniform(index)).count() == 1 =>
            {
                let old = self.read_stream(if run.len() == 2 { Ty::F64 } else { ty }, &address);
                let blended = self.blend(&mask, &stream, &old);
                self.write_stream(&blended, &address);
            }
            Some(mask) => {
                let (some_idle, after) = (self.frame.b.create_block(), self.frame.b.create_block());
                let are_all_running = self.all(&mask);
                self.frame.proceed_if(are_all_running, some_idle, &[]);
                self.write_stream(&stream, &address);
                self.frame.jump(after, &[]);
                self.frame.enter(some_idle);
                self.store_lanes(run, &address);
                self.frame.jump(after, &[]);
                self.frame.enter(after);
            }
        }
    }

    fn write_stream(&mut self, vectors: &[ir::Value], address: &Address) {
        for (k, &vector) in vectors.iter().enumerate() {
            let pointer = self.pointer(address, k * self.lane_count() / vectors.len());
            self.write(vector, pointer);
        }
    }

    fn store_lanes(&mut self, run: &[Inst], address: &Address) {
        self.each_running_lane(&[], |this, lane| {
            let (row, pointer) = (this.row(run, lane), this.pointer(address, lane));
            this.write_row(row, run.len(), pointer);
            Vec::new()
        });
    }

    /// Updates of neighbouring words of one element, a lane at a time, since lanes may meet.
    pub(super) fn scatter(&mut self, run: &[Inst]) {
        let Inst::Atomic { op, ref access, value, old } = *run[0].plain() else { unreachable!("an update") };
        let (address, ty) = (self.address(&run[0]), self.ty(value));
        let idle: Vec<ir::Value> = old.iter().map(|_| self.frame.constant(Const::zero(ty))).collect();
        let olds = self.each_running_lane(&idle, |this, lane| {
            let (change, pointer) = (this.row(run, lane), this.pointer(&address, lane));
            let before = match this.has_field_alone(access) {
                true => this.update_plainly(op, ty, run.len(), change, pointer),
                false => this.update_atomically(op, ty, change, pointer),
            };
            old.iter().map(|_| before).collect()
        });
        if let Some(old) = old {
            let value = if self.groups == 0 {
                Lane::Uniform(olds[0][0])
            } else {
                Lane::Varying(self.assemble(ty, |_, lane| olds[lane][0]))
            };
            self.set(old, value);
        }
    }

    fn update_plainly(&mut self, op: ReduceOp, ty: Ty, words: usize, change: ir::Value, pointer: Pointer) -> ir::Value {
        let mut before = self.read(if words == 2 { types::F64 } else { self.type_of(change) }, pointer);
        if words == 2 {
            before = self.ins().scalar_to_vector(types::F64X2, before);
        }
        let [a, b] = [before, change].map(|row| if words == 1 { row } else { self.cast(row, vector_type(ty)) });
        let after = self.binary(op.binary(), ty, a, b);
        self.write_row(after, words, pointer);
        before
    }

    fn update_atomically(&mut self, op: ReduceOp, ty: Ty, change: ir::Value, (base, offset): Pointer) -> ir::Value {
        let address = self.ins().iadd_imm_s(base, i64::from(offset));
        let native = match (op, ty) {
            (_, Ty::F32 | Ty::F64) | (ReduceOp::Mul | ReduceOp::Div, _) => {
                return self.update_by_exchange(op, ty, change, address);
            }
            (ReduceOp::First, _) => {
                let zero = self.frame.int(0);
                return self.ins().atomic_cas(MemFlagsData::trusted(), address, zero, change);
            }
            (ReduceOp::And, _) => AtomicRmwOp::And,
            (ReduceOp::Or, _) => AtomicRmwOp::Or,
            (ReduceOp::Xor, _) => AtomicRmwOp::Xor,
            (ReduceOp::Add, _) => AtomicRmwOp::Add,
            (ReduceOp::Min, Ty::I32) => AtomicRmwOp::Smin,
            (ReduceOp::Max, Ty::I32) => AtomicRmwOp::Smax,
            (ReduceOp::Min, _) => AtomicRmwOp::Umin,
            (ReduceOp::Max, _) => AtomicRmwOp::Umax,
        };
        self.ins().atomic_rmw(types::I32, MemFlagsData::trusted(), native, address, change)
    }

    fn update_by_exchange(&mut self, op: ReduceOp, ty: Ty, change: ir::Value, address: ir::Value) -> ir::Value {
        let (float, bits) = (self.type_of(change), self.type_of(change).as_int());
        let guess = self.read(bits, (address, 0));
        let (top, expected) = self.frame.begin_loop(&[guess]);
        let before = self.cast(expected[0], float);
        let after = self.binary(op.binary(), ty, before, change);
        let after = self.cast(after, bits);
        let found = self.ins().atomic_cas(MemFlagsData::trusted(), address, expected[0], after);
        let has_changed = self.ins().icmp(IntCC::NotEqual, found, expected[0]);
        self.frame.repeat_if(has_changed, top, &[found]);
        before
    }
}
