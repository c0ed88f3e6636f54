//! Elements of fields. Edge rules and bounds checks become plain IR here, so that every access that runs is inside.

use std::rc::Rc;

use vortica_ir::{Access, BinaryOp, Builder, Expr, Index, Operand, Span, Ty, UnaryOp};
use vortica_ir::{Emit, FieldId, Site, SparseOp};

use super::fields::FieldInfo;
use super::forall::Shared;
use super::place::{Place, Root};
use super::{Checked, Lowerer};
use crate::ast::{Edge, Operator};
use crate::types::{BOOL, F32, Kind, Shape};
use crate::value::Value;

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
        edges: &[Edge],
        span: Span,
    ) -> Checked<Element> {
        use BinaryOp::*;
        if self.in_core() {
            // Its loops are written for the shapes that they are given, and the interpreter checks them.
            return Ok(Element::at(field, indices));
        }
        let mut element = Element::at(field.clone(), &[]);
        for ((&written, &size), &edge) in indices.iter().zip(&field.shape).zip(edges) {
            let out = &mut self.body.out;
            let (index, size) = (signed(out, written, size, edge), size as i32);
            let is_inside = out.binary(Below, index, size.into());
            let (mut read, mut write) = (index, index);
            match edge {
                Edge::Fault => {
                    let holes = vec!["{}"; indices.len()].join(", ");
                    let template = format!("{}[{holes}] is outside its shape {:?}", field.name, field.shape);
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
            self.keep_within_list(&mut element, edges[indices.len() - 1], span);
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
        let (is_dropped, holes) = (self.not(element.readable), vec!["{}"; index.len()].join(", "));
        let (holds, values) = (self.or(is_within, is_dropped), [&index[..], &[length]].concat());
        let shown = values.len().min(Site::MAX_FAULT_VALUES);
        let length = if shown == values.len() { ", which has {} items" } else { "" };
        self.check_template(
            holds,
            &format!("{}[{holes}] is past the end of its list{length}", field.name),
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
        let ((position, is_stored), holes) = (self.locate_entry(field.id, index), vec!["{}"; index.len()].join(", "));
        self.check_template(
            is_stored,
            &format!("{}[{holes}] is not stored; add it with `insert` and `pack`", field.name),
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
        Ok(self.only_if(element.readable, |this| match this.module[field.id].tensor().map(|tensor| tensor.values) {
            Some(values) => {
                let (position, is_stored) = this.locate_entry(field.id, &element.read_index);
                this.only_if(is_stored, |this| load(this, values, &[position]))
            }
            None => load(this, field.id, &element.read_index),
        }))
    }

    pub(super) fn needs_field(&mut self, field: &FieldInfo, span: Span) -> Checked<()> {
        self.needs_kernel(&format!("the field `{}`", field.name), span)
    }

    /// Linear interpolation along every axis of the field that `grid` is, or is a member of.
    pub(super) fn sample(&mut self, grid: Place, position: &Value, span: Span) -> Checked<Value> {
        let Root::Field(field) = grid.root.clone() else {
            return self.error(grid.span, format!("`sample` takes a field with an axis, but this is {}", grid.ty));
        };
        let (shape, scalar) = self.number(position, "sample", span)?;
        if matches!(shape, Shape::Matrix(..))
            || shape.components() != field.shape.len()
            || scalar.is_complex
            || scalar.kind == BOOL
        {
            return self.error(
                span,
                format!("`{}` has rank {}, so it cannot be sampled at {}", field.name, field.shape.len(), position.ty),
            );
        }
        let position = self.with_kind(position, Kind::Typed(scalar.kind.real().settled()), false, span)?;
        let edges: Vec<Edge> =
            field.edges.iter().map(|&edge| if edge == Edge::Fault { Edge::Clamp } else { edge }).collect();
        let cell = |((at, &size), &edge): ((Operand, &u32), &Edge)| cell_around(&mut self.body.out, at, size, edge);
        let cells: Vec<Cell> = position.operands().zip(&field.shape).zip(&edges).map(cell).collect();
        self.interpolate(&grid, &cells, &edges, &[], span)
    }

    /// Over the axes after those that `corner` fixes.
    fn interpolate(
        &mut self,
        grid: &Place,
        cells: &[Cell],
        edges: &[Edge],
        corner: &[Operand],
        span: Span,
    ) -> Checked<Value> {
        let (Root::Field(field), cell) = (&grid.root, cells.get(corner.len())) else {
            unreachable!("checked by `sample`")
        };
        let Some(cell) = cell else {
            let root = Root::Element(self.element(field.clone(), corner, edges, span)?);
            let value = self.read(Place { root, ..grid.clone() })?;
            let kind = self.number(&value, "sample", span)?.1.kind;
            return self.with_kind(&value, if kind == BOOL { F32 } else { kind.real() }, true, span);
        };
        let low = self.interpolate(grid, cells, edges, &[corner, &[cell.low]].concat(), span)?;
        let high = self.interpolate(grid, cells, edges, &[corner, &[cell.high]].concat(), span)?;
        let rise = self.binary(Operator::Sub, high, low.clone(), span)?;
        let part =
            self.binary(Operator::Mul, rise, Value::typed(self.body.out.ty(cell.fraction), cell.fraction), span)?;
        self.binary(Operator::Add, low, part, span)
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

/// The two indices around a real one, and how far it is from the first to the second.
struct Cell {
    low: Operand,
    high: Operand,
    fraction: Operand,
}

fn cell_around(out: &mut Builder, mut at: Operand, size: u32, edge: Edge) -> Cell {
    if edge == Edge::Clamp {
        at = out.binary(BinaryOp::Max, out.number_like(at, 0.0), at);
        at = out.binary(BinaryOp::Min, out.number_like(at, f64::from(size - 1)), at);
    }
    let floor = out.unary(UnaryOp::Floor, at);
    let mut low = out.convert(floor, Ty::I32);
    // Wrapped or clamped first, so that the next index needs no division.
    match edge {
        Edge::Wrap => low = out.binary(BinaryOp::FloorMod, low, (size as i32).into()),
        Edge::Clamp => {
            low = out.binary(BinaryOp::Max, low, 0.into());
            low = out.binary(BinaryOp::Min, low, (size as i32 - 1).into());
        }
        Edge::Fault | Edge::Zero => {}
    }
    Cell { low, high: out.binary(BinaryOp::Add, low, 1.into()), fraction: out.binary(BinaryOp::Sub, at, floor) }
}
