//! Loop heads: ranges, the items of an array, and the elements, active cells or stored entries of a field.

use std::rc::Rc;

use vortica_ir::{BinaryOp, Builder, Emit, FieldId, Operand, Span, SparseOp, Ty, UnaryOp};

use super::edges::EdgeRule;
use super::elements::Element;
use super::fields::FieldInfo;
use super::place::{Place, Root};
use super::scope::Binding;
use super::{Checked, Lowerer};
use crate::ast::{Expr, ExprKind, Head, NodeWord, Range};
use crate::types::{Kind, Shape, Type};
use crate::value::Value;

/// One axis of a loop: `count` values from `start`, `step` apart.
#[derive(Clone, Copy)]
struct Steps {
    count: Operand,
    start: Operand,
    step: Operand,
}

impl Steps {
    fn up_to(count: Operand) -> Steps {
        Steps { count, start: 0.into(), step: 1.into() }
    }

    fn value(self, out: &mut Builder, counter: Operand) -> Operand {
        let mut value = out.convert(counter, out.ty(self.start));
        if self.step.integer() != Some(1) {
            value = out.binary(BinaryOp::Mul, value, self.step);
        }
        if self.start.integer() == Some(0) { value } else { out.binary(BinaryOp::Add, value, self.start) }
    }
}

/// One of the things that a head lists.
#[derive(Clone)]
pub(super) struct Domain {
    axes: Vec<Steps>,
    visit: Visit,
}

/// How the values of the axes become indices.
#[derive(Clone)]
enum Visit {
    Range,
    Shape(Rc<FieldInfo>),
    /// The axes have the shape of a sparse field, and inactive elements are left out.
    Active(Rc<FieldInfo>),
    /// One axis counts through the items of an array, which stand in place of an index.
    Items(Value),
    /// One axis counts through a field of indices.
    Listed(Rc<FieldInfo>),
    /// A row of a tensor, whose positions are read once the rest of the head can no longer change them.
    Row(Element, Span),
    /// One axis counts through a tensor's positions. Within a row, it gives only the last index.
    Entries {
        tensor: Rc<FieldInfo>,
        row: Option<Vec<Operand>>,
    },
}

impl Domain {
    pub fn of_shape(shape: &[u32]) -> Domain {
        Domain { axes: shape.iter().map(|&size| Steps::up_to((size as i32).into())).collect(), visit: Visit::Range }
    }

    fn counted(count: Operand, visit: Visit) -> Domain {
        Domain { axes: vec![Steps::up_to(count)], visit }
    }

    pub fn counts(&self) -> impl Iterator<Item = Operand> {
        self.axes.iter().map(|axis| axis.count)
    }

    pub fn edges(&self) -> Vec<EdgeRule> {
        if let Visit::Shape(field) = &self.visit { field.edges.clone() } else { vec![EdgeRule::None; self.axes.len()] }
    }

    pub fn sparse_field(&self) -> Option<FieldId> {
        if let Visit::Active(field) = &self.visit { Some(field.id) } else { None }
    }

    /// The start, step and count, if it is one range of constants.
    pub fn constant_range(&self) -> Option<[i64; 3]> {
        let ([axis], Visit::Range) = (&self.axes[..], &self.visit) else { return None };
        Some([axis.start.integer()?, axis.step.integer()?, axis.count.integer()?])
    }

    fn rank(&self) -> usize {
        match &self.visit {
            Visit::Listed(list) => list.element.atoms(),
            Visit::Entries { tensor, row: None } => tensor.shape.len(),
            _ => self.axes.len(),
        }
    }
}

impl<'a> Lowerer<'a> {
    /// A head in which a field stands for its whole shape.
    pub(super) fn whole_head(&mut self, head: &'a Head) -> Checked<Vec<Domain>> {
        let domains = self.each(&head.domains, Self::domain)?;
        let domains = self.each(domains, Self::with_row_positions)?;
        let rank: usize = domains.iter().map(Domain::rank).sum();
        let has_items = domains.iter().any(|domain| matches!(domain.visit, Visit::Items(_)));
        if head.names.len() != rank && (head.names.len() != 1 || has_items) {
            let message = format!("the loop has rank {rank}, but names {} indices", head.names.len());
            return self.error_with_hint(head.span, message, "name each axis, or all as one vector");
        }
        for (k, name) in head.names.iter().enumerate().filter(|(_, name)| name.text != "_") {
            if head.names[..k].iter().any(|earlier| earlier.text == name.text) {
                return self.error(name.span, format!("two indices are called `{}`", name.text));
            }
        }
        let mut types = domains.iter().flat_map(|domain| &domain.axes).map(|axis| self.body.out.ty(axis.start));
        if head.names.len() == 1 && types.next().is_some_and(|first| types.any(|ty| ty != first)) {
            return self.error(head.span, "an index vector cannot mix i32 and u32");
        }
        Ok(domains)
    }

