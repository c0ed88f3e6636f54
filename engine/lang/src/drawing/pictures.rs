//! What a layer shows when that is no plain field: it is computed into a hidden one before each picture.

use std::rc::Rc;

use vortica_ir::{Emit, FieldId, FieldPart, Module, Operand, Role, Span, Ty};

use crate::diagnostic::{Checked, Report};
use crate::emit::assign_whole::assign_fields;
use crate::emit::location::{Location, Root};
use crate::emit::whole::{element_at, map};
use crate::emit::{Code, Unit};
use crate::lower::{Scope, locate};
use crate::typed::{Argument, Effects, Form, Given};
use crate::values::convert::settle;
use crate::values::library_calls::call_library;
use crate::values::width::closed;
use crate::values::{F32, F64, FieldType, Keeping, Origin, Type, Value};

/// A larger image is averaged down to this, which is finer than a window shows.
const MAX_SIDE: u32 = 2048;
const MAX_VOLUME_SIDE: u32 = 256;
/// Of a dense block of rank 2 and of rank 3, at most this many cells a side are read.
const MAX_AVERAGED: [i64; 2] = [8, 4];

/// The side of the block of elements for which a hidden copy has one.
fn sampling_step(shape: &[u32]) -> u32 {
    let most = match shape.len() {
        2 => MAX_SIDE,
        3 => MAX_VOLUME_SIDE,
        _ => return 1,
    };
    shape.iter().map(|size| size.div_ceil(most)).fold(1, u32::max)
}

pub(super) fn given<'a>(report: &mut impl Report, arg: &'a Argument) -> Checked<&'a Given> {
    match arg.form.as_ref().map_err(|&failed| failed)? {
        Form::Single(given) => Ok(given),
        Form::Range(_) | Form::Tuple(_) => report.error(arg.span, "expected one value here, and no range"),
    }
}

/// Of an argument of the declaration that begins with `word`.
fn location(code: &mut Code, scope: &Scope, word: &str, arg: &Argument) -> Checked<Location> {
    match given(code, arg)? {
        given if given.effects.has(Effects::CHANGES_STATE) => {
            code.error(arg.span, format!("an expression in `{word}` cannot change a field"))
        }
        given => locate(code, scope, &given.place),
    }
}

pub(super) fn value(code: &mut Code, scope: &Scope, word: &str, arg: &Argument) -> Checked<Value> {
    location(code, scope, word, arg).and_then(|location| read(code, &location))
}

/// All of a field is not copied.
fn read(code: &mut Code, location: &Location) -> Checked<Value> {
    match (&location.root, location.selection.fixed()) {
        (Root::Field(field), Some(atoms)) if *location.ty() == field.element && atoms.is_sorted_by(|a, b| a < b) => {
            Ok(Value::field(field))
        }
        _ => location.read(code),
    }
}

/// None if the argument needs no field.
pub(super) fn picture(code: &mut Code, scope: &Scope, arg: &Argument) -> Checked<Option<Location>> {
    let given = given(code, arg)?;
    if given.place.field().is_none() && (given.needs_fields.is_none() || !given.place.ty().is_data()) {
        return Ok(None);
    }
    let location = location(code, scope, "draw", arg)?;
    if field_part(&location).is_some_and(|part| is_drawable(code.module(), part.field)) {
        return Ok(Some(location));
    }
    read(code, &location).and_then(|value| keep(code, value, arg.span)).map(Some)
}

/// The location as scalars of every element of a field, if it is that.
pub(super) fn field_part(location: &Location) -> Option<FieldPart> {
    let field = location.field().filter(|field| matches!(location.root, Root::Field(_)) || field.shape.is_empty())?;
    let components = location.selection.fixed()?.iter().map(|&k| k as u32).collect();
    Some(FieldPart { field: field.id(), components, complex: location.ty().number()?.1.is_complex })
}

/// The renderer follows no pointer, and knows no tensor.
fn is_drawable(module: &Module, id: FieldId) -> bool {
    let field = &module[id];
    let is_large = field.sparse_path().is_some() && sampling_step(&field.shape) > 1;
    field.role == Role::Declared
        && field.tensor().is_none()
        && !is_large
        && field.path().is_none_or(|path| module.pool_level(path).is_none())
}

fn hidden_field(unit: &mut Unit, element: Type, shape: &[u32], span: Span) -> Location {
    Location::of_value(Value::field(&numbered_field(unit, "picture", element, shape, span)), span)
}

pub(super) fn numbered_field(unit: &mut Unit, stem: &str, element: Type, shape: &[u32], span: Span) -> Rc<FieldType> {
    let is_earlier = |field: &&vortica_ir::Field| field.role == Role::Hidden && field.name.starts_with(stem);
    let name = format!("{stem}{}", unit.module.fields.iter().filter(is_earlier).count());
    unit.add_field(name, FieldType::plain(element, shape, Origin::Local), Role::Hidden, span)
}

pub(super) fn keep_numbers(code: &mut Code, numbers: &[Operand], span: Span) -> Location {
    let kept = hidden_field(code.unit, F32.into(), &[numbers.len() as u32], span);
    (0..)
        .zip(numbers)
        .for_each(|(k, &number): (i32, _)| kept.at(&[k.into()]).write(code, &Value::typed(Ty::F32, number)));
    kept
}

pub(super) fn keep(code: &mut Code, value: Value, span: Span) -> Checked<Location> {
    let Some(source) = value.as_field() else {
        let value = settle(code, value, span).map(|value| closed(code, &value, Ty::F32))?;
        let kept = hidden_field(code.unit, value.ty.clone(), &[], span);
        kept.write(code, &value);
        return Ok(kept);
    };
    let source = &averaged(code, source, span)?;
    let copy = map(code, &source.shape, &source.edges, false, span, |code, at| Ok(element_at(code, source, at, span)))?;
    let kept = hidden_field(code.unit, source.element.closed(Ty::F32), &source.shape, span);
    assign_fields(code, &[(kept.clone(), copy)], None, span).map(|()| kept)
}

fn averaged(code: &mut Code, source: &Rc<FieldType>, span: Span) -> Checked<Rc<FieldType>> {
    let step = sampling_step(&source.shape);
    if step == 1 || source.element.number().is_none() {
        return Ok(source.clone());
    }
    let zero = Value::zero(source.element.map_kinds(&|kind| if kind == F64 { F64 } else { F32 }));
    let mut given = vec![Value::field(source), zero, Value::int(step.into())];
    let is_walked = matches!(source.keeping, Keeping::Sparse | Keeping::Tensor { has_sparse_level: true });
    given.extend((!is_walked).then(|| Value::int(MAX_AVERAGED[source.shape.len() - 2])));
    let means = call_library(code, if is_walked { "_sparse_block_means" } else { "_block_means" }, given, span)?;
    Ok(means.as_field().expect("they give one").clone())
}
