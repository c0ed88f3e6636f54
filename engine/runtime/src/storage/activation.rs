//! Activates cells for the host with the code that kernels use, compiled for the CPU and run on copies of the tables.

use std::collections::BTreeMap;
use std::sync::Arc;

use vortica_cpu::{Cpu, CpuDevice, Processor};
use vortica_ir::device::{Device, Stop};
use vortica_ir::interp::{self, World};
use vortica_ir::layout::Layout;
use vortica_ir::plan::{Plan, Target};
use vortica_ir::{Field, FieldId, Module};

use super::{Fields, Place};

/// How many elements one run activates.
const BATCH: usize = 1 << 14;

/// The words of the side tables on one path.
pub(super) type Tables = BTreeMap<FieldId, Vec<u32>>;

pub(crate) fn full_pool(field: &Field) -> Stop {
    Stop::Device(format!(
        "the pool of `{}` is too small for the elements that it must hold; give it a greater `capacity`",
        field.name
    ))
}

/// Changes `tables` so that the elements at `indices` are active, and shows `visit` each index with its slot.
pub(super) fn activate(
    module: &Module,
    id: FieldId,
    tables: &mut Tables,
    indices: &[u32],
    mut visit: impl FnMut(&[u32], u32),
) -> Result<(), Stop> {
    if indices.is_empty() {
        return Ok(());
    }
    let (field, rank) = (&module[id], module[id].shape.len());
    let is_inside = indices.iter().zip(field.shape.iter().cycle()).all(|(at, size)| at < size);
    assert!(is_inside, "generated code trusts the indices of `{}`", field.name);

    let (module, [batch, count, slots]) = &module.activation(id, BATCH as u32);
    let layout = Arc::new(Layout::new(module, Layout::DEFAULT_BUFFER_BYTES));
    let plan = Plan::new(module, &layout, Target::Cpu);
    let code =
        Processor::chosen().and_then(|processor| Cpu::new(processor, Some(1)).compile(&plan)).map_err(Stop::Device)?;
    let mut device = CpuDevice::new(code, layout.clone(), Arc::default())
        .map_err(|error| Stop::Device(format!("cannot get memory for the tables of `{}`: {error}", field.name)))?;
    let homes: Vec<FieldId> = module.field_ids().collect();
    let mut fields = Fields { memory: Place::Device(&mut device), homes: &homes, module, layout: &layout };

    tables.iter().try_for_each(|(&table, words)| fields.write_words(table, words))?;
    for indices in indices.chunks(BATCH * rank) {
        let (wanted, mut padded) = ([(indices.len() / rank) as u32], indices.to_vec());
        padded.resize(BATCH * rank, 0);
        fields.write_words(*batch, &padded)?;
        fields.write_words(*count, &wanted)?;
        interp::run(
            &plan.entries[Module::START],
            &mut Launcher { plan: &plan, device: fields.device(), homes: &homes },
        )?;
        if fields.read_words(*count, 1)? != wanted {
            return Err(full_pool(field));
        }
        indices.chunks(rank).zip(fields.read_words(*slots, BATCH)?).for_each(|(index, slot)| visit(index, slot));
    }
    for (&table, words) in tables {
        *words = fields.read_words(table, words.len())?;
    }
    Ok(())
}

struct Launcher<'a> {
    plan: &'a Plan,
    device: &'a mut dyn Device,
    homes: &'a [FieldId],
}

impl World for Launcher<'_> {
    fn launch(&mut self, launch: u32, args: &[u64]) -> Result<(), Stop> {
        self.device.launch(&self.plan.launches[launch as usize], args, self.homes, 0)
    }
}