    /// The head of a loop, which leaves out what a field does not store.
    pub(super) fn head(&mut self, head: &'a Head, is_parallel: bool) -> Checked<Vec<Domain>> {
        let domains = self.whole_head(head)?;
        let is_alone = domains.len() == 1;
        self.each(domains, |this, domain| {
            let Visit::Shape(field) = &domain.visit else { return Ok(domain) };
            if !this.is_dense(field.id) || this.is_declared_under(field, |word| word != NodeWord::Dense) {
                this.needs_field(field, head.span)?;
            }
            let stored = this.stored_elements(field);
            let is_fit = match &stored.visit {
                Visit::Active(_) => is_parallel && is_alone,
                Visit::Entries { .. } => is_parallel || this.is_row_major(field.id),
                _ => true,
            };
            // Inside a `forall` no list can be made, so the loop goes over the shape and tests each element.
            if is_fit || this.body.parallel.is_some() { Ok(stored) } else { this.listed(field, head.span) }
        })
    }

    pub(super) fn is_dense(&self, field: FieldId) -> bool {
        self.module[field].sparse_path().is_none() && self.module[field].tensor().is_none()
    }

    /// For a `forall` over what a field stores.
    pub(super) fn stored_elements(&mut self, field: &Rc<FieldInfo>) -> Domain {
        if let Some(tensor) = self.module[field.id].tensor().cloned() {
            let count = self.only_when_live(|this| this.position_count(&tensor, tensor.levels.len()));
            return Domain::counted(count, Visit::Entries { tensor: field.clone(), row: None });
        }
        let visit = if self.is_dense(field.id) { Visit::Shape } else { Visit::Active };
        Domain { visit: visit(field.clone()), ..Domain::of_shape(&field.shape) }
    }

    /// The stored elements as they are now, in row-major order.
    fn listed(&mut self, field: &Rc<FieldInfo>, span: Span) -> Checked<Domain> {
        let listed = self.call_library("_list", vec![Value::field(field.id)], span)?.parts();
        Ok(Domain::counted(listed[1].operand(), Visit::Listed(self.as_field(&listed[0]).expect("a field of indices"))))
    }

    fn domain(&mut self, domain: &'a Expr) -> Checked<Domain> {
        if let ExprKind::Range(range) = &domain.kind {
            return Ok(Domain { axes: vec![self.range(range, domain.span)?], visit: Visit::Range });
        }
        match self.place(domain)? {
            Place { root: Root::Field(field), .. } => {
                Ok(Domain { visit: Visit::Shape(field.clone()), ..Domain::of_shape(&field.shape) })
            }
            Place { root: Root::Line(list), .. } if self.is_list(list.field.id) => {
                Ok(Domain::counted(self.list_length(&list, domain.span)?, Visit::Range))
            }
            Place { root: Root::Line(row), .. } => Ok(Domain { axes: Vec::new(), visit: Visit::Row(row, domain.span) }),
            array @ Place { ty: Type::Array(_, length), .. } => {
                let items = self.read(array).and_then(|items| self.settle(items, domain.span))?;
                Ok(Domain::counted((length as i32).into(), Visit::Items(items)))
            }
            other => self.error_with_hint(
                domain.span,
                format!("a loop goes over a range, a field or an array, not {}", other.ty),
                "write `0..n`",
            ),
        }
    }

    fn with_row_positions(&mut self, domain: Domain) -> Checked<Domain> {
        let Visit::Row(row, span) = domain.visit else { return Ok(domain) };
        let [start, end] = self.row_positions(&row, span)?;
        let axes = vec![Steps { count: self.sub(end, start), start, step: 1.into() }];
        Ok(Domain { axes, visit: Visit::Entries { tensor: row.field, row: Some(row.read_index.to_vec()) } })
    }

