//! Pays for an atomic update only where iterations can meet: elsewhere it becomes a reduction or a plain store.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::effects::Reach;
use crate::ownership::Ownership;
use crate::{
    Access, BinaryOp, Block, Builder, Emit, Expr, FieldId, Forall, Function, Inst, Module, Operand, ReduceOp,
    Reduction, ReductionId, Reg, Writer,
};

/// Of fields with an axis, in one loop. Each takes a register, and on a GPU a pass over the workgroup.
const MAX_PROMOTED_SCALARS: usize = 64;

pub(crate) fn resolve(module: &Module, function: &mut Function) {
    let mut builder = Builder::with_types(std::mem::take(&mut function.types));
    function.body.rewrite(&mut |inst, out| {
        let Inst::Forall(mut forall) = inst else { return out.push(inst) };
        let writer = &mut Writer(&mut builder, module);
        store_private_updates(&mut forall, writer);
        let after = promote_reductions(&mut forall, writer, MAX_PROMOTED_SCALARS);
        out.push(Inst::Forall(forall));
        out.extend(after);
    });
    function.types = builder.types;
}

fn store_private_updates(forall: &mut Forall, writer: &mut Writer) {
    let mut private: FxHashMap<FieldId, bool> = FxHashMap::default();
    let ownership = Ownership::new(&forall.axes, &forall.body, writer.0.types.len());
    forall.body.walk(&mut |inst| {
        if let Inst::Atomic { access, .. } = inst.plain() {
            private.entry(access.field).or_insert_with(|| ownership.writes_are_private(access.field));
        }
    });
    forall.body.rewrite(&mut |inst, out| match *inst.plain() {
        Inst::Atomic { op, ref access, value, old } if private[&access.field] => {
            let (before, component) =
                (old.unwrap_or_else(|| writer.0.reg(writer.0.ty(value))), writer.component(access));
            let [mut load, mut store] = [inst.clone(), inst.clone()];
            *load.plain_mut() = Inst::Let(before, Expr::Load(access.clone()));
            let update = writer.block(|writer| {
                let after = writer.0.binary(op.binary(), before.into(), value);
                let (fits, after) = (writer.fits(component, after), writer.rounded_for(component, after));
                vec![writer.0.select(fits, after, before.into())]
            });
            *store.plain_mut() = Inst::Store(access.clone(), update.yields[0]);
            out.extend([load].into_iter().chain(update.insts).chain([store]));
        }
        _ => out.push(inst),
    });
}

/// The accesses that must find a loop's updates made at once: all but the loads that come before any of their field.
pub(super) fn contested_accesses(body: &Block) -> Vec<(&Inst, &Access)> {
    let (mut updated, mut accesses) = (FxHashSet::default(), Vec::new());
    for inst in &body.insts {
        inst.walk(&mut |inst| updated.extend(inst.written().map(|access| access.field)));
        inst.walk(&mut |inst| {
            accesses.extend(inst.access().filter(|access| updated.contains(&access.field)).map(|access| (inst, access)))
        });
    }
    accesses
}

/// Whether the updates of its elements cannot wait until it ends: it has teams, or it may turn those elements to zero.
pub(super) fn keeps_updates_in_place(forall: &Forall) -> bool {
    forall.body.has_forall() || forall.body.any(&mut |inst| inst.writes().any(|reach| matches!(reach, Reach::Tree(_))))
}

/// The scalars that the loop updates in one way, and that no other kind of access can reach.
fn promotable(body: &Block, is_invariant: impl Fn(Operand) -> bool) -> FxHashSet<Access> {
    let reduction = |inst: &Inst| match *inst.plain() {
        Inst::Atomic { op, old: None, .. } => op.is_reduction().then_some(op),
        _ => None,
    };
    let are_apart = |a: &Access, other: &Inst, b: &Access| {
        a.field != b.field
            || !other.components().contains(&a.component)
            || a.index.iter().zip(&b.index).any(|(a, b)| a.integer().zip(b.integer()).is_some_and(|(a, b)| a != b))
    };
    let accesses = contested_accesses(body);
    let is_promotable = |&&(inst, access): &&(&Inst, &Access)| {
        reduction(inst).is_some()
            && inst.selected().is_none()
            && access.index.iter().all(|&index| is_invariant(index))
            && accesses
                .iter()
                .all(|&(other, place)| reduction(other) == reduction(inst) || are_apart(access, other, place))
    };
    accesses.iter().filter(is_promotable).map(|&(_, access)| access.clone()).collect()
}

