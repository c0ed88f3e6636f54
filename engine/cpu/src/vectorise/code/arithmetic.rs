//! The IR's operations on numbers.

use vortica_ir::BinaryOp::{self, *};
use vortica_ir::{Const, Ty, UnaryOp};

use super::{Code, Parts, vectors_a_group};
use crate::vector::Value;
use crate::vector::{Kind, Op};

/// Newton's step makes an estimate of a root exact if it has this many bits. Heron's needs fewer, and a division.
const NEWTON_BITS: u32 = 14;

impl Code {
    pub fn unary(&mut self, op: UnaryOp, a: &[Value]) -> Parts {
        let is_vector = self.groups(a) > 0;
        match op {
            // It takes no instruction, but what is computed from it is not shared.
            UnaryOp::Fence => a.iter().map(|&part| self.b.pure(self.b.kind(part), Op::Cast(part))).collect(),
            UnaryOp::Convert(to) => self.convert(a, to),
            UnaryOp::Bitcast(to) => self.cast(a, to),
            UnaryOp::Rsqrt => self.inverse_root(a),
            UnaryOp::RoundToHalf => {
                let bits = self.encode_halves(a);
                self.decode_halves(&bits)
            }
            UnaryOp::HighWord | UnaryOp::LowWord if is_vector => {
                let parity = usize::from(op == UnaryOp::HighWord);
                a.chunks(2).map(|pair| self.every_other(pair[0], pair[1], parity)).collect()
            }
            UnaryOp::CountOnes if is_vector => self.count_ones(a),
            _ => self.map(op, a),
        }
    }

    /// A shift's count may be a scalar for all lanes.
    pub fn binary(&mut self, op: BinaryOp, a: &[Value], b: &[Value]) -> Parts {
        match op {
            Min | Max if self.ty(a).is_float() => self.extreme(op, a, b),
            FloorDiv => self.quotient(a, b),
            FloorMod => unreachable!("expanded by `specialise`"),
            First => {
                let is_set = self.zip_with(Ne, a, 0.0);
                self.blend(&is_set, a, b)
            }
            FromWords if self.groups(a) > 0 => {
                a.iter().zip(b).flat_map(|(&high, &low)| self.interleave(Ty::F64, low, high)).collect()
            }
            _ => self.zip(op, a, b),
        }
    }

    pub fn multiply_add(&mut self, [a, b, c]: [&[Value]; 3], negates_product: bool, negates_addend: bool) -> Parts {
        let op = |k: usize| Op::MultiplyAdd { operands: [a[k], b[k], c[k]], negates_product, negates_addend };
        (0..a.len()).map(|k| self.b.pure(self.b.kind(a[k]), op(k))).collect()
    }

    /// Combines all lanes into a scalar.
    pub fn reduce(&mut self, op: BinaryOp, parts: &[Value]) -> Value {
        let (ty, width) = (self.ty(parts), self.width());
        if self.groups(parts) == 0 {
            return parts[0];
        }
        // Vectors of `f64` are compared in pairs.
        let pair = |vector: Value| Parts::from_elem(vector, vectors_a_group(ty));
        let mut total = parts[1..].iter().fold(parts[0], |a, &b| self.binary(op, &pair(a), &pair(b))[0]);
        let mut distance = width / 2;
        while distance >= vectors_a_group(ty) {
            let other = self.b.shuffle(ty, total, total, |word| word ^ distance);
            total = self.binary(op, &pair(total), &pair(other))[0];
            distance /= 2;
        }
        let first = self.b.scalar(0);
        self.b.lane(total, first)
    }

    fn constant_of(&self, parts: &[Value]) -> Option<Const> {
        let bits = self.b.bits_of(parts[0]).filter(|_| parts.iter().all(|&part| part == parts[0]))?;
        Some(Const { ty: self.ty(parts), bits })
    }

