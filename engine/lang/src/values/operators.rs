//! Operators. They work by component, after both operands have widened to one kind.

use vortica_ir::{BinaryOp, Operand, Span, Ty, UnaryOp};

use super::convert::{cast_number, settle, with_kind};
use super::library_calls::call_library;
use super::matrices::matrix_product;
use super::power::power;
use super::width::in_both_widths;
use super::widthless::{self, Unfolded};
use super::{Atom, BOOL, Context, I32, Kind, Scalar, Shape, Type, U32, Value, WHOLE_FIELD_HINT};
use crate::diagnostic::{Checked, Report};
use crate::syntax::ast::Operator::{self, *};
use crate::syntax::ast::Prefix;

pub fn number(cx: &mut impl Report, value: &Value, user: &str, span: Span) -> Checked<(Shape, Scalar)> {
    match &value.ty {
        &Type::Number(shape, scalar) => Ok((shape, scalar)),
        Type::Field(field) => cx.error_with_hint(
            span,
            format!("`{user}` cannot take the whole field {}", field.title()),
            WHOLE_FIELD_HINT,
        ),
        _ => cx.error(span, format!("`{user}` takes numbers, but is given {}", value.ty)),
    }
}

/// Applies `apply` to the values' components in turn, with single values spread.
pub fn by_component<C: Context>(
    cx: &mut C,
    values: &[Value],
    user: &str,
    span: Span,
    mut apply: impl FnMut(&mut C, Vec<Value>) -> Checked<Value>,
) -> Checked<Value> {
    let mut shape = Shape::Single;
    for value in values {
        let Some(joined) = shape.join(number(cx, value, user, span)?.0) else {
            let types: Vec<String> = values.iter().map(|value| value.ty.to_string()).collect();
            return cx.error(span, format!("the sizes differ: `{user}` is given {}", types.join(" and ")));
        };
        shape = joined;
    }
    let components =
        (0..shape.components()).map(|k| apply(cx, values.iter().map(|value| value.component(k)).collect()));
    let mut components = components.collect::<Checked<Vec<Value>>>()?;
    Ok(if shape == Shape::Single { components.remove(0) } else { Value::from_components(shape, components) })
}

pub fn prefix(cx: &mut impl Context, prefix: Prefix, value: Value, span: Span) -> Checked<Value> {
    let spelling = prefix.spelling();
    let kind = number(cx, &value, spelling, span)?.1.kind;
    match (prefix, kind) {
        (Prefix::Not, BOOL) | (Prefix::Invert, Kind::Int | I32 | U32) => map_atoms(cx, &value, UnaryOp::Not, span),
        (Prefix::Not, _) => cx.error_with_hint(
            span,
            format!("`not` takes a bool, but this is {}", value.ty),
            "compare it, as in `x == 0`",
        ),
        (Prefix::Invert, _) | (_, BOOL) => cx.error(span, format!("`{spelling}` cannot take {}", value.ty)),
        (Prefix::Minus, _) => map_atoms(cx, &value, UnaryOp::Neg, span),
        (Prefix::Plus, _) => Ok(value),
    }
}

/// Applies an operation that keeps the type to each real scalar.
pub fn map_atoms(cx: &mut impl Context, value: &Value, op: UnaryOp, span: Span) -> Checked<Value> {
    in_both_widths(cx, std::slice::from_ref(value), |cx, values| {
        let atoms = values[0].atoms.iter().map(|atom| unary_atom(cx, op, atom, span)).collect::<Checked<_>>()?;
        Ok(Value { ty: values[0].ty.clone(), atoms })
    })
}

fn unary_atom(cx: &mut impl Context, op: UnaryOp, atom: &Atom, span: Span) -> Checked<Atom> {
    Ok(match *atom {
        Atom::Typed(operand) => Atom::Typed(cx.out().unary(op, operand)),
        Atom::Real(value) => Atom::Real(op.eval(value.into()).as_f64()),
        Atom::Int(value) if op == UnaryOp::Not => Atom::Int(!value),
        Atom::Int(i64::MIN) => return overflow(cx, span),
        Atom::Int(value) => Atom::Int(if op == UnaryOp::Abs { value.abs() } else { -value }),
        Atom::Pair(_) => unreachable!("a sketch is opened before an operation"),
        Atom::Choice(ref choice) => {
            let options = choice.options.iter().map(|option| unary_atom(cx, op, option, span));
            Atom::choice(choice.index, options.collect::<Checked<_>>()?)
        }
    })
}

