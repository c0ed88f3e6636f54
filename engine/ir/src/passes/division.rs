//! Builds floored division and remainder from unsigned division, the one kind that every driver gets right.

use super::Interval;
use super::facts::Facts;
use crate::BinaryOp::{self, *};
use crate::{Expr, Operand, Ty, UnaryOp};

impl Facts {
    pub fn expand_division(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Operand {
        match (op, b.integer().filter(|&size| size > 0)) {
            (FloorDiv, Some(size)) if size.count_ones() == 1 => {
                self.binary(Shr, a, self.integer(a, size.ilog2().into()))
            }
            (FloorMod, Some(size)) if size.count_ones() == 1 => self.binary(And, a, self.integer(a, size - 1)),
            (FloorMod, Some(size)) if self.interval(a).within(Interval::new(-size, 2 * size - 1)) => {
                self.wrap_once(a, b)
            }
            (FloorDiv, _) => self.quotient(a, b),
            _ => {
                let quotient = self.quotient(a, b);
                let whole = self.binary(Mul, quotient, b);
                self.binary(Sub, a, whole)
            }
        }
    }

    fn wrap_once(&mut self, a: Operand, size: Operand) -> Operand {
        let (is_under, is_over) = (self.binary(Lt, a, self.integer(a, 0)), self.binary(Le, size, a));
        let (raised, lowered) = (self.binary(Add, a, size), self.binary(Sub, a, size));
        let not_under = self.select(is_under, raised, a);
        self.select(is_over, lowered, not_under)
    }

    fn quotient(&mut self, a: Operand, b: Operand) -> Operand {
        if self.interval(b).low >= 0 {
            // For a negative a, floor(a / b) is ~(~a / b).
            let sign = if self.ty(a) == Ty::I32 { self.binary(Shr, a, 31.into()) } else { 0u32.into() };
            let magnitude = self.binary(Xor, a, sign);
            let quotient = self.unsigned_quotient(magnitude, b);
            return self.binary(Xor, quotient, sign);
        }
        let (top, bottom) = (self.unary(UnaryOp::Abs, a), self.unary(UnaryOp::Abs, b));
        let quotient = self.unsigned_quotient(top, bottom);
        let whole = self.binary(Mul, quotient, bottom);
        let is_exact = self.binary(Eq, whole, top);
        let (negated, one_lower) = (self.unary(UnaryOp::Neg, quotient), self.unary(UnaryOp::Not, quotient));
        let floored = self.select(is_exact, negated, one_lower);
        let signs = self.binary(Xor, a, b);
        let signs_differ = self.binary(Lt, signs, 0.into());
        self.select(signs_differ, floored, quotient)
    }

    fn unsigned_quotient(&mut self, a: Operand, b: Operand) -> Operand {
        let (top, bottom) = (self.convert(a, Ty::U32), self.convert(b, Ty::U32));
        // Idle lanes and flattened branches divide too, where what guards the divisor does not hold. So this
        // maximum must stay even if the divisor is known to be positive here.
        let bottom = match bottom.integer() {
            Some(value) => self.integer(bottom, value.max(1)),
            None => self.compute(Ty::U32, Expr::Binary(Max, bottom, 1u32.into())),
        };
        let quotient = match (top, bottom) {
            (Operand::Const(top), Operand::Const(bottom)) => FloorDiv.eval(top, bottom).into(),
            _ => self.compute(Ty::U32, Expr::Binary(FloorDiv, top, bottom)),
        };
        self.convert(quotient, self.ty(a))
    }
}
