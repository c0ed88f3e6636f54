//! Blocks, bindings and jumps.

use vortica_ir::{Operand, Span};

use super::scope::{Binding, EnclosingLoop};
use super::{Checked, Failed, Lowerer};
use crate::ast::{Block, Expr, ExprKind, Name, Prefix, Stmt, StmtKind, TypeExpr};
use crate::types::Type;
use crate::value::Value;

/// What becomes of a block's last expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Want {
    Nothing,
    Value,
    /// It is what the function returns.
    Return,
}

impl<'a> Lowerer<'a> {
    pub(super) fn statement_block(&mut self, block: &'a Block, want: Want) -> Checked<Value> {
        self.probe_scope(block.span);
        self.descend(block.span, |this| this.scoped(|this| this.statements(&block.stmts, want, block.span)))
    }

    fn statements(&mut self, stmts: &'a [Stmt], want: Want, block: Span) -> Checked<Value> {
        let mut value = Ok(Value::nothing());
        for (k, stmt) in stmts.iter().enumerate() {
            if self.body.flow.live != Operand::TRUE {
                let rest = self.when_live(stmt.span, |this| this.statements(&stmts[k..], want, block));
                return value.and(rest);
            }
            let next = self.statement(stmt, if k + 1 == stmts.len() { want } else { Want::Nothing });
            value = value.and(next);
            self.probe_scope(Span { start: stmt.span.end + 1, ..block });
            // What follows a failed `_require` counts on it.
            if value.is_err() && self.in_library() {
                break;
            }
        }
        value
    }

    fn statement(&mut self, stmt: &'a Stmt, want: Want) -> Checked<Value> {
        let span = stmt.span;
        match &stmt.kind {
            StmtKind::Expr(expr) => return self.expression_statement(expr, want),
            StmtKind::Let { is_mutable, names, value } => self.binding(*is_mutable, names, value),
            StmtKind::Assign { target, op, value } => self.assignment(target, *op, value),
            StmtKind::For { is_parallel: true, head, body } => self.forall(head, body, span),
            StmtKind::For { head, body, .. } => self.for_loop(head, body),
            StmtKind::While { cond, body } => self.while_loop(cond, body, span),
            StmtKind::Break => self.leave_pass(true, span),
            StmtKind::Continue => self.leave_pass(false, span),
            StmtKind::Return(value) => {
                let value = value.as_ref().map_or(Ok(Value::nothing()), |value| self.returned(value))?;
                self.return_value(value, span)
            }
            StmtKind::Assert { cond, message } => self.assertion(cond, message.as_ref(), span),
            StmtKind::Invalid(names) => {
                names.iter().for_each(|name| self.body.bind(name, Binding::Var, Err(Failed)));
                Err(Failed)
            }
        }
        .map(|()| Value::nothing())
    }

    fn expression_statement(&mut self, expr: &'a Expr, want: Want) -> Checked<Value> {
        match (&expr.kind, want) {
            (ExprKind::If { cond, then, otherwise }, _) => self.conditional(
                cond,
                then,
                otherwise.as_ref(),
                if otherwise.is_some() { want } else { Want::Nothing },
                expr.span,
            ),
            (_, Want::Value) => self.expr(expr),
            (_, Want::Return) => {
                self.returned(expr).and_then(|value| self.return_value(value, expr.span)).map(|()| Value::nothing())
            }
            (ExprKind::Call(name, args), Want::Nothing) => {
                self.dropping(expr.span, |this| this.call(name, args, expr.span, false)).map(|_| Value::nothing())
            }
            (ExprKind::Method(..), Want::Nothing) => self.expr(expr),
            (kind, Want::Nothing) => {
                self.expr(expr)?;
                let starts_with_sign = std::iter::successors(Some(kind), |kind| match kind {
                    ExprKind::Binary(_, left, _) => Some(&left.kind),
                    _ => None,
                })
                .any(|kind| matches!(kind, ExprKind::Prefix(Prefix::Minus | Prefix::Plus, _)));
                let hint = match kind {
                    _ if starts_with_sign => "to go on from the line above, end that line with the operator",
                    ExprKind::Comparisons(..) => "`=` assigns, and `assert` checks",
                    _ => "assign it, or name it with `let`",
                };
                self.error_with_hint(expr.span, "this value is not used", hint)
            }
        }
    }

    /// What a function returns is dropped if its caller drops the result.
    fn returned(&mut self, expr: &'a Expr) -> Checked<Value> {
        if self.body.frame().is_result_dropped {
            self.dropping(expr.span, |this| this.expr(expr))
        } else {
            self.expr(expr)
        }
    }

    fn dropping(&mut self, call: Span, lower: impl FnOnce(&mut Self) -> Checked<Value>) -> Checked<Value> {
        let outer = self.body.dropped_call.replace(call);
        let value = lower(self);
        self.body.dropped_call = outer;
        value
    }

