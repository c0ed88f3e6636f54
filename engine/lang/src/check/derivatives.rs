//! Calls of `grad`, `value_and_grad`, `jvp` and `jacobian`.

use std::rc::Rc;

use vortica_ir::Span;

use super::body::Body;
use super::expressions::{data_or_field, expr};
use super::places::{place, read, reference};
use super::{assignments, whole};
use crate::diagnostic::{Checked, Report};
use crate::library::Differentiation;
use crate::names::Meaning;
use crate::syntax::ast;
use crate::typed::{Binding, Derivative, Expr, ExprKind, Need, Varied, VariedKind};
use crate::values::inputs::Source;
use crate::values::{FieldType, Keeping, Operation, Origin, Shape, Type, Value};

pub(super) fn call(
    body: &mut Body,
    name: &str,
    form: Differentiation,
    args: &[&ast::Expr],
    span: Span,
) -> Checked<Expr> {
    let written = if form == Differentiation::Along { &args[1..2] } else { &args[1..] };
    let variables = body.each(written, |body, written| varied(body, written));
    let value = data_or_field(body, args[0]).and_then(|value| match value.as_field() {
        Some(_) => whole::snapshot(body, value),
        None => whole::settled(body, value),
    });
    let (variables, value) = (variables?, value?);
    for (k, later) in variables.iter().enumerate() {
        if variables[..k].iter().any(|earlier| is_same(earlier, later)) {
            return body.error(later.span, format!("`{}` is named twice", later.name));
        }
    }
    let mut direction = None;
    let sketch = match form {
        Differentiation::Gradient | Differentiation::ValueAndGradient => {
            if !value.ty().kind().is_some_and(|kind| kind.is_real()) {
                let message = format!("`{name}` takes one real number, but this is {}", value.ty().describe());
                return body.error_with_hint(
                    value.span,
                    message,
                    "add its parts up with `sum`, or use `jvp` or `jacobian`",
                );
            }
            let first = (form == Differentiation::ValueAndGradient).then(|| Value::unknown(value.ty().clone()));
            let mut parts: Vec<Value> =
                first.into_iter().chain(variables.iter().map(|it| Value::unknown(it.derivative.clone()))).collect();
            if parts.len() == 1 { parts.remove(0) } else { Value::tuple(parts) }
        }
        Differentiation::Along => {
            require_reals(body, value.ty(), "the value of `jvp`", value.span)?;
            direction = Some(along(body, &variables[0], args[2])?);
            let unnamed = value.ty().map_fields(&|field| FieldType { name: "".into(), ..field.clone() });
            Value::tuple(vec![Value::unknown(value.ty().clone()), Value::unknown(unnamed)])
        }
        Differentiation::Jacobian => Value::unknown(jacobian(body, &value, &variables[0])?),
    };
    Ok(Expr::new(ExprKind::Derivative(Box::new(Derivative { form, value, variables, direction })), sketch, span))
}

fn is_same(a: &Varied, b: &Varied) -> bool {
    match (&a.kind, &b.kind) {
        (VariedKind::Local(a), VariedKind::Local(b)) => a == b,
        (VariedKind::Param(a), VariedKind::Param(b)) => a == b,
        (VariedKind::Field(a), VariedKind::Field(b)) => {
            a.as_field().is_some_and(|it| it.is_declared()) && a.ty() == b.ty()
        }
        _ => false,
    }
}

fn require_reals(body: &mut Body, ty: &Type, what: &str, span: Span) -> Checked<()> {
    let numbers = ty.as_field().map_or(ty, |field| &field.element);
    if numbers.is_data() && numbers.kinds().iter().any(|kind| kind.is_real()) {
        return Ok(());
    }
    let message = format!("{what} must hold reals, but it is {}", ty.describe());
    body.error_with_hint(span, message, "an integer has no derivative; write `2.0` for a real `2`")
}

fn varied(body: &mut Body, written: &ast::Expr) -> Checked<Varied> {
    let (span, name): (_, Rc<str>) = (written.span, written.last_name().unwrap_or("this").into());
    let local = match body.checker.names.meaning(span) {
        Some(Meaning::Local(declared)) => {
            body.locals.declared_at(declared).filter(|&it| body.locals[it].binding != Binding::Const)
        }
        _ => None,
    };
    let (kind, derivative) = match (reference(place(body, written)?), local) {
        (Ok(field), _) if written.last_name().is_some() => {
            let derivative = of_field(body, field.as_field().expect("a reference"), span)?;
            (VariedKind::Field(field), derivative)
        }
        (Err(place), Some(local)) => (VariedKind::Local(local), place.ty().clone()),
        (Err(place), None)
            if let Expr { kind: ExprKind::Input(Source::Param(param, ty)), .. } = read(body, (*place).clone())? =>
        {
            (VariedKind::Param(param), ty)
        }
        _ => {
            let message = "a derivative is by a whole local, argument, parameter or field";
            return body.error_with_hint(span, message, "take it by the whole, and pick this part of the result; or name this with `let`, and use that name in the expression");
        }
    };
    require_reals(body, &derivative, &format!("`{name}`"), span)?;
    Ok(Varied { name, span, kind, derivative })
}

/// The type of a derivative by the field.
fn of_field(body: &mut Body, field: &Rc<FieldType>, span: Span) -> Checked<Type> {
    body.require(if field.shape.is_empty() { Need::Fields } else { Need::WholeFields }, span, || {
        format!("a derivative by the whole field {}", field.title())
    })?;
    if field.element.is_open() {
        let message = format!("the reals of {} have no width, so there is no derivative by it", field.title());
        return body.error_with_hint(span, message, "give it a type, as in `var u: f64 = ...`");
    } else if field.shape.is_empty() {
        return Ok(field.element.clone());
    }
    let keeping = if field.is_tensor() { field.keeping } else { Keeping::Dense };
    let like =
        FieldType { keeping, ..FieldType::new(field.element.clone(), &field.shape, &field.edges, Origin::Value) };
    like.within_limits(body, span).map(Type::Field)
}

/// The direction of a `jvp`. For a field it may be one value for all elements.
fn along(body: &mut Body, variable: &Varied, written: &ast::Expr) -> Checked<Expr> {
    let direction = expr(body, written)?;
    let Some(field) = variable.derivative.as_field() else {
        return whole::converted(body, direction, Operation::Assign, &variable.derivative);
    };
    let dense = FieldType { keeping: Keeping::Dense, ..field.named(&variable.name) };
    assignments::check_whole(body, &dense, &field.element, None, &direction).map(|()| direction)
}

fn jacobian(body: &mut Body, value: &Expr, variable: &Varied) -> Checked<Type> {
    let size = |body: &mut Body, ty: &Type, span: Span| match ty.number() {
        Some((Shape::Vector(size), scalar)) if scalar.kind.is_real() && !scalar.is_complex => Ok((size, scalar)),
        _ => {
            let message = format!("`jacobian` takes vectors of reals, but this is {}", ty.describe());
            body.error_with_hint(
                span,
                message,
                "`grad` takes one real, and `jvp` gives the derivative of anything along one direction",
            )
        }
    };
    let ((rows, scalar), (columns, _)) =
        (size(body, value.ty(), value.span)?, size(body, &variable.derivative, variable.span)?);
    if rows * columns > Shape::MAX_COMPONENTS {
        return body.error(
            value.span,
            format!("a matrix has at most {} components, and this would be {rows}×{columns}", Shape::MAX_COMPONENTS),
        );
    }
    Ok(Type::Number(Shape::Matrix(rows, columns), scalar))
}
