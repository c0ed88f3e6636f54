//! What code reads and writes outside its own registers and local arrays.
//!
//! [`Inst::effects`] is the one place that knows this of each instruction. [`Effects`] sums that up by whole fields.

use rustc_hash::FxHashSet;

use crate::{Action, Block, Expr, FieldId, Inst, Module};

/// A part of the state that one instruction reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach<'a> {
    /// These components, of one element of the field.
    Scalars(FieldId, &'a [u32]),
    /// Any part of the field.
    Field(FieldId),
    /// Which of the cells above the field are active.
    Cells(FieldId),
    /// Any part of any field in the same tree as this one.
    Tree(FieldId),
    /// All that a frame can change, inputs too.
    Everything,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect<'a> {
    pub reach: Reach<'a>,
    pub writes: bool,
}

impl Inst {
    /// Its own, without those of the instructions in its blocks or in its callee.
    pub fn effects(&self) -> impl Iterator<Item = Effect<'_>> {
        let read = |reach| Some(Effect { reach, writes: false });
        let write = |reach| Some(Effect { reach, writes: true });
        let scalars = |field| Reach::Scalars(field, self.components());
        let effects = match self.plain() {
            Inst::Let(_, Expr::Load(access)) => [read(scalars(access.field)), None],
            Inst::Store(access, _) => [write(scalars(access.field)), None],
            Inst::Atomic { access, .. } => [read(scalars(access.field)), write(scalars(access.field))],
            Inst::Visit(visit) => [
                read(Reach::Field(visit.at.field)).filter(|_| visit.action != Action::Write),
                write(Reach::Field(visit.at.field)).filter(|_| visit.action != Action::Read),
            ],
            &Inst::Swap(a, b, _) => [write(Reach::Field(a)), write(Reach::Field(b))],
            &Inst::Reserve { field, .. } => [write(Reach::Field(field)), None],
            Inst::Forall(forall) => [forall.over.map(Reach::Cells).and_then(read), None],
            Inst::Sparse(sparse) if sparse.op.is_query() => [read(Reach::Cells(sparse.field)), None],
            Inst::Sparse(sparse) => {
                [write(Reach::Cells(sparse.field)), write(Reach::Tree(sparse.field)).filter(|_| sparse.op.frees())]
            }
            Inst::Drive(_) | Inst::Launch(..) => [read(Reach::Everything), write(Reach::Everything)],
            Inst::Let(..) | Inst::Array(..) | Inst::SetItem { .. } | Inst::If(_) | Inst::Loop(_) => [None, None],
            Inst::Reduce(..) | Inst::SetSlot(..) | Inst::Check { .. } | Inst::Print { .. } => [None, None],
            Inst::Call(_) | Inst::Selected(_) | Inst::Solve(_) => [None, None],
        };
        let solved = self.solve().into_iter().flat_map(move |solve| {
            let reads = solve.arrays.iter().chain(&solve.results).map(move |&field| read(Reach::Field(field)));
            reads.chain(solve.results.iter().map(move |&field| write(Reach::Field(field))))
        });
        effects.into_iter().chain(solved).flatten()
    }

    /// What it may change, of its own effects.
    pub fn writes(&self) -> impl Iterator<Item = Reach<'_>> {
        self.effects().filter(|effect| effect.writes).map(|effect| effect.reach)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Thing {
    Field(FieldId),
    /// Which cells of a tree are active.
    Cells(usize),
    Everything,
}

/// Of some code, with all that is inside it.
#[derive(Default)]
pub struct Effects {
    pub reads: FxHashSet<Thing>,
    pub writes: FxHashSet<Thing>,
}

impl Effects {
    /// With those of the functions that it calls.
    pub fn of(module: &Module, inst: &Inst) -> Effects {
        let mut effects = Effects::default();
        module.reaches(inst, &mut |inst| {
            inst.effects().for_each(|effect| effects.add(effect, Some(module)));
            false
        });
        effects
    }

    /// Of a block with no call and no sparse operation, such as a kernel's, whose fields need not be a module's.
    pub fn of_plain(block: &Block) -> Effects {
        let mut effects = Effects::default();
        block.walk(&mut |inst| inst.effects().for_each(|effect| effects.add(effect, None)));
        effects
    }

    fn add(&mut self, effect: Effect, module: Option<&Module>) {
        let module = || module.expect("plain code has no sparse operation");
        let tree = |field: FieldId| module()[field].path().expect("a sparse field is in a tree").tree;
        let things = if effect.writes { &mut self.writes } else { &mut self.reads };
        match effect.reach {
            Reach::Scalars(field, _) | Reach::Field(field) => things.extend([Thing::Field(field)]),
            Reach::Cells(field) => things.extend([Thing::Cells(tree(field))]),
            Reach::Tree(field) => things.extend(module().fields_in(tree(field)).map(|(other, _)| Thing::Field(other))),
            Reach::Everything => things.extend([Thing::Everything]),
        }
    }

    pub fn reads_field(&self, field: FieldId) -> bool {
        self.reads.contains(&Thing::Field(field))
    }

    pub fn writes_field(&self, field: FieldId) -> bool {
        self.writes.contains(&Thing::Field(field))
    }

    pub fn changes(&self, things: &FxHashSet<Thing>) -> bool {
        self.writes.contains(&Thing::Everything) || !self.writes.is_disjoint(things)
    }

    pub fn commutes_with(&self, other: &Effects) -> bool {
        !(self.changes(&other.reads) || self.changes(&other.writes) || other.changes(&self.reads))
    }

    /// The fields that both use, and that one of them writes.
    pub fn contested_fields<'a>(&'a self, other: &'a Effects) -> impl Iterator<Item = FieldId> {
        let written = self.writes.iter().filter(|thing| other.reads.contains(thing) || other.writes.contains(thing));
        let things = written.chain(other.writes.intersection(&self.reads));
        things.filter_map(|thing| if let Thing::Field(field) = thing { Some(*field) } else { None })
    }
}
