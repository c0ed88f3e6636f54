//! Expressions, and the kinds of value that a place in the text can ask for.

use std::sync::Arc;

use vortica_ir::{Input, Span, Ty};

use super::body::Body;
use super::params::named_choice;
use super::places::{place, read, reference};
use super::statements::{self, Want};
use super::whole;
use super::{calls, computations, constants, globals, loops, types};
use crate::diagnostic::{Checked, Failed, Report};
use crate::names::{self, GlobalKind, Meaning};
use crate::syntax::ast::{self, ExprKind as Written, FunctionDecl, Operator};
use crate::typed::{Binding, Expr, ExprKind, Need, View};
use crate::values::inputs::Source;
use crate::values::{BOOL, Callee, Declaration, Operation, Shape, Target, Type, Value, WHOLE_FIELD_HINT};

pub(super) fn expr(body: &mut Body, written: &ast::Expr) -> Checked<Expr> {
    body.node(written.span, |body| evaluate(body, written))
}

fn evaluate(body: &mut Body, written: &ast::Expr) -> Checked<Expr> {
    let span = written.span;
    let constant = |value: Value| Ok(Expr::constant(value, span));
    match &written.kind {
        &Written::Int(value) => constant(Value::int(value)),
        &Written::Real(value) => constant(Value::real(value)),
        &Written::Imaginary(value) => constant(Value::complex(Value::real(0.0), Value::real(value))),
        &Written::Bool(value) => constant(Value::truth(value)),
        Written::Text(text) => constant(Value::marker(Type::Text(text.as_str().into()))),
        Written::Name(_) | Written::Index(..) | Written::Member(..) => {
            let place = place(body, written)?;
            if let View::Field(field) = &place.view {
                forbid_unmarked(body, written, &field.element)?;
            }
            read(body, place)
        }
        Written::Prefix(prefix, operand) => {
            let operand = expr(body, operand)?;
            whole::apply(body, Operation::Prefix(*prefix), vec![operand], prefix.spelling(), span)
        }
        Written::Binary(Operator::MatMul, a, b) if let Some(tensor) = computations::transposed_tensor(body, a) => {
            computations::transposed_product(body, tensor, b, span)
        }
        Written::Binary(op, a, b) => {
            let (a, b) = (expr(body, a), expr(body, b));
            binary(body, *op, a?, b?, span)
        }
        Written::Comparisons(first, rest) if let [(op, second)] = &rest[..] => {
            let mut side = |own: &ast::Expr, other: &ast::Expr| match named_choice(body, other, own) {
                Some(choice) => choice.map(|position| Expr::constant(position, own.span)),
                None => expr(body, own),
            };
            let (a, b) = (side(first, second), side(second, first));
            binary(body, *op, a?, b?, span)
        }
        Written::Comparisons(first, rest) => {
            let first = expr(body, first);
            comparisons(body, first, rest, span)
        }
        Written::And(a, b) => short_circuit(body, a, b, false, span),
        Written::Or(a, b) => short_circuit(body, a, b, true, span),
        Written::Call(callee, args) => calls::call(body, callee, args, span, calls::Use::Taken),
        Written::Construct(ty, args) => {
            types::resolve(body, ty).and_then(|resolved| calls::construct(body, &resolved, ty.names_f32(), args, span))
        }
        Written::Tuple(items) | Written::Array(items) if items.is_empty() => {
            body.error(span, "expected a value between the brackets")
        }
        Written::Tuple(items) => {
            let parts = body.each(items, |body, item| {
                let part = expr(body, item)?;
                if !matches!(part.ty(), Type::Field(_) | Type::Struct(_) | Type::Function(_)) && !body.mode.is_unchecked
                {
                    only_data(body, &part, item)?;
                }
                if body.mode.is_unchecked { Ok(part) } else { whole::snapshot(body, part) }
            })?;
            body.apply(Operation::Tuple, parts, span)
        }
        Written::Array(items) => array(body, items, span),
        Written::Repeat(item, count) => {
            let (item, count) =
                (data(body, item), constants::size(body, count, "an array's length", Type::MAX_ATOMS as i64));
            body.apply(Operation::Repeat(count?), vec![item?], span)
        }
        Written::Comprehension(item, head) => loops::comprehension(body, item, head, span),
        Written::Closure(decl) => closure(body, decl, span),
        Written::If { otherwise: None, .. } => body.error(span, "an `if` that gives a value needs an `else`"),
        Written::If { cond, then, otherwise } => {
            statements::conditional(body, cond, then, otherwise.as_ref(), Want::Value, span)
        }
        Written::Range(_) => body
            .error(span, "a range can stand only in a loop's head, an index, a `param`, a `view` or a named argument"),
    }
}

