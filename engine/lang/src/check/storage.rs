//! The built-in functions that take or make fields, or places in them.

use std::rc::Rc;

use vortica_ir::{Field, Initial, ReduceOp, Role, Span};

use super::assignments::{assignable, note_change, note_write};
use super::body::Body;
use super::calls::with_values;
use super::constants::if_constant;
use super::expressions::{by_reference, data, expr, field_or_value, integer_count};
use super::places::{pinned, place, require_field};
use super::whole::{self, on_fields};
use crate::diagnostic::{Checked, Report};
use crate::library::{LIBRARY, StorageAction};
use crate::syntax::ast;
use crate::typed::{Effects, Expr, ExprKind, FieldOperation, Need, Place, PlaceOperation, View};
use crate::values::convert::assigned;
use crate::values::sampling::{position_kind, sampled_type};
use crate::values::{BOOL, EdgeRule, FieldType, I32, Keeping, Operation, Origin, Type, Value};

pub(super) fn call(
    body: &mut Body,
    name: &str,
    action: StorageAction,
    args: &[&ast::Expr],
    span: Span,
    is_taken: bool,
) -> Checked<Expr> {
    match action {
        StorageAction::Sample => sample(body, args, span),
        StorageAction::Swap => swap(body, args, span),
        StorageAction::Atomic(op) => atomic(body, op, args, span, is_taken),
        StorageAction::IsActive => cell(body, name, args[0])
            .map(|cell| on_place(PlaceOperation::IsActive, cell, None, Value::unknown(BOOL.into()), span)),
        StorageAction::Deactivate => deactivate(body, args[0], span),
        StorageAction::ActiveCount => active_count(body, name, args[0], span),
        StorageAction::Clear => clear(body, args[0], span),
        StorageAction::Append => append(body, args, span),
        StorageAction::Insert => insert(body, args, span),
        StorageAction::Pack => {
            body.require(Need::Kernel, span, || "`pack`".into())?;
            let (tensor, field) = whole_field(body, name, args[0])?;
            require_tensor(body, name, &field, args[0].span)?;
            Ok(on_fields(FieldOperation::Pack, vec![tensor], Value::nothing(), span))
        }
        StorageAction::ZerosLike => zeros_like(body, args, span),
        StorageAction::Companion => companion(body, args, span),
        StorageAction::New(role) => {
            body.each(args, |body, arg| data(body, arg)).and_then(|values| new_field(body, role, values, span))
        }
        StorageAction::Reserve => {
            body.has(Effects::CHANGES_LOCAL_FIELD);
            Ok(on_fields(
                FieldOperation::Reserve,
                body.each(args, |body, arg| expr(body, arg))?,
                Value::nothing(),
                span,
            ))
        }
        StorageAction::Solve(task) => {
            body.has(Effects::CHANGES_LOCAL_FIELD | Effects::LAUNCHES);
            Ok(on_fields(
                FieldOperation::Solve(task),
                body.each(args, |body, arg| by_reference(body, arg))?,
                Value::nothing(),
                span,
            ))
        }
        StorageAction::Roots | StorageAction::Chirp | StorageAction::ChirpSpectrum => table(body, action, args, span),
    }
}

fn on_place(operation: PlaceOperation, place: Place, operand: Option<Expr>, sketch: Value, span: Span) -> Expr {
    Expr::new(ExprKind::OnPlace(operation, place.into(), operand.map(Box::new)), sketch, span)
}

/// The field, if the place is one of its lists. A field with no other axis is one.
pub(super) fn as_list(place: &Place) -> Option<&Rc<FieldType>> {
    let is_line =
        matches!(&place.view, View::Line(_)) || matches!(&place.view, View::Field(field) if field.shape.len() == 1);
    place.field().filter(|field| is_line && field.is_list())
}

