//! Assignments, and the updates that a `forall` makes without losing any.

use vortica_ir::{Access, BinaryOp, Expr as IrExpr, Inst, Operand, ReduceOp, Span, UnaryOp};

use super::assign_whole::Assignment;
use super::elements::Element;
use super::fields::FieldInfo;
use super::forall::Shared;
use super::globals::Global;
use super::operands::Draw;
use super::place::{Place, Root};
use super::scope::Binding;
use super::{Checked, Lowerer};
use crate::Diagnostic;
use crate::ast::{Expr, ExprKind, Operator};
use crate::types::BOOL;
use crate::value::{Atom, Value};

impl<'a> Lowerer<'a> {
    pub(super) fn assignment(&mut self, target: &'a Expr, op: Option<Operator>, source: &'a Expr) -> Checked<()> {
        let targets =
            if let ExprKind::Tuple(targets) = &target.kind { &targets[..] } else { std::slice::from_ref(target) };
        if op.is_some() && targets.len() > 1 {
            return self.error(target.span, "only `=` can assign several targets");
        }
        let choice = self.named_choice(target, source);
        let operand = choice.map_or_else(|| self.operand(source), |choice| Ok((choice?, Draw::None)));
        let draw = operand.as_ref().map_or(Draw::None, |operand| operand.1);
        let values = operand.and_then(|(value, _)| self.unpack(value, targets.len(), source.span));
        // Whole fields of one shape that stand next to each other are assigned in one loop.
        let mut fields: Vec<Assignment> = Vec::new();
        let assigned = self.each(targets.iter().enumerate(), |this, (k, target)| {
            let value = values.as_ref().map(|values| values[k].clone()).map_err(|&failed| failed);
            if matches!(&target.kind, ExprKind::Name(name) if name == "_") {
                return value.map(drop);
            }
            if let Some(inputs) = this.settable_inputs(target) {
                this.assign_pending(&mut fields, op, source.span)?;
                return this.assign_inputs(target, &inputs, op, value?, source.span);
            }
            let (place, value) = (this.assignable(target)?, value?);
            let Root::Field(field) = place.root.clone() else {
                this.assign_pending(&mut fields, op, source.span)?;
                return this.assign_place(place, op, value, source.span);
            };
            let value = match &source.kind {
                _ if targets.len() == 1 => this.spread((value, draw), source, Some(&field))?,
                ExprKind::Tuple(items) if draw != Draw::None => this.spread_item(value, &items[k], &field)?,
                _ => value,
            };
            let is_like = |other: &FieldInfo| other.shape == field.shape && this.is_dense(other.id);
            let joins = |(other, _): &Assignment| matches!(&other.root, Root::Field(other) if is_like(other));
            if !(fields.iter().all(joins) && this.is_dense(field.id)) {
                this.assign_pending(&mut fields, op, source.span)?;
            }
            fields.push((place, value));
            Ok(())
        });
        assigned.and(self.assign_pending(&mut fields, op, source.span))
    }

    fn assign_pending(&mut self, fields: &mut Vec<Assignment>, op: Option<Operator>, span: Span) -> Checked<()> {
        if fields.is_empty() { Ok(()) } else { self.assign_fields(std::mem::take(fields), op, span) }
    }