/// A reference, if the expression names a field, also one of rank 0.
pub(super) fn by_reference(body: &mut Body, written: &ast::Expr) -> Checked<Expr> {
    body.node(written.span, |body| {
        place(body, written).and_then(|place| reference(place).or_else(|place| read(body, *place)))
    })
}

/// The same, but a field of rank 0 gives its value.
pub(super) fn field_or_value(body: &mut Body, written: &ast::Expr) -> Checked<Expr> {
    body.node(written.span, |body| place(body, written).and_then(|place| read(body, place)))
}

pub(super) fn binary(body: &mut Body, op: Operator, a: Expr, b: Expr, span: Span) -> Checked<Expr> {
    match (a.as_field(), b.as_field()) {
        (Some(left), Some(right)) if op == Operator::MatMul && computations::is_one_matrix(left, right) => {
            computations::field_product(body, a, b, span)
        }
        _ => whole::apply(body, Operation::Binary(op), vec![a, b], op.spelling(), span),
    }
}

/// Without the mark, a missing type would turn "for each element" into "once" in silence.
fn forbid_unmarked(body: &mut Body, mut written: &ast::Expr, element: &Type) -> Checked<()> {
    while let Written::Member(base, _) = &written.kind {
        written = base;
    }
    let Some(Meaning::Local(declared)) = body.checker.names.meaning(written.span) else { return Ok(()) };
    let local = &body.locals[body.locals.declared_at(declared).ok_or(Failed)?];
    if local.binding != Binding::Untyped || !local.sketch.as_ref().is_ok_and(|sketch| sketch.as_field().is_some()) {
        return Ok(());
    }
    let name = local.name.clone();
    let message = format!(
        "`{name}` is given a whole field: declare it `{name}: {element}` to work on each element, or `{name}: field` to \
         take the whole field"
    );
    body.error(written.span, message)
}

pub(super) fn data_or_field(body: &mut Body, written: &ast::Expr) -> Checked<Expr> {
    let value = expr(body, written)?;
    if value.as_field().is_some() { Ok(value) } else { only_data(body, &value, written).map(|()| value) }
}

/// A value that is made of numbers.
pub(super) fn data(body: &mut Body, written: &ast::Expr) -> Checked<Expr> {
    let value = expr(body, written)?;
    only_data(body, &value, written).map(|()| value)
}

fn only_data(body: &mut Body, value: &Expr, written: &ast::Expr) -> Checked<()> {
    only_data_or_text(body, value.ty(), written)?;
    if value.ty().is_data() {
        Ok(())
    } else {
        body.error(written.span, format!("expected numbers, but this is {}", value.ty()))
    }
}

pub(super) fn data_or_text(body: &mut Body, written: &ast::Expr) -> Checked<Expr> {
    let value = expr(body, written)?;
    printable(body, value.ty(), written).map(|()| value)
}

pub(super) fn printable(body: &mut Body, ty: &Type, written: &ast::Expr) -> Checked<()> {
    if !ty.is_data() && matches!(ty, Type::Tuple(_) | Type::Struct(_)) {
        ty.parts().iter().try_for_each(|part| printable(body, part, written))?;
    }
    only_data_or_text(body, ty, written)
}

