//! The oracle: runs a scene's IR before any pass, on plain arrays, with no layout and no plan.

mod cells;

use std::sync::atomic::AtomicBool;

use vortica_ir::cancellation::is_cancelled;
use vortica_ir::device::{Prints, Stop};
use vortica_ir::interp::{self, World};
use vortica_ir::{Component, Const, FieldId, Input, Module, SiteId, Solve, SparseOp, Storage};

use crate::Program;
use crate::clock::Clock;
use crate::solve::{KeptFactors, solve};
use crate::storage::{Fields, Place};

pub(crate) struct Arrays {
    /// Each dense field's elements in C order, or nothing until it is first written.
    pub fields: Vec<Vec<u8>>,
    pub cells: cells::Cells,
    element_bytes: Vec<usize>,
    printing: Prints,
    pub printed: Vec<Prints>,
}

impl Arrays {
    pub fn new(module: &Module) -> Arrays {
        Arrays {
            fields: vec![Vec::new(); module.fields.len()],
            cells: cells::Cells::default(),
            element_bytes: module.fields.iter().map(|field| field.element.bytes() as usize).collect(),
            printing: Prints::default(),
            printed: Vec::new(),
        }
    }
}

pub(crate) struct Reference<'a> {
    pub program: &'a Program,
    pub module: &'a Module,
    pub homes: &'a [FieldId],
    pub factors: &'a mut KeptFactors,
    pub arrays: &'a mut Arrays,
    pub clock: &'a mut Clock,
    pub is_cancelled: &'a AtomicBool,
}

impl Reference<'_> {
    pub fn run(&mut self, entry: usize) -> Result<(), Stop> {
        if let Some(change) = self.clock.take_change(self.module, entry) {
            self.run(change)?;
        }
        let (module, outer) = (self.module, self.clock.begin_run(self.module, entry));
        let outcome = interp::run_calling(&module.callees, &module.entries[entry].function, self);
        let prints = std::mem::take(&mut self.arrays.printing);
        self.arrays.printed.extend((!prints.lines.is_empty()).then_some(prints));
        outcome.map(|_| self.clock.end_run(entry, outer))
    }

    fn locate(&self, id: FieldId, index: &[u32], component: u32) -> (Component, usize) {
        let field = &self.module[id];
        let element = index.iter().zip(&field.shape).fold(0, |outer, (&index, &size)| {
            assert!(index < size, "lowering let an index outside `{}` through", field.name);
            // Each element of a sparse field is kept on its own.
            if field.sparse_path().is_some() { 0 } else { outer * size as usize + index as usize }
        });
        (field.components[component as usize], element * self.arrays.element_bytes[id.index()])
    }
}

impl World for Reference<'_> {
    fn input(&self, input: Input) -> Const {
        self.clock.inputs.read(input)
    }

    fn load(&self, field: FieldId, index: &[u32], component: u32) -> Const {
        let (component, offset) = self.locate(field, index, component);
        let bytes = match self.module[field].sparse_path() {
            Some(_) => self.arrays.cells.element(self.module, field, index),
            None => Some(&self.arrays.fields[field.index()][..]).filter(|bytes| !bytes.is_empty()),
        };
        bytes.map_or(Const::zero(component.ty), |bytes| component.read(&bytes[offset..]))
    }

    fn component(&self, field: FieldId, component: u32) -> Option<Component> {
        Some(self.module[field].components[component as usize])
    }

    fn store(&mut self, field: FieldId, index: &[u32], component: u32, value: Const) {
        let (component, offset) = self.locate(field, index, component);
        let bytes = match (&self.module[field], &mut self.arrays.fields[field.index()]) {
            (sparse, _) if sparse.sparse_path().is_some() => self.arrays.cells.element_mut(self.module, field, index),
            (dense, bytes) if bytes.is_empty() => {
                *bytes = vec![
                    0;
                    if dense.storage == Storage::Growing { dense.element.bytes() } else { dense.bytes() }
                        as usize
                ];
                bytes
            }
            (_, bytes) => bytes,
        };
        component.write(value, &mut bytes[offset..]);
    }

    fn reserve(&mut self, field: FieldId, count: u32) -> Result<(), Stop> {
        let (needed, bytes) =
            (count as usize * self.arrays.element_bytes[field.index()], &mut self.arrays.fields[field.index()]);
        if bytes.len() < needed {
            // Not zeros, so that code that counts on them shows.
            *bytes = vec![0x7f; needed];
        }
        Ok(())
    }

    fn solve(&mut self, task: &Solve) -> Result<(), Stop> {
        let (module, layout) = (self.module, &self.program.layout);
        let fields = &mut Fields { memory: Place::Arrays(self.arrays), homes: self.homes, module, layout };
        solve(fields, task, self.factors, self.program.threads)
    }

    fn sparse(&mut self, op: SparseOp, field: FieldId, index: &[u32]) -> i32 {
        self.arrays.cells.operate(self.module, op, field, index)
    }

    fn active_indices(&self, field: FieldId) -> Vec<u32> {
        self.arrays.cells.active_indices(self.module, field)
    }

    fn print(&mut self, site: SiteId, values: &[u64]) {
        self.arrays.printing.push(site, values);
    }

    fn swap(&mut self, a: FieldId, b: FieldId) {
        self.arrays.fields.swap(a.index(), b.index());
        self.arrays.cells.swap(a, b);
    }

    fn run_entry(&mut self, entry: usize) -> Result<(), Stop> {
        self.run(entry)
    }

    fn set_input(&mut self, input: Input, value: Const) {
        self.clock.set(input, value);
    }

    fn next_pass(&mut self) -> Result<(), Stop> {
        if is_cancelled(self.is_cancelled) { Err(Stop::Cancelled) } else { Ok(()) }
    }
}