fn overflow<T>(cx: &mut impl Context, span: Span) -> Checked<T> {
    cx.error_with_hint(
        span,
        "this constant overflows 64 bits",
        "make it real, or give it a type such as `u32(...)`, which wraps",
    )
}

pub fn binary(cx: &mut impl Context, op: Operator, a: Value, b: Value, span: Span) -> Checked<Value> {
    if let (Eq | Ne, Type::Text(left), Type::Text(right)) = (op, &a.ty, &b.ty) {
        return Ok(Value::typed(Ty::Bool, (left == right) == (op == Eq)));
    }
    let (left, right) = (number(cx, &a, op.spelling(), span)?.1, number(cx, &b, op.spelling(), span)?.1);
    if let Err(hint) = check_operands(op, left, right) {
        return cx.error_with_hint(span, format!("`{}` cannot take {} and {}", op.spelling(), a.ty, b.ty), hint);
    }
    match (op, a.ty.kind(), b.ty.kind()) {
        (MatMul, ..) => matrix_product(cx, &a, &b, span),
        (Pow, ..) => by_component(cx, &[a, b], "**", span, |cx, pair| power(cx, &pair[0], &pair[1], span)),
        (_, Some(_), Some(_)) => real_binary(cx, op, &a, &b, span),
        _ => by_component(cx, &[a, b], op.spelling(), span, |cx, pair| match left.is_complex || right.is_complex {
            true => complex_binary(cx, op, &pair[0], &pair[1], span),
            false => real_binary(cx, op, &pair[0], &pair[1], span),
        }),
    }
}

/// Of two single real values that the operator can take.
pub fn real_binary(cx: &mut impl Context, op: Operator, a: &Value, b: &Value, span: Span) -> Checked<Value> {
    let [left, right] = [a, b].map(|value| value.ty.kind().expect("a real scalar"));
    let kind = match op {
        Shl | Shr if left != Kind::Int => left,
        // A literal such as 0x80000000 is meant as unsigned, whatever counts the shift.
        Shl | Shr if right == I32 && a.integer().is_some_and(|value| value > i32::MAX.into()) => U32,
        Div => cx.mode().join_kinds(left.real(), right.real()).expect("checked"),
        _ => cx.mode().join_kinds(left, right).expect("checked"),
    };
    let (a, b) = (with_kind(cx, a, kind, false, span)?, with_kind(cx, b, kind, matches!(op, Shl | Shr), span)?);
    if kind == Kind::Open {
        return in_both_widths(cx, &[a, b], |cx, pair| real_binary(cx, op, &pair[0], &pair[1], span));
    } else if kind.is_widthless() {
        match widthless::fold(op, &a.atoms[0], &b.atoms[0]) {
            Ok(Atom::Choice(choice)) if op.is_comparison() => {
                let truths = choice.options.iter().map(Atom::operand).collect();
                return Ok(Value::typed(Ty::Bool, cx.out().pick(choice.index, truths)));
            }
            Ok(atom) => return Ok(Value::single(if op.is_comparison() { BOOL } else { kind }, atom)),
            Err(Unfolded::Overflow) => return overflow(cx, span),
            Err(Unfolded::NegativeShift) => {
                return cx.error(span, "a constant cannot be shifted by a negative count");
            }
            Err(Unfolded::Later) => {
                let (a, b) = (settle(cx, a, span)?, settle(cx, b, span)?);
                return binary(cx, op, a, b, span);
            }
        }
    }
    match op {
        FloorDiv if !kind.is_integer() => call_library(cx, "_floored_quotient", vec![a, b], span),
        Mod if !kind.is_integer() => call_library(cx, "_floored_remainder", vec![a, b], span),
        _ => {
            let result = typed_binary(cx, op, a.operand(), b.operand(), span);
            Ok(Value::typed(cx.out().ty(result), result))
        }
    }
}

