//! The functions of values that only the library can call. [`Intrinsic`] says what each does.

use vortica_ir::{BinaryOp, Operand, Span, Ty, UnaryOp};

use super::convert::{cast_number, operand_as, with_kind};
use super::operators::{map_atoms, number};
use super::overflow::{limbs, total_of_limbs};
use super::width::in_both_widths;
use super::{Context, F32, I32, Kind, Scalar, Type, U32, Value};
use crate::diagnostic::Checked;
use crate::library::Intrinsic;
use crate::syntax::ast::Edge;

pub fn apply<C: Context>(cx: &mut C, name: &str, intrinsic: Intrinsic, values: &[Value], span: Span) -> Checked<Value> {
    let first = &values[0];
    let field = |cx: &mut C| {
        first.as_field().map_or_else(|| cx.error(span, format!("expected a field, but this is {}", first.ty)), Ok)
    };
    let decl = if let Type::Function(callee) = &first.ty { callee.decl() } else { None };
    Ok(match intrinsic {
        Intrinsic::Like => {
            let ((_, scalar), (shape, _)) = (number(cx, first, name, span)?, number(cx, &values[1], name, span)?);
            cast_number(cx, &values[1], shape, scalar, true, span)?
        }
        Intrinsic::Complex => {
            let kind = values.iter().filter_map(|part| part.ty.kind()).fold(Kind::Real, |a, b| a.join(b).unwrap_or(a));
            let kind = cx.mode().usable(kind);
            Value::complex(with_kind(cx, first, kind, false, span)?, with_kind(cx, &values[1], kind, false, span)?)
        }
        Intrinsic::IsF32 => in_both_widths(cx, values, |_, values| Ok(has_scalar(&values[0], |it| it.kind == F32)))?,
        Intrinsic::IsI32 => has_scalar(first, |it| it.kind == I32),
        Intrinsic::IsInteger => has_scalar(first, |it| it.kind.is_integer()),
        Intrinsic::IsComplex => has_scalar(first, |it| it.is_complex),
        Intrinsic::Rank => Value::int(number(cx, first, name, span)?.0.sizes().len() as i64),
        Intrinsic::Bytes => Value::int(first.ty.element().bytes() as i64),
        Intrinsic::Kept => map_atoms(cx, first, UnaryOp::Fence, span)?,
        Intrinsic::Epsilon => in_both_widths(cx, values, |cx: &mut C, values| {
            let kind = number(cx, &values[0], name, span)?.1.kind.real();
            let kind = cx.mode().usable(kind);
            with_kind(cx, &Value::real(if kind == F32 { f32::EPSILON.into() } else { f64::EPSILON }), kind, false, span)
        })?,
        Intrinsic::Words => in_both_widths(cx, values, |cx: &mut C, values| words(cx, &values[0], span))?,
        Intrinsic::FromWords => in_both_widths(cx, values, |cx: &mut C, values| float_of_words(cx, &values, span))?,
        Intrinsic::Limbs => limbs(cx, first, constant(&values[1])),
        Intrinsic::Total => total_of_limbs(cx, first, constant(&values[1]), span),

        Intrinsic::IsGiven => Value::truth(first.ty != Type::Nothing),
        Intrinsic::IsFunction => Value::truth(matches!(first.ty, Type::Function(_))),
        Intrinsic::IsKernel => Value::truth(decl.is_some_and(|decl| decl.is_kernel)),
        Intrinsic::Arity => {
            Value::int(decl.map_or(1, |decl| decl.params.iter().filter(|it| it.default.is_none()).count() as i64))
        }
        Intrinsic::IsField => Value::truth(first.as_field().is_some()),
        Intrinsic::IsTuple => Value::truth(matches!(first.ty, Type::Tuple(_))),
        Intrinsic::IsTensor => Value::truth(first.as_field().is_some_and(|field| field.is_tensor())),
        Intrinsic::IsTree => Value::truth(
            first.as_field().is_some_and(|field| field.shape.len() == 1 && field.element == Type::tree_node()),
        ),
        Intrinsic::IsValue => Value::truth(first.as_field().is_some_and(|field| field.is_read_only())),
        Intrinsic::Zero => Value::zero(field(cx)?.element.clone()),
        Intrinsic::Sizes => vector(field(cx)?.shape.iter().map(|&size| (size as i32).into()).collect()),
        Intrinsic::Wraps => Value::truth(field(cx)?.edges[constant(&values[1]) as usize].edge() == Edge::Wrap),
        Intrinsic::Lines => lines(&first.sizes(), constant(&values[1]) as usize),
        Intrinsic::Index => vector(line_index(cx, values, span)?),
        Intrinsic::With => {
            let (mut parts, axis): (Vec<Operand>, _) = (first.operands().collect(), constant(&values[1]) as usize);
            parts.splice(axis..=axis, values.get(2).map(|value| operand_as(cx, value, Ty::I32, span)).transpose()?);
            vector(parts)
        }
    })
}

fn has_scalar(value: &Value, test: fn(Scalar) -> bool) -> Value {
    Value::truth(value.ty.number().is_some_and(|(_, scalar)| test(scalar)))
}

fn vector(parts: Vec<Operand>) -> Value {
    Value::from_operands(Type::vector(parts.len(), I32), parts)
}

fn constant(value: &Value) -> i64 {
    value.integer().expect("the library gives a constant")
}

fn lines(sizes: &[u32], axis: usize) -> Value {
    let (length, columns) =
        (i64::from(sizes[axis]), if axis + 1 == sizes.len() { 1 } else { sizes[sizes.len() - 1].into() });
    let rests = sizes.iter().map(|&size| i64::from(size)).product::<i64>() / length / columns;
    Value::tuple([rests, length, columns].map(Value::int).into())
}

fn line_index(cx: &mut impl Context, values: &[Value], span: Span) -> Checked<Vec<Operand>> {
    let (sizes, axis) = (values[0].sizes(), constant(&values[1]) as usize);
    let given = cx.each(&values[2..], |cx, value| operand_as(cx, value, Ty::I32, span))?;
    let (mut rest, mut index) = (given[0], vec![given[2]; sizes.len()]);
    index[axis] = given[1];
    let others: Vec<usize> = (0..sizes.len() - 1).filter(|&other| other != axis).collect();
    for &other in others.iter().rev() {
        index[other] = if other == others[0] { rest } else { cx.remainder(rest, sizes[other] as i32) };
        rest = cx.quotient(rest, sizes[other] as i32);
    }
    Ok(index)
}

fn words(cx: &mut impl Context, value: &Value, span: Span) -> Checked<Value> {
    let words = match value.ty.kind() {
        Some(F32) => [cx.out().unary(UnaryOp::Bitcast(Ty::U32), value.operand()), 0u32.into()],
        _ => {
            let wide = operand_as(cx, value, Ty::F64, span)?;
            [UnaryOp::HighWord, UnaryOp::LowWord].map(|op| cx.out().unary(op, wide))
        }
    };
    Ok(Value::from_operands(Type::Tuple([U32.into(), U32.into()].into()), words))
}

fn float_of_words(cx: &mut impl Context, values: &[Value], span: Span) -> Checked<Value> {
    let (high, low) = (operand_as(cx, &values[1], Ty::U32, span)?, operand_as(cx, &values[2], Ty::U32, span)?);
    Ok(match values[0].ty.kind() {
        Some(F32) => Value::typed(Ty::F32, cx.out().unary(UnaryOp::Bitcast(Ty::F32), high)),
        _ => Value::typed(Ty::F64, cx.out().binary(BinaryOp::FromWords, high, low)),
    })
}
