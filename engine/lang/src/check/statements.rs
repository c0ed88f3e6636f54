//! Blocks, branches and jumps.

use vortica_ir::{Operand, Span, Ty};

use super::body::{Body, Enclosing, Setting};
use super::calls::{Use, call};
use super::expressions::{condition, expr, text};
use super::{assignments, bindings, loops, whole};
use crate::diagnostic::{Checked, Failed, Report};
use crate::syntax::ast::{self, ExprKind as Written, Prefix, Stmt, StmtKind};
use crate::typed::{Binding, Command, Effects, Expr, ExprKind};
use crate::values::convert::assigned;
use crate::values::{Atom, FieldType, Operation, Origin, Type, Value, shared_rules};

/// What becomes of a block's last expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Want {
    Nothing,
    Value,
    /// It is what the function returns.
    Return,
}

/// What follows a jump that is always taken is not checked, like the other side of an `if` on constants.
pub(super) fn block(body: &mut Body, written: &ast::Block, want: Want) -> Checked<Expr> {
    body.node(written.span, |body| {
        let (mut statements, mut outcome) = (Vec::new(), Ok(()));
        for (k, stmt) in written.stmts.iter().enumerate() {
            let want = if k + 1 == written.stmts.len() { want } else { Want::Nothing };
            outcome = outcome.and(statement(body, stmt, want, &mut statements));
            // What follows a failed `_require` counts on it.
            if body.paths.is_unreachable || (outcome.is_err() && body.mode.is_library) {
                break;
            }
        }
        let has_value = want == Want::Value && !body.paths.is_unreachable;
        let last = statements
            .last()
            .filter(|_| has_value && matches!(written.stmts.last(), Some(Stmt { kind: StmtKind::Expr(_), .. })));
        let sketch = last.map_or(Value::nothing(), |last: &Expr| last.sketch.clone());
        outcome.map(|()| Expr::new(ExprKind::Block(statements), sketch, written.span))
    })
}

fn statement(body: &mut Body, stmt: &Stmt, want: Want, statements: &mut Vec<Expr>) -> Checked<()> {
    let span = stmt.span;
    statements.push(match &stmt.kind {
        StmtKind::Expr(written) => expression(body, written, want)?,
        StmtKind::Let { binder, names, value } => return bindings::bind(body, *binder, names, value, statements),
        StmtKind::Fields(decl) => return bindings::declare_fields(body, decl, statements),
        StmtKind::Assign { target, op, value } => assignments::assign(body, target, *op, value)?,
        StmtKind::For { word, head, body: inner } => loops::over_head(body, *word, head, inner, span)?,
        StmtKind::While { cond, body: inner } => loops::repeat(body, cond, inner, span)?,
        StmtKind::Break => leave_pass(body, true, span)?,
        StmtKind::Continue => leave_pass(body, false, span)?,
        StmtKind::Return(value) => leave(body, value.as_ref(), span)?,
        StmtKind::Assert { cond, message } => {
            let holds = condition(body, cond);
            let reason = message.as_ref().map(|reason| text(body, reason, "an assertion's reason")).transpose()?;
            check(
                body,
                holds?,
                reason.map_or("assertion failed".into(), |it| format!("assertion failed: {it}")),
                Vec::new(),
                span,
            )
        }
        StmtKind::Invalid(names) => {
            names.iter().for_each(|name| _ = body.declare(name, Binding::Var, Err(Failed)));
            return Err(Failed);
        }
    });
    Ok(())
}

pub(super) fn check(body: &mut Body, holds: Expr, template: String, values: Vec<Expr>, span: Span) -> Expr {
    body.has(if holds.sketch == Value::truth(true) { Effects::NONE } else { Effects::FAULTS });
    Expr::statement(ExprKind::Command(Command::Check(template), [vec![holds], values].concat()), span)
}

