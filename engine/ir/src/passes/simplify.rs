//! Rebuilds a function in one forward walk: folds constants, shares repeated expressions and loads, drops checks and
//! branches that intervals decide, unrolls short loops, and flattens short branches into selects.

use rustc_hash::FxHashMap;

use super::Interval;
use super::facts::Facts;
use crate::cost::ACCESS_SIZE;
use crate::effects::Reach;
use crate::{
    Access, Axis, BinaryOp, Block, Carried, Expr, FieldId, Forall, Function, If, Index, Input, Inst, Loop, Operand,
    ReduceOp, Reduction, Reg, Selected, Ty,
};

const MAX_UNROLLED_PASSES: i64 = 32;
/// In instructions, before they are simplified.
const MAX_UNROLLED_SIZE: u64 = 8192;
/// A long loop with a body up to this size does several passes at a time, to spend less on counting them.
const MAX_TIGHT_SIZE: usize = 40;
const GROUPED_PASSES: i64 = 4;
const MAX_FLATTENED_SIZE: usize = 12;
/// For each component of a field; more would make looking one up slow.
const MAX_REMEMBERED_LOADS: usize = 128;

/// `known` bounds the first parameters.
pub(super) fn simplify(function: &Function, known: &[Interval], is_for_codegen: bool) -> Function {
    let mut simplifier = Simplifier {
        types: &function.types,
        renamed: vec![Operand::FALSE; function.types.len()],
        facts: Facts::default(),
        memory: Memory::default(),
    };
    simplifier.facts.is_for_codegen = is_for_codegen;
    for param in 0..function.params {
        simplifier.rename(Reg(param), known.get(param as usize).copied());
    }
    let yields = simplifier.inline(&function.body);
    simplifier.facts.out.finish(function.params, yields)
}

/// The values that loads and inputs are known to give.
#[derive(Clone, Default)]
struct Memory {
    elements: FxHashMap<(FieldId, u32), Vec<(Index, Operand)>>,
    inputs: FxHashMap<Input, Operand>,
}

impl Memory {
    fn get(&self, access: &Access) -> Option<Operand> {
        let known = self.elements.get(&(access.field, access.component))?;
        known.iter().find(|(index, _)| *index == access.index).map(|&(_, value)| value)
    }

    fn remember(&mut self, access: &Access, value: Operand) {
        let known = self.elements.entry((access.field, access.component)).or_default();
        if known.len() < MAX_REMEMBERED_LOADS {
            known.push((access.index.clone(), value));
        }
    }

    /// Forgets what `inst`, apart from the blocks in it, may change.
    fn clobber(&mut self, inst: &Inst) {
        if inst.call().is_some_and(|call| !call.is_pure) {
            self.elements.clear();
        }
        for reach in inst.writes() {
            match reach {
                Reach::Scalars(field, components) => {
                    components.iter().for_each(|&component| drop(self.elements.remove(&(field, component))));
                }
                Reach::Field(field) => self.elements.retain(|(other, _), _| *other != field),
                // An inactive cell holds zeros, so activating it changes no value.
                Reach::Cells(_) => {}
                Reach::Tree(_) => self.elements.clear(),
                Reach::Everything => *self = Memory::default(),
            }
        }
    }

    fn clobber_all(&mut self, block: &Block) {
        block.walk(&mut |inst| self.clobber(inst));
    }
}

struct Simplifier<'a> {
    types: &'a [Ty],
    /// What stands for each old register in the new function.
    renamed: Vec<Operand>,
    facts: Facts,
    memory: Memory,
}

