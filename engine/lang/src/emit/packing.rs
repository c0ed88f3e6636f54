//! Changing a tensor's pattern: `insert`, `pack` and `swap`. The library does the sorting.

use std::rc::Rc;

use vortica_ir::{Emit, FieldId, Indexes, Inst, Operand, ReduceOp, Role, Span, Ty};

use super::elements::Element;
use super::loaded::is_held;
use super::tensors::needs_no_visit;
use super::{Code, Unit};
use crate::diagnostic::{Checked, Report};
use crate::values::library_calls::call_library;
use crate::values::{Context, FieldType, I32, Origin, Type, Value};

/// Of a queue with no `capacity`: so many entries for each index of the longest axis, within these bounds.
const ENTRIES_AN_INDEX: u64 = 8;
const DEFAULT_CAPACITIES: [u64; 2] = [1 << 20, 1 << 27];

/// Entries that wait for `pack`. Their indices are in the order of the tensor's levels.
#[derive(Clone, Copy)]
pub struct Queue {
    indices: FieldId,
    values: FieldId,
    count: FieldId,
}

fn queue(unit: &mut Unit, field: &FieldType) -> Queue {
    if let Some(&queue) = unit.queues.get(&field.id()) {
        return queue;
    }
    let longest = u64::from(*field.shape.iter().max().expect("a tensor has an axis"));
    let default = (ENTRIES_AN_INDEX * longest).clamp(DEFAULT_CAPACITIES[0], DEFAULT_CAPACITIES[1]) as u32;
    let (capacity, span) = (unit.capacities.get(&field.id()).copied().unwrap_or(default), unit.module[field.id()].span);
    let mut part = |what: &str, element: Type, shape: &[u32]| {
        unit.add_field(
            format!("{}.{what}", field.name),
            FieldType::plain(element, shape, Origin::Local),
            Role::Hidden,
            span,
        )
        .id()
    };
    let queue = Queue {
        indices: part("queued_indices", Type::vector(field.shape.len(), I32), &[capacity]),
        values: part("queued_values", field.element.clone(), &[capacity]),
        count: part("queued", I32.into(), &[]),
    };
    let sizes = unit.tensor(field.id()).levels.iter().map(|level| level.size).collect();
    unit.module.fields[queue.indices.index()].indexes = Some(Indexes::Below(sizes));
    unit.module.fields[queue.count.index()].indexes = Some(Indexes::Below(vec![i32::MAX as u32]));
    unit.queues.insert(field.id(), queue);
    queue
}

pub fn insert(code: &mut Code, entry: &Element, value: &Value, span: Span) {
    let (field, located) = (&entry.field, entry.cell(code));
    let queue = queue(code.unit, field);
    let index: Vec<Operand> =
        code.unit.tensor(field.id()).levels.iter().map(|level| located.write_index[level.axis]).collect();
    let (capacity, writable) =
        (code.module()[queue.values].shape[0], code.and(located.writable, !is_held(code, field.id())));
    code.only_if(writable, |code| {
        let slot = code.atomic(ReduceOp::Add, queue.count, &[], 1);
        let has_room = code.below(slot, capacity as i32);
        let message =
            format!("the queue of `{}` is full, with {capacity} entries; give it a greater `capacity`", field.name);
        code.check(has_room, &message, &[], span);
        code.store_element(queue.indices, &[slot], &index);
        code.store_element(queue.values, &[slot], &value.operands().collect::<Vec<_>>());
        Vec::new()
    });
}

pub fn pack(code: &mut Code, field: &FieldType, span: Span) -> Checked<Value> {
    let queue = queue(code.unit, field);
    needs_no_visit(code, Some(field.id()), span)?;
    if is_held(code, field.id()) {
        return Ok(Value::nothing());
    }
    code.when_live(span, |code| {
        // After a fault it may count more than the queue holds.
        let (count, capacity) = (code.get(queue.count, &[]), code.module()[queue.values].shape[0]);
        let count = code.least(count, capacity as i32);
        code.set(queue.count, &[], 0);
        build_tensor(code, field.id(), queue.indices, Some(queue.values), count, span).map(|()| Value::nothing())
    })
}

