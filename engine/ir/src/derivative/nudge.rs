//! Derivatives through `svd` and `eigh` where two values are equal.
//!
//! The vectors then have no derivative, though a function such as `u @ diag(f(s)) @ transpose(v)` has one. So what is
//! computed from them gets a *twin*, computed from values that are moved a little apart, and takes its derivative.

use rustc_hash::FxHashMap;

use super::prepare::Tangents;
use super::work::Work;
use crate::{Block, Call, Emit, Inst, Operand, Operation, Purpose, Reg, Ty, UnaryOp};

pub(super) fn add_twins(work: &mut Work, tangents: &mut Tangents, body: &mut Block) {
    let uses = body.use_counts(work.out.types.len());
    let mut nudger = Nudger { work, tangents, uses, twins: FxHashMap::default() };
    if body.any(&mut |inst| inst.call().is_some_and(|call| nudger.values_of(call).is_some())) {
        nudger.block(body);
        nudger.join_yields(body);
    }
}

struct Nudger<'a, 'w> {
    work: &'a mut Work<'w>,
    tangents: &'a mut Tangents,
    uses: Vec<u32>,
    twins: FxHashMap<Operand, Operand>,
}

impl Nudger<'_, '_> {
    /// The positions of the values among the results, if the call is a decomposition whose vectors are used.
    fn values_of(&self, call: &Call) -> Option<std::ops::Range<usize>> {
        let values = match (self.work.module[call.callee].purpose, call.results.len()) {
            (Purpose::Operation(Operation::Svd), 10) => 4..6,
            (Purpose::Operation(Operation::Svd), 21) => 9..12,
            (Purpose::Operation(Operation::Eigh), 6) => 0..2,
            (Purpose::Operation(Operation::Eigh), 12) => 0..3,
            _ => return None,
        };
        let is_used = |(k, reg): (usize, &Reg)| !values.contains(&k) && self.uses.get(reg.index()) > Some(&0);
        call.results.iter().enumerate().any(is_used).then_some(values)
    }

    fn twin(&self, operand: Operand) -> Operand {
        self.twins.get(&operand).copied().unwrap_or(operand)
    }

    /// The operand with the derivative of its twin.
    fn joined(&mut self, operand: Operand) -> Operand {
        let Some(&twin) = self.twins.get(&operand) else { return operand };
        let reg = self.work.out.reg(self.work.out.ty(operand));
        self.work.link(reg, operand, Some(twin));
        reg.into()
    }

    fn join_yields(&mut self, block: &mut Block) {
        self.work.out.reopen(std::mem::take(&mut block.insts));
        let yields = block.yields.iter().map(|&value| self.joined(value)).collect();
        *block = self.work.out.close(yields);
    }

    fn block(&mut self, block: &mut Block) {
        self.work.out.open();
        std::mem::take(&mut block.insts).into_iter().for_each(|inst| self.inst(inst));
        block.insts = self.work.out.close(Vec::new()).insts;
    }

    fn inst(&mut self, mut inst: Inst) {
        inst.blocks_mut().for_each(|block| self.block(block));
        let (mut has_twin, is_pure) = (false, inst.only_computes());
        inst.each_operand(|operand| has_twin |= self.twins.contains_key(&operand));
        match &mut inst {
            Inst::Call(call) if let Some(values) = self.values_of(call) => return self.decomposition(call, values),
            Inst::If(branch) => {
                for k in 0..branch.results.len() {
                    let twins = [&branch.then, &branch.otherwise].map(|side| self.twin(side.yields[k]));
                    if twins != [branch.then.yields[k], branch.otherwise.yields[k]] {
                        let twin = self.work.out.reg(self.work.out.ty(twins[0]));
                        self.twins.insert(branch.results[k].into(), twin.into());
                        branch.results.push(twin);
                        branch.then.yields.push(twins[0]);
                        branch.otherwise.yields.push(twins[1]);
                    }
                }
            }
            Inst::Let(..) | Inst::Call(_) if has_twin && is_pure => {
                let mut twin = inst.clone();
                twin.each_operand_mut(|operand| *operand = self.twin(*operand));
                twin.each_definition_mut(|reg| {
                    let (old, ty) = (*reg, self.work.out.ty((*reg).into()));
                    *reg = self.work.out.reg(ty);
                    self.twins.extend(ty.is_float().then_some((Operand::Reg(old), Operand::Reg(*reg))));
                });
                self.work.out.push(twin);
            }
            _ => {
                inst.each_operand_mut(|operand| *operand = self.joined(*operand));
                inst.blocks_mut().for_each(|block| self.join_yields(block));
            }
        }
        self.work.out.push(inst);
    }

    fn decomposition(&mut self, call: &Call, values: std::ops::Range<usize>) {
        self.work.out.push(Inst::Call(call.clone().into()));
        let mut results: Vec<Operand> = call.results.iter().map(|&reg| reg.into()).collect();
        let is_falling = self.work.module[call.callee].purpose == Purpose::Operation(Operation::Svd);
        spread(self.work, &mut results[values], is_falling);
        let args: Vec<Operand> = call.args.iter().map(|&arg| self.twin(arg)).collect();
        let twins: Vec<Reg> = results.iter().map(|&result| self.work.out.reg(self.work.out.ty(result))).collect();
        self.tangents.link(self.work, call.callee, &args, &results, &twins);
        self.twins
            .extend(call.results.iter().zip(twins).map(|(&result, twin)| (Operand::Reg(result), Operand::Reg(twin))));
    }
}

/// Leaves between sorted values a gap at which the error of a difference is about that of its rounding.
fn spread(work: &mut Work, values: &mut [Operand], is_falling: bool) {
    let (zero, epsilon) =
        (work.zero(values[0]), if work.out.ty(values[0]) == Ty::F32 { f32::EPSILON.into() } else { f64::EPSILON });
    let ends = [values[0], values[values.len() - 1]].map(|end| work.out.unary(UnaryOp::Abs, end));
    let size = work.greatest(ends[0], ends[1]);
    let is_zero = work.equal(size, zero);
    let size = work.out.select(is_zero, work.out.number_like(zero, 1.0), size);
    let (least, given) = (work.mul(size, work.out.number_like(zero, epsilon.sqrt())), values.to_vec());
    for (k, pair) in given.windows(2).enumerate() {
        let gap = work.sub(pair[0], pair[1]);
        let gap = work.out.unary(UnaryOp::Abs, gap);
        let lack = work.sub(least, gap);
        let lack = work.greatest(lack, zero);
        for (position, value) in values.iter_mut().enumerate() {
            let share =
                work.mul(lack, work.out.number_like(zero, if (position <= k) == is_falling { 0.5 } else { -0.5 }));
            *value = work.add(*value, share);
        }
    }
}
