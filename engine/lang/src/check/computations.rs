//! Calls of whole-field computations, and products of whole fields. The library does the work, or for a tensor a formula.

use std::rc::Rc;

use vortica_ir::{Field, Span};

use super::arguments::check_arity;
use super::body::Body;
use super::calls::with_values;
use super::expressions::{expr, field_or_value};
use super::whole::{self, on_fields};
use crate::Diagnostic;
use crate::diagnostic::{Checked, Report};
use crate::library::{Action, BuiltIn, Computation, Elements, LENGTH, LIBRARY};
use crate::names::Meaning;
use crate::syntax::ast::{self, Arg, ExprKind as Written, Operator};
use crate::typed::terms::{Formula, Index, Leaf};
use crate::typed::{Expr, FieldOperation, Need};
use crate::values::convert::type_given;
use crate::values::operators::binary;
use crate::values::{BOOL, EdgeRule, FieldType, I32, Operation, Origin, Shape, Type, Value};

/// Some of these are also functions of values, as `min(a, b)` is. One field alone makes it the computation.
pub(super) fn call(
    body: &mut Body,
    computation: &Computation,
    built_in: Option<&BuiltIn>,
    args: &[Arg],
    span: Span,
) -> Checked<Expr> {
    let values = body.each(args, |body, arg| expr(body, &arg.value))?;
    let is_for_elements = |field: &Rc<FieldType>| {
        computation.name == "transpose" && matches!(field.element, Type::Number(Shape::Matrix(..), _))
    };
    let is_of_values = args.iter().all(|arg| arg.name.is_none())
        && (values.len() != 1 || values[0].as_field().is_none_or(is_for_elements));
    match built_in.filter(|_| is_of_values) {
        Some(built_in @ &BuiltIn { name, action: Action::Primitive(primitive), .. }) => {
            check_arity(body, built_in, args, span)?;
            whole::apply(body, Operation::Primitive(name, primitive), values, name, span)
        }
        _ => compute(body, computation, args, values, span),
    }
}

fn compute(body: &mut Body, computation: &Computation, args: &[Arg], values: Vec<Expr>, span: Span) -> Checked<Expr> {
    let (name, fixed) = (computation.name, 1 + computation.others.len());
    let field = operand(body, computation, args, &values, span)?;
    body.require(Need::WholeFields, span, || format!("`{name}` of the whole field {}", field.title()))?;
    let mut earlier = Vec::new();
    let values: Vec<Expr> = values.into_iter().map(|value| body.locals.keep(value, &mut earlier)).collect();
    let mut passed = values[..fixed].to_vec();
    // What is not stored adds nothing to a sum. The others see it as zeros.
    if !(field.is_dense() || matches!(name, "sum" | "mean")) {
        passed[0] = whole::snapshot(body, passed[0].clone())?;
    }
    for &wanted in computation.options {
        let given = (fixed..args.len()).find(|&k| label(&args[k]).unwrap_or(LENGTH) == wanted);
        let value = given.map(|k| option(body, wanted, values[k].clone(), &field)).transpose()?;
        passed.push(value.unwrap_or_else(|| Expr::constant(Value::nothing(), span)));
    }
    let result = match passed.get(1).and_then(|axis| axis.sketch.integer()) {
        Some(axis) if name == "sum" && field.is_tensor() && field.shape.len() > 1 => {
            passed.truncate(2);
            let mut indices: Vec<usize> = (1..field.shape.len()).collect();
            indices.insert(axis as usize, 0);
            match field.element.kind() {
                Some(I32) => with_values(body, &LIBRARY["_sum_entries"], passed, span, true),
                _ => contraction(body, vec![(passed.swap_remove(0), &indices)], false, span),
            }
        }
        _ => with_values(body, &LIBRARY[&format!("_{name}")], passed, span, true),
    }?;
    // Whether the library's last step happens to pass an edge rule on must not show.
    let Some(given) = result.as_field() else { return Ok(result.after(earlier)) };
    let plain = FieldType { edges: vec![EdgeRule::None; given.shape.len()], ..(**given).clone() };
    Ok(on_fields(FieldOperation::WithoutEdges, vec![result], Value::field(&plain.into()), span).after(earlier))
}

