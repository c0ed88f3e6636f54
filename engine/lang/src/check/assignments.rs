//! Assignments: what can be assigned, and whether the value suits it.

use vortica_ir::{Input, Span};

use super::bindings::unpack;
use super::body::{Body, Setting};
use super::expressions::{binary, expr};
use super::params::named_choice;
use super::places::{place, read, require_field};
use super::{slices, whole};
use crate::Diagnostic;
use crate::diagnostic::{Checked, Failed, Report};
use crate::names::{Global, GlobalKind, Meaning};
use crate::syntax::ast::{self, ExprKind as Written, Operator};
use crate::typed::{Binding, Command, Effects, Expr, ExprKind, Need, Place, PlaceKind, View};
use crate::values::convert::{combined, conversion_hint, widens};
use crate::values::inputs::SETTABLE_MOUSE;
use crate::values::{FieldType, Operation, Type, Value, WHOLE_FIELD_HINT};

const PARAMETER_HINT: &str = "only its control or a `test` changes it; a value that code changes is a `field`";

pub(super) fn assign(body: &mut Body, target: &ast::Expr, op: Option<Operator>, written: &ast::Expr) -> Checked<Expr> {
    let targets = if let Written::Tuple(targets) = &target.kind { &targets[..] } else { std::slice::from_ref(target) };
    if op.is_some() && targets.len() > 1 {
        return body.error(target.span, "only `=` can assign several targets");
    }
    let (span, mut statements) = (target.span.to(written.span), Vec::new());
    let value = match named_choice(body, target, written) {
        Some(choice) => choice.map(|position| Expr::constant(position, written.span)),
        None => expr(body, written),
    };
    // Beside a whole field, what takes a random number is computed again for each element.
    let sources = match value.as_ref().ok().filter(|value| value.effects.has(Effects::DRAWS_ONCE)) {
        Some(value) if targets.len() == 1 => vec![value.clone()],
        Some(Expr { kind: ExprKind::Apply(Operation::Tuple, items), .. }) => items.clone(),
        _ => Vec::new(),
    };
    let values = value.and_then(|value| unpack(body, value, targets.len(), &mut statements));
    let assigned = body.each(targets.iter().enumerate(), |body, (k, target)| {
        let value = values.as_ref().map(|values| values[k].clone()).map_err(|&failed| failed);
        let statement = one(body, target, op, value, sources.get(k))?;
        append(&mut statements, statement);
        Ok(())
    });
    assigned.map(|_| Expr::constant(Value::nothing(), span).after(statements))
}

/// Whole fields of one shape that stand next to each other are assigned in one loop.
fn append(statements: &mut Vec<Expr>, mut statement: Expr) {
    let dense_shape =
        |(place, _): &(Place, Expr)| place.field().filter(|field| field.is_dense()).map(|field| field.shape.clone());
    match (statements.last_mut().map(|last| &mut last.kind), &mut statement.kind) {
        (Some(ExprKind::AssignFields(earlier, _)), ExprKind::AssignFields(own, _))
            if dense_shape(&own[0]).is_some() && dense_shape(&own[0]) == dense_shape(&earlier[0]) =>
        {
            earlier.append(own);
        }
        _ => statements.push(statement),
    }
}

fn one(
    body: &mut Body,
    target: &ast::Expr,
    op: Option<Operator>,
    value: Checked<Expr>,
    source: Option<&Expr>,
) -> Checked<Expr> {
    if matches!(&target.kind, Written::Name(name) if name == "_") {
        return value;
    } else if slices::as_target(target).is_some() {
        return slices::assign(body, target, op, value?, source);
    } else if let Some(inputs) = settable_inputs(body, target)? {
        return assign_inputs(body, target, &inputs, op, value?);
    }
    let (place, value) = (assignable(body, target)?, value?);
    let View::Field(field) = place.view.clone() else { return single(body, place, op, value) };
    let need = if field.is_declared() { Need::Kernel } else { Need::WholeFields };
    body.require(need, place.span, || format!("assigning the whole field {}", field.title()))?;
    let value = match source.map(|source| whole::spread(body, source, &field)).transpose()?.flatten() {
        Some(drawn) => drawn.after(vec![value]),
        None => value,
    };
    check_whole(body, &field, place.ty(), op, &value)?;
    note_write(body, &place)?;
    let span = place.span.to(value.span);
    Ok(Expr::statement(ExprKind::AssignFields(vec![(place, value)], op), span))
}

