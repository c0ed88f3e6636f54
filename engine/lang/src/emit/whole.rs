//! Field values and local fields.
//!
//! Every result is stored in a field of its own here. That is what it means; a pass fuses those fields away.

use std::rc::Rc;

use vortica_ir::{Block, Emit, Initial, Operand, Role, Span};

use super::assign_whole::assign_fields;
use super::domains::Domain;
use super::elements::{self, Element};
use super::location::Location;
use super::parallel::in_parallel;
use super::{Code, Flow};
use crate::diagnostic::{Checked, Report};
use crate::values::convert::settle;
use crate::values::selection::Selection;
use crate::values::{Context, EdgeRule, FieldType, Origin, Type, Value, shared_rules};

/// An element at an index that is inside.
pub fn element_at(code: &mut Code, field: &Rc<FieldType>, index: &[Operand], span: Span) -> Value {
    elements::load(code, &Element::at(field, index), &Selection::whole(&field.element), span)
}

/// A field value of what `element` gives at each index. With `splits`, a tuple gives a tuple of them.
pub fn map(
    code: &mut Code,
    shape: &[u32],
    edges: &[EdgeRule],
    splits: bool,
    span: Span,
    element: impl FnOnce(&mut Code, &[Operand]) -> Checked<Value>,
) -> Checked<Value> {
    let mut result = Value::nothing();
    in_parallel(code, &[Domain::of_shape(shape)], span, |code, index| {
        let value = element(code, index).and_then(|value| settle(code, value, span))?;
        if value.ty == Type::Nothing {
            return Ok(());
        }
        let mut fields = code.each(if splits { value.parts() } else { vec![value] }, |code, part| {
            let field =
                code.temporary(FieldType::new(part.ty.clone(), shape, edges, Origin::Value), Role::Value, span)?;
            code.store_element(field.id(), index, &part.operands().collect::<Vec<_>>());
            Ok(Value::field(&field))
        })?;
        result = if splits { Value::tuple(fields) } else { fields.remove(0) };
        Ok(())
    })?;
    Ok(result)
}

/// A field value of what the field holds now.
pub fn snapshot(code: &mut Code, field: &Rc<FieldType>, span: Span) -> Checked<Value> {
    if field.origin == Origin::Value {
        return Ok(Value::field(field));
    }
    map(code, &field.shape, &field.edges, false, span, |code, index| Ok(element_at(code, field, index, span)))
}

/// A local field, each of whose elements starts as `value`, or as its element if that is a field.
pub fn local_field(code: &mut Code, ty: &FieldType, value: Value, span: Span) -> Checked<Value> {
    let field = Value::field(&code.temporary(ty.clone(), Role::Scratch, span)?);
    let target = Location::of_value(field.clone(), span);
    if ty.shape.is_empty() {
        target.write(code, &value);
    } else {
        assign_fields(code, &[(target, value)], None, span)?;
    }
    Ok(field)
}

/// A local field that holds what the side of a branch that ran gives.
pub(super) fn join_fields(code: &mut Code, sides: [(&mut Block, &Rc<FieldType>); 2], span: Span) -> Checked<Value> {
    let [(_, a), (_, b)] = sides;
    let Some(element) =
        code.mode().join_types(&a.element, &b.element).filter(|_| a.shape == b.shape && code.parallel.is_none())
    else {
        return code.error(
            span,
            format!("a branch cannot choose between the whole fields {} and {} here", a.describe(), b.describe()),
        );
    };
    let joined = Value::field(&code.temporary(
        FieldType::new(element, &a.shape, &shared_rules([a, b]), Origin::Chosen),
        Role::Scratch,
        span,
    )?);
    let running = Flow::running(code.flow.draws);
    let flow = std::mem::replace(&mut code.flow, running);
    let copied = code.each(sides, |code, (block, field)| {
        code.out.reopen(std::mem::take(&mut block.insts));
        let copied =
            assign_fields(code, &[(Location::of_value(joined.clone(), span), Value::field(field))], None, span);
        block.insts = code.out.close(Vec::new()).insts;
        copied
    });
    code.flow = flow;
    copied.map(|_| joined)
}

/// A field of constants that the host fills. Equal tables are one field.
pub fn table(code: &mut Code, ty: &FieldType, initial: &Initial, span: Span) -> Value {
    let is_same = |&id: &vortica_ir::FieldId| {
        let is_alike = |known: &Rc<FieldType>| known.shape == ty.shape && known.element == ty.element;
        code.module()[id].initial.as_ref() == Some(initial) && code.unit.type_of(id).is_some_and(is_alike)
    };
    let id = code.module().field_ids().find(is_same).unwrap_or_else(|| {
        let (name, span) =
            (if matches!(initial, Initial::Roots { .. }) { "twiddles" } else { "chirp" }, code.scene_span(span));
        let id = code.unit.add_field(name.into(), ty.clone(), Role::Hidden, span).id();
        code.unit.module.fields[id.index()].initial = Some(initial.clone());
        id
    });
    code.field(id)
}
