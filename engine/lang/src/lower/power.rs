//! `**`, which no hardware has in a form that keeps the language's promises.

use vortica_ir::{BinaryOp, Span, UnaryOp};

use super::{Checked, Lowerer};
use crate::ast::Operator;
use crate::types::{I32, Shape};
use crate::value::{Atom, Value};

/// A constant whole exponent up to this becomes products. Beyond it their rounding adds up.
const MAX_MULTIPLIED: f64 = 32.0;

impl Lowerer<'_> {
    /// Of two single values.
    pub(super) fn power(&mut self, base: &Value, exponent: &Value, span: Span) -> Checked<Value> {
        let (scalar, exponent_kind) = (base.ty.number().expect("a number").1, exponent.ty.kind().expect("a real"));
        let known = exponent.atoms[0].constant();
        let are_integers = scalar.kind.is_integer() && exponent_kind.is_integer();
        if let (true, Some(base), Some(negative @ ..0.0)) = (are_integers, base.atoms[0].constant(), known) {
            return Ok(Value::real(base.powf(negative)));
        }
        let has_choice = [base, exponent].iter().any(|value| matches!(value.atoms[0], Atom::Choice(_)));
        if scalar.kind.is_widthless() && exponent_kind.is_widthless() && !scalar.is_complex && !has_choice {
            return self.real_binary(Operator::Pow, base, exponent, span);
        }
        // An integer base keeps its type whatever the exponent's sign bit is called.
        let kind = self.join_kinds(scalar.kind, exponent_kind).unwrap_or(scalar.kind);
        let kind = if scalar.is_complex && known.is_some() { kind } else { self.settled_kind(kind) };
        let base = self.with_kind(base, kind, false, span)?;
        if kind == I32 && known.is_some_and(|whole| whole >= 0.0) {
            let exponent = self.settle(exponent.clone(), span)?;
            self.check_power(base.operand(), exponent.operand(), span);
        }
        match known {
            Some(whole) if whole.fract() == 0.0 && whole.abs() <= MAX_MULTIPLIED && (whole >= 0.0 || !are_integers) => {
                self.multiply_out(base, whole as i32, span)
            }
            Some(0.5) => self.map_atoms(&base, UnaryOp::Sqrt, span),
            _ if are_integers || scalar.is_complex => {
                let exponent = self.settle(exponent.clone(), span)?;
                if are_integers {
                    let (out, count) = (&mut self.body.out, exponent.operand());
                    let is_natural = out.binary(BinaryOp::Le, out.number_like(count, 0.0), count);
                    self.check_template(is_natural, "an integer has the negative exponent {}", &[count], span);
                    if kind == I32 && known.is_none() {
                        self.check_power(base.operand(), count, span);
                    }
                }
                let base = self.settle(base, span)?;
                self.call_library("_whole_power", vec![base, exponent], span)
            }
            _ => {
                let exponent = self.with_kind(exponent, kind, false, span)?;
                self.call_library("_real_power", vec![base, exponent], span)
            }
        }
    }

    fn multiply_out(&mut self, base: Value, exponent: i32, span: Span) -> Checked<Value> {
        if exponent == 0 {
            return self.cast_number(&Value::int(1), Shape::Single, base.ty.number().expect("a number").1, false, span);
        }
        let mut power = base.clone();
        for bit in (0..exponent.unsigned_abs().ilog2()).rev() {
            power = self.binary(Operator::Mul, power.clone(), power, span)?;
            if exponent.unsigned_abs() >> bit & 1 == 1 {
                power = self.binary(Operator::Mul, power, base.clone(), span)?;
            }
        }
        if exponent < 0 { self.binary(Operator::Div, Value::int(1), power, span) } else { Ok(power) }
    }
}
