//! Whole fields as values: applying an operation to each element, and keeping what a field holds now.

use std::rc::Rc;

use vortica_ir::Span;

use super::body::{Body, Enclosing};
use super::expressions::binary;
use crate::diagnostic::{Checked, Report};
use crate::typed::{Domain, Each, EachOperand, Effects, Expr, ExprKind, FieldOperation, Loop, Need};
use crate::values::{EdgeRule, FieldType, Operation, Origin, Type, Value, shared_rules};

/// An operand, and whether a field there makes the operation apply to each element.
pub(super) type Operand = (Expr, bool);

/// Applies an operation to the values or, if some are fields, to each of their elements.
pub(super) fn apply(body: &mut Body, operation: Operation, values: Vec<Expr>, user: &str, span: Span) -> Checked<Expr> {
    let operands = values.into_iter().map(|value| (value, true)).collect();
    lift(body, operands, user, span, |body, values| body.apply(operation, values, span))
}

/// Converts a value to a type, unless it has that already.
pub(super) fn converted(body: &mut Body, value: Expr, how: fn(Type) -> Operation, ty: &Type) -> Checked<Expr> {
    let span = value.span;
    if value.ty() == ty { Ok(value) } else { body.apply(how(ty.clone()), vec![value], span) }
}

/// Gives constants the kind that they have when a name holds them.
pub(super) fn settled(body: &mut Body, value: Expr) -> Checked<Expr> {
    let span = value.span;
    if body.mode.settled(value.ty()) == *value.ty() {
        Ok(value)
    } else {
        body.apply(Operation::Settle, vec![value], span)
    }
}

/// Gives `build` the operands or, if some are fields, what stands for each of their elements.
pub(super) fn lift(
    body: &mut Body,
    operands: Vec<Operand>,
    user: &str,
    span: Span,
    build: impl FnOnce(&mut Body, Vec<Expr>) -> Checked<Expr>,
) -> Checked<Expr> {
    let fields: Vec<Rc<FieldType>> =
        operands.iter().filter(|it| it.1).filter_map(|(value, _)| value.as_field()).cloned().collect();
    let Some(first) = fields.first() else {
        return build(body, operands.into_iter().map(|(value, _)| value).collect());
    };
    body.require(Need::WholeFields, span, || format!("`{user}` of the whole field {}", first.title()))?;
    if fields.iter().any(|field| field.shape != first.shape) {
        let given: Vec<String> = operands.iter().filter(|it| it.1).map(|(value, _)| value.ty().describe()).collect();
        return body.error(span, format!("the shapes differ: `{user}` is given {}", given.join(" and ")));
    }
    let later: Vec<Effects> = (0..operands.len())
        .map(|k| operands[k + 1..].iter().fold(Effects::NONE, |all, it| all | it.0.effects))
        .collect();
    let operands = body.each(operands.into_iter().zip(later), |body, ((value, is_lifted), later)| {
        let spread = if is_lifted { spread(body, &value, first)? } else { None };
        let value = if is_lifted { as_it_is_now(body, value, later)? } else { value };
        let field = spread.as_ref().unwrap_or(&value).as_field().filter(|_| is_lifted);
        let sketch = field.map_or_else(|| value.sketch.clone(), |field| Value::unknown(field.element.clone()));
        Ok(EachOperand { local: body.locals.hidden(sketch, value.span), is_indexed: field.is_some(), value, spread })
    })?;
    let item = in_parallel(body, Enclosing::Comprehension, |body| {
        let elements = body.each(&operands, |body, operand| body.locals.value(operand.local, operand.value.span))?;
        build(body, elements).and_then(|item| settled(body, item))
    })?;
    let sketch = field_of(body, item.ty(), &first.shape, &shared_rules(&fields), span)?;
    Ok(Expr::new(ExprKind::Each(Each { operands, item }.into()), sketch, span))
}

/// A field is read where it is named, so it is copied if what comes `later` can change it.
pub(super) fn as_it_is_now(body: &mut Body, value: Expr, later: Effects) -> Checked<Expr> {
    let changes =
        |field: &Rc<FieldType>| if field.is_declared() { Effects::CHANGES_STATE } else { Effects::CHANGES_LOCAL_FIELD };
    if value.as_field().is_some_and(|field| later.has(changes(field))) { snapshot(body, value) } else { Ok(value) }
}