fn expression(body: &mut Body, written: &ast::Expr, want: Want) -> Checked<Expr> {
    let span = written.span;
    match (&written.kind, want) {
        (Written::If { cond, then, otherwise }, _) => {
            let want = if otherwise.is_some() { want } else { Want::Nothing };
            body.node(span, |body| conditional(body, cond, then, otherwise.as_ref(), want, span))
        }
        (_, Want::Value) => expr(body, written),
        (_, Want::Return) => leave(body, Some(written), span),
        (Written::Call(callee, args), Want::Nothing) => {
            body.node(span, |body| call(body, callee, args, span, Use::Dropped))
        }
        (kind, Want::Nothing) => {
            expr(body, written)?;
            let mut leftmost = std::iter::successors(Some(kind), |kind| {
                if let Written::Binary(_, left, _) = kind { Some(&left.kind) } else { None }
            });
            let hint = match kind {
                _ if leftmost.any(|kind| matches!(kind, Written::Prefix(Prefix::Minus | Prefix::Plus, _))) => {
                    "to go on from the line above, end that line with the operator"
                }
                Written::Comparisons(..) => "`=` assigns, and `assert` checks",
                _ => "assign it, or name it with `let`",
            };
            body.error_with_hint(span, "this value is not used", hint)
        }
    }
}

pub(super) fn conditional(
    body: &mut Body,
    cond: &ast::Expr,
    then: &ast::Block,
    otherwise: Option<&ast::Block>,
    want: Want,
    span: Span,
) -> Checked<Expr> {
    let cond = condition(body, cond);
    branch(body, cond, span, |body, is_true| match if is_true { Some(then) } else { otherwise } {
        Some(side) => block(body, side, want),
        None => Ok(Expr::constant(Value::nothing(), span)),
    })
}

/// `side` checks the side for a truth. Under a constant condition, it is asked only for the one that is taken.
pub(super) fn branch(
    body: &mut Body,
    cond: Checked<Expr>,
    span: Span,
    side: impl Fn(&mut Body, bool) -> Checked<Expr>,
) -> Checked<Expr> {
    if let Ok(known) = &cond
        && let Atom::Typed(Operand::Const(truth)) = known.sketch.atoms[0]
        && !(body.locals.has_read_given(known.span) && body.checker.tries_both_sides())
    {
        let earlier = cond.into_iter().filter(|cond| !matches!(cond.kind, ExprKind::Constant)).collect();
        return Ok(side(body, truth.is_true())?.after(earlier));
    }
    let was_unreachable = body.paths.is_unreachable;
    let [(then, ends_first), (otherwise, ends_second)] = [true, false].map(|truth| {
        let checked = side(body, truth);
        (checked, !std::mem::replace(&mut body.paths.is_unreachable, was_unreachable))
    });
    body.paths.is_unreachable = !ends_first && !ends_second;
    let (cond, then, otherwise) = (cond?, then?, otherwise?);
    let sketch = match (ends_first, ends_second) {
        (true, true) => join(body, &then.sketch, &otherwise.sketch, "branches give", span)?,
        (true, false) => then.sketch.clone(),
        (false, true) => otherwise.sketch.clone(),
        (false, false) => Value::nothing(),
    };
    Ok(Expr::new(ExprKind::If([cond, then, otherwise].into()), sketch, span))
}