impl Simplifier<'_> {
    fn get(&self, operand: Operand) -> Operand {
        operand.reg().map_or(operand, |reg| self.facts.settled(self.renamed[reg.index()]))
    }

    fn get_all(&self, operands: &[Operand]) -> Vec<Operand> {
        operands.iter().map(|&operand| self.get(operand)).collect()
    }

    fn rename(&mut self, old: Reg, interval: Option<Interval>) -> Reg {
        let new = self.facts.reg(self.types[old.index()], interval);
        self.renamed[old.index()] = new.into();
        new
    }

    fn alias(&mut self, old: impl IntoIterator<Item = Reg>, values: &[Operand]) {
        old.into_iter().zip(values).for_each(|(reg, &value)| self.renamed[reg.index()] = value);
    }

    /// Adds the block's instructions to the current one, and returns what it yields.
    fn inline(&mut self, block: &Block) -> Vec<Operand> {
        block.insts.iter().for_each(|inst| self.inst(inst));
        self.get_all(&block.yields)
    }

    /// A block of its own, in which `cond` is `truth`.
    fn guarded(&mut self, block: &Block, cond: Operand, truth: bool) -> Block {
        let (mark, memory) = (self.facts.mark(), self.memory.clone());
        self.facts.assume(cond, truth);
        self.facts.out.open();
        let yields = self.inline(block);
        self.facts.forget_since(mark);
        self.memory = memory;
        self.facts.out.close(yields)
    }

    fn inst(&mut self, inst: &Inst) {
        match inst {
            Inst::Let(reg, expr) => self.renamed[reg.index()] = self.expr(self.types[reg.index()], expr),
            Inst::Selected(selected) => self.selected(selected),
            Inst::If(branch) => self.branch(branch),
            Inst::Loop(repeat) => self.repeat(repeat),
            Inst::Forall(forall) => self.forall(forall),
            Inst::Check { holds, .. } if self.get(*holds) == Operand::TRUE => {}
            _ => self.effect(inst.clone()),
        }
    }

    fn selected(&mut self, selected: &Selected) {
        let Some(position) = self.get(selected.selector).integer() else {
            return self.effect(Inst::Selected(Box::new(selected.clone())));
        };
        // One that is out of range comes after a check that fails.
        let component = *selected.components.get(position as usize).unwrap_or(&selected.components[0]);
        let mut plain = selected.inst.clone();
        plain.access_mut().expect("verified to be an access").component = component;
        self.inst(&plain);
    }

    fn effect(&mut self, mut inst: Inst) {
        inst.each_operand_mut(|operand| *operand = self.get(*operand));
        inst.each_definition_mut(|reg| *reg = self.rename(*reg, None));
        self.memory.clobber(&inst);
        match &inst {
            Inst::Store(access, value) => self.memory.remember(access, *value),
            Inst::Check { holds, .. } => self.facts.assume(*holds, true),
            _ => {}
        }
        self.facts.out.push(inst);
    }

    fn expr(&mut self, ty: Ty, expr: &Expr) -> Operand {
        match *expr {
            Expr::Unary(op, a) => self.facts.unary(op, self.get(a)),
            Expr::Binary(op, a, b) => self.facts.binary(op, self.get(a), self.get(b)),
            Expr::Select(cond, a, b) => self.facts.select(self.get(cond), self.get(a), self.get(b)),
            Expr::Pick(index, ref options) => self.facts.pick(self.get(index), self.get_all(options)),
            Expr::Load(ref access) => {
                let access = Access { index: access.index.iter().map(|&index| self.get(index)).collect(), ..*access };
                self.memory.get(&access).unwrap_or_else(|| {
                    let value = self.read(ty, Expr::Load(access.clone()));
                    self.memory.remember(&access, value);
                    value
                })
            }
            Expr::Input(input) => self.memory.inputs.get(&input).copied().unwrap_or_else(|| {
                let value = self.read(ty, expr.clone());
                self.memory.inputs.insert(input, value);
                value
            }),
            Expr::Item(array, index) => self.read(ty, Expr::Item(self.get(array), self.get(index))),
            Expr::Fetch(_) => self.read(ty, expr.clone()),
        }
    }

    fn read(&mut self, ty: Ty, expr: Expr) -> Operand {
        let reg = self.facts.reg(ty, None);
        self.facts.out.push(Inst::Let(reg, expr));
        reg.into()
    }

    fn branch(&mut self, branch: &If) {
        let cond = self.get(branch.cond);
        if let Operand::Const(truth) = cond {
            let values = self.inline(if truth.is_true() { &branch.then } else { &branch.otherwise });
            return self.alias(branch.results.iter().copied(), &values);
        }
        let mut then = self.guarded(&branch.then, cond, true);
        let mut otherwise = self.guarded(&branch.otherwise, cond, false);
        let pairs: Vec<_> = then.yields.drain(..).zip(otherwise.yields.drain(..)).collect();
        let is_pure = |inst: &Inst| matches!(inst, Inst::Let(_, expr) if expr.is_pure());
        if then.insts.len() + otherwise.insts.len() <= MAX_FLATTENED_SIZE
            && then.insts.iter().chain(&otherwise.insts).all(is_pure)
        {
            self.facts.out.extend(then.insts);
            self.facts.out.extend(otherwise.insts);
            let values: Vec<_> = pairs.into_iter().map(|(a, b)| self.facts.select(cond, a, b)).collect();
            return self.alias(branch.results.iter().copied(), &values);
        }
        let mut results = Vec::new();
        for (&old, (a, b)) in branch.results.iter().zip(pairs) {
            if a == b || (a.constant().is_some() && b.constant().is_some()) {
                self.renamed[old.index()] = self.facts.select(cond, a, b);
            } else {
                results.push(self.rename(old, Some(self.facts.interval(a).union(self.facts.interval(b)))));
                then.yields.push(a);
                otherwise.yields.push(b);
            }
        }
        self.memory.clobber_all(&then);
        self.memory.clobber_all(&otherwise);
        self.facts.out.push(Inst::If(Box::new(If { cond, then, otherwise, results })));
    }

    fn repeat(&mut self, repeat: &Loop) {
        let count = repeat.count.map(|count| self.get(count));
        let mut values: Vec<_> = repeat.carried.iter().map(|carried| self.get(carried.init)).collect();
        match count.and_then(Operand::integer).filter(|_| repeat.is_counted()) {
            Some(passes) if passes <= 1 || unrolled_size(repeat, passes).is_some() => {
                self.unroll(repeat, 0.into(), passes, &mut values);
            }
            Some(passes) if self.facts.is_for_codegen && passes > MAX_UNROLLED_PASSES && is_tight(repeat) => {
                let (groups, rest) = (passes / GROUPED_PASSES, passes % GROUPED_PASSES);
                self.keep_loop(repeat, Some((groups as i32).into()), GROUPED_PASSES, &mut values);
                self.unroll(repeat, ((passes - rest) as i32).into(), rest, &mut values);
            }
            _ => self.keep_loop(repeat, count, 1, &mut values),
        }
        self.alias(repeat.carried.iter().map(|carried| carried.result), &values);
    }

    /// Inlines some passes. Takes the carried variables' `values` before them, and leaves those after.
    fn unroll(&mut self, repeat: &Loop, first: Operand, passes: i64, values: &mut Vec<Operand>) {
        for pass in 0..passes {
            self.renamed[repeat.counter.index()] = self.facts.binary(BinaryOp::Add, first, (pass as i32).into());
            self.alias(repeat.carried.iter().map(|carried| carried.param), values);
            *values = self.inline(&repeat.body);
        }
    }

    /// A loop of `count` passes, each of which does `grouped` of the old ones. It treats `values` as `unroll` does.
    fn keep_loop(&mut self, repeat: &Loop, count: Option<Operand>, grouped: i64, values: &mut [Operand]) {
        self.memory.clobber_all(&repeat.header);
        self.memory.clobber_all(&repeat.body);
        let (mark, memory) = (self.facts.mark(), self.memory.clone());
        let most = count.map(|count| self.facts.interval(count).high.max(1));
        let counter = self.rename(repeat.counter, most.map(|most| Interval::new(0, most - 1)));
        let (mut carried, mut changing, mut during) = (Vec::new(), Vec::new(), values.to_vec());
        for (k, (old, &next)) in repeat.carried.iter().zip(&repeat.body.yields).enumerate() {
            if next != old.param.into() && (next != values[k] || next.constant().is_none()) {
                let [param, result] = [(); 2].map(|()| self.facts.reg(self.types[old.param.index()], None));
                carried.push(Carried { init: values[k], param, result });
                changing.push(k);
                (during[k], values[k]) = (param.into(), result.into());
            }
        }
        self.alias(repeat.carried.iter().map(|carried| carried.param), &during);
        self.facts.out.open();
        let cond = self.inline(&repeat.header);
        self.facts.assume(cond[0], true);
        for (&k, new) in changing.iter().zip(&carried) {
            if let Some(step) = constant_step(repeat, k, self.types) {
                self.facts.bound_passes(counter, new, step * grouped);
            }
        }
        let header = self.facts.out.close(cond);
        self.facts.out.open();
        let first = self.facts.binary(BinaryOp::Mul, counter.into(), (grouped as i32).into());
        self.unroll(repeat, first, grouped, &mut during);
        let body = self.facts.out.close(changing.into_iter().map(|k| during[k]).collect());
        self.facts.forget_since(mark);
        self.memory = memory;
        self.facts.out.push(Inst::Loop(Box::new(Loop { counter, count, carried, header, body })));
    }

    /// Of a sum of integers, where each iteration adds its terms at most once.
    fn interval_of_sum(&self, body: &Block, reduction: &Reduction, iterations: i64) -> Option<Interval> {
        (reduction.op == ReduceOp::Add && self.types[reduction.total.index()].is_integer()).then_some(())?;
        let adds = |inst: &Inst| matches!(inst, Inst::Reduce(id, _) if *id == reduction.id);
        (!body.any(&mut |inst| matches!(inst, Inst::Loop(_)) && inst.any(&mut |inst| adds(inst)))).then_some(())?;
        let mut each = Interval::point(0);
        body.walk(&mut |inst| {
            if let (&Inst::Reduce(_, term), true) = (inst, adds(inst)) {
                let term = self.facts.interval(term);
                each = Interval::new(each.low + term.low.min(0), each.high + term.high.max(0));
            }
        });
        Some(Interval::new(each.low.checked_mul(iterations)?, each.high.checked_mul(iterations)?))
    }

    fn forall(&mut self, forall: &Forall) {
        let mut axes = Vec::new();
        for axis in &forall.axes {
            let count = self.get(axis.count);
            let last = self.facts.interval(count).high.max(1) - 1;
            axes.push(Axis { index: self.rename(axis.index, Some(Interval::new(0, last))), count });
        }
        self.memory.clobber_all(&forall.body);
        let body = self.guarded(&forall.body, Operand::TRUE, true);
        let iterations =
            axes.iter().map(|axis| self.facts.interval(axis.count).high.max(0)).fold(1, i64::saturating_mul);
        let renamed = |reduction: &Reduction| {
            let interval = self.interval_of_sum(&body, reduction, iterations);
            Reduction { total: self.rename(reduction.total, interval), ..*reduction }
        };
        let reductions = forall.reductions.iter().map(renamed).collect();
        self.facts.out.push(Inst::Forall(Box::new(Forall { axes, reductions, body, ..*forall })));
    }
}

