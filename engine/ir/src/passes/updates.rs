//! Pays for an atomic update only where iterations can meet: elsewhere it becomes a reduction or a plain store.

use rustc_hash::FxHashMap;

use crate::ownership::Ownership;
use crate::{Access, Builder, Expr, FieldId, Forall, Function, Inst, ReduceOp, Reduction, ReductionId};

pub(super) fn resolve(function: &mut Function) {
    let mut builder = Builder::with_types(std::mem::take(&mut function.types));
    function.body.rewrite(&mut |inst, out| {
        let Inst::Forall(mut forall) = inst else { return out.push(inst) };
        store_private_updates(&mut forall, &mut builder);
        let after = promote_reductions(&mut forall, &mut builder);
        out.push(Inst::Forall(forall));
        out.extend(after);
    });
    function.types = builder.types;
}

fn store_private_updates(forall: &mut Forall, builder: &mut Builder) {
    let mut private: FxHashMap<FieldId, bool> = FxHashMap::default();
    let ownership = Ownership::new(&forall.axes, &forall.body, builder.types.len());
    forall.body.walk(&mut |inst| {
        if let Inst::Atomic { access, .. } = inst {
            private.entry(access.field).or_insert_with(|| ownership.writes_are_private(access.field));
        }
    });
    forall.body.rewrite(&mut |inst, out| match inst {
        Inst::Atomic { op, access, value, old } if private[&access.field] => {
            let ty = builder.ty(value);
            let (before, after) = (old.unwrap_or_else(|| builder.reg(ty)), builder.reg(ty));
            out.push(Inst::Let(before, Expr::Load(access.clone())));
            out.push(Inst::Let(after, Expr::Binary(op.binary(), before.into(), value)));
            out.push(Inst::Store(access, after.into()));
        }
        other => out.push(other),
    });
}

/// Turns the updates of a rank-0 field into a reduction, where the loop does nothing else with it. Returns
/// the instructions that must follow the loop, to apply the totals.
pub fn promote_reductions(forall: &mut Forall, builder: &mut Builder) -> Vec<Inst> {
    let mut promotable: FxHashMap<(FieldId, u32), Option<ReduceOp>> = FxHashMap::default();
    forall.body.walk(&mut |inst| {
        let Some(access) = inst.access() else { return };
        let op = match inst {
            Inst::Atomic { op: op @ (ReduceOp::Add | ReduceOp::Min | ReduceOp::Max), old: None, .. }
                if access.index.is_empty() =>
            {
                Some(*op)
            }
            _ => None,
        };
        let shared = promotable.entry((access.field, access.component)).or_insert(op);
        *shared = op.filter(|_| *shared == op);
    });
    let mut ids: FxHashMap<Access, ReductionId> = FxHashMap::default();
    builder.open();
    forall.body.rewrite(&mut |inst, out| match inst {
        Inst::Atomic { op, access, value, .. } if promotable[&(access.field, access.component)].is_some() => {
            let id = *ids.entry(access).or_insert_with_key(|access| {
                let total = builder.reg(builder.ty(value));
                let id = ReductionId(forall.reductions.iter().map(|other| other.id.0 + 1).max().unwrap_or(0));
                forall.reductions.push(Reduction { id, op, total });
                let before = builder.define(builder.ty(value), Expr::Load(access.clone()));
                let after = builder.binary(op.binary(), before, total.into());
                builder.push(Inst::Store(access.clone(), after));
                id
            });
            out.push(Inst::Reduce(id, value));
        }
        other => out.push(other),
    });
    builder.close(Vec::new()).insts
}
