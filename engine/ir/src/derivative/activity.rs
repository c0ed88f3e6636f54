//! Finds what is *active*: the reals that can change when the variables do. It takes no account of order.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::terms::inputs;
use crate::{Action, Block, Call, Expr, FieldId, Input, Inst, Module, Operand, Operation, Purpose, ReduceOp, Reg, Ty};

#[derive(Clone, Default)]
pub(super) struct Activity {
    /// With those that name arrays.
    pub regs: FxHashSet<Reg>,
    pub components: BTreeSet<(FieldId, u32)>,
    pub inputs: Vec<Input>,
}

/// The code that an analysis runs on.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub module: &'a Module,
    pub types: &'a [Ty],
    /// These are given once the code is linearised, and then only sums carry derivatives from many iterations.
    pub links: Option<&'a FxHashMap<Reg, Option<Operand>>>,
}

impl Activity {
    pub fn has(&self, operand: impl Into<Operand>) -> bool {
        operand.into().reg().is_some_and(|reg| self.regs.contains(&reg))
    }

    pub fn has_field(&self, field: FieldId) -> bool {
        self.components.range((field, 0)..=(field, u32::MAX)).next().is_some()
    }

    /// Whether an access can reach an active scalar.
    pub fn is_reached_by(&self, inst: &Inst) -> bool {
        inst.access().is_some_and(|access| self.has_any(access.field, inst.components()))
    }

    fn has_any(&self, field: FieldId, components: &[u32]) -> bool {
        components.iter().any(|&component| self.components.contains(&(field, component)))
    }

    pub fn fields(&self) -> BTreeSet<FieldId> {
        self.components.iter().map(|&(field, _)| field).collect()
    }

    pub fn add_field(&mut self, module: &Module, field: FieldId) {
        let reals = (0..).zip(&module[field].components).filter(|(_, component)| component.ty.is_float());
        self.components.extend(reals.map(|(component, _)| (field, component)));
    }

    /// Adds all that the instructions compute from what is active.
    pub fn spread(&mut self, setting: Setting, insts: &[Inst]) {
        let mut known = usize::MAX;
        while known != self.regs.len() + self.components.len() {
            known = self.regs.len() + self.components.len();
            insts.iter().for_each(|inst| self.inst(setting, inst));
        }
    }

    fn give(&mut self, setting: Setting, reg: Reg, is_active: bool) {
        self.regs.extend(Some(reg).filter(|reg| is_active && setting.types[reg.index()].is_float()));
    }

    fn inst(&mut self, setting: Setting, inst: &Inst) {
        let carries = |op: ReduceOp| op == ReduceOp::Add || setting.links.is_none();
        inst.blocks().flat_map(|block| &block.insts).for_each(|inner| self.inst(setting, inner));
        match inst.plain() {
            &Inst::Let(reg, ref expr) => {
                let is_active = match (setting.links.and_then(|links| links.get(&reg)), expr) {
                    (Some(link), _) => link.is_some_and(|other| self.has(other)),
                    (_, Expr::Load(_)) => self.is_reached_by(inst),
                    (_, &Expr::Item(array, _)) => self.has(array),
                    (_, Expr::Input(input)) => self.inputs.contains(input),
                    _ => inputs(expr).into_iter().any(|input| self.has(input)),
                };
                self.give(setting, reg, is_active);
            }
            &Inst::Atomic { op, .. } if !carries(op) => {}
            Inst::Store(access, value) | Inst::Atomic { access, value, .. } => {
                let is_active = self.has(*value);
                self.components.extend(inst.components().iter().filter(|_| is_active).map(|&k| (access.field, k)));
            }
            Inst::Visit(visit) => {
                for k in 0..visit.at.parts[0].len() {
                    let column: SmallVec<[u32; 4]> = visit.at.parts.iter().map(|part| part[k]).collect();
                    if visit.action == Action::Read {
                        self.give(setting, visit.results[k], self.has_any(visit.at.field, &column));
                    } else if self.has(visit.values[k]) {
                        self.components.extend(column.into_iter().map(|component| (visit.at.field, component)));
                    }
                }
            }
            Inst::Array(array, items) => self.give(setting, *array, items.iter().any(|&item| self.has(item))),
            &Inst::SetItem { array: Operand::Reg(array), value, .. } => self.give(setting, array, self.has(value)),
            &Inst::Swap(a, b, _) => {
                let of_either = self.components.iter().filter(|it| it.0 == a || it.0 == b);
                let both: Vec<_> = of_either.flat_map(|&(_, component)| [(a, component), (b, component)]).collect();
                self.components.extend(both);
            }
            Inst::If(branch) => {
                for (k, &result) in branch.results.iter().enumerate() {
                    self.give(setting, result, inst.blocks().any(|side| self.has(side.yields[k])));
                }
            }
            Inst::Loop(repeat) => {
                for (carried, &next) in repeat.carried.iter().zip(&repeat.body.yields) {
                    let is_active = self.has(carried.init) || self.has(next);
                    [carried.param, carried.result].into_iter().for_each(|reg| self.give(setting, reg, is_active));
                }
            }
            Inst::Forall(forall) => {
                for reduction in forall.reductions.iter().filter(|reduction| carries(reduction.op)) {
                    let mut adds =
                        |it: &Inst| matches!(*it, Inst::Reduce(id, term) if id == reduction.id && self.has(term));
                    let is_active = forall.body.any(&mut adds);
                    self.give(setting, reduction.total, is_active);
                }
            }
            Inst::Solve(solve) if inst.fields().any(|field| self.has_field(field)) => {
                solve.results.iter().for_each(|&field| self.add_field(setting.module, field));
            }
            Inst::Call(call) => self.call(setting, call),
            _ => {}
        }
    }

    fn call(&mut self, setting: Setting, call: &Call) {
        let callee = &setting.module[call.callee];
        let given: Vec<bool> = call.args.iter().map(|&arg| self.has(arg)).collect();
        let results = match callee.purpose {
            Purpose::Held | Purpose::Operation(Operation::StopGradient) => return,
            Purpose::Rule(rule) if self.has_field(rule.link.from) => {
                return self.add_field(setting.module, rule.link.to);
            }
            Purpose::Rule(_) => return,
            Purpose::Begin => given,
            _ if callee.tangent.is_some() && setting.links.is_some() => return,
            Purpose::Operation(_) | Purpose::End(_)
                if !call.args.is_empty() && !touches_fields(&callee.definition.body) =>
            {
                vec![given.contains(&true); call.results.len()]
            }
            _ => {
                let own = (0..).map(Reg).zip(given).filter(|it| it.1).map(|it| it.0).collect();
                let outer = std::mem::replace(&mut self.regs, own);
                self.spread(Setting { types: &callee.definition.types, ..setting }, &callee.definition.body.insts);
                let results = callee.definition.body.yields.iter().map(|&value| self.has(value)).collect();
                self.regs = outer;
                results
            }
        };
        call.results.iter().zip(results).for_each(|(&reg, is_active)| self.give(setting, reg, is_active));
    }
}

/// Without what it calls.
fn touches_fields(block: &Block) -> bool {
    block.any(&mut |inst| inst.fields().next().is_some() || inst.call().is_some_and(|call| !call.is_pure))
}