    /// The place, if code may change it.
    pub(super) fn assignable(&mut self, target: &'a Expr) -> Checked<Place> {
        let place = self.place(target)?;
        let mut named = target;
        while let ExprKind::Index(base, _) | ExprKind::Member(base, _) = &named.kind {
            named = base;
        }
        let ExprKind::Name(name) = &named.kind else {
            return self.error(target.span, "only a `var`, a field, or a part of one can be assigned");
        };
        if matches!((&place.root, &target.kind), (Root::Field(_), ExprKind::Index(..))) {
            return self.error_with_hint(
                target.span,
                "a whole field as an index can be read through, but not assigned",
                "write a `forall`, as in `a[n[i]] = b[i]`",
            );
        }
        let (what, hint) = match (&place.root, self.global(name, named.span)) {
            (&Root::Local(local), _) => match self.body.locals[local].binding {
                Binding::Var => return self.distinct_parts(place),
                Binding::Let => ("a `let`", "declare it with `var`"),
                Binding::Parameter | Binding::Untyped => {
                    ("a function's parameter", "copy it into a `var`, and return the result")
                }
                Binding::Index => ("a loop's index", "copy it into a `var`"),
            },
            (Root::Field(field) | Root::Element(Element { field, .. }), _)
                if self.is_field_value(field) && !self.in_core() =>
            {
                ("a field value", "copy it into a local field with `var`")
            }
            (Root::Field(_) | Root::Element(_) | Root::Line(_), _) => return self.distinct_parts(place),
            (_, Some(Global::Param { .. })) => {
                ("a parameter", "only its control or a `test` changes it; a value that code changes is a `field`")
            }
            (_, Some(_)) => ("a constant", "a value that code changes is a `field`"),
            (_, None) => ("built in", "declare a `var` of your own"),
        };
        let mut error =
            Diagnostic::new(target.span, format!("`{name}` is {what}, so it cannot be assigned")).hint(hint);
        if let Root::Local(local) = place.root {
            error = error.note(self.body.locals[local].span, "declared here");
        }
        Err(self.report(error))
    }

    fn distinct_parts(&mut self, place: Place) -> Checked<Place> {
        let mut atoms = place.alternatives[0].clone();
        atoms.sort_unstable();
        if atoms.windows(2).any(|pair| pair[0] == pair[1]) {
            self.error(place.span, "this assigns one component twice")
        } else {
            Ok(place)
        }
    }

    pub(super) fn assign_place(&mut self, place: Place, op: Option<Operator>, value: Value, span: Span) -> Checked<()> {
        if matches!(place.root, Root::Line(_)) {
            return self.read(place).map(drop);
        } else if let Some(field) = self.as_field(&value) {
            let message =
                format!("expected {}, but {} is the whole field {}", place.ty, field.title(), field.describe());
            return self.error_with_hint(span, message, super::expressions::WHOLE_FIELD_HINT);
        } else if matches!(op, Some(Operator::Add | Operator::Sub)) && self.may_collide(&place) {
            let change = self.change_for(&place, value, span)?;
            let change = if op == Some(Operator::Sub) { self.map_atoms(&change, UnaryOp::Neg, span)? } else { change };
            return self.update(&place, ReduceOp::Add, &change, false).map(drop);
        } else if let Some(op @ (Operator::Or | Operator::And)) = op
            && place.ty.number().is_some_and(|(_, scalar)| scalar.kind == BOOL)
            && self.may_collide(&place)
        {
            let flags = self.assigned(value, &place.ty, span)?;
            return self.reduce_flags(&place, op == Operator::Or, &flags);
        }
        self.forbid_shared(&place)?;
        let value = self.combined(&place, op, value, span)?;
        self.write(&place, &value)
    }

    /// `|=` or `&=` of bools that other iterations change too. A flag that equals `decisive` decides the result.
    fn reduce_flags(&mut self, place: &Place, decisive: bool, flags: &Value) -> Checked<()> {
        let Root::Element(element) = &place.root else {
            let out = &mut self.body.out;
            let numbers = flags.operands().map(|flag| out.select(flag, 1.into(), 0.into()));
            let numbers = Value::from_operands(flags.ty.clone(), numbers);
            let op = if decisive { ReduceOp::Max } else { ReduceOp::Min };
            return self.update(place, op, &numbers, false).map(drop);
        };
        self.shared(place).into_iter().for_each(|shared| self.note_shared_use(shared, true, place.span));
        // All who write, write the same, so a plain store loses nothing.
        flags.operands().enumerate().try_for_each(|(k, flag)| {
            let decides = if decisive { flag } else { self.body.out.unary(UnaryOp::Not, flag) };
            let writable = self.body.out.binary(BinaryOp::And, element.writable, decides);
            let alternatives = place.alternatives.iter().map(|atoms| vec![atoms[k]]).collect();
            let part =
                Place { root: Root::Element(Element { writable, ..element.clone() }), alternatives, ..place.clone() };
            self.write(&part, &Value::typed(vortica_ir::Ty::Bool, decisive))
        })
    }

