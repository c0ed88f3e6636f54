//! Checks that a function is well formed:
//!
//! - it holds only the instructions of its [`Stage`];
//! - each register is defined once, and used only where it is visible;
//! - operands, yields and results have the types that their instruction needs;
//! - an access has an `i32` for each axis, and names components that exist;
//! - a local array is used only for its items, and not inside a `forall` that does not declare it;
//! - what only the host can do stands outside any `forall`, and a reduction inside the one that lists it;
//! - a `forall` inside another has constant counts, and neither has reductions;
//! - a launch is given the arguments that its kernel takes.

mod memory;
mod stage;

use std::fmt::Debug;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::stage::Stage;
use crate::plan::{Kernel, Source};
use crate::{Block, Drive, Expr, Forall, Function, Inst, Module, Operand, ReductionId, Reg, Site, Storage, Ty};

#[derive(Debug, thiserror::Error)]
#[error("invalid IR: {rule}: {culprit}")]
pub struct Invalid {
    pub rule: &'static str,
    culprit: String,
}

impl Invalid {
    #[cold]
    fn new(rule: &'static str, culprit: &dyn Debug) -> Invalid {
        Invalid { rule, culprit: format!("{culprit:?}") }
    }
}

/// For scene code.
pub fn verify(module: &Module, function: &Function) -> Result<(), Invalid> {
    Stage::Scene(module).verify(function)
}

impl Stage<'_> {
    pub fn verify(self, function: &Function) -> Result<(), Invalid> {
        let count = function.types.len();
        let mut verifier = Verifier {
            stage: self,
            types: &function.types,
            defined: vec![false; count],
            visible: vec![false; count],
            scope: Vec::new(),
            arrays: FxHashMap::default(),
            foralls: 0,
            reductions: Vec::new(),
        };
        (0..function.params).try_for_each(|param| verifier.define(Reg(param)))?;
        if let Stage::Kernel(kernel) = self {
            let sources = kernel.counts.len() + kernel.inputs.len();
            require(
                function.params as usize == sources,
                "not one parameter for each axis and input",
                &function.params,
            )?;
            verifier.foralls = 1;
            verifier.reductions = (0..).map(ReductionId).zip(kernel.reductions.iter().map(|it| it.ty)).collect();
        }
        verifier.open_block(&function.body).map(drop)
    }
}

struct Verifier<'a> {
    stage: Stage<'a>,
    types: &'a [Ty],
    defined: Vec<bool>,
    visible: Vec<bool>,
    scope: Vec<Reg>,
    /// How many `forall`s are around each array's declaration, and around the current point. A kernel counts as one.
    arrays: FxHashMap<Reg, u32>,
    foralls: u32,
    /// Those of the enclosing `forall`.
    reductions: Vec<(ReductionId, Ty)>,
}

fn require(holds: bool, rule: &'static str, culprit: &dyn Debug) -> Result<(), Invalid> {
    if holds { Ok(()) } else { Err(Invalid::new(rule, culprit)) }
}

impl<'a> Verifier<'a> {
    fn define(&mut self, reg: Reg) -> Result<(), Invalid> {
        require(self.defined.get(reg.index()) == Some(&false), "defined twice, or without a type", &reg)?;
        self.defined[reg.index()] = true;
        self.visible[reg.index()] = true;
        self.scope.push(reg);
        Ok(())
    }

    fn leave(&mut self, mark: usize) {
        self.scope.drain(mark..).for_each(|reg| self.visible[reg.index()] = false);
    }

    fn ty(&self, operand: Operand) -> Result<Ty, Invalid> {
        let visible = operand.reg().is_none_or(|reg| self.visible.get(reg.index()) == Some(&true));
        require(visible, "used where it is not visible", &operand)?;
        let is_array = operand.reg().is_some_and(|reg| self.arrays.contains_key(&reg));
        require(!is_array, "an array used as a value", &operand)?;
        Ok(operand.ty(self.types))
    }

    fn expect(&self, operand: Operand, ty: Ty) -> Result<(), Invalid> {
        require(self.ty(operand)? == ty, "not of the type that is needed", &(operand, ty))
    }

