//! The entry point of a call from outside the scene, which leaves its value in hidden fields.

use std::rc::Rc;

use vortica_ir::{Emit, Entry, EntryKind, FieldId, HostCall, Outcome, Role, Span, Ty};

use super::expressions::expr;
use super::{Calls, Scope, entry_point};
use crate::diagnostic::{Checked, Report};
use crate::emit::assign_whole::assign_fields;
use crate::emit::location::Location;
use crate::emit::nan_checks::scan_all_for_nan;
use crate::emit::{Code, Frame, Unit};
use crate::typed::AskedCall;
use crate::values::convert::settle;
use crate::values::width::closed;
use crate::values::{FieldType, Mode, Origin, Packed, Type, Value};

pub(super) fn add(unit: &mut Unit, calls: &Calls, asked: &AskedCall, mode: Mode) {
    let (span, mut outcome) = (asked.span, Outcome::Nothing);
    let function = entry_point(unit, calls, Frame::of_entry("call", mode, false), |code| {
        let instance = asked.code.clone()?;
        let value = expr(code, &Scope::new(calls, &instance.locals), &instance.body)?;
        outcome = keep(code, value, asked.width, span)?;
        scan_all_for_nan(code, span).map(|()| Vec::new())
    });
    let module = &mut unit.module;
    let arrays: Vec<FieldId> = module.declared_fields().filter(|&id| module[id].span.file == span.file).collect();
    arrays.iter().for_each(|id| module.fields[id.index()].role = Role::Hidden);
    let [first, end] = [span.file, span.file + 1].map(|file| {
        let is_of_later_call = |param: &&vortica_ir::Param| param.span.file >= file;
        module.params.len() - module.params.iter().rev().take_while(is_of_later_call).count()
    });
    module.host_calls.push(HostCall { entry: module.entries.len(), params: first..end, arrays, outcome });
    module.entries.push(Entry { kind: EntryKind::HostCall, name: "call".into(), doc: String::new(), span, function });
}

/// Reals with no width take `width`.
fn keep(code: &mut Code, value: Value, width: Ty, span: Span) -> Checked<Outcome<FieldId>> {
    let parts = |code: &mut Code| code.each(value.parts(), |code, part| keep(code, part, width, span));
    Ok(match &value.ty {
        Type::Nothing => Outcome::Nothing,
        Type::Text(text) => Outcome::Text(text.to_string()),
        Type::Function(_) | Type::AnyField => {
            return code.error(span, "this gives a function, which only a scene can hold");
        }
        Type::Struct(structure) => {
            Outcome::Struct(structure.members.iter().map(|(name, _)| name.clone()).zip(parts(code)?).collect())
        }
        Type::Tuple(_) => Outcome::Tuple(parts(code)?),
        Type::Array(..) if matches!(value.ty.element(), vortica_ir::Element::Record(_)) => Outcome::Tuple(parts(code)?),
        // The arrays of a tensor last.
        Type::Field(field) if field.is_declared() || field.is_tensor() => Outcome::Field(field.id()),
        Type::Field(field) if field.shape.is_empty() => {
            return Location::of_value(value.clone(), span).read(code).and_then(|it| keep(code, it, width, span));
        }
        Type::Field(field) => {
            let (id, kept) = result_field(code, field.element.closed(width), &field.shape, span);
            assign_fields(code, &[(kept, value)], None, span).map(|()| Outcome::Field(id))?
        }
        Type::Number(..) | Type::Array(..) => {
            let value = settle(code, value, span).map(|value| closed(code, &value, width))?;
            let (id, kept) = result_field(code, value.ty.clone(), &[], span);
            kept.write(code, &value);
            Outcome::Field(id)
        }
    })
}

fn result_field(code: &mut Code, element: Type, shape: &[u32], span: Span) -> (FieldId, Location) {
    let stored = element.element().stored_as(&vec![None; element.atoms()]);
    let packed =
        (stored != element.element()).then(|| Rc::new(Packed { element: stored, type_name: element.to_string() }));
    let name = format!("result{}", code.module().fields.len());
    let field = code.unit.add_field(
        name,
        FieldType { packed, ..FieldType::plain(element, shape, Origin::Local) },
        Role::Hidden,
        span,
    );
    (field.id(), Location::of_value(Value::field(&field), span))
}