    /// The lesser or the greater of floats, and NaN if either is. A constant needs no test for that.
    fn extreme(&mut self, op: BinaryOp, a: &[Value], b: &[Value]) -> Parts {
        match [a, b].map(|parts| self.constant_of(parts).map(Const::as_f64).filter(|value| !value.is_nan())) {
            [Some(_), _] => self.zip(op, a, b),
            [_, Some(constant)] if constant != 0.0 => self.zip(op, b, a),
            // Of two zeros it must give the second, and adding that takes the sign off the first.
            [_, Some(zero)] if zero.is_sign_positive() => {
                let chosen = self.zip(op, b, a);
                self.zip(Add, &chosen, b)
            }
            _ => {
                let keep_nan = |(&a, &b): (&Value, &Value)| {
                    let (is_nan, chosen) = (self.b.binary(Ne, a, a), self.b.binary(op, a, b));
                    self.b.select(is_nan, a, chosen)
                };
                a.iter().zip(b).map(keep_nan).collect()
            }
        }
    }

    /// A processor's estimate and one step toward the root take a fraction of the time of a root and a division, and
    /// are as good within a last place.
    fn inverse_root(&mut self, x: &[Value]) -> Parts {
        let one = self.number(1.0, x);
        let Some(bits) = self.b.features.rsqrt_bits.filter(|_| self.ty(x) == Ty::F32) else {
            let root = self.map(UnaryOp::Sqrt, x);
            return self.zip(Div, &one, &root);
        };
        let estimate = self.map(UnaryOp::Rsqrt, x);
        let root = self.zip(Mul, x, &estimate);
        let half = self.number(0.5, x);
        // At 0 and at infinity the estimate is right, and `root` is NaN, which a minimum drops.
        if bits < NEWTON_BITS {
            let root = self.zip_with(Min, &root, f64::INFINITY);
            let other = self.zip(Div, &half, &root);
            return self.multiply_add([&half, &estimate, &other], false, false);
        }
        let error = self.multiply_add([&root, &estimate, &one], true, false);
        let (error, step) = (self.zip(Min, &error, &one), self.zip(Mul, &estimate, &half));
        self.multiply_add([&step, &error, &estimate], false, false)
    }

    /// Of `u32`, by a divisor that is not zero.
    fn quotient(&mut self, a: &[Value], b: &[Value]) -> Parts {
        match self.constant_of(b).map(|divisor| divisor.bits) {
            Some(divisor) if divisor.is_power_of_two() => self.zip_with(Shr, a, divisor.ilog2().into()),
            // Granlund and Montgomery's multiplier.
            Some(divisor) => {
                let bits = divisor.ilog2() + 1;
                let factor = self.constant(((((1 << bits) - divisor) << 32) / divisor + 1) as u32, a);
                let multiply = |&part: &Value| self.b.pure(self.b.kind(part), Op::MultiplyHigh(part, factor[0]));
                let high: Parts = a.iter().map(multiply).collect();
                let rest = self.zip(Sub, a, &high);
                let half = self.zip_with(Shr, &rest, 1.0);
                let sum = self.zip(Add, &high, &half);
                self.zip_with(Shr, &sum, (bits - 1).into())
            }
            None if self.b.kind(a[0]) == Kind::Scalar(Ty::U32) => self.zip(FloorDiv, a, b),
            // An `f64` is too fine to round up to the next integer.
            None => {
                let (a, b) = (self.convert(a, Ty::F64), self.convert(b, Ty::F64));
                let quotient = self.zip(Div, &a, &b);
                self.convert(&quotient, Ty::U32)
            }
        }
    }

    fn count_ones(&mut self, a: &[Value]) -> Parts {
        let mut counts: Parts = a.into();
        for (shift, mask) in [(1, 0x5555_5555u32), (2, 0x3333_3333), (4, 0x0f0f_0f0f)] {
            let upper = self.zip_with(Shr, &counts, shift.into());
            let [lower, upper] = [counts, upper].map(|parts| self.zip_with(And, &parts, mask.into()));
            counts = self.zip(Add, &lower, &upper);
        }
        let sums = self.zip_with(Mul, &counts, 0x0101_0101.into());
        self.zip_with(Shr, &sums, 24.0)
    }
}