/// The name or path that a target starts with.
fn root<'w>(body: &Body, mut target: &'w ast::Expr) -> &'w ast::Expr {
    while let (Written::Index(base, _) | Written::Member(base, _), None) =
        (&target.kind, body.checker.names.meaning(target.span))
    {
        target = base;
    }
    target
}

/// The place, if code may change it.
pub(super) fn assignable(body: &mut Body, target: &ast::Expr) -> Checked<Place> {
    let (place, root, span) = (place(body, target)?, root(body, target), target.span);
    let (Some(meaning), Some(name)) = (body.checker.names.meaning(root.span), root.last_name()) else {
        return body.error(span, "only a `var`, a field, or a part of one can be assigned");
    };
    let local = if let Meaning::Local(declared) = meaning { body.locals.declared_at(declared) } else { None };
    let global = body.checker.names.global(root.span).map(|global| &global.kind);
    let (what, hint) = match (&place.view, place.field(), local.map(|local| body.locals[local].binding)) {
        (View::Field(_), Some(field), _) if field.is_read_only() && matches!(target.kind, Written::Index(..)) => {
            let message = "a whole field as an index can be read through, but not assigned";
            return body.error_with_hint(span, message, "write a `forall`, as in `a[n[i]] = b[i]`");
        }
        (_, Some(field), _) if field.is_read_only() && !body.mode.is_unchecked => {
            let is_named = matches!(&place.root().kind, PlaceKind::Value(value) if value.span == root.span);
            let message =
                if is_named { format!("`{name}` is a field value") } else { "this is a part of a field value".into() };
            return body.error_with_hint(
                span,
                message + ", so it cannot be assigned",
                "copy it into a local field with `var`",
            );
        }
        (_, Some(_), _) | (.., Some(Binding::Var)) => return distinct(body, place),
        (.., Some(Binding::Let | Binding::Field)) => ("a `let`", "declare it with `var`"),
        (.., Some(Binding::Parameter | Binding::Untyped)) => {
            ("a function's parameter", "copy it into a `var`, and return the result")
        }
        (.., Some(Binding::Index)) => ("a loop's index", "copy it into a `var`"),
        (.., Some(Binding::Capture)) => ("a closure's copy of a value", "return the result, or keep it in a field"),
        (.., Some(Binding::Const)) => ("a constant", "declare it with `var`"),
        _ if matches!(global, Some(GlobalKind::Param { .. })) => ("a parameter", PARAMETER_HINT),
        _ if global.is_some() => ("a constant", "a value that code changes is a `field`"),
        _ => ("built in", "declare a `var` of your own"),
    };
    let error = Diagnostic::new(span, format!("`{name}` is {what}, so it cannot be assigned")).hint(hint);
    let declared = local.map(|local| body.locals[local].span);
    Err(body.report(declared.into_iter().fold(error, |error, declared| error.note(declared, "declared here"))))
}

pub(super) fn distinct(body: &mut Body, place: Place) -> Checked<Place> {
    let mut atoms = place.selection.alternatives[0].clone();
    atoms.sort_unstable();
    if atoms.windows(2).any(|pair| pair[0] == pair[1]) {
        body.error(place.span, "this assigns one component twice")
    } else {
        Ok(place)
    }
}

/// Takes on the needs and effects of changing the place.
pub(super) fn note_write(body: &mut Body, place: &Place) -> Checked<()> {
    match place.field() {
        Some(field) => note_change(body, field, place.span),
        None => {
            body.has(Effects::STEERS);
            Ok(())
        }
    }
}

pub(super) fn note_change(body: &mut Body, field: &FieldType, span: Span) -> Checked<()> {
    body.has(if field.is_declared() { Effects::CHANGES_STATE } else { Effects::CHANGES_LOCAL_FIELD });
    require_field(body, field, span)
}

/// An assignment to what is no whole field.
pub(super) fn single(body: &mut Body, place: Place, op: Option<Operator>, value: Expr) -> Checked<Expr> {
    let span = value.span;
    if matches!(place.view, View::Line(_)) {
        return read(body, place);
    } else if let Some(field) = value.as_field() {
        let message = format!("expected {}, but {} is the whole field {}", place.ty(), field.title(), field.describe());
        return body.error_with_hint(span, message, WHOLE_FIELD_HINT);
    }
    check_value(body, place.ty(), op, &value.sketch, [place.span, span])?;
    note_write(body, &place)?;
    Ok(Expr::statement(ExprKind::Assign(place.into(), op, value.into()), span))
}

