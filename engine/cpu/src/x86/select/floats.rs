//! Floats, and conversions from and to them. A scalar is the first lane of a short vector, whose others hold anything.

use vortica_ir::{BinaryOp, Ty, UnaryOp};

use super::Selector;
use super::masks::Predicate;
use crate::vector::{Kind, Value};
use crate::x86::machine::{Condition, Field, Freedom, Instruction, Operand, Shape, Temp};
use crate::x86::opcodes::*;

/// In a rounding's immediate: it raises no exception.
const QUIETLY: u8 = 8;
pub(super) const TO_NEAREST: u8 = 0;

impl Selector<'_> {
    pub(super) fn floats(&self, kind: Kind) -> Floats {
        Floats { is_double: kind.ty() == Ty::F64, is_scalar: !kind.is_vector() }
    }

    /// For an instruction that has only a form for vectors.
    pub(super) fn packed_operand(&mut self, value: Value) -> Operand {
        if self.kind(value).is_vector() { self.operand(value) } else { Operand::Any(self.temp(value)) }
    }

    pub(super) fn float_unary(&mut self, op: UnaryOp, a: Value) -> Temp {
        let kind = self.kind(a);
        let (bytes, packed) = (self.bytes(kind), Floats { is_scalar: false, ..self.floats(kind) });
        let sign = 1 << (8 * kind.lane_bytes() - 1);
        let instruction = match op {
            UnaryOp::Neg | UnaryOp::Abs => {
                let (opcode, bits) = if op == UnaryOp::Neg { (XORPS, sign) } else { (ANDPS, sign - 1) };
                Instruction::binary(opcode, bytes, self.temp(a), Operand::Any(self.splat_constant(kind, bits)))
                    .commuting(true)
            }
            // The form for scalars takes no longer for what the other lanes hold.
            UnaryOp::Sqrt if !kind.is_vector() => {
                let a = self.temp(a);
                Instruction::binary(self.floats(kind).form(SQRTPS), bytes, a, a)
            }
            UnaryOp::Sqrt => Instruction::unary(packed.form(SQRTPS), bytes, self.operand(a)),
            UnaryOp::Rsqrt => {
                Instruction::unary(if self.is_evex { RSQRT14PS } else { RSQRTPS }, bytes, self.packed_operand(a))
            }
            UnaryOp::HighWord | UnaryOp::LowWord => {
                let a = self.temp(a);
                let bits = self.general(Instruction::outward(
                    if op == UnaryOp::HighWord { MOVQ_OUT } else { MOVD_OUT },
                    16,
                    a,
                ));
                return if op == UnaryOp::HighWord { self.shift_by(SHR, 8, bits, 32) } else { bits };
            }
            _ => {
                let modes = [UnaryOp::Round, UnaryOp::Floor, UnaryOp::Ceil, UnaryOp::Trunc];
                let mode = modes.iter().position(|&mode| mode == op).expect("the rest are roundings") as u8;
                let opcode = if packed.is_double { ROUNDPD } else { ROUNDPS };
                Instruction::unary(opcode, bytes, self.packed_operand(a)).with_byte(QUIETLY | mode)
            }
        };
        self.vector(instruction)
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Temp {
        let opcode = match op {
            BinaryOp::Add => ADDPS,
            BinaryOp::Sub => SUBPS,
            BinaryOp::Mul => MULPS,
            BinaryOp::Div => DIVPS,
            BinaryOp::Min => MINPS,
            BinaryOp::Max => MAXPS,
            _ => unreachable!("{op:?} takes no float"),
        };
        let (kind, commutes) = (self.kind(a), matches!(op, BinaryOp::Add | BinaryOp::Mul));
        let (a, b) = self.operands(a, b, commutes);
        self.vector(Instruction::binary(self.floats(kind).form(opcode), self.bytes(kind), a, b).commuting(commutes))
    }

    pub(super) fn multiply_add(&mut self, [a, b, c]: [Value; 3], negates_product: bool, negates_addend: bool) -> Temp {
        let (kind, addend) = (self.kind(a), self.temp(c));
        let ((a, b), opcode) =
            (self.operands(a, b, true), self.floats(kind).multiply_add(negates_product, negates_addend));
        let product = Instruction::binary(opcode, self.bytes(kind), a, b);
        self.vector(Instruction { tied: Some(addend), freedom: Freedom::MultiplyAdd, ..product })
    }

    pub(super) fn test_floats(&mut self, op: BinaryOp, a: Value, b: Value) -> Condition {
        if matches!(op, BinaryOp::Eq | BinaryOp::Ne) {
            let mask = self.compare(op, a, b, None);
            let bits = self.bits(mask);
            self.arithmetic_with(AND, 4, bits, 1);
            return Condition::NOT_EQUAL;
        }
        // With the operands this way round, a NaN meets neither condition.
        let (opcode, a, b) = (if self.kind(a).ty() == Ty::F64 { UCOMISD } else { UCOMISS }, self.temp(a), self.temp(b));
        self.emit(Instruction::new(opcode, 16, Field::Register(b), Operand::Any(a)));
        if op == BinaryOp::Lt { Condition::ABOVE } else { Condition::ABOVE_OR_EQUAL }
    }

    /// Between types with as many lanes.
    pub(super) fn convert(&mut self, a: Value, to: Ty) -> Temp {
        let (kind, mut temp) = (self.kind(a), self.temp(a));
        if kind.ty() == Ty::Bool {
            return temp;
        }
        if kind == Kind::Scalar(Ty::I32) {
            temp = self.vector(Instruction::unary(MOVD, 16, temp));
        }
        let converted = self.convert_lanes(temp, self.bytes(kind).max(16), kind.ty(), to);
        if to == Ty::I32 && !kind.is_vector() {
            self.general(Instruction::outward(MOVD_OUT, 16, converted))
        } else {
            converted
        }
    }

    /// `bytes` is the size of the wider side.
    fn convert_lanes(&mut self, mut a: Temp, bytes: u8, from: Ty, to: Ty) -> Temp {
        let (opcode, result) = match (from, to) {
            (Ty::I32, Ty::F32) => (CVTDQ2PS, bytes),
            (Ty::I32, _) => (CVTDQ2PD, bytes),
            (Ty::F32, Ty::F64) => (CVTPS2PD, bytes),
            (Ty::F64, Ty::F32) => (CVTPD2PS, bytes / 2),
            (Ty::F32, _) => (CVTTPS2DQ, bytes),
            _ => (CVTTPD2DQ, bytes / 2),
        };
        if to != Ty::I32 {
            return self.define(Shape::vector(result), Instruction::unary(opcode, bytes, Operand::Any(a)));
        }
        // The processor gives the least integer for NaN, and for all that does not fit.
        let (shape, is_double) = (Shape::vector(bytes), from == Ty::F64);
        let (is_number, zero) =
            (self.compare_floats(Predicate::Equal, is_double, bytes, a, a.into(), None), self.repeated(shape, 0));
        a = self.blend(is_number, is_double, bytes, Operand::Any(a), zero);
        if is_double {
            let greatest = Operand::Any(self.repeated(shape, f64::from(i32::MAX).to_bits()));
            a = self.vector(Instruction::binary(
                Floats { is_double, is_scalar: false }.form(MINPS),
                bytes,
                a,
                greatest,
            ));
            return self.define(Shape::vector(result), Instruction::unary(opcode, bytes, a));
        }
        let [limit, greatest] =
            [(i32::MAX as f32).to_bits(), i32::MAX as u32].map(|bits| self.constant(shape, |_| bits));
        let fits = self.compare_floats(Predicate::Less, false, bytes, a, Operand::Any(limit), None);
        let integers = self.vector(Instruction::unary(opcode, bytes, a));
        self.blend(fits, false, bytes, integers.into(), greatest)
    }

    pub(super) fn widen(&mut self, a: Value, is_upper: bool) -> Temp {
        let whole = self.temp(a);
        let half = if is_upper { self.upper_half(whole) } else { whole };
        self.convert_lanes(half, self.vector_bytes(), self.kind(a).ty(), Ty::F64)
    }

    pub(super) fn narrow(&mut self, low: Value, high: Value, to: Ty) -> Temp {
        let [low, high] = [low, high].map(|half| {
            let half = self.temp(half);
            self.convert_lanes(half, self.vector_bytes(), Ty::F64, to)
        });
        self.join_halves(low, high)
    }

    pub(super) fn encode_halves(&mut self, a: Value) -> Temp {
        let (kind, floats) = (self.kind(a), self.temp(a));
        let bytes = self.bytes(kind);
        let halves =
            self.define(Shape::vector(bytes / 2), Instruction::outward(CVTPS2PH, bytes, floats).with_byte(TO_NEAREST));
        let words = self.vector(Instruction::unary(PMOVZXWD, bytes, halves));
        if kind.is_vector() { words } else { self.general(Instruction::outward(MOVD_OUT, 16, words)) }
    }

    pub(super) fn decode_halves(&mut self, a: Value) -> Temp {
        let words = self.temp(a);
        if !self.kind(a).is_vector() {
            return self.decode_half(words);
        }
        let halves = self.pack(words, 2);
        self.vector(Instruction::unary(CVTPH2PS, self.vector_bytes(), halves))
    }

    pub(super) fn decode_half(&mut self, bits: Temp) -> Temp {
        let half = self.vector(Instruction::unary(MOVD, 16, bits));
        self.vector(Instruction::unary(CVTPH2PS, 16, half))
    }
}
