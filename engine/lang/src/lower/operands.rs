//! The operands of one operation: they are read left to right, and beside a field they draw for each element.

use vortica_ir::{FieldId, Inst, Operand, Role};

use super::fields::FieldInfo;
use super::{Checked, Lowerer};
use crate::ast::{Expr, ExprKind};
use crate::types::Type;
use crate::value::Value;

/// Whether an operand drew one random number, which the elements of a field would then share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Draw {
    None,
    Shared,
    /// It also changed a field or printed, so it cannot be lowered again.
    SharedWithEffects,
}

impl<'a> Lowerer<'a> {
    /// Whether the instruction, leaving aside those inside it, changes what the scene keeps from frame to frame.
    pub(super) fn changes_state(&self, inst: &Inst) -> bool {
        match inst {
            Inst::Sparse(sparse) => !sparse.op.is_query(),
            Inst::Let(..) => false,
            _ => inst.fields().any(|field| self.is_state(field)),
        }
    }

    fn is_state(&self, field: FieldId) -> bool {
        let mut tensors = self.module.declared_fields().filter_map(|id| self.module[id].tensor());
        self.module[field].role == Role::Declared
            || self.module.stop_flag == Some(field)
            || self.queues.values().any(|queue| queue.count == field)
            || tensors.any(|tensor| tensor.version == field || tensor.values == field)
    }

    pub(super) fn operand(&mut self, expr: &'a Expr) -> Checked<(Value, Draw)> {
        let (draws, first) = (self.body.serial_draws, self.body.out.current().len());
        let value = self.expr(expr)?;
        if self.body.serial_draws == draws || !value.ty.is_data() {
            return Ok((value, Draw::None));
        }
        let mut is_effect = |inst: &Inst| matches!(inst, Inst::Print { .. }) || self.changes_state(inst);
        let has_effects = self.body.out.current()[first..].iter().any(|inst| inst.any(&mut is_effect));
        Ok((value, if has_effects { Draw::SharedWithEffects } else { Draw::Shared }))
    }

    /// If one is a field, those that draw random numbers do so for each element. Where `is_by_reference`, a field is
    /// passed on as it is, and is no operand.
    pub(super) fn operands(
        &mut self,
        exprs: &[&'a Expr],
        is_by_reference: impl Fn(usize) -> bool,
    ) -> Checked<Vec<Value>> {
        let operands = self.in_order(exprs, &is_by_reference)?;
        let mut by_value = operands.iter().enumerate().filter(|&(k, _)| !is_by_reference(k));
        let field = by_value.find_map(|(_, (value, _))| self.as_field(value));
        self.each(operands.into_iter().zip(exprs), |this, (operand, expr)| this.spread(operand, expr, field.as_deref()))
    }

    /// A field is read where it is named, so it is copied if a later operand changes it.
    fn in_order(&mut self, exprs: &[&'a Expr], is_by_reference: impl Fn(usize) -> bool) -> Checked<Vec<(Value, Draw)>> {
        let (mut operands, mut codes, mut follows_field) = (Vec::new(), Vec::new(), false);
        for (k, expr) in exprs.iter().enumerate() {
            if follows_field {
                self.body.out.open();
            }
            let operand = match is_by_reference(k) {
                true => self.field_or_value(expr).map(|value| (value, Draw::None)),
                false => self.operand(expr),
            };
            codes.extend(follows_field.then(|| self.body.out.close(Vec::new())));
            follows_field |=
                !is_by_reference(k) && operand.as_ref().is_ok_and(|(value, _)| self.as_field(value).is_some());
            operands.push(operand);
        }
        let first = operands.len() - codes.len();
        for k in 0..codes.len() {
            if let Ok((value, _)) = &mut operands[first + k - 1]
                && let Type::Field(id) = value.ty
                && !is_by_reference(first + k - 1)
                && self.body.flow.live == Operand::TRUE
                && codes[k..].iter().any(|code| {
                    code.any(&mut |inst| !matches!(inst, Inst::Let(..)) && inst.fields().any(|field| field == id))
                })
            {
                *value = self.snapshot(value.clone(), exprs[first + k - 1].span)?;
            }
            self.body.out.extend(std::mem::take(&mut codes[k].insts));
        }
        operands.into_iter().collect()
    }

    /// The same for one item of a tuple that drew. Code that is then dropped tells whether this item did.
    pub(super) fn spread_item(&mut self, value: Value, item: &'a Expr, over: &FieldInfo) -> Checked<Value> {
        let flow = self.body.flow.clone();
        self.body.out.open();
        let again = self.operand(item);
        self.body.out.close(Vec::new());
        self.body.flow = flow;
        self.spread((value, again?.1), item, Some(over))
    }

    /// Lowers an operand that draws once more, for each element of the field.
    pub(super) fn spread(
        &mut self,
        (value, draw): (Value, Draw),
        expr: &'a Expr,
        over: Option<&FieldInfo>,
    ) -> Checked<Value> {
        let Some(field) = over.filter(|_| draw != Draw::None) else { return Ok(value) };
        if draw == Draw::SharedWithEffects {
            return self.error_with_hint(
                self.scene_span(expr.span),
                "beside a whole field this draws a random number for each element, so it cannot also change a field \
                 or print",
                "name what should happen once with `let`, or write a `forall`",
            );
        }
        // An operand such as `sum(a)` is computed once, so only the one that draws goes into the loop.
        if let ExprKind::Binary(op, a, b) = &expr.kind {
            let [a, b] = [a, b].map(|side| self.operand(side).and_then(|operand| self.spread(operand, side, over)));
            return self.binary(*op, a?, b?, expr.span);
        }
        self.map(&field.shape, &field.edges, expr.span, |this, _| this.expr(expr))
    }
}