fn label(arg: &Arg) -> Option<&str> {
    arg.name.as_ref().map(|name| name.text.as_str())
}

/// The field that it works on, if the call has the computation's form.
fn operand(
    body: &mut Body,
    computation: &Computation,
    args: &[Arg],
    values: &[Expr],
    span: Span,
) -> Checked<Rc<FieldType>> {
    let (name, fixed) = (computation.name, 1 + computation.others.len());
    let is_in_place = |k: usize| match label(&args[k]) {
        None => k < fixed || (k == fixed && computation.options.first() == Some(&LENGTH)),
        Some(label) if k < fixed => k > 0 && computation.others[k - 1] == label,
        Some(own) => {
            computation.options.contains(&own)
                && args[fixed..k].iter().all(|earlier| label(earlier).unwrap_or(LENGTH) != own)
        }
    };
    let is_taken = |field: &&Rc<FieldType>| {
        computation.elements.include(&field.element)
            && !field.shape.is_empty()
            && computation.rank.is_none_or(|rank| rank == field.shape.len())
    };
    let first = values.first().and_then(Expr::as_field);
    if let Some(field) = first.filter(is_taken).filter(|_| args.len() >= fixed && (0..args.len()).all(is_in_place)) {
        return Ok(field.clone());
    }
    let given = args
        .iter()
        .zip(values)
        .map(|(arg, value)| label(arg).map(|label| format!("{label}: ")).unwrap_or_default() + &value.ty().describe());
    let given = given.collect::<Vec<_>>().join(", ");
    let hint = first.and_then(|field| field.element.number()).and_then(|(_, scalar)| match computation.elements {
        Elements::Bools if scalar.kind != BOOL => Some("compare it, as in `f != 0`"),
        Elements::Any | Elements::Bools => None,
        _ => (scalar.kind == BOOL).then_some("a bool is no number; convert the field with `i32(flags)`"),
    });
    let error = Diagnostic::new(span, format!("expected `{}`, but this is `{name}({given})`", computation.signature()));
    Err(body.report(Diagnostic { hint: hint.map(String::from), ..error }))
}

fn option(body: &mut Body, name: &str, value: Expr, field: &FieldType) -> Checked<Expr> {
    let (rank, span) = (field.shape.len() as i64, value.span);
    let number = |number: i64| Expr::constant(Value::int(number), span);
    match (name, value.sketch.integer()) {
        ("axis", Some(axis)) if (-rank..rank).contains(&axis) => Ok(number(axis.rem_euclid(rank))),
        ("axis", _) => {
            body.error(span, format!("the axis of {} must be a constant from 0 to {}", field.describe(), rank - 1))
        }
        (LENGTH, Some(length)) if (1..=Field::MAX_AXIS.into()).contains(&length) => Ok(number(length)),
        (LENGTH, _) => body.error(span, format!("the length must be a constant from 1 to {}", Field::MAX_AXIS)),
        ("count", _) if rank > 1 => {
            body.error(span, format!("`count` is for a field of rank 1, not {}", field.describe()))
        }
        ("count", _) => {
            let count = whole::converted(body, value, Operation::Pass, &I32.into())?;
            with_values(body, &LIBRARY["clamp"], vec![count, number(0), number(field.shape[0].into())], span, true)
        }
        _ => whole::converted(body, value, Operation::Pass, &BOOL.into()),
    }
}

/// The product of some fields, summed over index 0, as [`Formula::contraction`] takes them. With `flips`, the blocks of
/// the first are transposed.
fn contraction(body: &mut Body, factors: Vec<(Expr, &[Index])>, flips: bool, span: Span) -> Checked<Expr> {
    let fields: Vec<_> =
        factors.iter().map(|(value, indices)| (value.as_field().expect("a field"), *indices)).collect();
    let mut formula = Formula::contraction(&fields, span);
    formula.term = formula.term.map_leaves(&mut |leaf| Leaf { is_flipped: flips && leaf.id == 0, ..leaf.clone() });
    let element = body.sketching(&[], |body, _| formula.term.ty(body, span))?;
    let shape: Vec<u32> = formula.free.iter().map(|&index| formula.sizes[index]).collect();
    // It may be summed in a local field, which a `let` must copy.
    let product = FieldType::plain(element, &shape, Origin::Chosen).within_limits(body, span)?;
    let operands = factors.into_iter().map(|(value, _)| value).collect();
    Ok(on_fields(FieldOperation::Contraction(formula.into()), operands, Value::field(&product), span))
}

