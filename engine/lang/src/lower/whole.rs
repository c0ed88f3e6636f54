//! Whole fields as values: applying an operation to each element, comprehensions and local fields.
//!
//! Every result is stored in a field of its own here. That is what it means; a pass fuses those fields away.

use std::rc::Rc;

use vortica_ir::{Block, Emit, Operand, Role, Span};

use super::domains::Domain;
use super::edges::{EdgeRule, shared_rules};
use super::elements::Element;
use super::fields::FieldInfo;
use super::flow::Flow;
use super::place::{Place, Root};
use super::scope::EnclosingLoop;
use super::{Checked, Lowerer};
use crate::ast::{Expr, Head};
use crate::types::Type;
use crate::value::Value;

impl<'a> Lowerer<'a> {
    pub(super) fn as_field(&self, value: &Value) -> Option<Rc<FieldInfo>> {
        if let Type::Field(id) = value.ty { Some(self.field(id)) } else { None }
    }

    /// Whether it is the result of an expression, which code may read but not change.
    pub(super) fn is_field_value(&self, field: &FieldInfo) -> bool {
        field.is_chosen || self.module[field.id].role == Role::Value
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

    /// A field value of what `element` gives at each index, or a tuple of them for a tuple. The library keeps tuples
    /// whole, since its results have the elements that it was given.
    pub(super) fn map(
        &mut self,
        shape: &[u32],
        edges: &[EdgeRule],
        span: Span,
        element: impl FnOnce(&mut Self, &[Operand]) -> Checked<Value>,
    ) -> Checked<Value> {
        self.fill_values(shape, edges, !self.in_core(), span, element)
    }

    /// A field value with the source's kind of element.
    pub(super) fn gather(
        &mut self,
        source: &Rc<FieldInfo>,
        shape: &[u32],
        span: Span,
        index: impl FnOnce(&mut Self, &[Operand]) -> Vec<Operand>,
    ) -> Checked<Value> {
        self.fill_values(shape, &source.edges, false, span, |this, own| {
            let index = index(this, own);
            this.element_at(source, &index, span)
        })
    }

    fn fill_values(
        &mut self,
        shape: &[u32],
        edges: &[EdgeRule],
        splits_tuples: bool,
        span: Span,
        element: impl FnOnce(&mut Self, &[Operand]) -> Checked<Value>,
    ) -> Checked<Value> {
        let mut result = Value::nothing();
        self.in_parallel(&[Domain::of_shape(shape)], span, |this, index| {
            let value = element(this, index).and_then(|value| this.settle(value, span))?;
            let is_split = splits_tuples && matches!(value.ty, Type::Tuple(_));
            let parts = if is_split { value.parts() } else { vec![value.clone()] };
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
            result = Value::marker(if is_split { Type::Tuple(fields.into()) } else { fields.remove(0) });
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
        self.map(&first.shape, &shared_rules(fields.iter().map(Rc::as_ref)), span, |this, index| {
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
                self.gather(&field, &field.shape, span, |_, index| index.into())
            }
            None => Ok(value),
        }
    }

    /// A local field that starts as a copy of another.
    pub(super) fn local_field(&mut self, source: &Rc<FieldInfo>, element: Type, span: Span) -> Checked<Value> {
        let field = self.temporary(element.clone(), &source.shape, &source.edges, Role::Scratch, span)?;
        let target = Place::whole(Root::Field(field.clone()), element, span);
        self.needs_whole_fields("a local field", span)?;
        self.fill_fields(vec![(target, Value::field(source.id))], None, span)?;
        Ok(Value::field(field.id))
    }

    /// A local field that holds what the side of a branch that ran gives.
    pub(super) fn join_fields(&mut self, sides: [(&mut Block, Rc<FieldInfo>); 2], span: Span) -> Checked<Value> {
        let [(_, a), (_, b)] = &sides;
        let Some(element) = self
            .join_types(&a.element, &b.element)
            .filter(|_| a.shape == b.shape && !a.shape.is_empty() && self.body.parallel.is_none())
        else {
            return self.error_with_hint(
                span,
                format!("a branch cannot choose between the whole fields {} and {} here", a.describe(), b.describe()),
                "index the field in each branch",
            );
        };
        let joined = self.temporary(
            element.clone(),
            &a.shape.clone(),
            &shared_rules([a, b].map(Rc::as_ref)),
            Role::Scratch,
            span,
        )?;
        let running = Flow::running(self.body.flow.draws);
        let flow = std::mem::replace(&mut self.body.flow, running);
        let copied = self.each(sides, |this, (block, field)| {
            this.body.out.reopen(std::mem::take(&mut block.insts));
            let target = Place::whole(Root::Field(joined.clone()), element.clone(), span);
            let copied = this.fill_fields(vec![(target, Value::field(field.id))], None, span);
            block.insts = this.body.out.close(Vec::new()).insts;
            copied
        });
        self.body.flow = flow;
        self.replace_info(FieldInfo { is_chosen: true, ..(*joined).clone() });
        copied.map(|_| Value::field(joined.id))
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
        let edges: Vec<EdgeRule> = domains.iter().flat_map(Domain::edges).collect();
        self.map(&shape, &edges, span, |this, counters| {
            this.body.frame_mut().loops.pop();
            this.body.frame_mut().loops.push(EnclosingLoop::Comprehension);
            this.bind_indices(head, &domains, counters);
            this.data(item)
        })
    }
}
