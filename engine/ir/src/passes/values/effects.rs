//! What an instruction reads and writes, by whole fields.

use rustc_hash::FxHashSet;

use crate::{FieldId, Inst, Module};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Thing {
    Field(FieldId),
    /// Which cells of a tree are active.
    Cells(usize),
    /// All that a frame can change.
    Everything,
}

#[derive(Default)]
pub struct Effects {
    pub reads: FxHashSet<Thing>,
    pub writes: FxHashSet<Thing>,
}

impl Effects {
    pub fn of(module: &Module, inst: &Inst) -> Effects {
        let mut effects = Effects::default();
        inst.walk(&mut |inst| effects.add(module, inst));
        effects
    }

    fn add(&mut self, module: &Module, inst: &Inst) {
        let tree = |field: FieldId| module[field].path().expect("a sparse field is in a tree").tree;
        match inst.plain() {
            Inst::Drive(_) => self.writes.extend([Thing::Everything]),
            Inst::Forall(forall) => self.reads.extend(forall.over.map(|field| Thing::Cells(tree(field)))),
            Inst::Sparse(sparse) if sparse.op.is_query() => self.reads.extend([Thing::Cells(tree(sparse.field))]),
            Inst::Sparse(sparse) => {
                let freed = module.fields_in(tree(sparse.field)).filter(|_| sparse.op.frees());
                self.writes
                    .extend(freed.map(|(field, _)| Thing::Field(field)).chain([Thing::Cells(tree(sparse.field))]));
            }
            Inst::Let(..) => self.reads.extend(inst.fields().map(Thing::Field)),
            _ => self.writes.extend(inst.fields().map(Thing::Field)),
        }
    }

    pub fn changes(&self, things: &FxHashSet<Thing>) -> bool {
        self.writes.contains(&Thing::Everything) || !self.writes.is_disjoint(things)
    }

    pub fn commutes_with(&self, other: &Effects) -> bool {
        !(self.changes(&other.reads) || self.changes(&other.writes) || other.changes(&self.reads))
    }
}
