//! Moving words between the lanes of vectors.

use vortica_ir::Ty;

use super::Selector;
use crate::vector::{Kind, Value};
use crate::x86::machine::{Base, Instruction, Memory, Operand, Shape, Temp};
use crate::x86::opcodes::*;

/// In a shuffle of bytes, it gives zero.
const NO_BYTE: u8 = 0x80;

/// Two bits for each of four words.
fn quartet(words: [usize; 4]) -> u8 {
    words.iter().rev().fold(0, |bits, word| bits << 2 | (word % 4) as u8)
}

impl Selector<'_> {
    /// `word` gives, for each word of the result, its position among those of `a` and `b`.
    pub(super) fn shuffle(&mut self, a: Temp, b: Temp, word: impl Fn(usize) -> usize) -> Temp {
        let (bytes, width) = (self.vector_bytes(), self.width);
        let source = |k: usize| if word(k) < width { a } else { b };
        let has_one_source = (0..width).all(|k| source(k) == source(0));
        if has_one_source && (0..width).all(|k| word(k) % width == k) {
            return source(0);
        }
        // The fastest instructions do the same within each four words.
        let first: [usize; 4] = std::array::from_fn(|k| word(k) % width);
        if (0..width)
            .all(|k| source(k) == source(k % 4) && first[k % 4] < 4 && word(k) % width == first[k % 4] + k / 4 * 4)
        {
            let [w, x, y, z] = std::array::from_fn(source);
            match first {
                _ if w == x && y == z => {
                    return self
                        .vector(Instruction::binary(SHUFPS, bytes, w, Operand::Any(y)).with_byte(quartet(first)));
                }
                [0, 0, 1, 1] if w == y && x == z => {
                    return self.vector(Instruction::binary(UNPCKLPS, bytes, w, Operand::Any(x)));
                }
                [2, 2, 3, 3] if w == y && x == z => {
                    return self.vector(Instruction::binary(UNPCKHPS, bytes, w, Operand::Any(x)));
                }
                _ => {}
            }
        }
        if self.is_evex && !has_one_source {
            let index = self.constant(Shape::vector(bytes), |k| word(k) as u32);
            return self
                .vector(Instruction { tied: Some(a), ..Instruction::binary(PERMT2PS, bytes, index, Operand::Any(b)) });
        }
        if !self.is_evex && word(0) < 2 && (0..width).all(|k| word(k) == word(0) + 2 * k) {
            let pairs =
                Instruction::binary(SHUFPS, bytes, a, Operand::Any(b)).with_byte(quartet(std::array::from_fn(&word)));
            let pairs = self.vector(pairs);
            return self.vector(Instruction::unary(PERMPD, bytes, pairs).with_byte(quartet([0, 2, 1, 3])));
        }
        let mut moved = |from: Temp| {
            if (0..width).all(|k| source(k) != from || word(k) % width == k) {
                return from;
            }
            let index = self.constant(Shape::vector(bytes), |k| word(k) as u32);
            self.permute(from, index)
        };
        if has_one_source {
            return moved(source(0));
        }
        let (from_a, from_b, takes_b) = (moved(a), moved(b), (0..width).map(|k| u8::from(word(k) >= width) << k).sum());
        self.vector(Instruction::binary(BLENDPS, bytes, from_a, Operand::Any(from_b)).with_byte(takes_b))
    }

    pub(super) fn permute(&mut self, table: Temp, index: Temp) -> Temp {
        self.vector(match self.vector_bytes() {
            16 => Instruction::binary(PERMILPS, 16, table, Operand::Any(index)),
            bytes => Instruction::binary(PERMPS, bytes, index, Operand::Any(table)),
        })
    }

    pub(super) fn upper_half(&mut self, a: Temp) -> Temp {
        let bytes = self.vector_bytes();
        let instruction = match bytes {
            16 => Instruction::binary(SHUFPS, bytes, a, a).with_byte(quartet([2, 3, 2, 3])),
            _ => Instruction::outward(if bytes == 32 { EXTRACTF128 } else { EXTRACTF256 }, bytes, a).with_byte(1),
        };
        self.define(Shape::vector(bytes / 2), instruction)
    }

    pub(super) fn join_halves(&mut self, low: Temp, high: Temp) -> Temp {
        let (opcode, byte) = match self.vector_bytes() {
            16 => (SHUFPS, quartet([0, 1, 0, 1])),
            32 => (INSERTF128, 1),
            _ => (INSERTF256, 1),
        };
        self.vector(Instruction::binary(opcode, self.vector_bytes(), low, Operand::Any(high)).with_byte(byte))
    }

    /// The low `size` bytes of each word, side by side.
    pub(super) fn pack(&mut self, words: Temp, size: u8) -> Temp {
        let bytes = self.vector_bytes();
        if self.is_evex {
            return self.define(
                Shape::vector(bytes / 4 * size),
                Instruction::outward(if size == 1 { PMOVDB } else { PMOVDW }, bytes, words),
            );
        }
        let byte = |k: u8| if k < 4 * size { k / size * 4 + k % size } else { NO_BYTE };
        let pattern = self.constant(Shape::vector(bytes), |word| {
            u32::from_le_bytes([0, 1, 2, 3].map(|k| byte(word as u8 % 4 * 4 + k)))
        });
        let (fours, size, width) = (
            self.vector(Instruction::binary(PSHUFB, bytes, words, Operand::Any(pattern))),
            usize::from(size),
            self.width,
        );
        if width == 4 { fours } else { self.shuffle(fours, fours, |word| (word / size * 4 + word % size) % width) }
    }

    pub(super) fn splat_general(&mut self, number: Temp) -> Temp {
        if self.is_evex {
            return self.vector(Instruction::unary(PBROADCASTD_GENERAL, self.vector_bytes(), number));
        }
        let first = self.vector(Instruction::unary(MOVD, 16, Operand::Any(number)));
        self.vector(Instruction::unary(BROADCASTSS, self.vector_bytes(), first))
    }

    pub(super) fn splat(&mut self, a: Value) -> Temp {
        let (ty, bytes, scalar) = (self.kind(a).ty(), self.vector_bytes(), self.operand(a));
        let opcode = match (ty, scalar) {
            (Ty::Bool, Operand::Any(number)) => return self.splat_mask(number),
            (Ty::I32 | Ty::U32, Operand::Any(number)) => return self.splat_general(number),
            (Ty::F64, _) if bytes == 16 => MOVDDUP,
            (Ty::F64, _) => BROADCASTSD,
            _ => BROADCASTSS,
        };
        self.vector(Instruction::unary(opcode, bytes, scalar))
    }

    /// It is read from the vector's home.
    pub(super) fn lane(&mut self, vector: Value, lane: Value) -> Temp {
        let (kind, mut whole) = (self.kind(vector), self.temp(vector));
        // The address of a constant takes no index.
        if self.program.constants[whole.index()].is_some() {
            whole = self.vector(Instruction::unary(MOVUPS, self.vector_bytes(), Operand::Any(whole)));
        }
        let mut place = Memory::at(Base::Home(whole), 0);
        match self.bits_of(lane) {
            Some(lane) => place.displacement = (lane * kind.lane_bytes()) as i32,
            None => place.index = Some((self.temp(lane), kind.lane_bytes() as u8)),
        }
        self.read(Kind::Scalar(kind.ty()), place)
    }
}
