//! Assignments to whole fields.

use std::rc::Rc;

use vortica_ir::{Emit, Operand, Span, SparseOp};

use super::domains::Domain;
use super::elements::Element;
use super::fields::FieldInfo;
use super::place::{Place, Root};
use super::{Checked, Lowerer};
use crate::ast::Operator;
use crate::value::Value;

/// One target of an assignment, and what it is given.
pub(super) type Assignment = (Place, Value);

impl<'a> Lowerer<'a> {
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

    pub(super) fn fill_fields(
        &mut self,
        assignments: Vec<Assignment>,
        op: Option<Operator>,
        span: Span,
    ) -> Checked<()> {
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

    /// A `swap` of fields that cannot change places: one has no width and the other has, or one holds a file's data.
    pub(super) fn swap_by_assigning(&mut self, fields: [&Rc<FieldInfo>; 2], span: Span) -> Checked<Value> {
        if let Some(tensor) = fields.into_iter().find(|field| self.module[field.id].tensor().is_some()) {
            let hint = "both must be tensors of one format, and in `on start` neither can be loaded from a file";
            return self.error_with_hint(span, format!("the tensor `{}` cannot be swapped here", tensor.name), hint);
        }
        let [a, b] = fields.map(|field| self.place_of_value(Value::field(field.id), span));
        let assignments = vec![(a.clone(), self.read(b.clone())?), (b, self.read(a)?)];
        if fields[0].shape.is_empty() {
            assignments.iter().try_for_each(|(place, value)| self.write(place, value))?;
        } else if fields.iter().all(|field| self.is_dense(field.id)) {
            self.fill_fields(assignments, None, span)?;
        } else {
            self.swap_sparse(fields.map(|field| Value::field(field.id)), span)?;
        }
        Ok(Value::nothing())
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