/// What each pass adds to the `k`th carried variable, if that is an integer constant.
fn constant_step(repeat: &Loop, k: usize, types: &[Ty]) -> Option<i64> {
    let (param, next) = (repeat.carried[k].param, repeat.body.yields[k].reg()?);
    repeat.body.insts.iter().filter(|_| types[param.index()].is_integer()).find_map(|inst| match *inst {
        Inst::Let(reg, Expr::Binary(BinaryOp::Add, base, step)) if reg == next && base == param.into() => {
            step.integer()
        }
        _ => None,
    })
}

/// The size of the loop when it and all loops in it are unrolled, if that is worth doing.
fn unrolled_size(repeat: &Loop, passes: i64) -> Option<u64> {
    fn size(block: &Block) -> Option<u64> {
        let sizes = block.insts.iter().map(|inst| match inst {
            Inst::Loop(inner) if inner.is_counted() => unrolled_size(inner, inner.count?.integer()?),
            Inst::Loop(_)
            | Inst::Forall(_)
            | Inst::Swap(..)
            | Inst::Reserve { .. }
            | Inst::Solve(_)
            | Inst::Drive(_) => None,
            Inst::Call(call) if !call.is_pure => None,
            Inst::Sparse(sparse) if sparse.op.frees() => None,
            Inst::Sparse(_) => Some(4 * ACCESS_SIZE),
            Inst::Let(_, Expr::Pick(_, items)) | Inst::Array(_, items) => Some(1 + items.len() as u64 / 8),
            _ if inst.access().is_some() => Some(ACCESS_SIZE),
            _ => inst.blocks().map(size).chain([Some(1)]).sum(),
        });
        sizes.sum()
    }
    (passes <= MAX_UNROLLED_PASSES).then_some(())?;
    Some(size(&repeat.body)?.max(1) * passes.max(0) as u64).filter(|&size| size <= MAX_UNROLLED_SIZE)
}

fn is_tight(repeat: &Loop) -> bool {
    repeat.body.insts.len() <= MAX_TIGHT_SIZE && repeat.body.insts.iter().all(|inst| inst.blocks().next().is_none())
}
