//! Removes a store that the same iteration repeats before anything can see it, as fused loops often have.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::effects::Reach;
use crate::{Access, Block, FieldId, Function, Inst};

pub(super) fn remove(function: &mut Function) {
    function.body.walk_mut(&mut |inst| {
        if let Inst::Forall(forall) = inst {
            block(&mut forall.body);
        }
    });
}

fn block(body: &mut Block) {
    let mut later: FxHashMap<FieldId, FxHashSet<Access>> = FxHashMap::default();
    let mut is_dead = |inst: &Inst| {
        if let Inst::Store(access, _) = inst {
            return !later.entry(access.field).or_default().insert(access.clone());
        }
        inst.walk(&mut |inst| {
            for effect in inst.effects() {
                match effect.reach {
                    Reach::Scalars(field, _) | Reach::Field(field) => drop(later.remove(&field)),
                    _ => later.clear(),
                }
            }
            // What has been written before a fault stays.
            if matches!(inst, Inst::Check { .. } | Inst::Call(_)) {
                later.clear();
            }
        });
        false
    };
    let mut dead: Vec<bool> = body.insts.iter().rev().map(&mut is_dead).collect();
    body.insts.retain(|_| !dead.pop().expect("one for each"));
}