pub(super) fn only_data_or_text(body: &mut Body, ty: &Type, written: &ast::Expr) -> Checked<()> {
    let span = written.span;
    match (ty, &written.kind) {
        (Type::Nothing, Written::Call(callee, _)) if let Some(name) = callee.last_name() => body.error_with_hint(
            span,
            format!("`{name}` gives no value"),
            "a function has a value if every path through it gives one",
        ),
        (Type::Nothing, _) => body.error(span, "this gives no value"),
        (Type::Field(field), _) => {
            body.error_with_hint(span, format!("{} is a whole field", field.title()), WHOLE_FIELD_HINT)
        }
        (Type::Function(callee), _) if callee.is_closure() => {
            body.error_with_hint(span, "this is a closure", "name it with `let`, and call that")
        }
        (Type::Function(callee), _) => body.error_with_hint(
            span,
            format!("`{}` is a function", callee.name()),
            format!("call it: `{}(...)`", callee.name()),
        ),
        _ => Ok(()),
    }
}

pub(super) fn integer(body: &mut Body, written: &ast::Expr, what: &str) -> Checked<Expr> {
    let value = data(body, written)?;
    if value.ty().kind().is_some_and(|kind| kind.is_integer()) { Ok(value) } else { not_integer(body, &value, what) }
}

/// Fails unless it is an integer or a vector of them, and gives how many.
pub(super) fn integer_count(body: &mut Body, value: &Expr, what: &str) -> Checked<usize> {
    match value.ty().number() {
        Some((shape @ (Shape::Single | Shape::Vector(_)), scalar)) if scalar.kind.is_integer() => {
            Ok(shape.components())
        }
        _ => not_integer(body, value, what),
    }
}

fn not_integer<T>(body: &mut Body, value: &Expr, what: &str) -> Checked<T> {
    let message = format!("{what} must be an integer, but this is {}", value.ty());
    body.error_with_hint(value.span, message, "divide with `//`, or convert with `i32(x)` or `ivec2(v)`")
}

pub(super) fn text(body: &mut Body, written: &ast::Expr, what: &str) -> Checked<String> {
    match expr(body, written)?.ty() {
        Type::Text(text) => Ok(text.to_string()),
        other => body.error(written.span, format!("{what} must be a string, but this is {other}")),
    }
}

pub(super) fn condition(body: &mut Body, written: &ast::Expr) -> Checked<Expr> {
    let value = expr(body, written)?;
    if value.as_field().is_none() {
        only_data_or_text(body, value.ty(), written)?;
    }
    crate::values::convert::one_bool(body, value.ty(), written.span).map(|()| value)
}

/// `decisive` is the value of `a` that makes `b` needless.
fn short_circuit(body: &mut Body, a: &ast::Expr, b: &ast::Expr, decisive: bool, span: Span) -> Checked<Expr> {
    let first = condition(body, a);
    let side = |body: &mut Body, is_true: bool| {
        if is_true == decisive { Ok(Expr::constant(Value::truth(decisive), span)) } else { condition(body, b) }
    };
    statements::branch(body, first, span, side)
}

/// Each operand is evaluated once, and only if the comparisons before it hold.
fn comparisons(body: &mut Body, left: Checked<Expr>, rest: &[(Operator, ast::Expr)], span: Span) -> Checked<Expr> {
    let ((op, right), rest) = rest.split_first().expect("at least one comparison");
    let (right, mut earlier) = (expr(body, right)?, Vec::new());
    let (left, right) = (body.locals.keep(left?, &mut earlier), body.locals.keep(right, &mut earlier));
    let holds = binary(body, *op, left, right.clone(), span)?;
    let others = |body: &mut Body| body.node(span, |body| comparisons(body, Ok(right.clone()), rest, span));
    let all = match holds.ty().kind() {
        _ if rest.is_empty() => holds,
        Some(BOOL) => {
            let side = |body: &mut Body, is_true| {
                if is_true { others(body) } else { Ok(Expr::constant(Value::truth(false), span)) }
            };
            statements::branch(body, Ok(holds), span, side)?
        }
        _ => others(body).and_then(|others| binary(body, Operator::And, holds, others, span))?,
    };
    Ok(all.after(earlier))
}