/// Checks what each iteration of a parallel loop does.
pub(super) fn in_parallel<T>(body: &mut Body, enclosing: Enclosing, check: impl FnOnce(&mut Body) -> T) -> T {
    let (outer, was_unreachable) = (std::mem::take(&mut body.summary.effects), body.paths.is_unreachable);
    body.paths.loops.push(enclosing);
    let result = check(body);
    body.paths.loops.pop();
    (body.summary.effects, body.paths.is_unreachable) =
        (body.summary.effects.without(Effects::DRAWS_ONCE) | outer, was_unreachable);
    result
}

/// A field value of such items, or a tuple of them for a tuple. Unchecked code keeps tuples whole, since its results
/// have the elements that it was given.
pub(super) fn field_of(body: &mut Body, item: &Type, shape: &[u32], edges: &[EdgeRule], span: Span) -> Checked<Value> {
    let field = |body: &mut Body, element: Type| {
        FieldType::new(element, shape, edges, Origin::Value).within_limits(body, span).map(|field| Value::field(&field))
    };
    match item {
        Type::Nothing => Ok(Value::nothing()),
        _ if !item.is_data() => body.error(span, format!("a field holds numbers, not {item}")),
        Type::Tuple(_) if !body.mode.is_unchecked => body.each(item.parts(), field).map(Value::tuple),
        _ => field(body, item.clone()),
    }
}

/// If a value beside a field takes a random number: a field like that one, which takes one for each element.
pub(super) fn spread(body: &mut Body, value: &Expr, over: &Rc<FieldType>) -> Checked<Option<Expr>> {
    let span = value.span;
    if !value.effects.has(Effects::DRAWS_ONCE) || !value.ty().is_data() {
        return Ok(None);
    }
    let (hint, cannot) = (
        "name what should happen once with `let`, or write a `forall`",
        "beside a whole field this draws a random number for each element, so it cannot also",
    );
    match &value.kind {
        _ if value.effects.has(Effects::CHANGES_STATE | Effects::PRINTS) => {
            body.error_with_hint(span, format!("{cannot} change a field or print"), hint)
        }
        // An operand such as `sum(a)` is computed once, so only the one that draws goes into the loop.
        ExprKind::Apply(Operation::Binary(op), sides) if !op.is_comparison() => {
            let mut sides =
                body.each(sides, |body, side| crate::with_stack(|| drawn_for_each(body, side.clone(), over)))?;
            binary(body, *op, sides.remove(0), sides.remove(0), span).map(Some)
        }
        _ if value.effects.has(Effects::LAUNCHES) => {
            body.error_with_hint(span, format!("{cannot} work on whole fields"), hint)
        }
        _ => {
            let item = settled(body, value.clone())?;
            let sketch = field_of(body, item.ty(), &over.shape, &over.edges, span)?;
            let each = Loop { domains: vec![Domain::Like(over.clone())], indices: Vec::new(), body: item, span };
            Ok(Some(Expr::new(ExprKind::Comprehension(each.into()), sketch, span)))
        }
    }
}

/// The value, or in its place the field that [`spread`] gives.
pub(super) fn drawn_for_each(body: &mut Body, value: Expr, over: &Rc<FieldType>) -> Checked<Expr> {
    Ok(match spread(body, &value, over)? {
        Some(field) => field.after(vec![value]),
        None => value,
    })
}

/// The value as it is now, whatever becomes of a field that it names.
pub(super) fn snapshot(body: &mut Body, value: Expr) -> Checked<Expr> {
    let Some(field) = value.as_field().filter(|field| field.origin != Origin::Value).cloned() else { return Ok(value) };
    let span = value.span;
    body.require(Need::WholeFields, span, || format!("a copy of the whole field {}", field.title()))?;
    let copy =
        FieldType::new(field.element.clone(), &field.shape, &field.edges, Origin::Value).within_limits(body, span)?;
    let effects = value.effects;
    Ok(Expr { effects, ..on_fields(FieldOperation::Snapshot, vec![value], Value::field(&copy), span) })
}

pub(super) fn on_fields(operation: FieldOperation, operands: Vec<Expr>, sketch: Value, span: Span) -> Expr {
    Expr::new(ExprKind::OnFields(operation, operands), sketch, span)
}
