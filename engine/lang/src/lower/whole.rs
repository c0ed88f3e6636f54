//! Whole fields as values: applying an operation to each element, comprehensions, local fields, and assignment.
//!
//! Every result is stored in a field of its own here. That is what it means; a pass fuses those fields away.

use std::rc::Rc;

use super::flow::Flow;
use super::scope::EnclosingLoop;
use vortica_ir::{Block, Inst};
use vortica_ir::{Emit, Operand, Role, Span, SparseOp};

use super::domains::Domain;
use super::elements::Element;
use super::fields::FieldInfo;
use super::place::{Place, Root};
use super::{Checked, Lowerer};
use crate::ast::{Edge, Expr, ExprKind, Head, Operator};
use crate::types::Type;
use crate::value::Value;

/// One target of an assignment, and what it is given.
pub(super) type Assignment = (Place, Value);

impl<'a> Lowerer<'a> {
    pub(super) fn as_field(&self, value: &Value) -> Option<Rc<FieldInfo>> {
        if let Type::Field(id) = value.ty { Some(self.field(id)) } else { None }
    }

    /// A value's type for a message, with the shape if it is a field.
    pub(super) fn describe(&self, value: &Value) -> String {
        self.as_field(value).map_or_else(|| value.ty.to_string(), |field| field.describe())
    }

    pub(super) fn needs_whole_fields(&mut self, what: &str, span: Span) -> Checked<()> {
        self.needs_kernel(what, span)?;
        if self.body.parallel.is_some() {
            let hint = "each iteration works on elements: index the field, or compute this beforehand with `let`";
            return self.error_with_hint(
                self.scene_span(span),
                format!("{what} cannot be inside a `forall`, a comprehension or a call for each element"),
                hint,
            );
        }
        Ok(())
    }

    /// An element at an index that is inside.
    pub(super) fn element_at(&mut self, field: &Rc<FieldInfo>, index: &[Operand], span: Span) -> Checked<Value> {
        self.read(Place::whole(Root::Element(Element::at(field.clone(), index)), field.element.clone(), span))
    }

    /// A field value of what `element` gives at each index, or a tuple of them for a tuple.
    pub(super) fn map(
        &mut self,
        shape: &[u32],
        edges: &[Edge],
        span: Span,
        element: impl FnOnce(&mut Self, &[Operand]) -> Checked<Value>,
    ) -> Checked<Value> {
        let mut result = Value::nothing();
        self.in_parallel(&[Domain::of_shape(shape)], span, |this, index| {
            let value = element(this, index).and_then(|value| this.settle(value, span))?;
            let parts = if matches!(value.ty, Type::Tuple(_)) { value.parts() } else { vec![value.clone()] };
            if value.ty == Type::Nothing {
                return Ok(());
            } else if !value.ty.is_data() {
                return this.error(span, format!("a field holds numbers, not {}", value.ty));
            }
            let mut fields = this.each(parts, |this, part| {
                let field = this.temporary(part.ty.clone(), shape, edges, Role::Value, span)?;
                this.store_element(field.id, index, &part.operands().collect::<Vec<_>>());
                Ok(Type::Field(field.id))
            })?;
            result = Value::marker(if matches!(value.ty, Type::Tuple(_)) {
                Type::Tuple(fields.into())
            } else {
                fields.remove(0)
            });
            Ok(())
        })?;
        Ok(result)
    }

