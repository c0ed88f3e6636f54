//! What a function does when the interpreter runs it, which no pass may change.

use std::collections::HashMap;
use std::hash::BuildHasher;

use vortica_ir::device::Stop;
use vortica_ir::interp::{World, run_calling};
use vortica_ir::{Const, FieldId, Function, Input, Module, SiteId};

const FRAMES: i32 = 6;

/// For each of a few frames, the fault, or else what it yields and prints and what the declared fields then hold.
pub fn meaning(module: &Module, function: &Function) -> Vec<String> {
    let run = |frame| {
        let homes = module.field_ids().collect();
        let mut world = Fields { module, frame, homes, written: HashMap::new(), printed: Vec::new() };
        match run_calling(&module.callees, function, &mut world) {
            Ok(yields) => format!("{yields:?} {:?} {:?}", world.printed, world.contents()),
            Err(Stop::Fault { site, values, .. }) => format!("{} {values:?}", module[site].format(&[])),
            Err(other) => panic!("{other:?}"),
        }
    };
    (0..FRAMES).map(run).collect()
}

/// Each scalar starts as a number from 0 to 3, so it can serve as an index, and sums of them are exact.
struct Fields<'a> {
    module: &'a Module,
    frame: i32,
    /// Where each field is after swaps.
    homes: Vec<FieldId>,
    written: HashMap<(FieldId, usize, u32), Const>,
    printed: Vec<Vec<u64>>,
}

impl Fields<'_> {
    fn position(&self, field: FieldId, index: &[u32]) -> usize {
        let field = &self.module[field];
        assert!(index.iter().zip(&field.shape).all(|(at, size)| at < size), "{index:?} is outside `{}`", field.name);
        field.flat_index(index)
    }

    fn scalar(&self, field: FieldId, position: usize, component: u32) -> Const {
        let place = (self.homes[field.index()], position, component);
        let first = (rustc_hash::FxBuildHasher.hash_one((place, self.frame)) >> 20) % 4;
        let ty = self.module[field].components[component as usize].ty;
        self.written.get(&place).copied().unwrap_or(Const::number(ty, first as f64))
    }

    fn contents(&self) -> Vec<f64> {
        let mut contents = Vec::new();
        for id in self.module.declared_fields() {
            for position in 0..self.module[id].element_count() as usize {
                contents.extend(
                    (0..self.module[id].components.len() as u32).map(|k| self.scalar(id, position, k).as_f64()),
                );
            }
        }
        contents
    }
}

impl World for Fields<'_> {
    fn input(&self, _: Input) -> Const {
        self.frame.into()
    }

    fn load(&self, field: FieldId, index: &[u32], component: u32) -> Const {
        self.scalar(field, self.position(field, index), component)
    }

    fn store(&mut self, field: FieldId, index: &[u32], component: u32, value: Const) {
        self.written.insert((self.homes[field.index()], self.position(field, index), component), value);
    }

    fn print(&mut self, _: SiteId, values: &[u64]) {
        self.printed.push(values.to_vec());
    }

    fn swap(&mut self, a: FieldId, b: FieldId) {
        self.homes.swap(a.index(), b.index());
    }

    /// Stands for a frame that changes every field.
    fn run_entry(&mut self, _: usize) -> Result<(), Stop> {
        self.frame += 1;
        self.written.retain(|(field, ..), _| self.module[*field].is_temporary());
        Ok(())
    }
}
