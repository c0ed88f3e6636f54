//! Reads what a scene declares of its storage, and adds the fields, trees and tensors to the module.

mod tensors;
mod trees;

pub use tensors::make_tensor;
pub use trees::MAX_SPARSE_CELLS;
use vortica_ir::{Initial, Role};

use crate::diagnostic::{Checked, Report};
use crate::emit::Unit;
use crate::typed::Storage;

pub fn declare(unit: &mut Unit, storage: &Storage) -> Checked<()> {
    unit.module.params = storage.params.clone();
    for field in &storage.fields {
        let id = unit.add_field(field.ty.name.to_string(), (*field.ty).clone(), Role::Declared, field.span).id();
        unit.module.fields[id.index()].initial = field.source.clone().map(Initial::File);
        unit.capacities.extend(field.capacity.map(|capacity| (id, capacity)));
    }
    let tensors = storage.fields.iter().filter_map(|field| Some((field, field.levels.as_ref()?)));
    let made = unit.each(tensors, |unit, (field, levels)| make_tensor(unit, &field.ty, levels, field.span));
    unit.each(&storage.layouts, trees::add).and(made).map(drop)
}
