//! `**`, which no hardware has in a form that keeps the language's promises.

use vortica_ir::{BinaryOp, Span, UnaryOp};

use super::convert::{cast_number, settle, with_kind};
use super::library_calls::call_library;
use super::operators::{binary, map_atoms, real_binary};
use super::overflow::check_power;
use super::widthless::real_power;
use super::{Atom, Context, I32, Shape, Value};
use crate::diagnostic::Checked;
use crate::syntax::ast::Operator;

/// A constant whole exponent up to this becomes products. Beyond it their rounding adds up.
const MAX_MULTIPLIED: f64 = 32.0;

/// Of two single values.
pub fn power(cx: &mut impl Context, base: &Value, exponent: &Value, span: Span) -> Checked<Value> {
    let (scalar, exponent_kind) = (base.ty.number().expect("a number").1, exponent.ty.kind().expect("a real"));
    let known = exponent.atoms[0].constant();
    let are_integers = scalar.kind.is_integer() && exponent_kind.is_integer();
    if let (true, Some(base), Some(negative @ ..0.0)) = (are_integers, base.atoms[0].constant(), known) {
        return Ok(Value::real(real_power(base, negative)));
    }
    let has_choice = [base, exponent].iter().any(|value| matches!(value.atoms[0], Atom::Choice(_)));
    if scalar.kind.is_widthless() && exponent_kind.is_widthless() && !scalar.is_complex && !has_choice {
        return real_binary(cx, Operator::Pow, base, exponent, span);
    }
    // An integer base keeps its type whatever the exponent's sign bit is called.
    let kind = cx.mode().join_kinds(scalar.kind, exponent_kind).unwrap_or(scalar.kind);
    let kind = if scalar.is_complex && known.is_some() { kind } else { cx.mode().settled_kind(kind) };
    let base = with_kind(cx, base, kind, false, span)?;
    if kind == I32 && known.is_some_and(|whole| whole >= 0.0) {
        let exponent = settle(cx, exponent.clone(), span)?;
        check_power(cx, base.operand(), exponent.operand(), span);
    }
    match known {
        Some(whole) if whole.fract() == 0.0 && whole.abs() <= MAX_MULTIPLIED && (whole >= 0.0 || !are_integers) => {
            multiply_out(cx, base, whole as i32, span)
        }
        Some(0.5) => map_atoms(cx, &base, UnaryOp::Sqrt, span),
        _ if are_integers || scalar.is_complex => {
            let exponent = settle(cx, exponent.clone(), span)?;
            if are_integers {
                let (out, count) = (cx.out(), exponent.operand());
                let is_natural = out.binary(BinaryOp::Le, out.number_like(count, 0.0), count);
                cx.check(is_natural, "an integer has the negative exponent {}", &[count], span);
                if kind == I32 && known.is_none() {
                    check_power(cx, base.operand(), count, span);
                }
            }
            let base = settle(cx, base, span)?;
            call_library(cx, "_whole_power", vec![base, exponent], span)
        }
        _ => {
            let exponent = with_kind(cx, exponent, kind, false, span)?;
            call_library(cx, "_real_power", vec![base, exponent], span)
        }
    }
}

fn multiply_out(cx: &mut impl Context, base: Value, exponent: i32, span: Span) -> Checked<Value> {
    if exponent == 0 {
        return cast_number(cx, &Value::int(1), Shape::Single, base.ty.number().expect("a number").1, false, span);
    }
    let mut power = base.clone();
    for bit in (0..exponent.unsigned_abs().ilog2()).rev() {
        power = binary(cx, Operator::Mul, power.clone(), power, span)?;
        if exponent.unsigned_abs() >> bit & 1 == 1 {
            power = binary(cx, Operator::Mul, power, base.clone(), span)?;
        }
    }
    if exponent < 0 { binary(cx, Operator::Div, Value::int(1), power, span) } else { Ok(power) }
}
