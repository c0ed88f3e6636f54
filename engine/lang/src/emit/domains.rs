//! What a loop goes over: a range, the items of an array, or the elements, active cells or stored entries of a field.

use std::rc::Rc;

use vortica_ir::{Emit, FieldId, Operand, Span, SparseOp};

use super::elements::Element;
use super::sparse::{list_length, sparse};
use super::{Code, tensors};
use crate::diagnostic::Checked;
use crate::values::library_calls::call_library;
use crate::values::ranges::Steps;
use crate::values::selection::{self, Selection};
use crate::values::{EdgeRule, FieldType, Keeping, Value};

#[derive(Clone)]
pub struct Domain {
    axes: Vec<Steps>,
    visit: Visit,
}

/// How the values of the axes become indices.
#[derive(Clone)]
enum Visit {
    Range,
    Shape(Rc<FieldType>),
    /// The axes have the shape of a sparse field, and inactive elements are left out.
    Active(FieldId),
    /// One axis counts through the items of an array, which stand in place of an index.
    Items(Value),
    /// One axis counts through a field of indices.
    Listed(FieldId),
    /// A row of a tensor, whose positions are read once the rest of the head can no longer change them.
    Row(Element, Span),
    /// One axis counts through a tensor's positions. Within a row, it gives only the last index.
    Entries {
        tensor: FieldId,
        row: Option<Vec<Operand>>,
    },
}

impl Domain {
    pub fn of_range(axes: Vec<Steps>) -> Domain {
        Domain { axes, visit: Visit::Range }
    }

    pub fn of_shape(shape: &[u32]) -> Domain {
        Domain::of_range(shape.iter().map(|&size| Steps::up_to((size as i32).into())).collect())
    }

    /// Every index of the field, stored or not.
    pub fn of_field(field: &Rc<FieldType>) -> Domain {
        Domain { visit: Visit::Shape(field.clone()), ..Domain::of_shape(&field.shape) }
    }

    /// Every index of a dense field with that shape and those edge rules.
    pub fn like(field: &FieldType) -> Domain {
        Domain::of_field(&FieldType { keeping: Keeping::Dense, ..field.clone() }.into())
    }

    /// For a `forall` over what a field stores.
    pub fn of_stored(code: &mut Code, field: &Rc<FieldType>) -> Domain {
        match field {
            _ if field.is_dense() => Domain::of_field(field),
            _ if field.is_tensor() => Domain::counted(
                tensors::stored_count(code, field.id()),
                Visit::Entries { tensor: field.id(), row: None },
            ),
            _ => Domain { visit: Visit::Active(field.id()), ..Domain::of_shape(&field.shape) },
        }
    }

    /// A list, or a row of a tensor.
    pub fn of_line(code: &mut Code, line: Element, span: Span) -> Domain {
        if line.field.is_list() {
            return Domain::counted(list_length(code, &line), Visit::Range);
        }
        Domain { axes: Vec::new(), visit: Visit::Row(line, span) }
    }

    pub fn of_items(array: Value) -> Domain {
        let (_, length) = selection::items(&array.ty).expect("an array");
        Domain::counted((length as i32).into(), Visit::Items(array))
    }

    fn counted(count: Operand, visit: Visit) -> Domain {
        Domain { axes: vec![Steps::up_to(count)], visit }
    }

    /// Once all of the head is computed.
    pub fn with_row_positions(self, code: &mut Code) -> Checked<Domain> {
        let Visit::Row(row, span) = self.visit else { return Ok(self) };
        let located = row.cell(code);
        let [start, end] = tensors::row_positions(code, &row.field, &located, span)?;
        let axes = vec![Steps { count: code.sub(end, start), start, step: 1.into() }];
        Ok(Domain { axes, visit: Visit::Entries { tensor: row.field.id(), row: Some(located.read_index.to_vec()) } })
    }

    /// Leaves out what a field does not store. A serial loop then goes in row-major order.
    pub fn only_stored(self, code: &mut Code, is_parallel: bool, is_alone: bool, span: Span) -> Checked<Domain> {
        let Visit::Shape(field) = &self.visit else { return Ok(self) };
        let stored = Domain::of_stored(code, field);
        let is_fit = match &stored.visit {
            Visit::Active(_) => is_parallel && is_alone,
            Visit::Entries { .. } => is_parallel || tensors::is_row_major(code, field.id()),
            _ => true,
        };
        // Inside a `forall` no list can be made, so the loop goes over the shape and tests each element.
        if is_fit || code.parallel.is_some() {
            return Ok(stored);
        }
        let listed = call_library(code, "_list", vec![Value::field(field)], span)?.parts();
        Ok(Domain::counted(listed[1].operand(), Visit::Listed(listed[0].as_field().expect("a field of indices").id())))
    }

    pub fn counts(&self) -> impl Iterator<Item = Operand> {
        self.axes.iter().map(|axis| axis.count)
    }

    pub fn edges(&self) -> Vec<EdgeRule> {
        if let Visit::Shape(field) = &self.visit { field.edges.clone() } else { vec![EdgeRule::None; self.axes.len()] }
    }

    pub fn sparse_field(&self) -> Option<FieldId> {
        if let Visit::Active(field) = self.visit { Some(field) } else { None }
    }

    /// The indices of one pass.
    pub fn indices(&self, code: &mut Code, counters: &[Operand]) -> Vec<Operand> {
        let values: Vec<Operand> =
            self.axes.iter().zip(counters).map(|(axis, &counter)| axis.value(&mut code.out, counter)).collect();
        match &self.visit {
            &Visit::Listed(list) => code.load_element(list, &values),
            Visit::Entries { tensor, row } => tensors::entry_index(code, *tensor, values[0], row.as_deref()),
            _ => values,
        }
    }
}

/// What a head's names stand for in one pass: each index, or each item.
pub fn pass_values(code: &mut Code, domains: &[Domain], mut counters: &[Operand], span: Span) -> Checked<Vec<Value>> {
    let mut values = Vec::new();
    for domain in domains {
        let own = counters.split_off(..domain.axes.len()).expect("a counter for each axis");
        if let Visit::Items(array) = &domain.visit {
            let (ty, _) = selection::items(&array.ty).expect("an array");
            let alternatives =
                Selection::whole(&array.ty).alternatives[0].chunks(ty.atoms()).map(<[usize]>::to_vec).collect();
            values.push(Selection { ty, alternatives, selector: own[0] }.of(code, array, span)?);
        } else {
            values.extend(domain.indices(code, own).into_iter().map(|index| Value::typed(code.out.ty(index), index)));
        }
    }
    Ok(values)
}

/// Whether a pass of a serial loop is at an active element of each sparse field in the head.
pub fn is_visited(code: &mut Code, domains: &[Domain], mut counters: &[Operand]) -> Operand {
    domains.iter().fold(Operand::TRUE, |so_far, domain| {
        let own = counters.split_off(..domain.axes.len()).expect("a counter for each axis");
        let is_active =
            domain.sparse_field().map_or(Operand::TRUE, |field| sparse(code, SparseOp::IsActive, field, own));
        code.and(so_far, is_active)
    })
}