    fn range(&mut self, range: &'a Range, span: Span) -> Checked<Steps> {
        let written = [Some(&range.start), Some(&range.end), range.step.as_ref()];
        let values =
            self.each(written.into_iter().flatten(), |this, expr| this.integer(expr, "a range's bound or step"))?;
        let kind = |k: usize| values[k].ty.kind().expect("an integer");
        let Some(ty) = kind(0).join(kind(1)).map(Kind::settled) else {
            return self.error_with_hint(span, "a range cannot mix i32 and u32", "convert one end with `i32(...)`");
        };
        let start = self.operand_as(&values[0], ty, range.start.span)?;
        let end = self.operand_as(&values[1], ty, range.end.span)?;
        let step = values.get(2).map_or(Ok(1.into()), |step| self.operand_as(step, kind(2).settled(), span))?;
        if step.integer() == Some(0) {
            return self.error(span, "a range's step cannot be 0");
        }
        let count = match (start, step.integer(), range.includes_end) {
            (_, Some(1), false) if start == 0.into() => end,
            _ => self.count_steps([start, end, step], range.includes_end, span),
        };
        Ok(Steps { count, start, step: self.body.out.convert(step, ty) })
    }

    /// Works on the distance as a `u32`, which cannot overflow.
    fn count_steps(&mut self, [start, end, step]: [Operand; 3], includes_end: bool, span: Span) -> Operand {
        use BinaryOp::*;
        let out = &mut self.body.out;
        let zero = out.number_like(step, 0.0);
        let (is_moving, is_falling) = (out.binary(Ne, step, zero), out.binary(Lt, step, zero));
        let (low, high) = (out.select(is_falling, end, start), out.select(is_falling, start, end));
        let backward = out.unary(UnaryOp::Neg, step);
        let stride = out.select(is_falling, backward, step);
        let distance = out.binary(Sub, high, low);
        let [distance, stride] = [distance, stride].map(|value| out.convert(value, Ty::U32));
        let last = out.binary(Sub, distance, u32::from(!includes_end).into());
        let last = out.binary(FloorDiv, last, stride);
        let count = out.binary(Add, last, 1u32.into());
        let has_any = out.binary(if includes_end { Le } else { Lt }, low, high);
        let last = out.select(has_any, last, 0u32.into());
        let fits = out.binary(Lt, last, (i32::MAX as u32).into());
        let count = out.convert(count, Ty::I32);
        let count = out.select(has_any, count, 0.into());
        self.check_text(is_moving, "a range's step is 0", span);
        self.check_text(fits, "this range has more than 2147483647 steps", span);
        count
    }

    /// The indices of one pass.
    pub(super) fn indices(&mut self, domain: &Domain, counters: &[Operand]) -> Vec<Operand> {
        let values: Vec<Operand> =
            domain.axes.iter().zip(counters).map(|(axis, &counter)| axis.value(&mut self.body.out, counter)).collect();
        match &domain.visit {
            Visit::Listed(list) => self.load_element(list.id, &values),
            Visit::Entries { tensor, row } => self.entry_index(tensor.id, values[0], row.as_deref()),
            _ => values,
        }
    }

    /// Gives the head's names their values for one pass.
    pub(super) fn bind_indices(&mut self, head: &'a Head, domains: &[Domain], mut counters: &[Operand]) {
        let mut values = Vec::new();
        for domain in domains {
            let own = counters.split_off(..domain.axes.len()).expect("a counter for each axis");
            if let Visit::Items(array) = &domain.visit {
                let items = array.parts();
                let scalar =
                    |k: usize| self.body.out.pick(own[0], items.iter().map(|item| item.atoms[k].operand()).collect());
                values.push(Value::from_operands(items[0].ty.clone(), (0..items[0].atoms.len()).map(scalar)));
                continue;
            }
            values.extend(
                self.indices(domain, own).into_iter().map(|index| Value::typed(self.body.out.ty(index), index)),
            );
        }
        if head.names.len() != values.len() {
            values = vec![Value::from_components(Shape::Vector(values.len()), values)];
        }
        head.names.iter().zip(values).for_each(|(name, value)| self.body.bind(name, Binding::Index, Ok(value)));
    }

    /// Whether a pass of a serial loop is at an active element of each sparse field in the head.
    pub(super) fn is_visited(&mut self, domains: &[Domain], mut counters: &[Operand]) -> Operand {
        domains.iter().fold(Operand::TRUE, |so_far, domain| {
            let own = counters.split_off(..domain.axes.len()).expect("a counter for each axis");
            let is_active =
                domain.sparse_field().map_or(Operand::TRUE, |field| self.sparse(SparseOp::IsActive, field, own));
            self.and(so_far, is_active)
        })
    }
}
