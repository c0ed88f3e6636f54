//! What a name holds: `let`, `var`, `const`, a local `field`, and a function's parameter.

use vortica_ir::Span;

use super::body::Body;
use super::constants::if_constant;
use super::expressions::{expr, only_data_or_text};
use super::instances::signature_body;
use super::whole::{self, on_fields};
use super::{assignments, fields, types};
use crate::diagnostic::{Checked, Failed, Report};
use crate::syntax::ast::{self, Binder, FieldsDecl, FunctionDecl, Name, Parameter, TypeExpr};
use crate::typed::{Binding, Expr, ExprKind, FieldOperation, LocalId, Need};
use crate::values::{FieldType, Operation, Origin, Type, Value};

pub(super) fn bind(
    body: &mut Body,
    binder: Binder,
    names: &[(Name, Option<TypeExpr>)],
    written: &ast::Expr,
    statements: &mut Vec<Expr>,
) -> Checked<()> {
    let value =
        if binder == Binder::Const { if_constant(body, |body| expr(body, written)) } else { expr(body, written) };
    let values = value.and_then(|value| {
        if !matches!(value.ty(), Type::Field(_) | Type::Function(_)) {
            only_data_or_text(body, value.ty(), written)?;
        }
        if binder == Binder::Const && (!matches!(value.kind, ExprKind::Constant) || value.ty().has_field(&|_| true)) {
            let hint = "a value that is known only while the scene runs is named with `let`";
            return body.error_with_hint(
                written.span,
                "a `const` is computed when compiling, from other constants",
                hint,
            );
        }
        unpack(body, value, names.len(), statements)
    });
    let bound: Vec<Checked<Expr>> = (0..names.len())
        .map(|k| {
            let ty = names[k].1.as_ref().map(|ty| types::resolve(body, ty)).transpose();
            held(body, binder, values.as_ref().map_err(|&failed| failed)?[k].clone(), ty?)
        })
        .collect();
    let binding = match binder {
        Binder::Let => Binding::Let,
        Binder::Var => Binding::Var,
        Binder::Const => Binding::Const,
    };
    let is_given = binder == Binder::Let && body.locals.has_read_given(written.span);
    let declared =
        body.each(names.iter().zip(bound), |body, ((name, _), value)| declare(body, name, binding, value, statements));
    declared?.into_iter().filter(|_| is_given).for_each(|local| body.locals.mark_as_given(local));
    Ok(())
}

fn declare(
    body: &mut Body,
    name: &Name,
    binding: Binding,
    value: Checked<Expr>,
    statements: &mut Vec<Expr>,
) -> Checked<LocalId> {
    let sketch = value.as_ref().map_err(|&failed| failed).map(|value| match value.as_field() {
        // Messages use only the scene's names.
        Some(field) if !body.mode.is_library => Value::field(&field.named(&name.text).into()),
        None if binding == Binding::Var => Value::unknown(value.ty().clone()),
        _ => value.sketch.clone(),
    });
    let (local, value) = (body.declare(name, binding, sketch), value?);
    if binding == Binding::Var || body.locals[local].is_varied || !matches!(value.kind, ExprKind::Constant) {
        statements.push(Expr::statement(ExprKind::Let(local, value.into()), name.span));
    }
    Ok(local)
}

/// One value for each of `count` targets.
pub(super) fn unpack(body: &mut Body, value: Expr, count: usize, statements: &mut Vec<Expr>) -> Checked<Vec<Expr>> {
    let span = value.span;
    match value.ty() {
        _ if count == 1 => Ok(vec![value]),
        Type::Tuple(parts) if parts.len() == count => {
            let locals: Vec<_> = value.sketch.parts().into_iter().map(|part| body.locals.hidden(part, span)).collect();
            if !matches!(value.kind, ExprKind::Constant) {
                statements.push(Expr::statement(ExprKind::Unpack(locals.clone(), value.into()), span));
            }
            body.each(locals, |body, local| body.locals.value(local, span))
        }
        other => body.error(span, format!("expected a tuple of {count} values, but this is {other}")),
    }
}

/// What a name holds of a value.
fn held(body: &mut Body, binder: Binder, value: Expr, ty: Option<Type>) -> Checked<Expr> {
    let span = value.span;
    match (value.as_field().is_some(), binder, ty.filter(|ty| *ty != Type::AnyField || value.as_field().is_none())) {
        (true, Binder::Var, ty) => local_field(body, value, ty),
        (true, _, Some(ty)) => whole::apply(body, Operation::Assign(ty), vec![value], "let", span),
        (true, _, None) if body.mode.is_unchecked => Ok(value),
        (true, _, None) => whole::snapshot(body, value),
        (false, Binder::Var, _) if !value.ty().is_data() => {
            body.error(span, format!("a `var` cannot hold {}", value.ty()))
        }
        (false, _, Some(ty)) => whole::converted(body, value, Operation::Assign, &ty),
        (false, Binder::Const, None) => Ok(value),
        (false, _, None) => whole::settled(body, value),
    }
}

/// A local field that starts as a copy of another.
fn local_field(body: &mut Body, value: Expr, element: Option<Type>) -> Checked<Expr> {
    let (source, span) = (value.as_field().ok_or(Failed)?.clone(), value.span);
    if element.is_none() && matches!(value.kind, ExprKind::OnFields(FieldOperation::Zeros, _)) {
        return Ok(value);
    }
    body.require(Need::WholeFields, span, || "a local field".into())?;
    let element = element.unwrap_or_else(|| source.element.clone());
    if !element.is_data() {
        return body.error(span, format!("a field holds numbers, not {element}"));
    }
    let field = FieldType::new(element, &source.shape, &source.edges, Origin::Local).within_limits(body, span)?;
    assignments::check_whole(body, &field, &field.element, None, &value)?;
    Ok(on_fields(FieldOperation::Copy, vec![value], Value::field(&field), span))
}

pub(super) fn declare_fields(body: &mut Body, decl: &FieldsDecl, statements: &mut Vec<Expr>) -> Checked<()> {
    let declared = body.each(&decl.names, |body, name| {
        let field = body
            .require(Need::WholeFields, name.span, || "a local field".into())
            .and_then(|()| fields::local(body, name, decl));
        let zeros = field.map(|field| on_fields(FieldOperation::Zeros, Vec::new(), Value::field(&field), name.span));
        declare(body, name, Binding::Field, zeros, statements)
    });
    declared.map(drop)
}

/// An argument as a function of the scene takes it.
pub(super) fn as_parameter(
    body: &mut Body,
    decl: &FunctionDecl,
    closure: Option<&Value>,
    param: &Parameter,
    value: Expr,
) -> Checked<Expr> {
    let span: Span = value.span;
    match param
        .ty
        .as_ref()
        .map(|ty| types::resolve(&mut signature_body(body.checker, decl, closure), ty))
        .transpose()?
    {
        Some(Type::AnyField) if value.as_field().is_none() => {
            body.error(span, format!("expected a field, but this is {}", value.ty()))
        }
        Some(Type::AnyField) | None => whole::settled(body, value),
        Some(ty) => whole::converted(body, value, Operation::Pass, &ty),
    }
}