    pub(super) fn conditional(
        &mut self,
        cond: &'a Expr,
        then: &'a Block,
        otherwise: Option<&'a Block>,
        want: Want,
        span: Span,
    ) -> Checked<Value> {
        let cond = self.condition(cond);
        let value = self.branch(
            cond.unwrap_or(Operand::TRUE),
            span,
            |this| this.statement_block(then, want),
            |this| otherwise.map_or(Ok(Value::nothing()), |block| this.statement_block(block, want)),
        );
        cond.and(value)
    }

    fn binding(&mut self, is_mutable: bool, names: &'a [(Name, Option<TypeExpr>)], expr: &'a Expr) -> Checked<()> {
        let value = self.expr(expr).and_then(|value| match value.ty {
            Type::Field(_) => Ok(value),
            _ => self.only_data_or_text(value, expr),
        });
        let values = value.and_then(|value| self.unpack(value, names.len(), expr.span));
        let bound = names.iter().enumerate().map(|(k, (_, ty))| {
            let ty = ty.as_ref().map(|ty| self.resolve_type(ty)).transpose();
            let value = values.as_ref().map_err(|&failed| failed)?[k].clone();
            match ty? {
                ty if let Some(field) = self.as_field(&value) => {
                    let named = match ty {
                        None if !is_mutable && self.in_core() => value,
                        None if !is_mutable => self.snapshot(value, expr.span)?,
                        Some(ty) if !is_mutable => self.lift(vec![value], "let", expr.span, |this, mut element| {
                            this.assigned(element.remove(0), &ty, expr.span)
                        })?,
                        _ => self.local_field(&field, ty.unwrap_or_else(|| field.element.clone()), expr.span)?,
                    };
                    self.name_field(&named, &names[k].0.text);
                    Ok(named)
                }
                Some(ty) => self.assigned(value, &ty, expr.span),
                None if is_mutable && !value.ty.is_data() => {
                    self.error(expr.span, format!("a `var` cannot hold {}", value.ty))
                }
                // The library computes with constants as they come, so that its results have no width either.
                None if self.in_core() && !is_mutable => Ok(value),
                None => self.settle(value, expr.span),
            }
        });
        let bound: Vec<Checked<Value>> = bound.collect();
        let outcome = bound.iter().try_for_each(|value| value.as_ref().map(drop).map_err(|&failed| failed));
        for ((name, _), value) in names.iter().zip(bound) {
            self.body.bind(name, if is_mutable { Binding::Var } else { Binding::Let }, value);
        }
        outcome
    }

    /// One value for each of `count` targets.
    pub(super) fn unpack(&mut self, value: Value, count: usize, span: Span) -> Checked<Vec<Value>> {
        match &value.ty {
            _ if count == 1 => Ok(vec![value]),
            Type::Tuple(parts) if parts.len() == count => Ok(value.parts()),
            other => self.error(span, format!("expected a tuple of {count} values, but this is {other}")),
        }
    }

    fn leave_pass(&mut self, ends_loop: bool, span: Span) -> Checked<()> {
        let word = if ends_loop { "break" } else { "continue" };
        match self.body.frame_mut().loops.last_mut() {
            None => return self.error(span, format!("`{word}` is outside any loop")),
            Some(EnclosingLoop::Comprehension) => {
                return self.error(span, format!("`{word}` cannot leave a comprehension, as each element has a value"));
            }
            Some(EnclosingLoop::Forall) if ends_loop => {
                return self.error_with_hint(span, "`break` cannot leave a `forall`", "`continue` ends this iteration");
            }
            Some(EnclosingLoop::Serial { has_break }) => *has_break |= ends_loop,
            Some(EnclosingLoop::Forall) => {}
        }
        self.body.flow.live = Operand::FALSE;
        self.body.flow.looping = (!ends_loop).into();
        Ok(())
    }

    fn return_value(&mut self, value: Value, span: Span) -> Checked<()> {
        let frame = self.body.frame();
        if frame.loops.contains(&EnclosingLoop::Comprehension) {
            return self.error(span, "`return` cannot leave a comprehension, as each element has a value");
        } else if frame.loops.contains(&EnclosingLoop::Forall) {
            return self.error_with_hint(span, "`return` cannot leave a `forall`", "`continue` ends this iteration");
        }
        if self.body.frames.len() == 1 && value.ty != Type::Nothing {
            return self.error(span, "only a `fn` or a `kernel` can return a value");
        }
        let returns = frame.returns.clone();
        if self.body.flow.live == Operand::FALSE {
            return Ok(());
        }
        let leave = |this: &mut Self| {
            let result = returns.map_or(Ok(value.clone()), |ty| this.passed(value, &ty, span))?;
            let flow = &mut this.body.flow;
            (flow.live, flow.looping, flow.returned, flow.result) =
                (Operand::FALSE, Operand::FALSE, Operand::TRUE, Some(result));
            Ok(Value::nothing())
        };
        self.when_live(span, leave).map(drop)
    }
}
