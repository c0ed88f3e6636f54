//! Values that must be known when compiling. What sketches do not tell is lowered and run by the interpreter.

use std::rc::Rc;

use vortica_ir::Span;

use super::Checker;
use super::body::Body;
use super::expressions;
use crate::Diagnostic;
use crate::diagnostic::{Checked, Failed, Report};
use crate::lower::{Evaluation, evaluate};
use crate::syntax::ast;
use crate::typed::{Effects, Expr, ExprKind, Instance, Summary};
use crate::values::{Atom, Operation, Type, Value};

/// The most instructions that one constant may take, roughly.
const MAX_STEPS: u64 = 1 << 28;
/// The same for a call that need not be a constant, and the greatest size of its code.
const MAX_UNASKED_STEPS: u64 = 1 << 17;
const MAX_UNASKED_SIZE: usize = 20_000;

/// The value of an expression at the top level, converted to `ty` if given.
pub(super) fn constant(checker: &Checker, written: &ast::Expr, ty: Option<&Type>) -> Checked<Value> {
    let body = &mut Body::for_constants(checker);
    let value = expressions::expr(body, written)?;
    if !matches!(value.ty(), Type::Function(_)) {
        expressions::printable(body, value.ty(), written)?;
    }
    let value = match ty {
        Some(ty) => body.apply(Operation::Assign(ty.clone()), vec![value], written.span)?,
        None => value,
    };
    let value = computed(body, value)?;
    let wide = |atom: Atom| if let Atom::Pair([_, wide]) = atom { Atom::Typed(wide.into()) } else { atom };
    Ok(Value { atoms: value.atoms.into_iter().map(wide).collect(), ty: value.ty })
}

/// Runs an expression that depends on nothing but constants.
fn computed(body: &mut Body, expr: Expr) -> Checked<Value> {
    if matches!(expr.kind, ExprKind::Constant) {
        return Ok(expr.sketch);
    }
    let (checker, span) = (body.checker, expr.span);
    let mistakes = match evaluate(checker, checker.options, body.mode, &body.locals.all, &expr, MAX_STEPS) {
        Evaluation::Value(value) => return Ok(value),
        Evaluation::Fault(fault) => vec![fault.note(checker.scene_span(span), "while this constant is computed")],
        Evaluation::TooLong => vec![Diagnostic::new(span, "this constant takes too long to compute")],
        Evaluation::Mistakes(mistakes) => mistakes,
    };
    mistakes.into_iter().for_each(|mistake| _ = body.report(mistake));
    Err(Failed)
}

/// Checks an expression, and computes it if it depends on nothing but constants.
pub(super) fn if_constant(body: &mut Body, check: impl FnOnce(&mut Body) -> Checked<Expr>) -> Checked<Expr> {
    let (first_own, outer_read) = (body.locals.all.len(), body.locals.oldest_read.take());
    let outer = std::mem::take(&mut body.summary);
    let checked = check(body);
    let own = std::mem::replace(&mut body.summary, outer);
    let own_read = std::mem::replace(&mut body.locals.oldest_read, outer_read);
    let expr = checked?;
    let is_closed =
        own_read.is_none_or(|read| read >= first_own) && is_self_contained(&own) && !body.paths.is_unreachable;
    if is_closed
        && (expr.ty().is_data() || matches!(expr.kind, ExprKind::Constant))
        && !own.effects.has(Effects::STEERS)
    {
        let span = expr.span;
        return computed(body, expr).map(|value| Expr::constant(value, span));
    }
    own_read.into_iter().for_each(|read| body.locals.note_read(crate::typed::LocalId(read)));
    body.absorb(&own, expr.span).map(|()| expr)
}

fn is_self_contained(summary: &Summary) -> bool {
    summary.requirements.is_empty() && summary.only_in.is_empty()
}

/// Computes a short call whose arguments are all constants, so that its result can be a size or decide an `if`.
pub(super) fn folded(checker: &Checker, instance: Instance) -> Rc<Instance> {
    let (summary, params) = (&instance.summary, &instance.locals[..instance.params]);
    let arguments: Option<Vec<Expr>> = params
        .iter()
        .map(|param| Some(Expr::constant(param.sketch.clone().ok().filter(Value::is_known)?, param.span)))
        .collect();
    // The width of an open real depends on what the caller does with it.
    let is_worth_trying = !instance.is_constant()
        && instance.result.ty.is_data()
        && is_self_contained(summary)
        && summary.size <= MAX_UNASKED_SIZE
        && !summary.effects.has(Effects::IS_OPEN);
    let (span, instance): (Span, _) = (checker.scene_span(instance.body.span), Rc::new(instance));
    let Some(arguments) = arguments.filter(|_| is_worth_trying && checker.spend(instance.summary.size, span).is_ok())
    else {
        return instance;
    };
    let call = Expr::new(ExprKind::Call(instance.clone(), arguments), instance.result.clone(), span);
    let Evaluation::Value(result) =
        evaluate(checker, checker.options, checker.scene_mode(), &[], &call, MAX_UNASKED_STEPS)
    else {
        return instance;
    };
    let (name, locals) = (instance.name.clone(), instance.locals[..instance.params].to_vec());
    Rc::new(Instance {
        name,
        locals,
        body: Expr::constant(result.clone(), span),
        result,
        summary: Summary::default(),
        ..*instance
    })
}

/// A whole number that is known when compiling, within `1..=most`.
pub(super) fn size(body: &mut Body, written: &ast::Expr, what: &str, most: i64) -> Checked<usize> {
    let (value, span) = (if_constant(body, |body| expressions::expr(body, written))?.sketch, written.span);
    match (value.integer(), value.ty.kind()) {
        (Some(size), _) if (1..=most).contains(&size) => Ok(size as usize),
        (Some(size), _) => body.error(span, format!("{what} must be from 1 to {most}, but this is {size}")),
        (None, Some(kind)) if kind.is_integer() => body.error(span, format!("{what} must be a constant")),
        (None, Some(_)) => {
            let message = format!("{what} must be an integer, but this is {}", value.ty);
            body.error_with_hint(span, message, "`/` gives a real number; `//` gives an integer")
        }
        (None, None) => body.error(span, format!("{what} must be an integer, but this is {}", value.ty)),
    }
}
