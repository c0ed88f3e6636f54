//! Loads and stores.
//!
//! A gather or a scatter is an access for each piece. The processors' own instructions for those are slower than that
//! on AMD's, and on Intel's with the microcode against Downfall.

use vortica_ir::{Small, Ty};

use super::Selector;
use super::floats::TO_NEAREST;
use crate::vector::{Kind, Op, Pieces, Pointer, Value};
use crate::x86::machine::{Base, Class, Field, Instruction, Memory, Operand, RAX, Temp};
use crate::x86::opcodes::*;

/// The form of a move for the first that many bytes of a vector, up to 16.
fn partial(opcode: Opcode, bytes: u8) -> Opcode {
    if bytes >= 16 { opcode } else { Floats { is_double: bytes == 8, is_scalar: true }.form(opcode) }
}

fn write(opcode: Opcode, bytes: u8, value: Temp, place: Memory<Temp>) -> Instruction {
    Instruction::new(opcode, bytes, Field::Register(value), Operand::Memory(place))
}

impl Selector<'_> {
    fn memory(&mut self, pointer: &Pointer) -> Memory<Temp> {
        let index = pointer.index.map(|(index, scale)| (self.temp(index), scale));
        Memory { index, ..Memory::at(Base::Register(self.temp(pointer.base)), pointer.displacement) }
    }

    /// The value in any place, which for a load that still waits is its own.
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        let Some(Op::Load(pointer, None)) = self.foldable(value) else { return Operand::Any(self.temp(value)) };
        self.fold(value);
        Operand::Memory(self.memory(pointer))
    }

    /// For an instruction that can broadcast its second operand.
    pub(super) fn operands(&mut self, a: Value, b: Value, commutes: bool) -> (Temp, Operand) {
        let scalar = |value: Value| match self.foldable(value) {
            Some(&Op::Splat(scalar)) if self.is_evex && matches!(self.foldable(scalar), Some(Op::Load(_, None))) => {
                Some(scalar)
            }
            _ => None,
        };
        let is_in_memory =
            |value: Value| scalar(value).is_some() || matches!(self.foldable(value), Some(Op::Load(_, None)));
        let (a, b) = if commutes && is_in_memory(a) && !is_in_memory(b) { (b, a) } else { (a, b) };
        let (scalar, a) = (scalar(b), self.temp(a));
        match self.operand(scalar.unwrap_or(b)) {
            Operand::Memory(place) if scalar.is_some() => {
                self.fold(b);
                (a, Operand::Memory(Memory { is_broadcast: true, ..place }))
            }
            b => (a, b),
        }
    }

    pub(super) fn read(&mut self, kind: Kind, place: Memory<Temp>) -> Temp {
        let opcode = match self.shape(kind).class {
            Class::General => MOV,
            _ if kind.is_vector() => MOVUPS,
            _ => partial(MOVUPS, kind.lane_bytes() as u8),
        };
        self.define(self.shape(kind), Instruction::unary(opcode, self.bytes(kind), Operand::Memory(place)))
    }

    pub(super) fn load(&mut self, kind: Kind, pointer: &Pointer, small: Option<Small>) -> Temp {
        let place = self.memory(pointer);
        let (of_scalar, of_vector) = match small {
            None => return self.read(kind, place),
            Some(Small::U8) => (MOVZX_BYTE, PMOVZXBD),
            Some(Small::I8) => (MOVSX_BYTE, PMOVSXBD),
            Some(Small::U16) => (MOVZX_WORD, PMOVZXWD),
            Some(Small::I16) => (MOVSX_WORD, PMOVSXWD),
            Some(Small::F16) => (MOVZX_WORD, CVTPH2PS),
        };
        if kind.is_vector() {
            return self.vector(Instruction::unary(of_vector, self.vector_bytes(), Operand::Memory(place)));
        }
        let number = self.general(Instruction::unary(of_scalar, 4, Operand::Memory(place)));
        if small == Some(Small::F16) { self.decode_half(number) } else { number }
    }

    pub(super) fn store(&mut self, pointer: &Pointer, value: Value, small: Option<Small>, mask: Option<Value>) {
        let (kind, size) = (self.kind(value), small.map_or(self.kind(value).lane_bytes(), Small::bytes) as u8);
        let is_one_half = small == Some(Small::F16) && !kind.is_vector();
        let value = if is_one_half { self.encode_halves(value) } else { self.temp(value) };
        let (place, mask, bytes) = (self.memory(pointer), mask.map(|mask| self.temp(mask)), self.bytes(kind));
        self.flush(Some(pointer.region));
        let instruction = match (small, mask) {
            _ if is_one_half || bytes < 16 => write(if size == 1 { STORE_BYTE } else { STORE }, size, value, place),
            _ if !kind.is_vector() => write(partial(STOREUPS, size), bytes, value, place),
            (None, Some(mask)) if !self.is_evex => {
                Instruction { vvvv: Field::Register(mask), ..write(MASKMOVPS, bytes, value, place) }
            }
            (None, _) => Instruction { mask, ..write(self.floats(kind).form(STOREUPS), bytes, value, place) },
            (Some(Small::F16), _) => Instruction { mask, ..write(CVTPS2PH, bytes, value, place).with_byte(TO_NEAREST) },
            _ if self.is_evex => {
                Instruction { mask, ..write(if size == 1 { PMOVDB } else { PMOVDW }, bytes, value, place) }
            }
            _ => write(partial(STOREUPS, bytes / 4 * size), 16, self.pack(value, size), place),
        };
        self.emit(instruction);
    }

    pub(super) fn prefetch(&mut self, pointer: &Pointer) {
        let place = self.memory(pointer);
        self.emit(Instruction::new(PREFETCH, 4, Field::Fixed(1), Operand::Memory(place)));
    }

    /// Of that lane's piece. Its index is read from the home of the vector of indices.
    fn piece(&mut self, pieces: &Pieces, lane: usize) -> Memory<Temp> {
        let Pieces { pointer, lane_stride, .. } = *pieces;
        let index = pointer.index.map(|(index, scale)| {
            let (is_vector, index) = (self.kind(index).is_vector(), self.temp(index));
            let own = Operand::Memory(Memory::at(Base::Home(index), 4 * lane as i32));
            (if is_vector { self.general(Instruction::unary(MOVSXD, 8, own)) } else { index }, scale)
        });
        Memory {
            index,
            ..Memory::at(Base::Register(self.temp(pointer.base)), pointer.displacement + lane as i32 * lane_stride)
        }
    }

    fn read_piece(&mut self, bytes: u8, place: Memory<Temp>) -> Temp {
        self.vector(Instruction::unary(partial(MOVUPS, bytes), 16, Operand::Memory(place)))
    }

    /// Four words, from the pieces of these lanes.
    fn gather_four(&mut self, pieces: &Pieces, lanes: &[usize]) -> Temp {
        let first = self.piece(pieces, lanes[0]);
        let first = self.read_piece(4 * pieces.words, first);
        (1..).zip(&lanes[1..]).fold(first, |so_far, (word, &lane)| {
            let place = Operand::Memory(self.piece(pieces, lane));
            self.vector(match pieces.words {
                1 => Instruction::binary(INSERTPS, 16, so_far, place).with_byte(word << 4),
                _ => Instruction::binary(MOVHPS, 16, so_far, place),
            })
        })
    }

    pub(super) fn gather(&mut self, pieces: &Pieces) -> Temp {
        let lanes: Vec<usize> = pieces.lanes(self.width).collect();
        let mut fours = lanes.chunks(4 / usize::from(pieces.words));
        let first = self.gather_four(pieces, fours.next().expect("a vector has four words"));
        (1..).zip(fours).fold(first, |so_far, (position, lanes)| {
            let four = if let [lane] = lanes {
                Operand::Memory(self.piece(pieces, *lane))
            } else {
                self.gather_four(pieces, lanes).into()
            };
            self.vector(Instruction::binary(INSERTF128, self.vector_bytes(), so_far, four).with_byte(position))
        })
    }

    pub(super) fn scatter(&mut self, pieces: &Pieces, value: Value, adds: bool) {
        let (ty, bytes, value) = (self.kind(value).ty(), 4 * pieces.words, self.temp(value));
        self.flush(Some(pieces.pointer.region));
        let floats = Floats { is_double: ty == Ty::F64, is_scalar: u64::from(bytes) == ty.bytes() };
        let add = if ty.is_float() { floats.form(ADDPS) } else { PADDD };
        for (offset, lane) in (0..).step_by(bytes.into()).zip(pieces.lanes(self.width)) {
            let place = self.piece(pieces, lane);
            let mut piece = self.read_piece(bytes, Memory::at(Base::Home(value), offset));
            if adds {
                let reads_as_much = bytes == 16 || (ty.is_float() && floats.is_scalar);
                let before = if reads_as_much { Operand::Memory(place) } else { self.read_piece(bytes, place).into() };
                piece = self.vector(Instruction::binary(add, 16, piece, before));
            }
            self.emit(write(partial(STOREUPS, bytes), 16, piece, place));
        }
    }

    pub(super) fn atomic_add(&mut self, pointer: &Pointer, term: Value) -> Temp {
        let (place, term) = (self.memory(pointer), self.temp(term));
        self.general(Instruction::onto(LOCK_XADD, 4, term, Operand::Memory(place)))
    }

    pub(super) fn compare_exchange(
        &mut self,
        pointer: &Pointer,
        expected: Value,
        new: Value,
        small: Option<Small>,
    ) -> Temp {
        let size = small.map_or(self.kind(new).lane_bytes(), Small::bytes) as u8;
        let (place, expected, new) = (self.memory(pointer), self.temp(expected), self.temp(new));
        self.emit(Instruction::new(MOV, 8, Field::Fixed(RAX), Operand::Any(expected)));
        self.emit(write(if size == 1 { LOCK_CMPXCHG_BYTE } else { LOCK_CMPXCHG }, size, new, place));
        self.general(Instruction::unary(MOV, 8, Operand::Field(Field::Fixed(RAX))))
    }
}
