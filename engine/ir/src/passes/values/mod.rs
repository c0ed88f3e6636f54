//! Fuses field values away.
//!
//! The front end stores every whole-field operation in a field of its own, which is what the interpreter runs. Here a
//! *map*, a loop that only stores at its own index, is first *pulled* into the loads that read it. One that is left is
//! then *pushed* into the stores of the computation that it reads.

mod in_place;
mod inactive;
mod pull;
mod push;

use rustc_hash::FxHashMap;

use crate::{Block, Builder, Expr, FieldId, Forall, Function, Inst, Module, Role};

/// Fields that take the new contents of a declared one, and are then swapped with it. All entry points share them.
pub(super) type Spares = Vec<FieldId>;

pub(super) fn fuse(module: &mut Module, function: &mut Function, spares: &mut Spares) {
    let out = Builder::with_types(std::mem::take(&mut function.types));
    let mut fusion = Fusion { module, out, loads: FxHashMap::default(), spares };
    function.body.walk(&mut |inst| fusion.count_load(inst, 1));
    fusion.block(&mut function.body);
    function.body.rewrite(&mut |inst, out| match inst {
        Inst::Store(access, _) if fusion.is_value(access.field) && fusion.loads_of(access.field) == 0 => {}
        Inst::Forall(forall) => out.extend(inactive::skip(fusion.module, *forall, &mut fusion.out)),
        other => out.push(other),
    });
    function.types = fusion.out.types;
}

/// For simplified code, once no more is fused.
pub(super) fn reuse_memory(module: &mut Module, function: &mut Function) {
    in_place::reuse(module, function);
}

struct Fusion<'a> {
    module: &'a mut Module,
    out: Builder,
    /// How many instructions of the function load each field value.
    loads: FxHashMap<FieldId, isize>,
    spares: &'a mut Spares,
}

fn loaded_field(inst: &Inst) -> Option<FieldId> {
    if let Inst::Let(_, Expr::Load(access)) = inst.plain() { Some(access.field) } else { None }
}

impl Fusion<'_> {
    fn is_value(&self, field: FieldId) -> bool {
        self.module[field].role == Role::Value
    }

    fn count_load(&mut self, inst: &Inst, change: isize) {
        if let Some(field) = loaded_field(inst).filter(|&field| self.is_value(field)) {
            *self.loads.entry(field).or_default() += change;
        }
    }

    fn loads_of(&self, field: FieldId) -> isize {
        self.loads.get(&field).copied().unwrap_or(0)
    }

    fn block(&mut self, block: &mut Block) {
        let serial = block.insts.iter_mut().filter(|inst| !matches!(inst, Inst::Forall(_)));
        serial.flat_map(Inst::blocks_mut).for_each(|inner| self.block(inner));
        // Readers first, so that a value that several operations share is inlined once, into their result.
        (0..block.insts.len()).rev().for_each(|position| self.pull(&mut block.insts, position));
        for inst in std::mem::take(&mut block.insts) {
            self.push(inst, &mut block.insts);
        }
    }

    /// The fields that a loop fills, if it is a map. Apart from that it may only fault.
    fn targets_of_map(&self, forall: &Forall) -> Option<Vec<FieldId>> {
        let (index, counts, mut targets) = (forall.index(), forall.counts(), Vec::new());
        let has_effect = &mut |inst: &Inst| {
            inst.writes().next().is_some() || matches!(inst, Inst::Reduce(..) | Inst::Print { .. } | Inst::Forall(_))
        };
        for inst in &forall.body.insts {
            match inst {
                Inst::Store(access, _) if access.index == index && self.module[access.field].counts() == counts => {
                    targets.extend((!targets.contains(&access.field)).then_some(access.field));
                }
                _ if inst.any(has_effect) => return None,
                _ => {}
            }
        }
        Some(targets).filter(|targets| forall.over.is_none() && !targets.is_empty())
    }
}