    fn types_of(&self, regs: &[Reg]) -> SmallVec<[Ty; 16]> {
        regs.iter().map(|reg| self.types[reg.index()]).collect()
    }

    /// Checks a block, leaves its registers visible, and returns the types that it yields.
    fn open_block(&mut self, block: &'a Block) -> Result<Vec<Ty>, Invalid> {
        for inst in &block.insts {
            self.inst(inst)?;
            inst.results().into_iter().try_for_each(|reg| self.define(reg))?;
        }
        block.yields.iter().map(|&operand| self.ty(operand)).collect()
    }

    fn block(&mut self, block: &'a Block, yields: &[Ty]) -> Result<(), Invalid> {
        let mark = self.scope.len();
        require(self.open_block(block)? == yields, "yields of the wrong types", &block.yields)?;
        self.leave(mark);
        Ok(())
    }

    fn expr(&self, expr: &Expr, ty: Ty) -> Result<(), Invalid> {
        let result = match expr {
            Expr::Unary(op, a) => op.result(self.ty(*a)?),
            Expr::Binary(op, a, b) => self.expect(*b, self.ty(*a)?).map(|()| op.result(b.ty(self.types)))?,
            Expr::Select(cond, a, b) => {
                self.expect(*cond, Ty::Bool)?;
                self.expect(*a, ty)?;
                Some(self.ty(*b)?)
            }
            Expr::Pick(index, options) => {
                self.expect(*index, Ty::I32)?;
                options.iter().try_for_each(|&option| self.expect(option, ty))?;
                options.first().map(|_| ty)
            }
            Expr::Load(access) => Some(self.access(access)?),
            Expr::Item(array, index) => Some(self.item(*array, *index)?),
            Expr::Input(_) | Expr::Fetch(_) => Some(ty),
        };
        require(result == Some(ty), "does not give the type of its register", &(expr, ty))
    }

