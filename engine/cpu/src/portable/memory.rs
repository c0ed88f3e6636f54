//! Loads, stores and atomic updates.

use cranelift_codegen::ir::{self, AtomicRmwOp, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, types};
use vortica_ir::{BinaryOp, Small};

use super::{Translator, type_of};
use crate::vector::{Pieces, Pointer, Value};

fn unchecked() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}

fn integer_of(bytes: u64) -> ir::Type {
    ir::Type::int_with_byte_size(bytes as u16).expect("a power of two up to 8")
}

impl Translator<'_, '_> {
    /// Without the displacement.
    fn address(&mut self, pointer: &Pointer, lane: usize) -> ir::Value {
        let base = self.get(pointer.base);
        let Some((index, scale)) = pointer.index else { return base };
        let (is_vector, mut index) = (self.kind(index).is_vector(), self.get(index));
        if is_vector {
            index = self.ins().extractlane(index, lane as u8);
            index = self.ins().sextend(types::I64, index);
        }
        let bytes = self.ins().ishl_imm_u(index, i64::from(scale.ilog2()));
        self.ins().iadd(base, bytes)
    }

    fn piece(&mut self, pieces: &Pieces, lane: usize) -> (ir::Value, i32) {
        (self.address(&pieces.pointer, lane), pieces.pointer.displacement + lane as i32 * pieces.lane_stride)
    }

    pub(super) fn computed_lane(&mut self, vector: ir::Value, lane: ir::Value, ty: ir::Type) -> ir::Value {
        let room = StackSlotData::new(StackSlotKind::ExplicitSlot, 16, 4);
        let slot = *self.lanes.get_or_insert_with(|| self.b.create_sized_stack_slot(room));
        let (start, lane) = (self.ins().stack_addr(types::I64, slot, 0), self.ins().uextend(types::I64, lane));
        self.ins().store(unchecked(), vector, start, 0);
        let offset = self.ins().imul_imm_s(lane, i64::from(ty.bytes()));
        let address = self.ins().iadd(start, offset);
        self.ins().load(ty, unchecked(), address, 0)
    }

    pub(super) fn load(&mut self, ty: ir::Type, pointer: &Pointer, small: Option<Small>) -> ir::Value {
        let (address, offset) = (self.address(pointer, 0), pointer.displacement);
        let Some(small) = small else { return self.ins().load(ty, unchecked(), address, offset) };
        let (is_signed, whole) =
            (matches!(small, Small::I8 | Small::I16), integer_of(small.bytes() * u64::from(ty.lane_count())));
        let bits = self.ins().load(whole, unchecked(), address, offset);
        if !ty.is_vector() {
            return if is_signed { self.ins().sextend(ty, bits) } else { self.ins().uextend(ty, bits) };
        }
        let filling = |lane: ir::Type| lane.by(16 / lane.bytes()).expect("it fits a vector");
        let first = self.ins().scalar_to_vector(filling(whole), bits);
        let lanes = self.cast(first, filling(integer_of(small.bytes())));
        (small.bytes()..3)
            .fold(lanes, |lanes, _| if is_signed { self.ins().swiden_low(lanes) } else { self.ins().uwiden_low(lanes) })
    }

    pub(super) fn store(&mut self, pointer: &Pointer, value: Value, small: Option<Small>) {
        let (address, is_vector, mut value) = (self.address(pointer, 0), self.kind(value).is_vector(), self.get(value));
        match small.map(Small::bytes) {
            Some(size) if is_vector => {
                let pattern: [u8; 16] = std::array::from_fn(|k| (k as u64 / size * 4 + k as u64 % size) as u8 % 16);
                let (pattern, bytes) =
                    (self.b.func.dfg.immediates.push(pattern[..].into()), self.cast(value, types::I8X16));
                let packed = self.ins().shuffle(bytes, bytes, pattern);
                let packed = self.cast(packed, if size == 1 { types::I32X4 } else { types::I64X2 });
                value = self.ins().extractlane(packed, 0);
            }
            Some(size) => value = self.ins().ireduce(integer_of(size), value),
            None => {}
        }
        self.ins().store(unchecked(), value, address, pointer.displacement);
    }

    pub(super) fn gather(&mut self, ty: ir::Type, pieces: &Pieces) -> ir::Value {
        let read = |this: &mut Self, ty: ir::Type, piece: u8| {
            let (address, offset) = this.piece(pieces, usize::from(pieces.first_lane + piece));
            this.ins().load(ty, unchecked(), address, offset)
        };
        let vector = match pieces.words {
            1 => self.assemble(types::F32X4, |this, piece| read(this, types::F32, piece)),
            2 => self.assemble(types::F64X2, |this, piece| read(this, types::F64, piece)),
            _ => read(self, ty, 0),
        };
        self.cast(vector, ty)
    }

    pub(super) fn scatter(&mut self, pieces: &Pieces, value: Value, adds: bool) {
        let (kind, vector, bytes) = (self.kind(value), self.get(value), 4 * u32::from(pieces.words));
        let ty = type_of(kind);
        for (position, lane) in (0..).zip(pieces.lanes(4)) {
            let (address, offset) = self.piece(pieces, lane);
            let add =
                |this: &mut Self, before: ir::Value, term: ir::Value| this.binary(BinaryOp::Add, kind, before, term);
            let piece = if bytes == 8 && ty != types::F64X2 {
                let mut pairs = vector;
                if adds {
                    let before = self.ins().load(types::F64, unchecked(), address, offset);
                    let before = self.ins().splat(types::F64X2, before);
                    let before = self.cast(before, ty);
                    pairs = add(self, before, vector);
                }
                let pairs = self.cast(pairs, types::F64X2);
                self.ins().extractlane(pairs, position)
            } else {
                let piece = if bytes == 16 { vector } else { self.ins().extractlane(vector, position) };
                let before = adds.then(|| {
                    self.ins().load(if bytes == 16 { ty } else { ty.lane_type() }, unchecked(), address, offset)
                });
                before.map_or(piece, |before| add(self, before, piece))
            };
            self.ins().store(unchecked(), piece, address, offset);
        }
    }

    fn whole_address(&mut self, pointer: &Pointer) -> ir::Value {
        let address = self.address(pointer, 0);
        self.ins().iadd_imm_s(address, i64::from(pointer.displacement))
    }

    pub(super) fn atomic_add(&mut self, pointer: &Pointer, term: Value) -> ir::Value {
        let (address, term) = (self.whole_address(pointer), self.get(term));
        self.ins().atomic_rmw(types::I32, MemFlagsData::trusted(), AtomicRmwOp::Add, address, term)
    }

    pub(super) fn compare_exchange(
        &mut self,
        pointer: &Pointer,
        values: [Value; 2],
        small: Option<Small>,
    ) -> ir::Value {
        let address = self.whole_address(pointer);
        let [expected, new] = values.map(|value| {
            let value = self.get(value);
            small.map_or(value, |small| self.ins().ireduce(integer_of(small.bytes()), value))
        });
        let found = self.ins().atomic_cas(MemFlagsData::trusted(), address, expected, new);
        if small.is_some() { self.ins().uextend(types::I32, found) } else { found }
    }
}
