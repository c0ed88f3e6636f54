//! Gates matter only where a NaN comes up. So each run of plain code first goes without them, and again if one did.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::work::Work;
use crate::{BinaryOp, Block, Builder, Emit, Expr, Inst, Operand, Reg, UnaryOp};

/// Running some code twice over pays if it has this many more gates than results that pass through them.
const LEAST_SPARED_GATES: usize = 6;

pub(super) fn skip_gates(work: &mut Work, uses: &[u32], block: &mut Block) {
    work.out.open();
    let (mut run, mut writes): (Vec<Inst>, Vec<Inst>) = Default::default();
    for mut inst in std::mem::take(&mut block.insts) {
        inst.blocks_mut().for_each(|inner| skip_gates(work, uses, inner));
        let is_plain = matches!(inst.plain(), Inst::Let(..)) || inst.call().is_some_and(|call| call.is_pure);
        let reads_back = matches!(inst.plain(), Inst::Let(_, Expr::Item(..)))
            || inst.fields().any(|field| writes.iter().any(|write| write.fields().any(|other| other == field)));
        if matches!(inst.plain(), Inst::Store(..) | Inst::Atomic { old: None, .. } | Inst::Reduce(..)) {
            writes.push(inst);
        } else if is_plain && !reads_back {
            run.push(inst);
        } else {
            add_run(work, uses, std::mem::take(&mut run));
            work.out.extend(std::mem::take(&mut writes));
            work.out.push(inst);
        }
    }
    add_run(work, uses, run);
    work.out.extend(writes);
    block.insts = work.out.close(Vec::new()).insts;
}

fn add_run(work: &mut Work, uses: &[u32], run: Vec<Inst>) {
    let (mut gated, mut inside) = (FxHashSet::<Reg>::default(), FxHashMap::<Reg, u32>::default());
    let (later, earlier): (Vec<Inst>, Vec<Inst>) = run.iter().cloned().partition(|inst| {
        let mut is_gated = work.is_gate(inst);
        inst.each_operand(|operand| is_gated |= operand.reg().is_some_and(|reg| gated.contains(&reg)));
        gated.extend(inst.results().into_iter().filter(|_| is_gated));
        is_gated
    });
    later.iter().for_each(|inst| {
        inst.each_operand(|it| it.reg().into_iter().for_each(|reg| *inside.entry(reg).or_default() += 1))
    });
    let results: Vec<Reg> =
        later.iter().flat_map(Inst::results).filter(|reg| uses[reg.index()] > *inside.get(reg).unwrap_or(&0)).collect();
    let are_reals = results.iter().all(|&reg| work.out.ty(reg.into()).is_float());
    if !are_reals || later.iter().filter(|inst| work.is_gate(inst)).count() < results.len() + LEAST_SPARED_GATES {
        return work.out.extend(run);
    }
    let products: Products = (earlier.iter())
        .filter_map(|inst| match *inst {
            Inst::Let(reg, Expr::Binary(BinaryOp::Mul, a, b)) if uses[reg.index()] == 1 => Some((reg.into(), [a, b])),
            _ => None,
        })
        .collect();
    work.out.extend(earlier);
    let (careful, shares) = share_magnitudes(work, later, &results);
    let mut hasty = careful.clone();
    for inst in hasty.insts.iter_mut().filter(|inst| work.is_gate(inst)) {
        let gate = inst.call().expect("a gate is a call");
        *inst = Builder::copy(gate.results[0], gate.args[1]);
    }
    let values = work.repeat_block(hasty, []);
    let Some(has_nan) = may_hold_nan(work, &values) else { return };
    let values = work.or_else(has_nan, &values, |work| {
        let careful = multiply_anew(work, &products, careful);
        work.repeat_block(careful, [])
    });
    for (reg, Share { position, is_negated }) in results.into_iter().zip(shares) {
        let value = if is_negated { work.out.unary(UnaryOp::Neg, values[position]) } else { values[position] };
        work.out.push(Builder::copy(reg, value));
    }
}

/// The factors of products that have one use.
type Products = FxHashMap<Operand, [Operand; 2]>;

/// Has the gates make their own products. The hasty code's can then be fused into sums, and need not be kept.
fn multiply_anew(work: &mut Work, products: &Products, careful: Block) -> Block {
    work.out.open();
    for mut inst in careful.insts {
        if work.is_gate(&inst)
            && let Inst::Call(gate) = &mut inst
            && let Some(&[term, factor]) = products.get(&gate.args[1])
        {
            let term = work.out.unary(UnaryOp::Fence, term);
            gate.args[1] = work.mul(term, factor);
        }
        work.out.push(inst);
    }
    work.out.close(careful.yields)
}

/// A result, as one of the values that a block yields.
struct Share {
    position: usize,
    is_negated: bool,
}

/// Has results that differ only in sign yield one value, as those for the two ends of a spring do.
fn share_magnitudes(work: &mut Work, insts: Vec<Inst>, results: &[Reg]) -> (Block, Vec<Share>) {
    // Of each register: what it is made from by signs alone, the origins of the gates on the way, and its sign.
    let mut sources = FxHashMap::<Operand, (Vec<Operand>, bool)>::default();
    let source_of = |sources: &FxHashMap<_, _>, it: Operand| sources.get(&it).cloned().unwrap_or((vec![it], false));
    for inst in &insts {
        let (reg, source, origin, negates) = match *inst {
            Inst::Let(reg, Expr::Unary(UnaryOp::Neg, source)) => (reg, source, None, true),
            Inst::Let(reg, Expr::Select(Operand::TRUE, source, _)) => (reg, source, None, false),
            Inst::Call(ref gate) if work.is_gate(inst) => (gate.results[0], gate.args[1], Some(gate.args[0]), false),
            _ => continue,
        };
        let (mut path, is_negated) = source_of(&sources, source);
        path.extend(origin);
        sources.insert(reg.into(), (path, is_negated != negates));
    }
    work.out.reopen(insts);
    let (mut yields, mut positions) = (Vec::new(), FxHashMap::default());
    let share = |&reg: &Reg| {
        let (path, is_negated) = source_of(&sources, reg.into());
        let position = *positions.entry(path).or_insert_with(|| {
            yields.push(if is_negated { work.out.unary(UnaryOp::Neg, reg.into()) } else { reg.into() });
            yields.len() - 1
        });
        Share { position, is_negated }
    };
    let shares = results.iter().map(share).collect();
    (work.out.close(yields), shares)
}

/// True if one of the values is NaN, and seldom otherwise.
fn may_hold_nan(work: &mut Work, values: &[Operand]) -> Option<Operand> {
    let ty = values.iter().map(|&value| work.out.ty(value)).min()?;
    let mut terms: VecDeque<Operand> = values.iter().map(|&value| work.out.convert(value, ty)).collect();
    // As a tree, since the branch waits for it, and in threes, which take one fused instruction.
    loop {
        let joined = match (terms.pop_front()?, terms.pop_front(), terms.pop_front()) {
            (a, Some(b), Some(c)) => {
                let product = work.mul(a, b);
                work.add(product, c)
            }
            (a, Some(b), None) => work.add(a, b),
            (total, None, _) => return Some(work.unequal(total, total)),
        };
        terms.push_back(joined);
    }
}
