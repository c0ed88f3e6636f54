//! The functions of values that cannot be written in the scene language.

use vortica_ir::{Span, UnaryOp};

use super::convert::{assigned, with_kind};
use super::library_calls::call_library;
use super::matrices::{stack_rows, transposed};
use super::operators::{binary, by_component, fold_values, map_atoms, number};
use super::overflow::sum_of_values;
use super::{Atom, BOOL, Context, F32, F64, I32, Kind, Shape, Type, Value, intrinsics};
use crate::diagnostic::Checked;
use crate::library::Primitive;
use crate::syntax::ast::Operator;

pub fn apply(
    cx: &mut impl Context,
    name: &str,
    primitive: Primitive,
    mut values: Vec<Value>,
    span: Span,
) -> Checked<Value> {
    match primitive {
        Primitive::Unary(op) => unary(cx, name, op, values.remove(0), span),
        Primitive::Fold(op) => fold(cx, name, op, values, span),
        Primitive::Where => choose(cx, &values, span),
        Primitive::Pow => binary(cx, Operator::Pow, values.remove(0), values.remove(0), span),
        Primitive::Rows => stack_rows(cx, values, span),
        Primitive::Columns => stack_rows(cx, values, span).and_then(|matrix| transposed(cx, &matrix, span)),
        Primitive::Transpose => transposed(cx, &values[0], span),
        Primitive::StopGradient => held_fixed(cx, values.remove(0), span),
        Primitive::Intrinsic(intrinsic) => intrinsics::apply(cx, name, intrinsic, &values, span),
    }
}

fn held_fixed(cx: &mut impl Context, mut value: Value, span: Span) -> Checked<Value> {
    if !value.ty.is_data() {
        return cx.error(span, format!("`stop_gradient` cannot take {}", value.ty));
    }
    for (atom, kind) in value.atoms.iter_mut().zip(value.ty.kinds()) {
        if kind.is_real() && matches!(atom, Atom::Typed(vortica_ir::Operand::Reg(_))) {
            *atom =
                call_library(cx, "_stop_real_gradient", vec![Value::single(kind, atom.clone())], span)?.atoms.remove(0);
        }
    }
    Ok(value)
}

fn unary(cx: &mut impl Context, name: &str, op: UnaryOp, value: Value, span: Span) -> Checked<Value> {
    let scalar = number(cx, &value, name, span)?.1;
    match (op, scalar.kind) {
        (UnaryOp::Abs | UnaryOp::Sqrt, _) if scalar.is_complex => {
            call_library(cx, &format!("_complex_{name}"), vec![value], span)
        }
        _ if scalar.is_complex || scalar.kind == BOOL => cx.error(span, format!("`{name}` cannot take {}", value.ty)),
        (UnaryOp::Sqrt | UnaryOp::Rsqrt, kind) => {
            let kind = cx.mode().usable(kind.real());
            with_kind(cx, &value, kind, false, span).and_then(|real| map_atoms(cx, &real, op, span))
        }
        (UnaryOp::Abs, Kind::Int | I32) | (_, Kind::Real | Kind::Open | F32 | F64) => map_atoms(cx, &value, op, span),
        _ => Ok(value),
    }
}

fn fold(cx: &mut impl Context, name: &str, op: Operator, values: Vec<Value>, span: Span) -> Checked<Value> {
    let values = match &values[..] {
        [only] if matches!(only.ty, Type::Array(..)) => only.parts(),
        [only] => number(cx, only, name, span).map(|_| only.components())?,
        _ => values,
    };
    let is_bool = number(cx, &values[0], name, span)?.1.kind == BOOL;
    match (matches!(op, Operator::And | Operator::Or), is_bool) {
        (true, false) => cx.error_with_hint(
            span,
            format!("`{name}` takes bools, not {}", values[0].ty),
            "compare it, as in `v != 0`",
        ),
        (false, true) => cx.error_with_hint(
            span,
            format!("`{name}` takes numbers, not bools"),
            "convert them first, as in `ivec3(flags)`",
        ),
        _ if op == Operator::Add => sum_of_values(cx, values, span),
        _ => fold_values(cx, op, values, span),
    }
}

fn choose<C: Context>(cx: &mut C, values: &[Value], span: Span) -> Checked<Value> {
    let [cond, a, b] = values else { unreachable!("the arity was checked") };
    let (shape, scalar) = number(cx, cond, "where", span)?;
    let Some(ty) = cx.mode().join_types(&a.ty, &b.ty).filter(|ty| ty.is_data() && scalar.kind == BOOL) else {
        let message =
            format!("`where` takes a bool and two values of one type, not {}, {} and {}", cond.ty, a.ty, b.ty);
        return cx.error(span, message);
    };
    if shape != Shape::Single {
        let values = [cond.clone(), assigned(cx, a.clone(), &ty, span)?, assigned(cx, b.clone(), &ty, span)?];
        return by_component(cx, &values, "where", span, |cx: &mut C, components| choose(cx, &components, span));
    }
    let ty = if a.has_choice() || b.has_choice() { cx.mode().settled(&ty) } else { ty };
    let (a, b) = (assigned(cx, a.clone(), &ty, span)?, assigned(cx, b.clone(), &ty, span)?);
    let out = cx.out();
    let atoms = a.atoms.into_iter().zip(b.atoms).map(|pair| match pair {
        (Atom::Typed(a), Atom::Typed(b)) => Atom::Typed(out.select(cond.operand(), a, b)),
        (a, b) => Atom::choice(out.select(cond.operand(), 0.into(), 1.into()), vec![a, b]),
    });
    Ok(Value { atoms: atoms.collect(), ty })
}
