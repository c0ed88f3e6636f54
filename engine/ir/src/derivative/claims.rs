//! Finds out, while a launch runs, which iteration a scalar belongs to.

use std::collections::BTreeMap;

use super::activity::Activity;
use super::work::Work;
use crate::{Axis, Element, Emit, FieldId, Forall, Inst, Operand, ReduceOp, Reg, Ty};

impl Work<'_> {
    /// It has a place for each scalar of the field, which must be zero when the launch begins.
    pub fn claims_field(&mut self, of: FieldId) -> FieldId {
        let shape = vec![self.module[of].components.len() as u32];
        self.field_like(of, "claims", Element::Numbers { ty: Ty::I32, small: None, complex: false, shape })
    }

    /// From 1.
    pub fn iteration_number(&mut self, axes: &[Axis]) -> Operand {
        let flat = self.flat_position(axes.iter().map(|axis| (axis.index, axis.count)));
        self.add(flat, 1)
    }

    /// Of nested loops' counters, each with its count, from the outermost.
    pub fn flat_position(&mut self, loops: impl Iterator<Item = (Reg, Operand)>) -> Operand {
        loops.fold(0.into(), |outer, (counter, count)| {
            let first = self.mul(outer, count);
            self.add(first, counter)
        })
    }

    /// Whether the iteration with that number is the first to claim the scalar that an access reaches.
    pub fn claim(&mut self, access: &Inst, claims: FieldId, number: Operand) -> Operand {
        let holder = self.out.reg(Ty::I32);
        self.push_beside(access, claims, |access| Inst::Atomic {
            op: ReduceOp::First,
            access,
            value: number,
            old: Some(holder),
        });
        let (was_free, was_mine) = (self.equal(holder, 0), self.equal(holder, number));
        self.or(was_free, was_mine)
    }
}

/// The active fields that a loop updates by more than sums, and in a way that `extremes` has no stand-in for. Unless the
/// loop has a race, that nearly always means that each iteration keeps to its own elements.
fn tangled(work: &Work, activity: &Activity, forall: &Forall) -> Vec<FieldId> {
    let mut accesses: Vec<(&Inst, bool)> = Vec::new();
    for outer in &forall.body.insts {
        let is_repeated = outer.any(&mut |inst| matches!(inst, Inst::Loop(_)));
        outer.walk(&mut |inst| accesses.extend(inst.access().map(|_| (inst, is_repeated))));
    }
    let is_tangled = |&(position, &(update, _)): &(usize, &(&Inst, bool))| {
        let Inst::Atomic { op, ref access, .. } = *update.plain() else { return false };
        let clashes = |(other_position, &(other, is_repeated)): (usize, &(&Inst, bool))| {
            other.fields().any(|field| field == access.field)
                && other.components().iter().any(|component| update.components().contains(component))
                && match *other.plain() {
                    Inst::Atomic { op: other_op, .. } => !op.commutes_with(other_op),
                    Inst::Let(..) => other_position > position || is_repeated,
                    _ => true,
                }
        };
        let is_odd =
            update.selected().is_some() || work.grows(access.field) || (!op.is_reduction() && work.is_nested());
        op != ReduceOp::Add && activity.is_reached_by(update) && (is_odd || accesses.iter().enumerate().any(clashes))
    };
    accesses.iter().enumerate().filter(is_tangled).flat_map(|(_, (update, _))| update.fields()).collect()
}

/// Turns such updates into plain code, with a fault if two iterations meet after all. What must run first goes into the
/// current block.
pub(super) fn untangle(work: &mut Work, activity: &Activity, forall: &mut Forall) {
    let mut claims = BTreeMap::new();
    for field in tangled(work, activity, forall) {
        claims.entry(field).or_insert_with(|| {
            let own = work.claims_field(field);
            work.fill_with_zeros(own, field);
            own
        });
    }
    let (axes, site) = (forall.axes.clone(), forall.site);
    let message = "iterations that share an element can be differentiated if they all add to it, all take the least or \
                   the greatest, or all multiply; the last only once";
    forall.body.rewrite(&mut |inst, out| {
        let Some((access, &own)) = inst.written().and_then(|access| Some((access, claims.get(&access.field)?))) else {
            return out.push(inst);
        };
        out.extend(work.code(|work| {
            if access.index.iter().all(|index| index.constant().is_some())
                && matches!(inst, Inst::Atomic { op: ReduceOp::Mul, .. })
            {
                work.refuse(site, message, "multiply in a `for` loop");
            }
            let number = work.iteration_number(&axes);
            let is_mine = work.claim(&inst, own, number);
            work.fault_unless(is_mine, message);
            let (Inst::Atomic { op, value, .. }, true) = (inst.plain(), activity.is_reached_by(&inst)) else {
                return work.out.push(inst.clone());
            };
            let (op, value) = (*op, *value);
            let before = work.load_beside(&inst, access.field, work.out.ty(value));
            let after = work.out.binary(op.binary(), before, value);
            let after = work.rounded_for(work.component(access), after);
            work.push_beside(&inst, access.field, |access| Inst::Store(access, after));
        }));
    });
}
