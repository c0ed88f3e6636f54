//! Expressions and statements.

use vortica_ir::{Operand, Span};

use super::places::locate;
use super::{Scope, loops, operations};
use crate::diagnostic::{Checked, Report};
use crate::emit::assign::assign;
use crate::emit::assign_whole::assign_fields;
use crate::emit::{self, Code, parallel};
use crate::typed::{Expr, ExprKind};
use crate::values::convert::{any_value, assigned, widens};
use crate::values::width::without_pairs;
use crate::values::{Context, Operation, Type, Value};

pub(super) fn expr(code: &mut Code, scope: &Scope, expr: &Expr) -> Checked<Value> {
    code.spend(1 + expr.sketch.atoms.len() / 2, expr.span)?;
    let value = crate::with_stack(|| unconformed(code, scope, expr))?;
    conformed(code, value, expr.ty(), expr.span)
}

pub(super) fn exprs(code: &mut Code, scope: &Scope, all: &[Expr]) -> Checked<Vec<Value>> {
    all.iter().map(|each| expr(code, scope, each)).collect()
}

/// The value in the type that the checker gave it. Lowering knows more constants, so its own can be narrower.
pub(super) fn conformed(code: &mut Code, value: Value, ty: &Type, span: Span) -> Checked<Value> {
    match &value.ty {
        own if own == ty || !ty.is_data() => Ok(value),
        // No path that gives it is taken.
        Type::Nothing => Ok(Value::zero(code.mode().settled(ty))),
        own if widens(own, ty, true) && !ty.kinds().iter().any(|kind| kind.is_widthless()) => {
            assigned(code, value, ty, span)
        }
        _ => Ok(value),
    }
}

fn unconformed(code: &mut Code, scope: &Scope, node: &Expr) -> Checked<Value> {
    let span = node.span;
    let value = |code: &mut Code, inner: &Expr| expr(code, scope, inner);
    match &node.kind {
        ExprKind::Constant => return Ok(without_pairs(code, &node.sketch)),
        ExprKind::Unknown => return Ok(any_value(code, node.ty())),
        &ExprKind::Local(local) => return Ok(scope.value(local)),
        ExprKind::Read(place) => return locate(code, scope, place)?.read(code),
        ExprKind::Input(source) => return source.read(code, span),
        ExprKind::Draw => return Ok(parallel::next_draw(code)),
        ExprKind::Apply(operation, operands) => return apply(code, scope, operation, operands, span),
        ExprKind::Call(instance, arguments) => {
            let values = exprs(code, scope, arguments)?;
            return scope.calls.call(code, instance, values, span);
        }
        ExprKind::Block(statements) => {
            return code.scoped(|code| block(code, scope, statements, *node.ty() != Type::Nothing));
        }
        ExprKind::If(parts) => {
            let [cond, then, otherwise] = &**parts;
            let cond = value(code, cond)?.operand();
            return code.both_sides(cond, span, |code| value(code, then), |code| value(code, otherwise));
        }
        ExprKind::Comprehension(each) => return loops::comprehension(code, scope, each, node),
        ExprKind::Each(each) => return loops::each(code, scope, each, node),
        ExprKind::OnPlace(operation, place, operand) => {
            return operations::on_place(code, scope, *operation, place, operand.as_deref(), node);
        }
        ExprKind::OnFields(operation, operands) => {
            return exprs(code, scope, operands)
                .and_then(|values| operations::on_fields(code, operation, &values, node));
        }
        ExprKind::Derivative(call) => return super::derivatives::derivative(code, scope, call, node),
        ExprKind::Command(command, operands) => {
            exprs(code, scope, operands).and_then(|values| operations::command(code, command, &values, span))?
        }
        ExprKind::Let(local, bound) => value(code, bound).map(|bound| scope.bind(code, *local, bound))?,
        ExprKind::Unpack(locals, whole) => {
            locals.iter().zip(value(code, whole)?.parts()).for_each(|(&local, part)| scope.bind(code, local, part));
        }
        ExprKind::Assign(place, op, given) => {
            let (new, target) = (value(code, given)?, locate(code, scope, place)?);
            assign(code, &target, *op, new, given.span)?;
        }
        ExprKind::AssignFields(assignments, op) => {
            let lowered = code.each(assignments, |code, (place, given)| {
                value(code, given).and_then(|it| Ok((locate(code, scope, place)?, it)))
            })?;
            assign_fields(code, &lowered, *op, assignments[assignments.len() - 1].1.span)?;
        }
        ExprKind::For(each) => loops::serial(code, scope, each)?,
        ExprKind::Forall(each) => loops::forall(code, scope, each, span)?,
        ExprKind::While { cond, body, is_endless } => {
            emit::loops::repeat(code, &|code| value(code, cond).map(|holds| holds.operand()), span, &|code| {
                value(code, body).map(drop)
            })?;
            code.flow.live = if *is_endless { Operand::FALSE } else { code.flow.live };
        }
        ExprKind::Break => (code.flow.live, code.flow.looping) = (Operand::FALSE, Operand::FALSE),
        ExprKind::Continue => (code.flow.live, code.flow.looping) = (Operand::FALSE, Operand::TRUE),
        ExprKind::Return(result) => value(code, result).and_then(|result| leave(code, result, span))?,
    }
    Ok(Value::nothing())
}

fn apply(code: &mut Code, scope: &Scope, operation: &Operation, operands: &[Expr], span: Span) -> Checked<Value> {
    let mut values = exprs(code, scope, operands)?;
    // The type of a power of integers depends on whether its exponent is a constant, so that must be as it was checked.
    if let (true, [_, exponent]) = (operation.is_power(), &mut values[..]) {
        for (atom, checked) in exponent.atoms.iter_mut().zip(&operands[1].sketch.atoms) {
            if checked.constant().is_none()
                && atom.integer().is_some_and(|known| known < 0)
                && let crate::values::Atom::Typed(known) = atom
            {
                *known = crate::values::width::register_for(&mut code.out, *known).into();
            }
        }
    }
    operation.apply(code, values, span)
}

/// What follows a jump runs only where that was not taken.
fn block(code: &mut Code, scope: &Scope, statements: &[Expr], has_value: bool) -> Checked<Value> {
    let mut value = Value::nothing();
    for (k, statement) in statements.iter().enumerate() {
        if code.flow.live != Operand::TRUE {
            return code.when_live(statement.span, |code| block(code, scope, &statements[k..], has_value));
        }
        value = expr(code, scope, statement)?;
    }
    Ok(if has_value { value } else { Value::nothing() })
}

fn leave(code: &mut Code, result: Value, span: Span) -> Checked<()> {
    let leave = |code: &mut Code| {
        let flow = &mut code.flow;
        (flow.live, flow.looping, flow.returned, flow.result) =
            (Operand::FALSE, Operand::FALSE, Operand::TRUE, Some(result));
        Ok(Value::nothing())
    };
    code.when_live(span, leave).map(drop)
}