    /// What the place is to hold after the assignment.
    pub(super) fn combined(
        &mut self,
        place: &Place,
        op: Option<Operator>,
        mut value: Value,
        span: Span,
    ) -> Checked<Value> {
        if let Some(op) = op {
            let before = self.read(place.clone())?;
            if op == Operator::Div && place.ty.number().is_some_and(|(_, scalar)| scalar.kind.is_integer()) {
                let message = format!("`/=` gives a real number, and this is {}", place.ty);
                return self.error_with_hint(place.span, message, "divide integers with `//=`");
            }
            value = self.binary(op, before, value, place.span.to(span))?;
        }
        let value = self.given_to(place, value, span);
        self.assigned(value, &place.ty, span)
    }

    /// `value` as an update of the place.
    pub(super) fn change_for(&mut self, place: &Place, value: Value, span: Span) -> Checked<Value> {
        let value = self.given_to(place, value, span);
        match place.ty.number() {
            Some((_, scalar)) if scalar.kind != BOOL => self.assigned(value, &place.ty, span),
            _ => self.error(place.span, format!("only numbers can be added to or reduced, and this is {}", place.ty)),
        }
    }

    fn may_collide(&self, place: &Place) -> bool {
        self.body.parallel.is_some() && (matches!(place.root, Root::Element(_)) || self.shared(place).is_some())
    }

    /// What the place is a part of, if all iterations of the enclosing `forall` share that.
    fn shared(&self, place: &Place) -> Option<Shared> {
        let first_local = self.body.parallel.as_ref()?.first_local;
        match &place.root {
            &Root::Local(local) if local < first_local => Some(Shared::Local(local)),
            Root::Element(element) if element.field.shape.is_empty() => Some(Shared::Field(element.field.id)),
            _ => None,
        }
    }

    fn forbid_shared(&mut self, place: &Place) -> Checked<()> {
        let Some(shared) = self.shared(place) else { return Ok(()) };
        let message = format!("all iterations share `{}`, so a `forall` can only reduce it", self.shared_name(shared));
        self.error_with_hint(
            place.span,
            message,
            "use `+=`, `-=` or `atomic_add`; for the greatest or least, write `atomic_max(x, value)` or `atomic_min`",
        )
    }