fn sample(body: &mut Body, args: &[&ast::Expr], span: Span) -> Checked<Expr> {
    let (grid, position) = (place(body, args[0]), expr(body, args[1]));
    let (mut grid, position, mut earlier) = (grid?, position?, Vec::new());
    let View::Field(field) = grid.view.clone() else {
        return body.error(grid.span, format!("`sample` takes a field with an axis, but this is {}", grid.ty()));
    };
    if position.as_field().is_some() {
        grid = pinned(body, grid, &mut earlier)?;
    }
    let sampled = whole::lift(body, vec![(position, true)], "sample", span, |body, mut position| {
        let kind = position_kind(body, &field, grid.ty(), position[0].ty(), span)?;
        let position =
            whole::converted(body, position.remove(0), Operation::Assign, &Type::vector(field.shape.len(), kind))?;
        let sketch = Value::unknown(sampled_type(body.mode, grid.ty(), kind));
        body.has(if field.is_list() || field.edges.iter().any(|rule| matches!(rule, EdgeRule::Conflict(_))) {
            Effects::FAULTS
        } else {
            Effects::NONE
        });
        require_field(body, &field, span).map(|()| on_place(PlaceOperation::Sample, grid, Some(position), sketch, span))
    });
    Ok(sampled?.after(earlier))
}

fn swap(body: &mut Body, args: &[&ast::Expr], span: Span) -> Checked<Expr> {
    body.require(Need::Kernel, span, || "`swap`".into())?;
    let swapped = body.each(args, |body, arg| {
        let value = by_reference(body, arg)?;
        match value.ty().clone() {
            Type::Field(field) if field.is_read_only() => body.error_with_hint(
                arg.span,
                "`swap` changes its fields, and this is a field value",
                "copy it into a local field with `var`",
            ),
            Type::Field(field) => note_change(body, &field, arg.span).map(|()| (value, field)),
            other => body.error_with_hint(
                arg.span,
                format!("`swap` takes whole fields, but this is {other}"),
                "for values, write `a, b = b, a`",
            ),
        }
    })?;
    let (a, b) = (&swapped[0].1, &swapped[1].1);
    let is_alike = |ty: &vortica_ir::Ty| a.element.closed(*ty) == b.element.closed(*ty);
    let are_stored_apart = a.is_declared() && b.is_declared() && a.stored_element() != b.stored_element();
    if a.shape != b.shape || are_stored_apart || ![vortica_ir::Ty::F32, vortica_ir::Ty::F64].iter().any(is_alike) {
        let sides = format!("{} is {} and {} is {}", a.title(), a.describe(), b.title(), b.describe());
        return body.error(span, format!("`swap` needs one type and shape, but {sides}"));
    } else if a.is_list() || b.is_list() {
        return body.error(span, "lists cannot be swapped");
    }
    Ok(on_fields(FieldOperation::Swap, swapped.into_iter().map(|(value, _)| value).collect(), Value::nothing(), span))
}

fn atomic(body: &mut Body, op: ReduceOp, args: &[&ast::Expr], span: Span, is_taken: bool) -> Checked<Expr> {
    let (place, change) = (assignable(body, args[0]), expr(body, args[1]));
    let (place, change) = (place?, change?);
    match place.ty().number() {
        Some((_, scalar)) if scalar.is_complex && op != ReduceOp::Add => {
            return body.error(span, "complex numbers have no order");
        }
        Some((_, scalar)) if scalar.kind != BOOL => {}
        _ => {
            return body
                .error(place.span, format!("only numbers can be added to or reduced, and this is {}", place.ty()));
        }
    }
    body.sketch(&[&change.sketch], |body, mut value| assigned(body, value.remove(0), place.ty(), change.span))?;
    if matches!(place.view, View::Field(_) | View::Line(_)) {
        return body.error_with_hint(
            place.span,
            "an atomic operation takes one element, not a whole field",
            "index it",
        );
    }
    note_write(body, &place)?;
    let old = if is_taken { Value::unknown(place.ty().clone()) } else { Value::nothing() };
    Ok(on_place(PlaceOperation::Update(op), place, Some(change), old, span))
}

/// An element of any field, which may be past the end of its list.
fn cell(body: &mut Body, name: &str, written: &ast::Expr) -> Checked<Place> {
    let place = place(body, written)?;
    match &place.view {
        View::Element(field) => require_field(body, field, written.span).map(|()| place),
        _ => body.error(written.span, format!("`{name}` takes an element of a field, as `f[i, j]`")),
    }
}

