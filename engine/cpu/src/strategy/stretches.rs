//! Overlaps the parts of a long body that computes and writes by turns, as one that visits its springs does.
//!
//! A *stretch* is some arithmetic and the writes that follow it. It fills the processor's queue of waiting
//! instructions, so the next cannot begin until most of it is done, and each waits out its roots and quotients alone.

use rustc_hash::FxHashSet;
use vortica_ir::effects::Effects;
use vortica_ir::{BinaryOp, Expr, Function, Inst, Reg, Ty, UnaryOp};

/// Moves the head of each stretch into the middle of the arithmetic before it, if that holds at most `room` floats.
pub(super) fn overlap(function: &mut Function, room: usize) {
    let insts = &function.body.insts;
    let mut starts: Vec<usize> =
        (1..insts.len()).filter(|&k| is_write(&insts[k - 1]) && !is_write(&insts[k])).collect();
    starts.insert(0, 0);
    // One with nothing to wait for is a part of the one before.
    let ends = starts.iter().copied().skip(1).chain([insts.len()]);
    let starts: Vec<usize> = starts
        .iter()
        .zip(ends)
        .filter(|&(&start, end)| insts[start..end].iter().any(is_slow))
        .map(|it| *it.0)
        .collect();
    if starts.len() < 2 {
        return;
    }
    let (written, insts) = (Effects::of_plain(&function.body), &mut function.body.insts);
    let stretches: Vec<Vec<Inst>> = starts.into_iter().rev().map(|start| insts.split_off(start)).collect();
    let mut waiting = Vec::new();
    for stretch in stretches.into_iter().rev() {
        let unready = waiting.iter().flat_map(Inst::results).collect();
        let head = head_of(&stretch, unready, &written);
        let fits = kept_for_later(&stretch, &head, &function.types) <= room;
        let mut is_early = head.into_iter().map(|is_head| is_head && fits);
        let (early, rest): (Vec<Inst>, Vec<Inst>) = stretch.into_iter().partition(|_| is_early.next() == Some(true));
        insts.extend(waiting.drain(..waiting.iter().position(is_write).unwrap_or(0) / 2));
        insts.extend(early);
        insts.extend(std::mem::replace(&mut waiting, rest));
    }
    insts.extend(waiting);
}

fn is_write(inst: &Inst) -> bool {
    inst.written().is_some()
}

fn is_slow(inst: &Inst) -> bool {
    matches!(inst, Inst::Let(_, Expr::Unary(UnaryOp::Sqrt | UnaryOp::Rsqrt, _) | Expr::Binary(BinaryOp::Div, ..)))
}

/// Marks the first roots and quotients, with what they need, if that is nothing `unready` and nothing written.
fn head_of(stretch: &[Inst], mut unready: FxHashSet<Reg>, written: &Effects) -> Vec<bool> {
    let can_move = |inst: &Inst| {
        let mut can_move = matches!(inst, Inst::Let(..)) && inst.item().is_none();
        can_move &= !inst.fields().any(|field| written.writes_field(field));
        inst.each_operand(|operand| can_move &= operand.reg().is_none_or(|reg| !unready.contains(&reg)));
        unready.extend(inst.results().into_iter().filter(|_| !can_move || is_slow(inst)));
        can_move
    };
    let (mut head, mut needed): (Vec<bool>, FxHashSet<Reg>) =
        (stretch.iter().map(can_move).collect(), FxHashSet::default());
    for (inst, is_head) in stretch.iter().zip(&mut head).rev() {
        *is_head &= is_slow(inst) || inst.results().iter().any(|reg| needed.contains(reg));
        inst.each_operand(|operand| needed.extend(operand.reg().filter(|_| *is_head)));
    }
    head
}

/// How many floats of the head the rest needs.
fn kept_for_later(stretch: &[Inst], head: &[bool], types: &[Ty]) -> usize {
    let part = |is_head: bool| stretch.iter().zip(head).filter(move |(_, it)| **it == is_head).map(|(inst, _)| inst);
    let mut needed = FxHashSet::<Reg>::default();
    part(false).for_each(|inst| inst.each_use(&mut |operand| needed.extend(operand.reg())));
    part(true).flat_map(Inst::results).filter(|reg| needed.contains(reg) && types[reg.index()].is_float()).count()
}