fn typed_binary(cx: &mut impl Context, op: Operator, a: Operand, b: Operand, span: Span) -> Operand {
    let out = cx.out();
    let is_bool = out.ty(a) == Ty::Bool;
    let op = match op {
        Gt => return out.binary(BinaryOp::Lt, b, a),
        Ge => return out.binary(BinaryOp::Le, b, a),
        Eq if is_bool => {
            let differ = out.binary(BinaryOp::Xor, a, b);
            return out.unary(UnaryOp::Not, differ);
        }
        Ne if is_bool => BinaryOp::Xor,
        FloorDiv | Mod => {
            let is_nonzero = out.binary(BinaryOp::Ne, b, out.number_like(b, 0.0));
            cx.check(is_nonzero, &format!("integer division by zero: {{}} {} 0", op.spelling()), &[a], span);
            if op == Mod { BinaryOp::FloorMod } else { BinaryOp::FloorDiv }
        }
        Add => BinaryOp::Add,
        Sub => BinaryOp::Sub,
        Mul => BinaryOp::Mul,
        Div => BinaryOp::Div,
        And => BinaryOp::And,
        Or => BinaryOp::Or,
        Xor => BinaryOp::Xor,
        Shl => BinaryOp::Shl,
        Shr => BinaryOp::Shr,
        Eq => BinaryOp::Eq,
        Ne => BinaryOp::Ne,
        Lt => BinaryOp::Lt,
        Le => BinaryOp::Le,
        Min => BinaryOp::Min,
        Max => BinaryOp::Max,
        MatMul | Pow => unreachable!("lowered on their own"),
    };
    cx.out().binary(op, a, b)
}

fn complex_binary(cx: &mut impl Context, op: Operator, a: &Value, b: &Value, span: Span) -> Checked<Value> {
    let [left, right] = [a, b].map(|value| value.ty.number().expect("a number").1);
    let kind = cx.mode().join_kinds(left.kind, right.kind).expect("checked");
    let helper = match (op, left.is_complex, right.is_complex) {
        (Mul, false, true) => return complex_binary(cx, op, b, a, span),
        (Mul, true, false) => "_complex_times_real",
        (Div, true, false) => "_complex_over_real",
        (Add, ..) => "_complex_sum",
        (Sub, ..) => "_complex_difference",
        (Mul, ..) => "_complex_product",
        (Div, ..) => "_complex_quotient",
        (Eq, ..) => "_complex_equal",
        _ => "_complex_unequal",
    };
    let a = cast_number(cx, a, Shape::Single, Scalar { kind, is_complex: true }, false, span)?;
    let b = cast_number(cx, b, Shape::Single, Scalar { kind, is_complex: !helper.ends_with("real") }, false, span)?;
    call_library(cx, helper, vec![a, b], span)
}

/// Combines one or more values from left to right.
pub fn fold_values(cx: &mut impl Context, op: Operator, mut values: Vec<Value>, span: Span) -> Checked<Value> {
    let first = values.remove(0);
    values.into_iter().try_fold(first, |total, value| binary(cx, op, total, value, span))
}

/// A hint, if the operator cannot take such components.
fn check_operands(op: Operator, left: Scalar, right: Scalar) -> Result<(), &'static str> {
    let kinds = [left.kind, right.kind];
    let is_bitwise = matches!(op, And | Or | Xor | Shl | Shr);
    match op {
        And | Or | Xor | Eq | Ne if kinds == [BOOL, BOOL] => Ok(()),
        _ if kinds.contains(&BOOL) => Err("a bool is no number; convert it with `i32(flag)` or `f32(flag)`"),
        Xor if !kinds.iter().all(|kind| kind.is_integer()) => Err("`^` is exclusive or; a power is written `**`"),
        _ if is_bitwise && !kinds.iter().all(|kind| kind.is_integer()) => Err("it works on the bits of integers"),
        FloorDiv | Mod if left.is_complex || right.is_complex => Err("it takes real numbers"),
        Lt | Le | Gt | Ge | Min | Max if left.is_complex || right.is_complex => {
            Err("complex numbers have no order; take `abs`, `.re` or `.im`")
        }
        Pow if right.is_complex || (left.is_complex && !right.kind.is_integer()) => {
            Err("a complex power has an integer exponent; for others write `exp(w * log(z))`")
        }
        Shl | Shr | Pow => Ok(()),
        _ if left.join(right).is_none() => Err("i32 and u32 do not mix; convert one with `i32(x)` or `u32(x)`"),
        _ => Ok(()),
    }
}
