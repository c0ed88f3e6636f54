//! Joins neighbouring `forall`s over the same counts, when no iteration can see the difference.

use crate::effects::Effects;
use crate::ownership::Ownership;
use crate::{Forall, Function, Inst, Operand, ReductionId, cost};

/// Past this many instructions, one more launch costs less than compiling a longer one.
const MAX_FUSED_SIZE: usize = 2000;

pub(super) fn fuse(function: &mut Function) {
    let registers = function.types.len();
    function.body.rewrite(&mut |inst, out| {
        if let Inst::Forall(second) = &inst
            && let Some(at) = out.iter().rposition(|inst| !is_movable(inst))
            && let Inst::Forall(first) = &out[at]
            && !out[at + 1..].iter().chain([&inst]).any(|later| uses_totals(later, first))
            && let Some(both) = join(first, second, registers)
        {
            out.remove(at);
            return out.push(Inst::Forall(Box::new(both)));
        }
        out.push(inst);
    });
}

/// Whether a `forall` can be moved past it.
fn is_movable(inst: &Inst) -> bool {
    matches!(inst, Inst::Let(..)) && inst.effects().next().is_none()
}

fn uses_totals(inst: &Inst, forall: &Forall) -> bool {
    let mut used = false;
    inst.each_use(&mut |operand| used |= forall.reductions.iter().any(|reduction| operand == reduction.total.into()));
    used
}

fn join(first: &Forall, second: &Forall, registers: usize) -> Option<Forall> {
    let stays_apart = |forall: &Forall| {
        let is_ordered = &mut |inst: &Inst| matches!(inst, Inst::Print { .. } | Inst::Sparse(_) | Inst::Forall(_));
        forall.over.is_some() || forall.body.any(is_ordered)
    };
    let too_long = cost::size(&first.body) + cost::size(&second.body) > MAX_FUSED_SIZE;
    if first.counts() != second.counts() || stays_apart(first) || stays_apart(second) || too_long {
        return None;
    }
    let mut second = second.clone();
    second.body.each_use_mut(&mut |operand| {
        if let Some(axis) = second.axes.iter().position(|axis| *operand == Operand::Reg(axis.index)) {
            *operand = first.axes[axis].index.into();
        }
    });
    let next_id = first.reductions.iter().map(|reduction| reduction.id.0 + 1).max().unwrap_or(0);
    let renumber = |id: &mut ReductionId| id.0 += next_id;
    second.reductions.iter_mut().for_each(|reduction| renumber(&mut reduction.id));
    second.body.walk_mut(&mut |inst| {
        if let Inst::Reduce(id, _) = inst {
            renumber(id);
        }
    });
    let mut both = first.clone();
    both.body.insts.extend(second.body.insts.iter().cloned());
    both.reductions.extend(&second.reductions);
    let ownership = Ownership::new(&both.axes, &both.body, registers);
    let (earlier, later) = (Effects::of_plain(&first.body), Effects::of_plain(&second.body));
    let is_unseen = earlier.contested_fields(&later).all(|field| ownership.accesses_are_private(field));
    is_unseen.then_some(both)
}