fn deactivate(body: &mut Body, written: &ast::Expr, span: Span) -> Checked<Expr> {
    let cell = cell(body, "deactivate", written)?;
    let field = cell.field().expect("an element");
    match field.keeping {
        Keeping::Sparse => {
            note_write(body, &cell).map(|()| on_place(PlaceOperation::Deactivate, cell, None, Value::nothing(), span))
        }
        Keeping::List => body.error_with_hint(
            written.span,
            "one item of a list cannot be freed",
            "`clear` empties a list, as in `clear(members[i, j])`",
        ),
        _ => {
            let message =
                format!("{} is under no `bitmasked` or `pointer` node, so it has no cell to free", field.title());
            body.error_with_hint(written.span, message, "assign 0 to the element")
        }
    }
}

/// The field that the expression is, or is a part of.
fn whole_field(body: &mut Body, name: &str, written: &ast::Expr) -> Checked<(Expr, Rc<FieldType>)> {
    let place = place(body, written)?;
    match (&place.view, &place.root().kind) {
        (View::Field(field), crate::typed::PlaceKind::Value(value)) => {
            require_field(body, field, written.span).map(|()| ((**value).clone(), field.clone()))
        }
        _ => body.error(written.span, format!("`{name}` takes a whole field, but this is {}", place.ty())),
    }
}

fn active_count(body: &mut Body, name: &str, written: &ast::Expr, span: Span) -> Checked<Expr> {
    let (value, field) = whole_field(body, name, written)?;
    match field.keeping {
        Keeping::Dense => {
            Ok(Expr::constant(Value::int(field.shape.iter().map(|&size| i64::from(size)).product()), span)
                .after(vec![value]))
        }
        Keeping::Tensor { .. } => {
            Ok(on_fields(FieldOperation::StoredCount, vec![value], Value::unknown(I32.into()), span))
        }
        Keeping::Sparse | Keeping::List => {
            body.require(Need::WholeFields, span, || format!("`{name}`"))?;
            with_values(body, &LIBRARY["_active_count"], vec![value], span, true)
        }
    }
}

fn clear(body: &mut Body, written: &ast::Expr, span: Span) -> Checked<Expr> {
    let place = assignable(body, written)?;
    match &place.view {
        View::Field(_) | View::Line(_) if place.is_part() => {
            return body.error_with_hint(
                written.span,
                "`clear` cannot take a part of each element",
                "assign 0 to that part",
            );
        }
        _ if as_list(&place).is_some() => {}
        View::Field(field) => body.require(Need::Kernel, span, || {
            format!("`clear` of a {}", if field.is_tensor() { "tensor" } else { "whole field" })
        })?,
        _ => {
            return body.error_with_hint(
                written.span,
                "`clear` takes a whole field or a list",
                "`deactivate` frees one cell",
            );
        }
    }
    note_write(body, &place).map(|()| on_place(PlaceOperation::Clear, place, None, Value::nothing(), span))
}

fn append(body: &mut Body, args: &[&ast::Expr], span: Span) -> Checked<Expr> {
    let (list, item) = (place(body, args[0]), expr(body, args[1]));
    let list = list?;
    let Some(field) = as_list(&list) else {
        let hint = "a list is a field under a `dynamic` node, without its last index";
        return body.error_with_hint(args[0].span, "`append` takes a list first, as `members[i, j]`", hint);
    };
    let item = whole::converted(body, item?, Operation::Assign, &field.element)?;
    note_write(body, &list)
        .map(|()| on_place(PlaceOperation::Append, list, Some(item), Value::unknown(I32.into()), span))
}

fn require_tensor(body: &mut Body, user: &str, field: &FieldType, span: Span) -> Checked<()> {
    if field.is_tensor() {
        return note_change(body, field, span);
    }
    body.error_with_hint(
        span,
        format!("`{user}` takes a sparse tensor, and {} is none", field.title()),
        "give it a format, such as `csr`",
    )
}

fn insert(body: &mut Body, args: &[&ast::Expr], span: Span) -> Checked<Expr> {
    let (entry, value) = (place(body, args[0]), expr(body, args[1]));
    let entry = entry?;
    let View::Element(field) = &entry.view else {
        return body.error(entry.span, "`insert` takes an entry of a tensor first, as `A[i, j]`");
    };
    require_tensor(body, "insert", field, entry.span)?;
    if entry.is_part() {
        return body.error(entry.span, "`insert` takes a whole entry, not a part of one");
    }
    let value = whole::converted(body, value?, Operation::Assign, &field.element)?;
    Ok(on_place(PlaceOperation::Insert, entry, Some(value), Value::nothing(), span))
}