    /// Applies `apply` to the values or, if some are fields, to each of their elements with the others spread.
    pub(super) fn lift(
        &mut self,
        values: Vec<Value>,
        user: &str,
        span: Span,
        apply: impl FnOnce(&mut Self, Vec<Value>) -> Checked<Value>,
    ) -> Checked<Value> {
        let fields: Vec<_> = values.iter().filter_map(|value| self.as_field(value)).collect();
        let Some(first) = fields.first() else { return apply(self, values) };
        self.needs_whole_fields(&format!("`{user}` of the whole field {}", first.title()), span)?;
        if fields.iter().any(|field| field.shape != first.shape) {
            let given: Vec<String> = values.iter().map(|value| self.describe(value)).collect();
            return self.error(span, format!("the shapes differ: `{user}` is given {}", given.join(" and ")));
        }
        self.map(&first.shape, &first.edges, span, |this, index| {
            let elements = this.each(values, |this, value| match this.as_field(&value) {
                Some(field) => this.element_at(&field, index, span),
                None => Ok(value),
            })?;
            apply(this, elements)
        })
    }

    /// The value as it is now, whatever becomes of a field that it names.
    pub(super) fn snapshot(&mut self, value: Value, span: Span) -> Checked<Value> {
        match self.as_field(&value).filter(|field| self.module[field.id].role != Role::Value) {
            Some(field) => {
                self.needs_whole_fields(&format!("a copy of the whole field {}", field.title()), span)?;
                self.map(&field.shape, &field.edges, span, |this, index| this.element_at(&field, index, span))
            }
            None => Ok(value),
        }
    }

    /// A local field that starts as a copy of another.
    pub(super) fn local_field(&mut self, source: &Rc<FieldInfo>, element: Type, span: Span) -> Checked<Value> {
        let field = self.temporary(element.clone(), &source.shape, &source.edges, Role::Scratch, span)?;
        let target = Place::whole(Root::Field(field.clone()), element, span);
        self.needs_whole_fields("a local field", span)?;
        self.fill_fields(vec![(target, Value::marker(Type::Field(source.id)))], None, span)?;
        Ok(Value::marker(Type::Field(field.id)))
    }

    /// An expression, and whether it drew one random number that the elements of a field would then share.
    pub(super) fn operand(&mut self, expr: &'a Expr) -> Checked<(Value, bool)> {
        let draws = self.body.serial_draws;
        let value = self.expr(expr)?;
        let is_shared_draw = self.body.serial_draws != draws && value.ty.is_data();
        Ok((value, is_shared_draw))
    }

