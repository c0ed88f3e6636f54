//! Elements of fields. An access keeps its edge rule, unless a list, a tensor or a sparse cell must first be found.

use std::rc::Rc;

use vortica_ir::{
    Action, AxisBounds, Bound, Edge, Emit, FieldId, Index, Inst, Located, Operand, ReduceOp, Site, Span, SparseOp,
    Subscript, Visit, locate,
};

use super::Code;
use super::loaded::holds_component;
use super::nan_checks::{check_written, is_watched};
use super::parallel::{self, Shared};
use super::sparse::{activate, sparse};
use super::tensors::locate_entry;
use crate::syntax::ast;
use crate::values::selection::Selection;
use crate::values::{Context, EdgeRule, FieldType, Value};

#[derive(Clone)]
pub struct Element {
    pub field: Rc<FieldType>,
    pub index: Index,
    /// None if the index is known to be inside.
    bounds: AxisBounds,
}

impl Element {
    /// At an index that is known to be inside.
    pub fn at(field: &Rc<FieldType>, index: &[Operand]) -> Element {
        Element { field: field.clone(), index: index.into(), bounds: AxisBounds::new() }
    }

    pub fn new(code: &mut Code, field: &Rc<FieldType>, index: &[Operand], edges: &[EdgeRule], span: Span) -> Element {
        if code.mode().is_unchecked {
            // Its loops are written for the shapes that they are given, and the interpreter checks them.
            return Element::at(field, index);
        }
        let bound = |(&size, rule): (&u32, &EdgeRule)| {
            let edge = match rule.edge() {
                ast::Edge::Fault => {
                    let template = format!(
                        "{} is outside its shape {:?}{}",
                        field.template(index.len()),
                        field.shape,
                        rule.why_none()
                    );
                    Edge::Fault(code.template_site(&template, index, span))
                }
                ast::Edge::Wrap => Edge::Wrap,
                ast::Edge::Clamp => Edge::Clamp,
                ast::Edge::Zero => Edge::Zero,
            };
            Bound { size, edge }
        };
        Element {
            bounds: field.shape.iter().zip(edges).take(index.len()).map(bound).collect(),
            ..Element::at(field, index)
        }
    }

    /// Applies the edge rules now. The element may lie past the end of its list.
    pub fn cell(&self, code: &mut Code) -> Located {
        locate(code, &self.index, &self.bounds, |code, holds, site| code.check_at(holds, site, &self.index))
    }

    /// Past a list's length, an edge rule gives zeros and drops writes, and without one it is a fault.
    fn within_list(&self, code: &mut Code, span: Span) -> Located {
        let mut located = self.cell(code);
        let Some(last) = self.bounds.last().filter(|_| self.field.is_list()) else { return located };
        let (index, field) = (located.read_index.clone(), &self.field);
        let (list, slot) = (&index[..index.len() - 1], index[index.len() - 1]);
        let length = code.only_if(located.readable, |code| vec![sparse(code, SparseOp::Length, field.id(), list)])[0];
        let is_within = code.less(slot, length);
        if !matches!(last.edge, Edge::Fault(_)) {
            located.writable = code.and(located.writable, is_within);
            return located;
        }
        let is_dropped = code.not(located.readable);
        let (holds, values) = (code.or(is_within, is_dropped), [&index[..], &[length]].concat());
        let shown = values.len().min(Site::MAX_FAULT_VALUES);
        let length = if shown == values.len() { ", which has {} items" } else { "" };
        code.check(
            holds,
            &format!("{} is past the end of its list{length}", field.template(index.len())),
            &values[..shown],
            span,
        );
        located
    }

    /// For a write, which may not fit.
    fn target(&self, code: &mut Code, part: &Selection, span: Span) -> Subscript {
        let components = &code.unit.module[self.field.id()].components;
        let mut limited: Vec<String> = Vec::new();
        for component in part.alternatives[0].iter().map(|&k| components[k]) {
            let text = component
                .small
                .zip(component.limits())
                .map(|(small, all)| format!("{small} ({} to {})", all.start(), all.end()));
            limited.extend(text.filter(|text| !limited.contains(text)));
        }
        let misfit = (!limited.is_empty()).then(|| {
            let template =
                format!("{{}} does not fit in {}, which stores {}", self.field.title(), limited.join(" and "));
            code.template_site(&template, &[0.into()], span)
        });
        Subscript { misfit, ..self.subscript(code, part, span) }
    }

    fn subscript(&self, code: &mut Code, part: &Selection, span: Span) -> Subscript {
        let parts = part.alternatives.iter().map(|atoms| atoms.iter().map(|&k| k as u32).collect()).collect();
        let (index, bounds, span) = (self.index.clone(), self.bounds.clone(), code.scene_span(span));
        Subscript {
            field: self.field.id(),
            index,
            bounds,
            parts,
            selector: part.selector,
            written: None,
            misfit: None,
            span,
        }
    }
}