fn zeros_like(body: &mut Body, args: &[&ast::Expr], span: Span) -> Checked<Expr> {
    let like = field_or_value(body, args[0]);
    let sizes = args.get(1).map(|written| {
        let sizes = if_constant(body, |body| data(body, written))?;
        integer_count(body, &sizes, "a shape")?;
        match sizes.sketch.atoms.iter().map(|size| size.integer()).collect::<Option<Vec<i64>>>() {
            Some(all) if all.iter().all(|size| (1..=Field::MAX_AXIS.into()).contains(size)) => Ok(sizes.sketch.sizes()),
            Some(all) => body.error(
                written.span,
                format!("the size of an axis must be from 1 to {}, but this is {all:?}", Field::MAX_AXIS),
            ),
            None => body.error(written.span, "a shape must be a constant"),
        }
    });
    let (like, sizes) = (like?, sizes.transpose()?);
    let Some(model) = like.as_field().cloned() else {
        if sizes.is_some() || !like.ty().is_data() {
            return body
                .error(like.span, format!("`zeros_like` takes a field with an axis here, but this is {}", like.ty()));
        }
        return Ok(Expr::constant(Value::zero(body.mode.settled(like.ty())), span).after(vec![like]));
    };
    let shape = sizes.unwrap_or_else(|| model.shape.clone());
    let edges = match &model.edges[..] {
        all if all.len() == shape.len() => all.into(),
        [first, others @ ..] if others.iter().all(|rule| rule.edge() == first.edge()) => {
            vec![first.clone(); shape.len()]
        }
        _ => {
            return body.error(
                span,
                format!(
                    "{} has an edge rule for each axis, so the shape must have rank {}",
                    model.title(),
                    model.shape.len()
                ),
            );
        }
    };
    body.require(Need::WholeFields, span, || "a local field".into())?;
    let field = FieldType::new(model.element.clone(), &shape, &edges, Origin::Local).within_limits(body, span)?;
    Ok(on_fields(FieldOperation::Zeros, vec![like], Value::field(&field), span))
}

fn new_field(body: &mut Body, role: Role, mut values: Vec<Expr>, span: Span) -> Checked<Expr> {
    let element = body.mode.settled(values.remove(0).ty());
    let (shape, count) = match &values[..] {
        [count] if !count.sketch.is_known() => (vec![Field::MAX_AXIS], values),
        sizes => (sizes.iter().flat_map(|size| size.sketch.sizes()).collect(), Vec::new()),
    };
    let field = FieldType::plain(element, &shape, if role == Role::Value { Origin::Value } else { Origin::Local })
        .within_limits(body, span)?;
    Ok(on_fields(FieldOperation::New(role), count, Value::field(&field), span))
}

fn companion(body: &mut Body, args: &[&ast::Expr], span: Span) -> Checked<Expr> {
    let (owner, word) =
        (super::expressions::by_reference(body, args[0])?, super::expressions::text(body, args[1], "a word")?);
    let Some(owner) = owner.as_field().filter(|field| field.is_declared()) else {
        return body.error(span, "it takes a field that the scene declares, as it remembers its earlier calls");
    };
    let values = body.each(&args[2..], |body, arg| data(body, arg))?;
    body.has(Effects::CHANGES_STATE);
    let made = new_field(body, Role::Hidden, values, span)?;
    Ok(on_fields(FieldOperation::Companion(format!("{}.{word}", owner.name)), Vec::new(), made.sketch, span))
}

fn table(body: &mut Body, action: StorageAction, args: &[&ast::Expr], span: Span) -> Checked<Expr> {
    let values = body.each(args, |body, arg| data(body, arg))?;
    let sizes: Vec<u32> = values[1..].iter().flat_map(|size| size.sketch.sizes()).collect();
    let (initial, shape) = match action {
        StorageAction::Roots => (Initial::Roots { period: sizes[0] * sizes[1] }, &sizes[..]),
        StorageAction::Chirp => (Initial::Chirp, &sizes[..]),
        _ => (Initial::ChirpSpectrum { length: sizes[0] }, &sizes[1..]),
    };
    let field = FieldType::plain(body.mode.settled(values[0].ty()), shape, Origin::Local);
    Ok(on_fields(FieldOperation::Table(initial), Vec::new(), Value::field(&field.into()), span))
}