    /// Operands of one operation. If one is a field, those that draw random numbers do so for each element.
    pub(super) fn operands(&mut self, exprs: &[&'a Expr]) -> Checked<Vec<Value>> {
        let operands = self.in_order(exprs)?;
        let field = operands.iter().find_map(|(value, _)| self.as_field(value));
        self.each(operands.into_iter().zip(exprs), |this, (operand, expr)| this.spread(operand, expr, field.as_deref()))
    }

    /// A field is read where it is named, so it is copied if a later operand changes it.
    fn in_order(&mut self, exprs: &[&'a Expr]) -> Checked<Vec<(Value, bool)>> {
        let (mut operands, mut codes) = (Vec::new(), Vec::new());
        for expr in exprs {
            let follows_field = !codes.is_empty()
                || operands.last().is_some_and(|last: &Checked<(Value, bool)>| {
                    last.as_ref().is_ok_and(|last| self.as_field(&last.0).is_some())
                });
            if follows_field {
                self.body.out.open();
            }
            operands.push(self.operand(expr));
            codes.extend(follows_field.then(|| self.body.out.close(Vec::new())));
        }
        let first = operands.len() - codes.len();
        for k in 0..codes.len() {
            if let Ok((value, _)) = &mut operands[first + k - 1]
                && let Type::Field(id) = value.ty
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

    /// A local field that holds what the side of a branch that ran gives.
    pub(super) fn join_fields(&mut self, sides: [(&mut Block, Rc<FieldInfo>); 2], span: Span) -> Checked<Value> {
        let [(_, a), (_, b)] = &sides;
        let Some(element) = a
            .element
            .join(&b.element)
            .filter(|_| a.shape == b.shape && !a.shape.is_empty() && self.body.parallel.is_none())
        else {
            return self.error_with_hint(
                span,
                format!("a branch cannot choose between the whole fields {} and {} here", a.describe(), b.describe()),
                "index the field in each branch",
            );
        };
        let joined = self.temporary(element.clone(), &a.shape.clone(), &a.edges.clone(), Role::Scratch, span)?;
        let running = Flow::running(self.body.flow.draws);
        let flow = std::mem::replace(&mut self.body.flow, running);
        let copied = self.each(sides, |this, (block, field)| {
            this.body.out.reopen(std::mem::take(&mut block.insts));
            let target = Place::whole(Root::Field(joined.clone()), element.clone(), span);
            let copied = this.fill_fields(vec![(target, Value::marker(Type::Field(field.id)))], None, span);
            block.insts = this.body.out.close(Vec::new()).insts;
            copied
        });
        self.body.flow = flow;
        copied.map(|_| Value::marker(Type::Field(joined.id)))
    }

    pub(super) fn spread(
        &mut self,
        (value, is_shared_draw): (Value, bool),
        expr: &'a Expr,
        over: Option<&FieldInfo>,
    ) -> Checked<Value> {
        let Some(field) = over.filter(|_| is_shared_draw) else { return Ok(value) };
        // An operand such as `sum(a)` is computed once, so only the one that draws goes into the loop.
        if let ExprKind::Binary(op, a, b) = &expr.kind {
            let [a, b] = [a, b].map(|side| self.operand(side).and_then(|operand| self.spread(operand, side, over)));
            return self.binary(*op, a?, b?, expr.span);
        }
        self.map(&field.shape, &field.edges, expr.span, |this, _| this.expr(expr))
    }

    pub(super) fn comprehension(&mut self, item: &'a Expr, head: &'a Head, span: Span) -> Checked<Value> {
        self.needs_whole_fields("a comprehension", span)?;
        let domains = self.whole_head(head)?;
        let counts = domains
            .iter()
            .flat_map(Domain::counts)
            .map(|count| count.integer().filter(|&count| count > 0).map(|count| count as u32));
        let Some(shape) = counts.collect::<Option<Vec<u32>>>() else {
            let message = "a comprehension's bounds must be constants, with at least one index between them";
            return self.error_with_hint(head.span, message, "for a varying number, fill a field with `forall`");
        };
        let edges: Vec<Edge> = domains.iter().flat_map(Domain::edges).collect();
        self.map(&shape, &edges, span, |this, counters| {
            this.body.frame_mut().loops.pop();
            this.body.frame_mut().loops.push(EnclosingLoop::Comprehension);
            this.bind_indices(head, &domains, counters);
            this.data(item)
        })
    }

    /// Assigns whole fields of one shape in one loop, which reads all of an element's values before it writes.
    pub(super) fn assign_fields(
        &mut self,
        assignments: Vec<Assignment>,
        op: Option<Operator>,
        span: Span,
    ) -> Checked<()> {
        let (Place { root: Root::Field(target), span: at, .. }, _) = &assignments[0] else {
            unreachable!("a whole field")
        };
        let what = format!("assigning the whole field {}", target.title());
        if self.module[target.id].is_temporary() {
            self.needs_whole_fields(&what, *at)
        } else {
            self.needs_serial_kernel(&what, *at)
        }?;
        self.fill_fields(assignments, op, span)
    }

    fn fill_fields(&mut self, assignments: Vec<Assignment>, op: Option<Operator>, span: Span) -> Checked<()> {
        let targets =
            self.each(&assignments, |this, (place, value)| this.check_whole_assignment(place, op, value, span))?;
        let (first, whole) = (&targets[0], assignments[0].0.span.to(span));
        let has_field = assignments.iter().any(|(_, value)| self.as_field(value).is_some());
        let is_sparse =
            |this: &Self, field: &FieldInfo| this.module[field.id].sparse_path().is_some() && !this.is_list(field.id);
        let domain = match self.as_field(&assignments[0].1) {
            // Between two sparse fields, only active elements matter.
            Some(source)
                if is_sparse(self, first)
                    && is_sparse(self, &source)
                    && source.id != first.id
                    && matches!(op, None | Some(Operator::Add | Operator::Sub)) =>
            {
                if op.is_none() {
                    self.fill_fields(
                        vec![(assignments[0].0.clone(), Value::zero(assignments[0].0.ty.clone()))],
                        None,
                        span,
                    )?;
                }
                self.stored_elements(&source)
            }
            _ if has_field => Domain::of_shape(&first.shape),
            _ => self.stored_elements(first),
        };
        self.in_parallel(std::slice::from_ref(&domain), whole, |this, counters| {
            let index = this.indices(&domain, counters);
            let values = this.each(&assignments, |this, (_, value)| match this.as_field(value) {
                Some(source) => this.element_at(&source, &index, span),
                None => Ok(value.clone()),
            })?;
            let assigned =
                this.each(assignments.into_iter().zip(values).zip(&targets), |this, (((place, _), value), target)| {
                    let place = Place { root: Root::Element(Element::at(target.clone(), &index)), ..place };
                    match this.module[target.id].sparse_path().filter(|_| has_field) {
                        Some(_) => this.assign_if_needed(place, op, value, &index, span),
                        None => this.assign_own_element(place, op, value, span),
                    }
                });
            assigned.map(drop)
        })
    }

    fn assign_own_element(&mut self, place: Place, op: Option<Operator>, value: Value, span: Span) -> Checked<()> {
        let value = self.combined(&place, op, value, span)?;
        self.write(&place, &value)
    }

    /// An inactive element already reads as zero, so assigning zero to it activates nothing.
    fn assign_if_needed(
        &mut self,
        place: Place,
        op: Option<Operator>,
        value: Value,
        index: &[Operand],
        span: Span,
    ) -> Checked<()> {
        let Root::Element(Element { field, .. }) = &place.root else { unreachable!("an element") };
        let (value, mut is_needed) =
            (self.combined(&place, op, value, span)?, self.sparse(SparseOp::IsActive, field.id, index));
        for scalar in value.operands().filter(|_| !self.is_list(field.id)).collect::<Vec<_>>() {
            let is_zero = self.body.out.number_like(scalar, 0.0);
            let is_nonzero = if is_zero == Operand::FALSE { scalar } else { self.unequal(scalar, is_zero) };
            is_needed = self.or(is_needed, is_nonzero);
        }
        let write = |this: &mut Self| this.write(&place, &value).map(|()| Value::nothing());
        self.branch(is_needed, span, write, |_| Ok(Value::nothing())).map(drop)
    }

    fn check_whole_assignment(
        &mut self,
        place: &Place,
        op: Option<Operator>,
        value: &Value,
        span: Span,
    ) -> Checked<Rc<FieldInfo>> {
        let Root::Field(target) = &place.root else { unreachable!("a whole field") };

        let Some(source) = self.as_field(value) else { return Ok(target.clone()) };
        let sides = format!(
            "{} is {}{:?}, and {} is {}",
            target.title(),
            place.ty,
            target.shape,
            source.title(),
            source.describe()
        );
        if source.shape != target.shape {
            self.error(span, format!("the shapes differ: {sides}"))
        } else if op.is_none() && !super::convert::widens(&source.element, &place.ty, true) {
            let hint = super::convert::conversion_hint(&source.element, &place.ty);
            Err(self.report(crate::Diagnostic {
                hint,
                ..crate::Diagnostic::new(span, format!("the types differ: {sides}"))
            }))
        } else if self.module[target.id].tensor().is_some_and(|tensor| tensor.is_sparse()) {
            self.error_with_hint(
                span,
                format!("the sparse tensor {} cannot be assigned a field", target.title()),
                "use a `formula`, or `insert` and `pack`",
            )
        } else {
            Ok(target.clone())
        }
    }
}