/// Turns the updates of a scalar that all iterations share into a reduction, where the loop does nothing else with
/// it. Those of rank 0 always become one, and up to `most` with an index. Returns the instructions
/// that must follow the loop, to apply the totals.
pub(super) fn promote_reductions(forall: &mut Forall, Writer(builder, module): &mut Writer, most: usize) -> Vec<Inst> {
    if !forall.body.any(&mut |inst| matches!(inst, Inst::Atomic { .. })) {
        return Vec::new();
    }
    let mut room = if keeps_updates_in_place(forall) { 0 } else { most };
    let mut invariants = Invariants::of(forall);
    let promotable = promotable(&forall.body, |index| invariants.includes(index));
    let mut ids: FxHashMap<Access, ReductionId> = FxHashMap::default();
    builder.open();
    forall.body.rewrite(&mut |inst, out| match inst {
        Inst::Atomic { op, access, value, .. }
            if promotable.contains(&access) && (access.index.is_empty() || room > 0 || ids.contains_key(&access)) =>
        {
            let id = *ids.entry(access).or_insert_with_key(|access| {
                let total = builder.reg(builder.ty(value));
                let id = ReductionId(forall.reductions.iter().map(|other| other.id.0 + 1).max().unwrap_or(0));
                forall.reductions.push(Reduction { id, op, total });
                room -= usize::from(!access.index.is_empty());
                let index = access.index.iter().map(|&index| invariants.recompute(index, builder)).collect();
                apply_total(&mut Writer(builder, module), op, Access { index, ..*access }, total);
                id
            });
            out.push(Inst::Reduce(id, value));
        }
        other => out.push(other),
    });
    builder.close(Vec::new()).insts
}

fn apply_total(writer: &mut Writer, op: ReduceOp, access: Access, total: Reg) {
    let (ty, has_index) = (writer.0.ty(total.into()), !access.index.is_empty());
    let apply = writer.block(|writer| {
        let before = writer.0.define(ty, Expr::Load(access.clone()));
        let after = writer.0.binary(op.binary(), before, total.into());
        let after = writer.rounded_for(writer.component(&access), after);
        writer.0.push(Inst::Store(access, after));
        Vec::new()
    });
    let builder = writer.out();
    if !has_index {
        return builder.extend(apply.insts);
    }
    // Only an update that ran shows that the index is inside the field, and its cell active.
    let has_terms = builder.binary(BinaryOp::Ne, total.into(), op.identity(ty).into());
    builder.branch(has_terms, apply, Block::default());
}

/// For each register that a loop defines, how to compute it after the loop, if it is the same in all iterations.
struct Invariants(FxHashMap<Reg, Option<Expr>>);

impl Invariants {
    fn of(forall: &mut Forall) -> Invariants {
        let mut invariants = Invariants(forall.axes.iter().map(|axis| (axis.index, None)).collect());
        forall.body.walk_mut(&mut |inst| {
            let mut expr = match inst {
                Inst::Let(_, expr) if expr.is_pure() || matches!(expr, Expr::Input(_)) => Some(expr.clone()),
                _ => None,
            };
            inst.each_operand(|operand| expr = expr.take().filter(|_| invariants.includes(operand)));
            inst.each_definition_mut(|reg| drop(invariants.0.insert(*reg, expr.clone())));
        });
        invariants
    }

    fn includes(&self, operand: Operand) -> bool {
        operand.reg().and_then(|reg| self.0.get(&reg)).is_none_or(Option::is_some)
    }

    fn recompute(&mut self, operand: Operand, builder: &mut Builder) -> Operand {
        let Some(Some(expr)) = operand.reg().and_then(|reg| self.0.get(&reg)).cloned() else { return operand };
        let reg = builder.reg(builder.ty(operand));
        let mut inst = Inst::Let(reg, expr);
        inst.each_operand_mut(|inner| *inner = self.recompute(*inner, builder));
        builder.push(inst);
        // Whatever else needs it takes this copy.
        self.0.extend(operand.reg().map(|old| (old, Some(Expr::Select(Operand::TRUE, reg.into(), reg.into())))));
        reg.into()
    }
}