/// A sketch of what is one of two values.
fn join(body: &mut Body, a: &Value, b: &Value, verb: &str, span: Span) -> Checked<Value> {
    let ty = match (&a.ty, &b.ty, body.mode.join_types(&a.ty, &b.ty)) {
        (Type::Field(first), Type::Field(second), _) if first != second || !first.is_declared() => {
            let is_fit = first.shape == second.shape && !first.shape.is_empty() && !body.paths.is_parallel();
            let Some(element) = body.mode.join_types(&first.element, &second.element).filter(|_| is_fit) else {
                let message = format!(
                    "a branch cannot choose between the whole fields {} and {} here",
                    first.describe(),
                    second.describe()
                );
                return body.error_with_hint(span, message, "index the field in each branch");
            };
            body.require(crate::typed::Need::WholeFields, span, || "a choice between whole fields".into())?;
            let chosen = FieldType::new(element, &first.shape, &shared_rules([first, second]), Origin::Chosen);
            return Ok(Value::field(&chosen.within_limits(body, span)?));
        }
        (.., Some(ty)) => ty,
        (Type::Text(_), Type::Text(_), _) => {
            return body.error(span, "a string is a constant, so data cannot choose it");
        }
        (Type::Function(_), Type::Function(_), _) => {
            return body.error_with_hint(
                span,
                "a function is resolved when compiling, so data cannot choose it",
                "call it in each branch",
            );
        }
        _ => return body.error(span, format!("the {verb} different types: {} and {}", a.ty, b.ty)),
    };
    let widened = body
        .each([a, b], |body, side| body.sketch(&[side], |body, mut side| assigned(body, side.remove(0), &ty, span)))?;
    let options =
        |atom: &Atom| if let Atom::Choice(choice) = atom { choice.options.clone() } else { vec![atom.clone()] };
    let atoms = widened[0].atoms.iter().zip(&widened[1].atoms).zip(ty.kinds()).map(|((a, b), kind)| match kind {
        _ if a == b && !matches!(a, Atom::Pair(_)) => a.clone(),
        _ if kind.is_widthless() => Atom::choice(Atom::unknown(Ty::I32), [options(a), options(b)].concat()),
        _ => Atom::Typed(Atom::unknown(kind.settled())),
    });
    Ok(Value { atoms: atoms.collect(), ty })
}

fn leave_pass(body: &mut Body, ends_loop: bool, span: Span) -> Checked<Expr> {
    let word = if ends_loop { "break" } else { "continue" };
    match body.paths.loops.last_mut() {
        None | Some(Enclosing::Unrolled) => return body.error(span, format!("`{word}` is outside any loop")),
        Some(Enclosing::Comprehension) => {
            return body.error(span, format!("`{word}` cannot leave a comprehension, as each element has a value"));
        }
        Some(Enclosing::Forall) if ends_loop => {
            return body.error_with_hint(span, "`break` cannot leave a `forall`", "`continue` ends this iteration");
        }
        Some(Enclosing::Serial { has_break }) => *has_break |= ends_loop,
        Some(Enclosing::Forall) => {}
    }
    body.paths.is_unreachable = true;
    body.has(Effects::STEERS);
    Ok(Expr::statement(if ends_loop { ExprKind::Break } else { ExprKind::Continue }, span))
}

fn leave(body: &mut Body, written: Option<&ast::Expr>, span: Span) -> Checked<Expr> {
    let value = match (written, body.setting) {
        (None, _) => Ok(Expr::constant(Value::nothing(), span)),
        // What a function returns is dropped if its caller drops the result.
        (
            Some(ast::Expr { kind: Written::Call(callee, args), span }),
            Setting::Function { is_result_dropped: true, .. },
        ) => body.node(*span, |body| call(body, callee, args, *span, Use::ReturnedToBeDropped)),
        (Some(written), _) => expr(body, written),
    };
    if body.paths.loops.contains(&Enclosing::Comprehension) {
        return body.error(span, "`return` cannot leave a comprehension, as each element has a value");
    } else if body.paths.loops.contains(&Enclosing::Forall) {
        return body.error_with_hint(span, "`return` cannot leave a `forall`", "`continue` ends this iteration");
    }
    let has_left = std::mem::replace(&mut body.paths.is_unreachable, true);
    let mut value = value?;
    let is_function = matches!(body.setting, Setting::Function { .. });
    if !is_function && (*value.ty() != Type::Nothing || matches!(body.setting, Setting::Constant)) {
        return body.error(span, "only a `fn` or a `kernel` can return a value");
    } else if has_left {
        return Ok(value);
    } else if let Some(ty) = body.paths.returns.clone() {
        value = whole::converted(body, Expr { span, ..value }, Operation::Pass, &ty)?;
    }
    body.paths.result = Some(match body.paths.result.take() {
        None => value.sketch.clone(),
        // What a function gives on only some paths is not its value.
        Some(earlier) if earlier.ty == Type::Nothing || *value.ty() == Type::Nothing => Value::nothing(),
        Some(earlier) => join(body, &earlier, &value.sketch, "paths return", span)?,
    });
    body.has(Effects::STEERS);
    Ok(Expr::statement(ExprKind::Return(value.into()), span))
}
