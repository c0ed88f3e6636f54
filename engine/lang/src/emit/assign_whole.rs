//! Assignments to whole fields, and swaps of them.

use std::rc::Rc;

use vortica_ir::{Emit, Inst, Operand, Piece, SiteKind, Span, SparseOp};

use super::Code;
use super::assign::combined;
use super::domains::Domain;
use super::loaded::is_held;
use super::location::Location;
use super::nan_checks::scan_for_nan;
use super::packing::swap_tensors;
use super::parallel::in_parallel;
use super::sparse::sparse;
use super::whole::element_at;
use crate::diagnostic::{Checked, Report};
use crate::syntax::ast::Operator;
use crate::values::library_calls::call_library;
use crate::values::{FieldType, Keeping, Value};

/// Assigns whole fields of one shape in one loop, which reads all of an element's values before it writes.
pub fn assign_fields(
    code: &mut Code,
    assignments: &[(Location, Value)],
    op: Option<Operator>,
    span: Span,
) -> Checked<()> {
    let (target, source) = &assignments[0];
    let (first, whole) = (
        target.field().expect("a whole field"),
        if target.span.file == span.file { target.span.to(span) } else { span },
    );
    let has_field = assignments.iter().any(|(_, value)| value.as_field().is_some());
    let domain = match source.as_field() {
        // Between two sparse fields, only active elements matter.
        Some(source)
            if [first, source].iter().all(|field| field.keeping == Keeping::Sparse)
                && source.id != first.id
                && matches!(op, None | Some(Operator::Add | Operator::Sub)) =>
        {
            if op.is_none() {
                assign_fields(code, &[(target.clone(), Value::zero(target.ty().clone()))], None, span)?;
            }
            Domain::of_stored(code, source)
        }
        _ if has_field => Domain::of_shape(&first.shape),
        _ => Domain::of_stored(code, first),
    };
    in_parallel(code, std::slice::from_ref(&domain), whole, |code, counters| {
        let index = domain.indices(code, counters);
        let values: Vec<Value> = assignments
            .iter()
            .map(|(_, value)| value.as_field().map_or_else(|| value.clone(), |it| element_at(code, it, &index, span)))
            .collect();
        assignments.iter().zip(values).try_for_each(|((target, _), value)| {
            let element = target.at(&index);
            let value = combined(code, &element, op, value, span)?;
            let is_needed = if has_field {
                is_needed(code, element.field().expect("a field"), &index, &value)
            } else {
                Operand::TRUE
            };
            code.only_if(is_needed, |code| {
                element.write(code, &value);
                Vec::new()
            });
            Ok(())
        })
    })
}

/// An inactive element already reads as zero, so assigning zero to it activates nothing.
fn is_needed(code: &mut Code, field: &FieldType, index: &[Operand], value: &Value) -> Operand {
    if !matches!(field.keeping, Keeping::Sparse | Keeping::List) {
        return Operand::TRUE;
    }
    let is_active = sparse(code, SparseOp::IsActive, field.id(), index);
    value.operands().filter(|_| !field.is_list()).fold(is_active, |is_needed, scalar| {
        let zero = code.out.number_like(scalar, 0.0);
        let is_nonzero = if zero == Operand::FALSE { scalar } else { code.unequal(scalar, zero) };
        code.or(is_needed, is_nonzero)
    })
}

pub fn swap(code: &mut Code, [a, b]: [&Rc<FieldType>; 2], span: Span) -> Checked<()> {
    if is_held(code, a.id())
        || is_held(code, b.id())
        || a.element != b.element
        || a.stored_element() != b.stored_element()
    {
        return swap_by_assigning(code, [a, b], span);
    } else if a.is_tensor() || b.is_tensor() {
        return swap_tensors(code, [a, b], span);
    } else if code.module()[a.id()].sparse_path() != code.module()[b.id()].sparse_path() {
        return swap_sparse(code, [a, b], span);
    }
    let site = code.site(span, vec![Piece::Text("swap".into())], SiteKind::Plain);
    code.when_reached(Inst::Swap(a.id(), b.id(), site));
    // What is written to a local field is not checked.
    let filled = [(a, b), (b, a)].into_iter().find(|(_, from)| !from.is_declared());
    filled.map_or(Ok(()), |(field, _)| scan_for_nan(code, field.id(), span))
}

/// For fields that cannot change places: one has no width or is stored smaller, or one holds a file's data.
fn swap_by_assigning(code: &mut Code, fields: [&Rc<FieldType>; 2], span: Span) -> Checked<()> {
    if let Some(tensor) = fields.into_iter().find(|field| field.is_tensor()) {
        let hint = "both must be tensors of one format, and in `on start` neither can be loaded from a file";
        return code.error_with_hint(span, format!("the tensor `{}` cannot be swapped here", tensor.name), hint);
    }
    let [a, b] = fields.map(|field| Location::of_value(Value::field(field), span));
    if fields[0].shape.is_empty() {
        let assignments = [(b.read(code)?, &a), (a.read(code)?, &b)];
        assignments
            .into_iter()
            .try_for_each(|(value, target)| combined(code, target, None, value, span).map(|it| target.write(code, &it)))
    } else if fields.iter().all(|field| field.is_dense()) {
        assign_fields(code, &[(a, Value::field(fields[1])), (b, Value::field(fields[0]))], None, span)
    } else {
        swap_sparse(code, fields, span)
    }
}

/// Each ends up active wherever the other was.
fn swap_sparse(code: &mut Code, fields: [&Rc<FieldType>; 2], span: Span) -> Checked<()> {
    call_library(code, "_swap", fields.map(Value::field).into(), span).map(drop)
}