    /// Each alternative of the place, with the condition under which it is the one.
    fn alternatives<'p>(&mut self, place: &'p Place) -> Vec<(Operand, &'p [usize])> {
        let chosen = |(k, atoms): (i32, &'p Vec<usize>)| match place.alternatives.len() {
            1 => (Operand::TRUE, &atoms[..]),
            _ => (self.body.out.binary(BinaryOp::Eq, place.selector, k.into()), &atoms[..]),
        };
        (0..).zip(&place.alternatives).map(chosen).collect()
    }

    pub(super) fn write(&mut self, place: &Place, value: &Value) -> Checked<()> {
        for (is_chosen, atoms) in self.alternatives(place) {
            match &place.root {
                &Root::Local(local) => {
                    let happens = self.body.out.binary(BinaryOp::And, is_chosen, self.body.flow.live);
                    for (&atom, new) in atoms.iter().zip(value.operands()) {
                        let old = self.body.variable(local).atoms[atom].operand();
                        self.body.variable(local).atoms[atom] = Atom::Typed(self.body.out.select(happens, new, old));
                    }
                }
                Root::Element(element) => {
                    self.needs_field(&element.field, place.span)?;
                    let happens = self.body.out.binary(BinaryOp::And, is_chosen, element.writable);
                    let stores: Vec<(usize, Operand)> = atoms
                        .iter()
                        .copied()
                        .zip(value.operands())
                        .filter(|&(atom, _)| !self.holds_component(element.field.id, atom))
                        .collect();
                    if stores.is_empty() {
                        continue;
                    }
                    self.only_if(happens, |this| {
                        this.check_written(element, value, place.span);
                        this.mark_touch(element, place.selector, place.span);
                        let (field, index) = this.for_writing(element, place.span);
                        for (atom, new) in stores {
                            this.body
                                .out
                                .push(Inst::Store(Access { field, index: index.clone(), component: atom as u32 }, new));
                        }
                        Vec::new()
                    });
                }
                Root::Value(_) | Root::Field(_) | Root::Line(_) => unreachable!("not assignable one value at a time"),
            }
        }
        Ok(())
    }

    /// Combines `change` into the place, and gives the old value if that is wanted.
    pub(super) fn update(&mut self, place: &Place, op: ReduceOp, change: &Value, wants_old: bool) -> Checked<Value> {
        let shared = self.shared(place);
        shared.into_iter().for_each(|shared| self.note_shared_use(shared, true, place.span));
        match (&place.root, shared) {
            (Root::Element(element), _) => self.update_element(place, element, op, change, wants_old),
            (&Root::Local(local), Some(shared)) => {
                let name = self.shared_name(shared);
                if wants_old || place.alternatives.len() > 1 {
                    let what = if wants_old { "has no old value to give" } else { "takes constant indices only" };
                    return self.error_with_hint(
                        place.span,
                        format!("the reduced variable `{name}` {what}"),
                        "make it a field",
                    );
                }
                let mut parts = place.alternatives[0].iter().zip(change.operands());
                parts
                    .try_for_each(|(&atom, value)| self.reduce_local(local, atom, op, value, place.span))
                    .map(|()| Value::nothing())
            }
            (Root::Local(_), None) => {
                let old = self.read(place.clone())?;
                let new = old.operands().zip(change.operands()).map(|(a, b)| self.body.out.binary(op.binary(), a, b));
                let new = Value::from_operands(old.ty.clone(), new);
                self.write(place, &new).map(|()| old)
            }
            _ => {
                self.error_with_hint(place.span, "an atomic operation takes one element, not a whole field", "index it")
            }
        }
    }

    fn update_element(
        &mut self,
        place: &Place,
        element: &Element,
        op: ReduceOp,
        change: &Value,
        wants_old: bool,
    ) -> Checked<Value> {
        self.needs_field(&element.field, place.span)?;
        if self.holds_component(element.field.id, place.alternatives[0][0]) {
            return if wants_old { self.read(place.clone()) } else { Ok(Value::nothing()) };
        }
        let is_parallel = self.body.parallel.is_some();
        if let Some(parallel) = self.body.parallel.as_mut().filter(|it| !it.updated.contains(&element.field.id)) {
            parallel.updated.push(element.field.id);
        }
        let mut old: Vec<Operand> = Vec::new();
        for (is_chosen, atoms) in self.alternatives(place) {
            let happens = self.body.out.binary(BinaryOp::And, is_chosen, element.writable);
            let olds = self.only_if(happens, |this| {
                // An infinity is the usual way to leave a least or greatest alone.
                if op == ReduceOp::Add {
                    this.check_written(element, change, place.span);
                }
                this.mark_touch(element, place.selector, place.span);
                let ((field, index), out) = (this.for_writing(element, place.span), &mut this.body.out);
                let update = |(&atom, value): (&usize, Operand)| {
                    let (access, ty) = (Access { field, index: index.clone(), component: atom as u32 }, out.ty(value));
                    if is_parallel {
                        let old = wants_old.then(|| out.reg(ty));
                        out.push(Inst::Atomic { op, access, value, old });
                        return old.map(Operand::from);
                    }
                    let old = out.define(ty, IrExpr::Load(access.clone()));
                    let new = out.binary(op.binary(), old, value);
                    out.push(Inst::Store(access, new));
                    wants_old.then_some(old)
                };
                atoms.iter().zip(change.operands()).filter_map(update).collect()
            });
            old = if old.is_empty() {
                olds
            } else {
                olds.into_iter().zip(old).map(|(a, b)| self.body.out.select(is_chosen, a, b)).collect()
            };
        }
        Ok(if wants_old { Value::from_operands(place.ty.clone(), old) } else { Value::nothing() })
    }
}
