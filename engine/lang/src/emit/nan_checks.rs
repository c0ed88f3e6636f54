//! With [`crate::Options::stops_on_nan`], a NaN or an infinity in a declared field is a fault.
//!
//! Each assignment checks its value, which gives the line. What gets there in other ways, such as a sum that
//! overflows, a swap or a data file, is found by a scan.

use vortica_ir::{Emit, FieldId, Operand, Role, Span};

use super::domains::Domain;
use super::parallel::in_parallel;
use super::whole::element_at;
use super::{Code, Flow};
use crate::diagnostic::Checked;
use crate::values::library_calls::call_library;
use crate::values::{Context, FieldType, Value};

pub(super) fn is_watched(code: &Code, field: FieldId) -> bool {
    let field = &code.unit.module[field];
    code.unit.options.stops_on_nan && field.role == Role::Declared && field.components.iter().any(|it| it.ty.is_float())
}

pub(super) fn check_written(code: &mut Code, field: &FieldType, index: &[Operand], value: &Value, span: Span) {
    check_finite(code, field, index, value, "wrote {} to", span);
}

fn check_finite(code: &mut Code, field: &FieldType, index: &[Operand], value: &Value, verb: &str, span: Span) {
    // A button's label must not be taken for a hole.
    let (kernel, name) = (code.frame.kernel.replace("{}", "{ }"), field.template(index.len()));
    let template = |what: &str| format!("NaN or infinity: `{kernel}` {} {name}", verb.replace("{}", what));
    for number in value.operands().filter(|&number| code.out.ty(number).is_float()).collect::<Vec<_>>() {
        let fails = |code: &mut Code, test: &str| {
            let truth = call_library(code, test, vec![Value::typed(code.out.ty(number), number)], span);
            // It fails only once the scene is too large, which has been reported.
            truth.map_or(Operand::FALSE, |truth| code.not(truth.operand()))
        };
        let is_bad = fails(code, "is_finite");
        code.only_if(is_bad, |code| {
            let is_infinite = fails(code, "is_nan");
            code.check(is_infinite, &template("NaN"), index, span);
            code.check(Operand::FALSE, &template("an infinity"), index, span);
            Vec::new()
        });
    }
}

pub fn scan_for_nan(code: &mut Code, field: FieldId, span: Span) -> Checked<()> {
    let Some(field) = code.unit.type_of(field).filter(|_| is_watched(code, field)).cloned() else { return Ok(()) };
    let check = |code: &mut Code, index: &[Operand]| {
        let value = element_at(code, &field, index, span);
        check_finite(code, &field, index, &value, "left {} in", span);
        Ok(())
    };
    if field.shape.is_empty() {
        return check(code, &[]);
    }
    let domain = Domain::of_stored(code, &field);
    in_parallel(code, std::slice::from_ref(&domain), span, |code, counters| {
        let index = domain.indices(code, counters);
        check(code, &index)
    })
}

/// At the end of an entry point, however it was left.
pub fn scan_all_for_nan(code: &mut Code, span: Span) -> Checked<()> {
    code.flow = Flow::running(code.flow.draws);
    let fields: Vec<FieldId> = code.module().declared_fields().collect();
    fields.into_iter().try_for_each(|field| scan_for_nan(code, field, span))
}
