//! Conversions: the implicit ones that widen, and the explicit ones of constructors.

use vortica_ir::{BinaryOp, Const, Operand, Span, Ty};

use super::operators::binary;
use super::width::{in_both_widths, in_width, opened, opened_constant};
use super::{Atom, BOOL, Context, Kind, Scalar, Shape, Type, Value, WHOLE_FIELD_HINT};
use crate::diagnostic::{Checked, Report};
use crate::syntax::ast::Operator;

/// Converts as an assignment does: it widens, and a single value fills a vector or matrix.
pub fn assigned(cx: &mut impl Context, value: Value, to: &Type, span: Span) -> Checked<Value> {
    implicitly(cx, value, to, true, span)
}

/// Converts as a call does: it only widens.
pub fn passed(cx: &mut impl Context, value: Value, to: &Type, span: Span) -> Checked<Value> {
    implicitly(cx, value, to, false, span)
}

/// Gives constants the kind that they have when a name holds them.
pub fn settle(cx: &mut impl Context, value: Value, span: Span) -> Checked<Value> {
    let ty = cx.mode().settled(&value.ty);
    passed(cx, value, &ty, span)
}

/// A value of that type about which nothing is known, to check code that never runs.
pub fn any_value(cx: &mut impl Context, ty: &Type) -> Value {
    Value::from_operands(ty.clone(), ty.kinds().into_iter().map(|kind| cx.out().reg(kind.settled()).into()))
}

/// The type of what `apply` gives. Its code is dropped.
pub fn type_given<C: Context>(cx: &mut C, apply: impl FnOnce(&mut C) -> Checked<Value>) -> Checked<Type> {
    let value = cx.attempt(apply, |_| false).0?;
    Ok(cx.mode().settled(&value.ty))
}

pub fn operand_as(cx: &mut impl Context, value: &Value, ty: Ty, span: Span) -> Checked<Operand> {
    Ok(passed(cx, value.clone(), &Kind::Typed(ty).into(), span)?.operand())
}

fn implicitly(cx: &mut impl Context, value: Value, to: &Type, fills: bool, span: Span) -> Checked<Value> {
    // A bundle keeps the fields that it has.
    if value.ty == *to || (!to.is_data() && widens(&value.ty, to, fills) && !matches!(to, Type::Tuple(_))) {
        return Ok(value);
    }
    if !widens(&value.ty, to, fills) {
        let message = format!("expected {to}, but this is {}", value.ty);
        return Err(cx.report(crate::Diagnostic {
            hint: conversion_hint(&value.ty, to),
            ..crate::Diagnostic::new(span, message)
        }));
    }
    match to {
        &Type::Number(shape, scalar) => cast_number(cx, &value, shape, scalar, false, span),
        _ => {
            let parts =
                value.parts().into_iter().zip(to.parts()).map(|(part, ty)| implicitly(cx, part, &ty, fills, span));
            let parts = parts.collect::<Checked<Vec<_>>>()?;
            Ok(if to.is_data() { Value::from_parts(to.clone(), parts) } else { Value::tuple(parts) })
        }
    }
}

/// Converts each component, spreading a single one. A complex value must be going to a complex type.
pub fn cast_number(
    cx: &mut impl Context,
    value: &Value,
    shape: Shape,
    scalar: Scalar,
    is_explicit: bool,
    span: Span,
) -> Checked<Value> {
    let (mut result, from) = (Value::marker(Type::Number(shape, scalar)), value.ty.number().expect("a number").1.kind);
    for k in 0..shape.components() {
        let component = value.component(k);
        for part in 0..scalar.atoms() {
            let (atom, from) = component.atoms.get(part).map_or((&Atom::Int(0), Kind::Int), |atom| (atom, from));
            result.atoms.push(cast(cx, atom, from, scalar.kind, is_explicit, span)?);
        }
    }
    Ok(result)
}

/// The same number with scalars of another kind.
pub fn with_kind(cx: &mut impl Context, value: &Value, kind: Kind, is_explicit: bool, span: Span) -> Checked<Value> {
    let (shape, scalar) = value.ty.number().expect("a number");
    if scalar.kind == kind {
        Ok(value.clone())
    } else {
        cast_number(cx, value, shape, Scalar { kind, ..scalar }, is_explicit, span)
    }
}

pub fn misfit<T>(cx: &mut impl Report, value: f64, ty: Ty, span: Span) -> Checked<T> {
    cx.error_with_hint(span, format!("{value:e} does not fit in {ty}"), "make it an `f64`")
}

