//! Forward mode: each active value is followed by its tangent. It saves nothing.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::activity::Activity;
use super::memory::{Memory, reserved};
use super::terms::{Term, inputs};
use super::work::Work;
use super::{Request, Rule};
use crate::{
    Block, Call, Carried, Emit, Expr, FieldId, Inst, Operand, Purpose, ReduceOp, Reduction, ReductionId, Reg, SparseOp,
};

/// The body yields the value, the directions, and what escapes. The result yields the tangents in place of the first two.
pub(super) fn tangents(work: &mut Work, request: &Request, mut body: Block, activity: Activity) -> Block {
    let seeds = request.seeds.len();
    let escaping = body.yields.split_off(request.values + request.directions * seeds);
    let (directions, mut tangents) = (body.yields.split_off(request.values), Vec::new());
    // What one direction adds is not active, so the next leaves it alone.
    for direction in 0..request.directions {
        let given = (0..).map(Reg).zip(&directions[direction * seeds..][..seeds]);
        let terms = given.filter(|(_, it)| **it != work.zero(**it)).map(|(seed, &it)| (seed, it.into())).collect();
        let fields = activity.fields().into_iter().map(|it| (it, work.derivative_field(it, "tangent"))).collect();
        let (arrays, reductions) = Default::default();
        let mut forward = Forward { work, activity: &activity, terms, fields, arrays, reductions };
        forward.work.out.open();
        forward.begin(request);
        body.insts.into_iter().for_each(|inst| forward.inst(inst));
        tangents.extend(body.yields.iter().map(|&value| forward.tangent(value)));
        match request.field.map(|[value, result]| (forward.fields.get(&value), result)) {
            Some((Some(&tangent), result)) => work.copy_field(result, tangent, result),
            Some((None, result)) => work.fill_with_zeros(result, result),
            None => {}
        }
        body = work.out.close(body.yields);
    }
    Block { yields: [tangents, escaping].concat(), ..body }
}

struct Forward<'a, 'w> {
    work: &'a mut Work<'w>,
    activity: &'a Activity,
    /// What is not here is zero.
    terms: FxHashMap<Reg, Term>,
    fields: BTreeMap<FieldId, FieldId>,
    arrays: FxHashMap<Operand, Reg>,
    /// Of the `forall` being walked.
    reductions: FxHashMap<ReductionId, ReductionId>,
}

impl Forward<'_, '_> {
    fn begin(&mut self, request: &Request) {
        for (&field, &tangent) in &self.fields {
            match request.variables.iter().filter_map(|it| it.field).find(|pair| pair[0] == field) {
                Some([_, direction]) => self.work.fill(tangent, field, |work, index| {
                    let (element, zeros) = (work.load_element(direction, index), work.zero_element(tangent));
                    let is_stored = work.is_stored(field, index);
                    work.or_else(is_stored, &zeros, |_| element)
                }),
                None => self.work.fill_with_zeros(tangent, field),
            }
        }
    }

    fn term(&self, operand: Operand) -> Option<Term> {
        self.terms.get(&operand.reg()?).copied()
    }

    fn tangent(&mut self, operand: Operand) -> Operand {
        self.term(operand).map_or(self.work.zero(operand), |term| self.work.value(term))
    }

    /// A register for the tangent of another.
    fn companion(&mut self, reg: Reg) -> Reg {
        let tangent = self.work.out.reg(self.work.out.ty(reg.into()));
        self.terms.insert(reg, Operand::Reg(tangent).into());
        tangent
    }

    /// It then also yields the tangents of its yields at those positions.
    fn block(&mut self, block: &mut Block, positions: &[usize]) {
        let Block { insts, mut yields } = std::mem::take(block);
        self.work.out.open();
        insts.into_iter().for_each(|inst| self.inst(inst));
        let tangents: Vec<Operand> = positions.iter().map(|&k| self.tangent(yields[k])).collect();
        yields.extend(tangents);
        *block = self.work.out.close(yields);
    }

    fn inst(&mut self, mut inst: Inst) {
        let results = inst.results();
        let active: Vec<usize> = (0..results.len()).filter(|&k| self.activity.has(results[k])).collect();
        match &mut inst {
            Inst::If(branch) => {
                [&mut branch.then, &mut branch.otherwise].into_iter().for_each(|side| self.block(side, &active));
                branch.results.extend(active.iter().map(|&k| self.companion(results[k])));
            }
            Inst::Loop(repeat) => {
                for &k in &active {
                    let Carried { init, param, result } = repeat.carried[k];
                    let init = self.tangent(init);
                    repeat.carried.push(Carried { init, param: self.companion(param), result: self.companion(result) });
                }
                self.block(&mut repeat.body, &active);
            }
            Inst::Forall(forall) => {
                self.reductions.clear();
                for &k in &active {
                    let id = ReductionId(forall.reductions.iter().map(|other| other.id.0 + 1).max().unwrap_or(0));
                    self.reductions.insert(forall.reductions[k].id, id);
                    forall.reductions.push(Reduction { id, op: ReduceOp::Add, total: self.companion(results[k]) });
                }
                self.block(&mut forall.body, &[]);
            }
            _ => {
                self.work.out.push(inst.clone());
                return self.follow(&inst);
            }
        }
        self.work.out.push(inst);
    }