/// Replaces a tensor with `count` entries. Their indices are in the order of its levels. Without values, it holds
/// zeros.
pub fn build_tensor(
    code: &mut Code,
    field: FieldId,
    indices: FieldId,
    values: Option<FieldId>,
    count: Operand,
    span: Span,
) -> Checked<()> {
    let (tensor, count) = (code.unit.tensor(field), Value::typed(Ty::I32, count));
    let sizes = Value::from_operands(
        Type::vector(tensor.levels.len(), I32),
        tensor.levels.iter().map(|level| (level.size as i32).into()),
    );
    let given = vec![code.field(indices), count.clone(), sizes];
    let sorted = call_library(code, "_pack_sort", given, span)?;
    let mut positions = Value::typed(Ty::I32, 1);
    for (depth, level) in (0..).zip(&tensor.levels) {
        let common = [sorted.clone(), count.clone(), Value::int(depth), positions];
        let (name, own) = match level.arrays {
            Some(arrays) => ("_pack_sparse", vec![code.field(arrays.pos), code.field(arrays.idx)]),
            None => ("_pack_dense", vec![Value::int(level.size.into())]),
        };
        positions = call_library(code, name, [&common[..], &own].concat(), span)?;
    }
    code.reserve(tensor.values, positions.operand());
    zero_values(code, field, positions.operand(), span);
    count_change(code, field);
    let given = values.map(|values| vec![sorted, count, code.field(values), code.field(tensor.values)]);
    given.map(|given| call_library(code, "_pack_values", given, span)).transpose().map(drop)
}

/// Leaves a tensor with no entry. Its queue stays as it is.
pub fn clear_tensor(code: &mut Code, field: FieldId, span: Span) -> Checked<()> {
    needs_no_visit(code, Some(field), span)?;
    let (tensor, site) = (code.unit.tensor(field), code.launch_site(span));
    code.only_if((!is_held(code, field)).into(), |code| {
        let mut positions = 1;
        for level in &tensor.levels {
            let Some(arrays) = level.arrays else {
                positions *= level.size as i32;
                continue;
            };
            let ends = Operand::from(std::mem::take(&mut positions) + 1);
            code.reserve(arrays.pos, ends);
            code.for_all(&[ends], site, |code, at| code.set(arrays.pos, at, 0));
        }
        code.reserve(tensor.values, positions.into());
        zero_values(code, field, positions.into(), span);
        count_change(code, field);
        Vec::new()
    });
    Ok(())
}

/// Makes what was assembled from a tensor stale.
pub fn count_change(code: &mut Code, field: FieldId) {
    let tensor = code.unit.tensor(field);
    let version = code.get(tensor.version, &[]);
    let next = code.add(version, 1);
    code.set(tensor.version, &[], next);
}

pub fn zero_values(code: &mut Code, field: FieldId, count: Operand, span: Span) {
    let (values, site) = (code.unit.tensor(field).values, code.launch_site(span));
    code.for_all(&[count], site, |code, at| code.store_element(values, at, &code.zero_element(values)));
}

pub fn swap_tensors(code: &mut Code, [a, b]: [&Rc<FieldType>; 2], span: Span) -> Checked<()> {
    let [Some(first), Some(second)] = [a, b].map(|field| code.unit.module[field.id()].tensor().cloned()) else {
        return code.error(span, "a tensor can be swapped only with one of the same format");
    };
    if first.format() != second.format() {
        return code.error(span, format!("`swap` needs one format, but `{}` and `{}` differ", a.name, b.name));
    }
    code.each([a, b], |code, field| needs_no_visit(code, Some(field.id()), span))?;
    let site = code.launch_site(span);
    code.only_if(Operand::TRUE, |code| {
        // Growing arrays cannot be swapped by copying, so this makes the host decide whether it happens.
        code.reserve(first.values, 0.into());
        first.arrays().into_iter().zip(second.arrays()).for_each(|(a, b)| code.out.push(Inst::Swap(a, b, site)));
        let versions = [first.version, second.version].map(|version| code.get(version, &[]));
        let latest = code.greatest(versions[0], versions[1]);
        let next = code.add(latest, 1);
        [first.version, second.version].into_iter().for_each(|version| code.set(version, &[], next));
        Vec::new()
    });
    Ok(())
}
