//! What a shader keeps in the scratch buffer, because it is too long for a variable.
//!
//! WGSL promises a function only 8 KiB. Lavapipe also takes minutes to compile a computed index into a variable or a
//! constant of a few thousand items, and no time for one into a buffer.

use vortica_ir::locals::Locals;

use vortica_ir::plan::Kernel;
use vortica_ir::{Expr, Inst, Operand};

/// The longest local array that is a variable, and the longest table that is a constant.
pub(crate) const MAX_VARIABLE_ITEMS: u32 = 64;
const MAX_CONSTANT_ITEMS: usize = 24;
/// Of all the local arrays that are variables.
const MAX_VARIABLE_BYTES: u64 = 4096;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Spill {
    /// The host puts these one after the other, once.
    pub tables: Vec<Vec<u32>>,
    /// For each room of the kernel's [`Locals`] that is no variable, where it starts among a thread's words.
    pub(crate) rooms: Vec<Option<u64>>,
    /// What each thread of a dispatch needs for those.
    pub words_a_thread: u64,
}

impl Spill {
    pub(crate) fn of(kernel: &Kernel) -> Spill {
        let (mut spill, mut variable_bytes, function) = (Spill::default(), 0, &kernel.function);
        function.body.walk(&mut |inst| {
            let table = long_table(kernel, inst).filter(|table| !spill.tables.contains(table));
            spill.tables.extend(table);
        });
        for room in Locals::of(function).rooms {
            let bytes = room.ty.bytes() * u64::from(room.length);
            if room.length <= MAX_VARIABLE_ITEMS && variable_bytes + bytes <= MAX_VARIABLE_BYTES {
                spill.rooms.push(None);
                variable_bytes += bytes;
            } else {
                spill.rooms.push(Some(spill.words_a_thread));
                spill.words_a_thread += bytes / 4;
            }
        }
        spill
    }

    pub fn is_empty(&self) -> bool {
        self.tables.is_empty() && self.words_a_thread == 0
    }

    /// Where a table starts among the launch's own, if it is one of them.
    pub(crate) fn position_of(&self, table: &[u32]) -> Option<usize> {
        let number = self.tables.iter().position(|known| known == table)?;
        Some(self.tables[..number].iter().map(Vec::len).sum())
    }
}

fn long_table(kernel: &Kernel, inst: &Inst) -> Option<Vec<u32>> {
    match (inst, inst.access()) {
        (Inst::Let(_, Expr::Pick(_, options)), _) if options.len() > MAX_CONSTANT_ITEMS => Some(table_words(options)),
        (Inst::Selected(selected), Some(access)) if selected.components.len() > MAX_CONSTANT_ITEMS => {
            kernel.fields[access.field.index()].spacing(&selected.components).table.map(|table| table_words(&table))
        }
        _ => None,
    }
}

pub(crate) fn table_words(constants: &[Operand]) -> Vec<u32> {
    let values = constants.iter().map(|option| option.constant().expect("a kernel picks only among constants"));
    values
        .flat_map(|value| {
            [value.bits as u32, (value.bits >> 32) as u32].into_iter().take(value.ty.bytes() as usize / 4)
        })
        .collect()
}