/// The tensor, if the expression is `transpose` of one. Its product with a field then needs no dense copy.
pub(super) fn transposed_tensor(body: &mut Body, written: &ast::Expr) -> Option<Expr> {
    let (names, Written::Call(callee, args)) = (body.checker.names, &written.kind) else { return None };
    let [Arg { name: None, value: inner }] = &args[..] else { return None };
    let is_transpose = callee.last_name() == Some("transpose") && names.meaning(callee.span) == Some(Meaning::BuiltIn);
    let tensor = (is_transpose && inner.last_name().is_some()).then(|| field_or_value(body, inner).ok())??;
    tensor.as_field().is_some_and(|field| field.is_tensor() && field.shape.len() == 2).then_some(tensor)
}

pub(super) fn transposed_product(body: &mut Body, a: Expr, b: &ast::Expr, span: Span) -> Checked<Expr> {
    let (b, rows) = (expr(body, b)?, a.as_field().map(|tensor| tensor.shape[0]));
    body.require(Need::WholeFields, span, || "`@` of whole fields".into())?;
    if b.as_field().is_some_and(|b| b.shape.first().copied() == rows && b.shape.len() <= 2) {
        return contraction(body, vec![(a, &[0, 1]), (b, &[0, 2])], true, span);
    }
    let given = format!("transpose({}) @ {}", a.ty().describe(), b.ty().describe());
    body.error(span, format!("expected `transpose(scalar[k, n]) @ number[k]`, but this is `{given}`"))
}

/// Whether `@` takes the left field as a matrix of scalars or of blocks. If not, it applies to each element, as any
/// operator does.
pub(super) fn is_one_matrix(left: &FieldType, right: &FieldType) -> bool {
    match left.element {
        Type::Number(Shape::Matrix(..), _) => left.is_tensor() || (left.shape.len(), right.shape.len()) == (2, 1),
        Type::Number(shape, _) => shape == Shape::Single,
        _ => false,
    }
}
pub(super) fn field_product(body: &mut Body, a: Expr, b: Expr, span: Span) -> Checked<Expr> {
    body.require(Need::WholeFields, span, || "`@` of whole fields".into())?;
    let [left, right] = [&a, &b].map(|side| side.as_field().expect("a field").clone());
    let has_blocks = matches!(left.element, Type::Number(Shape::Matrix(..), _));
    let is_scaled = right.element.number().is_some_and(|(_, scalar)| scalar.kind != BOOL)
        && (right.shape.len() == 1 || has_blocks || Elements::Scalars.include(&right.element));
    if !(matches!((&left.shape[..], &right.shape[..]), ([_, inner], [other] | [other, _]) if inner == other)
        && is_scaled)
    {
        let given = format!("{} @ {}", left.describe(), right.describe());
        return body.error(
            span,
            format!("expected `scalar[n, k] @ scalar[k, m]` or `scalar[n, k] @ number[k]`, but this is `{given}`"),
        );
    }
    let a = if left.is_tensor() { a } else { whole::as_it_is_now(body, a, b.effects)? };
    if left.is_tensor() || right.is_tensor() || has_blocks {
        return contraction(body, vec![(a, &[1, 0]), (b, &[0, 2])], false, span);
    }
    let [x, y] = [left, right].map(|field| Value::unknown(field.element.clone()));
    let product = body.sketching(&[], |body, _| type_given(body, |body| binary(body, Operator::Mul, x, y, span)))?;
    with_values(body, &LIBRARY["_matmul"], vec![a, b, Expr::constant(Value::zero(product), span)], span, true)
}
