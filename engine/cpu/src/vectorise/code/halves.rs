//! Conversions between `f32` and the bits of an `f16`, from integer operations where the processor has none.

use vortica_ir::BinaryOp::*;
use vortica_ir::{Ty, UnaryOp};

use super::{Code, Parts};
use crate::vector::{Kind, Op, Value};

/// Between the biases of the two exponents, in the place of an `f32`'s.
const BIAS_GAP: f64 = (112 << 23) as f64;
/// The bits that an `f32`'s mantissa has more.
const EXTRA_BITS: f64 = 13.0;
const INFINITY: f64 = 0x7c00 as f64;
const LEAST_NORMAL: f64 = 1.0 / (1 << 14) as f64;
const LEAST_SUBNORMAL: f64 = 1.0 / (1 << 24) as f64;

impl Code {
    fn natively(&mut self, a: &[Value], op: fn(Value) -> Op, ty: Ty) -> Parts {
        let kind = if self.groups(a) > 0 { Kind::Vector(ty) } else { Kind::Scalar(ty) };
        a.iter().map(|&part| self.b.pure(kind, op(part))).collect()
    }

    pub fn encode_halves(&mut self, a: &[Value]) -> Parts {
        if self.b.features.has_halves {
            return self.natively(a, Op::ToHalf, Ty::U32);
        }
        let size = self.map(UnaryOp::Abs, a);
        let (bits, signed) = (self.cast(&size, Ty::I32), self.cast(a, Ty::I32));
        let kept = self.zip_with(Shr, &bits, EXTRA_BITS);
        let (is_odd, raised) = (self.zip_with(And, &kept, 1.0), self.zip_with(Add, &bits, 4095.0 - BIAS_GAP));
        let rounded = self.zip(Add, &raised, &is_odd);
        let normal = self.zip_with(Shr, &rounded, EXTRA_BITS);
        let normal = self.zip_with(Min, &normal, INFINITY);
        // The last place of 0.5 is the least subnormal, so adding it rounds.
        let sum = self.zip_with(Add, &size, 0.5);
        let sum = self.cast(&sum, Ty::I32);
        let (subnormal, is_subnormal) = (self.zip_with(And, &sum, 2047.0), self.zip_with(Lt, &size, LEAST_NORMAL));
        let (number, is_nan) = (self.blend(&is_subnormal, &subnormal, &normal), self.zip(Ne, a, a));
        let (nan, upper) = (self.constant(0x7e00, a), self.zip_with(Shr, &signed, 16.0));
        let (unsigned, sign) = (self.blend(&is_nan, &nan, &number), self.zip_with(And, &upper, 32768.0));
        let half = self.zip(Or, &unsigned, &sign);
        self.cast(&half, Ty::U32)
    }

    pub fn decode_halves(&mut self, bits: &[Value]) -> Parts {
        if self.b.features.has_halves {
            return self.natively(bits, Op::FromHalf, Ty::F32);
        }
        let bits = self.cast(bits, Ty::I32);
        let (size, sign) = (self.zip_with(And, &bits, 32767.0), self.zip_with(And, &bits, 32768.0));
        let (raised, is_finite) = (self.zip_with(Shl, &size, EXTRA_BITS), self.zip_with(Lt, &size, INFINITY));
        let (finite, endless) = (self.zip_with(Add, &raised, BIAS_GAP), self.zip_with(Add, &raised, 2.0 * BIAS_GAP));
        let (normal, steps) = (self.blend(&is_finite, &finite, &endless), self.convert(&size, Ty::F32));
        let subnormal = self.zip_with(Mul, &steps, LEAST_SUBNORMAL);
        let (subnormal, is_subnormal) = (self.cast(&subnormal, Ty::I32), self.zip_with(Lt, &size, 1024.0));
        let (unsigned, sign) = (self.blend(&is_subnormal, &subnormal, &normal), self.zip_with(Shl, &sign, 16.0));
        let float = self.zip(Or, &unsigned, &sign);
        self.cast(&float, Ty::F32)
    }
}
