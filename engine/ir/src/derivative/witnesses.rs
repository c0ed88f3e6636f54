//! Chooses a few results of code without gates. If those are finite, no gate would have changed anything.
//!
//! A sum or a product is finite only if all that went into it is. A gate has nothing to do if its product is finite, or
//! if all the factors that its origin is multiplied by are. Nor has a test for a kink, if a finite quotient shows that
//! its divisor is not zero.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::work::Work;
use crate::{BinaryOp, Block, Expr, Inst, Operand, UnaryOp};

/// How many steps back from a gate its origin is looked for.
const MAX_STEPS_TO_ORIGIN: u32 = 6;

#[derive(Clone, Copy)]
enum Step {
    /// But for its sign or its width.
    Same(Operand),
    Sum(Operand, Operand),
    Product(Operand, Operand),
    Quotient(Operand, Operand),
    Gate {
        origin: Operand,
        product: Operand,
    },
}

#[derive(Default)]
struct Evidence<'a> {
    steps: FxHashMap<Operand, Step>,
    /// What comes after a gate, with the length of the longest way there.
    gated: FxHashMap<Operand, (&'a Inst, u32)>,
    finite: FxHashSet<Operand>,
    /// Of finite quotients.
    divisors: FxHashSet<Operand>,
}

pub(super) struct Witnesses {
    /// Among the yields.
    pub positions: Vec<usize>,
    /// The conditions of gated selects that are false if those are finite.
    pub ruled_out: FxHashSet<Operand>,
}

/// Of one run of code. `gated` holds its gates and what follows from them, and `earlier` the rest.
pub(super) fn choose(work: &Work, earlier: &[Inst], gated: &Block) -> Witnesses {
    let steps = earlier.iter().chain(&gated.insts).filter_map(|inst| step_of(work, inst)).collect();
    let mut evidence = Evidence { steps, ..Evidence::default() };
    for inst in &gated.insts {
        let mut depth = 0;
        inst.each_operand(|operand| depth = depth.max(evidence.depth(operand)));
        evidence.gated.extend(inst.results().into_iter().map(|reg| (reg.into(), (inst, depth + 1))));
    }
    // The deepest has the most behind it.
    let mut positions: Vec<usize> = (0..gated.yields.len()).collect();
    positions.sort_by_key(|&k| Reverse(evidence.depth(gated.yields[k])));
    positions.retain(|&k| {
        let is_needed = !evidence.vouches_for(gated.yields[k]);
        if is_needed {
            evidence.take_as_finite(gated.yields[k]);
        }
        is_needed
    });
    Witnesses { positions, ruled_out: ruled_out(work, earlier, gated, &evidence.divisors) }
}

fn ruled_out(work: &Work, earlier: &[Inst], gated: &Block, divisors: &FxHashSet<Operand>) -> FxHashSet<Operand> {
    let test_for_zero = |inst: &Inst| match *inst {
        Inst::Let(reg, Expr::Binary(BinaryOp::Eq, a, b)) if divisors.contains(&a) && b == work.zero(a) => Some(reg),
        _ => None,
    };
    let tests: FxHashSet<Operand> = earlier.iter().filter_map(test_for_zero).map(Operand::Reg).collect();
    let condition = |inst: &Inst| if let Inst::Let(_, Expr::Select(cond, ..)) = *inst { Some(cond) } else { None };
    gated.insts.iter().filter_map(condition).filter(|cond| tests.contains(cond)).collect()
}

fn step_of(work: &Work, inst: &Inst) -> Option<(Operand, Step)> {
    use {BinaryOp::*, UnaryOp::*};
    let (reg, step) = match *inst {
        Inst::Let(reg, Expr::Unary(Neg | Fence | Convert(_), a) | Expr::Select(Operand::TRUE, a, _)) => {
            (reg, Step::Same(a))
        }
        Inst::Let(reg, Expr::Binary(Add | Sub, a, b)) => (reg, Step::Sum(a, b)),
        Inst::Let(reg, Expr::Binary(Mul, a, b)) => (reg, Step::Product(a, b)),
        Inst::Let(reg, Expr::Binary(Div, a, b)) => (reg, Step::Quotient(a, b)),
        Inst::Call(ref gate) if work.is_gate(inst) => {
            (gate.results[0], Step::Gate { origin: gate.args[0], product: gate.args[1] })
        }
        _ => return None,
    };
    work.out.ty(reg.into()).is_float().then_some((reg.into(), step))
}

impl Evidence<'_> {
    fn depth(&self, value: Operand) -> u32 {
        self.gated.get(&value).map_or(0, |&(_, depth)| depth)
    }

    fn is_finite(&self, value: Operand) -> bool {
        value.constant().map_or(self.finite.contains(&value), |constant| constant.as_f64().is_finite())
    }

    fn take_as_finite(&mut self, value: Operand) {
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            match self.finite.insert(value).then(|| self.steps.get(&value)).flatten() {
                Some(&(Step::Same(a) | Step::Gate { product: a, .. })) => pending.push(a),
                Some(&(Step::Sum(a, b) | Step::Product(a, b))) => pending.extend([a, b]),
                Some(&Step::Quotient(dividend, divisor)) => {
                    pending.push(dividend);
                    self.divisors.insert(divisor);
                }
                None => {}
            }
        }
    }

    /// Whether the value is known to be what it would be with gates.
    fn vouches_for(&self, value: Operand) -> bool {
        let (mut pending, mut seen) = (vec![value], FxHashSet::default());
        while let Some(value) = pending.pop() {
            let Some((inst, _)) = self.gated.get(&value).filter(|_| !self.is_finite(value) && seen.insert(value))
            else {
                continue;
            };
            if let Some(&Step::Gate { origin, product }) = self.steps.get(&value)
                && !self.is_finite(product)
                && !self.vanishes_with(origin, product, MAX_STEPS_TO_ORIGIN)
            {
                return false;
            }
            inst.each_operand(|operand| pending.push(operand));
        }
        true
    }

    /// Whether the value is known to be zero if `origin` is.
    fn vanishes_with(&self, origin: Operand, value: Operand, steps_left: u32) -> bool {
        let vanishes = |value| steps_left > 0 && self.vanishes_with(origin, value, steps_left - 1);
        value == origin
            || match self.steps.get(&value) {
                Some(&Step::Same(a)) => vanishes(a),
                Some(&Step::Sum(a, b)) => vanishes(a) && vanishes(b),
                Some(&Step::Product(a, b)) => self.is_finite(b) && vanishes(a) || self.is_finite(a) && vanishes(b),
                Some(Step::Quotient(..) | Step::Gate { .. }) | None => false,
            }
    }
}
