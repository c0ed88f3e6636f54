//! Sums in a register what one iteration adds to one float, and updates that once.
//!
//! That also spares a wait: a vector that overlaps the last one stored only in part cannot be loaded at once.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use vortica_ir::plan::Kernel;
use vortica_ir::{Access, BinaryOp, Block, Builder, Const, FieldId, Function, If, Inst, Operand, ReduceOp};

struct Sum {
    access: Access,
    value: Operand,
    /// Of its terms. Only a term that is added shows that the index is inside the field.
    conditions: Vec<Operand>,
}

/// Takes at most `room` registers, and says whether it changed anything.
pub(super) fn join(kernel: &Kernel, function: &mut Function, room: usize) -> bool {
    let mut sums = repeated(kernel, &function.body);
    sums.truncate(room);
    if sums.is_empty() {
        return false;
    }
    let mut out = Builder::with_types(std::mem::take(&mut function.types));
    out.open();
    for inst in std::mem::take(&mut function.body.insts) {
        match inst {
            Inst::If(branch) => join_in_branch(&mut out, &mut sums, *branch),
            inst => add_or_keep(&mut out, &mut sums, inst, Operand::TRUE),
        }
    }
    for group in sums.chunk_by(|a, b| a.conditions == b.conditions) {
        let is_due = group[0].conditions.iter().fold(Operand::FALSE, |any, &it| out.binary(BinaryOp::Or, any, it));
        let update =
            |sum: &Sum| Inst::Atomic { op: ReduceOp::Add, access: sum.access.clone(), value: sum.value, old: None };
        out.branch(is_due, Block { insts: group.iter().map(update).collect(), yields: Vec::new() }, Block::default());
    }
    function.body.insts = out.close(Vec::new()).insts;
    function.types = out.types;
    true
}

fn addition(inst: &Inst) -> Option<(&Access, Operand)> {
    let Inst::Atomic { op: ReduceOp::Add, access, value, old: None } = inst else { return None };
    Some((access, *value))
}

/// An empty sum for each float that several of the body's instructions or branches add to, the most used first.
fn repeated(kernel: &Kernel, body: &Block) -> Vec<Sum> {
    let mut watched = FxHashSet::<FieldId>::default();
    body.walk(&mut |inst| watched.extend(inst.fields().filter(|_| addition(inst).is_none())));
    let (mut places, mut order) = (FxHashMap::<&Access, FxHashSet<usize>>::default(), Vec::new());
    for (position, inst) in body.insts.iter().enumerate() {
        let parts = if let Inst::If(branch) = inst { &branch.then.insts[..] } else { std::slice::from_ref(inst) };
        for (access, _) in parts.iter().filter_map(addition).filter(|(access, _)| !watched.contains(&access.field)) {
            order.extend(Some(access).filter(|access| !places.contains_key(access)));
            places.entry(access).or_default().insert(position);
        }
    }
    order.retain(|access| places[access].len() > 1);
    order.sort_by_key(|access| Reverse(places[access].len()));
    let empty = |access: &Access| {
        let component = kernel.fields[access.field.index()].components[access.component as usize];
        // Adding a negative zero changes no float.
        (component.ty.is_float() && component.small.is_none()).then(|| Sum {
            access: access.clone(),
            value: Const::number(component.ty, -0.0).into(),
            conditions: Vec::new(),
        })
    };
    order.into_iter().filter_map(empty).collect()
}

fn add_or_keep(out: &mut Builder, sums: &mut [Sum], inst: Inst, condition: Operand) {
    let term =
        addition(&inst).and_then(|(access, term)| Some((sums.iter_mut().find(|it| it.access == *access)?, term)));
    let Some((sum, term)) = term else { return out.push(inst) };
    sum.value = if sum.conditions.is_empty() { term } else { out.binary(BinaryOp::Add, sum.value, term) };
    sum.conditions.push(condition);
}

fn join_in_branch(out: &mut Builder, sums: &mut [Sum], mut branch: If) {
    let before: Vec<(Operand, usize)> = sums.iter().map(|sum| (sum.value, sum.conditions.len())).collect();
    out.open();
    branch.then.insts.into_iter().for_each(|inst| add_or_keep(out, sums, inst, branch.cond));
    branch.then = out.close(branch.then.yields);
    for (sum, (old, _)) in sums.iter_mut().zip(before).filter(|(sum, (_, terms))| sum.conditions.len() > *terms) {
        let result = out.reg(out.ty(old));
        branch.then.yields.push(std::mem::replace(&mut sum.value, result.into()));
        branch.otherwise.yields.push(old);
        branch.results.push(result);
    }
    out.push(Inst::If(Box::new(branch)));
}
