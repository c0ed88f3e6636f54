//! Elements of fields. Edge rules and bounds checks become plain IR here, so that every access that runs is inside.

use std::rc::Rc;

use vortica_ir::{Access, BinaryOp, Builder, Emit, Expr, FieldId, Index, Operand, Site, Span, SparseOp, Ty};

use super::edges::EdgeRule;
use super::fields::FieldInfo;
use super::forall::Shared;
use super::{Checked, Lowerer};
use crate::ast::Edge;

#[derive(Clone)]
pub(super) struct Element {
    pub field: Rc<FieldInfo>,
    pub read_index: Index,
    /// Not clamped, so that passes can see which iterations it tells apart.
    pub write_index: Index,
    /// Where this is false, a read gives zero.
    pub readable: Operand,
    /// Where this is false, a write is dropped.
    pub writable: Operand,
}

impl Element {
    /// At an index that is known to be inside.
    pub fn at(field: Rc<FieldInfo>, index: &[Operand]) -> Element {
        Element {
            field,
            read_index: index.into(),
            write_index: index.into(),
            readable: Operand::TRUE,
            writable: Operand::TRUE,
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn element(
        &mut self,
        field: Rc<FieldInfo>,
        indices: &[Operand],
        edges: &[EdgeRule],
        span: Span,
    ) -> Checked<Element> {
        use BinaryOp::*;
        if self.in_core() {
            // Its loops are written for the shapes that they are given, and the interpreter checks them.
            return Ok(Element::at(field, indices));
        }
        let mut element = Element::at(field.clone(), &[]);
        for ((&written, &size), &rule) in indices.iter().zip(&field.shape).zip(edges) {
            let edge = rule.edge();
            let out = &mut self.body.out;
            let (index, size) = (signed(out, written, size, edge), size as i32);
            let is_inside = out.binary(Below, index, size.into());
            let (mut read, mut write) = (index, index);
            match edge {
                Edge::Fault => {
                    let (element, why) = (field.template(indices.len()), self.why_no_rule(rule));
                    let template = format!("{element} is outside its shape {:?}{why}", field.shape);
                    self.check_template(is_inside, &template, indices, span);
                }
                Edge::Wrap => (read, write) = [out.binary(FloorMod, index, size.into()); 2].into(),
                Edge::Clamp => {
                    let raised = out.binary(Max, index, 0.into());
                    read = out.binary(Min, raised, (size - 1).into());
                }
                Edge::Zero => element.readable = out.binary(And, element.readable, is_inside),
            }
            if matches!(edge, Edge::Clamp | Edge::Zero) {
                element.writable = self.body.out.binary(And, element.writable, is_inside);
            }
            element.read_index.push(read);
            element.write_index.push(write);
        }
        if self.is_list(field.id) && indices.len() == field.shape.len() && self.body.asks_about != Some(span) {
            self.needs_field(&field, span)?;
            self.keep_within_list(&mut element, edges[indices.len() - 1].edge(), span);
        }
        Ok(element)
    }

    /// Past a list's length, an edge rule gives zeros and drops writes, and without one it is a fault.
    fn keep_within_list(&mut self, element: &mut Element, edge: Edge, span: Span) {
        let (field, index) = (element.field.clone(), element.read_index.clone());
        let (list, slot) = (&index[..index.len() - 1], index[index.len() - 1]);
        let length = self.only_if(element.readable, |this| vec![this.sparse(SparseOp::Length, field.id, list)])[0];
        let is_within = self.less(slot, length);
        if edge != Edge::Fault {
            element.writable = self.and(element.writable, is_within);
            return;
        }
        let is_dropped = self.not(element.readable);
        let (holds, values) = (self.or(is_within, is_dropped), [&index[..], &[length]].concat());
        let shown = values.len().min(Site::MAX_FAULT_VALUES);
        let length = if shown == values.len() { ", which has {} items" } else { "" };
        self.check_template(
            holds,
            &format!("{} is past the end of its list{length}", field.template(index.len())),
            &values[..shown],
            span,
        );
    }

    /// Makes an element ready to be written, and gives the field and index that hold it.
    pub(super) fn for_writing(&mut self, element: &Element, span: Span) -> (FieldId, Index) {
        let (field, index) = (&element.field, &element.write_index);
        let Some(values) = self.module[field.id].tensor().map(|tensor| tensor.values) else {
            if !self.is_list(field.id) {
                self.activate(field, index, span);
            }
            return (field.id, index.clone());
        };
        let (position, is_stored) = self.locate_entry(field.id, index);
        self.check_template(
            is_stored,
            &format!("{} is not stored; add it with `insert` and `pack`", field.template(index.len())),
            index,
            span,
        );
        (values, [position][..].into())
    }

    pub(super) fn load(&mut self, element: &Element, components: &[usize], span: Span) -> Checked<Vec<Operand>> {
        let field = &element.field;
        self.needs_field(field, span)?;
        if field.shape.is_empty() {
            self.note_shared_use(Shared::Field(field.id), false, span);
        }
        let kinds = field.element.kinds();
        let load = |this: &mut Self, field: FieldId, index: &[Operand]| {
            let access = |k: usize| Access { field, index: index.into(), component: k as u32 };
            components.iter().map(|&k| this.body.out.define(kinds[k].settled(), Expr::Load(access(k)))).collect()
        };
        let mut touch = None;
        let values = self.only_if(element.readable, |this| {
            touch = this.mark_touch(element, 0.into(), span);
            match this.module[field.id].tensor().map(|tensor| tensor.values) {
                Some(values) => {
                    let (position, is_stored) = this.locate_entry(field.id, &element.read_index);
                    this.only_if(is_stored, |this| load(this, values, &[position]))
                }
                None => load(this, field.id, &element.read_index),
            }
        });
        touch.into_iter().for_each(|touch| self.note_loaded(touch, components, &values));
        Ok(values)
    }

    pub(super) fn needs_field(&mut self, field: &FieldInfo, span: Span) -> Checked<()> {
        self.needs_kernel(&format!("the field `{}`", field.name), span)
    }
}

/// An index as an `i32` that the edge rule treats the same.
fn signed(out: &mut Builder, index: Operand, size: u32, edge: Edge) -> Operand {
    let index = match (out.ty(index), edge) {
        (Ty::U32, Edge::Wrap) => out.binary(BinaryOp::FloorMod, index, size.into()),
        (Ty::U32, Edge::Clamp) => out.binary(BinaryOp::Min, index, size.into()),
        _ => index,
    };
    out.convert(index, Ty::I32)
}
