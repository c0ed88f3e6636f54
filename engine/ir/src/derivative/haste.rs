//! Gates matter only beside what is not finite. So each run of plain code first goes without them, and again if that
//! came up.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::witnesses::{self, Witnesses};
use super::work::Work;
use crate::{BinaryOp, Block, Builder, Emit, Expr, Inst, Operand, Reg, UnaryOp};

/// Running some code twice over pays if it has this many more gates than results that pass through them.
const LEAST_SPARED_GATES: usize = 6;

/// Plain code, and the writes that can wait for its end.
#[derive(Default)]
struct Run {
    insts: Vec<Inst>,
    writes: Vec<Inst>,
    gates: usize,
    /// Of each register that needs a gate, how many of its uses lie outside `insts`.
    outer_uses: FxHashMap<Reg, u32>,
    /// How many of those registers have such uses.
    result_count: usize,
}

impl Run {
    fn compute(&mut self, work: &Work, uses: &[u32], inst: Inst) {
        let mut is_gated = work.is_gate(&inst);
        self.gates += usize::from(is_gated);
        inst.each_operand(|operand| {
            if let Some(outer) = operand.reg().and_then(|reg| self.outer_uses.get_mut(&reg)) {
                (*outer, is_gated) = (*outer - 1, true);
                self.result_count -= usize::from(*outer == 0);
            }
        });
        for reg in inst.results().into_iter().filter(|_| is_gated) {
            self.outer_uses.insert(reg, uses[reg.index()]);
            self.result_count += usize::from(uses[reg.index()] > 0);
        }
        self.insts.push(inst);
    }

    fn pays(&self) -> bool {
        self.gates >= self.result_count + LEAST_SPARED_GATES
    }

    fn may_write_for(&self, read: &Inst) -> bool {
        read.fields().any(|field| self.writes.iter().any(|write| write.fields().any(|other| other == field)))
    }

    fn end(&mut self, work: &mut Work, uses: &[u32]) {
        let (pays, Run { insts, writes, outer_uses, .. }) = (self.pays(), std::mem::take(self));
        let is_result = |reg: &Reg| outer_uses.get(reg).is_some_and(|&outer| outer > 0);
        let results: Vec<Reg> = insts.iter().flat_map(Inst::results).filter(is_result).collect();
        if pays && results.iter().all(|&reg| work.out.ty(reg.into()).is_float()) {
            let is_gated = |inst: &Inst| inst.results().iter().any(|reg| outer_uses.contains_key(reg));
            let (later, earlier) = insts.into_iter().partition(is_gated);
            add_both_ways(work, uses, earlier, later, results);
        } else {
            work.out.extend(insts);
        }
        work.out.extend(writes);
    }
}

pub(super) fn skip_gates(work: &mut Work, uses: &[u32], block: &mut Block) {
    work.out.open();
    let mut run = Run::default();
    for mut inst in std::mem::take(&mut block.insts) {
        inst.blocks_mut().for_each(|inner| skip_gates(work, uses, inner));
        match inst.plain() {
            Inst::Store(..) | Inst::Atomic { .. } | Inst::Reduce(..) | Inst::Visit(_) if inst.results().is_empty() => {
                run.writes.push(inst);
            }
            Inst::Let(..) | Inst::Call(_) | Inst::Visit(_) if inst.only_computes() && inst.item().is_none() => {
                // A read after writes begins something new, such as the next spring, which their values need not outlast.
                let begins_anew = inst.fields().next().is_some() && !run.writes.is_empty();
                if run.may_write_for(&inst) || begins_anew && run.pays() {
                    run.end(work, uses);
                }
                run.compute(work, uses, inst);
            }
            _ => {
                run.end(work, uses);
                work.out.push(inst);
            }
        }
    }
    run.end(work, uses);
    block.insts = work.out.close(Vec::new()).insts;
}

fn add_both_ways(work: &mut Work, uses: &[u32], mut earlier: Vec<Inst>, later: Vec<Inst>, results: Vec<Reg>) {
    let products: Products = (earlier.iter())
        .filter_map(|inst| match *inst {
            Inst::Let(reg, Expr::Binary(BinaryOp::Mul, a, b)) if uses[reg.index()] == 1 => Some((reg.into(), [a, b])),
            _ => None,
        })
        .collect();
    let (mut careful, shares) = share_magnitudes(work, later, &results);
    let Witnesses { positions, ruled_out } = witnesses::choose(work, &earlier, &careful);
    let mut hasty = careful.clone();
    let is_only_for_care = |reg: &Reg| ruled_out.contains(&(*reg).into()) && uses[reg.index()] == 1;
    careful.insts.splice(0..0, earlier.extract_if(.., |inst| inst.results().iter().any(is_only_for_care)));
    work.out.extend(earlier);
    for inst in &mut hasty.insts {
        match *inst {
            Inst::Call(ref gate) if work.is_gate(inst) => *inst = Builder::copy(gate.results[0], gate.args[1]),
            Inst::Let(reg, Expr::Select(cond, _, otherwise)) if ruled_out.contains(&cond) => {
                *inst = Builder::copy(reg, otherwise);
            }
            _ => {}
        }
    }
    let values = work.repeat_block(hasty, []);
    let is_in_doubt = may_be_unbounded(work, positions.into_iter().map(|k| values[k]).collect());
    let values = work.or_else(is_in_doubt, &values, |work| {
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

/// True if one of the values is infinite or NaN, and seldom otherwise.
fn may_be_unbounded(work: &mut Work, values: Vec<Operand>) -> Operand {
    let Some(ty) = values.iter().map(|&value| work.out.ty(value)).min() else { return Operand::FALSE };
    let mut terms: VecDeque<Operand> = values.into_iter().map(|value| work.out.convert(value, ty)).collect();
    // As a tree, since the branch waits for it, and in threes, which take one fused instruction.
    loop {
        let joined = match (terms.pop_front().expect("one is left"), terms.pop_front(), terms.pop_front()) {
            (a, Some(b), Some(c)) => {
                let product = work.mul(a, b);
                work.add(product, c)
            }
            (a, Some(b), None) => work.add(a, b),
            (total, None, _) => {
                let zero_or_nan = work.out.binary(BinaryOp::Sub, total, total);
                return work.unequal(zero_or_nan, zero_or_nan);
            }
        };
        terms.push_back(joined);
    }
}
