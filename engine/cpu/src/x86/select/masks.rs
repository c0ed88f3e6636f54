//! Masks, and the comparisons and choices that make and take them.
//!
//! With AVX-512 a mask has a bit for each lane, and zeros above. With AVX2 it is a vector whose lanes are all ones or
//! all zeros.

use vortica_ir::{BinaryOp, Ty, UnaryOp};

use super::{Selector, is_comparison};
use crate::vector::{Kind, Op, Value};
use crate::x86::machine::{Condition, Field, Instruction, Operand, Shape, Temp};
use crate::x86::opcodes::*;

/// As a comparison's immediate.
#[derive(Clone, Copy)]
pub(super) enum Predicate {
    Equal = 0,
    Less = 1,
    LessOrEqual = 2,
    NotEqual = 4,
}

impl Selector<'_> {
    pub(super) fn mask_constant(&mut self, kind: Kind, is_set: impl Fn(usize) -> bool) -> Temp {
        let (lanes, width) = (kind.lanes(self.width), self.width);
        if self.is_evex {
            return self.repeated(Shape::MASK, (0..lanes).map(|lane| u64::from(is_set(lane)) << lane).sum());
        }
        self.constant(self.shape(kind), |word| if is_set(word * lanes / width) { u32::MAX } else { 0 })
    }

    /// Gives a mask from an instruction on vectors of its own length.
    fn mask(&mut self, instruction: Instruction) -> Temp {
        if self.is_evex { self.define(Shape::MASK, instruction) } else { self.vector(instruction) }
    }

    fn logic(&mut self, [on_bits, on_vectors]: [Opcode; 2], a: Temp, b: Temp) -> Temp {
        self.mask(match self.is_evex {
            true => Instruction::binary(on_bits, 32, a, b),
            false => {
                Instruction::binary(on_vectors, self.vector_bytes(), a, Operand::Any(b)).commuting(on_vectors != ANDNPS)
            }
        })
    }

    fn invert(&mut self, mask: Temp) -> Temp {
        let all = self.mask_constant(Kind::MASK, |_| true);
        self.logic([KXOR, XORPS], mask, all)
    }

    pub(super) fn mask_not(&mut self, a: Value) -> Temp {
        let a = self.temp(a);
        self.invert(a)
    }

    pub(super) fn mask_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Temp {
        for (a, b) in [(a, b), (b, a)].into_iter().filter(|_| op == BinaryOp::And) {
            match self.foldable(b) {
                Some(&Op::Unary(UnaryOp::Not, inverse)) => {
                    self.fold(b);
                    let (inverse, a) = (self.temp(inverse), self.temp(a));
                    return self.logic([KANDN, ANDNPS], inverse, a);
                }
                Some(&Op::Binary(op, left, right)) if self.is_evex && is_comparison(op) => {
                    self.fold(b);
                    let within = self.temp(a);
                    return self.compare(op, left, right, Some(within));
                }
                _ => {}
            }
        }
        let opcodes = match op {
            BinaryOp::And => [KAND, ANDPS],
            BinaryOp::Or => [KOR, ORPS],
            _ => [KXOR, XORPS],
        };
        let (a, b) = (self.temp(a), self.temp(b));
        self.logic(opcodes, a, b)
    }

    pub(super) fn compare_floats(
        &mut self,
        how: Predicate,
        is_double: bool,
        bytes: u8,
        a: Temp,
        b: Operand,
        mask: Option<Temp>,
    ) -> Temp {
        let opcode = Floats { is_double, is_scalar: false }.form(CMPPS);
        self.mask(Instruction { mask, ..Instruction::binary(opcode, bytes, a, b).with_byte(how as u8) })
    }

    /// Of vectors, or of scalar floats. With AVX-512 it can be `within` another mask.
    pub(super) fn compare(&mut self, op: BinaryOp, a: Value, b: Value, within: Option<Temp>) -> Temp {
        let how = match op {
            BinaryOp::Eq => Predicate::Equal,
            BinaryOp::Ne => Predicate::NotEqual,
            BinaryOp::Le => Predicate::LessOrEqual,
            _ => Predicate::Less,
        };
        let (ty, bytes, left) = (self.kind(a).ty(), self.bytes(self.kind(a)), self.temp(a));
        let is_signed = ty == Ty::I32 && op != BinaryOp::Below;
        if !ty.is_float() && !self.is_evex {
            return self.compare_by_avx2(how, is_signed, left, b);
        }
        let right = self.packed_operand(b);
        if ty.is_float() {
            return self.compare_floats(how, ty == Ty::F64, bytes, left, right, within);
        }
        let compare = Instruction::binary(if is_signed { PCMPD } else { PCMPUD }, bytes, left, right);
        self.mask(Instruction { mask: within, ..compare.with_byte(how as u8) })
    }

    /// It has only "equal" and a signed "greater".
    fn compare_by_avx2(&mut self, how: Predicate, is_signed: bool, a: Temp, b: Value) -> Temp {
        let (how, b) = match (how, self.bits_of(b)) {
            (Predicate::Less, Some(size @ 1..)) if !is_signed => {
                (Predicate::LessOrEqual, self.splat_constant(self.kind(b), size - 1))
            }
            _ => (how, self.temp(b)),
        };
        let bytes = self.vector_bytes();
        let mut apply =
            |opcode: Opcode, a: Temp, b: Temp| self.vector(Instruction::binary(opcode, bytes, a, Operand::Any(b)));
        let (mask, is_inverse) = match (how, is_signed) {
            (Predicate::Equal, _) => (apply(PCMPEQD, a, b), false),
            (Predicate::NotEqual, _) => (apply(PCMPEQD, a, b), true),
            (Predicate::Less, true) => (apply(PCMPGTD, b, a), false),
            (Predicate::LessOrEqual, true) => (apply(PCMPGTD, a, b), true),
            (Predicate::Less | Predicate::LessOrEqual, false) => {
                let is_strict = matches!(how, Predicate::Less);
                let extreme = apply(if is_strict { PMAXUD } else { PMINUD }, a, b);
                (apply(PCMPEQD, extreme, a), is_strict)
            }
        };
        if is_inverse { self.invert(mask) } else { mask }
    }

    /// `a` in the lanes of `mask`, and `b` in the others.
    pub(super) fn blend(&mut self, mask: Temp, is_double: bool, bytes: u8, a: Operand, b: Temp) -> Temp {
        let opcode = if !self.is_evex {
            BLENDVPS
        } else if is_double {
            BLENDMPD
        } else {
            BLENDMPS
        };
        self.vector(Instruction { mask: Some(mask), ..Instruction::binary(opcode, bytes, b, a) })
    }

    /// Of vectors, or of scalar floats.
    pub(super) fn select(&mut self, cond: Value, a: Value, b: Value) -> Temp {
        let kind = self.kind(a);
        let mask = match self.definitions[cond.index()] {
            Some(&Op::Unary(UnaryOp::Not, inverse)) if !kind.is_vector() || self.foldable(cond).is_some() => {
                self.fold(cond);
                return self.select(inverse, b, a);
            }
            _ if kind.is_vector() => self.temp(cond),
            Some(&Op::Binary(op, left, right)) if is_comparison(op) && self.kind(left) == kind => {
                self.compare(op, left, right, None)
            }
            _ => {
                let number = self.temp(cond);
                let ones = self.negate(8, number);
                self.mask(Instruction::unary(if self.is_evex { KMOV_IN } else { MOVQ }, 16, ones))
            }
        };
        if !self.is_evex && self.bits_of(b) == Some(0) {
            let a = self.packed_operand(a);
            return self.vector(Instruction::binary(ANDPS, self.bytes(kind), mask, a));
        }
        let (b, a) = (self.temp(b), self.packed_operand(a));
        self.blend(mask, kind.ty() == Ty::F64, self.bytes(kind), a, b)
    }

    pub(super) fn splat_mask(&mut self, number: Temp) -> Temp {
        let ones = self.negate(4, number);
        if !self.is_evex {
            return self.splat_general(ones);
        }
        let bits = self.arithmetic_with(AND, 4, ones, (1 << self.width) - 1);
        self.mask(Instruction::unary(KMOV_IN, 16, bits))
    }

    pub(super) fn bits(&mut self, mask: Temp) -> Temp {
        let bytes = self.program.shapes[mask.index()].bytes;
        self.general(Instruction::unary(if self.is_evex { KMOV_OUT } else { MOVMSKPS }, bytes, mask))
    }

    pub(super) fn test_any(&mut self, mask: Value) -> Condition {
        let (mask, (opcode, bytes)) =
            (self.temp(mask), if self.is_evex { (KORTEST, 16) } else { (TESTPS, self.vector_bytes()) });
        self.emit(Instruction::new(opcode, bytes, Field::Register(mask), mask));
        Condition::NOT_EQUAL
    }

    pub(super) fn test_all(&mut self, mask: Value) -> Condition {
        if self.width == 16 {
            self.test_any(mask);
            return Condition::BELOW;
        }
        let mask = self.temp(mask);
        let bits = self.bits(mask);
        self.compare_with(4, bits, (1 << self.width) - 1);
        Condition::EQUAL
    }

    /// What lies above the lower half's bits does no harm, as such a mask is never tested.
    pub(super) fn widen_mask(&mut self, a: Value, is_upper: bool) -> Temp {
        let (mask, first) = (self.temp(a), usize::from(is_upper) * self.width / 2);
        match (self.is_evex, is_upper) {
            (false, _) => self.shuffle(mask, mask, |word| first + word / 2),
            (true, false) => mask,
            (true, true) => self.mask(Instruction::unary(KSHIFTR, 16, mask).with_byte(first as u8)),
        }
    }

    pub(super) fn narrow_masks(&mut self, low: Value, high: Value) -> Temp {
        let (low, high) = (self.temp(low), self.temp(high));
        if !self.is_evex {
            return self.shuffle(low, high, |word| 2 * word);
        }
        let raised = self.mask(Instruction::unary(KSHIFTL, 16, high).with_byte(self.width as u8 / 2));
        self.logic([KOR, ORPS], low, raised)
    }
}
