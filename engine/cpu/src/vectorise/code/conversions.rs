//! Conversions between types, and to and from the ways in which memory holds a scalar.

use vortica_ir::BinaryOp::*;
use vortica_ir::{Const, Small, Ty, UnaryOp};

use super::{Code, Parts};
use crate::vector::{Kind, Value};

const SIGN: f64 = 2_147_483_648.0;

impl Code {
    pub fn convert(&mut self, a: &[Value], to: Ty) -> Parts {
        let is_vector = self.groups(a) > 0;
        match (self.ty(a), to) {
            (from, _) if from == to => a.into(),
            (_, Ty::Bool) => self.zip_with(Ne, a, 0.0),
            (Ty::Bool, _) if is_vector || to.is_float() => {
                let [one, zero] = [1.0, 0.0].map(|number| self.constant(Const::number(to, number), a));
                self.blend(a, &one, &zero)
            }
            (Ty::I32, Ty::U32) | (Ty::U32, Ty::I32) => self.cast(a, to),
            (Ty::U32, Ty::F32) => {
                let halves = [self.zip_with(Shr, a, 16.0), self.zip_with(And, a, 65535.0)];
                let [high, low] = halves.map(|half| self.convert_signed(&half, to));
                let high = self.zip_with(Mul, &high, 65536.0);
                self.zip(Add, &high, &low)
            }
            (Ty::U32, _) => {
                let lowered = self.zip_with(Xor, a, SIGN);
                let lowered = self.convert_signed(&lowered, to);
                self.zip_with(Add, &lowered, SIGN)
            }
            (Ty::F32 | Ty::F64, Ty::U32) => {
                let (sign, excess) = (self.number(SIGN, a), self.zip_with(Sub, a, SIGN));
                let (is_large, excess) = (self.zip(Le, &sign, a), self.convert(&excess, Ty::I32));
                let (large, small) = (self.zip_with(Xor, &excess, -SIGN), self.convert(a, Ty::I32));
                let small = self.zip_with(Max, &small, 0.0);
                let bits = self.blend(&is_large, &large, &small);
                self.cast(&bits, to)
            }
            (_, Ty::F64) if is_vector => self.widen(a, Kind::Vector(to)),
            (Ty::F64, _) if is_vector => self.narrow(a, to),
            _ => self.map(UnaryOp::Convert(to), a),
        }
    }

    fn convert_signed(&mut self, bits: &[Value], to: Ty) -> Parts {
        let signed = self.cast(bits, Ty::I32);
        self.convert(&signed, to)
    }

    /// A `bool` is stored as 0 or 1.
    pub fn storable(&mut self, a: &[Value]) -> Parts {
        if self.ty(a) == Ty::Bool { self.convert(a, Ty::I32) } else { a.into() }
    }

    /// The value of type `ty` in the low bits of words that were read from memory.
    pub fn decode(&mut self, words: &[Value], ty: Ty, small: Option<Small>) -> Parts {
        let Some(small) = small else {
            let numbers = self.cast(words, if ty == Ty::Bool { Ty::I32 } else { ty });
            return self.convert(&numbers, ty);
        };
        let (words, unused) = (self.cast(words, Ty::I32), 32 - 8 * small.bytes() as u32);
        if matches!(small, Small::I8 | Small::I16) {
            let raised = self.zip_with(Shl, &words, unused.into());
            return self.zip_with(Shr, &raised, unused.into());
        }
        let bits = self.zip_with(And, &words, (u32::MAX >> unused).into());
        if small == Small::F16 { self.decode_halves(&bits) } else { self.convert(&bits, ty) }
    }

    /// The bits that stand for a value in a small scalar, as `u32`.
    pub fn encode(&mut self, a: &[Value], small: Small) -> Parts {
        if small == Small::F16 {
            return self.encode_halves(a);
        }
        let bits = self.convert(a, Ty::U32);
        self.zip_with(And, &bits, ((1 << (8 * small.bytes())) - 1).into())
    }
}