/// The same components at a place that has been worked out. Unless `exists`, a read there gives zeros.
fn relocated(
    code: &mut Code,
    at: Subscript,
    written: &Located,
    field: FieldId,
    mut index: Index,
    exists: Operand,
) -> Subscript {
    let mut bounds = AxisBounds::new();
    if exists != Operand::TRUE {
        index[0] = code.out.select(exists, index[0], (-1).into());
        bounds.extend(code.module()[field].shape.iter().map(|&size| Bound { size, edge: Edge::Zero }));
    }
    Subscript { field, index, bounds, written: Some((at.field, written.write_index.clone())), ..at }
}

/// Gives a result for each component if they are wanted.
fn visit(code: &mut Code, action: Action, at: Subscript, values: Vec<Operand>, wants_results: bool) -> Vec<Operand> {
    let wanted = at.parts[0].iter().filter(|_| wants_results);
    let results: Vec<_> = wanted.map(|&k| code.out.reg(code.unit.module[at.field].components[k as usize].ty)).collect();
    code.out.push(Inst::Visit(Box::new(Visit { action, at, values, results: results.clone() })));
    results.into_iter().map(Operand::Reg).collect()
}

pub fn load(code: &mut Code, element: &Element, part: &Selection, span: Span) -> Value {
    let field = &element.field;
    if field.shape.is_empty() {
        parallel::note_shared_use(code, Shared::Field(field.id()), false, span);
    }
    let scalars = code.only_if(Operand::TRUE, |code| {
        let mut at = element.subscript(code, part, span);
        if field.is_tensor() {
            let (located, values) = (element.cell(code), code.unit.tensor(field.id()).values);
            let found = code.only_if(located.readable, |code| {
                <[_; 2]>::from(locate_entry(code, field.id(), &located.read_index)).into()
            });
            at = relocated(code, at, &located, values, found[..1].into(), found[1]);
        } else if field.is_list() {
            let located = element.within_list(code, span);
            at = relocated(code, at, &located, field.id(), located.read_index.clone(), located.readable);
        }
        visit(code, Action::Read, at, Vec::new(), true)
    });
    Value::from_operands(part.ty.clone(), scalars)
}

pub fn store(code: &mut Code, element: &Element, part: &Selection, value: &Value, span: Span) {
    let is_free = |&k: &usize| !holds_component(code, element.field.id(), part.alternatives[0][k]);
    let free: Vec<usize> = (0..value.atoms.len()).filter(is_free).collect();
    if !free.is_empty() {
        let scalars = Value { ty: value.ty.clone(), atoms: free.iter().map(|&k| value.atoms[k].clone()).collect() };
        change(code, Action::Write, element, &part.part(&part.ty, &free), &scalars, false, span);
    }
}

/// Combines `change` into a part of the element, and gives the old value if that is wanted.
pub fn update(
    code: &mut Code,
    op: ReduceOp,
    element: &Element,
    part: &Selection,
    value: &Value,
    wants_old: bool,
    span: Span,
) -> Value {
    let id = element.field.id();
    if holds_component(code, id, part.alternatives[0][0]) {
        return if wants_old { load(code, element, part, span) } else { Value::nothing() };
    }
    parallel::note_update(code, id);
    let old = change(code, Action::Update(op), element, part, value, wants_old, span);
    if wants_old { Value::from_operands(part.ty.clone(), old) } else { Value::nothing() }
}

fn change(
    code: &mut Code,
    action: Action,
    element: &Element,
    part: &Selection,
    value: &Value,
    wants_old: bool,
    span: Span,
) -> Vec<Operand> {
    let (field, at) = (&element.field, element.target(code, part, span));
    // An infinity is the usual way to leave a least or greatest alone.
    let is_watched = is_watched(code, field.id()) && matches!(action, Action::Write | Action::Update(ReduceOp::Add));
    if field.is_dense() && !is_watched {
        return code.only_if(Operand::TRUE, |code| visit(code, action, at, value.operands().collect(), wants_old));
    }
    let located = element.within_list(code, span);
    code.only_if(located.writable, |code| {
        if is_watched {
            check_written(code, field, &located.write_index, value, span);
        }
        let (holder, index) = for_writing(code, field, &located.write_index, span);
        let at = relocated(code, at, &located, holder, index, Operand::TRUE);
        visit(code, action, at, value.operands().collect(), wants_old)
    })
}

/// Makes an element ready to be written, and gives the field and index that hold it.
fn for_writing(code: &mut Code, field: &FieldType, index: &[Operand], span: Span) -> (FieldId, Index) {
    if !field.is_tensor() {
        if !field.is_list() {
            activate(code, field, index, span);
        }
        return (field.id(), index.into());
    }
    let (position, is_stored) = locate_entry(code, field.id(), index);
    code.check(
        is_stored,
        &format!("{} is not stored; add it with `insert` and `pack`", field.template(index.len())),
        index,
        span,
    );
    (code.unit.tensor(field.id()).values, [position][..].into())
}

/// Writes an item of a list whose slot has just been made.
pub(super) fn fill(code: &mut Code, item: &Element, value: &Value, span: Span) {
    let at = item.target(code, &Selection::whole(&value.ty), span);
    visit(code, Action::Write, at, value.operands().collect(), false);
}
