//! Where tapes lie. Those whose size is no constant share growing fields, as a GPU binds few of those to one launch.

use std::collections::BTreeMap;

use super::work::Work;
use crate::{Emit, Field, FieldId, Operand, Role, Ty};

pub(super) const TOO_LONG: &str = "a derivative would keep more than 2,000,000,000 values of one loop";

/// A row of scalars.
#[derive(Clone, Copy)]
pub(super) struct Tape {
    field: FieldId,
    /// Of rank 0: where it begins, if it shares the field.
    first: Option<FieldId>,
}

/// The shared fields of one launch, by name and type.
#[derive(Default)]
pub(super) struct Reels(BTreeMap<(&'static str, Ty), FieldId>);

impl Reels {
    /// All tapes of one name must be laid out together.
    pub fn tape(&mut self, work: &mut Work, name: &'static str, ty: Ty, size: Option<u32>) -> Tape {
        if size.is_some() {
            return Tape { field: work.row(name, ty, size), first: None };
        }
        let first = Field::of_scalars(format!("{name}.first"), Ty::I32, Vec::new(), Role::Scratch);
        let field = *self.0.entry((name, ty)).or_insert_with(|| work.row(name, ty, None));
        Tape { field, first: Some(work.module.add_field(first)) }
    }
}

impl Tape {
    /// Each read or write names it.
    pub fn own_field(self) -> FieldId {
        self.first.unwrap_or(self.field)
    }

    pub fn get(self, work: &mut Work, position: Operand) -> Operand {
        let index = self.index(work, position);
        work.get(self.field, &[index])
    }

    pub fn set(self, work: &mut Work, position: Operand, value: impl Into<Operand>) {
        let index = self.index(work, position);
        work.set(self.field, &[index], value);
    }

    fn index(self, work: &mut Work, position: Operand) -> Operand {
        let Some(first) = self.first else { return position };
        let first = work.get(first, &[]);
        work.add(first, position)
    }
}

/// Makes room for tapes of these sizes. What their fields held is lost.
pub(super) fn lay_out(work: &mut Work, tapes: impl IntoIterator<Item = (Tape, Operand)>) {
    let mut used = BTreeMap::<FieldId, Operand>::new();
    for (tape, size) in tapes {
        let Some(first) = tape.first else { continue };
        let used = used.entry(tape.field).or_insert(0.into());
        work.set(first, &[], *used);
        *used = work.add(*used, size);
        let fits = work.below(*used, Field::MAX_AXIS as i32);
        work.fault_unless(fits, TOO_LONG);
    }
    used.into_iter().for_each(|(field, count)| work.reserve(field, count));
}
