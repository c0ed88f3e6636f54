//! The oracle: runs a scene's IR before any pass, on plain arrays, with no layout and no plan.

use std::sync::atomic::{AtomicBool, Ordering};

use vortica_ir::device::{Prints, Stop};
use vortica_ir::interp::{self, World};
use vortica_ir::{Const, FieldId, Input, Module, SiteId, Ty};

use crate::host::Clock;

pub(crate) struct Arrays {
    /// Each field's elements in C order.
    pub fields: Vec<Vec<u8>>,
    element_bytes: Vec<usize>,
    printing: Prints,
    pub printed: Vec<Prints>,
}

impl Arrays {
    pub fn new(module: &Module) -> Arrays {
        Arrays {
            fields: module.fields.iter().map(|field| vec![0; field.bytes() as usize]).collect(),
            element_bytes: module.fields.iter().map(|field| field.element.bytes() as usize).collect(),
            printing: Prints::default(),
            printed: Vec::new(),
        }
    }
}

pub(crate) struct Reference<'a> {
    pub module: &'a Module,
    pub arrays: &'a mut Arrays,
    pub clock: &'a mut Clock,
    pub is_cancelled: &'a AtomicBool,
}

impl Reference<'_> {
    pub fn run(&mut self, entry: usize) -> Result<(), Stop> {
        let (module, outer) = (self.module, self.clock.begin_run());
        let outcome = interp::run(&module.entries[entry].function, self);
        let prints = std::mem::take(&mut self.arrays.printing);
        self.arrays.printed.extend((!prints.lines.is_empty()).then_some(prints));
        outcome.map(|_| self.clock.end_run(entry, outer))
    }

    fn locate(&self, id: FieldId, index: &[u32], component: u32) -> (Ty, usize) {
        let field = &self.module[id];
        let element = index.iter().zip(&field.shape).fold(0, |outer, (&index, &size)| {
            assert!(index < size, "lowering let an index outside `{}` through", field.name);
            outer * size as usize + index as usize
        });
        let component = field.components[component as usize];
        (component.ty, element * self.arrays.element_bytes[id.index()] + component.offset as usize)
    }
}

impl World for Reference<'_> {
    fn input(&self, input: Input) -> Const {
        self.clock.inputs.read(input)
    }

    fn load(&self, field: FieldId, index: &[u32], component: u32) -> Const {
        let (ty, offset) = self.locate(field, index, component);
        Const::read(ty, &self.arrays.fields[field.index()][offset..])
    }

    fn store(&mut self, field: FieldId, index: &[u32], component: u32, value: Const) {
        let (_, offset) = self.locate(field, index, component);
        value.write(&mut self.arrays.fields[field.index()][offset..]);
    }

    fn print(&mut self, site: SiteId, values: &[u64]) {
        self.arrays.printing.push(site, values);
    }

    fn swap(&mut self, a: FieldId, b: FieldId) {
        self.arrays.fields.swap(a.index(), b.index());
    }

    fn advance(&mut self) -> Result<(), Stop> {
        self.run(Module::FRAME)
    }

    fn next_pass(&mut self) -> Result<(), Stop> {
        if self.is_cancelled.load(Ordering::Relaxed) { Err(Stop::Cancelled) } else { Ok(()) }
    }
}