pub fn cast(cx: &mut impl Context, atom: &Atom, from: Kind, to: Kind, is_explicit: bool, span: Span) -> Checked<Atom> {
    let out = cx.out();
    Ok(match (atom, to) {
        _ if from == to => atom.clone(),
        (Atom::Choice(choice), _) => {
            let options = choice.options.iter().map(|option| cast(cx, option, from, to, is_explicit, span));
            let options = options.collect::<Checked<Vec<_>>>()?;
            match to {
                Kind::Typed(_) | Kind::Open => {
                    Atom::Typed(cx.out().pick(choice.index, options.iter().map(Atom::operand).collect()))
                }
                _ => Atom::choice(choice.index, options),
            }
        }
        (Atom::Int(_), Kind::Int) => atom.clone(),
        (_, Kind::Int) => Atom::Int(atom.constant().expect("only a constant loses its width") as i64),
        (_, Kind::Real) => Atom::Real(atom.constant().expect("only a constant loses its width")),
        (&Atom::Typed(number), Kind::Open) => Atom::Typed(opened(cx, number)),
        (_, Kind::Open) => Atom::Typed(opened_constant(cx, atom.constant().expect("a constant"), is_explicit, span)),
        (&Atom::Typed(open), Kind::Typed(ty)) if from == Kind::Open && ty.is_float() => {
            Atom::Typed(in_width(cx, open, ty))
        }
        _ if from == Kind::Open => {
            let open = [Value::single(from, atom.clone())];
            in_both_widths(cx, &open, |cx, real| with_kind(cx, &real[0], to, true, span))?.atoms.remove(0)
        }
        (&Atom::Typed(operand), BOOL) if out.ty(operand) != Ty::Bool => {
            Atom::Typed(out.binary(BinaryOp::Ne, operand, out.number_like(operand, 0.0)))
        }
        (&Atom::Typed(operand), Kind::Typed(ty)) => Atom::Typed(out.convert(operand, ty)),
        (&Atom::Int(value), Kind::Typed(ty)) if ty.is_integer() => {
            let constant = Const::integer(ty, value);
            if constant.as_i64() != value && !is_explicit {
                return cx.error_with_hint(
                    span,
                    format!("{value} does not fit in {ty}"),
                    format!("`{ty}(...)` keeps the low 32 bits"),
                );
            }
            Atom::Typed(constant.into())
        }
        (_, Kind::Typed(ty)) => {
            let value = atom.constant().expect("a constant");
            let constant = Const::number(ty, value);
            if value.is_finite() && constant.as_f64().is_infinite() && !is_explicit {
                return misfit(cx, value, ty, span);
            }
            Atom::Typed(constant.into())
        }
    })
}

pub fn widens(from: &Type, to: &Type, fills: bool) -> bool {
    match (from, to) {
        (&Type::Number(shape, scalar), &Type::Number(wanted_shape, wanted)) => {
            // What is still open takes a real of either width.
            let given = Scalar {
                kind: if wanted.kind == Kind::Open && scalar.kind.is_real() { Kind::Real } else { scalar.kind },
                ..scalar
            };
            (shape == wanted_shape || (fills && shape == Shape::Single)) && given.join(wanted) == Some(wanted)
        }
        (Type::Tuple(parts), Type::Tuple(wanted)) => {
            parts.len() == wanted.len()
                && parts.iter().zip(wanted.iter()).all(|(part, wanted)| widens(part, wanted, fills))
        }
        (Type::Array(element, length), Type::Array(wanted, wanted_length)) => {
            length == wanted_length && widens(element, wanted, fills)
        }
        (Type::Field(_), Type::AnyField | Type::Field(_)) => true,
        (Type::Struct(given), Type::Struct(wanted)) if !to.is_data() => given.span == wanted.span,
        _ => from == to,
    }
}

pub fn conversion_hint(from: &Type, to: &Type) -> Option<String> {
    if matches!(from, Type::Field(_)) {
        return Some(WHOLE_FIELD_HINT.into());
    }
    let ((shape, scalar), (wanted_shape, wanted)) = (from.number()?, to.number()?);
    Some(match shape {
        _ if shape != wanted_shape && shape != Shape::Single => return None,
        _ if scalar.is_complex && !wanted.is_complex => "take its `.re`, `.im` or `abs`".into(),
        _ if wanted.kind == BOOL => "compare it, as in `x != 0`".into(),
        _ if scalar.kind == Kind::Real => format!("convert it with `{to}(...)`; a real variable starts as `0.0`"),
        _ => format!("convert it with `{to}(...)`"),
    })
}

/// An sRGB `vec3`, from a string such as `#ff8800`.
pub fn color(report: &mut impl Report, text: &str, span: Span) -> Checked<Value> {
    let is_hexadecimal = |digits: &&str| digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    let Some(Ok(rgb)) = text.strip_prefix('#').filter(is_hexadecimal).map(|digits| u32::from_str_radix(digits, 16))
    else {
        return report.error(span, format!(r##""{text}" is not a colour such as "#ff8800""##));
    };
    let [_, channels @ ..] = rgb.to_be_bytes();
    Ok(Value::from_components(Shape::Vector(3), channels.map(|channel| Value::real(f64::from(channel) / 255.0)).into()))
}

/// Fails unless a value of that type can be a condition.
pub fn one_bool(report: &mut impl Report, ty: &Type, span: Span) -> Checked<()> {
    let hint = match ty.number() {
        Some((Shape::Single, scalar)) if scalar.kind == BOOL => return Ok(()),
        Some((_, scalar)) if scalar.kind == BOOL => "reduce it with `all(...)` or `any(...)`",
        _ if ty.as_field().is_some() => "reduce it with `all` or `any`; for each element, use `where`, `&` and `|`",
        _ => "compare it, as in `x != 0`",
    };
    report.error_with_hint(span, format!("a condition must be one bool, but this is {}", ty.describe()), hint)
}

/// What a place of type `ty` holds after an assignment, given its operator with the old value, if it has one. `watch`
/// sees the new value before it is converted. The spans are those of the place and of the value.
pub fn combined<C: Context>(
    cx: &mut C,
    ty: &Type,
    update: Option<(Operator, Value)>,
    mut value: Value,
    [place, span]: [Span; 2],
    watch: impl FnOnce(&mut C, Value) -> Value,
) -> Checked<Value> {
    if let Some((op, before)) = update {
        if op == Operator::Div && ty.number().is_some_and(|(_, scalar)| scalar.kind.is_integer()) {
            return cx.error_with_hint(
                place,
                format!("`/=` gives a real number, and this is {ty}"),
                "divide integers with `//=`",
            );
        }
        value = binary(cx, op, before, value, place.to(span))?;
    }
    let value = watch(cx, value);
    assigned(cx, value, ty, span)
}
