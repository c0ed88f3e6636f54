//! Rewrites single operations into simpler ones. A rule on floats must give the same bits for every number.
//!
//! Normal form: a constant is the right operand, and the constant of an integer sum is added last, where a back end
//! can fold it into an address.

use super::Interval;
use super::arrays::MAX_COMPARED_OPTIONS;
use super::facts::Facts;
use crate::{BinaryOp, Const, Expr, Operand, Ty, UnaryOp, floor_div};

impl Facts {
    pub fn integer(&self, like: Operand, value: i64) -> Operand {
        Const::integer(self.ty(like), value).into()
    }

    pub fn convert(&mut self, a: Operand, to: Ty) -> Operand {
        if self.ty(a) == to { a } else { self.unary(UnaryOp::Convert(to), a) }
    }

    pub fn unary(&mut self, op: UnaryOp, a: Operand) -> Operand {
        use UnaryOp::*;
        if let Operand::Const(value) = a {
            return op.eval(value).into();
        }
        let ty = self.ty(a);
        match (op, self.definition(a)) {
            (Neg, Some(&Expr::Unary(Neg, inner))) | (Not, Some(&Expr::Unary(Not, inner))) => inner,
            (Bitcast(_), Some(&Expr::Unary(Bitcast(_), inner))) => inner,
            (RoundToHalf, Some(Expr::Unary(RoundToHalf, _))) => a,
            (Convert(to), Some(&Expr::Unary(Convert(_), inner)))
                if to.is_integer() && ty.is_integer() && self.ty(inner) == to =>
            {
                inner
            }
            // Processors convert signed integers much faster.
            (Convert(to), _) if to.is_float() && ty == Ty::U32 && self.interval(a).high <= i32::MAX.into() => {
                let signed = self.convert(a, Ty::I32);
                self.unary(op, signed)
            }
            (Abs, _) if ty == Ty::I32 && self.interval(a).low >= 0 => a,
            _ => self.compute(op.result(ty).expect("verified"), Expr::Unary(op, a)),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Operand {
        // `Min` and `Max` of floats give the second of two zeros, so those keep their order.
        let commutes = op.commutes() && !(self.ty(a).is_float() && matches!(op, BinaryOp::Min | BinaryOp::Max));
        let (a, b) = match (a, b) {
            (Operand::Const(a), Operand::Const(b)) => return op.eval(a, b).into(),
            (Operand::Const(_), _) if commutes => (b, a),
            (Operand::Reg(left), Operand::Reg(right)) if commutes && right < left => (b, a),
            _ => (a, b),
        };
        let ty = self.ty(a);
        let simpler = if ty.is_float() { self.float_rule(op, a, b) } else { self.integer_rule(op, a, b) };
        simpler.unwrap_or_else(|| self.compute(op.result(ty).expect("verified"), Expr::Binary(op, a, b)))
    }

    fn negated(&self, operand: Operand) -> Option<Operand> {
        match self.definition(operand)? {
            &Expr::Unary(UnaryOp::Neg, inner) => Some(inner),
            _ => None,
        }
    }

    fn float_rule(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Option<Operand> {
        use BinaryOp::*;
        let ty = self.ty(a);
        Some(match (op, b.constant().map(Const::as_f64), self.negated(a), self.negated(b)) {
            (Mul | Div, Some(1.0), ..) => a,
            (Mul | Div, Some(-1.0), ..) => self.unary(UnaryOp::Neg, a),
            // Times infinity is the same as over zero, and lavapipe gives 0 for a division by a constant zero.
            (Div, Some(divisor), ..) if is_power_of_two(divisor) || divisor == 0.0 => {
                self.binary(Mul, a, Const::number(ty, 1.0 / divisor).into())
            }
            (Sub, Some(zero @ 0.0), ..) if zero.is_sign_positive() => a,
            (Add, _, _, Some(b)) => self.binary(Sub, a, b),
            (Add, _, Some(a), _) => self.binary(Sub, b, a),
            (Sub, _, _, Some(b)) => self.binary(Add, a, b),
            _ => return None,
        })
    }

    fn integer_rule(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Option<Operand> {
        use BinaryOp::*;
        let (left, right) = (self.interval(a), self.interval(b));
        let constant = b.constant().map(Const::as_i64);
        let is_bool = self.ty(a) == Ty::Bool;
        Some(match (op, constant) {
            (Add | Sub | Or | Xor | Shl | Shr, Some(0)) | (Mul | FloorDiv, Some(1)) => a,
            (And, Some(1)) if is_bool => a,
            (Xor, Some(1)) if is_bool => self.unary(UnaryOp::Not, a),
            (And | Or | Min | Max, _) if a == b => a,
            (Sub | Xor, _) if a == b => self.integer(a, 0),
            (Eq | Le, _) if a == b => Operand::TRUE,
            (Ne | Lt, _) if a == b => Operand::FALSE,
            (Min, _) if left.high <= right.low => a,
            (Min, _) if right.high <= left.low => b,
            (Max, _) if left.high <= right.low => b,
            (Max, _) if right.high <= left.low => a,
            (Sub, Some(value)) => self.binary(Add, a, self.integer(a, -value)),
            (Shl | Shr, Some(count)) if !(0..32).contains(&count) => self.binary(op, a, self.integer(a, count & 31)),
            (FloorMod, Some(size)) if size > 0 && floor_div(left.low, size) == floor_div(left.high, size) => {
                self.binary(Sub, a, self.integer(a, floor_div(left.low, size)? * size))
            }
            (FloorDiv | FloorMod, _) if self.is_for_codegen => self.expand_division(op, a, b),
            (Add | Sub | Mul, _) => return self.move_offset_out(op, a, b),
            (Eq, Some(_)) => match self.definition(a)? {
                &Expr::Select(cond, first @ Operand::Const(_), second @ Operand::Const(_)) => {
                    self.select(cond, (first == b).into(), (second == b).into())
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    fn move_offset_out(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Option<Operand> {
        use BinaryOp::*;
        let (base, offset) = match (op, self.split_offset(a), self.split_offset(b), b.integer()) {
            (Add, Some((base, offset)), _, Some(more)) => (base, offset + more),
            (Mul, Some((base, offset)), _, Some(factor)) => (self.binary(Mul, base, b), offset.wrapping_mul(factor)),
            (Add | Sub, Some((base, offset)), ..) => (self.binary(op, base, b), offset),
            (Add, _, Some((base, offset)), _) => (self.binary(Add, a, base), offset),
            (Sub, _, Some((base, offset)), _) => (self.binary(Sub, a, base), -offset),
            _ => return None,
        };
        Some(self.binary(Add, base, self.integer(a, offset)))
    }

    pub fn select(&mut self, cond: Operand, a: Operand, b: Operand) -> Operand {
        match (cond, a, b) {
            (Operand::TRUE, ..) => a,
            (Operand::FALSE, ..) => b,
            _ if a == b => a,
            (_, _, Operand::FALSE) => self.binary(BinaryOp::And, cond, a),
            (_, Operand::TRUE, _) => self.binary(BinaryOp::Or, cond, b),
            (_, Operand::FALSE, _) | (_, _, Operand::TRUE) => {
                let inverse = self.unary(UnaryOp::Not, cond);
                if a == Operand::FALSE { self.binary(BinaryOp::And, inverse, b) } else { self.select(inverse, b, a) }
            }
            _ => match self.definition(cond) {
                Some(&Expr::Unary(UnaryOp::Not, inverse)) => self.select(inverse, b, a),
                _ => self.compute(self.ty(a), Expr::Select(cond, a, b)),
            },
        }
    }

    pub fn pick(&mut self, index: Operand, options: Vec<Operand>) -> Operand {
        /// Up to this many options, comparing beats a table.
        const SHORT: usize = 4;
        let is_table = options.len() > SHORT && options.iter().all(|option| option.constant().is_some());
        let possible = Interval::new(0, options.len() as i64 - 1).meet(self.interval(index));
        let (first, last) = (possible.low as usize, possible.high as usize);
        match index.integer() {
            Some(at) => *options.get(at as usize).unwrap_or(&options[0]),
            None if options[first..=last].iter().all(|&option| option == options[first]) => options[first],
            None if is_table || last - first >= MAX_COMPARED_OPTIONS => {
                self.compute(self.ty(options[0]), Expr::Pick(index, options))
            }
            None => (first + 1..=last).fold(options[first], |chosen, k| {
                let here = self.binary(BinaryOp::Eq, index, (k as i32).into());
                self.select(here, options[k], chosen)
            }),
        }
    }
}

/// Whether dividing by it is the same as multiplying by its inverse, in `f32` too.
fn is_power_of_two(value: f64) -> bool {
    value.to_bits() << 12 == 0 && (1e-30..1e30).contains(&value.abs())
}