    fn inst(&mut self, inst: &'a Inst) -> Result<(), Invalid> {
        let mark = self.scope.len();
        let results = self.types_of(&inst.results());
        let is_host_only =
            matches!(inst, Inst::Swap(..) | Inst::Reserve { .. } | Inst::Solve(_) | Inst::Drive(_) | Inst::Launch(..));
        if !self.stage.allows(inst) {
            return Err(Invalid::new(self.stage.refusal(), &inst.without_blocks()));
        }
        require(!is_host_only || self.foralls == 0, "the host's work inside a forall", inst)?;
        let stage = self.stage;
        let module = || stage.module().expect("a kernel does not hold this instruction");
        match inst {
            Inst::Let(_, expr) => self.expr(expr, results[0])?,
            Inst::Store(access, value) | Inst::Atomic { access, value, .. } => {
                let ty = self.access(access)?;
                self.expect(*value, ty)?;
                require(results.iter().all(|&old| old == ty), "an old value of another type", inst)?;
            }
            Inst::Selected(selected) => {
                self.selection(selected)?;
                self.inst(&selected.inst)?;
            }
            Inst::Reduce(id, value) => {
                let listed = self.reductions.iter().find(|(other, _)| other == id);
                self.expect(*value, listed.ok_or_else(|| Invalid::new("a reduction that its forall lacks", id))?.1)?;
            }
            Inst::Check { holds, values, .. } => {
                self.expect(*holds, Ty::Bool)?;
                require(values.len() <= Site::MAX_FAULT_VALUES, "too many values", inst)?;
                for &value in values {
                    require(self.ty(value)?.is_integer(), "a fault reports integers only", inst)?;
                }
            }
            Inst::Print { values, .. } => values.iter().try_for_each(|&value| self.ty(value).map(drop))?,
            Inst::Launch(number, args) => {
                let launch = if let Stage::Host(_, plan) = stage { plan.launches.get(*number as usize) } else { None };
                self.arguments(&launch.ok_or_else(|| Invalid::new("no such launch", number))?.kernel, args)?;
            }
            Inst::SetSlot(_, value) => self.ty(*value).map(drop)?,
            Inst::If(branch) => {
                self.expect(branch.cond, Ty::Bool)?;
                self.block(&branch.then, &results)?;
                self.block(&branch.otherwise, &results)?;
            }
            Inst::Loop(repeat) => {
                repeat.count.into_iter().try_for_each(|count| self.expect(count, Ty::I32))?;
                repeat.carried.iter().zip(&results).try_for_each(|(carried, &ty)| self.expect(carried.init, ty))?;
                self.define(repeat.counter)?;
                for (carried, &ty) in repeat.carried.iter().zip(&results) {
                    self.define(carried.param)?;
                    self.expect(carried.param.into(), ty)?;
                }
                require(self.open_block(&repeat.header)? == [Ty::Bool], "not one bool", &repeat.header.yields)?;
                self.block(&repeat.body, &results)?;
            }
            Inst::Forall(forall) => self.forall(forall)?,
            Inst::Swap(a, b, _) => {
                let (a, b) = (&module()[*a], &module()[*b]);
                require(a.shape == b.shape && a.element == b.element, "fields that differ", inst)?;
            }
            Inst::Sparse(sparse) => {
                sparse.index.iter().try_for_each(|&index| self.expect(index, Ty::I32))?;
                let is_sparse = module()[sparse.field].sparse_path().is_some();
                require(is_sparse && results.first().copied() == sparse.op.result(), "no sparse operation", inst)?;
            }
            Inst::Reserve { field, count, .. } => {
                self.expect(*count, Ty::I32)?;
                require(module()[*field].storage == Storage::Growing, "a field that cannot grow", inst)?;
            }
            Inst::Solve(solve) => {
                // A pass may fuse a field value away.
                let are_kept = inst.fields().all(|field| module()[field].role != crate::Role::Value);
                require(are_kept && solve.matrices.len() == solve.task.matrices(), "fields that it cannot take", inst)?;
            }
            Inst::Call(call) => {
                let callee = &module()[call.callee].definition;
                require(call.args.len() == callee.params as usize, "not one argument for each parameter", inst)?;
                call.args.iter().zip(&callee.types).try_for_each(|(&arg, &ty)| self.expect(arg, ty))?;
                let yields = callee.body.yields.iter().map(|value| value.ty(&callee.types));
                require(yields.eq(results), "results that the callee does not give", inst)?;
            }
            Inst::Visit(visit) => self.visit(module(), visit, &results)?,
            Inst::Array(reg, items) => {
                require(!items.is_empty(), "an array of no items", reg)?;
                items.iter().try_for_each(|&item| self.expect(item, results[0]))?;
                self.arrays.insert(*reg, self.foralls);
            }
            Inst::SetItem { array, index, value } => self.expect(*value, self.item(*array, *index)?)?,
            Inst::Drive(Drive::Set(_, value)) => self.ty(*value).map(drop)?,
            Inst::Drive(Drive::Run(_)) => {}
        }
        self.leave(mark);
        Ok(())
    }

    fn forall(&mut self, forall: &'a Forall) -> Result<(), Invalid> {
        forall.axes.iter().try_for_each(|axis| self.expect(axis.count, Ty::I32))?;
        forall.axes.iter().try_for_each(|axis| self.define(axis.index))?;
        let listed = forall.reductions.iter().map(|it| (it.id, self.types[it.total.index()])).collect();
        let outer = std::mem::replace(&mut self.reductions, listed);
        let suits_teams = forall.reductions.is_empty() && forall.axes.iter().all(|axis| axis.count.integer().is_some());
        require(self.foralls == 0 || (outer.is_empty() && suits_teams), "no loop of a team", &forall.axes)?;
        self.foralls += 1;
        self.block(&forall.body, &[])?;
        (self.foralls, self.reductions) = (self.foralls - 1, outer);
        Ok(())
    }

    fn arguments(&self, kernel: &Kernel, args: &[Operand]) -> Result<(), Invalid> {
        let sources = kernel.counts.iter().chain(&kernel.inputs).zip(&kernel.function.types);
        let taken = sources.filter(|(source, _)| matches!(source, Source::Arg(_))).map(|(_, &ty)| ty);
        require(taken.clone().count() == args.len(), "not the arguments that the kernel takes", &args)?;
        args.iter().zip(taken).try_for_each(|(&arg, ty)| self.expect(arg, ty))
    }
}
