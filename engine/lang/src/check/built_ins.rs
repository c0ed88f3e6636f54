//! Calls of the functions that the compiler provides, and those of them that it answers by itself.

use vortica_ir::{Const, Span};

use super::arguments::check_arity;
use super::body::{Body, Setting};
use super::calls::Use;
use super::constants::size;
use super::expressions::{condition, expr, field_or_value, text};
use super::places::{place, read, reference, require_field};
use super::{outside, storage, strokes, whole};
use crate::diagnostic::{Checked, Report};
use crate::library::{Action, BuiltIn, Measure, Primitive};
use crate::syntax::ast::{self, Arg};
use crate::typed::{Expr, ExprKind, Place, PlaceKind, PlaceOperation, View};
use crate::values::{I32, Operation, Shape, Type, Value};

pub(super) fn call(body: &mut Body, built_in: &'static BuiltIn, args: &[Arg], span: Span, usage: Use) -> Checked<Expr> {
    if let Action::Stroke = built_in.action {
        return strokes::stroke(body, args, span);
    }
    check_arity(body, built_in, args, span)?;
    let (name, args): (_, Vec<&ast::Expr>) = (built_in.name, args.iter().map(|arg| &arg.value).collect());
    match built_in.action {
        // The library's own take a field as it is.
        Action::Primitive(primitive @ Primitive::Intrinsic(_)) => {
            let values = body.each(args, field_or_value)?;
            body.apply(Operation::Primitive(name, primitive), values, span)
        }
        Action::Primitive(primitive) => {
            let values = body.each(args, expr)?;
            whole::apply(body, Operation::Primitive(name, primitive), values, name, span)
        }
        Action::Measure(action) => measure(body, action, &args, span),
        Action::Storage(action) => storage::call(body, name, action, &args, span, usage != Use::Dropped),
        Action::Outside(action) => outside::call(body, name, action, &args, span),
        Action::Derivative(form) => super::derivatives::call(body, name, form, &args, span),
        Action::Stroke => unreachable!("it matches its own arguments"),
    }
}

fn measure(body: &mut Body, action: Measure, args: &[&ast::Expr], span: Span) -> Checked<Expr> {
    let value = match action {
        Measure::Identity => {
            let size = size(body, args[0], "the size of `identity`", Shape::MAX_COMPONENTS.isqrt() as i64)?;
            let kind = body.mode.real_kind();
            let entries =
                (0..size * size).map(|k| Const::number(kind.settled(), f64::from(k % (size + 1) == 0)).into());
            Value::from_operands(Type::Number(Shape::Matrix(size, size), kind.into()), entries)
        }
        Measure::Shape | Measure::Len => return measured(body, action, args[0], span),
        Measure::Require if condition(body, args[0])?.sketch == Value::truth(false) => {
            return text(body, args[1], "a reason").and_then(|reason| body.error(span, reason));
        }
        Measure::Require => Value::nothing(),
        Measure::IsResultUsed => {
            Value::truth(!matches!(body.setting, Setting::Function { is_result_dropped: true, .. }))
        }
    };
    Ok(Expr::constant(value, span))
}

/// `shape` or `len`. What is measured is computed only for its effects.
fn measured(body: &mut Body, action: Measure, written: &ast::Expr, span: Span) -> Checked<Expr> {
    let last_given_read = body.locals.last_given_read;
    let (place, effects) = body.measure(|body| place(body, written));
    // A size is part of a type, whatever values the call was given.
    body.locals.last_given_read = last_given_read;
    let place = place?;
    if let (Measure::Len, Some(list)) = (action, storage::as_list(&place)) {
        require_field(body, list, written.span)?;
        return Ok(Expr::new(
            ExprKind::OnPlace(PlaceOperation::ListLength, place.into(), None),
            Value::unknown(I32.into()),
            span,
        ));
    }
    let (sizes, is_field) = sizes(body, &place)?;
    let value = match (action, sizes.len()) {
        (Measure::Shape, 0) => return body.error(written.span, "a field of rank 0 has no shape"),
        (Measure::Shape, rank) => {
            let ty = if rank == 1 { I32.into() } else { Type::vector(rank, I32) };
            Value::from_operands(ty, sizes.into_iter().map(|size| (size as i32).into()))
        }
        _ if !is_field => Value::int(sizes[0]),
        _ => match sizes.iter().try_fold(1, |product: i64, &size| product.checked_mul(size)) {
            Some(length) => Value::int(length),
            None => return body.error(written.span, "this length overflows 64 bits"),
        },
    };
    // An element is not read for its size, so only what it is taken from runs.
    let root =
        Some(place.root().clone()).filter(|root| !effects.is_inert() && matches!(root.kind, PlaceKind::Value(_)));
    let earlier = root.map(|root| reference(root).or_else(|root| read(body, *root))).transpose()?;
    Ok(Expr::constant(value, span).after(earlier.into_iter().collect()))
}

/// The sizes of a field's axes, or of a vector, matrix, array or tuple, and whether it is a field.
fn sizes(body: &mut Body, place: &Place) -> Checked<(Vec<i64>, bool)> {
    match (&place.view, place.ty()) {
        (View::Field(field), _) => Ok((field.shape.iter().map(|&size| size.into()).collect(), true)),
        (View::Element(_), _) if matches!(place.kind, PlaceKind::Value(_)) => Ok((Vec::new(), true)),
        (View::Line(_), _) => body.error(place.span, "only a list's `len` can be taken without its last index"),
        (_, Type::Number(shape, _)) if *shape != Shape::Single => {
            Ok((shape.sizes().into_iter().map(|size| size as i64).collect(), false))
        }
        (_, Type::Array(_, length)) => Ok((vec![*length as i64], false)),
        (_, Type::Tuple(parts)) => Ok((vec![parts.len() as i64], false)),
        (_, other) => body.error(place.span, format!("{other} has no size to measure")),
    }
}