fn check_value(body: &mut Body, ty: &Type, op: Option<Operator>, value: &Value, spans: [Span; 2]) -> Checked<()> {
    let sketches = [&Value::unknown(ty.clone()), value];
    body.sketching(&sketches, |body, mut values| {
        let (before, value) = (values.remove(0), values.remove(0));
        combined(body, ty, op.map(|op| (op, before)), value, spans, |_, value| value).map(drop)
    })
}

/// Fails unless the `part` of each element of the target can take the value.
pub(super) fn check_whole(
    body: &mut Body,
    target: &FieldType,
    part: &Type,
    op: Option<Operator>,
    value: &Expr,
) -> Checked<()> {
    let span = value.span;
    let Some(source) = value.as_field() else { return check_value(body, part, op, &value.sketch, [span; 2]) };
    let sides =
        || format!("{} is {part}{:?}, and {} is {}", target.title(), target.shape, source.title(), source.describe());
    if source.shape != target.shape {
        body.error(span, format!("the shapes differ: {}", sides()))
    } else if op.is_none() && !widens(&source.element, part, true) {
        let hint = conversion_hint(&source.element, part);
        Err(body.report(Diagnostic { hint, ..Diagnostic::new(span, format!("the types differ: {}", sides())) }))
    } else if target.is_sparse_tensor() {
        let message = format!("the sparse tensor {} cannot be assigned a field", target.title());
        body.error_with_hint(span, message, "use a `formula`, or `insert` and `pack`")
    } else {
        check_value(body, part, op, &Value::unknown(source.element.clone()), [span; 2])
    }
}

/// If the target is a parameter or the mouse, and a test may be running: the input of each scalar that can be set.
fn settable_inputs(body: &mut Body, target: &ast::Expr) -> Checked<Option<Vec<Input>>> {
    let (names, root) = (body.checker.names, root(body, target));
    if matches!(body.setting, Setting::Function { decl, .. } if !decl.is_kernel) {
        return Ok(None);
    }
    let (inputs, what, hint) = match (names.meaning(root.span), names.global(root.span), root.last_name()) {
        (_, Some(global @ &Global { kind: GlobalKind::Param { index: param, .. }, .. }), _) => {
            let components = 0..super::globals::resolve(body.checker, global, root.span)?.atoms.len() as u32;
            (components.map(|component| Input::Param { param, component }).collect(), "a parameter", PARAMETER_HINT)
        }
        (Some(Meaning::BuiltIn), _, Some("mouse")) => {
            (SETTABLE_MOUSE.into(), "built in", "declare a `var` of your own")
        }
        _ => return Ok(None),
    };
    let message = format!("`{}` is {what}, so it cannot be assigned", root.last_name().ok_or(Failed)?);
    body.require_entry(vortica_ir::EntryKind::Test, Diagnostic::new(target.span, message).hint(hint))
        .map(|()| Some(inputs))
}

fn assign_inputs(
    body: &mut Body,
    target: &ast::Expr,
    inputs: &[Input],
    op: Option<Operator>,
    value: Expr,
) -> Checked<Expr> {
    let span = target.span;
    body.require(Need::Kernel, span, || "an assignment to a parameter or the mouse".into())?;
    let place = place(body, target)?;
    let Some(atoms) = place.selection.fixed() else {
        return body.error(span, "a part of a parameter or the mouse is assigned by a constant index");
    };
    let Some(inputs) = atoms.iter().map(|&atom| inputs.get(atom).copied()).collect::<Option<Vec<_>>>() else {
        return body.error(span, "`mouse.ray` follows `mouse.pos`, so it cannot be assigned");
    };
    check_value(body, place.ty(), op, &value.sketch, [span, value.span])?;
    let (ty, mut earlier) = (place.ty().clone(), Vec::new());
    let mut value = body.locals.keep(value, &mut earlier);
    if let Some(op) = op {
        value = read(body, place).and_then(|before| binary(body, op, before, value, span))?;
    }
    let value = whole::converted(body, value, Operation::Assign, &ty)?;
    body.has(Effects::CHANGES_STATE);
    Ok(Expr::statement(ExprKind::Command(Command::Set(inputs), vec![value]), span).after(earlier))
}
