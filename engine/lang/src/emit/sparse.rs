//! Sparse cells and lists: activating before a write, and the functions that ask about them or free them.

use vortica_ir::{Access, Emit, FieldId, Inst, Operand, Span, Sparse, SparseOp};

use super::Code;
use super::elements::{self, Element};
use super::loaded::{holds_cells, holds_component, is_held};
use super::location::{Location, Root};
use super::packing::clear_tensor;
use super::tensors::locate_entry;
use crate::diagnostic::Checked;
use crate::values::{Context, FieldType, Value};

/// Gives the result, if the operation has one.
pub fn sparse(code: &mut Code, op: SparseOp, field: FieldId, index: &[Operand]) -> Operand {
    let result = op.result().map(|ty| code.out.reg(ty));
    code.out.push(Inst::Sparse(Box::new(Sparse { op, field, index: index.into(), result })));
    result.map_or(Operand::FALSE, Operand::Reg)
}

/// Activates the cells above an element or list, with a fault if a pool is full.
pub(super) fn activate(code: &mut Code, field: &FieldType, index: &[Operand], span: Span) {
    let Some(path) = code.module()[field.id()].sparse_path().cloned() else { return };
    let failed = sparse(code, SparseOp::Activate, field.id(), index);
    for (k, level) in (0..).zip(&path.levels) {
        let Some(pool) = code.module()[level.node].pool() else { continue };
        let (name, element, capacity) = (&field.name, field.template(index.len()), pool.capacity);
        let which =
            if path.levels.len() > 1 { format!(" (sparse node {} from the top)", k + 1) } else { String::new() };
        let template =
            format!("the pool of `{name}`{which} is full: {element} needs more than its capacity of {capacity} cells");
        let has_room = code.unequal(failed, k);
        code.check(has_room, &template, index, span);
    }
}

/// The element or the list that a location is. A whole field stands for a list if it has no other axis.
pub fn element_of(location: &Location) -> Element {
    match &location.root {
        Root::Element(element) => element.clone(),
        _ => Element::at(location.field().expect("a field"), &[]),
    }
}

/// Zero for a list that an edge rule leaves out.
pub fn list_length(code: &mut Code, list: &Element) -> Operand {
    let located = list.cell(code);
    code.only_if(located.readable, |code| vec![sparse(code, SparseOp::Length, list.field.id(), &located.read_index)])[0]
}

/// Gives the slot.
pub fn append(code: &mut Code, list: &Element, item: &Value, span: Span) -> Operand {
    let (field, located) = (&list.field, list.cell(code));
    let (index, writable) = (&located.write_index[..], code.and(located.writable, !is_held(code, field.id())));
    code.only_if(writable, |code| {
        activate(code, field, index, span);
        let (slot, most) = (sparse(code, SparseOp::Extend, field.id(), index), field.shape[index.len()]);
        let has_room = code.below(slot, most as i32);
        code.check(
            has_room,
            &format!("the list {} is full, with {most} items", field.template(index.len())),
            index,
            span,
        );
        elements::fill(code, &Element::at(field, &[index, &[slot]].concat()), item, span);
        vec![slot]
    })[0]
}

pub fn is_active(code: &mut Code, element: &Element) -> Operand {
    let (field, located) = (&element.field, element.cell(code));
    let is_active = |code: &mut Code| match field {
        _ if field.is_dense() => Operand::TRUE,
        _ if field.is_tensor() => locate_entry(code, field.id(), &located.read_index).1,
        _ => sparse(code, SparseOp::IsActive, field.id(), &located.read_index),
    };
    code.only_if(located.readable, |code| vec![is_active(code)])[0]
}

pub fn deactivate(code: &mut Code, element: &Element, span: Span) -> Checked<()> {
    let (field, located) = (element.field.id(), element.cell(code));
    let is_held = holds_cells(code, field, span)?;
    let writable = code.and(located.writable, !is_held);
    code.only_if(writable, |code| vec![sparse(code, SparseOp::Deactivate, field, &located.write_index)]);
    Ok(())
}

pub fn clear(code: &mut Code, target: &Location, span: Span) -> Checked<()> {
    let list = element_of(target);
    let field = &list.field;
    if field.is_tensor() {
        return clear_tensor(code, field.id(), span);
    } else if matches!(target.root, Root::Field(_)) && code.parallel.is_none() {
        return clear_tree(code, field.id(), span);
    }
    let located = list.cell(code);
    let writable = code.and(located.writable, !is_held(code, field.id()));
    code.only_if(writable, |code| vec![sparse(code, SparseOp::Empty, field.id(), &located.write_index)]);
    Ok(())
}

/// A dense field has no cells to free, so its tree is filled with zeros, and reads as a sparse one would.
fn clear_tree(code: &mut Code, field: FieldId, span: Span) -> Checked<()> {
    let module = code.module();
    let tree = module[field].path().map(|path| module.fields_in(path.tree).map(|(id, _)| id).collect());
    let (dense, others): (Vec<FieldId>, _) =
        tree.unwrap_or(vec![field]).into_iter().partition(|&id| module[id].sparse_path().is_none());
    let site = code.launch_site(span);
    let is_held = others.first().map_or(Ok(false), |&id| holds_cells(code, id, span))?;
    code.only_if(Operand::TRUE, |code| {
        for &id in dense.iter().filter(|_| dense.contains(&field)) {
            code.for_all(&code.module()[id].counts(), site, |code, index| {
                for (component, zero) in (0..).zip(code.zero_element(id)) {
                    if !holds_component(code, id, component as usize) {
                        code.out.push(Inst::Store(Access { field: id, index: index.into(), component }, zero));
                    }
                }
            });
        }
        others.first().filter(|_| !is_held).map(|&id| sparse(code, SparseOp::Clear, id, &[])).into_iter().collect()
    });
    Ok(())
}