    /// Does to the tangents what a plain instruction has just done to the values.
    fn follow(&mut self, inst: &Inst) {
        let field = inst.fields().next().and_then(|field| self.fields.get(&field)).copied();
        match (inst.plain(), field.filter(|_| inst.access().is_none() || self.activity.is_reached_by(inst))) {
            (&Inst::Let(reg, ref expr), _) if self.activity.has(reg) => {
                let term = self.expr(reg, expr, inst);
                self.terms.extend(term.map(|term| (reg, term)));
            }
            (&Inst::Store(_, value), Some(field)) => {
                let value = self.tangent(value);
                self.work.push_beside(inst, field, |access| Inst::Store(access, value));
            }
            (&Inst::Atomic { op: op @ ReduceOp::Add, value, .. }, Some(field)) if self.term(value).is_some() => {
                let value = self.tangent(value);
                self.work.push_beside(inst, field, |access| Inst::Atomic { op, access, value, old: None });
            }
            (&Inst::Reduce(id, value), _) if let Some(&id) = self.reductions.get(&id) => {
                let value = self.tangent(value);
                self.work.out.push(Inst::Reduce(id, value));
            }
            (&Inst::Array(array, ref items), _) if self.activity.has(array) => {
                let (tangent, items) = (self.companion(array), items.iter().map(|&item| self.tangent(item)).collect());
                self.arrays.insert(array.into(), tangent);
                self.work.out.push(Inst::Array(tangent, items));
            }
            (&Inst::SetItem { array, index, value }, _) if let Some(&tangent) = self.arrays.get(&array) => {
                let value = self.tangent(value);
                self.work.set_item(tangent, index, value);
            }
            (&Inst::Swap(_, other, site), Some(field)) => {
                self.work.out.push(Inst::Swap(field, self.fields[&other], site))
            }
            (_, Some(field)) if let Some((_, count)) = reserved(inst) => self.work.reserve(field, count),
            (Inst::Sparse(sparse), _) if sparse.op == SparseOp::Clear => {
                for field in Memory::of(self.work.module, sparse.field).fields(self.work.module) {
                    self.fields.get(&field).into_iter().for_each(|&tangent| self.work.fill_with_zeros(tangent, field));
                }
            }
            (Inst::Call(call), _) if let Purpose::Rule(rule) = self.work.module[call.callee].purpose => {
                self.rule(rule, call)
            }
            _ => {}
        }
    }

    fn expr(&mut self, reg: Reg, expr: &Expr, inst: &Inst) -> Option<Term> {
        let ty = self.work.out.ty(reg.into());
        let tangent = match (self.work.links.get(&reg), expr) {
            (Some(&link), _) => return self.term(link?),
            (_, Expr::Load(access)) => self.work.load_beside(inst, self.fields[&access.field], ty),
            (_, &Expr::Item(array, index)) => self.work.item(self.arrays[&array], index),
            (_, &Expr::Select(cond, a, b)) if cond != Operand::TRUE => {
                self.term(a).or(self.term(b))?;
                let (a, b) = (self.tangent(a), self.tangent(b));
                self.work.out.select(cond, a, b)
            }
            (_, Expr::Pick(index, options)) => {
                let options = options.iter().map(|&option| self.tangent(option)).collect();
                self.work.out.pick(*index, options)
            }
            _ => {
                return inputs(expr).into_iter().enumerate().fold(None, |so_far, (position, input)| {
                    let Some(term) = self.term(input) else { return so_far };
                    let term = self.work.through(term, reg, expr, position, ty);
                    Some(self.work.sum(so_far, term))
                });
            }
        };
        Some(tangent.into())
    }

    fn rule(&mut self, Rule { link, body }: Rule, call: &Call) {
        let Some(&from) = self.fields.get(&link.from).filter(|_| !link.is_transposed) else { return };
        self.work.copy_field(link.input, from, link.input);
        self.work.inline(&self.work.module[body].definition.clone(), &call.args);
        self.work.copy_field(self.fields[&link.to], link.output, link.output);
    }
}
