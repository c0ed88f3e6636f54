//! How threads write one field without losing a store or an update.

use vortica_ir::ownership::Ownership;
use vortica_ir::passes::Interval;
use vortica_ir::plan::Kernel;
use vortica_ir::{Axis, Field, FieldId, Function, Inst, Operand, ReduceOp, Reg, Ty, cost};

/// The most memory that the private copies of one field take.
const MAX_PRIVATE_BYTES: u64 = 96 << 20;

/// Merging this many words of a private copy costs about as much as one atomic add.
const WORDS_FOR_AN_ATOMIC: f64 = 24.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scatter {
    /// Threads update the field with atomic instructions.
    Atomic,
    /// No two threads update one element at once.
    Alone,
    /// Each further share of the launch adds into its own zeroed copy, of scalars of this type, merged afterwards.
    Private(Ty),
}

pub(super) fn choose_scatter(kernel: &Kernel, field: FieldId, iterations: f64, threads: usize) -> Scatter {
    let addressing = &kernel.fields[field.index()];
    let (mut adds, mut types, mut is_only_added_to, mut has_atomic) = (0.0, Vec::new(), true, false);
    cost::weigh(&kernel.function.body, iterations, &mut |inst, times| {
        if let Some(access) = inst.access().filter(|access| access.field == field) {
            has_atomic |= matches!(inst.plain(), Inst::Atomic { .. });
            is_only_added_to &= matches!(inst.plain(), Inst::Atomic { op: ReduceOp::Add, old: None, .. });
            let component = addressing.components[access.component as usize];
            is_only_added_to &= component.small.is_none();
            types.push(component.ty);
            adds += times;
        }
    });
    types.dedup();
    let private_bytes = addressing.extent().saturating_mul(threads as u64 - 1);
    let pays = private_bytes <= MAX_PRIVATE_BYTES && (private_bytes / 4) as f64 <= WORDS_FOR_AN_ATOMIC * adds;
    match types[..] {
        _ if !has_atomic => Scatter::Alone,
        [ty] if is_only_added_to && pays => Scatter::Private(ty),
        _ => Scatter::Atomic,
    }
}

/// Whether each element of the field has one writer, and idle lanes of the interior are inside the field too.
pub(super) fn can_blend(
    kernel: &Kernel,
    function: &Function,
    field: FieldId,
    lane_axis: usize,
    interior: Interval,
) -> bool {
    let digits = &kernel.fields[field.index()].digits;
    let mut is_inside =
        digits.last().is_some_and(|digit| interior.high < digit.count.into() && digit.count < Field::MAX_AXIS);
    function.body.walk(&mut |inst| {
        let written = inst.written().filter(|access| access.field == field);
        is_inside &= written.is_none_or(|access| access.index.last() == Some(&Operand::Reg(Reg(lane_axis as u32))));
    });
    is_inside && has_one_writer(kernel, function, field)
}

pub(super) fn has_one_writer(kernel: &Kernel, function: &Function, field: FieldId) -> bool {
    let axis = |(index, count): (u32, Option<i64>)| Axis {
        index: Reg(index),
        count: (count.unwrap_or(i32::MAX.into()) as i32).into(),
    };
    let axes: Vec<Axis> = (0..).zip(kernel.constant_counts()).map(axis).collect();
    Ownership::new(&axes, &function.body, function.types.len()).writes_are_private(field)
}
