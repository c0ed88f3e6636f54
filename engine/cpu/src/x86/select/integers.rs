//! Vectors of integers.

use vortica_ir::{BinaryOp, Ty, UnaryOp};

use super::Selector;
use crate::vector::Value;
use crate::x86::machine::{Field, Instruction, Operand, Temp};
use crate::x86::opcodes::*;

impl Selector<'_> {
    pub(super) fn integer_unary(&mut self, op: UnaryOp, a: Value) -> Temp {
        let (kind, bytes, operand) = (self.kind(a), self.vector_bytes(), self.operand(a));
        let instruction = match op {
            UnaryOp::Abs => Instruction::unary(PABSD, bytes, operand),
            UnaryOp::Neg => Instruction::binary(PSUBD, bytes, self.splat_constant(kind, 0), operand),
            UnaryOp::Not => {
                Instruction::binary(XORPS, bytes, self.splat_constant(kind, u32::MAX.into()), operand).commuting(true)
            }
            _ => unreachable!("the vector IR has no {op:?} of these"),
        };
        self.vector(instruction)
    }

    pub(super) fn integer_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Temp {
        use BinaryOp::*;
        let opcode = match (op, self.kind(a).ty()) {
            (Shl | Shr, _) => return self.shift(op, a, b),
            (Add, _) => PADDD,
            (Sub, _) => PSUBD,
            (Mul, _) => PMULLD,
            (Min, Ty::I32) => PMINSD,
            (Min, _) => PMINUD,
            (Max, Ty::I32) => PMAXSD,
            (Max, _) => PMAXUD,
            (And, _) => ANDPS,
            (Or, _) => ORPS,
            (Xor, _) => XORPS,
            _ => unreachable!("the vector IR has no {op:?} of these"),
        };
        let (a, b) = self.operands(a, b, op != Sub);
        self.vector(Instruction::binary(opcode, self.vector_bytes(), a, b).commuting(op != Sub))
    }

    fn shift(&mut self, op: BinaryOp, a: Value, count: Value) -> Temp {
        let (digit, by_scalar, by_lanes) = match (op, self.kind(a).ty()) {
            (BinaryOp::Shl, _) => (6, PSLLD, PSLLVD),
            (_, Ty::I32) => (4, PSRAD, PSRAVD),
            _ => (2, PSRLD, PSRLVD),
        };
        let (bytes, a) = (self.vector_bytes(), self.temp(a));
        if let Some(count) = self.bits_of(count) {
            let shift = Instruction::new(PSHIFTD_IMMEDIATE, bytes, Field::Fixed(digit), a).with_byte(count as u8 & 31);
            return self.vector(Instruction { vvvv: Field::Result, ..shift });
        }
        let (kind, count) = (self.kind(count), self.temp(count));
        let (opcode, count) = if kind.is_vector() {
            let most = Operand::Any(self.splat_constant(kind, 31));
            (by_lanes, self.vector(Instruction::binary(ANDPS, bytes, count, most)))
        } else {
            let count = self.arithmetic_with(AND, 4, count, 31);
            (by_scalar, self.vector(Instruction::unary(MOVD, 16, count)))
        };
        self.vector(Instruction::binary(opcode, bytes, a, count))
    }

    /// The processor multiplies only the even lanes.
    pub(super) fn multiply_high(&mut self, a: Value, b: Value) -> Temp {
        let (bytes, width, factors) = (self.vector_bytes(), self.width, [self.temp(a), self.temp(b)]);
        let mut odd_lanes = factors;
        for (factor, value) in odd_lanes.iter_mut().zip([a, b]) {
            if self.bits_of(value).is_none() {
                *factor = self.shuffle(*factor, *factor, |word| word | 1);
            }
        }
        let [even, odd] =
            [factors, odd_lanes].map(|[a, b]| self.vector(Instruction::binary(PMULUDQ, bytes, a, Operand::Any(b))));
        self.shuffle(even, odd, |word| word % 2 * width + (word | 1))
    }
}
