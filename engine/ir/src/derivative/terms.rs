//! The derivatives of the scalar operations, which both modes share.
//!
//! A tangent or an adjoint that is zero stays zero whatever it is multiplied by, so a NaN on the side of a choice that
//! is not taken goes no further.

use smallvec::{SmallVec, smallvec};

use super::work::Work;
use crate::{BinaryOp, Builder, Call, Callee, Emit, Expr, Inst, Operand, Purpose, Reg, Ty, UnaryOp};

/// A tangent or an adjoint. It is `product`, unless `origin` is zero.
#[derive(Clone, Copy)]
pub(super) struct Term {
    product: Operand,
    origin: Operand,
    /// Whether a factor may be NaN or infinite.
    is_doubtful: bool,
}

impl From<Operand> for Term {
    fn from(value: Operand) -> Term {
        Term { product: value, origin: value, is_doubtful: false }
    }
}

/// The operands by which an expression has derivatives, if they are reals.
pub(super) fn inputs(expr: &Expr) -> SmallVec<[Operand; 2]> {
    use {BinaryOp::*, UnaryOp::*};
    match *expr {
        Expr::Unary(Neg | Abs | Sqrt | Rsqrt | Fence | RoundToHalf | Convert(_), a) => smallvec![a],
        Expr::Select(Operand::TRUE, a, _) => smallvec![a],
        Expr::Binary(Add | Sub | Mul | Div | Min | Max, a, b) | Expr::Select(_, a, b) => smallvec![a, b],
        Expr::Pick(_, ref options) => options[..].into(),
        _ => SmallVec::new(),
    }
}

/// Takes a term's origin and its product, and gives its value.
fn gate(types: [Ty; 2], is_nested: bool) -> Callee {
    let (mut out, [origin, product]) = (Builder::with_types(types.into()), [0, 1].map(|k| Operand::Reg(Reg(k))));
    let mut is_cut = out.binary(BinaryOp::Eq, origin, out.number_like(origin, 0.0));
    if is_nested {
        // A zero may have a derivative of its own, which the product must pass on.
        let is_nan = out.binary(BinaryOp::Ne, product, product);
        is_cut = out.binary(BinaryOp::And, is_cut, is_nan);
    }
    let value = out.select(is_cut, out.number_like(product, 0.0), product);
    Callee::new("gate", Purpose::Library, out.finish(2, vec![value]))
}

impl Work<'_> {
    pub fn value(&mut self, term: Term) -> Operand {
        if !term.is_doubtful || term.origin.constant().is_some_and(|origin| origin.as_f64() != 0.0) {
            return term.product;
        }
        let (args, is_nested) = ([term.origin, term.product], self.is_nested());
        let types = args.map(|arg| self.out.ty(arg));
        let callee = *self.gates.entry(types).or_insert_with(|| self.module.add_callee(gate(types, is_nested)));
        let result = self.out.reg(types[1]);
        self.out.push(Inst::Call(Box::new(Call { callee, args: args.into(), results: vec![result], is_pure: true })));
        result.into()
    }

    pub fn is_gate(&self, inst: &Inst) -> bool {
        inst.call().is_some_and(|call| self.gates.values().any(|&gate| gate == call.callee))
    }

    pub fn sum(&mut self, a: Option<Term>, b: Term) -> Term {
        match a {
            None => b,
            Some(a) if a.origin == b.origin => {
                Term { product: self.add(a.product, b.product), is_doubtful: a.is_doubtful | b.is_doubtful, ..a }
            }
            Some(a) => {
                let (a, b) = (self.value(a), self.value(b));
                self.add(a, b).into()
            }
        }
    }

    fn scaled(&mut self, term: Term, factor: Operand) -> Term {
        let is_safe = factor.constant().is_some_and(|it| it.as_f64().is_finite() && it.as_f64() != 0.0);
        Term { product: self.mul(term.product, factor), is_doubtful: term.is_doubtful || !is_safe, ..term }
    }

    /// By the reciprocal, which all the terms of one divisor then share.
    fn divided(&mut self, term: Term, divisor: Operand) -> Term {
        let reciprocal = self.out.binary(BinaryOp::Div, self.out.number_like(divisor, 1.0), divisor);
        self.scaled(term, reciprocal)
    }

    fn negated(&mut self, term: Term) -> Term {
        Term { product: self.out.unary(UnaryOp::Neg, term.product), ..term }
    }

    /// The term times the derivative of `result` by the input at `position`, as a real of type `ty`.
    pub fn through(&mut self, term: Term, result: Reg, expr: &Expr, position: usize, ty: Ty) -> Term {
        use {BinaryOp::*, UnaryOp::*};
        let (result, zero, half) =
            (Operand::Reg(result), self.zero(term.product), self.out.number_like(term.product, 0.5));
        match (expr, position) {
            (Expr::Unary(Neg, _), _) | (Expr::Binary(Sub, ..), 1) => self.negated(term),
            (Expr::Unary(Convert(_), _), _) => Term { product: self.out.convert(term.product, ty), ..term },
            (Expr::Unary(Sqrt, _), _) => {
                let halved = self.scaled(term, half);
                self.divided(halved, result)
            }
            (Expr::Unary(Rsqrt, _), _) => {
                let factors = [self.out.number_like(result, -0.5), result, result, result];
                factors.into_iter().fold(term, |term, factor| self.scaled(term, factor))
            }
            (&Expr::Unary(Abs, a), _) => {
                let (value, is_negative, is_zero) = (self.value(term), self.less(a, zero), self.equal(a, zero));
                let opposite = self.out.unary(Neg, value);
                let signed = self.out.select(is_negative, opposite, value);
                self.out.select(is_zero, zero, signed).into()
            }
            (&Expr::Binary(Mul, a, b), _) => self.scaled(term, [b, a][position]),
            (&Expr::Binary(Div, _, b), 0) => self.divided(term, b),
            (&Expr::Binary(Div, _, b), _) => {
                let quotient = self.divided(term, b);
                let product = self.scaled(quotient, result);
                self.negated(product)
            }
            // Two that are equal share it.
            (&Expr::Binary(op @ (Min | Max), a, b), _) => {
                let (low, high) = if (op == Min) == (position == 0) { (a, b) } else { (b, a) };
                let (value, loses, ties) = (self.value(term), self.less(high, low), self.equal(a, b));
                let halved = self.mul(value, half);
                let share = self.out.select(ties, halved, value);
                self.out.select(loses, zero, share).into()
            }
            (&Expr::Select(cond, ..), _) => {
                let value = self.value(term);
                let [then, otherwise] = if position == 0 { [value, zero] } else { [zero, value] };
                self.out.select(cond, then, otherwise).into()
            }
            (&Expr::Pick(index, _), _) => {
                let (value, is_picked) = (self.value(term), self.equal(index, position as i32));
                self.out.select(is_picked, value, zero).into()
            }
            _ => term,
        }
    }
}