fn array(body: &mut Body, items: &[ast::Expr], span: Span) -> Checked<Expr> {
    let values = body.each(items, data)?;
    let mut element = values[0].ty().clone();
    for value in &values {
        let Some(wider) = body.mode.join_types(&element, value.ty()) else {
            return body.error(
                value.span,
                format!("an array's items have one type, but this is {} after {element}", value.ty()),
            );
        };
        element = wider;
    }
    let widened = body.each(values, |body, value| whole::converted(body, value, Operation::Assign, &element))?;
    body.apply(Operation::Array, widened, span)
}

/// It takes a copy of each outer value that it uses, and a reference to each field.
fn closure(body: &mut Body, decl: &Arc<FunctionDecl>, span: Span) -> Checked<Expr> {
    let captures = body.each(body.checker.names.captures(decl), |body, &declared| {
        let place = super::places::of_local(body, declared, span)?;
        reference(place).or_else(|place| read(body, *place))
    })?;
    body.apply(Operation::Closure(Target::Written(Declaration(decl.clone()))), captures, span)
}

/// The value of a name or path that is no local.
pub(super) fn outer_name(body: &mut Body, written: &ast::Expr, meaning: Meaning) -> Checked<Expr> {
    let (checker, span, name) = (body.checker, written.span, written.last_name().expect("a name"));
    let function = |target: Target| Value::marker(Type::Function(Callee { target, captures: Vec::new() }.into()));
    let value = match (meaning, name) {
        (Meaning::Global(id), _) => match checker.names.globals[id].kind {
            GlobalKind::Param { index, .. } => {
                body.require(Need::Inputs, span, || format!("the parameter `{name}`"))?;
                return input(
                    body,
                    Source::Param(index, globals::resolve(checker, &checker.names.globals[id], span)?.ty),
                    span,
                );
            }
            GlobalKind::Function(decl) => function(Target::Written(Declaration(decl.clone()))),
            GlobalKind::Struct(_) | GlobalKind::Formula(_) => {
                return body.error_with_hint(
                    span,
                    format!("`{name}` is not a value"),
                    format!("call it: `{name}(...)`"),
                );
            }
            GlobalKind::Module(_) => {
                return body.error_with_hint(
                    span,
                    format!("`{name}` is a module"),
                    format!("name something in it: `{name}.…`"),
                );
            }
            _ => globals::resolve(checker, &checker.names.globals[id], span)?,
        },
        (Meaning::Undeclared, _) if !checker.names.globals.scene.is_partial => {
            return Err(body.report(names::unknown(
                "value",
                name,
                span,
                checker.names.globals.all().map(|it| it.full_name.as_str()),
            )));
        }
        (Meaning::Undeclared | Meaning::Invalid | Meaning::Local(_), _) => return Err(Failed),
        (Meaning::BuiltIn, "pi") => Value::real(std::f64::consts::PI),
        (Meaning::BuiltIn, "tau") => Value::real(std::f64::consts::TAU),
        (Meaning::BuiltIn, "inf") => Value::real(f64::INFINITY),
        (Meaning::BuiltIn, "frame" | "time" | "mouse" | "camera") => {
            body.require(Need::Inputs, span, || format!("`{name}`"))?;
            let source = match name {
                "frame" => Source::Plain(Ty::I32, Input::Frame),
                "time" => Source::Time,
                "mouse" => Source::Mouse,
                _ => Source::Camera,
            };
            return input(body, source, span);
        }
        (Meaning::BuiltIn, "brush") => {
            return super::strokes::brush(body, Source::Brush(if checker.is_3d.get() { 3 } else { 2 }), span);
        }
        (Meaning::BuiltIn, _) => function(Target::Library(name.into())),
    };
    Ok(Expr::constant(value, span))
}

pub(super) fn input(body: &mut Body, source: Source, span: Span) -> Checked<Expr> {
    let sketch = body.sketch(&[], |body, _| source.read(body, span))?;
    Ok(Expr::new(ExprKind::Input(source), sketch, span))
}
